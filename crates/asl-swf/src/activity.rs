//! Performing a task as an activity.

use asl_durable::Error;
use asl_durable::engine::{Stored, TaskResult};

use crate::client::Shared;
use crate::retry::{Fault, call, insist};
use crate::wire;

/// A few heartbeats may go missing before a worker counts as lost.
const BEATS_PER_TIMEOUT: u32 = 4;

/// After an error the task is left to time out, and is then scheduled again.
pub async fn perform(shared: &Shared, token: &str, input: Option<&str>) -> Result<(), Error> {
    let settings = &shared.settings;
    let work = async {
        // The handler's own heartbeats are for its `HeartbeatSeconds`, which `perform` watches.
        let request = settings.payloads.read(input).await?;
        let outcome = settings.registry.perform(request, || ())?.await;
        report(shared, token, outcome).await
    };
    let is_cancelled = tokio::select! {
        result = work => return result,
        is_cancelled = beat(shared, token) => is_cancelled,
    };
    if is_cancelled {
        let request = shared
            .client
            .respond_activity_task_canceled()
            .task_token(token);
        unless_gone(call(|| request.clone().send()).await)?;
    }
    Ok(())
}

/// A reply to a task that has timed out, or whose execution has closed, is no fault.
pub fn unless_gone<T>(result: Result<T, Fault>) -> Result<(), Error> {
    match result {
        Err(fault) if !fault.is_gone() => Err(fault.into()),
        _ => Ok(()),
    }
}

async fn report(shared: &Shared, token: &str, outcome: TaskResult) -> Result<(), Error> {
    let (payload, outcome) = match shared
        .settings
        .payloads
        .write("The task's result", &outcome)
        .await?
    {
        Ok(payload) => (payload, outcome),
        Err(too_long) => {
            let outcome = TaskResult::Failed(too_long);
            (outcome.encode(), outcome)
        }
    };
    if let TaskResult::Failed(failure) = outcome {
        let request = shared
            .client
            .respond_activity_task_failed()
            .task_token(token);
        let request = request
            .set_reason(wire::reason(failure.name()))
            .details(payload);
        unless_gone(insist(|| request.clone().send()).await)
    } else {
        let request = shared
            .client
            .respond_activity_task_completed()
            .task_token(token)
            .result(payload);
        unless_gone(insist(|| request.clone().send()).await)
    }
}

/// Shows that this worker lives, until the task is no longer wanted. Gives whether SWF waits to
/// hear that it was cancelled.
async fn beat(shared: &Shared, token: &str) -> bool {
    let request = shared
        .client
        .record_activity_task_heartbeat()
        .task_token(token);
    loop {
        tokio::time::sleep(shared.settings.worker_timeout / BEATS_PER_TIMEOUT).await;
        match call(|| request.clone().send()).await {
            Ok(status) if status.cancel_requested => return true,
            Ok(_) => {}
            Err(fault) if fault.is_gone() => return false,
            Err(fault) => tracing::warn!(error = %Error::from(fault), "a heartbeat was lost"),
        }
    }
}
