//! The worker's side: a task as it travels, and how it is performed.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use asl_runtime::__private::engine::{
    BoxFuture, Call, CallingExecution, Cancellation, DurableAttempt, Location, Request, name_taken,
};
use asl_runtime::__private::{Definition, Failure, Pattern, Target};
use asl_runtime::{Callbacks, Value};
use tokio::sync::Notify;

use super::{Ending, Pin, Record, Registry, Served, Stored, TaskResult};
use crate::Error;

/// All that a worker needs to perform a task.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskRequest {
    /// The definition that it belongs to.
    pub pin: Pin,
    /// The name of its method, or one of [`Work::READ`], [`Work::WRITE`] and [`Work::SHARE`].
    pub handler: String,
    /// The execution's name.
    pub execution: String,
    /// The execution's [`incarnation`](super::Record::incarnation).
    pub incarnation: Option<String>,
    /// The execution's region and account.
    pub location: Location,
    /// The execution's data.
    pub data: Value,
    /// What to do.
    pub work: Work,
}

/// What a task does.
#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    /// Calls a handler.
    Call(Attempt),
    /// Reads a chunk of a Map's items.
    Read(Value),
    /// Writes a file of a Map's results.
    Write(Value),
    /// For the engine itself, after [`Completion::ChildTaken`](super::Completion::ChildTaken): gives
    /// the start time of the running execution that has this record's id and payloads, or else
    /// [`TaskResult::name_taken`]. If it is to be awaited, it must not be one that waits for the asker.
    Find(Box<Record>, bool),
    /// For the engine itself: gives the [`Ending`] of the execution with this id.
    Await(String),
}

/// One attempt of a Task state.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// The state's name.
    pub state: String,
    /// Its `Resource`.
    pub resource: String,
    /// Where in the execution it happens.
    pub position: String,
    /// The effective input.
    pub input: Value,
    /// Counted from when the handler is called.
    pub timeout_seconds: Option<u32>,
    /// The longest pause between the handler's heartbeats.
    pub heartbeat_seconds: Option<u32>,
    /// Its `Credentials`, evaluated.
    pub credentials: Option<Value>,
    /// The token of a `.waitForTaskToken` Task.
    pub token: Option<String>,
    /// How often the execution has been redriven, if it has.
    pub redrive_count: Option<u32>,
    /// When a `.sync` Task asked for this attempt, which bounds the search for its job after a crash.
    pub scheduled: Option<i64>,
    /// For a `.sync` Task, whether a worker may have begun this attempt before.
    pub is_repeat: Option<bool>,
}

impl Work {
    /// The `handler` of a read, which no method can be named.
    pub const READ: &str = "asl-read-items";
    /// The `handler` of a write.
    pub const WRITE: &str = "asl-write-results";
    /// The `handler` of a search for a child, and of the wait for it.
    pub const SHARE: &str = "asl-share-child";
}

impl TaskRequest {
    /// What the task is given.
    pub fn input(&self) -> &Value {
        match &self.work {
            Work::Call(Attempt { input, .. }) | Work::Read(input) | Work::Write(input) => input,
            Work::Find(record, _) => &record.input,
            Work::Await(_) => &self.data,
        }
    }

    /// Notes that a worker may have begun it before. An engine must call this before it performs a
    /// request again, or a `.sync` Task would start a second job.
    pub fn mark_as_repeat(&mut self) {
        if let Work::Call(attempt) = &mut self.work {
            attempt.is_repeat = attempt.is_repeat.and(Some(true));
        }
    }
}

