//! Testing workflows with plain `cargo test`: mocks, virtual time and coverage. [`TestContext`] is
//! for testing one handler alone.
//!
//! It needs the feature `testing`, which belongs in `[dev-dependencies]`.
//!
//! ```
//! use std::time::Duration;
//!
//! use asl_runtime::testing::{Mock, Test};
//! use serde_json::json;
//!
//! asl_runtime::asl! {
//!     mod reminder = {
//!         "StartAt": "Wait a Week",
//!         "States": {
//!             "Wait a Week": { "Type": "Wait", "Seconds": 604800, "Next": "Remind" },
//!             "Remind": { "Type": "Task", "Resource": "remind", "End": true }
//!         }
//!     };
//! }
//!
//! # fn main() {
//! let outcome = Test::<reminder::Machine>::new()
//!     .mock("Remind", Mock::returns("sent"))
//!     .run(json!({ "user": 7 }));
//!
//! assert_eq!(outcome.output(), json!("sent"));
//! assert_eq!(outcome.path(), ["Wait a Week", "Remind"]);
//! assert_eq!(outcome.inputs("Remind"), [json!({ "user": 7 })]);
//! assert_eq!(outcome.elapsed(), Duration::from_secs(604_800));
//! # }
//! ```

mod config;
mod context;
mod coverage;
#[doc(hidden)]
mod declarations;
mod mock;
mod names;
mod outcome;
mod recorder;
mod run;
#[doc(hidden)]
mod typed;
mod written;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Serialize;

pub use config::{MockConfig, MockConfigError};
pub use context::TestContext;
pub use coverage::{Coverage, Gap};
pub use mock::Mock;
pub use outcome::Outcome;

use self::declarations::{Declarations, Signature};
use self::names::TaskRef;
use self::recorder::Recorder;
use crate::definition::{Definition, Target};
use crate::execution::Options;
use crate::handler::{BoundHandlers, ErasedHandlers};
use crate::{HandledBy, Limits, Machine, Value, Workflow};

/// What generated code calls. Not a stable API.
#[doc(hidden)]
pub mod __private {
    pub use serde::Serialize;

    pub use super::declarations::{Declarations, Serde, Signature, WithoutSerde};
    pub use super::mock::expect_input;
    pub use super::typed::{IntoTaskError, reply, typed_mock};
}

type Signatures = fn(&Definition, u32) -> Option<Signature>;

/// 2030-01-01T00:00:00Z
const START_TIME: Duration = Duration::from_hours(525_960);

/// A test of the machine `M`: its mocks, and where and when it starts.
///
/// A mistake in the test itself, such as a misspelt state or a Task that nothing serves, is a
/// panic. No `Catch` can hide it.
#[must_use = "a test does nothing until it is run"]
pub struct Test<M> {
    settings: Settings,
    machine: PhantomData<fn() -> M>,
}

#[derive(Clone)]
struct Settings {
    /// For the Tasks without a mock.
    handlers: Option<Arc<dyn ErasedHandlers<'static>>>,
    options: Options,
    mocks: Vec<(TaskRef, Mock)>,
    /// Present if mocks are checked against the declared types.
    signatures: Option<Signatures>,
    start: Option<&'static str>,
    variables: Vec<(&'static str, Value)>,
    context: Vec<(String, Value)>,
    name: String,
    start_time: SystemTime,
    seed: u64,
    max_events: usize,
}

impl<M: Machine> Test<M> {
    /// A test with no handlers, in which each Task that is reached needs a [`mock`](Self::mock).
    /// It needs no `Data`.
    pub fn new() -> Self {
        let settings = Settings {
            handlers: None,
            options: Options::default(),
            mocks: Vec::new(),
            signatures: None,
            start: None,
            variables: Vec::new(),
            context: Vec::new(),
            name: "test".to_owned(),
            start_time: SystemTime::UNIX_EPOCH + START_TIME,
            seed: 0,
            max_events: 250_000,
        };
        Self {
            settings,
            machine: PhantomData,
        }
    }

    /// A test with the options of `workflow`, whose handlers serve the Tasks that have no mock.
    pub fn of<H: Send + Sync + 'static>(workflow: &Workflow<M, H>) -> Self
    where
        M: HandledBy<H, Data = ()>,
    {
        Self::with_data(workflow, ())
    }

    /// Like [`of`](Self::of), for a workflow that declares `Data`.
    pub fn with_data<H: Send + Sync + 'static>(workflow: &Workflow<M, H>, data: M::Data) -> Self
    where
        M: HandledBy<H>,
    {
        let mut test = Self::new();
        let inner = workflow.inner.clone();
        test.settings.options = Options::clone(&inner.options);
        test.settings.handlers = Some(Arc::new(BoundHandlers { inner, data }));
        test
    }

