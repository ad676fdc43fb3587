//! What a run starts from.

use asl_runtime::__private::Definition;
use asl_runtime::__private::engine::{Groups, Location, Snapshot};
use asl_runtime::Value;

/// The version of the stored forms. A record of a later one is refused.
pub const FORMAT: u32 = 1;

/// All that a run needs besides its completions.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The definition that it runs.
    pub pin: Pin,
    /// The engine's key for the execution, which tokens carry. It is [`execution_id`] unless the
    /// engine sets another before the first run.
    pub id: String,
    /// The name that handlers and the context object show.
    pub name: String,
    /// The execution's input. Later runs have it only if the definition can read it.
    pub input: Value,
    /// The workflow's `Data`.
    pub data: Value,
    /// An object of members for the context object, or `null`.
    pub context: Value,
    /// The secret behind all randomness and tokens.
    pub seed: String,
    /// Part of each idempotency key, if an earlier execution may have had the same name.
    pub incarnation: Option<String>,
    /// The region and the account in its ARNs, which a replay must not change.
    pub location: Location,
    /// The ARNs of the activities that are left to workers, by their `Resource`, or `null`. Only an
    /// engine that keeps [`Offer`](super::Offer)s may set it.
    pub worker_activities: Value,
    /// It is recorded so that a replay does not depend on the worker's settings.
    pub policy: Policy,
    /// When the first run began. In the first run's own record it may be `None`.
    pub started: Option<i64>,
    /// How often the execution has been redriven.
    pub redrive_count: u32,
    /// When it was last redriven.
    pub redriven: Option<i64>,
    /// How many executions wait for it, each for the next, if any do.
    pub depth: Option<u32>,
    /// How far a cancel had come when this run began, if there was one.
    pub cancel: Option<Cancel>,
    /// What was changed by hand before this run.
    pub repair: Option<Repair>,
    /// Where this run begins.
    pub begin: Begin,
}

/// A cancel, as one run leaves it to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cancel {
    /// Its error, with this cause, has yet to be raised.
    Due(String),
    /// Its error has been raised, so that another cancel does nothing.
    Raised,
}

/// A move or a redrive from a chosen state, for the run's first events to tell of.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Repair {
    /// The fingerprint of the definition that it was moved from.
    pub moved_from: Option<String>,
    /// If the state was chosen: the JSON of the input that it had before.
    pub previous_input: Option<String>,
    /// When the state was first entered, if it is a Wait that counts on from there.
    pub entered: Option<i64>,
}

/// Where a run begins.
#[derive(Clone, Debug, PartialEq)]
pub enum Begin {
    /// At `StartAt`.
    Start,
    /// Between two top-level states.
    Resume(Snapshot),
    /// At the top-level state that failed, with an object that says how far each branch and
    /// iteration had come.
    Redrive(Snapshot, Value),
    /// With some iterations of a distributed Map, whose results are its output.
    Group(Value),
}

/// The exact definition of an execution, and the served workflow whose handlers it uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pin {
    /// What runs.
    pub machine: Version,
    /// The same, unless the execution is a bound child.
    pub root: Version,
}

/// One definition of a workflow.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    /// The name of the workflow's module.
    pub name: String,
    /// A hash that ignores comments and layout.
    pub fingerprint: String,
}

/// How a run keeps within an engine's limits. Children inherit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    /// A run whose history has reached either measure continues as new after the current top-level
    /// state.
    pub continue_at: Size,
    /// A run whose history passes either measure fails with `States.Runtime`. Leave room for the
    /// cancellation of all that may be open.
    pub fail_at: Size,
    /// The most tasks and children that are open at once. Others wait their turn.
    pub open: usize,
    /// The most items in one read of an `ItemReader`.
    pub chunk_items: usize,
    /// About the most bytes in one read, write or group.
    pub chunk_bytes: usize,
    /// If set, a wide distributed Map runs in child executions.
    pub groups: Option<Groups>,
    /// Whether the engine wants events even of a workflow without observers, and may redrive.
    /// A run with `groups` cannot be redriven.
    pub keeps_history: bool,
    /// The rules that the execution started under.
    pub revision: Revision,
}

/// Counts the changes to what the decider does with a given history. An execution keeps the
/// revision that it started with, so that it replays in later releases as it ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revision {
    /// The first release, whose records do not say.
    First,
    /// Checks the names of children, and starts the heartbeat clock of
    /// `lambda:invoke.waitForTaskToken` when the function has returned. Ignores an answer of the
    /// wrong type, and looks for the execution that has a child's id.
    Second,
}

impl Revision {
    /// That of new executions.
    pub const LATEST: Self = Self::Second;
}

/// The size of a run's history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// Decisions and completions.
    pub entries: usize,
    /// Their payloads.
    pub bytes: usize,
}

/// The default key of an execution. A workflow's name has no `.`, so no two share one.
pub fn execution_id(workflow: &str, name: &str) -> String {
    format!("{workflow}.{name}")
}

impl Record {
    /// The first run of an execution without data. `seed` must be unguessable.
    pub fn new(pin: Pin, name: String, input: Value, seed: String, policy: Policy) -> Self {
        Self {
            id: execution_id(&pin.machine.name, &name),
            pin,
            name,
            input,
            data: Value::NULL,
            context: Value::NULL,
            seed,
            incarnation: None,
            location: Location::default(),
            worker_activities: Value::NULL,
            policy,
            started: None,
            redrive_count: 0,
            redriven: None,
            depth: None,
            cancel: None,
            repair: None,
            begin: Begin::Start,
        }
    }

    /// Gives a new execution other idempotency keys than any earlier one of its name had. Call it
    /// wherever names can be used again. Its children do the same.
    pub fn use_unique_keys(&mut self) {
        self.incarnation = Some(super::secret::incarnation(self));
    }

    /// Whether starting it where `first` has its id is a repeat of that start.
    pub fn has_payloads_of(&self, first: &Self) -> bool {
        (&self.input, &self.data, &self.context) == (&first.input, &first.data, &first.context)
    }

    pub(super) fn bytes(&self) -> usize {
        let begin = match &self.begin {
            Begin::Start => 0,
            Begin::Resume(snapshot) | Begin::Redrive(snapshot, _) => {
                snapshot.input.json_len() + snapshot.variables.json_len()
            }
            Begin::Group(request) => request.json_len(),
        };
        begin + self.input.json_len() + self.data.json_len() + self.context.json_len()
    }
}

impl Pin {
    /// For an execution of a served workflow itself.
    pub fn of(definition: &Definition) -> Self {
        Self {
            machine: Version::of(definition),
            root: Version::of(definition),
        }
    }
}

impl Version {
    /// The version that `definition` is.
    pub fn of(definition: &Definition) -> Self {
        Self {
            name: definition.name.to_owned(),
            fingerprint: definition.fingerprint.to_owned(),
        }
    }

    pub(super) fn is(&self, definition: &Definition) -> bool {
        self.name == definition.name && self.fingerprint == definition.fingerprint
    }
}

/// Within Temporal's limits, given that a completion makes up to five of its events.
impl Default for Policy {
    fn default() -> Self {
        Self {
            continue_at: Size {
                entries: 1000,
                bytes: 2 << 20,
            },
            fail_at: Size {
                entries: 9000,
                bytes: 40 << 20,
            },
            open: 1000,
            chunk_items: 4096,
            chunk_bytes: 512 << 10,
            groups: None,
            keeps_history: false,
            revision: Revision::LATEST,
        }
    }
}

impl Size {
    pub(super) fn add(&mut self, bytes: usize) {
        self.entries += 1;
        self.bytes += bytes;
    }
}
