//! Watching executions, through the history events of AWS.

pub(crate) mod json;

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use ecow::EcoString;

use crate::Value;
use crate::arn::Location;
use crate::budget::BYTES_PER_UNIT;
use crate::definition::{Definition, State, Via};
use crate::failure::Failure;
use crate::position::Position;
use crate::sync::lock;

/// Told what executions do, as they do it. It runs inside the execution, so it should not block.
///
/// Any `Fn(&Event)` is one, and so is a [`History`].
///
/// ```
/// use asl_runtime::{Event, Value, asl};
///
/// asl! {
///     mod idle = { "StartAt": "Done", "States": { "Done": { "Type": "Succeed" } } };
/// }
///
/// #[tokio::main(flavor = "current_thread")]
/// async fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let print = |event: &Event| println!("{}", event.type_name());
///     let workflow = idle::Workflow::builder(()).observer(print).build()?;
///     workflow.run(Value::NULL).await?;
///     Ok(())
/// }
/// ```
pub trait Observer: Send + Sync + 'static {
    /// Called with each event, in order.
    fn event(&self, event: &Event);

    /// Called when an iteration of a distributed Map ends. As on AWS, those have no events in
    /// their parent's history.
    fn map_progress(&self, progress: &MapProgress) {
        _ = progress;
    }
}

impl<F: Fn(&Event) + Send + Sync + 'static> Observer for F {
    fn event(&self, event: &Event) {
        self(event);
    }
}

/// How far a distributed Map has come.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapProgress {
    /// The Map state's name.
    pub state: &'static str,
    /// How many items have succeeded.
    pub succeeded: usize,
    /// How many items have failed.
    pub failed: usize,
    /// How many items there are, once all have been read.
    pub total: Option<usize>,
}

/// An observer that keeps every event. Clones share them.
///
/// It serialises as a reply of AWS's `GetExecutionHistory`.
#[derive(Clone, Debug, Default)]
pub struct History(Arc<Mutex<Vec<Event>>>);

impl History {
    /// An empty history.
    pub fn new() -> Self {
        Self::default()
    }

    /// The events so far.
    pub fn events(&self) -> Vec<Event> {
        lock(&self.0).clone()
    }
}

impl Observer for History {
    fn event(&self, event: &Event) {
        lock(&self.0).push(event.clone());
    }
}

/// One thing that an execution did. It serialises as an event of AWS's `GetExecutionHistory`.
#[derive(Clone)]
pub struct Event {
    /// 0 in a distributed Map's body.
    pub(crate) id: u64,
    pub(crate) previous_id: u64,
    pub(crate) millis: i64,
    pub(crate) definition: &'static Definition,
    pub(crate) execution: EcoString,
    pub(crate) location: Location,
    pub(crate) state: &'static State,
    #[cfg_attr(
        not(feature = "tracing"),
        allow(dead_code, reason = "spans are found by it")
    )]
    pub(crate) position: Position,
    pub(crate) kind: EventKind,
    pub(crate) details: Details,
}

/// What an [`Event`] reports. AWS's own name for it, [`Event::type_name`], also depends on the
/// type of the state and of its resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// The execution began.
    ExecutionStarted,
    /// The execution gave its output.
    ExecutionSucceeded,
    /// An error ended the execution.
    ExecutionFailed,
    /// The machine's timeout ended the execution.
    ExecutionTimedOut,
    /// The execution was stopped or dropped, or ended with the error of its cancel.
    ExecutionAborted,
    /// A failed durable execution was resumed.
    ExecutionRedriven,
    /// A state got its input.
    StateEntered,
    /// A state gave its output.
    StateExited,
    /// A state was cut short, by a sibling's failure or the execution's end. In the `aws` dialect
    /// it also follows the uncaught error of a Task in a Parallel's branch.
    StateAborted,
    /// A Parallel or Map began an attempt.
    StateStarted,
    /// All of a Parallel's branches or a Map's iterations ended.
    StateSucceeded,
    /// A Parallel or Map failed, and will not be retried.
    StateFailed,
    /// An attempt of a Task got its input.
    TaskScheduled,
    /// The handler was called.
    TaskStarted,
    /// The Task now waits for a callback or a job.
    TaskSubmitted,
    /// The attempt gave a result.
    TaskSucceeded,
    /// The attempt gave an error.
    TaskFailed,
    /// The attempt ran out of time, or missed a heartbeat.
    TaskTimedOut,
    /// An inline Map's iteration began.
    MapIterationStarted,
    /// An inline Map's iteration gave its output.
    MapIterationSucceeded,
    /// An inline Map's iteration failed.
    MapIterationFailed,
    /// An inline Map's iteration was cut short.
    MapIterationAborted,
    /// A distributed Map began to run its items.
    MapRunStarted,
    /// A distributed Map's items ended within its tolerance.
    MapRunSucceeded,
    /// A distributed Map failed.
    MapRunFailed,
    /// A distributed Map was cut short.
    MapRunAborted,
    /// A JSONata expression failed.
    EvaluationFailed,
    /// A redrive resumed a distributed Map.
    MapRunRedriven,
    /// A durable execution went on under another version of its definition.
    ExecutionMoved,
}

