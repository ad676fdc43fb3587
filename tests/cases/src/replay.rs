//! A handler that answers each call from a run's recorded outcomes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use asl_runtime::value::View;
use asl_runtime::{Handler, TaskContext, TaskError, Value};

use crate::case::Run;

const NO_ENTRY: &str = "the case has no entry for this call";

#[derive(Clone)]
pub struct Replay(Arc<Mutex<Script>>);

struct Script {
    unused: HashMap<String, Vec<Value>>,
    /// The first call that had no entry.
    unanswered: Option<String>,
}

impl Replay {
    pub fn new(run: &Run) -> Self {
        Self(Arc::new(Mutex::new(Script {
            unused: run.tasks.clone(),
            unanswered: None,
        })))
    }

    pub fn unanswered(&self) -> Option<String> {
        self.0.lock().unwrap().unanswered.clone()
    }

    /// The outcome of the first entry whose recorded input `fits`, or else of one that has none.
    pub async fn answer(
        &self,
        state: &str,
        fits: impl Fn(&Value) -> bool,
    ) -> Result<Value, TaskError> {
        let entry = self.take(state, fits);
        let entry = entry.ok_or_else(|| TaskError::new("States.Runtime", NO_ENTRY))?;
        if let Some(error) = entry.get("throw") {
            let text = |key: &str| error[key].as_str().map(str::to_owned);
            return Err(TaskError::from_parts(text("error"), text("cause")));
        }
        if entry["hang"].as_bool() == Some(true) {
            std::future::pending::<()>().await;
        }
        Ok(entry["return"].clone())
    }

    fn take(&self, state: &str, fits: impl Fn(&Value) -> bool) -> Option<Value> {
        let mut script = self.0.lock().unwrap();
        let entries = script.unused.entry(state.to_owned()).or_default();
        let by_input = (entries.iter()).position(|entry| entry.get("input").is_some_and(&fits));
        let position = by_input.or_else(|| {
            entries
                .iter()
                .position(|entry| entry.get("input").is_none())
        })?;
        Some(entries.remove(position))
    }
}

impl Handler for Replay {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let result = self
            .answer(cx.state(), |pattern| matches(pattern, &input))
            .await;
        if result
            .as_ref()
            .is_err_and(|error| error.cause() == Some(NO_ENTRY))
        {
            let call = format!("{} was called with {input}", cx.state());
            self.0.lock().unwrap().unanswered.get_or_insert(call);
        }
        result
    }
}

pub fn matches(pattern: &Value, value: &Value) -> bool {
    match (pattern["$any"].as_str(), pattern.view(), value.view()) {
        (Some("string"), _, view) => matches!(view, View::String(_)),
        (Some("number"), _, view) => matches!(view, View::Number(_)),
        (Some(_), ..) => true,
        (_, View::Array(patterns), View::Array(items)) => {
            patterns.len() == items.len()
                && patterns
                    .iter()
                    .zip(items)
                    .all(|(pattern, item)| matches(pattern, item))
        }
        (_, View::Object(patterns), View::Object(members)) => {
            patterns.len() == members.len()
                && patterns.iter().all(|(key, pattern)| {
                    members
                        .get(key)
                        .is_some_and(|member| matches(pattern, member))
                })
        }
        _ => pattern == value,
    }
}
