//! What a decider gives for one step, and how observers hear of it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use asl_runtime::__private::engine::Traced;
use asl_runtime::{Event, MapProgress, Observer};

use super::{Decision, Served};

/// What a run does at its start, or in answer to one completion.
#[derive(Debug, Default)]
pub struct DecisionBatch {
    /// In the order in which to carry them out.
    pub decisions: Vec<Decision>,
    /// The events of AWS's history, if the workflow has observers or the policy keeps them.
    pub events: Vec<Event>,
    /// Those that it opened or closed. [`Decider::token`](super::Decider::token) tells which.
    pub tokens: Vec<String>,
    /// What to make spans of, if the policy keeps history and a subscriber may want them.
    pub traced: Vec<Traced>,
    pub(super) progress: Vec<MapProgress>,
}

impl DecisionBatch {
    /// Like [`Decider::notify`](super::Decider::notify), for when the decider is gone.
    pub fn notify(&self, served: &Served) {
        self.notify_observers(served.workflow.observers());
    }

    /// Tells other observers than the workflow's.
    pub fn notify_observers(&self, observers: &[Arc<dyn Observer>]) {
        for observer in observers {
            for progress in &self.progress {
                ignore_panic(|| observer.map_progress(progress));
            }
            for event in &self.events {
                ignore_panic(|| observer.event(event));
            }
        }
    }
}

/// An observer's panic must affect neither the execution nor other observers. The panic hook has
/// already reported it.
fn ignore_panic(call: impl FnOnce()) {
    _ = catch_unwind(AssertUnwindSafe(call));
}

/// Leaves, of a run's last batch, only the cancellations of what earlier batches started.
pub(super) fn withdraw_starts(decisions: &mut Vec<Decision>) {
    let mut withdrawn = std::collections::HashSet::new();
    decisions.retain(|decision| match decision {
        Decision::ScheduleTask(id, _)
        | Decision::StartTimer { id, .. }
        | Decision::StartChild { id, .. } => {
            withdrawn.insert(id.clone());
            false
        }
        other => other.id().is_some_and(|id| !withdrawn.contains(id)),
    });
}
