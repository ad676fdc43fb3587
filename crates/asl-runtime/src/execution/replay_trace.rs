//! The spans of a durable execution, for as long as one process has it in memory.

use tracing::{Instrument, Span};

use super::Traced;
use super::tracing::{self as spans, Spans, Visit};
use crate::definition::Definition;
use crate::history::{Event, EventKind};
use crate::position::Position;
use crate::sync::BoxFuture;

/// Dropping it before the execution has ended closes its spans as `suspended`.
pub struct ReplayTrace {
    spans: Spans,
    definition: &'static Definition,
}

impl ReplayTrace {
    /// False if no subscriber can be interested.
    #[inline]
    pub fn is_wanted() -> bool {
        spans::is_wanted()
    }

    /// Opens the execution's span as a root, unless no subscriber wants it.
    pub fn open(definition: &'static Definition, name: &str, payloads: bool) -> Option<Self> {
        let spans = Spans::open(definition, || name, None, payloads)?;
        Some(Self { spans, definition })
    }

    /// Opens the span of a state that was entered earlier. Outer states must come first.
    pub fn resume(&mut self, state: &str, position: &str) {
        if let (Some(index), Ok(position)) = (self.definition.find(state), position.parse()) {
            let state = &self.definition.states[index as usize];
            self.spans.open_state(&position, state);
        }
    }

    /// Keeps the spans in step with what the execution did.
    pub fn follow(&mut self, traced: &Traced) {
        match traced {
            Traced::Event(event) => {
                self.open_attempt(event);
                self.spans.event(event);
            }
            Traced::Progress(progress) => self.spans.map_progress(progress),
        }
    }

    /// Runs a handler inside the span of its attempt.
    pub fn around<T: 'static>(
        &mut self,
        position: &str,
        resource: &str,
        work: BoxFuture<'static, T>,
    ) -> BoxFuture<'static, T> {
        let Ok(position) = position.parse::<Position>() else {
            return work;
        };
        // The states of a distributed Map's items are not stored, and so are not resumed.
        let mut outer = Some(&position);
        let span = loop {
            match outer.map(|at| (self.spans.visit(at), at)) {
                None => break self.spans.execution.clone(),
                Some((None, at)) => outer = at.parent.as_deref(),
                Some((Some(visit), at)) if *at != position => break visit.span.clone(),
                Some((Some(visit), _)) => {
                    if visit.attempt.is_none() {
                        visit.open_attempt(&position, resource, None);
                    }
                    break visit.attempt.clone();
                }
            }
        };
        Box::pin(work.instrument(span))
    }

    /// An attempt that began before the execution was resumed gets a span for its outcome.
    fn open_attempt(&mut self, event: &Event) {
        use EventKind::{TaskFailed, TaskScheduled, TaskSucceeded, TaskTimedOut};

        let input = event.input().filter(|_| self.spans.payloads);
        if matches!(
            event.kind,
            TaskScheduled | TaskSucceeded | TaskFailed | TaskTimedOut
        ) && let Some((task, visit)) = event.state.task().zip(self.spans.visit(&event.position))
            && (event.kind == TaskScheduled || visit.attempt.is_none())
        {
            visit.open_attempt(&event.position, task.resource, input);
        }
    }
}

impl Drop for ReplayTrace {
    fn drop(&mut self) {
        self.spans.state.iter_mut().for_each(suspend);
        self.spans.execution.record("outcome", "suspended");
    }
}

fn suspend(visit: &mut Visit) {
    visit.branches.values_mut().for_each(suspend);
    std::mem::replace(&mut visit.attempt, Span::none()).record("outcome", "suspended");
    visit.outcome = "suspended";
}
