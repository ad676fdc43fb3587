//! The handler of every Task that is no child workflow, activity or built-in integration.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use asl_runtime::testing::{Mock, MockConfig};
use asl_runtime::{Handler, TaskContext, TaskError, Value};

use crate::error::Error;
use crate::request::Mocks;

/// Answers with mocks, and fails the execution at a Task that has none.
#[derive(Default)]
pub struct MockHandler {
    /// By workflow and then by state, each with the number of calls that it has had.
    mocks: HashMap<String, HashMap<String, (Mock, AtomicU64)>>,
}

impl MockHandler {
    pub fn new(mocks: Mocks) -> Result<Self, Error> {
        let config: MockConfig = mocks.text.parse()?;
        let mocks = mocks.cases.into_iter().map(|chosen| {
            let states = config.case(&chosen.machine, &chosen.case).into_iter();
            let states = states.map(|(state, mock)| (state, (mock, AtomicU64::new(0))));
            (chosen.workflow, states.collect())
        });
        Ok(Self {
            mocks: mocks.collect(),
        })
    }

    fn answer(&self, input: &Value, cx: TaskContext<'_>) -> Option<Result<Value, TaskError>> {
        let (mock, calls) = self.mocks.get(cx.workflow_name())?.get(cx.state())?;
        mock.__result(calls.fetch_add(1, Ordering::Relaxed), input)
    }
}

impl Handler for MockHandler {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        self.answer(&input, cx).unwrap_or_else(|| {
            // No `Retry` or `Catch` takes this name, so none can hide the gap.
            Err(TaskError::new(
                "States.Runtime",
                format_args!("Nothing serves the Task `{}`.", cx.state()),
            ))
        })
    }
}
