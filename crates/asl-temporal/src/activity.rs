//! Performing a task as an activity.

use std::convert::Infallible;
use std::time::Duration;

use asl_durable::Error;
use asl_durable::engine::remote::heartbeat_period;
use asl_durable::engine::{Cancellation, TaskRequest, TaskResult, Work};
use asl_runtime::TaskError;
use temporalio_common::protos::coresdk::ActivityHeartbeat;
use temporalio_common::protos::coresdk::activity_result::ActivityExecutionResult;
use temporalio_common::protos::coresdk::activity_task::{ActivityCancelReason, Start};
use temporalio_sdk_core::Worker;
use tokio::sync::oneshot;

use crate::service::Service;
use crate::{share, wire};

pub async fn perform(
    core: &Worker,
    service: &Service,
    token: &[u8],
    start: Start,
    cancelled: oneshot::Receiver<ActivityCancelReason>,
) -> ActivityExecutionResult {
    let timeout = start
        .heartbeat_timeout
        .and_then(|timeout| timeout.try_into().ok());
    let cancellation = Cancellation::default();
    let cancelled = async {
        let reason = cancelled.await;
        let is_unwanted = match reason {
            Ok(ActivityCancelReason::Cancelled) => true,
            Ok(ActivityCancelReason::NotFound) => Box::pin(has_ended(service, &start)).await,
            _ => false,
        };
        if is_unwanted {
            cancellation.cancel();
        }
        reason
    };
    tokio::select! {
        outcome = work(service, &start, cancellation.clone()) => match outcome {
            Ok(outcome) => report(&outcome),
            Err(error) => ActivityExecutionResult::fail(wire::retryable_failure(error)),
        },
        reason = cancelled => match reason {
            Ok(ActivityCancelReason::Cancelled) => ActivityExecutionResult::cancel_from_details(None),
            _ => ActivityExecutionResult::fail(wire::retryable_failure("the worker gave the task up")),
        },
        never = send_heartbeats(core, token, timeout) => match never {},
    }
}

/// Whether the activity's run has ended. The server also forgets an activity that it has given to
/// another worker, and that one's job must run on.
async fn has_ended(service: &Service, start: &Start) -> bool {
    let Some(run) = &start.workflow_execution else {
        return false;
    };
    let latest = service.describe(&run.workflow_id).await;
    latest.is_ok_and(|it| it.close_time.is_some() || it.execution.as_ref() != Some(run))
}

/// After an error Temporal offers the activity again.
async fn work(
    service: &Service,
    start: &Start,
    cancellation: Cancellation,
) -> Result<TaskResult, Error> {
    let warn = |error: &Error| {
        tracing::warn!(activity = start.activity_type, %error, "left a task to other workers");
    };
    let mut request: TaskRequest = wire::read(start.input.first()).inspect_err(warn)?;
    if start.attempt > 1 {
        request.mark_as_repeat();
    }
    match &request.work {
        Work::Find(record, is_awaited) => {
            let asker = start.workflow_execution.as_ref();
            let asker = asker.map_or("", |it| &it.workflow_id);
            Box::pin(share::find(service, record, *is_awaited, asker)).await
        }
        Work::Await(execution) => Box::pin(share::wait(service, execution)).await,
        // The handler's own heartbeats need not reach Temporal: the registry enforces `HeartbeatSeconds`.
        _ => {
            let registry = &service.settings.worker.registry;
            let task = registry.perform_cancellable(request, cancellation, || ());
            Ok(task.inspect_err(warn)?.await)
        }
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
