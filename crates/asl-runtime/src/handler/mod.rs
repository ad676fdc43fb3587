//! What handlers see, and how generated code calls them.

#[doc(hidden)]
mod bound;
#[doc(hidden)]
mod convert;
#[doc(hidden)]
mod identity;
mod invocation;
#[doc(hidden)]
mod provided;

use std::fmt;
use std::time::Instant;

pub use bound::Spawnable;
pub(crate) use bound::{BoundHandlers, ErasedHandlers, WorkflowInner};
pub use convert::{argument, borrowing_argument, fits, result};
pub(crate) use convert::{decode, encode};
pub use identity::{attempt_key, callbacks, durable_attempt};
pub(crate) use provided::Fallback;
pub use provided::{BuiltIn, aws, call_provided, machine_arn};

use crate::definition::{Definition, State, Target, Task};
use crate::execution::{Attempt, ExecutionInfo};
use crate::position::Position;
use crate::{TaskError, Value};

/// One untyped handler for the Tasks of any workflow, as mocks and proxies need. It serves all that
/// are not built in or, as a [`fallback`](crate::Builder::fallback), those that have no `fn` line.
///
/// ```
/// use asl_runtime::{Handler, TaskContext, TaskError, Value, asl};
///
/// asl! {
///     mod ping = { "StartAt": "Ping", "States": {
///         "Ping": { "Type": "Task", "Resource": "ping", "End": true }
///     } };
/// }
///
/// struct NameTheState;
///
/// impl Handler for NameTheState {
///     async fn call(&self, _: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
///         Ok(cx.state().into())
///     }
/// }
///
/// #[tokio::main(flavor = "current_thread")]
/// async fn main() {
///     let workflow = ping::Workflow::with_handler(NameTheState);
///     assert_eq!(workflow.run(Value::NULL).await.unwrap(), "Ping");
/// }
/// ```
pub trait Handler: Send + Sync + 'static {
    /// Takes the Task's effective input and gives its whole result, envelope included. `cx` says
    /// which state and resource it is.
    ///
    /// That goes for a `.waitForTaskToken` Task too, unless the handler calls
    /// [`TaskContext::defer_to_callback`].
    fn call(
        &self,
        input: Value,
        cx: TaskContext<'_>,
    ) -> impl Future<Output = Result<Value, TaskError>> + Send;
}

impl<H: Handler> Handler for std::sync::Arc<H> {
    fn call(
        &self,
        input: Value,
        cx: TaskContext<'_>,
    ) -> impl Future<Output = Result<Value, TaskError>> + Send {
        H::call(self, input, cx)
    }
}

/// Makes a [`Handler`] stand in for a workflow's `Tasks`: `Workflow::builder(Untyped(handler))`.
#[derive(Clone, Debug)]
pub struct Untyped<H>(pub H);

/// What a handler can know about the attempt that it serves. `D` is the workflow's `Data`.
pub struct TaskContext<'a, D = ()> {
    attempt: Source<'a>,
    data: &'a D,
}

/// Who makes an attempt.
#[derive(Clone, Copy)]
enum Source<'a> {
    Driver(&'a Attempt),
    Typed(&'a dyn TypedAttempt),
}

/// An attempt in the typed code, which has no token, heartbeat or credentials.
pub(crate) trait TypedAttempt: Sync {
    fn definition(&self) -> &'static Definition;
    fn state(&self) -> &'static State;
    fn execution(&self) -> &ExecutionInfo;
    fn position(&self) -> Position;
    fn retries(&self) -> u32;
    fn deadline(&self) -> Option<tokio::time::Instant>;
}

impl<'a> Source<'a> {
    #[inline]
    fn driver(self) -> Option<&'a Attempt> {
        match self {
            Self::Driver(attempt) => Some(attempt),
            Self::Typed(_) => None,
        }
    }

    #[inline]
    fn definition(self) -> &'static Definition {
        match self {
            Self::Driver(attempt) => attempt.call.definition,
            Self::Typed(attempt) => attempt.definition(),
        }
    }

    #[inline]
    fn state(self) -> &'static State {
        match self {
            Self::Driver(attempt) => attempt.call.state,
            Self::Typed(attempt) => attempt.state(),
        }
    }

    #[inline]
    fn task(self) -> Option<&'static Task> {
        match self {
            Self::Driver(attempt) => Some(attempt.call.task),
            Self::Typed(attempt) => attempt.state().task(),
        }
    }

    #[inline]
    fn execution(self) -> &'a ExecutionInfo {
        match self {
            Self::Driver(attempt) => &attempt.execution,
            Self::Typed(attempt) => attempt.execution(),
        }
    }
}

impl<'a, D> TaskContext<'a, D> {
    #[inline]
    pub(crate) fn new(attempt: &'a Attempt, data: &'a D) -> Self {
        let attempt = Source::Driver(attempt);
        Self { attempt, data }
    }

    #[inline]
    pub(crate) fn typed(attempt: &'a dyn TypedAttempt, data: &'a D) -> Self {
        let attempt = Source::Typed(attempt);
        Self { attempt, data }
    }

