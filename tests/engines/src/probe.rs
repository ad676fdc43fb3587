//! One handler for every test workflow, which tells the test what it is doing.

use std::sync::Arc;
use std::time::Duration;

use asl_runtime::__private::durable_attempt;
use asl_runtime::__private::engine::DurableAttempt;
use asl_runtime::{Handler, TaskContext, TaskError, Value};
use tokio::sync::watch;

/// Answers by the Task's `Resource`, and keeps notes.
#[derive(Clone, Debug, Default)]
pub struct Probe(Arc<watch::Sender<Vec<(&'static str, String)>>>);

impl Probe {
    /// The notes on `topic` so far.
    pub fn notes(&self, topic: &str) -> Vec<String> {
        let notes = self.0.borrow();
        let on_topic = notes.iter().filter(|note| note.0 == topic);
        on_topic.map(|note| note.1.clone()).collect()
    }

    /// Waits until there are `count` notes on `topic`, and gives the last of those.
    pub async fn note(&self, topic: &str, count: usize) -> String {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(note) = self.notes(topic).into_iter().nth(count - 1) {
                return note;
            }
            _ = changes.changed().await;
        }
    }

    fn write(&self, topic: &'static str, text: impl Into<String>) {
        self.0.send_modify(|notes| notes.push((topic, text.into())));
    }
}

impl Handler for Probe {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        self.write("called", cx.idempotency_key());
        let number = input.as_u64().unwrap_or_default();
        match cx.resource() {
            "double" => Ok((number * 2).into()),
            "slowly-double" => {
                tokio::time::sleep(Duration::from_millis(500)).await;
                Ok((number * 2).into())
            }
            "key" => Ok(cx.idempotency_key().into()),
            "show" => {
                self.write("shown", input.as_str().unwrap_or_default());
                Ok(Value::NULL)
            }
            "flaky" if cx.attempt() < 2 => Err(TaskError::new("Flaky", "try again")),
            "flaky" => Ok(input),
            "decline" => Err(TaskError::new("Declined", "no funds")),
            "fill" => Ok("x".repeat(number.try_into()?).into()),
            "measure" => Ok(input.to_string().len().into()),
            "beat" => {
                for _ in 0..number * 4 {
                    cx.heartbeat();
                    tokio::time::sleep(Duration::from_millis(250)).await;
                }
                Ok(input)
            }
            "hang" => {
                let _guard = NoteWhenDropped(self);
                self.write("hanging", cx.execution_name());
                std::future::pending().await
            }
            "arn:aws:states:::batch:submitJob.sync" => {
                let attempt = durable_attempt(cx).ok_or("not durable")?;
                let _guard = NoteJobsFate(self, attempt);
                self.write("job", if attempt.is_repeat { "found" } else { "new" });
                std::future::pending().await
            }
            _ => {
                self.write("token", cx.task_token().ok_or("no token")?);
                cx.defer_to_callback();
                Ok(Value::NULL)
            }
        }
    }
}

struct NoteWhenDropped<'a>(&'a Probe);

impl Drop for NoteWhenDropped<'_> {
    fn drop(&mut self) {
        self.0.write("dropped", "");
    }
}

/// Notes what a built-in `.sync` Task would do with its job when it is dropped.
struct NoteJobsFate<'a>(&'a Probe, &'a DurableAttempt);

impl Drop for NoteJobsFate<'_> {
    fn drop(&mut self) {
        let is_stopped = self.1.cancellation.is_cancelled();
        self.0
            .write("job", if is_stopped { "stopped" } else { "left" });
    }
}
