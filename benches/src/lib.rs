//! The benchmark's workloads and baselines, and the worker that runs one case.

pub mod by_hand;
mod case;
pub mod expression;
pub mod handlers;
pub mod shop;
mod text;
pub mod worker;
pub mod workload;

pub use case::Case;
pub use text::Input;
pub use workload::Workload;

/// Any failure ends the benchmark with its message.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
