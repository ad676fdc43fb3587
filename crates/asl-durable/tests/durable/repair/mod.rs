//! Cancels, redrives from a state, moves, earlier versions, refused answers and crashing handlers.

mod cancels;
mod children;
#[cfg(unix)]
mod crashes;
mod earlier;
mod midway;
mod moves;
mod redrives;
mod sequences;

use std::fmt::Debug;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use asl_durable::{Error, Handle};
use asl_runtime::{ExecutionError, Handler, TaskContext, TaskError, Value};

/// Gives back its input, except for a few resources. It notes `position/state` of each call.
#[derive(Clone, Default)]
struct Clerk {
    calls: Arc<Mutex<Vec<String>>>,
    tokens: Arc<Mutex<Vec<String>>>,
}

impl Clerk {
    fn calls(&self) -> Vec<String> {
        self.calls.lock().unwrap().clone()
    }

    /// Waits for the `count`th token.
    async fn token(&self, count: usize) -> String {
        until(async || self.tokens.lock().unwrap().len() >= count).await;
        self.tokens.lock().unwrap()[count - 1].clone()
    }
}

impl Handler for Clerk {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let key = cx.idempotency_key();
        let place = key.splitn(3, '/').last().unwrap();
        self.calls.lock().unwrap().push(place.to_owned());
        if let Some(token) = cx.task_token() {
            self.tokens.lock().unwrap().push(token.to_owned());
            cx.defer_to_callback();
        }
        match cx.resource() {
            "hang" | "hang.waitForTaskToken" | "arn:aws:states:::batch:submitJob.sync" => {
                std::future::pending().await
            }
            "fail" => Err(TaskError::new("Broken", "")),
            _ => Ok(input),
        }
    }
}

/// Polls in real time, while a paused clock stands still.
async fn until(condition: impl AsyncFn() -> bool) {
    for _ in 0..30_000 {
        if condition().await {
            return;
        }
        let pause = || std::thread::sleep(Duration::from_millis(4));
        tokio::task::spawn_blocking(pause).await.unwrap();
    }
    panic!("it never happened");
}

async fn failure(execution: &Handle<Value>) -> ExecutionError {
    match execution.result().await {
        Err(Error::Execution(error)) => error,
        other => panic!("the execution gave {other:?}"),
    }
}

#[track_caller]
fn assert_refused(result: Result<impl Debug, Error>, words: &str) {
    match result {
        Err(Error::Refused(why)) => assert!(why.contains(words), "{why}"),
        other => panic!("it gave {other:?}"),
    }
}

/// The details of the latest event of a type such as `ExecutionMoved`.
async fn details(execution: &Handle<Value>, kind: &str) -> Value {
    let history = execution.history().await.unwrap();
    let event = history.iter().rfind(|event| event["type"] == kind).unwrap();
    event[&*format!("e{}EventDetails", &kind[1..])].clone()
}
