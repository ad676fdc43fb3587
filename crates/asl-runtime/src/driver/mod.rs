//! The driver: it calls a machine's state functions, and has a host perform their effects.
//!
//! It does no I/O and reads no clock itself, so the embedded and the durable engines share it. It
//! is polled by hand rather than written as `async fn`s, which keeps a parked execution small and
//! lets it be looked at, and aborted, from outside.

mod branches;
mod cancel;
mod checkpoint;
mod host;
mod map;
mod parallel;
mod retry;
mod shared;
mod takeover;
mod task;
mod thread;

use std::cell::Cell;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self as std_task, Poll, ready};
use std::time::Duration;

pub use checkpoint::Checkpoint;
pub use host::{Call, Checkpoints, Chunking, Groups, Host, Request, is_in_map_run};
pub(crate) use retry::{Recovery, Retries};
pub(crate) use takeover::Midway;
pub(crate) use thread::{Resume, apply};

use self::map::MapRun;
use self::shared::Shared;
use self::thread::{Phase, Stop, Thread};
use crate::definition::{Config, Context, Definition, Frame, State, Tracking};
use crate::error::{ended, failed};
use crate::failure::{CANCELLED, DATA_LIMIT, Failure, RUNTIME};
use crate::history::{Details, EventKind};
use crate::position::Position;
use crate::{ExecutionError, Limits, Status, Value};

pub struct Driver<H: Host> {
    shared: Shared<H>,
    thread: Thread<H>,
    deadline: Option<H::Timer>,
    stage: Stage,
}

#[derive(PartialEq, Eq)]
enum Stage {
    /// Not polled yet. The timeout's timer waits for the first poll, since it may need a runtime.
    Unarmed,
    Resumed,
    Running,
    Ended,
}

/// What a driver is started with, besides its input.
pub struct Setup {
    pub definition: &'static Definition,
    pub limits: Limits,
    /// Whether the host wants events.
    pub observed: bool,
    /// Needed if the definition reads the context object, and to resume one with a timeout.
    pub context: Option<Arc<Context>>,
    /// Whether it must behave as the release of format 1 did, which stored it.
    pub format_1: bool,
}

/// An execution between two top-level states. It holds only names and data, so it does not depend
/// on the compiler's version.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The state about to run.
    pub state: String,
    pub input: Value,
    /// An object of the variables that have values.
    pub variables: Value,
    /// How many states have been entered.
    pub step: u64,
    /// How many events the history has, where they are counted.
    pub events: u64,
}

pub enum Progress {
    /// Between two top-level states.
    Paused,
    Succeeded(Value),
}

impl<H: Host> Driver<H> {
    pub fn start(host: H, setup: Setup, input: Value) -> Result<Self, ExecutionError> {
        if !setup.limits.admits(&input) {
            return Err(failed(Failure::named(
                DATA_LIMIT,
                setup.limits.excess("The execution's input", &input),
            )));
        }
        let state = &setup.definition.states[setup.definition.start as usize];
        let mut driver = Self::new(host, setup, state, input);
        let Thread { frame, data, .. } = &mut driver.thread;
        driver
            .shared
            .emit_unchained(frame, EventKind::ExecutionStarted, || {
                Details::Input(data.clone())
            });
        Ok(driver)
    }

    /// Carries on from a snapshot. Its state may lie in a branch or Map body, whose end is then
    /// the execution's.
    pub fn resume(host: H, setup: Setup, snapshot: Snapshot) -> Result<Self, ExecutionError> {
        let definition = setup.definition;
        let mut driver = Self::new(host, setup, find(definition, &snapshot.state)?, Value::NULL);
        driver.thread.frame.follow(snapshot.events);
        driver.shared.events = snapshot.events;
        driver.thread.restore(definition, snapshot);
        driver.stage = Stage::Resumed;
        Ok(driver)
    }

    /// Runs the iterations of a [`Request::Group`], and succeeds with the reply to it. The host
    /// should give the parent's execution name, which idempotency keys are made of.
    pub fn group(host: H, setup: Setup, request: &Value) -> Result<Self, ExecutionError> {
        let state = find(
            setup.definition,
            request["State"].as_str().unwrap_or_default(),
        )?;
        let mut driver = Self::new(host, setup, state, Value::NULL);
        let frame = &mut driver.thread.frame;
        if let Some(tracking) = &mut frame.tracking {
            tracking.in_map_run = true;
        }
        let map = MapRun::group(&driver.shared, frame, request).ok_or_else(|| {
            failed(Failure::named(
                RUNTIME,
                "The group of iterations is malformed.",
            ))
        })?;
        driver.thread.phase = Phase::Map(map);
        driver.stage = Stage::Running;
        Ok(driver)
    }

    #[inline]
    fn new(host: H, setup: Setup, state: &'static State, data: Value) -> Self {
        let Setup {
            definition,
            limits,
            observed,
            context,
            format_1,
        } = setup;
        let counted = observed || limits.history_events.is_some();
        let tracking = (counted || context.is_some()).then(|| {
            Box::new(Tracking {
                context,
                ..Tracking::default()
            })
        });
        let frame = Frame {
            state,
            position: Position::default(),
            variables: ecow::EcoVec::new(),
            draws: Cell::new(0),
            tracking,
        };
        let config = Config {
            definition,
            limits,
            observed,
            format_1,
        };
        Self {
            shared: Shared {
                host,
                config,
                events: 0,
            },
            thread: Thread::new(frame, data),
            deadline: None,
            stage: Stage::Unarmed,
        }
    }

