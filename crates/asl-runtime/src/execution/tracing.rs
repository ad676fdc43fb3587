//! A span for each execution, state and attempt, kept in step with the execution's events.

use std::collections::HashMap;
use std::sync::Mutex;

use tracing::field::{Empty, display};
use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};
use tracing::{Id, Instrument, Level, Span, info_span};

use super::ExecutionInfo;
use crate::Value;
use crate::definition::{Definition, Kind, State, Via};
use crate::driver::Call;
use crate::history::{Details, Event, EventKind, MapProgress};
use crate::position::Position;
use crate::sync::{BoxFuture, lock};

const TARGET: &str = "asl_runtime";

/// The open spans of an execution that a subscriber is interested in.
pub(crate) struct Trace(Mutex<Spans>);

/// The span of an attempt, if it is traced.
pub(crate) struct AttemptSpan(Option<Span>);

/// Inner spans come first, so that they close first.
pub(super) struct Spans {
    pub state: Option<Visit>,
    pub execution: Span,
    /// Where the latest event happened.
    latest: Position,
    pub payloads: bool,
}

/// The state that a machine, branch or iteration is in.
pub(super) struct Visit {
    pub branches: HashMap<usize, Visit>,
    pub attempt: Span,
    pub span: Span,
    name: &'static str,
    /// A state that fails has no event to say so, so this is what stands until one says otherwise.
    pub outcome: &'static str,
}

#[inline]
pub(super) fn is_wanted() -> bool {
    STATIC_MAX_LEVEL >= Level::INFO && LevelFilter::current() >= Level::INFO
}

/// Opens the execution's span inside the current one or, unless `nested`, as a root that follows
/// from it.
#[inline]
pub(crate) fn begin(info: &ExecutionInfo, definition: &Definition, nested: bool) {
    // With tracing's feature `log`, the macro alone would make the name though nobody listens.
    if is_wanted() {
        open(info, definition, nested);
    }
}

fn open(info: &ExecutionInfo, definition: &Definition, nested: bool) {
    let current = Span::current();
    let parent = current.id().filter(|_| nested);
    let payloads = info.options.trace_payloads;
    let Some(spans) = Spans::open(definition, || info.name(), parent, payloads) else {
        return;
    };
    if !nested {
        spans.execution.follows_from(current.id());
    }
    (info.extras().trace).get_or_init(|| Box::new(Trace(Mutex::new(spans))));
}

impl Trace {
    pub(crate) fn event(&self, event: &Event) {
        lock(&self.0).event(event);
    }

    pub(crate) fn map_progress(&self, progress: &MapProgress) {
        lock(&self.0).map_progress(progress);
    }

    fn attempt(&self, call: &Call) -> Option<Span> {
        let mut spans = lock(&self.0);
        let input = spans.payloads.then_some(&call.input);
        let visit = spans.visit(&call.position)?;
        visit.open_attempt(&call.position, call.task.resource, input);
        Some(visit.attempt.clone())
    }
}

impl AttemptSpan {
    #[inline]
    pub fn open(info: &ExecutionInfo, call: &Call) -> Self {
        Self(info.trace().and_then(|trace| trace.attempt(call)))
    }

    #[inline]
    pub fn around<'a, T: 'a>(self, work: BoxFuture<'a, T>) -> BoxFuture<'a, T> {
        match self.0 {
            Some(span) => Box::pin(work.instrument(span)),
            None => work,
        }
    }
}

impl Spans {
    /// `None` if no subscriber wants the execution's span.
    pub fn open<'a>(
        definition: &Definition,
        name: impl Fn() -> &'a str,
        parent: Option<Id>,
        payloads: bool,
    ) -> Option<Self> {
        let execution = info_span!(
            target: TARGET,
            parent: parent,
            "execution",
            workflow = definition.name,
            name = name(),
            outcome = Empty,
            error = Empty,
            cause = Empty,
            input = Empty,
            output = Empty,
        );
        (!execution.is_disabled()).then(|| Self {
            state: None,
            execution,
            latest: Position::default(),
            payloads,
        })
    }

    /// An iteration of a distributed Map has ended. Had it succeeded, its last event would have
    /// closed its span.
    pub fn map_progress(&mut self, progress: &MapProgress) {
        let latest = std::mem::take(&mut self.latest);
        let map = latest.parent.and_then(|parent| self.visit(&parent));
        if let Some(map) = map.filter(|map| map.name == progress.state) {
            map.branches.remove(&latest.branch);
        }
    }

