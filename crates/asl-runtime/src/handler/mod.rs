//! What handlers see, and how generated code calls them.

#[doc(hidden)]
mod bound;

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use bound::Spawnable;
pub(crate) use bound::{BoundHandlers, ErasedHandlers, WorkflowInner};

use crate::budget::BYTES_PER_UNIT;
use crate::definition::{Definition, Service, State, Target, Task};
use crate::execution::{Attempt, ExecutionInfo};
use crate::failure::{INVALID_INPUT, INVALID_OUTPUT};
use crate::position::Position;
use crate::value::{self, Value};
use crate::{TaskError, arn, envelope};

/// One untyped handler for all the Tasks of any workflow, as mocks and proxies need.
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
        arn::execution_id(self.workflow_name(), self.execution_name())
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
    const DETACH: Option<Spawnable<Self, H, D>> = None;

    /// Calls the handler of the Task that `cx` is about.
    fn call<'a>(
        handlers: &'a H,
        input: Value,
        cx: TaskContext<'a, D>,
    ) -> impl Future<Output = Result<Value, TaskError>> + Send + 'a;
}

pub struct ByHandler;

impl<H: Handler, D: Send + Sync + 'static> Dispatch<Untyped<H>, D> for ByHandler {
    const DETACH: Option<Spawnable<Self, Untyped<H>, D>> = Some(Spawnable::NEW);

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

/// A method's argument.
#[inline]
pub fn argument<T: DeserializeOwned + 'static, D>(
    input: Value,
    cx: TaskContext<'_, D>,
) -> Result<T, TaskError> {
    let payload = if is_lambda(cx.attempt) {
        envelope::lambda_payload(&input).clone()
    } else {
        input
    };
    charge_conversion::<T>(&payload, cx.attempt);
    decode(payload).map_err(|error| {
        type_mismatch(
            INVALID_INPUT,
            cx.attempt,
            "input is no",
            type_name::<T>(),
            &error,
        )
    })
}

/// A method's argument that has a lifetime.
#[inline]
pub fn borrowing_argument<'a, T: Deserialize<'a>, D>(
    input: &'a Value,
    cx: TaskContext<'_, D>,
) -> Result<T, TaskError> {
    let payload = if is_lambda(cx.attempt) {
        envelope::lambda_payload(input)
    } else {
        input
    };
    charge_conversion::<()>(payload, cx.attempt);
    value::from_value(payload).map_err(|error| {
        type_mismatch(
            INVALID_INPUT,
            cx.attempt,
            "input is no",
            type_name::<T>(),
            &error,
        )
    })
}

/// The Task's result, given its method's.
#[inline]
pub fn result<T: Serialize + 'static, D>(
    output: T,
    cx: TaskContext<'_, D>,
) -> Result<Value, TaskError> {
    let output = encode(output).map_err(|error| {
        type_mismatch(
            INVALID_OUTPUT,
            cx.attempt,
            "result is no JSON from",
            type_name::<T>(),
            &error,
        )
    })?;
    charge_conversion::<T>(&output, cx.attempt);
    Ok(if is_lambda(cx.attempt) {
        envelope::lambda_result(output)
    } else {
        output
    })
}

/// What a `_with_token` method's success stands for.
pub fn deferred<D>(cx: TaskContext<'_, D>) -> Value {
    cx.defer_to_callback();
    Value::NULL
}

/// Whether a callback's output is a `T`.
pub fn fits<T: DeserializeOwned>(output: &Value) -> Result<(), (&'static str, value::Error)> {
    value::from_value::<T>(output)
        .map(drop)
        .map_err(|error| (type_name::<T>(), error))
}

/// What no dispatch reaches: it has an arm for each Task that calls a method.
pub fn no_method() -> TaskError {
    TaskError::new(crate::failure::RUNTIME, "No method serves this Task.")
}

/// Pays for turning `payload` into a `T`, or back.
#[inline]
fn charge_conversion<T: 'static>(payload: &Value, attempt: Source<'_>) {
    if TypeId::of::<T>() != TypeId::of::<Value>() {
        let budget = &attempt.execution().budget;
        budget.charge(payload.json_len() / BYTES_PER_UNIT);
    }
}

#[inline]
fn is_lambda(attempt: Source<'_>) -> bool {
    attempt
        .task()
        .is_some_and(|task| task.service == Service::LambdaInvoke)
}

#[cold]
fn type_mismatch(
    name: &str,
    attempt: Source<'_>,
    what: &str,
    rust_type: &str,
    error: &value::Error,
) -> TaskError {
    TaskError::new(
        name,
        format_args!(
            "In the state '{}', the task's {what} `{rust_type}`: {error}",
            attempt.state().name
        ),
    )
}

/// Like `from_value`, but a `Value` is moved rather than rebuilt.
#[inline]
pub(crate) fn decode<T: DeserializeOwned + 'static>(value: Value) -> Result<T, value::Error> {
    cast(value).or_else(|value| value::from_value(&value))
}

/// Like `to_value`, but a `Value` is moved rather than rebuilt.
#[inline]
pub(crate) fn encode<T: Serialize + 'static>(value: T) -> Result<Value, value::Error> {
    cast(value).or_else(|value| value::to_value(&value))
}

/// Succeeds if the two are one type, which the optimiser knows.
#[inline]
fn cast<T: 'static, U: 'static>(value: T) -> Result<U, T> {
    let mut slot = Some(value);
    let cast = (&mut slot as &mut dyn Any)
        .downcast_mut()
        .and_then(Option::take);
    cast.ok_or_else(|| slot.expect("only a cast takes the value"))
}
