//! Activities that are left to workers outside the process.
//!
//! Such a Task has a token from the start, and its job is an *offer*: a task that no handler
//! performs. The engine reports it as succeeded, with the worker's name, once a worker has taken it.
//! That starts the Task's clocks, and it then waits for its token as any other does.

use asl_runtime::__private::engine::{Call, Environment};
use asl_runtime::Value;
use ecow::eco_format;

use super::effects::{Clocks, Effect};
use super::host::ReplayHost;
use super::{Attempt, Completion, Id, TaskRequest, TaskResult, Work, secret};

/// The `handler` of an offer, and the beginning of its id.
const OFFER: &str = "offer-";

/// What a worker is given.
pub struct Offer<'a> {
    /// The activity's ARN.
    pub activity: &'a str,
    /// With this the worker answers.
    pub token: &'a str,
    /// The Task's effective input.
    pub input: &'a Value,
}

/// Whether the task with this id is an offer.
pub fn is_offer(id: &Id) -> bool {
    id.starts_with(OFFER)
}

impl TaskRequest {
    /// What it offers to workers, if it is an offer.
    pub fn offer(&self) -> Option<Offer<'_>> {
        match &self.work {
            Work::Call(attempt) if self.handler == OFFER => Some(Offer {
                activity: &attempt.resource,
                token: attempt.token.as_deref()?,
                input: &attempt.input,
            }),
            _ => None,
        }
    }
}

impl Completion {
    /// A worker has taken the offer `id`.
    pub fn taken(id: Id, worker: Option<&str>) -> Self {
        Self::Task(id, TaskResult::Succeeded(worker.into()))
    }
}

impl ReplayHost {
    /// The effect of a call to the activity with this ARN.
    pub(super) fn offer(&self, call: Call, activity: &str) -> Effect {
        let millis = |seconds: u32| i64::from(seconds) * 1000;
        let token = (call.token.as_deref()).map_or_else(
            || secret::token(&self.record, &call.position),
            str::to_owned,
        );
        let mut effect = Effect {
            name: eco_format!("{}", call.position),
            token: Some(token.clone()),
            task_state: call.state.name,
            task: Some(call.task),
            clocks_once_taken: Some(Clocks {
                timeout: call.timeout_seconds.map(millis),
                heartbeat: call.heartbeat_seconds.map(millis),
            }),
            ..Effect::default()
        };
        let attempt = Attempt {
            resource: activity.to_owned(),
            token: Some(token),
            ..Attempt::of(call, self.record.redrive_count, self.now())
        };
        let id = eco_format!("{OFFER}{}", effect.name);
        effect.job = Some(self.task(id, OFFER, Work::Call(attempt)));
        effect
    }
}
