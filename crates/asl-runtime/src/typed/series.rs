//! Runs a Map's iterations without going back to its join after each.

use std::sync::Mutex;

use super::states::Sequel;
use super::{END, Iteration, Suspend, Thread};
use crate::sync::lock;

/// Iterations that one future runs in turn, for as long as each ends without waiting.
pub(super) struct Series<'a, T> {
    /// Those of all earlier iterations, until it gives them back through `returned`.
    pub outputs: Option<Vec<T>>,
    pub returned: &'a Mutex<Option<Vec<T>>>,
    /// The index of the first iteration that it may not start.
    pub end: usize,
    /// Whether the typed code could make the current iteration's input.
    pub has_begun: bool,
}

impl<T> Series<'_, T> {
    #[inline(always)]
    pub fn begin<F: Iteration<O>, O: Copy>(
        &mut self,
        frame: &mut F,
        outer: O,
        thread: &mut Thread<'_>,
    ) -> bool {
        frame.set_index(thread.branch);
        let draws = thread.parent.map(|map| (map, map.draws()));
        if frame.begin(outer, thread).is_some() {
            // `MapIterationStarted`
            thread.shared.count_events(1);
            return true;
        }
        // The driver repeats the `ItemSelector`, and must draw the same numbers.
        if let Some((map, draws)) = draws {
            map.set_draws(draws);
        }
        (thread.state, self.has_begun) = (END, false);
        false
    }

    pub fn give_back(&mut self) {
        if self.outputs.is_some() {
            *lock(self.returned) = self.outputs.take();
        }
    }
}

impl<F: Iteration<O>, O: Copy> Sequel<F, O> for Series<'_, F::Output> {
    #[inline(always)]
    fn restarts(&mut self, frame: &mut F, outer: O, thread: &mut Thread<'_>) -> bool {
        let (Some(outputs), Some(map)) = (&mut self.outputs, thread.parent) else {
            return false;
        };
        let next = thread.branch + 1;
        let Some(output) = (next < self.end).then(|| frame.output(outer)).flatten() else {
            return false;
        };
        outputs.push(output);
        // `MapIterationSucceeded`
        thread.shared.count_events(1);
        *frame = F::default();
        (thread.branch, thread.state, thread.step, thread.room) = (next, F::START, 0, map.room);
        self.begin(frame, outer, thread)
    }
}

impl<T: Send> Suspend for Series<'_, T> {
    #[inline]
    fn suspend(&mut self) {
        self.give_back();
    }
}
