//! From the typed code to the driver.

use std::sync::Arc;
use std::task::{Context, Poll};

use ecow::EcoVec;

use super::{Scope, Shared, Thread};
use crate::Value;
use crate::definition::Kind;
use crate::driver::{Driver, Midway, Resume, Retries};
use crate::embedded::{Embedded, Running};
use crate::failure::Failure;
use crate::handler::{BoundHandlers, Dispatch};
use crate::sync::BoxFuture;

/// An execution's handlers `H` and its data `D`.
pub struct Handlers<'a, H, D> {
    pub(super) tasks: &'a H,
    pub(super) data: &'a D,
    driver: &'a dyn StartDriver,
}

/// A thread as the driver is to find it.
pub(crate) struct Handover {
    midway: Midway,
    is_branch: bool,
}

/// A frame and those around it, for reading as JSON.
pub trait Frames: Sync {
    fn data(&self, state: u32) -> Value;

    fn variables(&self, state: u32, count: usize) -> EcoVec<Option<Value>>;
}

trait StartDriver: Sync {
    fn start<'a>(
        &'a self,
        shared: &'a Shared,
        handover: Handover,
    ) -> BoxFuture<'a, Result<Value, Failure>>;
}

/// The driver of a branch or an iteration, which counts its events with the typed threads'.
struct Inner<'a> {
    driver: Driver<Embedded<'a>>,
    shared: &'a Shared,
    /// Rather than an iteration.
    is_branch: bool,
    has_ended: bool,
}

impl<'a, H: Send + Sync, D: Send + Sync + 'static> Handlers<'a, H, D> {
    #[inline]
    pub(crate) fn new<X: Dispatch<H, D>>(bound: &'a Arc<BoundHandlers<X, H, D>>) -> Self {
        Self {
            tasks: &bound.inner.handlers,
            data: &bound.data,
            driver: bound,
        }
    }
}

impl<H, D> Handlers<'_, H, D> {
    /// Has the driver run the rest of a branch or an iteration.
    pub(super) fn finish_untyped<'a>(
        &'a self,
        shared: &'a Shared,
        handover: Handover,
    ) -> BoxFuture<'a, Result<Value, Failure>> {
        self.driver.start(shared, handover)
    }
}

impl<F: Scope<O>, O: Copy + Sync> Frames for (&F, O) {
    fn data(&self, state: u32) -> Value {
        self.0.data(self.1, state).unwrap_or_default()
    }

    fn variables(&self, state: u32, count: usize) -> EcoVec<Option<Value>> {
        let value = |slot| self.0.variable_on(self.1, state, self.0.route(), slot);
        (0..count).map(value).collect()
    }
}

impl Handover {
    #[cold]
    pub(super) fn new(
        frames: &dyn Frames,
        thread: &Thread<'_>,
        retries: Retries,
        resume: Resume,
    ) -> Box<Self> {
        let variables = frames.variables(thread.state, thread.shared.definition.variables.len());
        Box::new(Self::with(
            frames.data(thread.state),
            variables,
            thread,
            retries,
            resume,
        ))
    }

    pub(super) fn with(
        data: Value,
        variables: EcoVec<Option<Value>>,
        thread: &Thread<'_>,
        retries: Retries,
        resume: Resume,
    ) -> Self {
        thread.shared.note_untyped(thread.state);
        Self {
            midway: Midway {
                frame: thread.driver_frame(variables),
                data,
                retries,
                resume,
            },
            is_branch: (thread.parent)
                .is_some_and(|it| matches!(it.current().kind, Kind::Parallel(..))),
        }
    }

    /// The rest of the whole execution.
    pub(crate) fn into_running<'h>(
        self,
        shared: &Shared,
        deadline: super::Deadline,
        handlers: Arc<dyn crate::handler::ErasedHandlers<'h> + 'h>,
    ) -> Running<'h> {
        shared.set_state(super::END);
        let info = shared.info.clone();
        let mut driver = Driver::take_over(
            Embedded { handlers, info },
            shared.setup(),
            self.midway,
            deadline.into_timer(),
        );
        driver.set_events(shared.events());
        Running::of(driver)
    }
}

impl<X: Dispatch<H, D>, H: Send + Sync, D: Send + Sync + 'static> StartDriver
    for Arc<BoundHandlers<X, H, D>>
{
    fn start<'a>(
        &'a self,
        shared: &'a Shared,
        handover: Handover,
    ) -> BoxFuture<'a, Result<Value, Failure>> {
        Inner::start(self.clone(), shared, handover)
    }
}

impl<'a> Inner<'a> {
    fn start(
        handlers: Arc<dyn crate::handler::ErasedHandlers<'a> + 'a>,
        shared: &'a Shared,
        handover: Handover,
    ) -> BoxFuture<'a, Result<Value, Failure>> {
        let info = shared.info.clone();
        let mut inner = Self {
            driver: Driver::take_over(
                Embedded { handlers, info },
                shared.setup(),
                handover.midway,
                None,
            ),
            is_branch: handover.is_branch,
            shared,
            has_ended: false,
        };
        Box::pin(std::future::poll_fn(move |cx| inner.poll(cx)))
    }

    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Result<Value, Failure>> {
        if let Some(error) = self.shared.info.cancel_to_take() {
            self.driver.cancel(error);
            return Poll::Pending;
        }
        self.driver.set_events(self.shared.events());
        let result = self.driver.poll_inner(cx, self.is_branch);
        self.shared.set_events(self.driver.events());
        self.has_ended = result.is_ready();
        result
    }
}

impl Drop for Inner<'_> {
    fn drop(&mut self) {
        if !self.has_ended && !std::thread::panicking() {
            self.driver.set_events(self.shared.events());
            self.driver.abort_inner();
            self.shared.set_events(self.driver.events());
            // The join that aborts it counts one too.
            self.shared.count_events(-1);
        }
    }
}