    /// What the execution was started with, besides its input.
    pub fn data(&self) -> &'a D {
        self.data
    }

    /// The name of the workflow's module.
    pub fn workflow_name(&self) -> &'static str {
        self.attempt.definition().name
    }

    /// The execution's name: the one that it was given, or else a UUID.
    pub fn execution_name(&self) -> &'a str {
        self.attempt.execution().name()
    }

    /// The execution's `$$.Execution.Id`, which is shaped like an ARN.
    pub fn execution_arn(&self) -> String {
        let execution = self.attempt.execution();
        match &execution.extras().express_arn {
            Some(arn) => arn.to_string(),
            None => {
                (execution.location()).execution_id(self.workflow_name(), self.execution_name())
            }
        }
    }

    /// The Task state's name.
    pub fn state(&self) -> &'static str {
        self.attempt.state().name
    }

    /// The Task's `Resource`.
    pub fn resource(&self) -> &'static str {
        self.attempt.task().map_or("", |task| task.resource)
    }

    /// 1 at first, and one more for each retry of this state.
    pub fn attempt(&self) -> u32 {
        1 + match self.attempt {
            Source::Driver(attempt) => attempt.call.position.attempt,
            Source::Typed(attempt) => attempt.retries(),
        }
    }

    /// When this attempt times out, if it has a timeout.
    pub fn deadline(&self) -> Option<Instant> {
        let deadline = match self.attempt {
            Source::Driver(attempt) => attempt.deadline(),
            Source::Typed(attempt) => attempt.deadline(),
        };
        deadline.map(tokio::time::Instant::into_std)
    }

    /// The Task's `Credentials`, evaluated.
    pub fn credentials(&self) -> Option<&'a Value> {
        self.attempt.driver()?.call.credentials.as_ref()
    }

    /// The token of a `.waitForTaskToken` Task, or of a `.sync` Task whose input has it, for
    /// [`Callbacks`](crate::Callbacks).
    pub fn task_token(&self) -> Option<&'a str> {
        self.attempt.driver()?.call.token.as_deref()
    }

    /// Restarts the clock of the Task's `HeartbeatSeconds`.
    pub fn heartbeat(&self) {
        if let Some(attempt) = self.attempt.driver() {
            attempt.heartbeat();
        }
    }

    /// A key for services that drop repeated requests. It is the same for every retry, of this
    /// state or of one around it, and differs between execution names, visits, branches and items.
    /// A durable execution whose name retention has freed does not repeat its predecessor's keys.
    pub fn idempotency_key(&self) -> String {
        let visit = match self.attempt {
            Source::Driver(attempt) => attempt.call.position.visit(),
            Source::Typed(attempt) => attempt.position().visit(),
        };
        let extras = self.attempt.execution().extras_if_any();
        let incarnation = (extras.and_then(|extras| extras.incarnation.as_ref()))
            .map_or_else(String::new, |incarnation| format!("#{incarnation}"));
        format!(
            "{}/{}{incarnation}/{visit}/{}",
            self.workflow_name(),
            self.execution_name(),
            self.state()
        )
    }

    /// Makes a `.waitForTaskToken` Task wait for its callback, whatever a [`Handler`] returns as a
    /// success. A `_with_token` method need not call it.
    pub fn defer_to_callback(&self) {
        if let Some(attempt) = self.attempt.driver() {
            attempt.defer();
        }
    }
}

impl<D> Clone for TaskContext<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for TaskContext<'_, D> {}

impl<D> fmt::Debug for TaskContext<'_, D> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("TaskContext");
        fields
            .field("execution", &self.execution_name())
            .field("state", &self.state());
        fields
            .field("attempt", &self.attempt())
            .finish_non_exhaustive()
    }
}

/// Routes a Task to one of the handlers `H`, in an execution whose data is a `D`.
pub trait Dispatch<H, D>: Sized + 'static {
    /// Present if its executions start others, which may outlive any borrow.
    const SPAWNABLE: Option<Spawnable<Self, H, D>> = None;

    /// Whether it can take the place of a fallback handler.
    const IS_UNTYPED: bool = false;

    /// Calls the handler of the Task that `cx` is about.
    fn call<'a>(
        handlers: &'a H,
        input: Value,
        cx: TaskContext<'a, D>,
    ) -> impl Future<Output = Result<Value, TaskError>> + Send + 'a;
}

pub struct ByHandler;

impl<H: Handler, D: Send + Sync + 'static> Dispatch<Untyped<H>, D> for ByHandler {
    const SPAWNABLE: Option<Spawnable<Self, Untyped<H>, D>> = Some(Spawnable::NEW);
    const IS_UNTYPED: bool = true;

    fn call<'a>(
        handlers: &'a Untyped<H>,
        input: Value,
        cx: TaskContext<'a, D>,
    ) -> impl Future<Output = Result<Value, TaskError>> + Send + 'a {
        handlers.0.call(input, without_data(cx))
    }
}

/// The context for a machine that declares no `Data`.
pub fn without_data<D>(cx: TaskContext<'_, D>) -> TaskContext<'_> {
    TaskContext {
        attempt: cx.attempt,
        data: &(),
    }
}

/// The index of the method that the Task calls.
#[inline]
pub fn method<D>(cx: TaskContext<'_, D>) -> u32 {
    if let Some(Target::Method(index, _)) = cx.attempt.task().map(|task| &task.target) {
        *index
    } else {
        u32::MAX
    }
}

/// Whether the Task is one of `machine`'s, or of a machine that it can start.
pub fn belongs_to<D>(cx: TaskContext<'_, D>, machine: &Definition) -> bool {
    machine.includes(cx.attempt.definition())
}

/// What a `_with_token` method's success stands for.
pub fn deferred<D>(cx: TaskContext<'_, D>) -> Value {
    cx.defer_to_callback();
    Value::NULL
}

/// What no dispatch reaches: it has an arm for each Task that calls a method.
pub fn no_method() -> TaskError {
    TaskError::new(crate::failure::RUNTIME, "No method serves this Task.")
}
