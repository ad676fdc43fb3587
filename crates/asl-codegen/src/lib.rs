//! Compiles Amazon States Language definitions to Rust.

mod check;
mod diagnostic;
mod interface;
mod ir;
mod jsonata;
mod options;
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
}
