//! One attempt of a Task in the typed code.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::OnceLock;
use std::task::{Context, Poll};
use std::time::Duration;

use asl_projection::Slot;
use serde::Serialize;
use tokio::time::{Instant, Sleep};

use super::{Stop, Thread};
use crate::budget::UNITS_PER_CALL;
use crate::definition::{Amount, Definition, State};
use crate::execution::{ExecutionInfo, poll_expiry, poll_guarded};
use crate::failure::Failure;
use crate::handler::{self, TypedAttempt};
use crate::position::Position;
use crate::{TaskContext, Value};

impl Thread<'_> {
    /// Gives how many events that has counted.
    #[inline]
    pub(super) fn begin_attempt(&mut self) -> u8 {
        self.started = OnceLock::new();
        self.budget().charge(UNITS_PER_CALL);
        if self.shared.limits.history_events.is_none() {
            return 0;
        }
        // `TaskScheduled`, `TaskStarted` and perhaps `TaskSubmitted`.
        let events = 2 + u8::from(
            self.current()
                .task()
                .is_some_and(crate::definition::Task::is_submitted),
        );
        self.shared.count_events(events.into());
        events
    }

    /// Guards a handler against panics and its timeout. If it was never called, its `events` are
    /// taken back.
    #[inline]
    pub(super) fn supervise<T>(
        &self,
        mut work: Pin<&mut impl Future<Output = Result<T, Stop>>>,
        events: u8,
    ) -> impl Future<Output = Result<T, Stop>> {
        let mut timer = None;
        poll_fn(move |cx| match poll_guarded(work.as_mut(), cx) {
            Poll::Ready(Ok(Err(Stop::Miss))) => {
                self.shared.count_events(-i64::from(events));
                Poll::Ready(Err(Stop::Miss))
            }
            Poll::Ready(Ok(result)) => Poll::Ready(result),
            Poll::Ready(Err(panic)) => Poll::Ready(Err(Stop::Failed(panic))),
            Poll::Pending => self
                .poll_timeout(&mut timer, cx)
                .map(|it| Err(Stop::Failed(it))),
        })
    }

    #[inline(never)]
    fn poll_timeout(
        &self,
        timer: &mut Option<Pin<Box<Sleep>>>,
        cx: &mut Context<'_>,
    ) -> Poll<Failure> {
        let expired = (self.deadline()).map_or(Poll::Pending, |at| poll_expiry(timer, at, cx));
        self.budget()
            .check_wait(expired)
            .map(|()| Failure::timeout())
    }

    /// The current Task's result as the driver would have had it.
    pub fn result<T: Serialize + 'static>(&self, mut result: Slot<T>) -> Result<Value, Failure> {
        let cx = TaskContext::typed(self, &());
        (result.take()).map_or(Ok(Value::NULL), |it| {
            handler::result(it, cx).map_err(|it| it.0)
        })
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
