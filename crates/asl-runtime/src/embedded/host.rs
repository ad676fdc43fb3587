//! Each effect, performed with tokio.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use ecow::EcoString;
use tokio::task::AbortHandle;
use tokio::time::{Instant, Sleep};

use super::children;
use crate::callbacks::CallbackReceiver;
use crate::definition::Target;
use crate::driver::{Call, Chunking, Host, Request, is_in_map_run};
use crate::execution::tracing::AttemptSpan;
use crate::execution::{Attempt, AttemptResult, ExecutionInfo, InProcess, unguessable};
use crate::failure::Failure;
use crate::handler::ErasedHandlers;
use crate::history::{Event, MapProgress, event_cost};
use crate::position::Position;
use crate::sync::BoxFuture;
use crate::{TaskError, Value};

pub(crate) struct Embedded<'h> {
    pub handlers: Arc<dyn ErasedHandlers<'h>>,
    pub info: Arc<ExecutionInfo>,
}

pub(crate) struct Pending<'h>(BoxFuture<'h, AttemptResult>);

impl InProcess for Embedded<'_> {
    #[inline]
    fn info(&self) -> &ExecutionInfo {
        &self.info
    }
}

impl<'h> Host for Embedded<'h> {
    type Timer = Pin<Box<Sleep>>;
    type Pending = Pending<'h>;

    fn sleep(&mut self, _: &Position, duration: Duration) -> Self::Timer {
        Box::pin(tokio::time::sleep(duration))
    }

    /// A busy tokio is slow to fire timers, so after a pause the clock is read.
    fn is_overdue(&self, timer: &Self::Timer) -> bool {
        self.info.budget.is_resumed() && timer.deadline() <= Instant::now()
    }

    #[inline]
    fn call(&mut self, call: Call) -> Pending<'h> {
        let options = &self.info.options;
        let receiver = match &call.token {
            Some(token) => Some(Box::new(CallbackReceiver::open(
                &options.callbacks,
                token.clone(),
                call.task,
            ))),
            None => call.heartbeat_seconds.map(|_| Box::default()),
        };
        let spawns = matches!(call.task.target, Target::Workflow(_))
            || (options.spread && call.position.parent.is_some());
        let span = AttemptSpan::open(&self.info, &call);
        let attempt = Attempt::new(call, self.info.clone(), receiver);
        #[cfg(feature = "testing")]
        if let Some(serve) = self
            .info
            .interceptor()
            .and_then(|interceptor| interceptor.intercept(&attempt.call))
        {
            return Pending(span.around(serve(attempt)));
        }
        Pending(
            match spawns.then(|| self.handlers.clone().to_static()).flatten() {
                None => span.around(self.handlers.clone().call(attempt)),
                Some(handlers) => spawn(handlers, attempt, span),
            },
        )
    }

    fn request(&mut self, _: &Position, _: u64, request: Request) -> Pending<'h> {
        Pending(Box::pin(transfer(self.info.clone(), request)))
    }

    fn cancel_child(&mut self, position: &Position, _: &Pending<'h>, error: &Failure) -> bool {
        self.info.cancel_dependent(position, error)
    }

    fn is_cancelled(&self) -> bool {
        self.info.is_cancelled()
    }

    fn token(&mut self, _: &Position) -> EcoString {
        ecow::eco_format!("{:032x}{:032x}", unguessable(), unguessable())
    }

    fn event(&mut self, event: Event) {
        self.info.budget.charge(event_cost(&event));
        #[cfg(feature = "tracing")]
        if let Some(trace) = self.info.trace() {
            trace.event(&event);
        }
        #[cfg(feature = "testing")]
        if let Some(interceptor) = self.info.interceptor() {
            interceptor.event(&event);
        }
        if !is_in_map_run(&event) {
            self.info
                .observers()
                .for_each(|observer| observer.event(&event));
        }
    }

    fn map_progress(&mut self, progress: &MapProgress) {
        #[cfg(feature = "tracing")]
        if let Some(trace) = self.info.trace() {
            trace.map_progress(progress);
        }
        self.info
            .observers()
            .for_each(|observer| observer.map_progress(progress));
    }

    fn chunking(&self) -> Chunking {
        Chunking {
            items: 4096,
            bytes: 4 << 20,
            groups: None,
        }
    }
}

impl Future for Pending<'_> {
    type Output = Result<Value, Failure>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.as_mut().poll(cx).map_ok(Option::unwrap_or_default)
    }
}

/// Runs the attempt's child workflow, or its handler, as a task of its own.
#[inline(never)]
fn spawn(
    handlers: Arc<dyn ErasedHandlers<'static>>,
    attempt: Attempt,
    span: AttemptSpan,
) -> BoxFuture<'static, AttemptResult> {
    if let Target::Workflow(definition) = attempt.call.task.target {
        return span.around(Box::pin(async move {
            let work = pin!(async {
                children::run(handlers, definition, &attempt)
                    .await
                    .map_err(TaskError)
            });
            attempt.supervise(work).await
        }));
    }
    let execution = attempt.execution.clone();
    let mut work = span.around(handlers.call(attempt));
    // A stop reaches this task only once the execution has been dropped, which may come later.
    let task = tokio::spawn(std::future::poll_fn(move |cx| {
        if execution.is_stopped() {
            return Poll::Pending;
        }
        work.as_mut().poll(cx)
    }));
    let guard = AbortOnDrop(task.abort_handle());
    Box::pin(async move {
        let _guard = guard;
        task.await
            .unwrap_or_else(|error| Err(TaskError::from(error).0))
    })
}

#[cfg(feature = "object-store")]
pub(crate) async fn transfer(info: Arc<ExecutionInfo>, request: Request) -> AttemptResult {
    let objects = &info.options.objects;
    let result = match request {
        Request::Read(request) => info
            .extras()
            .readers
            .read(objects, &request)
            .await
            .map(Some),
        Request::Write(request) => asl_objects::write(objects, &request).await.map(|()| None),
        Request::Group(_) => Err("This host asks for no groups.".to_owned()),
    };
    result.map_err(|cause| Failure::new(None, Some(cause)))
}

/// A definition that needs the feature does not compile without it.
#[cfg(not(feature = "object-store"))]
pub(crate) fn transfer(_: Arc<ExecutionInfo>, _: Request) -> std::future::Ready<AttemptResult> {
    std::future::ready(Err(Failure::new(
        None,
        Some("The feature `object-store` is off.".to_owned()),
    )))
}

struct AbortOnDrop(AbortHandle);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}
