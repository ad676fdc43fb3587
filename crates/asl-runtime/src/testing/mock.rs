//! What a mocked Task answers.

use std::any::type_name;
use std::fmt::{self, Display};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::declarations::Signature;
use super::{Recorder, json};
use crate::definition::{Definition, Pattern, Target, Task};
use crate::driver::Call;
use crate::error::failed;
use crate::execution::{Attempt, AttemptResult};
use crate::sync::{BoxFuture, lock};
use crate::{TaskError, Value, envelope, value};

type Function = dyn FnMut(&Value) -> Result<Value, TaskError> + Send;

/// Stands in for what a Task calls: its method, its child workflow or its callback.
///
/// So it sees what those would. For `lambda:invoke` it gets the `Payload`, and its result is put in
/// the envelope. For a child workflow it gets the `Input`, and its result or error is the child's.
/// For `.waitForTaskToken` its result is the callback's. [`raw`](Self::raw) turns all that off.
///
/// The constructors here take any JSON. For a mock with a handler's declared types, call the function
/// of its name in the workflow's module `mock`, as in `order::mock::charge(|payment| Ok(receipt))`.
///
/// ```
/// # use std::time::Duration;
/// # use asl_runtime::testing::Mock;
/// let flaky = Mock::throws("Busy", "try later")
///     .times(2)
///     .then(Mock::returns("done").after(Duration::from_secs(5)));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Mock {
    earlier: Vec<Answer>,
    last: Answer,
}

#[derive(Clone)]
pub(crate) struct Answer {
    /// Without one, it never answers.
    function: Option<Arc<Mutex<Function>>>,
    delay: Duration,
    raw: bool,
    times: Option<u64>,
    /// The only one that it may stand in for, if it is typed.
    method: Option<Method>,
}

/// A method of a machine's `Tasks`.
#[derive(Clone, Copy)]
pub(super) struct Method {
    pub machine: &'static Definition,
    pub index: u32,
    pub name: &'static str,
}

impl Mock {
    /// Succeeds with `output`.
    ///
    /// # Panics
    ///
    /// If `output` cannot be written as JSON.
    #[track_caller]
    pub fn returns(output: impl Serialize) -> Self {
        Self::fixed(Ok(json(&output)))
    }

    /// Fails with this error name and cause.
    pub fn throws(name: impl Into<String>, cause: impl Display) -> Self {
        Self::fixed(Err(TaskError::new(name, cause)))
    }

    /// Computes each answer from the input. A panic in `function`, such as a failed assertion,
    /// fails the test.
    ///
    /// # Panics
    ///
    /// The run does, if an input is no `I`.
    pub fn from_fn<I: DeserializeOwned, O: Serialize>(
        mut function: impl FnMut(I) -> Result<O, TaskError> + Send + 'static,
    ) -> Self {
        let function = move |input: &Value| {
            let argument = expect_input(Some(value::from_value(input)), input);
            function(argument).map(|output| json(&output))
        };
        Self::of_function(function, None)
    }

    /// Never answers, so that a timeout does.
    pub fn never() -> Self {
        Self {
            earlier: Vec::new(),
            last: Answer::NEVER,
        }
    }

    /// Makes the latest answer take this long, in virtual time. It sends no heartbeats meanwhile.
    pub fn after(mut self, delay: Duration) -> Self {
        self.last.delay = delay;
        self
    }

    /// Has the latest answer serve this many calls. Otherwise the last of a sequence serves all
    /// that are left, and each other serves one. A call past the end fails the test.
    ///
    /// A state's calls are counted through retries, iterations and visits.
    pub fn times(mut self, calls: u64) -> Self {
        self.last.times = Some(calls);
        self
    }

    /// Has `next` answer once this mock has.
    pub fn then(mut self, next: Self) -> Self {
        self.last.times.get_or_insert(1);
        self.earlier.push(self.last);
        self.earlier.extend(next.earlier);
        Self {
            earlier: self.earlier,
            last: next.last,
        }
    }

    /// Has every answer so far take the Task's whole effective input, and give its whole result or
    /// its very error, with no envelope taken off or put on.
    pub fn raw(mut self) -> Self {
        for answer in self.earlier.iter_mut().chain([&mut self.last]) {
            answer.raw = true;
        }
        self
    }

    /// What it gives for the call with this number, from 0, for `asl run`.
    #[doc(hidden)]
    pub fn __result(&self, call: u64, input: &Value) -> Option<Result<Value, TaskError>> {
        Some(lock(self.answer(call)?.function.as_ref()?)(input))
    }

    pub(super) fn fixed(result: Result<Value, TaskError>) -> Self {
        Self::of_function(move |_| result.clone(), None)
    }

