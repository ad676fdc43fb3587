//! Amazon States Language workflows, compiled to native Rust.

mod entropy;
#[cfg(feature = "jsonata")]
mod jsonata;
pub mod value;

pub use value::Value;

/// What generated code and the sibling crates need. Not a stable API.
#[doc(hidden)]
pub mod __private {
    pub use crate::entropy::Entropy;

    /// JSONata's operators and functions.
    #[cfg(feature = "jsonata")]
    pub mod jsonata {
        pub use crate::jsonata::*;
    }
}
