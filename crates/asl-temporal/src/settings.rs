//! What a builder has set, and how runs keep within Temporal's limits.

use asl_durable::engine::remote::WorkerOptions;
use asl_durable::engine::{Groups, Policy};

pub struct Settings {
    pub namespace: String,
    pub task_queue: String,
    pub worker: WorkerOptions,
}

pub fn policy() -> Policy {
    Policy {
        // A server allows 2,000, and counts those whose cancellation is under way.
        open: 500,
        groups: Some(Groups {
            size: 200,
            open: 32,
        }),
        // Whoever starts an execution cannot know whether its workers have observers.
        keeps_history: true,
        ..Policy::default()
    }
}
