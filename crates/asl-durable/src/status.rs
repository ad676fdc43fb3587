//! How a durable execution stands, on any engine.

use std::fmt;

use asl_runtime::{ExecutionError, Status};

use crate::engine::Ending;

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

impl ExecutionStatus {
    #[doc(hidden)]
    pub fn of(ending: Option<&Ending>) -> Self {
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
