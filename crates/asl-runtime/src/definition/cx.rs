//! What the driver passes to a state function. `eval` adds the methods that such a function calls.

use std::cell::Cell;

use ecow::EcoVec;

use super::{Definition, State};
use crate::arn::Location;
use crate::budget::Budget;
use crate::position::Position;
use crate::{Limits, Value};

/// All that a state function can see besides its data.
pub struct Cx<'a> {
    pub(crate) environment: &'a dyn Environment,
    pub(crate) config: &'a Config,
    pub(crate) frame: &'a mut Frame,
    /// In an `ItemSelector`.
    pub(crate) item: Option<&'a MapItem<'a>>,
    /// In the fields of a `.waitForTaskToken` Task.
    pub(crate) token: Option<&'a str>,
}

/// What stays the same throughout an execution.
pub(crate) struct Config {
    pub definition: &'static Definition,
    pub limits: Limits,
    /// Whether anything listens for events.
    pub observed: bool,
    /// Whether it must behave as the release of format 1 did, which stored it.
    pub format_1: bool,
}

/// The state that the machine, a branch or an iteration is in.
pub(crate) struct Frame {
    pub state: &'static State,
    pub position: Position,
    /// By slot. A branch shares its parent's until it assigns one.
    pub variables: EcoVec<Option<Value>>,
    /// How much randomness this visit has used.
    pub draws: Cell<u32>,
    /// Present only if the definition reads the context object, or events are counted.
    pub tracking: Option<Box<Tracking>>,
}

/// What a frame tracks for the history and the context object.
#[derive(Clone, Default)]
pub(crate) struct Tracking {
    pub context: Option<std::sync::Arc<Context>>,
    pub entered: i64,
    pub last_event: u64,
    /// The event that the current state's first one points to.
    pub before_entry: u64,
    /// The slots assigned on this visit.
    pub assigned: Vec<usize>,
    /// In a distributed Map's body, whose events are not part of the execution's history.
    pub in_map_run: bool,
}

/// The part of a host that state functions see.
pub trait Environment {
    /// Milliseconds since the Unix epoch.
    fn now(&self) -> i64;

    /// The bits of the `draw`th use of randomness at a position.
    fn random(&self, position: &Position, draw: u32) -> u128;

    fn execution_name(&self) -> &str;

    fn location(&self) -> &Location;

    fn setting(&self, key: &str) -> &str;

    /// The whole execution's, which costly evaluation charges.
    fn budget(&self) -> &Budget;
}

/// The facts about an execution that only the context object shows.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub input: Value,
    /// Milliseconds since the Unix epoch.
    pub started: i64,
    pub redrive_count: u32,
    pub redriven: Option<i64>,
    /// An object of members that the caller added, or `null`.
    pub extra: Value,
    /// For a distributed Map's iteration: its machine's name and its own.
    pub iteration: Option<(String, String)>,
    /// The `Id` of an Express execution.
    pub express_arn: Option<ecow::EcoString>,
}

/// The item that an `ItemSelector` is applied to.
pub struct MapItem<'a> {
    pub(crate) index: usize,
    pub(crate) value: &'a Value,
    pub(crate) key: Option<&'a Value>,
    pub(crate) source: &'a Value,
}

impl MapItem<'_> {
    /// The `Source` of an item that no reader gave.
    pub(crate) fn state_data() -> Value {
        "STATE_DATA".into()
    }
}

impl Frame {
    #[inline]
    pub fn last_event(&self) -> u64 {
        self.tracking
            .as_ref()
            .map_or(0, |tracking| tracking.last_event)
    }

    /// Makes the next event point to `event`.
    #[inline]
    pub fn follow(&mut self, event: u64) {
        if let Some(tracking) = &mut self.tracking {
            tracking.last_event = event;
        }
    }
}
