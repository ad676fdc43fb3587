//! What one execution did, from the events that `GetExecutionHistory` gives.

use std::collections::{HashMap, HashSet};

use asl_codegen::__private::{Machine, StateId};
use serde_json::Value;

pub struct History {
    /// By state.
    visits: Vec<Visits>,
    /// From, to, and whether by a catcher.
    transitions: HashSet<(StateId, StateId, bool)>,
}

#[derive(Clone, Default)]
pub struct Visits {
    pub entered: usize,
    pub succeeded: usize,
    caught: usize,
    /// Whether its latest attempt failed.
    is_failing: bool,
}

#[derive(Clone, Copy)]
pub enum StateStatus {
    Succeeded,
    Caught,
    Failed,
    /// Still running, or cut short.
    Unfinished,
}

/// Where a branch stands after an event. Only some events name their state; the others inherit it
/// along `previousEventId`.
#[derive(Clone, Copy, Default)]
struct Position {
    inside: Option<StateId>,
    /// The state that this event left, and whether by a catcher.
    left: Option<(StateId, bool)>,
    is_failure: bool,
}

impl History {
    pub fn visits(&self, state: StateId) -> &Visits {
        &self.visits[state.0]
    }

    pub fn took(&self, from: StateId, to: StateId, by_catcher: bool) -> bool {
        self.transitions.contains(&(from, to, by_catcher))
    }

    pub fn new(reply: &Value, machine: &Machine) -> Result<Self, String> {
        let events = reply.get("events").unwrap_or(reply).as_array();
        let mut events: Vec<_> = events.ok_or("it has no `events` array")?.iter().collect();
        // `--reverse-order` gives the newest first.
        events.sort_by_key(|event| event["id"].as_u64());

        let states = machine.states.iter().enumerate();
        let ids: HashMap<_, _> = states
            .map(|(id, it)| (it.name.as_str(), StateId(id)))
            .collect();
        let named = |details: &Value| {
            let name = details["name"].as_str()?;
            let unknown = || format!("the definition has no state named {name:?}");
            Some(ids.get(name).copied().ok_or_else(unknown))
        };
        let mut history = Self {
            visits: vec![Visits::default(); machine.states.len()],
            transitions: HashSet::new(),
        };
        let mut positions = HashMap::new();
        for event in events {
            let (Some(id), Some(kind)) = (event["id"].as_u64(), event["type"].as_str()) else {
                return Err("an event lacks its `id` or its `type`".to_owned());
            };
            let previous = event["previousEventId"]
                .as_u64()
                .unwrap_or(id.saturating_sub(1));
            let before = positions.get(&previous).copied().unwrap_or_default();
            let position = if let Some(state) = named(&event["stateEnteredEventDetails"]) {
                history.enter(state?, kind == "FailStateEntered", before)
            } else if let Some(state) = named(&event["stateExitedEventDetails"]) {
                history.exit(state?, machine, before)
            } else {
                history.progress(kind, before)
            };
            positions.insert(id, position);
        }
        history.fail_owners(machine);
        Ok(history)
    }

    fn enter(&mut self, state: StateId, is_failure: bool, before: Position) -> Position {
        self.visits[state.0].entered += 1;
        self.visits[state.0].is_failing = is_failure;
        self.transitions
            .extend(before.left.map(|(from, caught)| (from, state, caught)));
        Position {
            inside: Some(state),
            left: None,
            is_failure,
        }
    }

    fn exit(&mut self, state: StateId, machine: &Machine, before: Position) -> Position {
        // A Map that tolerates failures also exits straight after one.
        let caught = before.is_failure && !machine[state].catch.is_empty();
        let visits = &mut self.visits[state.0];
        *(if caught {
            &mut visits.caught
        } else {
            &mut visits.succeeded
        }) += 1;
        Position {
            inside: machine[machine[state].scope].owner,
            left: Some((state, caught)),
            is_failure: false,
        }
    }

    fn progress(&mut self, kind: &str, before: Position) -> Position {
        let is_failure = kind.ends_with("Failed") || kind.ends_with("TimedOut");
        if let Some(state) = before.inside
            && (is_failure || kind.ends_with("Scheduled"))
        {
            self.visits[state.0].is_failing = is_failure;
        }
        Position {
            inside: before.inside,
            left: None,
            is_failure: is_failure || (before.is_failure && kind.ends_with("Aborted")),
        }
    }

    /// A Parallel or Map that never ended fails with a state inside it.
    fn fail_owners(&mut self, machine: &Machine) {
        for scope in machine.scopes.iter().rev() {
            let failed = |&state: &StateId| {
                matches!(self.visits(state).outcome(), Some(StateStatus::Failed))
            };
            if let Some(owner) = scope.owner.filter(|_| scope.states.iter().any(failed)) {
                self.visits[owner.0].is_failing = true;
            }
        }
    }
}

impl Visits {
    /// `None` if the state was never entered.
    pub fn outcome(&self) -> Option<StateStatus> {
        let is_open = self.entered > self.succeeded + self.caught;
        (self.entered > 0).then_some(match (is_open, self.is_failing) {
            (true, true) => StateStatus::Failed,
            (true, false) => StateStatus::Unfinished,
            (false, _) if self.caught > 0 => StateStatus::Caught,
            (false, _) => StateStatus::Succeeded,
        })
    }
}
