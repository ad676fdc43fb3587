//! The running branches or iterations of one state, and the order in which they are polled.
//!
//! Members run in *rounds*. A round polls those that had been woken when it began, in that order,
//! and then starts new ones. Each poll of a Parallel or a Map has this form:
//!
//! ```text
//! join.begin_poll(cx);
//! while let Some(ended) = ready!(join.poll_woken(shared, poll)) { conclude(ended) }
//! while there is another member, and room for it {
//!     ready!(join.poll_turn(cx));    // only in a Map
//!     if let Some(ended) = ready!(join.start(member, shared, cx, poll)) { conclude(ended) }
//! }
//! ```
//!
//! The order depends on positions and wakes alone, and never on when the [`Budget`] runs out.

mod cancel;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker, ready};

use self::cancel::Cancellation;
use crate::budget::Budget;
use crate::sync::lock;

const STATES_PER_TURN: u64 = 256;
const STARTS_PER_ROUND: u16 = 1024;

/// Whether a member that has left its `step`th state, and has another to enter, first lets its
/// siblings run. It does so by waking itself and returning `Pending` once.
#[inline]
pub const fn ends_turn(step: u64) -> bool {
    step.is_multiple_of(STATES_PER_TURN)
}

/// The first step after `step` that ends a turn.
#[inline]
pub const fn turn_end(step: u64) -> u64 {
    (step / STATES_PER_TURN + 1) * STATES_PER_TURN
}

/// The members that have had to wait. `M` is whatever the caller's `poll` needs to run one, and
/// `shared` is what it needs for all of them, which may be just a `&Budget`.
pub struct Join<M> {
    /// Allocated when the first member has to wait, since often none does.
    waiting: Option<Box<Waiting<M>>>,
    len: usize,
    /// How many members this round has started.
    starts: u16,
    /// Whether a pause has interrupted this round.
    mid_round: bool,
    /// Whether every wake of a slot gives a turn, even a second one, or one for an earlier member.
    repeats: bool,
}

struct Waiting<M> {
    slots: Vec<Slot<M>>,
    free: Vec<usize>,
    /// Slots that are free from the next round on. A last wake of the member that has left must not
    /// move its successor up the queue.
    vacated: Vec<usize>,
    repeats: bool,
    queue: Arc<Mutex<WakeQueue>>,
    /// The woken slots that this round has yet to visit.
    due: VecDeque<usize>,
    /// The slot of the member that a pause has interrupted.
    interrupted: Option<usize>,
    cancellation: Option<Cancellation>,
}

struct Slot<M> {
    member: Option<M>,
    waker: Waker,
    is_due: bool,
    /// Whether its first poll, which has no waker, has yet to come to an end.
    is_new: bool,
}

struct WakeQueue {
    woken: Vec<usize>,
    owner: Option<Waker>,
}

struct SlotWaker {
    slot: usize,
    queue: Arc<Mutex<WakeQueue>>,
}

impl<M> Join<M> {
    /// `repeats` is for runs stored in format 1, where two wakes gave a member two turns.
    #[inline]
    pub const fn new(repeats: bool) -> Self {
        Self {
            waiting: None,
            len: 0,
            starts: 0,
            mid_round: false,
            repeats,
        }
    }

    /// How many members have started and not ended.
    #[inline]
    pub fn running(&self) -> usize {
        self.len
    }

    /// Begins a round, unless there is an interrupted one to go on with.
    #[inline]
    pub fn begin_poll(&mut self, cx: &Context<'_>) {
        if !std::mem::take(&mut self.mid_round) {
            self.starts = 0;
            if let Some(waiting) = &mut self.waiting {
                waiting.collect(cx.waker());
            }
        }
    }

