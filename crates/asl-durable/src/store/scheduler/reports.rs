//! What a transaction notes for spans and metrics, which hear of it once it has committed.

use std::collections::BTreeSet;
use std::time::Duration;

use asl_runtime::__private::engine::ReplayTrace;
use asl_runtime::EventKind;

use super::Scheduler;
use crate::ExecutionStatus;
use crate::engine::{DecisionBatch, Ending, Record};
use crate::store::measurements::{ARE_TAKEN, Measurement};
use crate::store::progress::active_states;
use crate::store::spans::Step;
use crate::store::tables::Key;

/// The time between two counts of the running executions, in milliseconds.
const COUNT_PERIOD: i64 = 5000;

impl Scheduler {
    /// The number of running executions of each served workflow, if that is due.
    pub fn count_running(&mut self) -> Vec<Measurement> {
        if !ARE_TAKEN || self.now < self.next_count || self.roots.is_empty() {
            return Vec::new();
        }
        self.next_count = self.now + COUNT_PERIOD;
        let workflows: BTreeSet<_> = self
            .registry
            .served()
            .map(|it| it.definition.name)
            .collect();
        let count = |name| Some(Measurement::Running(name, self.tables.running(name).ok()?));
        workflows.into_iter().filter_map(count).collect()
    }

    pub(super) fn measure(&mut self, measurement: Measurement) {
        if ARE_TAKEN {
            self.transaction.commit.measurements.push(measurement);
        }
    }

    /// Notes that an execution has come into memory, by a replay or for a new run.
    pub(super) fn report_load(&mut self, key: Key, is_replayed: bool) {
        if let Some(live) = self.live.get(&key).filter(|_| ReplayTrace::is_wanted()) {
            // A damaged history costs only the spans of the states that are under way.
            let active = is_replayed.then(|| active_states(&self.tables, key).ok());
            let active = active.flatten().unwrap_or_default().into_values().collect();
            let (served, name) = (live.decider.served(), &live.decider.record().name);
            let step = Step::Load(served.clone(), name.clone(), active);
            self.transaction.commit.steps.push((key, step));
        }
    }

    pub(super) fn report_unload(&mut self, key: Key) {
        if ReplayTrace::is_wanted() {
            self.transaction.commit.steps.push((key, Step::Unload));
        }
    }

    pub(super) fn report_batch(&mut self, key: Key, batch: &mut DecisionBatch) {
        if !batch.traced.is_empty() {
            let step = Step::Run(std::mem::take(&mut batch.traced));
            self.transaction.commit.steps.push((key, step));
        }
        for event in batch.events.iter().filter(|_| ARE_TAKEN) {
            match event.kind() {
                EventKind::ExecutionStarted => {
                    self.measure(Measurement::Started(event.workflow_name()));
                }
                EventKind::ExecutionRedriven => {
                    self.measure(Measurement::Redriven(event.workflow_name()));
                }
                _ => {}
            }
        }
    }

    pub(super) fn report_timer(&mut self, workflow: &'static str, due: i64) {
        self.measure(Measurement::TimerLateness(workflow, self.since(due)));
    }

    pub(super) fn report_ending(&mut self, record: &Record, ending: &Ending) {
        if ARE_TAKEN {
            let duration = self.since(record.started.unwrap_or(self.now));
            let (workflow, status) = (
                record.pin.machine.name.clone(),
                ExecutionStatus::of(Some(ending)),
            );
            self.measure(Measurement::Ended(workflow, status, duration));
        }
    }

    fn since(&self, time: i64) -> Duration {
        Duration::from_millis(self.now.saturating_sub(time).try_into().unwrap_or(0))
    }
}
