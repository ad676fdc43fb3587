//! Where the machine, a branch or an iteration is in the typed code.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use asl_value::projection::Room;
use tokio::time::Instant;

use super::{Shared, Step};
use crate::budget::Budget;
use crate::definition::State;
use crate::position::Position;

/// Its position borrows that of its parent, so that starting one allocates nothing.
pub struct Thread<'a> {
    /// The index of the current state.
    pub state: u32,
    pub room: Room,
    pub(super) shared: &'a Shared,
    pub(super) parent: Option<&'a Self>,
    pub(super) branch: usize,
    pub(crate) step: u64,
    pub(super) attempt: u32,
    /// How much randomness this visit has used. An `ItemSelector` draws on its Map's.
    draws: AtomicU32,
    /// How much of that was used before its current part: an attempt, an exit or a catcher.
    earlier_draws: u32,
    /// When the state was entered, if the definition reads the context object.
    pub(super) entered: i64,
    /// The Task's timeout or the Map's concurrency, where that is computed.
    pub(super) amount: u64,
    /// Read from the clock only when the handler has to wait, or asks for its deadline.
    pub(super) started: OnceLock<Instant>,
}

impl<'a> Thread<'a> {
    #[inline]
    pub(crate) fn top(shared: &'a Shared, state: u32, room: Room) -> Self {
        Self {
            state,
            room,
            shared,
            parent: None,
            branch: 0,
            step: 0,
            attempt: 0,
            draws: AtomicU32::new(0),
            earlier_draws: 0,
            entered: 0,
            amount: 0,
            started: OnceLock::new(),
        }
    }

    #[inline]
    pub(super) fn child(&'a self, branch: usize, state: u32) -> Self {
        Self {
            parent: Some(self),
            branch,
            ..Self::top(self.shared, state, self.room)
        }
    }

    #[inline]
    pub(super) fn current(&self) -> &'static State {
        &self.shared.definition.states[self.state as usize]
    }

    #[inline]
    pub(super) fn budget(&self) -> &'a Budget {
        &self.shared.info.budget
    }

    pub(super) fn position(&self) -> Position {
        Position {
            parent: self.parent.map(|parent| Arc::new(parent.position())),
            branch: self.branch,
            step: self.step,
            attempt: self.attempt,
        }
    }

    #[inline]
    pub(super) fn draws(&self) -> u32 {
        self.draws.load(Relaxed)
    }

    #[inline]
    pub(super) fn set_draws(&self, draws: u32) {
        self.draws.store(draws, Relaxed);
    }

    /// Goes on to the state that `step` names, if there is one.
    #[inline(always)]
    #[expect(clippy::needless_pass_by_value, reason = "a step is taken once")]
    pub fn leave(&mut self, step: Option<Step>) -> Option<()> {
        let Some(Step::Next(next)) = step else {
            return None;
        };
        self.state = next;
        self.forget_draws();
        Some(())
    }

    /// Goes back to the last that were kept.
    #[inline]
    pub(super) fn reset_draws(&mut self) {
        *self.draws.get_mut() = self.earlier_draws;
    }

    /// Before a part of a state that the driver may have to repeat.
    #[inline]
    pub fn keep_draws(&mut self) {
        self.earlier_draws = *self.draws.get_mut();
    }

    /// After a state.
    #[inline]
    pub(super) fn forget_draws(&mut self) {
        self.earlier_draws = 0;
        self.reset_draws();
    }
}
