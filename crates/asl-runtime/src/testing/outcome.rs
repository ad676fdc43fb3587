//! What a test's run did.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use super::mock;
use super::names::{self, TaskRef};
use super::run::Record;
use crate::driver::is_in_map_run;
use crate::workflow::to_output;
use crate::{Event, EventKind, ExecutionError, History, Machine, Observer, Value};

/// What a [`Test`](super::Test)'s run did.
pub struct Outcome<M> {
    record: Record,
    machine: PhantomData<fn() -> M>,
}

impl<M: Machine> Outcome<M> {
    pub(super) fn new(record: Record) -> Self {
        Self {
            record,
            machine: PhantomData,
        }
    }

    /// The execution's output as JSON, or its error.
    pub fn result(&self) -> Result<&Value, &ExecutionError> {
        self.record.result.as_ref()
    }

    /// The execution's output, as its declared type.
    ///
    /// # Panics
    ///
    /// If it did not succeed, or its output is not of that type.
    #[track_caller]
    pub fn output(&self) -> M::Output {
        match self.record.result.clone().and_then(to_output) {
            Ok(output) => output,
            Err(error) => panic!("{error}\npath: {:?}", self.path()),
        }
    }

    /// Why the execution did not succeed.
    ///
    /// # Panics
    ///
    /// If it did.
    #[track_caller]
    pub fn error(&self) -> &ExecutionError {
        match self.result() {
            Ok(output) => panic!(
                "the execution succeeded with {output}\npath: {:?}",
                self.path()
            ),
            Err(error) => error,
        }
    }

    /// The states that it entered, in order, those of branches and Map bodies included and those of
    /// child workflows not. A retry enters no state.
    pub fn path(&self) -> Vec<&'static str> {
        self.own_events()
            .filter(|event| event.kind == EventKind::StateEntered)
            .map(|event| event.state.name)
            .collect()
    }

    /// What the Task's mock, method or child workflow got, once for each attempt. That is its
    /// effective input, but for `lambda:invoke` the `Payload` and for a child the `Input`.
    ///
    /// # Panics
    ///
    /// If there is no such Task. It is named as for [`Test::mock`](super::Test::mock).
    #[track_caller]
    pub fn inputs(&self, state: &str) -> Vec<Value> {
        let found = names::task(M::definition(), state);
        self.calls(found)
            .map(|input| mock::argument(found.task, input))
            .collect()
    }

    /// Like [`inputs`](Self::inputs), but always the whole effective input.
    ///
    /// # Panics
    ///
    /// If there is no such Task.
    #[track_caller]
    pub fn raw_inputs(&self, state: &str) -> Vec<Value> {
        self.calls(names::task(M::definition(), state))
            .cloned()
            .collect()
    }

    /// How much virtual time the execution took.
    pub fn elapsed(&self) -> Duration {
        self.record.elapsed
    }

    /// The execution's history, as an observer would have seen it.
    pub fn history(&self) -> History {
        let history = History::new();
        self.own_events()
            .filter(|event| !is_in_map_run(event))
            .for_each(|event| history.event(event));
        history
    }

    /// Those of child workflows too.
    pub(super) fn events(&self) -> impl Iterator<Item = &Event> {
        self.record.entries.iter().map(|entry| &entry.event)
    }

    fn own_events(&self) -> impl Iterator<Item = &Event> {
        let own = self.record.entries.iter().filter(|entry| entry.is_root);
        own.map(|entry| &entry.event)
    }

    fn calls(&self, task: TaskRef) -> impl Iterator<Item = &Value> {
        self.events()
            .filter(move |event| event.kind == EventKind::TaskScheduled && task.is(event.state))
            .filter_map(Event::input)
    }
}

impl<M: Machine> fmt::Debug for Outcome<M> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Outcome")
            .field("result", &self.result())
            .field("path", &self.path())
            .field("elapsed", &self.elapsed())
            .finish_non_exhaustive()
    }
}
