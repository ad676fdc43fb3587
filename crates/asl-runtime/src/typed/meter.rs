//! Lets a thread run many states between two looks at the budget, the history and its siblings.

use std::ops::ControlFlow::{self, Break, Continue};

use super::{END, Step, Thread};
use crate::budget::UNITS_PER_CALL;
use crate::join;

/// A state is entered and exited.
const EVENTS_PER_STATE: i64 = 2;
/// A Task is scheduled and started, and succeeds.
const EVENTS_PER_CALL: i64 = 3;
/// With a Task's submission, and the start and the end of an iteration.
const MAX_EVENTS_PER_STATE: u64 = 8;

/// The states that a thread has been granted, and what it owes for them.
#[derive(Default)]
pub(super) struct Meter {
    /// How many more it may enter.
    pub left: u32,
    granted: u32,
    pub calls: u32,
    /// The events that the current state has yet to have, if it was settled in the middle.
    pub withheld: u8,
}

/// A thread's place during a run of states that end at once. It is a local, so that rustc can keep it
/// in registers.
pub struct Cursor {
    pub state: u32,
    left: u32,
    /// What `left` was when the thread's step was last brought up to date.
    noted: u32,
    reads_context: bool,
}

impl Meter {
    /// `false` if the history has no room for another state.
    #[inline]
    pub fn grant(&mut self, thread: &Thread<'_>) -> bool {
        let shared = thread.shared;
        let mut states = join::turn_end(thread.step) - thread.step;
        if thread.parent.is_none() && shared.is_stepped {
            states = 1;
        }
        if let Some(limit) = shared.limits.history_events {
            let Some(room) = limit.checked_sub(shared.events() + 2) else {
                return false;
            };
            states = states.min(1 + room / MAX_EVENTS_PER_STATE);
        }
        self.granted = u32::try_from(states).unwrap_or(1);
        self.left = self.granted;
        true
    }

    /// Pays for all that was entered, and gives up the rest of the grant. The current state has
    /// `to_come` more events, which are counted once it has been left.
    #[inline]
    pub fn settle(&mut self, thread: &Thread<'_>, to_come: u8) {
        let (states, calls) = (self.granted - self.left, self.calls);
        let events = EVENTS_PER_STATE * i64::from(states) + EVENTS_PER_CALL * i64::from(calls);
        let adjustment = i64::from(self.withheld) - i64::from(to_come);
        thread.shared.count_events(events + adjustment);
        (thread.budget()).charge(states as usize + UNITS_PER_CALL * calls as usize);
        *self = Self {
            withheld: to_come,
            ..Self::default()
        };
        if thread.parent.is_none() {
            thread.shared.set_state(thread.state);
        }
    }

    /// Grants the current state once more, for a retry. It has been settled, with one event to come.
    pub fn repeat(&mut self, thread: &mut Thread<'_>) {
        thread.step -= 1;
        thread.shared.count_events(-1);
        *self = Self {
            left: 1,
            granted: 1,
            ..Self::default()
        };
    }
}

impl Cursor {
    #[inline(always)]
    pub(super) fn new(thread: &Thread<'_>, meter: &Meter, reads_context: bool) -> Self {
        Self {
            state: thread.state,
            left: meter.left,
            noted: meter.left,
            reads_context,
        }
    }

    /// Whether the thread is at `state` and may enter it, which it then does.
    #[inline(always)]
    pub fn enters(&mut self, state: u32, thread: &mut Thread<'_>) -> bool {
        if self.state != state || self.left == 0 {
            return false;
        }
        self.left -= 1;
        if self.reads_context && thread.attempt == 0 {
            thread.entered = thread.shared.info.now();
        }
        true
    }

    /// Goes on to the next state, if `step` is that.
    #[inline(always)]
    pub fn follow(&mut self, step: Option<Step>) -> ControlFlow<Option<Step>> {
        let Some(Step::Next(next)) = step else {
            return Break(step);
        };
        self.state = next;
        Continue(())
    }

    /// The same for a state that looks at its thread, and may draw on its randomness and its budget.
    #[inline(always)]
    pub fn follow_costly<'t>(
        &mut self,
        thread: &mut Thread<'t>,
        enter: impl FnOnce(&mut Thread<'t>) -> Option<Step>,
    ) -> ControlFlow<Option<Step>> {
        self.update(thread);
        self.follow(enter(thread))?;
        thread.forget_draws();
        if thread.budget().is_spent() {
            return Break(Some(Step::Next(self.state)));
        }
        Continue(())
    }

    #[inline(always)]
    pub(super) fn has_stopped(&self) -> bool {
        self.state == END || self.left == 0
    }

    #[inline(always)]
    pub(super) fn finish(mut self, thread: &mut Thread<'_>, meter: &mut Meter) {
        self.update(thread);
        meter.left = self.left;
    }

    #[inline(always)]
    fn update(&mut self, thread: &mut Thread<'_>) {
        thread.state = self.state;
        thread.step += u64::from(self.noted - self.left);
        self.noted = self.left;
    }
}
