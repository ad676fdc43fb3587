//! The `tracing` spans of the executions that are in memory.
//!
//! They follow what has been committed, so a replay or a transaction that fails makes none.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use asl_runtime::__private::engine::{ReplayTrace, Traced};

use super::description::ActiveState;
use super::tables::Key;
use crate::engine::{BoxFuture, Served, TaskRequest, TaskResult, Work};

/// What a transaction did with an execution.
pub(super) enum Step {
    /// Brought it into memory, with its name and the states that it was in.
    Load(Served, String, Vec<ActiveState>),
    Run(Vec<Traced>),
    Unload,
}

#[derive(Default)]
#[allow(
    clippy::zero_sized_map_values,
    reason = "a trace is empty without the feature `tracing`"
)]
pub(super) struct Traces(HashMap<Key, ReplayTrace>);

impl Traces {
    pub fn follow(&mut self, key: Key, step: Step) {
        if matches!(step, Step::Unload) {
            self.0.remove(&key);
            return;
        }
        match (step, self.0.entry(key)) {
            (Step::Load(served, name, active), Entry::Vacant(entry)) => {
                let payloads = served.workflow.traces_payloads();
                if let Some(trace) = ReplayTrace::open(served.definition, &name, payloads) {
                    let trace = entry.insert(trace);
                    for state in active {
                        trace.resume(&state.state, &state.position);
                    }
                }
            }
            (Step::Run(all), Entry::Occupied(mut entry)) => {
                for traced in &all {
                    entry.get_mut().follow(traced);
                }
            }
            _ => {}
        }
    }

    /// Gives what puts the work of `request` inside its attempt's span.
    pub fn instrument(
        &mut self,
        key: Key,
        request: &TaskRequest,
    ) -> Option<impl FnOnce(Performing) -> Performing + use<'_>> {
        let (trace, Work::Call(attempt)) = (self.0.get_mut(&key)?, &request.work) else {
            return None;
        };
        let (position, resource) = (attempt.position.clone(), attempt.resource.clone());
        Some(move |work| trace.around(&position, &resource, work))
    }
}

type Performing = BoxFuture<'static, TaskResult>;