    pub(super) fn of_function(
        function: impl FnMut(&Value) -> Result<Value, TaskError> + Send + 'static,
        method: Option<Method>,
    ) -> Self {
        let function: Arc<Mutex<Function>> = Arc::new(Mutex::new(function));
        let last = Answer {
            function: Some(function),
            method,
            ..Answer::NEVER
        };
        Self {
            earlier: Vec::new(),
            last,
        }
    }

    /// The methods that its typed answers stand in for.
    pub(super) fn methods(&self) -> impl Iterator<Item = Method> {
        self.earlier
            .iter()
            .chain([&self.last])
            .filter_map(|answer| answer.method)
    }

    /// The answer to the call with this number, from 0.
    pub(super) fn answer(&self, mut call: u64) -> Option<&Answer> {
        self.earlier.iter().chain([&self.last]).find(|answer| {
            let later = answer.times.and_then(|times| call.checked_sub(times));
            call = later.unwrap_or(call);
            later.is_none()
        })
    }
}

impl Answer {
    pub(super) const NEVER: Self = Self {
        function: None,
        delay: Duration::ZERO,
        raw: false,
        times: None,
        method: None,
    };

    /// Serves an attempt, under its timeouts.
    pub(super) fn serve(
        self,
        attempt: Attempt,
        recorder: Recorder,
    ) -> BoxFuture<'static, AttemptResult> {
        Box::pin(async move {
            attempt
                .supervise(pin!(self.give(&attempt, &recorder)))
                .await
        })
    }

    async fn give(&self, attempt: &Attempt, recorder: &Recorder) -> Result<Value, TaskError> {
        let (call, execution) = (&attempt.call, &attempt.execution);
        let Some(function) = &self.function else {
            return std::future::pending().await;
        };
        let started = execution.now();
        let child = match call.task.target {
            Target::Workflow(definition) if !self.raw => {
                Some(attempt.child(definition).map_err(TaskError)?)
            }
            _ => None,
        };
        let input = if self.raw {
            call.input.clone()
        } else {
            argument(call.task, &call.input)
        };
        let Some(result) = recorder.catch_panic(|| {
            let result = lock(function)(&input);
            if let Some(signature) = recorder.signature(call).filter(|_| self.method.is_none()) {
                self.check(call, &signature, &result);
            }
            result
        }) else {
            return std::future::pending().await;
        };
        if !self.delay.is_zero() {
            tokio::time::sleep(self.delay).await;
        }
        match child {
            _ if self.raw || call.task.pattern == Pattern::Token => result,
            Some(child) if child.is_awaited() => {
                let outcome = result.map_err(|error| failed(error.0));
                child
                    .ended(started, execution.now(), &outcome)
                    .map_err(TaskError)
            }
            Some(child) => Ok(child.started(started)),
            None => result.map(|output| wrap(call, output)),
        }
    }

    /// Panics unless the Task's real handler could have taken this call and given `result`.
    fn check(&self, call: &Call, signature: &Signature, result: &Result<Value, TaskError>) {
        let is_callback = call.task.pattern == Pattern::Token;
        let is_wrapped = self.raw && call.task.service.is_lambda_invoke() && !is_callback;
        let verdict = signature
            .check_input(&argument(call.task, &call.input))
            .and_then(|()| match result {
                Ok(output) if is_wrapped => {
                    let payload = output
                        .get("Payload")
                        .ok_or_else(|| format!("gave {output}, which has no `Payload`"))?;
                    signature.check_result(Ok(payload), false)
                }
                result => signature.check_result(result.as_ref(), is_callback),
            });
        if let Err(mistake) = verdict {
            panic!("the mock of `{}` {mistake}", call.state.name);
        }
    }
}

/// A mock's argument, given what came of reading `input`.
///
/// # Panics
///
/// If that failed.
pub fn expect_input<T>(read: Option<Result<T, value::Error>>, input: &Value) -> T {
    let read = read.expect("a handler's input is `Deserialize`, or its workflow does not compile");
    read.unwrap_or_else(|error| {
        panic!(
            "the mock's input {input} is no `{}`: {error}",
            type_name::<T>()
        )
    })
}

/// What a Task's method or child workflow gets of its effective input.
pub(super) fn argument(task: &Task, input: &Value) -> Value {
    match task.target {
        Target::Workflow(_) => crate::child::input(input).unwrap_or_else(|_| input.clone()),
        _ if task.service.is_lambda_invoke() => envelope::lambda_payload(input).clone(),
        _ => input.clone(),
    }
}

fn wrap(call: &Call, output: Value) -> Value {
    if call.task.service.is_lambda_invoke() {
        envelope::lambda_result(output)
    } else {
        output
    }
}

impl fmt::Debug for Mock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Mock").finish_non_exhaustive()
    }
}
