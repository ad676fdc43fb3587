//! One attempt of a Task in the typed code.

use std::pin::Pin;
use std::sync::OnceLock;
use std::task::{Context, Poll};
use std::time::Duration;

use asl_value::projection::Slot;
use serde::Serialize;
use tokio::time::{Instant, Sleep};

use super::meter::Meter;
use super::{Handlers, Stop, Thread};
use crate::definition::{Amount, Definition, State, Task};
use crate::execution::{ExecutionInfo, poll_expiry, poll_guarded};
use crate::failure::Failure;
use crate::handler::{self, TypedAttempt};
use crate::position::Position;
use crate::{TaskContext, Value};

/// What generated code needs to call handlers.
pub struct Caller<'a, 't, H, D, S> {
    pub tasks: &'a H,
    pub thread: &'a mut Thread<'t>,
    data: &'a D,
    pub(super) meter: &'a mut Meter,
    pub(super) sequel: &'a mut S,
    /// Made only once a handler has to wait.
    timer: Option<Pin<Box<Sleep>>>,
}

/// Is told before a thread does anything that may have to wait.
pub trait Suspend: Send {
    #[inline]
    fn suspend(&mut self) {}
}

impl Suspend for () {}

/// The parts of a [`Caller`] that a running handler does not borrow.
pub struct Watch<'a, 't, S> {
    thread: &'a Thread<'t>,
    meter: &'a mut Meter,
    sequel: &'a mut S,
    timer: &'a mut Option<Pin<Box<Sleep>>>,
}

// `poll_fn` would do for these two, but rustc does not inline that.

/// A handler under its Task's timeout.
pub struct Timed<'a, 't, F, S>(pub Pin<&'a mut F>, pub Watch<'a, 't, S>);

/// Turns a panic into a failure.
pub(super) struct Guarded<'a, F>(pub Pin<&'a mut F>);

impl<'a, 't, H, D, S> Caller<'a, 't, H, D, S> {
    #[inline]
    pub(super) fn new(
        handlers: &'a Handlers<'_, H, D>,
        thread: &'a mut Thread<'t>,
        meter: &'a mut Meter,
        sequel: &'a mut S,
    ) -> Self {
        Self {
            tasks: handlers.tasks,
            thread,
            data: handlers.data,
            meter,
            sequel,
            timer: None,
        }
    }

    /// Begins an attempt, before its argument is built.
    #[inline(always)]
    pub fn begin(&mut self, task: &Task) {
        if self.thread.started.get().is_some() {
            self.thread.started = OnceLock::new();
        }
        self.meter.calls += 1;
        if task.is_submitted() {
            self.thread.shared.count_events(1);
        }
    }

    #[inline(always)]
    pub fn split(&mut self) -> (TaskContext<'_, D>, Watch<'_, 't, S>) {
        let Self {
            thread,
            meter,
            sequel,
            timer,
            ..
        } = self;
        (
            TaskContext::typed(&**thread, self.data),
            Watch {
                thread,
                meter,
                sequel,
                timer,
            },
        )
    }
}

impl<F: Future, S: Suspend> Future for Timed<'_, '_, F, S> {
    type Output = Result<F::Output, Stop>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        if let Poll::Ready(result) = self.0.as_mut().poll(cx) {
            return Poll::Ready(Ok(result));
        }
        let Watch {
            thread,
            meter,
            sequel,
            timer,
        } = &mut self.1;
        sequel.suspend();
        (thread.poll_timeout(meter, timer, cx)).map(|timeout| Err(Stop::Failed(timeout)))
    }
}

impl<F: Future> Future for Guarded<'_, F> {
    type Output = Result<F::Output, Failure>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        poll_guarded(self.0.as_mut(), cx)
    }
}

impl Thread<'_> {
    #[inline(never)]
    fn poll_timeout(
        &self,
        meter: &mut Meter,
        timer: &mut Option<Pin<Box<Sleep>>>,
        cx: &mut Context<'_>,
    ) -> Poll<Failure> {
        // The Task has yet to succeed, and its state to be exited.
        meter.settle(self, 2);
        if let Some(error) = self.shared.info.cancel_to_take() {
            return Poll::Ready(error.clone());
        }
        let expired = (self.deadline()).map_or(Poll::Pending, |at| poll_expiry(timer, at, cx));
        self.budget()
            .check_wait(expired)
            .map(|()| Failure::timeout())
    }

    /// For the driver to leave the current Task with.
    #[cold]
    pub fn result<T: Serialize + 'static>(&self, mut result: Slot<T>) -> Stop {
        let json =
            |result| handler::result(result, TaskContext::typed(self, &())).map_err(|it| it.0);
        Stop::Result(Box::new(result.take().map_or(Ok(Value::NULL), json)))
    }
}

impl TypedAttempt for Thread<'_> {
    fn definition(&self) -> &'static Definition {
        self.shared.definition
    }

    fn state(&self) -> &'static State {
        self.current()
    }

    fn execution(&self) -> &ExecutionInfo {
        &self.shared.info
    }

    fn position(&self) -> Position {
        Thread::position(self)
    }

    fn retries(&self) -> u32 {
        self.attempt
    }

    fn deadline(&self) -> Option<Instant> {
        let task = self.current().task()?;
        let seconds = match task.timeout {
            Amount::Unset => {
                (self.shared.definition.dialect).default_timeout_seconds(task.is_long_running())?
            }
            Amount::Fixed(seconds) => seconds,
            Amount::Computed(_) => self.amount,
        };
        let seconds = Duration::from_secs(seconds.min(u32::MAX.into()));
        Some(*self.started.get_or_init(Instant::now) + seconds)
    }
}
