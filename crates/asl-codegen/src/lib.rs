//! Compiles Amazon States Language definitions to Rust.

#[doc(hidden)]
mod check;
#[doc(hidden)]
mod diagnostic;
mod emit;
#[doc(hidden)]
mod interface;
#[doc(hidden)]
mod ir;
mod jsonata;
#[allow(missing_docs, reason = "only `Dialect` is public")]
mod options;
#[doc(hidden)]
mod source;
mod tree;

pub use options::Dialect;

/// The compiler's phases, for the macro and the `asl` command. Not a stable API.
#[doc(hidden)]
pub mod __private {
    pub use crate::check::{Checked, check};
    pub use crate::diagnostic::{Code, Diagnostic, Severity};
    pub use crate::interface::*;
    pub use crate::ir::*;
    pub use crate::options::*;
    pub use crate::source::*;

    /// From a checked machine to Rust.
    pub mod emit {
        pub use crate::emit::{handlers, module, outline};
    }
}