impl Registry {
    /// Every `handler` that a request can have, sorted, for engines that register them.
    pub fn handlers(&self) -> Vec<&'static str> {
        let states = self.served().flat_map(|served| served.definition.states);
        let methods = states.filter_map(|state| match state.task()?.target {
            Target::Method(_, name) | Target::BuiltIn(_, name) | Target::Fallback(name) => {
                Some(name)
            }
            Target::Workflow(_) => None,
        });
        let mut names: Vec<_> = methods
            .chain([Work::READ, Work::WRITE, Work::SHARE])
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Performs a task on tokio, with its timeout and heartbeat clock. `heartbeat` is called
    /// whenever the handler sends one. After an error, leave the task to another worker.
    pub fn perform(
        &self,
        request: TaskRequest,
        heartbeat: impl Fn() + Send + Sync + 'static,
    ) -> Result<BoxFuture<'static, TaskResult>, Error> {
        self.perform_cancellable(request, Cancellation::default(), heartbeat)
    }

    /// As [`perform`](Self::perform). Set `cancellation` before dropping the future if the Task is
    /// no longer wanted, so that a job that it has started elsewhere is stopped.
    pub fn perform_cancellable(
        &self,
        request: TaskRequest,
        cancellation: Cancellation,
        heartbeat: impl Fn() + Send + Sync + 'static,
    ) -> Result<BoxFuture<'static, TaskResult>, Error> {
        let Served {
            definition,
            workflow,
        } = self.find(&request.pin)?;
        let reply = match request.work {
            Work::Read(read) => workflow.transfer(Request::Read(read)),
            Work::Write(write) => workflow.transfer(Request::Write(write)),
            Work::Find(..) | Work::Await(_) => {
                return Err(Error::Format(
                    "a task is for the engine, not for a handler".into(),
                ));
            }
            Work::Call(attempt) => {
                let durable = DurableAttempt {
                    redrive_count: attempt.redrive_count.unwrap_or(0),
                    scheduled: attempt.scheduled,
                    is_repeat: attempt.is_repeat == Some(true),
                    cancellation,
                };
                let mut call = attempt.into_call(definition).ok_or_else(|| {
                    Error::Format(format!(
                        "a task names no Task state of `{}`",
                        definition.name
                    ))
                })?;
                // A token's heartbeats can come from anywhere, so its clock is the decider's.
                let relayed = call
                    .token
                    .clone()
                    .and_then(|token| Some((token, call.heartbeat_seconds.take()?)));
                let beats = Arc::new(Notify::new());
                let sender = beats.clone();
                let hook = Box::new(move || {
                    sender.notify_one();
                    heartbeat();
                });
                let execution = CallingExecution {
                    name: &request.execution,
                    incarnation: request.incarnation.as_deref(),
                    location: &request.location,
                    data: &request.data,
                };
                let reply = workflow.call(call, execution, durable, hook);
                match relayed {
                    None => reply,
                    Some((token, seconds)) => Box::pin(async move {
                        tokio::select! {
                            biased;
                            reply = reply => reply,
                            never = relay(&beats, workflow.callbacks(), &token, seconds) => match never {},
                        }
                    }),
                }
            }
        };
        Ok(Box::pin(async {
            match reply.await {
                Ok(Some(result)) => TaskResult::Succeeded(result),
                Ok(None) => TaskResult::Submitted,
                Err(failure) => TaskResult::Failed(failure),
            }
        }))
    }
}

impl Attempt {
    pub(super) fn of(call: Call, redrive_count: u32, now: i64) -> Self {
        let starts_job = call.task.pattern == Pattern::Sync;
        Self {
            redrive_count: Some(redrive_count).filter(|&count| count > 0),
            scheduled: starts_job.then_some(now),
            is_repeat: starts_job.then_some(false),
            state: call.state.name.to_owned(),
            resource: call.task.resource.to_owned(),
            position: call.position.to_string(),
            input: call.input,
            timeout_seconds: call.timeout_seconds,
            heartbeat_seconds: call.heartbeat_seconds,
            credentials: call.credentials,
            token: call.token.map(Into::into),
        }
    }

    fn into_call(self, definition: &'static Definition) -> Option<Call> {
        let state = &definition.states[definition.find(&self.state)? as usize];
        Some(Call {
            definition,
            state,
            task: state.task()?,
            position: self.position.parse().ok()?,
            input: self.input,
            timeout_seconds: self.timeout_seconds,
            heartbeat_seconds: self.heartbeat_seconds,
            credentials: self.credentials,
            token: self.token.map(Into::into),
        })
    }
}

impl TaskResult {
    /// That of a [`Work::Find`] whose id another execution has.
    pub fn name_taken(execution: &str) -> Self {
        Self::Failed(name_taken(execution))
    }

    /// That of a [`Work::Await`], given the execution's ending. Only a passing error is kept.
    pub fn of_awaited(ending: Result<Ending, Error>) -> Result<Self, Error> {
        match ending {
            Ok(ending) => Ok(Self::Succeeded(ending.to_value())),
            Err(gone @ Error::NotFound(_)) => {
                Ok(Self::Failed(Failure::named("States.TaskFailed", gone)))
            }
            Err(error) => Err(error),
        }
    }

    /// The result of a task that has no token to wait for.
    pub(super) fn into_result(self) -> Result<Value, Failure> {
        match self {
            Self::Succeeded(result) => Ok(result),
            Self::Failed(failure) => Err(failure),
            Self::Submitted | Self::Lost => Ok(Value::NULL),
        }
    }
}

/// Passes a handler's heartbeats on to its token, at most four in each period, since each is stored.
async fn relay(beats: &Notify, callbacks: &Callbacks, token: &str, seconds: u32) -> Infallible {
    loop {
        beats.notified().await;
        // If it is not taken, the Task has ended or is about to time out.
        _ = callbacks.heartbeat(token).await;
        tokio::time::sleep(Duration::from_secs(seconds.into()) / 4).await;
    }
}
