//! The errors that handlers return and callers get.

use std::error::Error;
use std::fmt::{self, Display};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Value;
use crate::failure::{Failure, TASK_FAILED};

/// Why a task failed: an error name for `Retry` and `Catch` to match, and a cause.
///
/// `?` turns any error into one named `States.TaskFailed`, with its chain of sources as the cause.
/// An [`ExecutionError`] in that chain keeps its name. [`Named::named`] gives another name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskError(pub(crate) Failure);

impl TaskError {
    /// An error with this name and cause.
    pub fn new(name: impl Into<String>, cause: impl Display) -> Self {
        Self(Failure::new(Some(name.into()), Some(cause.to_string())))
    }

    /// An error that may lack either, as ASL allows.
    pub fn from_parts(name: Option<String>, cause: Option<String>) -> Self {
        Self(Failure::new(name, cause))
    }

    /// The name that `ErrorEquals` matches.
    pub fn name(&self) -> Option<&str> {
        self.0.name()
    }

    /// What went wrong, for people.
    pub fn cause(&self) -> Option<&str> {
        self.0.cause()
    }
}

// This is why `TaskError` is no `Error` itself: the impl would overlap `From<T> for T`.
impl<E: Into<Box<dyn Error + Send + Sync>>> From<E> for TaskError {
    fn from(error: E) -> Self {
        let error = error.into();
        let sources = std::iter::successors(Some(&*error as &dyn Error), |&error| error.source());
        if let Some(error) = sources
            .clone()
            .find_map(<dyn Error>::downcast_ref::<ExecutionError>)
        {
            return Self::from_parts(error.name().map(Into::into), error.cause().map(Into::into));
        }
        Self::new(
            TASK_FAILED,
            sources
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(": "),
        )
    }
}

impl Display for TaskError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name().unwrap_or("unnamed error"))?;
        self.cause()
            .map_or(Ok(()), |cause| write!(formatter, ": {cause}"))
    }
}

/// Names the error of a `Result`, so that `Retry` and `Catch` can tell it from others.
///
/// ```
/// use asl_runtime::Named;
///
/// let error = "many".parse::<u32>().named("BadQuantity").unwrap_err();
/// assert_eq!(error.to_string(), "BadQuantity: invalid digit found in string");
/// ```
pub trait Named<T>: sealed::Sealed {
    /// Gives the error this name, and keeps its cause.
    fn named(self, name: impl Into<String>) -> Result<T, TaskError>;
}

mod sealed {
    pub trait Sealed {}

    impl<T, E> Sealed for Result<T, E> {}
}

impl<T, E: Into<TaskError>> Named<T> for Result<T, E> {
    fn named(self, name: impl Into<String>) -> Result<T, TaskError> {
        self.map_err(|error| {
            TaskError::from_parts(Some(name.into()), error.into().cause().map(Into::into))
        })
    }
}

/// How an execution ended, if not with success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// An error that nothing caught, or a Fail state.
    Failed,
    /// The machine's `TimeoutSeconds` passed.
    TimedOut,
    /// It was stopped.
    Aborted,
}

/// AWS's word for it, such as `TIMED_OUT`.
impl Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Failed => "FAILED",
            Self::TimedOut => "TIMED_OUT",
            Self::Aborted => "ABORTED",
        })
    }
}

/// Why an execution did not succeed.
///
/// It serialises as a map of `status`, `error`, `cause` and `state`, of which the last three may be
/// `null`.
#[derive(Clone, PartialEq, Eq)]
pub struct ExecutionError {
    status: Status,
    pub(crate) failure: Failure,
}

impl ExecutionError {
    /// How the execution ended.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The error's name. A Fail state may give none.
    pub fn name(&self) -> Option<&str> {
        self.failure.name()
    }

    /// What went wrong, for people.
    pub fn cause(&self) -> Option<&str> {
        self.failure.cause()
    }

    /// The innermost state in which the error arose, if it arose in one.
    pub fn state(&self) -> Option<&str> {
        self.failure.state()
    }
}

/// The error of an execution that ended with this status.
pub fn ended(status: Status, failure: Failure) -> ExecutionError {
    ExecutionError { status, failure }
}

pub(crate) fn failed(failure: Failure) -> ExecutionError {
    ended(Status::Failed, failure)
}

impl Display for ExecutionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.status {
            Status::Failed => "the execution failed",
            Status::TimedOut => "the execution timed out",
            Status::Aborted => "the execution was stopped",
        })?;
        if let Some(state) = self.state() {
            write!(formatter, " in state `{state}`")?;
        }
        [self.name(), self.cause()]
            .into_iter()
            .flatten()
            .try_for_each(|part| write!(formatter, ": {part}"))
    }
}

impl fmt::Debug for ExecutionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ExecutionError")
            .field("status", &self.status)
            .field("name", &self.name())
            .field("cause", &self.cause())
            .field("state", &self.state())
            .finish_non_exhaustive()
    }
}

impl Error for ExecutionError {}

impl Serialize for ExecutionError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([
            ("status", Some(&*self.status.to_string())),
            ("error", self.name()),
            ("cause", self.cause()),
            ("state", self.state()),
        ])
    }
}

impl<'de> Deserialize<'de> for ExecutionError {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let text = |key: &str| value[key].as_str().map(str::to_owned);
        let status = [Status::Failed, Status::TimedOut, Status::Aborted]
            .into_iter()
            .find(|status| Some(status.to_string()) == text("status"))
            .ok_or_else(|| de::Error::custom("`status` must be FAILED, TIMED_OUT or ABORTED"))?;
        let mut failure = Failure::new(text("error"), text("cause"));
        if let Some(state) = value["state"].as_str() {
            failure = failure.in_state(state);
        }
        Ok(ended(status, failure))
    }
}
