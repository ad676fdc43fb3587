//! A child whose name is taken. Temporal only refuses the start, so an activity looks at the execution
//! that has the name, and another waits for its end.

use std::time::Duration;

use asl_durable::Error;
use asl_durable::engine::remote::engine_error;
use asl_durable::engine::{Begin, Record, TaskResult};

use crate::service::Service;
use crate::wire;

/// How long one attempt of the activity waits. Temporal repeats it, so that those who wait cannot
/// take all the places of the handlers that they wait for.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Performs a `Work::Find` for the execution `asker`.
pub async fn find(
    service: &Service,
    record: &Record,
    is_awaited: bool,
    asker: &str,
) -> Result<TaskResult, Error> {
    let taken = TaskResult::name_taken(&record.id);
    let info = match service.describe(&record.id).await {
        Err(Error::NotFound(_)) => return Ok(taken),
        info => info?,
    };
    if info.close_time.is_some()
        || !service.was_started_with(record).await?
        || (is_awaited && waits_for(service, &record.id, asker).await?)
    {
        return Ok(taken);
    }
    let started = info.start_time.unwrap_or_default();
    let started = started.seconds * 1000 + i64::from(started.nanos) / 1_000_000;
    Ok(TaskResult::Succeeded(started.into()))
}

/// Performs a `Work::Await`.
pub async fn wait(service: &Service, execution: &str) -> Result<TaskResult, Error> {
    let ending = tokio::time::timeout(LONGEST_WAIT, service.ending(execution)).await;
    let still_running = |_| engine_error(format!("`{execution}` is still running"));
    TaskResult::of_awaited(ending.map_err(still_running)?)
}

/// Whether `waiter` is `execution`, or waits for it through children of its own.
async fn waits_for(service: &Service, waiter: &str, execution: &str) -> Result<bool, Error> {
    let mut id = execution.to_owned();
    while id != waiter {
        let start = service.start_event(&id, "").await?;
        let record = wire::record(&start.input.unwrap_or_default().payloads)?;
        let is_awaited =
            record.is_some_and(|it| it.depth.is_some() || matches!(it.begin, Begin::Group(_)));
        match start.parent_workflow_execution.filter(|_| is_awaited) {
            Some(parent) => id = parent.workflow_id,
            None => return Ok(false),
        }
    }
    Ok(true)
}
