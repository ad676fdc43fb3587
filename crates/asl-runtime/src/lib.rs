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

mod callbacks;
#[doc(hidden)]
mod child;
#[doc(hidden)]
mod definition;
#[doc(hidden)]
mod dialect;
#[cfg(feature = "hashes")]
mod digest;
#[doc(hidden)]
mod driver;
#[doc(hidden)]
mod embedded;
mod entropy;
mod envelope;
mod error;
#[doc(hidden)]
mod eval;
#[doc(hidden)]
mod failure;
mod features;
mod handler;
mod history;
#[doc(hidden)]
mod identity;
#[cfg(feature = "jsonata")]
mod jsonata;
mod limits;
#[cfg(feature = "object-store")]
mod objects;
#[doc(hidden)]
mod shape;
#[cfg(feature = "testing")]
pub mod testing;
pub mod value;
mod workflow;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use asl_macros::{Shape, asl};
pub use callbacks::{CallbackError, Callbacks};
pub use error::{ExecutionError, Named, Status, TaskError};
pub use handler::{Handler, TaskContext, Untyped};
pub use history::{Event, EventKind, History, MapProgress, Observer};
pub use limits::Limits;
#[cfg(feature = "object-store")]
pub use object_store;
#[cfg(feature = "object-store")]
pub use objects::Objects;
pub use shape::Shape;
pub use value::Value;
pub use workflow::{
    BuildError, Builder, Execution, ExecutionBuilder, Handle, HandledBy, Machine, Run, Workflow,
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

/// What generated code and the sibling crates need. Not a stable API.
#[doc(hidden)]
pub mod __private {
    pub use std::cmp::Ordering;

    pub use crate::__constant as constant;
    pub use crate::definition::*;
    pub use crate::dialect::Dialect;
    pub use crate::embedded::Detach;
    pub use crate::entropy::Entropy;
    pub use crate::eval::*;
    pub use crate::failure::Failure;
    pub use crate::handler::{
        Dispatch, argument, belongs_to, deferred, fits, method, no_method, result, without_data,
    };
    pub use crate::workflow::NoSettings;

    /// The seam, for engines.
    pub mod engine {
        pub use crate::callbacks::{Answer, TokenSink, attach};
        pub use crate::child::Child;
        pub use crate::driver::*;
        pub use crate::embedded::{BoxFuture, Detached};
        pub use crate::entropy::uuid;
        pub use crate::error::ended;
        pub use crate::history::json::event_json;
        pub use crate::identity::execution_id;
        pub use crate::value::read::parse_record;
        pub use crate::workflow::launch::{from_input, to_output};
    }

    /// The forms of types, and assertions about them.
    pub mod shape {
        pub use crate::shape::*;
    }

    /// JSONata's operators and functions.
    #[cfg(feature = "jsonata")]
    pub mod jsonata {
        pub use crate::jsonata::*;
    }

    /// Reading and writing for distributed Map.
    #[cfg(feature = "object-store")]
    pub mod objects {
        pub use crate::objects::{Readers, write};
    }
}

/// What this crate keeps under locks stays valid if a holder panics.
fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
