//! Records the events of a test's executions, and routes their calls to mocks.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Waker;

use super::declarations::Signature;
use super::mock::Answer;
use super::names::{self, TaskRef};
use super::{Mock, Settings, Signatures};
use crate::Event;
use crate::definition::Target;
use crate::driver::Call;
use crate::execution::{Interceptor, Serve};
use crate::sync::lock;

#[derive(Clone)]
pub(super) struct Recorder {
    log: Arc<Mutex<Log>>,
    /// Whether this is the execution under test, rather than a child.
    is_root: bool,
    signatures: Option<Signatures>,
}

pub(super) struct Log {
    pub entries: Vec<Entry>,
    /// The first thing that went wrong with the test itself.
    pub failure: Option<TestFailure>,
    /// How many child executions are under way.
    pub children: usize,
    /// Woken by a failure, and by the end of a child.
    pub waker: Option<Waker>,
    /// Each with the number of calls that it has had.
    mocks: Vec<(TaskRef, Mock, u64)>,
    has_handlers: bool,
    max_events: usize,
}

pub(super) struct Entry {
    pub event: Event,
    pub is_root: bool,
}

pub(super) enum TestFailure {
    Message(String),
    Panic(Box<dyn Any + Send>),
}

impl Recorder {
    pub(super) fn new(settings: &Settings) -> Self {
        let mocks = settings.mocks.iter().cloned();
        let log = Log {
            entries: Vec::new(),
            failure: None,
            children: 0,
            waker: None,
            mocks: mocks.map(|(task, mock)| (task, mock, 0)).collect(),
            has_handlers: settings.handlers.is_some(),
            max_events: settings.max_events,
        };
        Self {
            log: Arc::new(Mutex::new(log)),
            is_root: true,
            signatures: settings.signatures,
        }
    }

    /// What answers the call, unless its handler or its child workflow does.
    fn mock(&self, call: &Call) -> Option<Answer> {
        let (mut log, name) = (self.log(), call.state.name);
        let has_handlers = log.has_handlers;
        let mut mocks = log.mocks.iter_mut();
        let message = match mocks.find(|(task, ..)| task.is(call.state)) {
            Some((_, mock, calls)) => {
                *calls += 1;
                if let Some(answer) = mock.answer(*calls - 1) {
                    return Some(answer.clone());
                }
                format!("the mock of `{name}` has no answer for call number {calls}")
            }
            None if has_handlers || matches!(call.task.target, Target::Workflow(_)) => return None,
            None => format!(
                "the Task `{name}` of `{}` was reached, but has no mock, and the test has no handlers",
                call.definition.name
            ),
        };
        log.fail(TestFailure::Message(message));
        Some(Answer::NEVER)
    }

    /// The declared types of what `call` calls, if mocks are to be checked against them.
    pub(super) fn signature(&self, call: &Call) -> Option<Signature> {
        let Target::Method(index, _) = call.task.target else {
            return None;
        };
        self.signatures?(call.definition, index)
    }

    /// Runs the test's own code, whose panic is the test's and not the Task's.
    pub(super) fn catch_panic<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(work))
            .map_err(|panic| self.log().fail(TestFailure::Panic(panic)))
            .ok()
    }

    pub(super) fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.log)
    }
}

impl Interceptor for Recorder {
    fn for_child(&self) -> Box<dyn Interceptor> {
        Box::new(Self {
            is_root: false,
            ..self.clone()
        })
    }

    fn event(&self, event: &Event) {
        let mut log = self.log();
        if log.failure.is_some() {
            return;
        }
        if log.entries.len() >= log.max_events {
            let message = log.describe_endless_run();
            return log.fail(TestFailure::Message(message));
        }
        if !self.is_root && event.state_name().is_none() {
            if event.kind == crate::EventKind::ExecutionStarted {
                log.children += 1;
            } else {
                log.children -= 1;
                log.wake();
            }
        }
        log.entries.push(Entry {
            event: event.clone(),
            is_root: self.is_root,
        });
    }

    fn intercept(&self, call: &Call) -> Option<Serve> {
        let (answer, recorder) = (self.mock(call)?, self.clone());
        Some(Box::new(|attempt| answer.serve(attempt, recorder)))
    }
}

impl Log {
    pub fn fail(&mut self, failure: TestFailure) {
        self.failure.get_or_insert(failure);
        self.wake();
    }

    fn wake(&mut self) {
        self.waker.take().into_iter().for_each(Waker::wake);
    }

    fn describe_endless_run(&self) -> String {
        let mut states = Vec::new();
        for entry in &self.entries[self.entries.len().saturating_sub(100)..] {
            let name = entry.event.state_name();
            states.extend(name.filter(|name| !states.contains(name)));
        }
        states.sort_unstable();
        format!(
            "the run has not ended after {} events, the last of them in {}; if that is no endless loop, raise `max_events`",
            self.max_events,
            names::list(states.iter())
        )
    }
}
