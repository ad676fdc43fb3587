//! What the store tells about executions.

use std::fmt;
use std::time::SystemTime;

use asl_runtime::{ExecutionError, Status, Value};

use crate::engine::Ending;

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
}

/// Whether an execution is running, or else how it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExecutionStatus {
    /// It has not ended. It may be parked.
    Running,
    /// It gave its output.
    Succeeded,
    /// An error that nothing caught, or a Fail state.
    Failed,
    /// The machine's `TimeoutSeconds` passed.
    TimedOut,
    /// It was stopped.
    Aborted,
}

/// Which executions to [`list`](super::Store::list). By default, the first 100.
#[derive(Clone, Debug)]
#[must_use]
pub struct Filter {
    pub(super) workflow: Option<String>,
    pub(super) status: Option<ExecutionStatus>,
    pub(super) after: String,
    pub(super) limit: usize,
}

impl ExecutionStatus {
    pub(super) fn of(ending: Option<&Ending>) -> Self {
        match ending.map(|ending| ending.as_ref().map_err(ExecutionError::status)) {
            None => Self::Running,
            Some(Ok(_)) => Self::Succeeded,
            Some(Err(Status::TimedOut)) => Self::TimedOut,
            Some(Err(Status::Aborted)) => Self::Aborted,
            Some(Err(_)) => Self::Failed,
        }
    }
}

/// AWS's word for it, such as `TIMED_OUT`.
impl fmt::Display for ExecutionStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running => formatter.write_str("RUNNING"),
            Self::Succeeded => formatter.write_str("SUCCEEDED"),
            Self::Failed => Status::Failed.fmt(formatter),
            Self::TimedOut => Status::TimedOut.fmt(formatter),
            Self::Aborted => Status::Aborted.fmt(formatter),
        }
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            workflow: None,
            status: None,
            after: String::new(),
            limit: 100,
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
}
