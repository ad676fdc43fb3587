//! Amazon States Language workflows, compiled to native Rust.
//!
//! [`asl!`] checks a definition when your crate is compiled, and turns it into a module. You
//! implement the module's `Tasks`, and its [`Workflow`] runs executions on tokio.
//!
//! ```
//! use asl_runtime::{TaskContext, TaskError, asl};
//!
//! asl! {
//!     mod double = {
//!         "StartAt": "Double",
//!         "States": { "Double": { "Type": "Task", "Resource": "twice", "End": true } }
//!     };
//!     type Input = u32;
//!     type Output = u32;
//!     fn twice(u32) -> u32;
//! }
//!
//! struct Maths;
//!
//! impl double::Tasks for Maths {
//!     async fn twice(&self, number: u32, _: TaskContext<'_>) -> Result<u32, TaskError> {
//!         Ok(number * 2)
//!     }
//! }
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<(), asl_runtime::ExecutionError> {
//!     assert_eq!(double::Workflow::new(Maths).run(21).await?, 42);
//!     Ok(())
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | compile a definition | [`asl!`], or [`include_asl!`] with a build script |
//! | write handlers | [`TaskContext`], [`TaskError`], [`Handler`] |
//! | run it | [`Workflow`], [`Builder`], [`ExecutionBuilder`], [`Limits`] |
//! | answer task tokens | [`Callbacks`] |
//! | watch it | [`Observer`], [`History`] |
//!
//! The default features, `jsonata`, `hashes` and `regex`, give the whole language. `object-store`
//! and `parquet` add a distributed Map's readers and writers, `tracing` adds spans, and `testing`
//! adds a test kit. The crate `asl-durable` makes executions outlive their process.

#[doc(hidden)]
pub mod __private;
#[doc(hidden)]
mod arn;
mod budget;
mod callbacks;
#[doc(hidden)]
mod child;
#[doc(hidden)]
mod definition;
#[doc(hidden)]
mod dialect;
#[doc(hidden)]
mod driver;
mod embedded;
mod envelope;
mod error;
#[allow(missing_docs, reason = "only `ErrorNames` is public")]
mod error_names;
#[doc(hidden)]
mod eval;
mod execution;
#[doc(hidden)]
mod failure;
mod features;
mod handler;
mod history;
mod join;
mod limits;
#[doc(hidden)]
mod position;
#[doc(hidden)]
mod shape;
#[doc(hidden)]
mod sync;
#[cfg(feature = "testing")]
pub mod testing;
#[doc(hidden)]
mod typed;
pub mod value;
mod workflow;

pub use asl_macros::{ErrorNames, Shape, asl};
#[cfg(feature = "object-store")]
#[doc(inline)]
pub use asl_objects::Objects;
pub use callbacks::{CallbackError, Callbacks};
pub use error::{ExecutionError, Named, Status, TaskError};
pub use error_names::ErrorNames;
pub use handler::{Handler, TaskContext, Untyped};
pub use history::{Event, EventKind, History, MapProgress, Observer};
pub use limits::Limits;
#[cfg(feature = "object-store")]
pub use object_store;
pub use shape::Shape;
pub use value::Value;
pub use workflow::{
    BuildError, Builder, Execution, ExecutionBuilder, Handle, HandledBy, Machine, Run, Steps,
    TypedMachine, Workflow,
};

/// Includes a module that `asl_codegen` generated in the build script, given its name.
#[macro_export]
macro_rules! include_asl {
    ($name:literal) => {
        ::core::include!(::core::concat!(
            ::core::env!("OUT_DIR"),
            "/asl/",
            $name,
            ".rs"
        ));
    };
}
