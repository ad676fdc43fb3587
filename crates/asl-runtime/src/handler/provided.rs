//! The Tasks that no method of `Tasks` serves: built-in integrations, and the fallback handler's.

use std::any::Any;
use std::pin::pin;

use super::{Handler, TaskContext};
use crate::definition::Target;
use crate::execution::{Attempt, AttemptResult};
use crate::failure::RUNTIME;
use crate::sync::BoxFuture;
use crate::{TaskError, Value};

type Reply<'a> = BoxFuture<'a, Result<Value, TaskError>>;

/// What [`Target::BuiltIn`] holds.
pub type BuiltIn = for<'a> fn(Value, TaskContext<'a>) -> Reply<'a>;

/// A [`Handler`] with its type erased.
pub(crate) struct Fallback(Box<dyn ErasedHandler>);

trait ErasedHandler: Send + Sync {
    fn call<'a>(&'a self, input: Value, cx: TaskContext<'a>) -> Reply<'a>;
}

impl<H: Handler> ErasedHandler for H {
    fn call<'a>(&'a self, input: Value, cx: TaskContext<'a>) -> Reply<'a> {
        Box::pin(Handler::call(self, input, cx))
    }
}

impl Fallback {
    pub fn new(handler: impl Handler) -> Self {
        Self(Box::new(handler))
    }
}

/// Whether the attempt is one for [`serve`], rather than for the workflow's handlers. Without a
/// fallback those are one untyped handler, which takes its place.
#[inline]
pub(super) fn is_provided(attempt: &Attempt) -> bool {
    match attempt.call.task.target {
        Target::BuiltIn(..) => true,
        Target::Fallback(_) => attempt.execution.options.fallback.is_some(),
        Target::Method(..) | Target::Workflow(_) => false,
    }
}

pub(super) fn serve(mut attempt: Attempt) -> BoxFuture<'static, AttemptResult> {
    Box::pin(async move {
        let input = std::mem::take(&mut attempt.call.input);
        let work = pin!(call_provided(input, TaskContext::new(&attempt, &())));
        attempt.supervise(work).await
    })
}

/// Calls the Task's built-in integration, or else the fallback handler.
pub async fn call_provided(input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
    if let Some(Target::BuiltIn(call, _)) = cx.attempt.task().map(|task| &task.target)
        && let Some(call) = call.downcast_ref::<BuiltIn>()
    {
        return call(input, cx).await;
    }
    let fallback = cx.attempt.execution().options.fallback.as_ref();
    match fallback.and_then(|it| it.downcast_ref::<Fallback>()) {
        Some(Fallback(handler)) => handler.call(input, cx).await,
        None => Err(TaskError::new(RUNTIME, "No handler serves this Task.")),
    }
}

/// What the workflow's builder was given for its built-in integrations.
pub fn aws<D>(cx: TaskContext<'_, D>) -> Option<&(dyn Any + Send + Sync)> {
    cx.attempt.execution().options.aws.as_deref()
}

/// The `$$.StateMachine.Id` of the Task's machine.
pub fn machine_arn<D>(cx: TaskContext<'_, D>) -> String {
    (cx.attempt.execution().location()).machine_id(cx.workflow_name())
}
