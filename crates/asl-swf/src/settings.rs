//! What a builder has set, and how runs keep within SWF's limits.

use std::time::Duration;

use asl_durable::engine::remote::{WorkerOptions, heartbeat_period};
use asl_durable::engine::{Groups, Policy, Size};

use crate::payload::Payloads;

pub struct Settings {
    pub domain: String,
    pub task_list: String,
    pub worker: WorkerOptions,
    pub payloads: Payloads,
    pub lambda_role: Option<String>,
    pub signals_tokens: bool,
    pub pollers: usize,
}

impl Settings {
    pub fn timeout_seconds(&self) -> String {
        self.worker.timeout().as_secs().to_string()
    }

    /// How long one try of a call may take, polls and histories aside. It leaves time to send a
    /// reply again before SWF gives the task to another worker.
    pub fn call_timeout(&self) -> Duration {
        heartbeat_period(self.worker.timeout())
            .clamp(Duration::from_secs(5), Duration::from_secs(30))
    }

    pub fn policy(&self) -> Policy {
        Policy {
            // An entry makes up to four of the 25,000 events that a run may have.
            fail_at: Size {
                entries: 5000,
                bytes: 256 << 20,
            },
            // SWF allows 1,000, and counts those whose cancellation is under way.
            open: 500,
            chunk_bytes: if self.payloads.0.is_some() {
                512 << 10
            } else {
                16 << 10
            },
            groups: Some(Groups {
                size: 200,
                open: 32,
            }),
            // Whoever starts an execution cannot know whether its workers have observers.
            keeps_history: true,
            ..Policy::default()
        }
    }
}
