//! Amazon States Language workflows, compiled to native Rust.

mod entropy;
#[cfg(feature = "jsonata")]
mod jsonata;
#[cfg(feature = "object-store")]
mod objects;
pub mod value;

#[cfg(feature = "object-store")]
pub use object_store;
#[cfg(feature = "object-store")]
pub use objects::Objects;
pub use value::Value;

/// What generated code and the sibling crates need. Not a stable API.
#[doc(hidden)]
pub mod __private {
    /// Reading and writing for distributed Map.
    #[cfg(feature = "object-store")]
    pub mod objects {
        pub use crate::objects::{Readers, write};
    }

    pub use crate::entropy::Entropy;

    /// JSONata's operators and functions.
    #[cfg(feature = "jsonata")]
    pub mod jsonata {
        pub use crate::jsonata::*;
    }
}
