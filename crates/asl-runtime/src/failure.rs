//! An ASL error on its way to a retrier, a catcher or the caller.

use std::fmt::Display;

use crate::Value;
use crate::dialect::Dialect;
use crate::value::ValueInternals;

pub(crate) const RUNTIME: &str = "States.Runtime";
pub(crate) const TIMEOUT: &str = "States.Timeout";
pub(crate) const TASK_FAILED: &str = "States.TaskFailed";
pub(crate) const DATA_LIMIT: &str = "States.DataLimitExceeded";
pub(crate) const QUERY: &str = "States.QueryEvaluationError";
pub(crate) const PANIC: &str = "Rust.Panic";
pub(crate) const INVALID_INPUT: &str = "Rust.InvalidInput";
pub(crate) const INVALID_OUTPUT: &str = "Rust.InvalidOutput";
pub(crate) const CANCELLED: &str = "Rust.Cancelled";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    name: Option<String>,
    cause: Option<String>,
    class: Class,
    /// The innermost state in which it arose.
    state: Option<String>,
    left_a_branch: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Ordinary,
    /// Ends the execution from any depth.
    Terminal,
    Timeout,
    MissedHeartbeat,
    /// Raised by a cancel. No retrier takes it.
    Cancelled,
    /// Of the JSONata expression in this field, and not yet in the history.
    Evaluation(String),
}

impl Failure {
    #[cold]
    pub fn new(name: Option<String>, cause: Option<String>) -> Self {
        let class = if name.as_deref() == Some(RUNTIME) {
            Class::Terminal
        } else {
            Class::Ordinary
        };
        Self(Box::new(Details {
            name,
            cause,
            class,
            state: None,
            left_a_branch: false,
        }))
    }

    #[cold]
    pub fn named(name: &str, cause: impl Display) -> Self {
        Self::new(Some(name.to_owned()), Some(cause.to_string()))
    }

    #[cold]
    pub fn timeout() -> Self {
        Self::new(Some(TIMEOUT.to_owned()), None).classed(Class::Timeout)
    }

    #[cold]
    pub fn missed_heartbeat() -> Self {
        Self::timeout().classed(Class::MissedHeartbeat)
    }

    /// What a cancel raises.
    #[cold]
    pub fn cancelled(cause: impl Display) -> Self {
        Self::named(CANCELLED, cause).classed(Class::Cancelled)
    }

    pub fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    pub fn cause(&self) -> Option<&str> {
        self.0.cause.as_deref()
    }

    pub fn state(&self) -> Option<&str> {
        self.0.state.as_deref()
    }

    /// Tracking where it arose, unless that is known.
    #[must_use]
    pub fn in_state(mut self, state: &str) -> Self {
        self.0.state.get_or_insert_with(|| state.to_owned());
        self
    }

    pub(crate) fn class(&self) -> &Class {
        &self.0.class
    }

    pub(crate) fn classed(mut self, class: Class) -> Self {
        self.0.class = class;
        self
    }

    pub(crate) fn leaving_branch(mut self) -> Self {
        self.0.left_a_branch = true;
        self
    }

    pub(crate) fn is_cancellation(&self) -> bool {
        self.0.class == Class::Cancelled
    }

    pub(crate) fn is_timeout(&self) -> bool {
        matches!(self.0.class, Class::Timeout | Class::MissedHeartbeat)
    }

    /// Whether an `ErrorEquals` with these names applies.
    pub(crate) fn matches(&self, patterns: &[&str], dialect: Dialect) -> bool {
        patterns.iter().any(|&pattern| match pattern {
            _ if self.name() == Some(pattern) => true,
            "States.ALL" => true,
            TASK_FAILED => self.name() != Some(TIMEOUT),
            "States.HeartbeatTimeout" => self.0.class == Class::MissedHeartbeat,
            "States.BranchFailed" => self.0.left_a_branch && dialect.matches_branch_failed(),
            _ => false,
        })
    }

    /// What a catcher sees.
    pub(crate) fn error_output(&self) -> Value {
        let cause = self.cause().or(self.is_timeout().then_some(""));
        Value::from_iter([("Error", self.name().into()), ("Cause", cause.into())])
    }
}

/// The start of a cause, for quoting in another.
pub(crate) fn clip(cause: &str, chars: usize) -> &str {
    let end = cause.char_indices().nth(chars);
    end.map_or(cause, |(end, _)| &cause[..end])
}

/// A value as a cause shows it: whole if it is short.
pub(crate) fn excerpt(value: &Value) -> String {
    match value.json_len() {
        ..=1024 => value.to_json(),
        bytes => format!("<{} of {bytes} bytes>", value.type_name()),
    }
}
