//! What the store tells about executions.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::SystemTime;

use asl_runtime::{ExecutionError, Value};
use serde::{Deserialize, Serialize};

use super::forms;
use crate::{Error, ExecutionStatus};

/// An execution as it stands. A list leaves out [`active`](Self::active) and the fields after it.
///
/// Serialised, times are RFC 3339 text, and `result` has one member, `output` or `error`.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// The state whose error ended it. Unlike the error, a list without payloads has this.
    pub error_state: Option<String>,
    /// When it was started.
    #[serde(with = "forms::time")]
    pub started: SystemTime,
    /// When it ended.
    #[serde(with = "forms::optional_time")]
    pub stopped: Option<SystemTime>,
    /// How often it has been redriven.
    pub redrive_count: u32,
    /// When it was last redriven.
    #[serde(with = "forms::optional_time")]
    pub redriven: Option<SystemTime>,
    /// Whether it has ended without success, and can be redriven.
    pub is_redrivable: bool,
    /// Whether any process serves its definition. If none does, it makes no progress.
    pub is_served: bool,
    /// The id of the execution that started it, while that is stored.
    pub parent: Option<String>,
    /// Its input.
    pub input: Value,
    /// Its output or its error, once it has ended.
    #[serde(with = "forms::result")]
    pub result: Option<Result<Value, ExecutionError>>,
    /// Why it cannot be read or cannot go on, if the store has found that. What could not be read
    /// is then empty.
    pub fault: Option<Error>,
    /// The states that it is in: the top-level one, and after each Parallel or Map those of its
    /// branches or items. The items of a distributed Map have no events, and are not among them.
    pub active: Vec<ActiveState>,
    /// The tokens that it waits for, those within a distributed Map included.
    pub tokens: Vec<PendingToken>,
    /// When it next goes on by itself, as after a Wait or before a retry.
    #[serde(with = "forms::optional_time")]
    pub next_wake: Option<SystemTime>,
    /// The ids of the newest 100 executions that it started. [`Filter::parent`](crate::Filter::parent)
    /// lists them all.
    pub children: Vec<String>,
    /// The id of the latest event in its history, or 0.
    pub last_event: u64,
}

// An error's source would take these away, although it is only ever read.
impl UnwindSafe for Description {}
impl RefUnwindSafe for Description {}

/// A state that an execution is in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ActiveState {
    /// Its name.
    pub state: String,
    /// Where in the execution it is: `4r1.0.2` is the second state of the first branch or item of
    /// the fourth state's first retry.
    pub position: String,
    /// When it was entered.
    #[serde(with = "forms::time")]
    pub entered: SystemTime,
    /// The attempt that is under way, or that failed last while a retry is awaited. The first is 1.
    pub attempt: u32,
    /// How its latest attempt to fail did so.
    pub last_error: Option<AttemptError>,
    /// When its wait ends, its retry is due or its clock next needs checking.
    #[serde(with = "forms::optional_time")]
    pub wake: Option<SystemTime>,
}

/// Why an attempt failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AttemptError {
    /// The error's name.
    pub error: Option<String>,
    /// What went wrong, for people.
    pub cause: Option<String>,
}

/// A task token that has not been answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PendingToken {
    /// Whoever has this can answer for the Task.
    pub token: String,
    /// The name of the Task state.
    pub state: String,
    /// Its [position](ActiveState::position).
    pub position: String,
}

/// One page of a list.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Page {
    /// The newest comes first.
    pub executions: Vec<Description>,
    /// The [cursor](crate::Filter::cursor) for the next page, unless this is the last.
    pub next: Option<String>,
}

/// What [`Client::start`](crate::Client::start) started or found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Started {
    /// The execution's [`id`](Description::id).
    pub id: String,
    /// When it was started.
    #[serde(with = "forms::time")]
    pub started: SystemTime,
    /// False if it had been started before, with the same input.
    pub is_new: bool,
    /// How it stood when this start arrived. A new one is running.
    pub status: ExecutionStatus,
}
