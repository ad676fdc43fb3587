//! Answering `.waitForTaskToken` Tasks.

use std::collections::HashMap;
use std::error::Error;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Poll, Waker};

use ecow::EcoString;
use serde::Serialize;
use tokio::time::Instant;

use crate::definition::Task;
use crate::failure::Failure;
use crate::sync::{BoxFuture, lock};
use crate::{TaskError, Value, value};

/// Succeeds, fails or heartbeats a `.waitForTaskToken` Task by its token, from anywhere.
///
/// Clones share their tokens. Make one first if handlers need it, and give it to any number of
/// workflows with [`Builder::callbacks`](crate::Builder::callbacks). An answer that arrives before
/// the Task's handler has returned is kept. The methods are `async` because a durable engine
/// stores an answer before it acknowledges it.
///
/// ```
/// use asl_runtime::{Callbacks, TaskContext, TaskError, Value, asl};
///
/// asl! {
///     mod review = { "StartAt": "Ask", "States": {
///         "Ask": { "Type": "Task", "Resource": "ask.waitForTaskToken", "End": true }
///     } };
/// }
///
/// struct Reviewer(Callbacks);
///
/// impl review::Tasks for Reviewer {
///     async fn ask_with_token(&self, _: Value, cx: TaskContext<'_>) -> Result<(), TaskError> {
///         let (callbacks, token) = (self.0.clone(), cx.task_token().unwrap().to_owned());
///         tokio::spawn(async move { callbacks.succeed(&token, "approved").await });
///         Ok(())
///     }
/// }
///
/// #[tokio::main(flavor = "current_thread")]
/// async fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let callbacks = Callbacks::new();
///     let builder = review::Workflow::builder(Reviewer(callbacks.clone()));
///     let workflow = builder.callbacks(callbacks).build()?;
///     assert_eq!(workflow.run(Value::NULL).await?, "approved");
///     Ok(())
/// }
/// ```
#[derive(Clone, Default)]
pub struct Callbacks(Arc<Registry>);

#[derive(Default)]
struct Registry {
    open: Mutex<HashMap<EcoString, Arc<Mutex<CallbackState>>>>,
    engines: Mutex<Vec<Weak<dyn TokenSink>>>,
}

/// Why an answer was not taken.
#[derive(Debug)]
#[non_exhaustive]
pub enum CallbackError {
    /// No Task waits with this token: none ever had it, or it was answered, timed out or stopped.
    UnknownToken,
    /// The output cannot be written as JSON.
    InvalidOutput(value::Error),
    /// The durable engine could not record the answer, as when nothing serves the execution's
    /// definition. The token is as it was.
    Engine(Box<dyn Error + Send + Sync>),
    /// The output does not fit the type declared for the Task, for this reason. The token can
    /// still be answered.
    WrongType(String),
}

#[doc(hidden)]
#[derive(Clone)]
pub enum Answer {
    Result(Result<Value, Failure>),
    Heartbeat,
}

/// A durable engine, which is offered the answers that no embedded execution waits for.
#[doc(hidden)]
pub trait TokenSink: Send + Sync {
    fn answer<'a>(
        &'a self,
        token: &'a str,
        answer: Answer,
    ) -> BoxFuture<'a, Result<(), CallbackError>>;
}

impl Callbacks {
    /// A handle with no tokens yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the Task `output` as its result.
    pub fn succeed<'a, T: Serialize>(
        &'a self,
        token: &'a str,
        output: T,
    ) -> impl Future<Output = Result<(), CallbackError>> + Send + use<'a, T> {
        let output = value::to_value(&output).map_err(CallbackError::InvalidOutput);
        async move { self.answer(token, Answer::Result(Ok(output?))).await }
    }

    /// Fails the Task with `error`, which its `Retry` and `Catch` see.
    pub async fn fail(&self, token: &str, error: TaskError) -> Result<(), CallbackError> {
        self.answer(token, Answer::Result(Err(error.0))).await
    }

    /// Restarts the clock of the Task's `HeartbeatSeconds`.
    pub async fn heartbeat(&self, token: &str) -> Result<(), CallbackError> {
        self.answer(token, Answer::Heartbeat).await
    }

    async fn answer(&self, token: &str, answer: Answer) -> Result<(), CallbackError> {
        let state = lock(&self.0.open).get(token).cloned();
        if let Some(state) = state {
            return deliver(&state, answer);
        }
        let engines: Vec<_> = lock(&self.0.engines)
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        // An engine that fails may have had the token, but so may a later one.
        let mut refusal = CallbackError::UnknownToken;
        for engine in engines {
            match engine.answer(token, answer.clone()).await {
                Ok(()) => return Ok(()),
                Err(CallbackError::UnknownToken) => {}
                Err(error) => refusal = error,
            }
        }
        Err(refusal)
    }
}

