//! Performing a task as an activity.

use std::convert::Infallible;
use std::time::Duration;

use asl_durable::engine::remote::heartbeat_period;
use asl_durable::engine::{Registry, TaskResult};
use asl_runtime::TaskError;
use temporalio_common::protos::coresdk::ActivityHeartbeat;
use temporalio_common::protos::coresdk::activity_result::ActivityExecutionResult;
use temporalio_common::protos::coresdk::activity_task::{ActivityCancelReason, Start};
use temporalio_sdk_core::Worker;
use tokio::sync::oneshot;

use crate::wire;

pub async fn perform(
    core: &Worker,
    registry: &Registry,
    token: &[u8],
    start: Start,
    cancelled: oneshot::Receiver<ActivityCancelReason>,
) -> ActivityExecutionResult {
    // The handler's own heartbeats need not reach Temporal: the registry enforces `HeartbeatSeconds`.
    let request = wire::read(start.input.first());
    let task = match request.and_then(|request| registry.perform(request, || ())) {
        Ok(task) => task,
        Err(error) => {
            tracing::warn!(activity = start.activity_type, %error, "left a task to other workers");
            return ActivityExecutionResult::fail(wire::retryable_failure(error));
        }
    };
    let timeout = start
        .heartbeat_timeout
        .and_then(|timeout| timeout.try_into().ok());
    tokio::select! {
        outcome = task => report(&outcome),
        reason = cancelled => match reason {
            Ok(ActivityCancelReason::Cancelled) => ActivityExecutionResult::cancel_from_details(None),
            _ => ActivityExecutionResult::fail(wire::retryable_failure("the worker gave the task up")),
        },
        never = send_heartbeats(core, token, timeout) => match never {},
    }
}

fn report(outcome: &TaskResult) -> ActivityExecutionResult {
    match (wire::checked_payload("The task's result", outcome), outcome) {
        (Err(too_large), _) => report(&TaskResult::Failed(too_large)),
        (Ok(details), TaskResult::Failed(failure)) => {
            let (name, cause) = (failure.name(), failure.cause());
            let error = TaskError::from_parts(name.map(Into::into), cause.map(Into::into));
            ActivityExecutionResult::fail(wire::failure(name, &error.to_string(), details))
        }
        (Ok(result), _) => ActivityExecutionResult::ok(result),
    }
}

/// Tells the server that this worker is alive. The core learns of a cancellation from the replies.
async fn send_heartbeats(core: &Worker, token: &[u8], timeout: Option<Duration>) -> Infallible {
    let Some(timeout) = timeout else {
        return std::future::pending().await;
    };
    loop {
        tokio::time::sleep(heartbeat_period(timeout)).await;
        core.record_activity_heartbeat(ActivityHeartbeat {
            task_token: token.to_vec(),
            details: Vec::new(),
        });
    }
}