    /// Runs to the end of the current top-level state.
    pub fn poll_state(
        &mut self,
        cx: &mut std_task::Context<'_>,
    ) -> Poll<Result<Progress, ExecutionError>> {
        self.poll(cx, true)
    }

    /// Runs to the end.
    pub fn poll_end(
        &mut self,
        cx: &mut std_task::Context<'_>,
    ) -> Poll<Result<Value, ExecutionError>> {
        loop {
            if let Progress::Succeeded(output) = ready!(self.poll(cx, false))? {
                return Poll::Ready(Ok(output));
            }
        }
    }

    fn poll(
        &mut self,
        cx: &mut std_task::Context<'_>,
        one_state: bool,
    ) -> Poll<Result<Progress, ExecutionError>> {
        match self.stage {
            Stage::Running => {}
            Stage::Unarmed | Stage::Resumed => self.arm(),
            Stage::Ended => {
                return Poll::Ready(Err(failed(Failure::named(
                    RUNTIME,
                    "The execution has ended.",
                ))));
            }
        }
        if self.deadline.as_mut().is_some_and(|deadline| {
            self.shared.host.is_overdue(deadline) || Pin::new(deadline).poll(cx).is_ready()
        }) {
            return Poll::Ready(Err(self.interrupt(Status::TimedOut, Failure::timeout())));
        }
        let result = ready!(self.thread.poll(&mut self.shared, cx, one_state));
        if let Ok(Stop::BetweenStates) = result {
            return Poll::Ready(Ok(Progress::Paused));
        }
        self.stage = Stage::Ended;
        self.deadline = None;
        let Thread { frame, data, .. } = &mut self.thread;
        Poll::Ready(match result {
            Ok(_) => {
                self.shared.emit(frame, EventKind::ExecutionSucceeded, || {
                    Details::Output(data.clone())
                });
                Ok(Progress::Succeeded(std::mem::take(data)))
            }
            Err(failure) => {
                // By its name, so that a Fail state can raise it again after the undoing.
                let (status, kind) =
                    if failure.name() == Some(CANCELLED) && self.shared.host.is_cancelled() {
                        (Status::Aborted, EventKind::ExecutionAborted)
                    } else {
                        (Status::Failed, EventKind::ExecutionFailed)
                    };
                (self.shared).emit(frame, kind, || Details::Failure(failure.clone()));
                Err(ended(status, failure))
            }
        })
    }

    fn arm(&mut self) {
        if let Some(seconds) = self.shared.config.definition.timeout_seconds {
            let context = self
                .thread
                .frame
                .tracking
                .as_ref()
                .and_then(|tracking| tracking.context.as_ref());
            let since = context
                .filter(|_| self.stage == Stage::Resumed)
                .map(|context| context.redriven.unwrap_or(context.started));
            let spent = since.map_or(0, |since| {
                (self.shared.host.now() - since).try_into().unwrap_or(0)
            });
            let left = Duration::from_secs(seconds).saturating_sub(Duration::from_millis(spent));
            self.deadline = Some(self.shared.host.sleep(&Position::default(), left));
        }
        self.stage = Stage::Running;
    }

    /// Ends the execution from outside, and cancels its effects.
    pub fn interrupt(&mut self, status: Status, failure: Failure) -> ExecutionError {
        let failure = failure.in_state(self.thread.frame.state.name);
        if std::mem::replace(&mut self.stage, Stage::Ended) != Stage::Ended {
            self.deadline = None;
            if status == Status::Aborted
                && matches!(self.thread.phase, Phase::Waiting(..))
                && !self.shared.config.definition.dialect.aborts_stopped_wait()
                && !self.shared.is_format_1()
            {
                self.thread.phase = Phase::Ready;
            }
            self.thread.abort(&mut self.shared);
            let kind = match status {
                Status::Failed => EventKind::ExecutionFailed,
                Status::TimedOut => EventKind::ExecutionTimedOut,
                Status::Aborted => EventKind::ExecutionAborted,
            };
            self.thread.frame.follow(0);
            self.shared.emit(&mut self.thread.frame, kind, || {
                Details::Failure(failure.clone())
            });
        }
        ended(status, failure)
    }

    /// Adds an event with which a redriven or moved execution goes on.
    pub fn note(&mut self, kind: EventKind, details: Vec<(&'static str, Value)>) {
        (self.shared).emit(&mut self.thread.frame, kind, || Details::Members(details));
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.stage == Stage::Ended
    }

    /// The current top-level state, and its input.
    pub fn current(&self) -> (&'static State, &Value) {
        (self.thread.frame.state, &self.thread.data)
    }

    /// Meaningful before the first poll, and after [`Progress::Paused`].
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            events: self.shared.events,
            ..self.thread.snapshot(self.shared.config.definition, false)
        }
    }

    pub fn host(&self) -> &H {
        &self.shared.host
    }

    pub fn host_mut(&mut self) -> &mut H {
        &mut self.shared.host
    }
}

fn find(definition: &'static Definition, state: &str) -> Result<&'static State, ExecutionError> {
    let cause = || {
        format!(
            "The workflow `{}` has no state named '{state}'.",
            definition.name
        )
    };
    let index = definition
        .find(state)
        .ok_or_else(|| failed(Failure::named(RUNTIME, cause())))?;
    Ok(&definition.states[index as usize])
}
