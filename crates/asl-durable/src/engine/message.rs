//! The completions that a decider takes, and the decisions that it gives.

use asl_runtime::__private::Failure;
use asl_runtime::__private::engine::{Answer, name_taken};
use asl_runtime::{ExecutionError, Value};

use super::{Record, TaskRequest};

/// Names a task, timer or child within a run, whatever the order of events: `task-4r1.0.2`.
///
/// It has only ASCII letters, digits, `-` and `.`, and no run uses one twice.
pub type Id = ecow::EcoString;

/// How an execution ended.
pub type Ending = Result<Value, ExecutionError>;

/// Something for the engine to do.
///
/// `Close` and `Continue` come last, after the cancellation of all that was open. Nothing is
/// started and cancelled in one step. After a cancellation the decider needs no confirmation, and
/// ignores a late completion.
#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// Have a worker perform the request, and report [`Completion::Task`].
    ScheduleTask(Id, Box<TaskRequest>),
    /// Drop the worker's future.
    CancelTask(Id),
    /// Report [`Completion::Timer`] at `due`, or later.
    StartTimer {
        /// The timer's id.
        id: Id,
        /// When it fires.
        due: i64,
        /// How far off that is, in milliseconds. It may be 0.
        delay: u64,
    },
    /// Forget the timer.
    CancelTimer(Id),
    /// Note, for people, the top-level state in which the execution now waits.
    Marker(&'static str),
    /// Start an execution under `record.id`, and report [`Completion::ChildStarted`]. If the id is
    /// taken, report [`Completion::ChildFound`], [`Completion::name_taken`] or, if the engine cannot
    /// tell which, [`Completion::ChildTaken`].
    StartChild {
        /// The child's id within this run.
        id: Id,
        /// What it starts with.
        record: Box<Record>,
        /// Whether to report [`Completion::ChildEnded`] too. If not, it outlives its parent.
        awaited: bool,
    },
    /// Give an awaited child [`Completion::Stop`].
    CancelChild {
        /// The child's id within this run.
        id: Id,
        /// Its record's `id`.
        execution: String,
    },
    /// Give an awaited child [`Completion::Cancel`] once it has started, and go on waiting for it.
    RaiseInChild {
        /// The child's id within this run.
        id: Id,
        /// Its record's `id`.
        execution: String,
        /// The cancel's cause.
        cause: String,
    },
    /// Complete the execution, fail it or, if the error's status is `Aborted`, cancel it.
    Close(Ending),
    /// End this run, and begin another with this record and an empty history.
    Continue(Box<Record>),
}

/// Something that happened to a run. One that nothing waits for is ignored.
#[derive(Clone, Debug, PartialEq)]
pub enum Completion {
    /// A worker is done with a task.
    Task(Id, TaskResult),
    /// A timer fired.
    Timer(Id),
    /// A child is on record. For an awaited child this may be left out.
    ChildStarted(Id),
    /// An execution with the child's id, input and data has been running since this time, and takes
    /// the child's place.
    ChildFound(Id, i64),
    /// Another execution has the child's id. The decider asks about it with [`Work::Find`](super::Work::Find).
    ChildTaken(Id),
    /// An awaited child ended.
    ChildEnded(Id, Ending),
    /// The engine could not start this task, timer or child. It fails the Task, where `Retry` and
    /// `Catch` see it. For a timer it fails the execution.
    Refused(Id, Failure),
    /// A token got its result.
    Answer(String, Result<Value, Failure>),
    /// A token got a heartbeat.
    Heartbeat(String),
    /// Someone stopped the execution.
    Stop(Failure),
    /// Someone cancelled the execution, with this cause.
    Cancel(String),
}

/// What a worker reports.
#[derive(Clone, Debug, PartialEq)]
pub enum TaskResult {
    /// The task's result.
    Succeeded(Value),
    /// The task's error. A timeout is one too.
    Failed(Failure),
    /// The handler has sent its token off.
    Submitted,
    /// The worker vanished. The decider schedules the same attempt again, under a new id.
    Lost,
}

impl Completion {
    /// What a [`TokenSink`](super::TokenSink) was given.
    pub fn answer(token: &str, answer: Answer) -> Self {
        match answer {
            Answer::Result(result) => Self::Answer(token.to_owned(), result),
            Answer::Heartbeat => Self::Heartbeat(token.to_owned()),
        }
    }

    /// A child could not start, since another execution has the id `execution`.
    pub fn name_taken(id: Id, execution: &str) -> Self {
        Self::Refused(id, name_taken(execution))
    }

    /// About how many bytes of payload it adds to a history.
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Task(_, TaskResult::Succeeded(value))
            | Self::ChildEnded(_, Ok(value))
            | Self::Answer(_, Ok(value)) => value.json_len(),
            Self::Task(_, TaskResult::Failed(failure)) | Self::Answer(_, Err(failure)) => {
                failure.cause().map_or(0, str::len)
            }
            _ => 0,
        }
    }
}

impl Decision {
    /// The id of what it starts or cancels.
    pub fn id(&self) -> Option<&Id> {
        match self {
            Self::ScheduleTask(id, _)
            | Self::CancelTask(id)
            | Self::StartTimer { id, .. }
            | Self::CancelTimer(id)
            | Self::StartChild { id, .. }
            | Self::CancelChild { id, .. }
            | Self::RaiseInChild { id, .. } => Some(id),
            Self::Marker(_) | Self::Close(_) | Self::Continue(_) => None,
        }
    }

    /// About how many bytes of payload it adds to a history.
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::ScheduleTask(_, request) => request.data.json_len() + request.input().json_len(),
            Self::StartChild { record, .. } => record.bytes(),
            _ => 0,
        }
    }
}
