//! What the threads of a typed execution share.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::task::{self, Poll};
use std::time::Duration;

use tokio::time::{Instant, Sleep};

use super::END;
use crate::definition::{Context, Definition};
use crate::driver::Setup;
use crate::error::{ended, failed};
use crate::execution::{ExecutionInfo, InProcess, poll_expiry};
use crate::failure::Failure;
use crate::sync::lock;
use crate::{ExecutionError, Limits, Status};

/// One task polls the execution, so the atomics are there only to make it `Sync`.
pub(crate) struct Shared {
    pub definition: &'static Definition,
    pub info: Arc<ExecutionInfo>,
    pub limits: Limits,
    pub context: Option<Arc<Context>>,
    /// Whether the top-level thread returns after each state.
    pub is_stepped: bool,
    /// How many events the driver would have recorded.
    events: AtomicU64,
    /// The current top-level state, which a timeout or a stop names.
    state: AtomicU32,
}

/// The machine's `TimeoutSeconds`, whose timer is made only once the execution has to wait.
#[derive(Default)]
pub(crate) struct Deadline {
    at: Option<Instant>,
    timer: Option<Pin<Box<Sleep>>>,
}

impl Shared {
    #[inline]
    pub fn new(definition: &'static Definition, info: Arc<ExecutionInfo>) -> Self {
        Self {
            definition,
            limits: info.options.limits(definition),
            info,
            context: None,
            is_stepped: false,
            // `ExecutionStarted`
            events: AtomicU64::new(1),
            state: AtomicU32::new(definition.start),
        }
    }

    /// For a driver that takes over.
    pub fn setup(&self) -> Setup {
        Setup {
            definition: self.definition,
            limits: self.limits,
            observed: false,
            context: self.context.clone(),
            format_1: false,
        }
    }

    #[inline]
    pub fn events(&self) -> u64 {
        self.events.load(Relaxed)
    }

    #[inline]
    pub fn set_events(&self, events: u64) {
        self.events.store(events, Relaxed);
    }

    #[inline]
    pub fn count_events(&self, more: i64) {
        self.set_events(self.events().wrapping_add_signed(more));
    }

    /// [`END`] once a driver has taken over, since that names its own.
    #[inline]
    pub fn set_state(&self, state: u32) {
        self.state.store(state, Relaxed);
    }

    /// Polls the top-level thread, under the machine's timeout.
    #[inline]
    pub fn poll<T>(
        &self,
        deadline: &mut Deadline,
        thread: Pin<&mut impl Future<Output = Result<T, Failure>>>,
        cx: &mut task::Context<'_>,
    ) -> Poll<Result<T, ExecutionError>> {
        if let Some(seconds) = self.definition.timeout_seconds
            && deadline.has_passed(seconds, cx)
        {
            return Poll::Ready(Err(ended(
                Status::TimedOut,
                self.locate(Failure::timeout()),
            )));
        }
        let result = thread.poll(cx);
        if result.is_pending() {
            self.end_poll(deadline, cx);
        }
        result.map_err(failed)
    }

    #[inline(never)]
    fn end_poll(&self, deadline: &mut Deadline, cx: &mut task::Context<'_>) {
        if (deadline.at).is_some_and(|at| poll_expiry(&mut deadline.timer, at, cx).is_ready()) {
            cx.waker().wake_by_ref();
        }
        self.info.budget.end_poll(cx);
        self.info.budget.top_up();
    }

    fn locate(&self, failure: Failure) -> Failure {
        match self
            .definition
            .states
            .get(self.state.load(Relaxed) as usize)
        {
            Some(state) => failure.in_state(state.name),
            None => failure,
        }
    }

    /// Notes that the execution needs the driver from this state on.
    pub fn note_untyped(&self, state: u32) {
        if state != END {
            let name = self.definition.states[state as usize].name;
            lock(&self.info.options.untyped_states).insert(name);
        }
    }
}

impl Deadline {
    fn has_passed(&mut self, seconds: u64, cx: &mut task::Context<'_>) -> bool {
        let at = *(self.at).get_or_insert_with(|| Instant::now() + Duration::from_secs(seconds));
        self.timer.is_some() && poll_expiry(&mut self.timer, at, cx).is_ready()
    }

    /// For a driver that takes over.
    pub fn into_timer(self) -> Option<Pin<Box<Sleep>>> {
        let unarmed = || Some(Box::pin(tokio::time::sleep_until(self.at?)));
        self.timer.or_else(unarmed)
    }
}

impl Drop for Shared {
    /// If it was stopped, its handle reports in which state.
    #[inline]
    fn drop(&mut self) {
        if let Some(extras) = self.info.extras_if_any() {
            let mut stop = lock(&extras.stop);
            *stop = stop.take().map(|reason| self.locate(reason));
        }
    }
}

impl InProcess for Shared {
    #[inline]
    fn info(&self) -> &ExecutionInfo {
        &self.info
    }
}

/// Events that are counted if the future that holds it is dropped before it has ended.
pub(super) struct OnAbort<'a> {
    shared: &'a Shared,
    pub events: i64,
}

impl Shared {
    #[inline]
    pub(super) fn on_abort(&self, events: i64) -> OnAbort<'_> {
        OnAbort {
            shared: self,
            events,
        }
    }
}

impl OnAbort<'_> {
    pub fn cancel(mut self) {
        self.events = 0;
    }
}

impl Drop for OnAbort<'_> {
    #[inline]
    fn drop(&mut self) {
        self.shared.count_events(self.events);
    }
}