    pub fn event(&mut self, event: &Event) {
        self.latest.clone_from(&event.position);
        match event.kind {
            EventKind::ExecutionStarted => record(&self.execution, event, self.payloads),
            EventKind::ExecutionSucceeded => self.end(event, "succeeded"),
            EventKind::ExecutionFailed => self.end(event, "failed"),
            EventKind::ExecutionTimedOut => self.end(event, "timed out"),
            EventKind::ExecutionAborted => self.end(event, "aborted"),
            EventKind::StateEntered => self.enter(event),
            EventKind::StateExited => match event.details {
                Details::Exited {
                    via: Via::Catcher(_),
                    ..
                } => self.leave(event, "caught"),
                _ => self.leave(event, "succeeded"),
            },
            EventKind::StateAborted if matches!(event.details, Details::Uncaught) => {
                self.leave(event, "failed");
            }
            EventKind::StateAborted => self.leave(event, "aborted"),
            EventKind::TaskSucceeded => self.end_attempt(event, "succeeded"),
            EventKind::TaskFailed => self.end_attempt(event, "failed"),
            EventKind::TaskTimedOut => self.end_attempt(event, "timed out"),
            // What is left is from an attempt that failed.
            EventKind::StateStarted => {
                if let Some(visit) = self.visit(&event.position) {
                    visit.branches.clear();
                }
            }
            EventKind::MapIterationFailed => {
                if let Some((map, index)) = self.visit(&event.position).zip(event.index()) {
                    map.branches.remove(&index);
                }
            }
            _ => {}
        }
    }

    pub fn visit(&mut self, position: &Position) -> Option<&mut Visit> {
        match &position.parent {
            None => self.state.as_mut(),
            Some(parent) => self.visit(parent)?.branches.get_mut(&position.branch),
        }
    }

    fn enter(&mut self, event: &Event) {
        let payloads = self.payloads;
        self.open_state(&event.position, event.state);
        if let Some(visit) = self.visit(&event.position) {
            record(&visit.span, event, payloads);
        }
        if matches!(event.state.kind, Kind::Fail(_)) {
            self.take(&event.position);
        }
    }

    pub fn open_state(&mut self, position: &Position, state: &'static State) {
        let open = |parent: &Span| {
            let span = info_span!(
                target: TARGET,
                parent: parent,
                "state",
                name = state.name,
                r#type = state.type_name(),
                index = position.parent.as_ref().map(|_| position.branch),
                outcome = Empty,
                input = Empty,
                output = Empty,
            );
            Visit {
                branches: HashMap::new(),
                attempt: Span::none(),
                span,
                name: state.name,
                outcome: "failed",
            }
        };
        match &position.parent {
            None => self.state = Some(open(&self.execution)),
            Some(parent) => {
                if let Some(parent) = self.visit(parent) {
                    parent.branches.insert(position.branch, open(&parent.span));
                }
            }
        }
    }

    fn leave(&mut self, event: &Event, outcome: &'static str) {
        if let Some(mut visit) = self.take(&event.position) {
            record(&visit.span, event, self.payloads);
            visit.outcome = outcome;
        }
    }

    fn take(&mut self, position: &Position) -> Option<Visit> {
        match &position.parent {
            None => self.state.take(),
            Some(parent) => self.visit(parent)?.branches.remove(&position.branch),
        }
    }

    fn end_attempt(&mut self, event: &Event, outcome: &str) {
        let payloads = self.payloads;
        if let Some(visit) = self.visit(&event.position) {
            close(&mut visit.attempt, event, outcome, payloads);
        }
    }

    fn end(&mut self, event: &Event, outcome: &str) {
        self.state = None;
        close(&mut self.execution, event, outcome, self.payloads);
    }
}

impl Visit {
    pub fn open_attempt(&mut self, position: &Position, resource: &str, input: Option<&Value>) {
        self.attempt = info_span!(
            target: TARGET,
            parent: &self.span,
            "attempt",
            number = position.attempt + 1,
            resource,
            outcome = Empty,
            error = Empty,
            cause = Empty,
            input = input.map(display),
            output = Empty,
        );
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.attempt.record("outcome", "aborted");
        self.span.record("outcome", self.outcome);
    }
}

fn close(span: &mut Span, event: &Event, outcome: &str, payloads: bool) {
    let span = std::mem::replace(span, Span::none());
    span.record("outcome", outcome);
    record(&span, event, payloads);
}

fn record(span: &Span, event: &Event, payloads: bool) {
    if let Some(error) = event.error() {
        span.record("error", error);
    }
    if !payloads {
        return;
    }
    if let Some(cause) = event.cause() {
        span.record("cause", cause);
    }
    for (field, value) in [("input", event.input()), ("output", event.output())] {
        if let Some(value) = value {
            span.record(field, display(value));
        }
    }
}
