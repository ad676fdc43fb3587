//! Performing a task as an activity.

use std::convert::Infallible;
use std::time::Duration;

use asl_durable::engine::{Registry, TaskResult};
use asl_runtime::TaskError;
use temporalio_common::protos::coresdk::ActivityHeartbeat;
use temporalio_common::protos::coresdk::activity_result::ActivityExecutionResult;
use temporalio_common::protos::coresdk::activity_task::{ActivityCancelReason, Start};
use temporalio_sdk_core::Worker;
use tokio::sync::oneshot;

use crate::wire;

/// A few heartbeats may go missing before a worker counts as lost.
pub const BEATS_PER_TIMEOUT: u32 = 4;

pub async fn perform(
    core: &Worker,
    registry: &Registry,
    token: &[u8],
    start: Start,
    cancelled: oneshot::Receiver<ActivityCancelReason>,
) -> ActivityExecutionResult {
    // The handler's own heartbeats are for its `HeartbeatSeconds`, which `perform` watches.
    let request = wire::read(start.input.first());
    let task = match request.and_then(|request| registry.perform(request, || ())) {
        Ok(task) => task,
        Err(error) => {
            tracing::warn!(activity = start.activity_type, %error, "left a task to other workers");
            return ActivityExecutionResult::fail(wire::refusal(error));
        }
    };
    let timeout = start
        .heartbeat_timeout
        .and_then(|timeout| timeout.try_into().ok());
    tokio::select! {
        outcome = task => report(&outcome),
        reason = cancelled => match reason {
            Ok(ActivityCancelReason::Cancelled) => ActivityExecutionResult::cancel_from_details(None),
            _ => ActivityExecutionResult::fail(wire::refusal("the worker gave the task up")),
        },
        never = beat(core, token, timeout) => match never {},
    }
}

fn report(outcome: &TaskResult) -> ActivityExecutionResult {
    match (wire::bounded("The task's result", outcome), outcome) {
        (Err(too_large), _) => report(&TaskResult::Failed(too_large)),
        (Ok(details), TaskResult::Failed(failure)) => {
            let (name, cause) = (failure.name(), failure.cause());
            let error = TaskError::from_parts(name.map(Into::into), cause.map(Into::into));
            ActivityExecutionResult::fail(wire::failure(name, &error.to_string(), details))
        }
        (Ok(result), _) => ActivityExecutionResult::ok(result),
    }
}

/// Shows that this worker lives. The server's replies bring word of a cancellation.
async fn beat(core: &Worker, token: &[u8], timeout: Option<Duration>) -> Infallible {
    let Some(timeout) = timeout else {
        return std::future::pending().await;
    };
    loop {
        tokio::time::sleep(timeout / BEATS_PER_TIMEOUT).await;
        core.record_activity_heartbeat(ActivityHeartbeat {
            task_token: token.to_vec(),
            details: Vec::new(),
        });
    }
}
