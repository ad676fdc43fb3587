//! Durable executions of compiled Amazon States Language workflows.
//!
//! The same definition and handlers outlive their process when they are started through a
//! [`Store`], which keeps them in one SQLite file. A task runs at least once, and never again once
//! its result is recorded. Timers and task tokens survive a restart. A [`Client`] sees and steers
//! them from any program.
//!
//! ```no_run
//! use asl_durable::{Launch, Store};
//!
//! asl_runtime::asl! {
//!     mod trial = { "StartAt": "A week", "States": {
//!         "A week": { "Type": "Wait", "Seconds": 604800, "End": true }
//!     } };
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), asl_durable::Error> {
//! let workflow = trial::Workflow::new(());
//! let store = Store::builder("trials.db").serve(&workflow).open().await?;
//! let execution = store.start(Launch::new(&workflow, "trial-7", "Ada".into())).await?;
//! println!("{}", execution.result().await?);
//! # Ok(()) }
//! ```

mod contract;
#[doc(hidden)]
pub mod engine;
mod error;
mod launch;
mod status;
#[cfg(feature = "store")]
mod store;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use contract::{Engine, ExecutionDescription, ExecutionHandle};
#[doc(hidden)]
pub use contract::{ErasedHandle, Sealed};
pub use error::Error;
pub use launch::Launch;
pub use status::{ExecutionStatus, ParseStatusError};
#[cfg(feature = "store")]
pub use store::{
    ActiveState, AttemptError, Builder, Client, Count, Description, Filter, Handle, HistoryEvent,
    HistoryFilter, Move, Moved, Page, PendingToken, Started, Store, StoredDefinition, Unserved,
};
#[cfg(feature = "store")]
#[doc(hidden)]
pub use store::{Activity, ActivityTask};

#[cfg(all(doctest, feature = "sqlite"))]
#[doc = include_str!("../../../docs/durability.md")]
struct Manual;

#[cfg(all(doctest, feature = "sqlite"))]
#[doc = include_str!("../../../docs/client.md")]
struct ClientManual;

#[cfg(all(doctest, feature = "sqlite"))]
#[doc = include_str!("../../../docs/repair.md")]
struct RepairManual;

/// What this crate keeps under locks stays valid if a holder panics.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
