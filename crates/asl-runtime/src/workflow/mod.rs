//! A compiled machine together with its handlers.

mod builder;
mod erased;
mod execution;
pub(crate) mod launch;
pub(crate) mod steps;
pub(crate) mod typed;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use builder::{BuildError, Builder, with_aws};
pub use erased::{CallingExecution, ErasedWorkflow};
pub use execution::{Execution, Handle, Run};
pub use launch::ExecutionBuilder;
pub use steps::Steps;
pub use typed::TypedMachine;
#[cfg(feature = "testing")]
pub(crate) use {builder::check_settings, launch::to_output};

use crate::arn::Location;
use crate::definition::Definition;
use crate::embedded::Running;
use crate::execution::Options;
use crate::handler::{ByHandler, Dispatch, WorkflowInner};
use crate::{Callbacks, ExecutionError, Handler, Untyped, Value};

/// Definitions, each with its JSON text.
#[doc(hidden)]
pub type Texts = Vec<(&'static Definition, &'static str)>;

/// A compiled state machine. Each generated module has one, named `Machine`.
///
/// Only generated code can implement it.
pub trait Machine: 'static {
    /// What an execution takes.
    type Input: Serialize + 'static;
    /// What an execution gives.
    type Output: DeserializeOwned + 'static;
    /// What an execution carries for its handlers.
    type Data: Send + Sync + 'static;
    /// The enum of its top-level states.
    type State: Clone + fmt::Debug + Eq + Send + Sync;

    #[doc(hidden)]
    const IS_TYPED: bool = false;

    #[doc(hidden)]
    fn definition() -> &'static Definition;

    /// Adds its text and that of its children. This is apart from the `Definition`, so that only a
    /// program that calls it holds them.
    #[doc(hidden)]
    fn texts(_: &mut Texts) {}

    #[doc(hidden)]
    fn state(index: usize, input: Value) -> Self::State;
}

/// A [`Machine`] whose Tasks `H` can handle: `H` implements its `Tasks`, or is [`Untyped`].
///
/// Only generated code can implement it.
#[diagnostic::on_unimplemented(message = "`{H}` does not implement this workflow's `Tasks`")]
pub trait HandledBy<H>: Machine {
    #[doc(hidden)]
    type Dispatch: Dispatch<H, Self::Data>;

    /// A typed module overrides these three.
    #[doc(hidden)]
    #[inline]
    fn __run<'h>(
        execution: ExecutionBuilder<Self, H, Self::Data>,
        input: Self::Input,
    ) -> Run<'h, Self::Output>
    where
        Self: Sized,
        H: Send + Sync + 'h,
    {
        Run::new(
            execution.launch(launch::from_input(input)),
            launch::to_output,
        )
    }

    #[doc(hidden)]
    fn __spawn(
        execution: ExecutionBuilder<Self, H, Self::Data>,
        input: Self::Input,
    ) -> Handle<Self::Output>
    where
        Self: Sized,
        H: Send + Sync + 'static,
    {
        let running = execution.launch(launch::from_input(input));
        Handle::new(running.map(Running::spawn), launch::to_output)
    }

    #[doc(hidden)]
    fn __steps<'h>(
        execution: ExecutionBuilder<Self, H, Self::Data>,
        input: Self::Input,
    ) -> Result<Steps<'h, Self>, ExecutionError>
    where
        Self: TypedMachine + Sized,
        H: Send + Sync + 'h,
    {
        execution
            .launch(launch::from_input(input))
            .map(Steps::on_driver)
    }
}

impl<M: Machine, H: Handler> HandledBy<Untyped<H>> for M {
    type Dispatch = ByHandler;
}

/// A machine that needs nothing from its builder.
#[diagnostic::on_unimplemented(
    message = "this workflow needs more than its handlers",
    label = "use `Workflow::builder(handlers)`, and end with `.build()?`",
    note = "placeholders need `.set(key, value)`, `#[asl(aws)]` needs `.aws(&sdk_config)`, and `#[asl(fallback)]` needs `.fallback(handler)`"
)]
pub trait NoSettings {}

