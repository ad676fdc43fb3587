//! Durable executions of compiled workflows.

#[doc(hidden)]
pub mod engine;
mod error;
mod launch;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::Error;
pub use launch::Launch;

/// What this crate keeps under locks stays valid if a holder panics.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
