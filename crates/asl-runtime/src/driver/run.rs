//! What all the branches of an execution share.

use super::Host;
use crate::eval::{Cx, Frame, Rules};
use crate::history::{Details, Event, EventKind};

pub(super) struct Run<H> {
    pub host: H,
    pub rules: Rules,
    /// How many events the history has. Counted only where frames have notes.
    pub events: u64,
}

impl<H: Host> Run<H> {
    #[inline]
    pub fn cx<'a>(&'a self, frame: &'a mut Frame) -> Cx<'a> {
        Cx {
            environment: &self.host,
            rules: &self.rules,
            frame,
            item: None,
            token: None,
        }
    }

    /// Adds an event to the frame's chain. Unless something watches, this is one test.
    #[inline]
    pub fn emit(&mut self, frame: &mut Frame, kind: EventKind, details: impl FnOnce() -> Details) {
        if frame.notes.is_some() {
            let details = if self.rules.observed {
                details()
            } else {
                Details::None
            };
            self.record(frame, kind, details);
        }
    }

    #[inline]
    pub fn mark(&mut self, frame: &mut Frame, kind: EventKind) {
        self.emit(frame, kind, || Details::None);
    }

    /// Adds an event that the next one does not point to, as AWS does with some.
    #[inline]
    pub fn emit_aside(
        &mut self,
        frame: &mut Frame,
        kind: EventKind,
        details: impl FnOnce() -> Details,
    ) {
        let last = frame.last_event();
        self.emit(frame, kind, details);
        frame.follow(last);
    }

    fn record(&mut self, frame: &mut Frame, kind: EventKind, details: Details) {
        let Some(notes) = &mut frame.notes else {
            return;
        };
        self.events += u64::from(!notes.in_map_run);
        let id = if notes.in_map_run { 0 } else { self.events };
        let previous_id = std::mem::replace(&mut notes.last_event, id);
        if self.rules.observed {
            self.host.event(Event {
                id,
                previous_id,
                millis: self.host.now(),
                definition: self.rules.definition,
                execution: self.host.execution_name().into(),
                state: frame.state,
                position: frame.position.clone(),
                kind,
                details,
            });
        }
    }
}

impl Frame {
    #[inline]
    pub(super) fn last_event(&self) -> u64 {
        self.notes.as_ref().map_or(0, |notes| notes.last_event)
    }

    /// Makes the next event point to `event`.
    #[inline]
    pub(super) fn follow(&mut self, event: u64) {
        if let Some(notes) = &mut self.notes {
            notes.last_event = event;
        }
    }
}
