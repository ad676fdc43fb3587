//! An embedded execution, polled in place or spawned.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll, ready};

use tokio::task::{AbortHandle, JoinHandle};

use super::host::Embedded;
use crate::definition::Definition;
use crate::driver::{Driver, Progress, Setup};
use crate::error::ended;
use crate::execution::{Canceller, ExecutionInfo};
use crate::failure::Failure;
use crate::handler::ErasedHandlers;
use crate::sync::lock;
use crate::{ExecutionError, Status, Value};

pub(crate) struct Running<'h>(Driver<Embedded<'h>>);

impl<'h> Running<'h> {
    pub fn start(
        definition: &'static Definition,
        handlers: Arc<dyn ErasedHandlers<'h>>,
        info: Arc<ExecutionInfo>,
        input: Value,
    ) -> Result<Self, ExecutionError> {
        let setup = setup(definition, &info, &input);
        Driver::start(Embedded { handlers, info }, setup, input).map(Self)
    }

    /// Starts from the state and the variables of `snapshot`.
    #[cfg(feature = "testing")]
    pub fn resume(
        definition: &'static Definition,
        handlers: Arc<dyn ErasedHandlers<'h>>,
        info: Arc<ExecutionInfo>,
        snapshot: crate::driver::Snapshot,
    ) -> Result<Self, ExecutionError> {
        let setup = setup(definition, &info, &snapshot.input);
        Driver::resume(Embedded { handlers, info }, setup, snapshot).map(Self)
    }

    pub fn of(driver: Driver<Embedded<'h>>) -> Self {
        Self(driver)
    }

    pub fn info(&self) -> &Arc<ExecutionInfo> {
        &self.0.host().info
    }

    /// The index of the current top-level state of `definition`, and its input.
    pub fn current(&self, definition: &Definition) -> (usize, Value) {
        let (state, input) = self.0.current();
        (
            definition.states.element_offset(state).unwrap_or_default(),
            input.clone(),
        )
    }

    #[inline(never)]
    pub fn poll_state(
        &mut self,
        cx: &mut task::Context<'_>,
    ) -> Poll<Result<Progress, ExecutionError>> {
        let progress = self.0.poll_state(cx);
        if progress.is_pending() {
            self.end_poll(cx);
        }
        progress
    }

    fn end_poll(&self, cx: &task::Context<'_>) {
        let budget = &self.info().budget;
        budget.end_poll(cx);
        budget.top_up();
    }
}

#[inline]
fn setup(definition: &'static Definition, info: &ExecutionInfo, input: &Value) -> Setup {
    let context = (definition.reads_context).then(|| Arc::new(info.context(input.clone())));
    let observed = info.is_observed();
    Setup {
        definition,
        limits: info.options.limits(definition),
        observed,
        context,
        format_1: false,
    }
}

impl Running<'static> {
    pub fn spawn(self) -> Spawned {
        Spawned::new(self.info().clone(), self)
    }
}

impl Future for Running<'_> {
    type Output = Result<Value, ExecutionError>;

    #[inline(never)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<Self::Output> {
        if let Some(error) = self.info().cancel_to_take().cloned() {
            self.0.cancel(&error);
            return Poll::Pending;
        }
        let ending = self.0.poll_end(cx);
        if ending.is_pending() {
            self.end_poll(cx);
        }
        ending
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if self.0.has_ended() || std::thread::panicking() {
            return;
        }
        let info = self.info().clone();
        let stop = info.extras_if_any().map(|extras| &extras.stop);
        let reason = stop
            .and_then(|stop| lock(stop).clone())
            .unwrap_or_else(|| Failure::new(None, None));
        let error = self.0.interrupt(Status::Aborted, reason);
        if let Some(stop) = stop {
            // It now names the state, for the handle to report.
            *lock(stop) = Some(error.failure);
        }
    }
}

pub(crate) struct Spawned {
    pub canceller: Canceller,
    task: JoinHandle<Result<Value, ExecutionError>>,
}

impl Spawned {
    pub fn new(
        info: Arc<ExecutionInfo>,
        execution: impl Future<Output = Result<Value, ExecutionError>> + Send + Unpin + 'static,
    ) -> Self {
        let (canceller, execution) = Canceller::new(info, execution);
        let task = tokio::spawn(execution);
        Self { canceller, task }
    }

    pub fn stop(&self, reason: Failure) {
        self.canceller.info.stop(&self.abort_handle(), reason);
    }

    pub fn is_finished(&self) -> bool {
        self.task.is_finished()
    }

    pub fn abort_handle(&self) -> AbortHandle {
        self.task.abort_handle()
    }
}

impl Future for Spawned {
    type Output = Result<Value, ExecutionError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<Self::Output> {
        Poll::Ready(
            ready!(Pin::new(&mut self.task).poll(cx)).unwrap_or_else(|error| {
                // A handler's panic fails its task, so this one is an observer's.
                if let Ok(panic) = error.try_into_panic() {
                    std::panic::resume_unwind(panic);
                }
                let reason = lock(&self.canceller.info.extras().stop).clone();
                Err(ended(
                    Status::Aborted,
                    reason.unwrap_or_else(|| Failure::new(None, None)),
                ))
            }),
        )
    }
}
