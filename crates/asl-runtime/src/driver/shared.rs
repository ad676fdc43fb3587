//! What all the branches of an execution share.

use super::Host;
use crate::budget::Budget;
use crate::definition::{Config, Cx, Frame};
use crate::history::{Details, Event, EventKind};

pub(super) struct Shared<H> {
    pub host: H,
    pub config: Config,
    /// How many events the history has. Not counted unless a frame has `Tracking`.
    pub events: u64,
}

impl<H: Host> AsRef<Budget> for Shared<H> {
    #[inline]
    fn as_ref(&self) -> &Budget {
        self.host.budget()
    }
}

impl<H: Host> Shared<H> {
    /// Whether this replays a run stored in format 1. For other hosts it is a constant.
    #[inline]
    pub fn is_format_1(&self) -> bool {
        H::REPLAYS && self.config.format_1
    }

    #[inline]
    pub fn cx<'a>(&'a self, frame: &'a mut Frame) -> Cx<'a> {
        Cx {
            environment: &self.host,
            config: &self.config,
            frame,
            item: None,
            token: None,
        }
    }

    /// Adds an event after the frame's last one. `details` is called only if there is an observer.
    #[inline]
    pub fn emit(&mut self, frame: &mut Frame, kind: EventKind, details: impl FnOnce() -> Details) {
        if frame.tracking.is_some() {
            let details = if self.config.observed {
                details()
            } else {
                Details::None
            };
            self.record(frame, kind, details);
        }
    }

    #[inline]
    pub fn emit_bare(&mut self, frame: &mut Frame, kind: EventKind) {
        self.emit(frame, kind, || Details::None);
    }

    /// Adds an event that the next one's `previousEventId` skips, as AWS does with some kinds.
    #[inline]
    pub fn emit_unchained(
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
        let Some(tracking) = &mut frame.tracking else {
            return;
        };
        self.events += u64::from(!tracking.in_map_run);
        let id = if tracking.in_map_run { 0 } else { self.events };
        let previous_id = std::mem::replace(&mut tracking.last_event, id);
        if self.config.observed {
            self.host.event(Event {
                id,
                previous_id,
                millis: self.host.now(),
                definition: self.config.definition,
                execution: self.host.execution_name().into(),
                location: self.host.location().clone(),
                state: frame.state,
                position: frame.position.clone(),
                kind,
                details,
            });
        }
    }
}
