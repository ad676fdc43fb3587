//! Performing a task as an activity.

use asl_durable::Error;
use asl_durable::engine::remote::heartbeat_period;
use asl_durable::engine::{Cancellation, Stored, TaskRequest, TaskResult, Work};
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval_at, timeout};

use crate::retry::{Retries, call, ignore_unknown_task};
use crate::service::Service;
use crate::{share, wire};

/// After an error the task is left to time out, and is then scheduled again.
pub async fn perform(
    service: &Service,
    token: &str,
    input: Option<&str>,
    execution: &str,
) -> Result<(), Error> {
    let settings = &service.settings;
    let cancellation = Cancellation::default();
    let work = async {
        let request: TaskRequest = settings.payloads.read(input).await?;
        let outcome = match &request.work {
            Work::Find(record, is_awaited) => {
                Box::pin(share::find(service, record, *is_awaited, execution)).await?
            }
            Work::Await(child) => Box::pin(share::wait(service, child)).await?,
            // The handler's own heartbeats need not reach SWF: the registry enforces `HeartbeatSeconds`.
            _ => {
                let registry = &settings.worker.registry;
                registry
                    .perform_cancellable(request, cancellation.clone(), || ())?
                    .await
            }
        };
        report(service, token, outcome).await
    };
    let is_cancelled = tokio::select! {
        result = work => return result,
        is_cancelled = send_heartbeats(service, token, &cancellation) => is_cancelled,
    };
    if is_cancelled {
        let request = service
            .client
            .respond_activity_task_canceled()
            .task_token(token);
        ignore_unknown_task(call(Retries::Limited, || request.clone().send()).await)?;
    }
    Ok(())
}

async fn report(service: &Service, token: &str, outcome: TaskResult) -> Result<(), Error> {
    let (client, payloads) = (&service.client, &service.settings.payloads);
    let (payload, outcome) = match payloads.write("The task's result", &outcome).await? {
        Ok(payload) => (payload, outcome),
        Err(too_long) => {
            let outcome = TaskResult::Failed(too_long);
            (outcome.encode(), outcome)
        }
    };
    if let TaskResult::Failed(failure) = outcome {
        let request = client.respond_activity_task_failed().task_token(token);
        let request = request
            .set_reason(wire::reason(failure.name()))
            .details(payload);
        ignore_unknown_task(call(Retries::Unlimited, || request.clone().send()).await)
    } else {
        let request = client.respond_activity_task_completed().task_token(token);
        let request = request.result(payload);
        ignore_unknown_task(call(Retries::Unlimited, || request.clone().send()).await)
    }
}

/// Tells SWF that this worker is alive, until the task is no longer wanted. Gives whether SWF
/// waits to hear that it was cancelled.
async fn send_heartbeats(service: &Service, token: &str, cancellation: &Cancellation) -> bool {
    let settings = &service.settings;
    let request = service
        .client
        .record_activity_task_heartbeat()
        .task_token(token);
    let period = heartbeat_period(settings.worker.timeout());
    let useful_for = settings.worker.timeout().max(settings.call_timeout());
    let mut ticks = interval_at(Instant::now() + period, period);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    // Each is sent on time, whether or not earlier ones still hang or are being retried.
    let mut in_flight = JoinSet::new();
    // When the latest heartbeat that SWF has taken was sent.
    let mut last_taken = Instant::now();
    loop {
        tokio::select! {
            _ = ticks.tick() => {
                let request = request.clone();
                let heartbeat = call(Retries::Limited, move || request.clone().send());
                let (sent, reply) = (Instant::now(), timeout(useful_for, heartbeat));
                in_flight.spawn(async move { reply.await.map(|reply| (sent, reply)) });
            }
            Some(reply) = in_flight.join_next() => match reply {
                Ok(Ok((_, Ok(status)))) if status.cancel_requested => {
                    cancellation.cancel();
                    return true;
                }
                Ok(Ok((sent, Ok(_)))) => last_taken = last_taken.max(sent),
                Ok(Ok((_, Err(error)))) if error.is_unknown_resource() => {
                    // Unless it can have timed out and gone to another worker, its run has ended.
                    if last_taken.elapsed() < settings.worker.timeout() {
                        cancellation.cancel();
                    }
                    return false;
                }
                Ok(Ok((_, Err(error)))) => tracing::warn!(error = %Error::from(error), "a heartbeat was lost"),
                _ => tracing::warn!("a heartbeat had no reply in time"),
            },
        }
    }
}
