//! Where an execution is among its top-level states, read from its history.

use std::ops::ControlFlow;

use asl_runtime::__private::engine::{Checkpoint, Position, ValueInternals, details_key};
use asl_runtime::Value;
use asl_runtime::value::Object;

use crate::Error;
use crate::engine::{Begin, Record, Snapshot, Stored};
use crate::store::tables::{Head, Tables, unreadable};

pub struct Place {
    /// The start of the top-level state that it is in.
    pub snapshot: Snapshot,
    /// When it entered that, if it is a Wait.
    pub waiting_since: Option<i64>,
    /// Whether starting that state again would repeat the work of branches or iterations.
    pub has_branches: bool,
    /// Whether it has left that state, and has not entered the next. The input is then the next's.
    pub has_left: bool,
    /// What it has done so far, if it is a Task.
    pub attempts: Attempts,
}

#[derive(Default)]
pub struct Attempts {
    pub failed: u32,
    pub is_under_way: bool,
    /// What they start, besides calling a handler.
    pub starts: Option<Work>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Child,
    /// That of a `.sync` Task.
    Job,
}

impl Place {
    /// Where a run begins. `start` is its definition's first state.
    pub fn at_beginning(record: &Record, start: &str) -> Self {
        let (snapshot, branches) = match &record.begin {
            Begin::Resume(snapshot) => (snapshot.clone(), None),
            Begin::Redrive(snapshot, branches) => (snapshot.clone(), branches.as_object()),
            Begin::Start | Begin::Group(_) => {
                let snapshot = Snapshot {
                    state: start.to_owned(),
                    input: record.input.clone(),
                    variables: Value::from_iter::<[(&str, Value); 0]>([]),
                    step: 0,
                    events: 0,
                };
                (snapshot, None)
            }
        };
        let mut checkpoints = (branches.into_iter().flat_map(Object::iter))
            .filter_map(|it| Checkpoint::from_value(it.1));
        Self {
            snapshot,
            waiting_since: None,
            has_branches: checkpoints.any(|it| !matches!(it, Checkpoint::At(at) if at.step == 0)),
            has_left: false,
            attempts: Attempts::default(),
        }
    }

    /// Follows the events since the beginning of its run. `None` if some are no longer kept.
    pub fn follow(mut self, tables: &Tables, head: &Head) -> Result<Option<Self>, Error> {
        let (mut steps, mut is_inside, mut is_whole) = (self.snapshot.step, false, true);
        let ids = self.snapshot.events + 1..u64::MAX;
        let visited = tables.visit_events(head.key, &ids, false, true, |stored| {
            is_whole = stored.id == self.snapshot.events + 1;
            if !is_whole {
                return ControlFlow::Break(());
            }
            self.snapshot.events = stored.id;
            let event = stored.into_value(true);
            let exited = &event["stateExitedEventDetails"];
            // The states of all scopes have different names.
            if is_inside && exited["name"] == self.snapshot.state.as_str() {
                is_inside = false;
                self.leave(exited);
            } else if !is_inside && event.get(ENTERED).is_some() {
                (is_inside, self.snapshot.step) = (true, steps);
                steps += 1;
                self.enter(&event);
            } else if is_inside && !self.has_branches {
                self.attempts.follow(&event);
            }
            ControlFlow::Continue(())
        });
        visited.map_err(|error| unreadable(&head.id, error))?;
        let last_event = tables.last_event(head.key)?;
        Ok((is_whole && last_event == Some(self.snapshot.events)).then_some(self))
    }

    #[expect(
        clippy::cast_possible_truncation,
        reason = "a time in milliseconds fits"
    )]
    fn enter(&mut self, event: &Value) {
        let name = event[ENTERED]["name"].as_str().unwrap_or_default();
        name.clone_into(&mut self.snapshot.state);
        self.snapshot.input = parse(&event[ENTERED]["input"]);
        let kind = event["type"].as_str().unwrap_or_default();
        let seconds = event["timestamp"]
            .as_f64()
            .filter(|_| kind.starts_with("Wait"));
        self.waiting_since = seconds.map(|seconds| (seconds * 1000.0).round() as i64);
        self.has_branches = kind.starts_with("Parallel") || kind.starts_with("Map");
        (self.has_left, self.attempts) = (false, Attempts::default());
    }

    /// The position of the attempt that is under way, if one is.
    pub fn attempt(&self) -> Option<Position> {
        let position = Position::top_level(self.snapshot.step + 1, self.attempts.failed);
        self.attempts.is_under_way.then_some(position)
    }

    fn leave(&mut self, details: &Value) {
        let assigned = details["assignedVariables"].as_object();
        for (name, text) in assigned.into_iter().flat_map(Object::iter) {
            self.snapshot.variables.insert(name, parse(text));
        }
        self.snapshot.input = parse(&details["output"]);
        (self.waiting_since, self.has_branches, self.has_left) = (None, false, true);
    }
}

impl Attempts {
    fn follow(&mut self, event: &Value) {
        let kind = event["type"].as_str().unwrap_or_default();
        if kind.ends_with("Scheduled") {
            let details = &event[&*details_key(kind)];
            let resource = details["resource"].as_str().unwrap_or_default();
            self.is_under_way = true;
            self.starts = if details["resourceType"] == "states" {
                Some(Work::Child)
            } else {
                matches!(resource.rsplit_once('.'), Some((_, "sync" | "sync:2")))
                    .then_some(Work::Job)
            };
        } else if kind.ends_with("Failed") || kind.ends_with("TimedOut") {
            (self.failed, self.is_under_way) = (self.failed + 1, false);
        }
    }
}

const ENTERED: &str = "stateEnteredEventDetails";

/// The input of the latest visit to `state` that the history still has.
pub fn last_input(tables: &Tables, head: &Head, state: &str) -> Result<Option<Value>, Error> {
    // Large values are read only for the one event that is wanted.
    let mut found = None;
    for has_large_values in [false, true] {
        let ids = match found.take() {
            Some((id, _)) => id..id + 1,
            None if has_large_values => break,
            None => 0..u64::MAX,
        };
        let visited = tables.visit_events(head.key, &ids, true, has_large_values, |stored| {
            let (id, event) = (stored.id, stored.into_value(has_large_values));
            if event[ENTERED]["name"] != state {
                return ControlFlow::Continue(());
            }
            found = Some((id, parse(&event[ENTERED]["input"])));
            ControlFlow::Break(())
        });
        visited.map_err(|error| unreadable(&head.id, error))?;
    }
    Ok(found.map(|(_, input)| input))
}

/// A payload, which an event has as JSON text.
fn parse(text: &Value) -> Value {
    let parsed = text.as_str().and_then(|text| text.parse().ok());
    parsed.unwrap_or_default()
}