/// A compiled machine with its handlers and options, ready to run any number of executions.
///
/// It is cheap to clone. Each generated module has an alias for it, as in `order::Workflow<Shop>`.
///
/// ```
/// asl_runtime::asl! {
///     mod hello = { "StartAt": "Greet", "States": { "Greet": {
///         "Type": "Pass", "Parameters": { "to.$": "$.name", "from.$": "$$.Execution.Name" },
///         "End": true
///     } } };
/// }
///
/// #[tokio::main(flavor = "current_thread")]
/// async fn main() -> Result<(), asl_runtime::ExecutionError> {
///     let workflow = hello::Workflow::new(());
///     let output = workflow.execution().name("first").run_json(r#"{"name": "Ada"}"#).await?;
///     assert_eq!(output, r#"{"to":"Ada","from":"first"}"#);
///     Ok(())
/// }
/// ```
pub struct Workflow<M: HandledBy<H>, H> {
    pub(crate) inner: Arc<WorkflowInner<M::Dispatch, H, M::Data>>,
}

impl<M: HandledBy<H>, H: Send + Sync> Workflow<M, H> {
    /// A workflow with the default options. If it has placeholders to set, built-in integrations or
    /// a fallback handler, use [`builder`](Self::builder).
    pub fn new(handlers: H) -> Self
    where
        M: NoSettings,
    {
        Self::builder(handlers).finish()
    }

    /// Begins a workflow with options or settings.
    pub fn builder(handlers: H) -> Builder<M, H> {
        Builder {
            handlers,
            options: Options::default(),
            spawnable: M::Dispatch::SPAWNABLE,
        }
    }

    /// The handlers that it was given.
    pub fn handlers(&self) -> &H {
        &self.inner.handlers
    }

    /// The handle that answers its `.waitForTaskToken` Tasks.
    pub fn callbacks(&self) -> &Callbacks {
        &self.inner.options.callbacks
    }

    /// Begins an execution that has a name, data or other options.
    pub fn execution(&self) -> ExecutionBuilder<M, H> {
        ExecutionBuilder {
            workflow: self.clone(),
            extras: None,
            data: (),
        }
    }
}

impl<M: HandledBy<Untyped<H>> + NoSettings, H: Handler> Workflow<M, Untyped<H>> {
    /// A workflow whose Tasks all go to one untyped handler.
    pub fn with_handler(handler: H) -> Self {
        Self::new(Untyped(handler))
    }
}

impl<M: HandledBy<H, Data = ()>, H: Send + Sync> Workflow<M, H> {
    /// Runs an execution. Dropping the future cancels it.
    pub fn run<'h>(&self, input: M::Input) -> Run<'h, M::Output>
    where
        H: 'h,
    {
        self.execution().run(input)
    }

    /// Runs an execution from JSON text to JSON text, whatever its declared types. Blank text
    /// stands for `{}`.
    pub fn run_json<'h>(&self, input: &str) -> Run<'h, String>
    where
        H: 'h,
    {
        self.execution().run_json(input)
    }

    /// Runs an execution as a tokio task, which outlives its caller and its handle.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn spawn(&self, input: M::Input) -> Handle<M::Output>
    where
        H: 'static,
    {
        self.execution().spawn(input)
    }

    /// Starts an execution that is run one state at a time.
    pub fn start<'h>(&self, input: M::Input) -> Result<Execution<'h, M>, ExecutionError>
    where
        H: 'h,
    {
        self.execution().start(input)
    }

    /// The same for a module that is `#[asl(typed)]`, whose states then show the declared types.
    pub fn steps<'h>(&self, input: M::Input) -> Result<Steps<'h, M>, ExecutionError>
    where
        M: TypedMachine,
        H: 'h,
    {
        self.execution().steps(input)
    }
}

/// The region and the account that the workflow's new executions get.
pub fn location_of<M: HandledBy<H>, H>(workflow: &Workflow<M, H>) -> &Location {
    &workflow.inner.options.location
}

impl<M: HandledBy<H>, H> Clone for Workflow<M, H> {
    fn clone(&self) -> Self {
        Self {
            inner: self.inner.clone(),
        }
    }
}

impl<M: HandledBy<H>, H> fmt::Debug for Workflow<M, H> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Workflow")
            .field("name", &M::definition().name)
            .finish_non_exhaustive()
    }
}
