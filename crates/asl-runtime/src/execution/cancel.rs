//! How a cancel reaches a spawned execution.
//!
//! It is passed down in a poll of its own, under [`Budget::hold`](crate::budget::Budget::hold). So
//! the driver and the typed code look for one only where they would wait anyway.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, Waker};

use super::ExecutionInfo;
use crate::failure::Failure;
use crate::sync::lock;

/// An execution's cancel, of which only the first counts.
#[derive(Default)]
pub(crate) struct CancelRequest {
    error: OnceLock<Failure>,
    is_passed_down: AtomicBool,
}

/// Cancels one spawned execution.
#[derive(Clone)]
pub(crate) struct Canceller {
    pub info: Arc<ExecutionInfo>,
    /// That of its task, from the first poll on.
    waker: Arc<Mutex<Option<Waker>>>,
}

/// A spawned execution's future.
pub(crate) struct Cancellable<F> {
    execution: F,
    info: Arc<ExecutionInfo>,
    /// Until the first poll, so that it is freed with the handle.
    waker: Option<Arc<Mutex<Option<Waker>>>>,
}

impl Canceller {
    pub fn new<F>(info: Arc<ExecutionInfo>, execution: F) -> (Self, Cancellable<F>) {
        let waker = Arc::<Mutex<_>>::default();
        let cancellable = Cancellable {
            execution,
            info: info.clone(),
            waker: Some(waker.clone()),
        };
        (Self { info, waker }, cancellable)
    }

    pub fn cancel(&self, error: Failure) {
        _ = self.info.extras().cancel.error.set(error);
        let waker = lock(&self.waker).take();
        waker.into_iter().for_each(Waker::wake);
    }
}

impl ExecutionInfo {
    /// The error to raise, if this is the poll that passes a cancel down.
    #[inline]
    pub fn cancel_to_take(&self) -> Option<&Failure> {
        (self.budget.is_held()).then(|| self.extras().cancel.error.get())?
    }

    pub fn is_cancelled(&self) -> bool {
        (self.extras_if_any()).is_some_and(|it| it.cancel.is_passed_down.load(Ordering::Relaxed))
    }

    /// Whether there is a cancel to pass down. It says so only once.
    fn begin_cancel(&self) -> bool {
        self.extras_if_any().is_some_and(|extras| {
            let cancel = &extras.cancel;
            cancel.error.get().is_some() && !cancel.is_passed_down.swap(true, Ordering::Relaxed)
        })
    }
}

impl<F: Future + Unpin> Future for Cancellable<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let Self {
            execution,
            info,
            waker,
        } = &mut *self;
        let mut poll = |cx: &mut Context<'_>| Pin::new(&mut *execution).poll(cx);
        let first_poll = waker.take();
        if let Some(waker) = &first_poll {
            *lock(waker) = Some(cx.waker().clone());
        }
        // Results that came before the cancel are taken first, but nothing begins after it.
        if first_poll.is_none() || !info.begin_cancel() {
            let ending = poll(cx);
            if ending.is_ready() || !info.begin_cancel() {
                return ending;
            }
        }
        cx.waker().wake_by_ref();
        info.budget.hold(|| poll(cx))
    }
}