    /// Polls this round's members until one ends, or gives `None` once all have had their turn.
    /// `Pending` is a pause.
    #[inline]
    pub fn poll_woken<S: AsRef<Budget>, T>(
        &mut self,
        shared: &mut S,
        poll: impl FnMut(&mut M, &mut S, &mut Context<'_>) -> Poll<T>,
    ) -> Poll<Option<T>> {
        let Some(waiting) = &mut self.waiting else {
            return Poll::Ready(None);
        };
        let result = waiting.poll_due(shared, poll);
        self.note(result)
    }

    /// Before a Map takes its next item: ends a round that has started many iterations.
    #[inline]
    pub fn poll_turn(&mut self, cx: &Context<'_>) -> Poll<()> {
        if self.starts == STARTS_PER_ROUND {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        self.starts += 1;
        Poll::Ready(())
    }

    /// How many more members this round may start.
    #[inline]
    pub fn starts_left(&self) -> usize {
        (STARTS_PER_ROUND - self.starts).into()
    }

    /// Notes that so many members have started and ended without [`poll_turn`](Self::poll_turn).
    #[inline]
    pub fn note_starts(&mut self, count: usize) {
        self.starts += u16::try_from(count).unwrap_or(0);
    }

    /// For a pause that came after [`poll_turn`](Self::poll_turn), before the member could start.
    pub fn interrupt_start(&mut self) {
        self.starts -= 1;
        self.mid_round = true;
    }

    /// Runs a new member as far as it goes, and gives its result if it ends. Only one that has to
    /// wait is given a slot and a waker. `Pending` is a pause, and the member has been taken.
    #[inline(always)]
    #[expect(clippy::inline_always, reason = "the member is then not copied")]
    pub fn start<S: AsRef<Budget>, T>(
        &mut self,
        mut member: M,
        shared: &mut S,
        cx: &Context<'_>,
        mut poll: impl FnMut(&mut M, &mut S, &mut Context<'_>) -> Poll<T>,
    ) -> Poll<Option<T>> {
        match poll(&mut member, shared, &mut Context::from_waker(Waker::noop())) {
            Poll::Ready(ended) => Poll::Ready(Some(ended)),
            Poll::Pending => self.adopt(member, shared, cx, poll),
        }
    }

    /// The second half of [`start`](Self::start), for a caller that has itself just polled the
    /// member with a no-op waker and got `Pending`.
    #[inline(never)]
    pub fn adopt<S: AsRef<Budget>, T>(
        &mut self,
        member: M,
        shared: &mut S,
        cx: &Context<'_>,
        poll: impl FnMut(&mut M, &mut S, &mut Context<'_>) -> Poll<T>,
    ) -> Poll<Option<T>> {
        let waiting = self
            .waiting
            .get_or_insert_with(|| Waiting::new(cx.waker(), self.repeats));
        let slot = waiting.insert(member, shared.as_ref().is_paused());
        self.len += 1;
        let result = if shared.as_ref().is_paused() {
            waiting.interrupted = Some(slot);
            Poll::Pending
        } else {
            waiting.poll_slot(slot, shared, poll)
        };
        self.note(result)
    }

    /// Takes out the members that are running, in no particular order.
    #[inline]
    pub fn drain(&mut self) -> impl Iterator<Item = M> + use<M> {
        self.len = 0;
        let slots = self.waiting.take().map(|waiting| waiting.slots);
        slots.into_iter().flatten().filter_map(|slot| slot.member)
    }

    #[inline]
    fn note<T>(&mut self, result: Poll<Option<T>>) -> Poll<Option<T>> {
        self.mid_round = result.is_pending();
        self.len -= usize::from(matches!(result, Poll::Ready(Some(_))));
        result
    }
}

impl<M> Waiting<M> {
    fn new(owner: &Waker, repeats: bool) -> Box<Self> {
        Box::new(Self {
            slots: Vec::new(),
            free: Vec::new(),
            vacated: Vec::new(),
            repeats,
            queue: Arc::new(Mutex::new(WakeQueue {
                woken: Vec::new(),
                owner: Some(owner.clone()),
            })),
            due: VecDeque::new(),
            interrupted: None,
            cancellation: None,
        })
    }

    fn insert(&mut self, member: M, is_new: bool) -> usize {
        let slot = self.free.pop().unwrap_or_else(|| {
            let (slot, queue) = (self.slots.len(), self.queue.clone());
            self.slots.push(Slot {
                member: None,
                waker: Arc::new(SlotWaker { slot, queue }).into(),
                is_due: false,
                is_new,
            });
            slot
        });
        self.slots[slot].member = Some(member);
        self.slots[slot].is_new = is_new;
        slot
    }

    fn collect(&mut self, owner: &Waker) {
        self.free.append(&mut self.vacated);
        let mut queue = lock(&self.queue);
        queue.owner = Some(owner.clone());
        for slot in queue.woken.drain(..) {
            if !std::mem::replace(&mut self.slots[slot].is_due, true) || self.repeats {
                self.due.push_back(slot);
            }
        }
    }

    fn poll_due<S: AsRef<Budget>, T>(
        &mut self,
        shared: &mut S,
        mut poll: impl FnMut(&mut M, &mut S, &mut Context<'_>) -> Poll<T>,
    ) -> Poll<Option<T>> {
        loop {
            let slot = if let Some(slot) = self.interrupted.take() {
                slot
            } else if let Some(&slot) = self.due.front() {
                ready!(shared.as_ref().poll_wake());
                self.due.pop_front();
                self.slots[slot].is_due = false;
                slot
            } else {
                return Poll::Ready(None);
            };
            if let Some(ended) = ready!(self.poll_slot(slot, shared, &mut poll)) {
                return Poll::Ready(Some(ended));
            }
        }
    }

    #[inline]
    fn poll_slot<S: AsRef<Budget>, T>(
        &mut self,
        index: usize,
        shared: &mut S,
        mut poll: impl FnMut(&mut M, &mut S, &mut Context<'_>) -> Poll<T>,
    ) -> Poll<Option<T>> {
        let slot = &mut self.slots[index];
        while let Some(member) = &mut slot.member {
            let waker = if slot.is_new {
                Waker::noop()
            } else {
                &slot.waker
            };
            if let Poll::Ready(ended) = poll(member, shared, &mut Context::from_waker(waker)) {
                slot.member = None;
                if self.repeats {
                    self.free.push(index);
                } else {
                    self.vacated.push(index);
                }
                return Poll::Ready(Some(ended));
            }
            if shared.as_ref().is_paused() {
                self.interrupted = Some(index);
                return Poll::Pending;
            }
            if !std::mem::take(&mut slot.is_new) {
                break;
            }
        }
        Poll::Ready(None)
    }
}

impl Wake for SlotWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut queue = lock(&self.queue);
        queue.woken.push(self.slot);
        // The owner is woken only once in a round.
        let owner = queue.owner.take();
        drop(queue);
        if let Some(owner) = owner {
            owner.wake();
        }
    }
}
