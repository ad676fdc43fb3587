//! How much work an execution may do before a timeout, a stop or a neighbour gets a turn.
//!
//! Running out *pauses* the whole execution, which changes the order of nothing: the part that
//! notices returns `Pending` and wakes nobody, each [`Join`](crate::join::Join) above it does the
//! same, and the next poll goes on from that very place.
//!
//! A durable engine records its pauses, so what is charged for what is part of its stored format.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::task::{Context, Poll};

use tokio::task::coop::has_budget_remaining;

/// The units of one poll of an embedded execution.
const UNITS_PER_POLL: i64 = 2048;

/// The most polls that an embedded execution sits out to pay for a costly state. A busy tokio
/// looks at its timers and sockets only once in 61 polls.
const MAX_IDLE_POLLS: i64 = 64;

/// What a call of a Task costs, besides its input.
pub const UNITS_PER_CALL: usize = 16;

/// How much JSON can be read, written or converted for one unit.
pub const BYTES_PER_UNIT: usize = 32;

/// The work that an execution has left, in units of about one plain state.
///
/// One task polls the execution, so the atomics are there only to make it `Sync`.
#[derive(Debug)]
pub struct Budget {
    left: AtomicI64,
    full: i64,
    /// Whether tokio's cooperative budget counts too. A replay must not depend on that.
    cooperative: bool,
    paused: AtomicBool,
    /// Whether the last poll ended in a pause.
    resumed: AtomicBool,
    held: AtomicBool,
}

impl AsRef<Self> for Budget {
    #[inline]
    fn as_ref(&self) -> &Self {
        self
    }
}

impl Budget {
    /// For an execution that runs as a future. Call [`end_poll`](Self::end_poll) and
    /// [`top_up`](Self::top_up) whenever that returns `Pending`.
    #[inline]
    pub const fn embedded() -> Self {
        let mut budget = Self::replayable(UNITS_PER_POLL);
        budget.cooperative = true;
        budget
    }

    /// One that depends on nothing but what is charged to it.
    #[inline]
    pub const fn replayable(units: i64) -> Self {
        Self {
            left: AtomicI64::new(units),
            full: units,
            cooperative: false,
            paused: AtomicBool::new(false),
            resumed: AtomicBool::new(false),
            held: AtomicBool::new(false),
        }
    }

    /// Pays for work, done or about to be. An overdraft is noticed before the next state.
    #[inline]
    pub fn charge(&self, units: usize) {
        let units = i64::from(u32::try_from(units).unwrap_or(u32::MAX));
        self.left.store(self.left.load(Relaxed) - units, Relaxed);
    }

    #[inline]
    pub(crate) fn is_spent(&self) -> bool {
        self.left.load(Relaxed) <= 0
    }

    /// Pays for the next state, or pauses if nothing is left.
    #[inline]
    pub fn poll_charge(&self, units: usize) -> Poll<()> {
        if self.left.load(Relaxed) <= 0 {
            return self.pause();
        }
        self.charge(units);
        Poll::Ready(())
    }

    /// Pays for polling a woken member of a join. Without tokio's budget every timer and socket
    /// would only wake the member again, so that a round would achieve nothing.
    #[inline]
    pub(crate) fn poll_wake(&self) -> Poll<()> {
        if self.cooperative && !has_budget_remaining() {
            return self.pause();
        }
        self.poll_charge(1)
    }

    /// Passes on what a handler or a timer gave, and pauses if tokio's budget may be why it waits.
    /// One that has spent that budget all by itself has had its turn, and waits like any other.
    #[inline]
    pub fn check_wait<T>(&self, poll: Poll<T>) -> Poll<T> {
        if poll.is_pending()
            && self.cooperative
            && self.left.load(Relaxed) < self.full
            && !has_budget_remaining()
        {
            return self.pause();
        }
        poll
    }

    /// Whether the `Pending` that is being returned is a pause.
    #[inline]
    pub fn is_paused(&self) -> bool {
        self.paused.load(Relaxed)
    }

    /// Whether this poll follows a pause.
    #[inline]
    pub(crate) fn is_resumed(&self) -> bool {
        self.resumed.load(Relaxed)
    }

    /// For the top of the execution, when it returns `Pending`. Gives whether that is a pause.
    pub fn end_poll(&self, cx: &Context<'_>) -> bool {
        let paused = self.is_paused();
        // The poll that resumes uses up the wakes that came meanwhile, but leaves those members to
        // the next round. So one more poll follows it.
        if paused || self.is_resumed() {
            cx.waker().wake_by_ref();
        }
        self.resumed.store(paused, Relaxed);
        self.paused.store(false, Relaxed);
        paused
    }

    /// Adds the units of one poll, so that an overdraft is paid off by polls that do nothing.
    pub fn top_up(&self) {
        let owed = self.left.load(Relaxed);
        let owed = owed.clamp(self.full.saturating_mul(-MAX_IDLE_POLLS), 0);
        self.left.store(owed + self.full, Relaxed);
    }

    /// Makes it full again, whatever was overdrawn.
    pub fn refill(&self) {
        self.left.store(self.full, Relaxed);
    }

    /// Runs one poll with nothing to spend, in which threads take a cancel and do nothing else.
    pub(crate) fn hold<T>(&self, poll: impl FnOnce() -> T) -> T {
        self.held.store(true, Relaxed);
        self.left.store(0, Relaxed);
        let result = poll();
        self.held.store(false, Relaxed);
        self.paused.store(false, Relaxed);
        self.refill();
        result
    }

    /// Whether this is the poll of [`hold`](Self::hold).
    #[inline]
    pub(crate) fn is_held(&self) -> bool {
        self.held.load(Relaxed)
    }

    #[cold]
    fn pause<T>(&self) -> Poll<T> {
        self.paused.store(true, Relaxed);
        Poll::Pending
    }
}
