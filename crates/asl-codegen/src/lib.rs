//! Compiles Amazon States Language definitions to Rust, from a build script.
//!
//! This is the compiler behind `asl_runtime::asl!`. A build script gives the same code as the macro,
//! for a whole folder at once, as formatted files that can be read and stepped through.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), asl_codegen::Error> {
//!     asl_codegen::compile("workflows")
//! }
//! ```
//!
//! In the crate itself, `asl_runtime::include_asl!("order");` then declares the module `order`, made
//! from `workflows/order.asl.json`. [`Config`] chooses the dialect, fills placeholders and declares
//! the types of handlers.

#[cfg(feature = "aws")]
mod aws;
mod build;
#[doc(hidden)]
mod check;
#[doc(hidden)]
mod declare;
#[doc(hidden)]
mod deployment;
#[doc(hidden)]
mod diagnostic;
mod dialect;
mod emit;
mod flow;
#[doc(hidden)]
mod generate;
#[doc(hidden)]
mod interface;
#[doc(hidden)]
mod ir;
mod jsonata;
mod lower;
#[doc(hidden)]
mod options;
#[doc(hidden)]
mod source;
mod tree;

pub use build::{Config, Error, compile};
pub use dialect::Dialect;

/// The compiler's phases, for the macro and the `asl` command. Not a stable API.
#[doc(hidden)]
pub mod __private {
    /// JSONata alone, for its test suite.
    pub mod jsonata {
        pub use crate::jsonata::{Bindings, SyntaxError, parse};
    }

    pub use crate::build::{declared_in, definition_files, module_name, read_earlier, stem};
    pub use crate::check::{Checked, check, check_module, machine_for_display};
    pub use crate::declare::*;
    pub use crate::deployment::{FileKind, Loaded, Refusal, load, load_all};
    pub use crate::diagnostic::{Code, Diagnostic, Level, Severity};
    pub use crate::generate::{Generated, format_rust, generate};
    pub use crate::interface::*;
    pub use crate::ir::*;
    pub use crate::options::*;
    pub use crate::source::*;

    /// From a checked machine to Rust.
    pub mod emit {
        pub use crate::emit::{handlers, module, outline};
    }
}
