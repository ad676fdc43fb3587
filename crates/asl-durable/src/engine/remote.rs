//! What engines have in common whose history is kept by a service, and whose workers poll it.

use std::sync::Arc;
use std::time::Duration;

use asl_runtime::{ExecutionError, Observer, Status};

use super::{Cancel, Completion, Decider, Decision, DecisionBatch, Failure, Registry, ended};
use crate::error::Error;

/// What a worker serves, and how.
pub struct WorkerOptions {
    /// The served workflows.
    pub registry: Registry,
    /// Observers of every workflow.
    pub observers: Vec<Arc<dyn Observer>>,
    timeout: Duration,
    max_tasks: usize,
}

impl WorkerOptions {
    /// Serves nothing yet.
    pub fn new(timeout: Duration) -> Self {
        Self {
            registry: Registry::default(),
            observers: Vec::new(),
            timeout,
            max_tasks: 200,
        }
    }

    /// How long a worker may be silent before its tasks go to another.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Sets the [`timeout`](Self::timeout), from a second to a day.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout.clamp(Duration::from_secs(1), Duration::from_hours(24));
    }

    /// How many handlers run at once.
    pub fn max_tasks(&self) -> usize {
        self.max_tasks
    }

    /// Sets [`max_tasks`](Self::max_tasks), within what a semaphore can count.
    pub fn set_max_tasks(&mut self, tasks: usize) {
        self.max_tasks = tasks.clamp(1, 1 << 20);
    }

    /// Tells the workflow's observers, and the worker's, of a batch that is new.
    pub fn notify(&self, decider: &Decider, batch: &DecisionBatch) {
        decider.notify(batch);
        batch.notify_observers(&self.observers);
    }
}

/// The time between a worker's heartbeats, such that two in a row may be lost within `timeout`.
pub fn heartbeat_period(timeout: Duration) -> Duration {
    timeout / 4
}

/// Feeds a run that the service still has open. `closing` is the run's `Close` or `Continue`, if it
/// has decided on one that has not taken effect. The batch may have another to replace it.
pub fn feed_open_run(
    decider: Option<&mut Decider>,
    closing: Option<&Decision>,
    completion: Completion,
    now: i64,
) -> DecisionBatch {
    match (completion, closing, decider) {
        // The next run starts with an empty history, so it would never learn of either.
        (Completion::Stop(reason), Some(Decision::Continue(_)), _) => {
            let mut batch = DecisionBatch::default();
            let aborted = ended(Status::Aborted, reason);
            batch.decisions.push(Decision::Close(Err(aborted)));
            batch
        }
        (Completion::Cancel(cause), Some(Decision::Continue(record)), _) => {
            let (mut batch, mut record) = (DecisionBatch::default(), record.clone());
            record.cancel.get_or_insert(Cancel::Due(cause));
            batch.decisions.push(Decision::Continue(record));
            batch
        }
        (completion, _, Some(decider)) => decider.feed(completion, now),
        (_, _, None) => DecisionBatch::default(),
    }
}

/// Whether a signal may carry this completion. Any other is ignored: a signal stays in the history,
/// so an error would repeat at every replay.
pub fn is_signal(completion: &Completion) -> bool {
    matches!(
        completion,
        Completion::Answer(..)
            | Completion::Heartbeat(_)
            | Completion::Stop(_)
            | Completion::Cancel(_)
    )
}

/// The error of an execution that the service's own clock ended.
pub fn timed_out() -> ExecutionError {
    ended(Status::TimedOut, Failure::timeout())
}

/// An [`Error::Engine`], from an error or a message.
pub fn engine_error(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Engine(error.into().into())
}
