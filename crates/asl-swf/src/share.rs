//! A child whose name is taken. SWF only refuses the start, so an activity looks at the execution that
//! has the name, and another waits for its end.

use asl_durable::Error;
use asl_durable::engine::{Record, TaskResult};

use crate::retry::Retries;
use crate::service::Service;
use crate::{lookup, wire};

/// Performs a `Work::Find` for the execution with the workflow id `asker`.
pub async fn find(
    service: &Service,
    record: &Record,
    is_awaited: bool,
    asker: &str,
) -> Result<TaskResult, Error> {
    let id = wire::name(&record.id);
    // SWF refused the id because this was open, so it counts even if it has closed since.
    let info = match lookup::require_info(service, &id, Retries::Limited).await {
        Err(Error::NotFound(_)) => return Ok(TaskResult::name_taken(&record.id)),
        info => info?,
    };
    if !info.tag_list().contains(&wire::start_tag(record))
        || (is_awaited && waits_for(service, &id, asker).await?)
    {
        return Ok(TaskResult::name_taken(&record.id));
    }
    let started = info.start_timestamp.to_millis().unwrap_or_default();
    Ok(TaskResult::Succeeded(started.into()))
}

/// Performs a `Work::Await`.
pub async fn wait(service: &Service, execution: &str) -> Result<TaskResult, Error> {
    let ending = async {
        let mut run = lookup::require(service, &wire::name(execution), Retries::Unlimited).await?;
        lookup::await_ending(service, &mut run).await
    };
    TaskResult::of_awaited(ending.await)
}

/// Whether `waiter` is `execution`, or waits for it through children of its own.
async fn waits_for(service: &Service, waiter: &str, execution: &str) -> Result<bool, Error> {
    let mut id = execution.to_owned();
    while id != waiter {
        let info = lookup::find_open(service, &id, Retries::Limited).await?;
        let awaited = info.filter(|it| !it.tag_list().iter().any(|tag| tag == wire::DETACHED_TAG));
        match awaited.and_then(|it| it.parent) {
            Some(parent) => id = parent.workflow_id,
            None => return Ok(false),
        }
    }
    Ok(true)
}
