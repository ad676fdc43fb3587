//! What the store tells about executions.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::SystemTime;

use asl_runtime::{ExecutionError, Value};

use crate::{Error, ExecutionStatus};

/// An execution as it stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Description {
    /// Its key in the store: the workflow's name, `.`, and its own.
    pub id: String,
    /// The name of the workflow's module.
    pub workflow: String,
    /// The name that it was started with.
    pub name: String,
    /// The fingerprint of the definition that it is pinned to.
    pub fingerprint: String,
    /// Whether it is running, or else how it ended.
    pub status: ExecutionStatus,
    /// The top-level state that it is in, while it runs.
    pub state: Option<String>,
    /// When it was started.
    pub started: SystemTime,
    /// When it ended.
    pub stopped: Option<SystemTime>,
    /// How often it has been redriven.
    pub redrive_count: u32,
    /// Its input.
    pub input: Value,
    /// Its output or its error, once it has ended.
    pub result: Option<Result<Value, ExecutionError>>,
    /// Why it cannot be read or cannot go on, if the store has found that. What could not be read
    /// is then empty.
    pub fault: Option<Error>,
}

// An error's source would take these away, although it is only ever read.
impl UnwindSafe for Description {}
impl RefUnwindSafe for Description {}

/// Which executions to [`list`](super::Store::list). By default, the first 100.
#[derive(Clone, Debug)]
#[must_use]
pub struct Filter {
    pub(super) workflow: Option<String>,
    pub(super) status: Option<ExecutionStatus>,
    pub(super) after: String,
    pub(super) limit: usize,
    pub(super) has_payloads: bool,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            workflow: None,
            status: None,
            after: String::new(),
            limit: 100,
            has_payloads: true,
        }
    }
}

impl Filter {
    /// Only those of the workflow whose module has this name.
    pub fn workflow(mut self, name: impl Into<String>) -> Self {
        self.workflow = Some(name.into());
        self
    }

    /// Only those with this status.
    pub fn status(mut self, status: ExecutionStatus) -> Self {
        self.status = Some(status);
        self
    }

    /// Only those after the one with this id, which is how to get the next page.
    pub fn after(mut self, id: impl Into<String>) -> Self {
        self.after = id.into();
        self
    }

    /// At most this many.
    pub fn limit(mut self, limit: usize) -> Self {
        self.limit = limit;
        self
    }

    /// Leaves each `input` as `null` and each `result` as `None`, so that a page is quick and small
    /// however large those are.
    pub fn without_payloads(mut self) -> Self {
        self.has_payloads = false;
        self
    }
}