#[derive(Clone)]
pub(crate) enum Details {
    None,
    Input(Value),
    Output(Value),
    Scheduled {
        input: Value,
        timeout: Option<u64>,
        heartbeat: Option<u64>,
        /// The `RoleArn` of the Task's `Credentials`.
        role: Option<Value>,
    },
    Exited {
        output: Value,
        assigned: Vec<(&'static str, Value)>,
        #[cfg_attr(
            not(any(feature = "testing", feature = "tracing")),
            expect(dead_code, reason = "it is for coverage and spans")
        )]
        via: Via,
    },
    Failure(Failure),
    /// Of the `StateAborted` that follows a Task's own failure.
    Uncaught,
    Index(usize),
    /// The run's ARN, and how often it has been redriven.
    MapRunRedriven(String, u32),
    /// A detail that only the JSON form has.
    Named(&'static str, Value),
    /// Several such.
    Members(Vec<(&'static str, Value)>),
}

impl Event {
    /// Its place in the execution's history, from 1.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The id of the event before it in the same branch, or 0.
    pub fn previous_event_id(&self) -> u64 {
        self.previous_id
    }

    /// When it happened, to the millisecond.
    pub fn timestamp(&self) -> SystemTime {
        let distance = Duration::from_millis(self.millis.unsigned_abs());
        if self.millis < 0 {
            SystemTime::UNIX_EPOCH - distance
        } else {
            SystemTime::UNIX_EPOCH + distance
        }
    }

    /// What it reports.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// The name of the workflow's module.
    pub fn workflow_name(&self) -> &'static str {
        self.definition.name
    }

    /// The execution's name.
    pub fn execution_name(&self) -> &str {
        &self.execution
    }

    /// The state that it concerns, unless it concerns the whole execution.
    pub fn state_name(&self) -> Option<&'static str> {
        (!self.concerns_execution()).then_some(self.state.name)
    }

    /// The input of the execution, state or task that it starts.
    pub fn input(&self) -> Option<&Value> {
        match &self.details {
            Details::Input(input) | Details::Scheduled { input, .. } => Some(input),
            _ => None,
        }
    }

    /// The output of the execution, state or task that it ends.
    pub fn output(&self) -> Option<&Value> {
        match &self.details {
            Details::Output(output) | Details::Exited { output, .. } => Some(output),
            _ => None,
        }
    }

    /// The name of the error that it reports.
    pub fn error(&self) -> Option<&str> {
        self.failure()?.name()
    }

    /// The cause of the error that it reports.
    pub fn cause(&self) -> Option<&str> {
        self.failure()?.cause()
    }

    /// The index of the Map iteration that it starts or ends.
    pub fn index(&self) -> Option<usize> {
        if let Details::Index(index) = self.details {
            Some(index)
        } else {
            None
        }
    }

    fn failure(&self) -> Option<&Failure> {
        if let Details::Failure(failure) = &self.details {
            Some(failure)
        } else {
            None
        }
    }

    fn concerns_execution(&self) -> bool {
        self.kind as u8 <= EventKind::ExecutionRedriven as u8
            || self.kind == EventKind::ExecutionMoved
    }
}

/// What writing an event down costs, in units of the budget.
pub fn event_cost(event: &Event) -> usize {
    let payload = event.input().or_else(|| event.output());
    let mut bytes = payload.map_or(0, Value::json_len) + event.cause().map_or(0, str::len);
    if let Details::Exited { assigned, .. } = &event.details {
        bytes += (assigned.iter().map(|(_, value)| value.json_len())).sum::<usize>();
    }
    8 + bytes / BYTES_PER_UNIT
}

impl fmt::Debug for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_value().fmt(formatter)
    }
}
