//! An execution under way: as a future, as a spawned task, or one state at a time.

use std::fmt;
use std::future::poll_fn;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

use serde::de::DeserializeOwned;

use super::Machine;
use super::launch::to_output;
use crate::driver::Progress;
use crate::embedded::{Running, Spawned};
use crate::failure::Failure;
use crate::sync::BoxFuture;
use crate::{ExecutionError, Value};

type Convert<O> = fn(Value) -> Result<O, ExecutionError>;

/// An execution as a future. Dropping it cancels the execution.
///
/// `'h` is how long the handlers live: `'static` unless they borrow.
#[must_use = "an execution makes no progress unless it is awaited"]
pub struct Run<'h, O>(Engine<'h, O>);

#[expect(
    clippy::large_enum_variant,
    reason = "a box would cost the driver an allocation"
)]
enum Engine<'h, O> {
    Driver(Result<Running<'h>, ExecutionError>, Convert<O>),
    Typed(BoxFuture<'h, Result<O, ExecutionError>>),
}

impl<'h, O> Run<'h, O> {
    #[inline]
    pub(super) fn new(running: Result<Running<'h>, ExecutionError>, convert: Convert<O>) -> Self {
        Self(Engine::Driver(running, convert))
    }

    #[inline]
    pub(super) fn typed(future: BoxFuture<'h, Result<O, ExecutionError>>) -> Self {
        Self(Engine::Typed(future))
    }
}

impl<O> Future for Run<'_, O> {
    type Output = Result<O, ExecutionError>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        match &mut self.0 {
            Engine::Driver(running, convert) => poll(running, *convert, cx),
            Engine::Typed(future) => future.as_mut().poll(cx),
        }
    }
}

/// A spawned execution. Await it for the result. Dropping it lets the execution run on.
pub struct Handle<O> {
    spawned: Result<Spawned, ExecutionError>,
    convert: Convert<O>,
    /// Takes the output of a typed execution, whose task gives none.
    typed: Option<Box<dyn Fn() -> Option<O> + Send + Sync>>,
}

impl<O> Handle<O> {
    pub(super) fn new(spawned: Result<Spawned, ExecutionError>, convert: Convert<O>) -> Self {
        Self {
            spawned,
            convert,
            typed: None,
        }
    }

    pub(super) fn typed(spawned: Spawned, output: Box<dyn Fn() -> Option<O> + Send + Sync>) -> Self
    where
        O: DeserializeOwned + 'static,
    {
        Self {
            typed: Some(output),
            ..Self::new(Ok(spawned), to_output)
        }
    }

    /// Stops the execution, unless it has ended. Awaiting the handle then gives an error with this
    /// name and cause, and [`Status::Aborted`](crate::Status::Aborted).
    pub fn stop(&self, error: impl Into<String>, cause: impl Into<String>) {
        if let Ok(spawned) = &self.spawned {
            spawned.stop(Failure::new(Some(error.into()), Some(cause.into())));
        }
    }

    /// Raises the error `Rust.Cancelled`, with this cause, in the states that are running. No retrier
    /// takes it and a catcher can, so the execution may go on to undo its work. If it ends with that
    /// error, its status is [`Status::Aborted`](crate::Status::Aborted). Only the first call counts.
    pub fn cancel(&self, cause: impl Into<String>) {
        if let Ok(spawned) = &self.spawned {
            spawned.canceller.cancel(Failure::cancelled(cause.into()));
        }
    }

    /// Whether awaiting it would give a result at once.
    pub fn is_finished(&self) -> bool {
        self.spawned.as_ref().map_or(true, Spawned::is_finished)
    }
}

impl<O> Future for Handle<O> {
    type Output = Result<O, ExecutionError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let Self {
            spawned,
            convert,
            typed,
        } = &mut *self;
        let output =
            |json| (typed.as_ref().and_then(|take| take())).map_or_else(|| convert(json), Ok);
        poll(spawned, output, cx)
    }
}

/// Polls an execution, or gives the error that kept it from starting.
fn poll<F, O>(
    started: &mut Result<F, ExecutionError>,
    convert: impl FnOnce(Value) -> Result<O, ExecutionError>,
    cx: &mut Context<'_>,
) -> Poll<Result<O, ExecutionError>>
where
    F: Future<Output = Result<Value, ExecutionError>> + Unpin,
{
    let future = started.as_mut().map_err(|error| error.clone())?;
    Pin::new(future)
        .poll(cx)
        .map(|output| output.and_then(convert))
}

/// An execution that is run one top-level state at a time. Dropping it cancels it.
#[must_use = "an execution makes no progress unless it is stepped or finished"]
pub struct Execution<'h, M> {
    running: Running<'h>,
    /// Whether `step` has given the first state.
    announced: bool,
    result: Option<Result<Value, ExecutionError>>,
    machine: PhantomData<fn() -> M>,
}

impl<'h, M: Machine> Execution<'h, M> {
    pub(super) fn new(running: Running<'h>) -> Self {
        Self {
            running,
            announced: false,
            result: None,
            machine: PhantomData,
        }
    }

    /// Carries on with a state that was given already.
    pub(super) fn midway(running: Running<'h>) -> Self {
        Self {
            announced: true,
            ..Self::new(running)
        }
    }

    /// The input of the current top-level state.
    pub(super) fn input(&self) -> Value {
        self.running.current(M::definition()).1
    }

    /// The execution's name.
    pub fn name(&self) -> &str {
        self.running.info().name()
    }

    /// Runs the state that it gave last, and gives the one about to run, or `None` at the end. The
    /// first call runs nothing.
    ///
    /// If the future is dropped, the next call carries on with the same state.
    pub async fn step(&mut self) -> Result<Option<M::State>, ExecutionError> {
        if std::mem::replace(&mut self.announced, true) && self.result.is_none() {
            // Without this, stepping through an endless loop of Pass states could not be timed out.
            tokio::task::coop::consume_budget().await;
            self.result = match poll_fn(|cx| self.running.poll_state(cx)).await {
                Ok(Progress::Paused) => None,
                Ok(Progress::Succeeded(output)) => Some(Ok(output)),
                Err(error) => Some(Err(error)),
            };
        }
        if let Some(result) = &self.result {
            return result.clone().map(|_| None);
        }
        let (index, input) = self.running.current(M::definition());
        Ok(Some(M::state(index, input)))
    }

    /// Runs what is left, and gives the output.
    pub async fn finish(self) -> Result<M::Output, ExecutionError> {
        to_output(match self.result {
            Some(result) => result?,
            None => self.running.await?,
        })
    }
}

impl<O> fmt::Debug for Run<'_, O> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Run").finish_non_exhaustive()
    }
}

impl<O> fmt::Debug for Handle<O> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Handle")
            .field("finished", &self.is_finished())
            .finish_non_exhaustive()
    }
}

impl<M: Machine> fmt::Debug for Execution<'_, M> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Execution")
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}
