//! The benchmark's workloads, and the worker that runs one implementation of one of them.

mod case;
pub mod handlers;
pub mod worker;
pub mod workload;

pub use case::Case;
pub use workload::Workload;

/// Any failure ends the benchmark with its message.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
