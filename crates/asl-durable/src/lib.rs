//! Durable executions of compiled workflows.

#[doc(hidden)]
pub mod engine;
mod error;
mod launch;
#[cfg(feature = "sqlite")]
mod store;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::Error;
pub use launch::Launch;
#[cfg(feature = "sqlite")]
pub use store::{Builder, Description, ExecutionStatus, Filter, Handle, Store};

/// What this crate keeps under locks stays valid if a holder panics.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
