//! What a mocked Task answers.

use std::any::type_name;
use std::fmt::{self, Display};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Probe, json};
use crate::definition::{Pattern, Service, Target, Task};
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
        Self::new(Some(Arc::new(Mutex::new(move |input: &Value| {
            let typed = value::from_value(input).unwrap_or_else(|error| {
                panic!(
                    "the mock's input {input} is no `{}`: {error}",
                    type_name::<I>()
                )
            });
            function(typed).map(|output| json(&output))
        }))))
    }

    /// Never answers, so that a timeout does.
    pub fn never() -> Self {
        Self::new(None)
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

    pub(super) fn fixed(result: Result<Value, TaskError>) -> Self {
        Self::new(Some(Arc::new(Mutex::new(move |_: &Value| result.clone()))))
    }

    /// The answer to the call with this number, from 0.
    pub(super) fn answer(&self, mut call: u64) -> Option<&Answer> {
        self.earlier.iter().chain([&self.last]).find(|answer| {
            let later = answer.times.and_then(|times| call.checked_sub(times));
            call = later.unwrap_or(call);
            later.is_none()
        })
    }

    fn new(function: Option<Arc<Mutex<Function>>>) -> Self {
        Self {
            earlier: Vec::new(),
            last: Answer {
                function,
                delay: Duration::ZERO,
                raw: false,
                times: None,
            },
        }
    }
}

impl Answer {
    pub(super) const NEVER: Self = Self {
        function: None,
        delay: Duration::ZERO,
        raw: false,
        times: None,
    };

    /// Serves an attempt, under its timeouts.
    pub(super) fn serve(self, attempt: Attempt, probe: Probe) -> BoxFuture<'static, AttemptResult> {
        Box::pin(async move { attempt.supervise(pin!(self.give(&attempt, &probe))).await })
    }

    async fn give(&self, attempt: &Attempt, probe: &Probe) -> Result<Value, TaskError> {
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
        let Some(result) = probe.guard(|| lock(function)(&input)) else {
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
}

/// What a Task's method or child workflow gets of its effective input.
pub(super) fn argument(task: &Task, input: &Value) -> Value {
    match task.target {
        Target::Workflow(_) => crate::child::input(input).unwrap_or_else(|_| input.clone()),
        Target::Method(..) if task.service == Service::LambdaInvoke => {
            envelope::lambda_payload(input).clone()
        }
        Target::Method(..) => input.clone(),
    }
}

fn wrap(call: &Call, output: Value) -> Value {
    if call.task.service == Service::LambdaInvoke {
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
