//! Finding executions and reading their histories.
//!
//! All these reads are eventually consistent, so what was just started may seem not to exist.

use std::time::{Duration, SystemTime};

use asl_durable::Error;
use asl_durable::engine::remote::{engine_error, timed_out};
use asl_durable::engine::{Backoff, Ending, Failure, ended};
use asl_runtime::Status;
use aws_sdk_swf::operation::describe_workflow_execution::DescribeWorkflowExecutionOutput;
use aws_sdk_swf::primitives::DateTime;
use aws_sdk_swf::types::{
    ExecutionTimeFilter, HistoryEvent, WorkflowExecution, WorkflowExecutionFilter,
    WorkflowExecutionInfo,
};

use crate::history;
use crate::payload::Payloads;
use crate::retry::{CallError, Retries, call};
use crate::service::Service;
use crate::wire::built;

/// How often to read before believing that something does not exist. It takes 1.5 to 3 seconds.
pub const STALE_READS: u32 = 6;

/// SWF has no long poll for an execution's end, so that is polled at growing intervals.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// The latest run with this workflow id that SWF lists.
pub async fn find(
    service: &Service,
    id: &str,
    retries: Retries,
) -> Result<Option<WorkflowExecutionInfo>, Error> {
    // In the other order, an execution that closed between the two calls would be in neither.
    if let Some(open) = find_open(service, id, retries).await? {
        return Ok(Some(open));
    }
    let request = (service.client.list_closed_workflow_executions())
        .domain(&service.settings.domain)
        .start_time_filter(any_time())
        .execution_filter(with_id(id));
    let _permit = service.closed_lists.acquire().await.map_err(engine_error)?;
    let closed = call(retries, || request.clone().send()).await?;
    Ok(first_with_id(id, closed.execution_infos))
}

pub async fn find_open(
    service: &Service,
    id: &str,
    retries: Retries,
) -> Result<Option<WorkflowExecutionInfo>, Error> {
    let request = (service.client.list_open_workflow_executions())
        .domain(&service.settings.domain)
        .start_time_filter(any_time())
        .execution_filter(with_id(id));
    let open = call(retries, || request.clone().send()).await?;
    Ok(first_with_id(id, open.execution_infos))
}

/// The run of [`require_info`].
pub async fn require(
    service: &Service,
    id: &str,
    retries: Retries,
) -> Result<WorkflowExecution, Error> {
    let info = require_info(service, id, retries).await?;
    info.execution.ok_or_else(|| Error::NotFound(id.to_owned()))
}

/// Like [`find`], for an execution that should exist.
pub async fn require_info(
    service: &Service,
    id: &str,
    retries: Retries,
) -> Result<WorkflowExecutionInfo, Error> {
    let mut backoff = Backoff::default();
    loop {
        if let Some(info) = find(service, id, retries).await? {
            return Ok(info);
        }
        if !backoff.pause(STALE_READS).await {
            return Err(Error::NotFound(id.to_owned()));
        }
    }
}

pub async fn describe(
    service: &Service,
    run: &WorkflowExecution,
) -> Result<DescribeWorkflowExecutionOutput, Error> {
    let request = (service.client.describe_workflow_execution())
        .domain(&service.settings.domain)
        .execution(run.clone());
    read_run(run, || call(Retries::Limited, || request.clone().send())).await
}

pub async fn events(
    service: &Service,
    run: &WorkflowExecution,
) -> Result<Vec<HistoryEvent>, Error> {
    let mut request = (service.slow_client.get_workflow_execution_history())
        .domain(&service.settings.domain)
        .execution(run.clone());
    let mut events = Vec::new();
    loop {
        let page = read_run(run, || call(Retries::Limited, || request.clone().send())).await?;
        events.extend(page.events);
        match page.next_page_token.filter(|token| !token.is_empty()) {
            Some(token) => request = request.next_page_token(token),
            None => return Ok(events),
        }
    }
}

/// Moves `run` on to the execution's latest. Gives how and when that ended, if it has.
///
/// This reads the end of the history, since `DescribeWorkflowExecution` has a low quota.
pub async fn ending(
    service: &Service,
    run: &mut WorkflowExecution,
    retries: Retries,
) -> Result<Option<(Ending, Option<SystemTime>)>, Error> {
    'runs: loop {
        let request = (service.client.get_workflow_execution_history())
            .domain(&service.settings.domain)
            .execution(run.clone())
            .reverse_order(true)
            .maximum_page_size(10);
        let page = read_run(run, || call(retries, || request.clone().send())).await?;
        for event in &page.events {
            if let Some(next) = event.workflow_execution_continued_as_new_event_attributes() {
                run.run_id.clone_from(&next.new_execution_run_id);
                continue 'runs;
            }
            if let Some(ending) = ending_of(event, &service.settings.payloads).await? {
                return Ok(Some((ending, event.event_timestamp.try_into().ok())));
            }
        }
        return Ok(None);
    }
}

/// Like [`ending`], but waits for it, through outages of SWF.
pub async fn await_ending(service: &Service, run: &mut WorkflowExecution) -> Result<Ending, Error> {
    let mut pause = FIRST_PAUSE;
    loop {
        if let Some((ending, _)) = ending(service, run, Retries::Unlimited).await? {
            return Ok(ending);
        }
        tokio::time::sleep(pause).await;
        pause = (pause + pause / 4).min(LONGEST_PAUSE);
    }
}

async fn ending_of(event: &HistoryEvent, payloads: &Payloads) -> Result<Option<Ending>, Error> {
    let error = if let Some(done) = event.workflow_execution_completed_event_attributes() {
        return Ok(Some(Ok(payloads.read(done.result()).await?)));
    } else if let Some(failed) = event.workflow_execution_failed_event_attributes() {
        history::error(payloads, Status::Failed, failed.details()).await?
    } else if let Some(stopped) = event.workflow_execution_canceled_event_attributes() {
        history::error(payloads, Status::Aborted, stopped.details()).await?
    } else if let Some(killed) = event.workflow_execution_terminated_event_attributes() {
        ended(
            Status::Aborted,
            Failure::new(killed.reason.clone(), killed.details.clone()),
        )
    } else if event
        .workflow_execution_timed_out_event_attributes()
        .is_some()
    {
        timed_out()
    } else {
        return Ok(None);
    };
    Ok(Some(Err(error)))
}

/// Reads something of a run whose id SWF itself gave, so that it exists unless it has expired.
async fn read_run<T, F>(run: &WorkflowExecution, read: impl Fn() -> F) -> Result<T, Error>
where
    F: Future<Output = Result<T, CallError>>,
{
    let tries = |error: &CallError| {
        if error.is_unknown_resource() {
            Backoff::BRIEFLY
        } else {
            1
        }
    };
    match asl_durable::engine::retry(read, tries).await {
        Err(error) if error.is_unknown_resource() => Err(Error::NotFound(run.workflow_id.clone())),
        result => Ok(result?),
    }
}

fn any_time() -> ExecutionTimeFilter {
    built(
        ExecutionTimeFilter::builder()
            .oldest_date(DateTime::from_secs(1))
            .build(),
    )
}

fn with_id(id: &str) -> WorkflowExecutionFilter {
    built(WorkflowExecutionFilter::builder().workflow_id(id).build())
}

/// moto ignores the filter on the id.
fn first_with_id(id: &str, listed: Vec<WorkflowExecutionInfo>) -> Option<WorkflowExecutionInfo> {
    listed
        .into_iter()
        .find(|info| info.execution().is_some_and(|run| run.workflow_id == id))
}
