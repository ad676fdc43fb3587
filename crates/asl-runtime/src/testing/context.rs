//! A `TaskContext` for calling a handler directly.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;

use super::{json, names};
use crate::callbacks::CallbackReceiver;
use crate::definition::Amount;
use crate::driver::Call;
use crate::execution::{Attempt, ExecutionInfo, Extras};
use crate::position::Position;
use crate::{Machine, TaskContext, Value};

/// Builds the [`TaskContext`] with which a unit test calls a handler, with no execution around it.
///
/// ```
/// use asl_runtime::testing::TestContext;
/// use asl_runtime::{TaskContext, TaskError, asl};
///
/// asl! {
///     mod pay = { "StartAt": "Charge", "States": {
///         "Charge": { "Type": "Task", "Resource": "charge", "End": true }
///     } };
///     fn charge(u32) -> String;
/// }
///
/// struct Bank;
///
/// impl pay::Tasks for Bank {
///     async fn charge(&self, cents: u32, cx: TaskContext<'_>) -> Result<String, TaskError> {
///         Ok(format!("{cents} on attempt {}", cx.attempt()))
///     }
/// }
///
/// #[tokio::main(flavor = "current_thread")]
/// async fn main() {
///     let context = TestContext::new::<pay::Machine>("Charge").attempt(2);
///     let receipt = pay::Tasks::charge(&Bank, 250, context.get()).await;
///     assert_eq!(receipt.unwrap(), "250 on attempt 2");
/// }
/// ```
#[must_use]
pub struct TestContext<D = ()> {
    attempt: Attempt,
    heartbeats: Arc<AtomicUsize>,
    data: D,
}

impl TestContext {
    /// The first attempt of the Task named `state`, in an execution named `test`.
    ///
    /// It has the Task's timeout unless that is computed, and the token `test-token` if the Task has
    /// one. The Task is named as for [`Test::mock`](super::Test::mock).
    ///
    /// # Panics
    ///
    /// If the machine `M` has no such Task.
    #[track_caller]
    pub fn new<M: Machine>(state: &str) -> Self {
        let names::TaskRef {
            definition,
            state,
            task,
        } = names::task(M::definition(), state);
        let timeout = match task.timeout {
            Amount::Fixed(seconds) => Some(seconds),
            Amount::Unset => definition
                .dialect
                .default_timeout_seconds(task.is_long_running()),
            Amount::Computed(_) => None,
        };
        let call = Call {
            definition,
            state,
            task,
            position: Position {
                step: 1,
                ..Position::default()
            },
            input: Value::NULL,
            timeout_seconds: timeout.and_then(|it| it.try_into().ok()),
            heartbeat_seconds: None,
            credentials: None,
            token: task.has_token.then(|| "test-token".into()),
        };
        let heartbeats = Arc::new(AtomicUsize::new(0));
        let counter = heartbeats.clone();
        let receiver = CallbackReceiver::relaying(Box::new(move || {
            _ = counter.fetch_add(1, Ordering::Relaxed);
        }));
        Self {
            attempt: Attempt::new(call, execution_named("test"), Some(Box::new(receiver))),
            heartbeats,
            data: (),
        }
    }
}

impl<D> TestContext<D> {
    /// Gives it the workflow's `Data`.
    pub fn data<T>(self, data: T) -> TestContext<T> {
        TestContext {
            attempt: self.attempt,
            heartbeats: self.heartbeats,
            data,
        }
    }

    /// Names the execution, which changes the idempotency key too.
    pub fn execution_name(mut self, name: &str) -> Self {
        self.attempt.execution = execution_named(name);
        self
    }

    /// Sets which attempt it is, counting from 1.
    ///
    /// # Panics
    ///
    /// If `attempt` is 0.
    #[track_caller]
    pub fn attempt(mut self, attempt: u32) -> Self {
        assert!(attempt > 0, "attempts count from 1");
        self.attempt.call.position.attempt = attempt - 1;
        self
    }

    /// Puts the deadline this many seconds after the handler first asks for it.
    pub fn timeout_seconds(mut self, seconds: u32) -> Self {
        self.attempt.call.timeout_seconds = Some(seconds);
        self
    }

    /// Sets the task token.
    pub fn task_token(mut self, token: &str) -> Self {
        self.attempt.call.token = Some(token.into());
        self
    }

    /// Sets the Task's `Credentials`, as they would be evaluated.
    ///
    /// # Panics
    ///
    /// If they cannot be written as JSON.
    #[track_caller]
    pub fn credentials(mut self, credentials: impl Serialize) -> Self {
        self.attempt.call.credentials = Some(json(&credentials));
        self
    }

    /// The context to pass to the handler.
    pub fn get(&self) -> TaskContext<'_, D> {
        TaskContext::new(&self.attempt, &self.data)
    }

    /// How many heartbeats handlers have sent through it.
    pub fn heartbeats(&self) -> usize {
        self.heartbeats.load(Ordering::Relaxed)
    }
}

fn execution_named(name: &str) -> Arc<ExecutionInfo> {
    let extras = Extras {
        name: ecow::EcoString::from(name).into(),
        ..Extras::default()
    };
    ExecutionInfo::new(Arc::default(), Some(Box::new(extras)))
}

impl<D> fmt::Debug for TestContext<D> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("TestContext")
            .field(&self.get())
            .finish()
    }
}
