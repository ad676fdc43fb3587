//! Each effect, performed with tokio.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use ecow::EcoString;
use tokio::task::AbortHandle;
use tokio::time::Sleep;

use super::attempt::Reply;
use super::identity::unguessable;
use super::session::Handlers;
use super::tracing::{self, AttemptSpan};
use super::{Attempt, BoxFuture, Identity, Running};
use crate::callbacks::Ticket;
use crate::definition::{Definition, Target};
use crate::driver::{Call, Chunking, Environment, Host, Position, Request, is_in_map_run};
use crate::failure::Failure;
use crate::history::{Event, MapProgress};
use crate::{TaskError, Value};

pub(crate) struct Embedded<'h> {
    pub handlers: Arc<dyn Handlers<'h>>,
    pub identity: Arc<Identity>,
}

pub(crate) struct Pending<'h>(BoxFuture<'h, Reply>);

impl Environment for Embedded<'_> {
    fn now(&self) -> i64 {
        self.identity.now()
    }

    fn random(&self, position: &Position, draw: u32) -> u128 {
        self.identity.random(position, draw)
    }

    fn execution_name(&self) -> &str {
        self.identity.name()
    }

    fn setting(&self, key: &str) -> &str {
        self.identity.options.setting(key)
    }
}

impl<'h> Host for Embedded<'h> {
    type Timer = Pin<Box<Sleep>>;
    type Pending = Pending<'h>;

    fn sleep(&mut self, _: &Position, duration: Duration) -> Self::Timer {
        Box::pin(tokio::time::sleep(duration))
    }

    #[inline]
    fn call(&mut self, call: Call) -> Pending<'h> {
        let options = &self.identity.options;
        let ticket = match &call.token {
            Some(token) => Some(Box::new(Ticket::open(&options.callbacks, token.clone()))),
            None => call.heartbeat_seconds.map(|_| Box::default()),
        };
        let spawns = matches!(call.task.target, Target::Workflow(_))
            || (options.spread && call.position.parent.is_some());
        let span = AttemptSpan::open(&self.identity, &call);
        let attempt = Attempt::new(call, self.identity.clone(), ticket);
        #[cfg(feature = "testing")]
        if let Some(mock) = self
            .identity
            .probe()
            .and_then(|probe| probe.mock(&attempt.call))
        {
            return Pending(span.around(mock.serve(attempt)));
        }
        Pending(
            match spawns.then(|| self.handlers.clone().detach()).flatten() {
                None => span.around(self.handlers.clone().call(attempt)),
                Some(handlers) => spawn(handlers, attempt, span),
            },
        )
    }

    fn request(&mut self, _: &Position, _: u64, request: Request) -> Pending<'h> {
        Pending(Box::pin(transfer(self.identity.clone(), request)))
    }

    fn token(&mut self, _: &Position) -> EcoString {
        ecow::eco_format!("{:032x}{:032x}", unguessable(), unguessable())
    }

    fn event(&mut self, event: Event) {
        #[cfg(feature = "tracing")]
        if let Some(trace) = self.identity.trace() {
            trace.event(&event);
        }
        #[cfg(feature = "testing")]
        if let Some(probe) = self.identity.probe() {
            probe.event(&event);
        }
        if !is_in_map_run(&event) {
            self.identity
                .observers()
                .for_each(|observer| observer.event(&event));
        }
    }

    fn map_progress(&mut self, progress: &MapProgress) {
        #[cfg(feature = "tracing")]
        if let Some(trace) = self.identity.trace() {
            trace.map_progress(progress);
        }
        self.identity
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
    handlers: Arc<dyn Handlers<'static>>,
    attempt: Attempt,
    span: AttemptSpan,
) -> BoxFuture<'static, Reply> {
    if let Target::Workflow(definition) = attempt.call.task.target {
        return span.around(Box::pin(async move {
            let work = pin!(async {
                run_child(handlers, definition, &attempt)
                    .await
                    .map_err(TaskError)
            });
            attempt.supervise(work).await
        }));
    }
    let task = tokio::spawn(span.around(handlers.call(attempt)));
    let guard = AbortOnDrop(task.abort_handle());
    Box::pin(async move {
        let _guard = guard;
        task.await
            .unwrap_or_else(|error| Err(TaskError::from(error).0))
    })
}

async fn run_child(
    handlers: Arc<dyn Handlers<'static>>,
    definition: &'static Definition,
    attempt: &Attempt,
) -> Result<Value, Failure> {
    let (call, parent) = (&attempt.call, &attempt.execution);
    let child = attempt.child(definition)?;
    let started = parent.now();
    let identity = parent.child(&child.name, &call.position);
    tracing::begin(&identity, definition, child.is_awaited());
    let running = Running::start(definition, handlers, identity, child.input.clone())
        .map_err(|error| error.failure)?;
    let spawned = running.spawn();
    if !child.is_awaited() {
        attempt.defer();
        return Ok(child.started(started));
    }
    let _guard = AbortOnDrop(spawned.abort_handle());
    let outcome = spawned.await;
    child.ended(started, parent.now(), &outcome)
}

#[cfg(feature = "object-store")]
pub(super) async fn transfer(identity: Arc<Identity>, request: Request) -> Reply {
    let objects = &identity.options.objects;
    let result = match request {
        Request::Read(request) => identity
            .extras()
            .readers
            .read(objects, &request)
            .await
            .map(Some),
        Request::Write(request) => crate::objects::write(objects, &request)
            .await
            .map(|()| None),
        Request::Group(_) => Err("This host asks for no groups.".to_owned()),
    };
    result.map_err(|cause| Failure::new(None, Some(cause)))
}

/// A definition that needs the feature does not compile without it.
#[cfg(not(feature = "object-store"))]
pub(super) fn transfer(_: Arc<Identity>, _: Request) -> std::future::Ready<Reply> {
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