    /// Has `mock` serve the Task named `state`, in place of any earlier mock.
    ///
    /// The state may be one of a child workflow's. Write `module/State` if the name alone is
    /// ambiguous, or is also the parent's.
    ///
    /// # Panics
    ///
    /// If there is no such Task, or `mock` is the typed mock of a method that it does not call.
    #[track_caller]
    pub fn mock(mut self, state: &str, mock: Mock) -> Self {
        let found = names::task(M::definition(), state);
        for method in mock.methods() {
            assert!(
                found.definition.is(method.machine)
                    && matches!(found.task.target, Target::Method(index, _) if index == method.index),
                "the Task `{state}` does not call `{}::Tasks::{}`, which this mock stands in for",
                method.machine.name,
                method.name
            );
        }
        self.settings
            .mocks
            .retain(|(known, _)| !known.is(found.state));
        self.settings.mocks.push((found, mock));
        self
    }

    /// Checks each call of an untyped mock against the `fn` line of the handler that it stands in
    /// for. The run then panics if the handler would have refused the input, or could never have
    /// given the output or the error.
    ///
    /// To be checked, a handler's output has to derive [`Shape`](crate::Shape) or `Deserialize`.
    pub fn check_mocks(mut self) -> Self
    where
        M: Declarations,
    {
        self.settings.signatures = Some(M::signature);
        self
    }

    /// Adds the mock of each state, such as those of a [`MockConfig::case`].
    ///
    /// # Panics
    ///
    /// If one of the states is no Task.
    #[track_caller]
    pub fn mocks(mut self, mocks: impl IntoIterator<Item = (impl AsRef<str>, Mock)>) -> Self {
        for (state, mock) in mocks {
            self = self.mock(state.as_ref(), mock);
        }
        self
    }

    /// Starts at `state`, which gets the input. If it lies in a Parallel's branch or a Map's body,
    /// the execution ends where that does.
    ///
    /// # Panics
    ///
    /// If there is no such state.
    #[track_caller]
    pub fn start_at(mut self, state: &str) -> Self {
        self.settings.start = Some(names::state(M::definition(), state));
        self
    }

    /// Starts with the variable `name` assigned.
    ///
    /// # Panics
    ///
    /// If the definition has no such variable, or `value` cannot be written as JSON.
    #[track_caller]
    pub fn variable(mut self, name: &str, value: impl Serialize) -> Self {
        let name = names::variable(M::definition(), name);
        self.settings.variables.retain(|(known, _)| *known != name);
        self.settings.variables.push((name, json(&value)));
        self
    }

    /// Fills the placeholder `${key}`, as [`Builder::set`](crate::Builder::set) does.
    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.options.set(key.into(), value.into());
        self
    }

    /// Replaces the limits of the definition's dialect.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.settings.options.limits = Some(limits);
        self
    }

    /// Gives the buckets that its `ItemReader`s and `ResultWriter`s name.
    #[cfg(feature = "object-store")]
    pub fn objects(mut self, objects: crate::Objects) -> Self {
        self.settings.options.objects = objects;
        self
    }

    /// Names the execution. The default is `test`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.settings.name = name.into();
        self
    }

    /// Adds a member to the context object, beside those that AWS has.
    pub fn context(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.settings.context.retain(|(known, _)| known != key);
        self.settings.context.push((key.to_owned(), value.into()));
        self
    }

    /// Sets when the execution starts. The default is 2030-01-01T00:00:00Z.
    pub fn start_time(mut self, time: SystemTime) -> Self {
        self.settings.start_time = time;
        self
    }

    /// Seeds random numbers, UUIDs and jitter. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Sets after how many events, those of children and distributed Maps included, the run counts
    /// as endless. The default is 250,000.
    pub fn max_events(mut self, events: usize) -> Self {
        self.settings.max_events = events;
        self
    }

    /// Runs an execution to its end, and the children that it started to theirs, in virtual time.
    /// Each run starts its mocks' sequences afresh.
    ///
    /// It blocks, and brings its own tokio runtime, so it serves in `#[test]` and `#[tokio::test]`
    /// alike. The clock jumps whenever nothing is ready, so a handler that waits for the network
    /// times out: mock it.
    ///
    /// # Panics
    ///
    /// If a placeholder is not set, a Task has neither mock nor handler, a mock panics or is used
    /// up, or the execution would never end.
    #[track_caller]
    pub fn run(&self, input: impl Serialize) -> Outcome<M> {
        Outcome::new(run::run(M::definition(), &self.settings, json(&input)))
    }
}

impl<M: Machine> Default for Test<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> Clone for Test<M> {
    fn clone(&self) -> Self {
        Self {
            settings: self.settings.clone(),
            machine: PhantomData,
        }
    }
}

impl<M: Machine> fmt::Debug for Test<M> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Test")
            .field("workflow", &M::definition().name)
            .finish_non_exhaustive()
    }
}

#[track_caller]
fn json<T: Serialize>(value: &T) -> Value {
    match crate::value::to_value(value) {
        Ok(value) => value,
        Err(error) => panic!(
            "this `{}` cannot be written as JSON: {error}",
            std::any::type_name::<T>()
        ),
    }
}
