//! How a durable execution stands, on any engine.

use std::fmt;
use std::str::FromStr;

use asl_runtime::{ExecutionError, Status};
use serde::{Deserialize, Serialize};

use crate::engine::Ending;

/// Whether an execution is running, or else how it ended.
///
/// As text and with serde it is AWS's word, such as `TIMED_OUT`. It also parses from `timed-out`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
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

/// Text that is no [`ExecutionStatus`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseStatusError(String);

impl ExecutionStatus {
    /// Every status.
    pub const ALL: &[Self] = &[
        Self::Running,
        Self::Succeeded,
        Self::Failed,
        Self::TimedOut,
        Self::Aborted,
    ];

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

impl FromStr for ExecutionStatus {
    type Err = ParseStatusError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let word = text.replace('-', "_");
        let mut all = Self::ALL.iter().copied();
        all.find(|status| status.to_string().eq_ignore_ascii_case(&word))
            .ok_or_else(|| ParseStatusError(text.to_owned()))
    }
}

impl fmt::Display for ParseStatusError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all: Vec<_> = ExecutionStatus::ALL
            .iter()
            .map(ToString::to_string)
            .collect();
        write!(
            formatter,
            "{:?} is no status; those are {}",
            self.0,
            all.join(", ")
        )
    }
}

impl std::error::Error for ParseStatusError {}
