//! One attempt of a Task: its handler, guarded against panics, timeouts and missed heartbeats.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use asl_primitives::entropy;
use tokio::task::coop::unconstrained;
use tokio::time::{Instant, Sleep};

use super::ExecutionInfo;
use crate::callbacks::CallbackReceiver;
use crate::child::Child;
use crate::definition::Definition;
use crate::driver::Call;
use crate::failure::{Failure, PANIC};
use crate::{TaskError, Value};

pub struct Attempt {
    pub(crate) call: Call,
    pub(crate) execution: Arc<ExecutionInfo>,
    /// Present if the Task has a token or a heartbeat.
    pub(crate) receiver: Option<Box<CallbackReceiver>>,
    /// Read from the clock only when the handler has to wait, or asks for its deadline.
    started: OnceLock<Instant>,
    deferred: AtomicBool,
}

/// The Task's result, or `None` if a callback that is not awaited here will give it.
pub(crate) type AttemptResult = Result<Option<Value>, Failure>;

type HandlerFuture<'a> = Pin<&'a mut (dyn Future<Output = Result<Value, TaskError>> + Send + 'a)>;

impl Attempt {
    #[inline]
    pub(crate) fn new(
        call: Call,
        execution: Arc<ExecutionInfo>,
        receiver: Option<Box<CallbackReceiver>>,
    ) -> Self {
        Self {
            call,
            execution,
            receiver,
            started: OnceLock::new(),
            deferred: AtomicBool::new(false),
        }
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        Some(self.started() + Duration::from_secs(self.call.timeout_seconds?.into()))
    }

    pub(crate) fn heartbeat(&self) {
        if let Some(receiver) = &self.receiver {
            receiver.heartbeat();
        }
    }

    /// The execution of `definition` that it asks for.
    pub(crate) fn child(&self, definition: &'static Definition) -> Result<Child, Failure> {
        let call = &self.call;
        let name = || entropy::uuid(self.execution.random(&call.position, u32::MAX));
        let location = self.execution.location();
        Child::new(definition, call.task.pattern, &call.input, location, name)?.check_name()
    }

    pub(crate) fn defer(&self) {
        self.deferred
            .store(self.call.token.is_some(), Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn supervise<'a>(&'a self, work: HandlerFuture<'a>) -> Supervised<'a> {
        Supervised {
            attempt: self,
            work: Some(work),
            timer: None,
        }
    }

    fn started(&self) -> Instant {
        *self.started.get_or_init(Instant::now)
    }

    /// The earlier of the timeout's and the heartbeat's deadlines, and whether it is the latter.
    fn expiry(&self, has_returned: bool) -> Option<(Instant, bool)> {
        let is_ticking = |_: &u32| has_returned || !self.call.defers_heartbeat_clock();
        let heartbeat = self
            .call
            .heartbeat_seconds
            .filter(is_ticking)
            .map(|seconds| {
                let last = self
                    .receiver
                    .as_ref()
                    .and_then(|receiver| receiver.last_heartbeat());
                (
                    last.unwrap_or_else(|| self.started()) + Duration::from_secs(seconds.into()),
                    true,
                )
            });
        self.deadline()
            .map(|deadline| (deadline, false))
            .into_iter()
            .chain(heartbeat)
            .min()
    }
}

pub(crate) struct Supervised<'a> {
    attempt: &'a Attempt,
    /// Until the handler has returned.
    work: Option<HandlerFuture<'a>>,
    timer: Option<Pin<Box<Sleep>>>,
}

impl Future for Supervised<'_> {
    type Output = AttemptResult;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<AttemptResult> {
        if let Some(work) = &mut self.work {
            match poll_guarded(work.as_mut(), cx) {
                Poll::Ready(Ok(Ok(_))) if self.attempt.deferred.load(Ordering::Relaxed) => {
                    self.work = None;
                    if self.attempt.call.defers_heartbeat_clock() {
                        self.attempt.heartbeat();
                    }
                }
                Poll::Ready(Ok(result)) => {
                    let result = match &self.attempt.receiver {
                        Some(receiver) if self.attempt.call.prefers_answer() => receiver.close(),
                        _ => None,
                    }
                    .unwrap_or_else(|| result.map_err(|error| error.0));
                    return Poll::Ready(result.map(Some));
                }
                Poll::Ready(Err(panic)) => return Poll::Ready(Err(panic)),
                Poll::Pending => {}
            }
        }
        self.wait(cx)
    }
}

impl Supervised<'_> {
    #[inline(never)]
    fn wait(&mut self, cx: &mut Context<'_>) -> Poll<AttemptResult> {
        let receiver = self
            .attempt
            .receiver
            .as_deref()
            .filter(|receiver| receiver.has_token());
        if self.work.is_none() {
            let Some(receiver) = receiver else {
                return Poll::Ready(Ok(None));
            };
            if let Poll::Ready(answer) = receiver.poll_answer(cx.waker()) {
                return Poll::Ready(answer.map(Some));
            }
        }
        let Some((expiry, is_heartbeat)) = self.attempt.expiry(self.work.is_none()) else {
            return Poll::Pending;
        };
        ready!(poll_expiry(&mut self.timer, expiry, cx));
        if let Some(durable) = self.attempt.execution.durable() {
            durable.cancellation.cancel();
        }
        let expired = if is_heartbeat {
            Failure::missed_heartbeat()
        } else {
            Failure::timeout()
        };
        Poll::Ready(
            receiver
                .and_then(CallbackReceiver::close)
                .unwrap_or(Err(expired))
                .map(Some),
        )
    }
}

/// Polls a handler, and turns a panic into its failure.
#[inline]
pub(crate) fn poll_guarded<F: Future + ?Sized>(
    handler: Pin<&mut F>,
    cx: &mut Context<'_>,
) -> Poll<Result<F::Output, Failure>> {
    match catch_unwind(AssertUnwindSafe(|| handler.poll(cx))) {
        Ok(poll) => poll.map(Ok),
        Err(panic) => Poll::Ready(Err(panicked(&*panic))),
    }
}

/// Waits for a deadline, which may move. `timer` is made on the first call.
pub(crate) fn poll_expiry(
    timer: &mut Option<Pin<Box<Sleep>>>,
    expiry: Instant,
    cx: &mut Context<'_>,
) -> Poll<()> {
    let timer = timer.get_or_insert_with(|| Box::pin(tokio::time::sleep_until(expiry)));
    if timer.deadline() != expiry {
        timer.as_mut().reset(expiry);
    }
    // A handler that spends all of tokio's budget in each poll must still time out.
    Pin::new(&mut unconstrained(timer.as_mut())).poll(cx)
}

#[cold]
fn panicked(panic: &(dyn Any + Send)) -> Failure {
    let message = panic
        .downcast_ref::<&str>()
        .copied()
        .or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    Failure::named(PANIC, message.unwrap_or("The handler panicked."))
}
