//! What a durable engine knows about an attempt, for the integrations that start jobs elsewhere.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// An attempt that a durable engine may run again after a crash, or hand to another process.
#[derive(Clone, Debug, Default)]
pub struct DurableAttempt {
    /// How often its execution has been redriven.
    pub redrive_count: u32,
    /// When it was first asked for, in milliseconds since the Unix epoch. Only a `.sync` Task's is
    /// known.
    pub scheduled: Option<i64>,
    /// For a `.sync` Task, whether a worker may have begun it before.
    pub is_repeat: bool,
    /// Whether its Task is no longer wanted.
    pub cancellation: Cancellation,
}

/// Says why an attempt's future is dropped. An engine sets it first if the Task is no longer wanted,
/// and leaves it if the attempt will be run again, as after a shutdown.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Notes that the Task is no longer wanted.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Release);
    }

    /// Whether that has been noted.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}
