//! Runs the code of a module that is `#[asl(typed)]`, in which data stays in the user's types.
//!
//! A typed [`Thread`] does what a thread of the driver does, in the same order and with the same
//! rules for Retry, Catch, timeouts and joins. It words no error of its own. Where the generated code
//! cannot go on, it turns its data into `Value`s and the driver takes over, for the rest of that
//! machine, branch or iteration. No handler runs twice for that. A cancel is such a case: a thread
//! that finds one where it would wait hands over, and the driver raises the error.

#![allow(missing_docs, reason = "only generated code calls it")]
#![allow(
    clippy::inline_always,
    reason = "a part vanishes only where every function that takes one is inlined"
)]

mod attempt;
mod evaluate;
mod execution;
mod functions;
mod handover;
#[cfg(feature = "jsonata")]
mod jsonata;
mod map;
mod meter;
mod parallel;
mod scope;
mod series;
mod states;
mod thread;

pub use attempt::{Caller, Suspend, Timed};
pub use evaluate::Operands;
pub(crate) use execution::{Deadline, Shared};
pub use functions::{array_length, compare_numbers, compare_strings, lambda_envelope, math_add};
pub use handover::Handlers;
#[cfg(feature = "jsonata")]
pub use jsonata::{Names, Scalar, count};
pub use meter::Cursor;
pub use scope::{END, Ended, Iteration, Perform, Scope, Step, Stop};
pub(crate) use states::run_states;
pub use thread::Thread;

/// Allocates first, so that a large value is made in place.
#[inline(always)]
pub(crate) fn boxed<T>(make: impl FnOnce() -> T) -> std::pin::Pin<Box<T>> {
    Box::into_pin(Box::write(Box::new_uninit(), make()))
}