/// Offers `engine` the answers of `callbacks`, for as long as it lives.
pub fn attach(callbacks: &Callbacks, engine: Weak<dyn TokenSink>) {
    let mut engines = lock(&callbacks.0.engines);
    engines.retain(|known| known.strong_count() > 0 && !known.ptr_eq(&engine));
    engines.push(engine);
}

#[derive(Default)]
struct CallbackState {
    /// Whether it has had its answer, or wants none any more.
    closed: bool,
    task: Option<&'static Task>,
    answer: Option<Result<Value, Failure>>,
    last_heartbeat: Option<Instant>,
    waker: Option<Waker>,
}

fn deliver(state: &Mutex<CallbackState>, answer: Answer) -> Result<(), CallbackError> {
    let task = Some(lock(state))
        .filter(|it| !it.closed)
        .and_then(|it| it.task);
    // It runs the user's `Deserialize`, so the lock is not held.
    if let (Some(task), Answer::Result(Ok(output))) = (task, &answer) {
        task.check_output(output)
            .map_err(CallbackError::WrongType)?;
    }
    let mut state = lock(state);
    match answer {
        _ if state.closed => return Err(CallbackError::UnknownToken),
        Answer::Heartbeat => state.last_heartbeat = Some(Instant::now()),
        Answer::Result(result) => {
            state.closed = true;
            state.answer = Some(result);
            let waker = state.waker.take();
            drop(state);
            waker.into_iter().for_each(Waker::wake);
        }
    }
    Ok(())
}

/// Receives an attempt's heartbeats and the answer to its token. Dropping it revokes the token.
#[derive(Default)]
pub(crate) struct CallbackReceiver {
    state: Arc<Mutex<CallbackState>>,
    entry: Option<(Callbacks, EcoString)>,
    relay: Option<Box<dyn Fn() + Send + Sync>>,
}

impl CallbackReceiver {
    pub fn open(callbacks: &Callbacks, token: EcoString, task: &'static Task) -> Self {
        let state = Arc::new(Mutex::new(CallbackState {
            task: Some(task),
            ..CallbackState::default()
        }));
        lock(&callbacks.0.open).insert(token.clone(), state.clone());
        Self {
            state,
            entry: Some((callbacks.clone(), token)),
            relay: None,
        }
    }

    /// One without a token, which also tells an engine of each heartbeat.
    pub fn relaying(relay: Box<dyn Fn() + Send + Sync>) -> Self {
        Self {
            state: Arc::default(),
            entry: None,
            relay: Some(relay),
        }
    }

    pub fn has_token(&self) -> bool {
        self.entry.is_some()
    }

    pub fn heartbeat(&self) {
        _ = deliver(&self.state, Answer::Heartbeat);
        if let Some(relay) = &self.relay {
            relay();
        }
    }

    pub fn last_heartbeat(&self) -> Option<Instant> {
        lock(&self.state).last_heartbeat
    }

    pub fn poll_answer(&self, waker: &Waker) -> Poll<Result<Value, Failure>> {
        let mut state = lock(&self.state);
        state.waker = Some(waker.clone());
        state.answer.take().map_or(Poll::Pending, Poll::Ready)
    }

    /// Refuses answers from now on, and returns one that was already acknowledged to its sender.
    pub fn close(&self) -> Option<Result<Value, Failure>> {
        let mut state = lock(&self.state);
        state.closed = true;
        state.answer.take()
    }
}

impl Drop for CallbackReceiver {
    fn drop(&mut self) {
        if let Some((callbacks, token)) = &self.entry {
            lock(&callbacks.0.open).remove(token);
            self.close();
        }
    }
}

impl fmt::Debug for Callbacks {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Callbacks")
            .field("open", &lock(&self.0.open).len())
            .finish()
    }
}

impl fmt::Display for CallbackError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Engine(error) => {
                return write!(
                    formatter,
                    "the engine could not record the callback: {error}"
                );
            }
            Self::WrongType(fault) => return write!(formatter, "the {fault}"),
            Self::UnknownToken => {
                "no task waits with this token: it is unknown, or the task has ended"
            }
            Self::InvalidOutput(_) => "the callback's output cannot be written as JSON",
        })
    }
}

impl Error for CallbackError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::UnknownToken | Self::WrongType(_) => None,
            Self::InvalidOutput(error) => Some(error),
            Self::Engine(error) => Some(&**error),
        }
    }
}
