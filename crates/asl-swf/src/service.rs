//! The calls that a client makes to SWF.

use std::collections::BTreeSet;

use asl_durable::Error;
use asl_durable::engine::{Completion, Ending, Failure, Record, ended};
use asl_runtime::{Status, Value};
use aws_sdk_swf::primitives::DateTime;
use aws_sdk_swf::types::{
    ChildPolicy, ExecutionStatus, ExecutionTimeFilter, HistoryEvent, WorkflowExecution,
    WorkflowExecutionFilter, WorkflowExecutionInfo,
};

use crate::client::Shared;
use crate::retry::{self, Fault, call};
use crate::wire::{self, built};
use crate::{Description, history};

const RETENTION_DAYS: &str = "30";
/// How often to look for an execution that is running, but not yet listed.
const LOOKS: u32 = 8;

impl Shared {
    pub async fn register(&self) -> Result<(), Error> {
        let (domain, registry) = (&self.settings.domain, &self.settings.registry);
        let request = self.client.register_domain().name(domain);
        let request = request.workflow_execution_retention_period_in_days(RETENTION_DAYS);
        registered(call(|| request.clone().send()).await)?;
        let workflows: BTreeSet<_> = registry
            .served()
            .map(|served| served.definition.name)
            .collect();
        for workflow in workflows {
            let request = self.client.register_workflow_type().domain(domain);
            let request = request
                .name(wire::name(workflow))
                .version(wire::TYPE_VERSION);
            registered(call(|| request.clone().send()).await)?;
        }
        for handler in registry.handlers() {
            let request = self.client.register_activity_type().domain(domain);
            let request = request
                .name(wire::name(handler))
                .version(wire::TYPE_VERSION);
            registered(call(|| request.clone().send()).await)?;
        }
        Ok(())
    }

    /// Succeeds also if the execution exists, and was started alike.
    pub async fn start(&self, record: &Record) -> Result<WorkflowExecution, Error> {
        let (settings, id) = (&self.settings, wire::name(&record.id));
        let given = Value::from(vec![
            record.input.clone(),
            record.data.clone(),
            record.context.clone(),
        ]);
        let tag = format!("asl-start-{}", wire::digest(&given.to_string()));
        let request = self
            .client
            .start_workflow_execution()
            .domain(&settings.domain)
            .workflow_id(&id)
            .workflow_type(wire::workflow_type(&record.pin.machine.name))
            .task_list(wire::task_list(&settings.task_list))
            .input(
                settings
                    .payloads
                    .send("The execution's input", record)
                    .await?,
            )
            .execution_start_to_close_timeout(wire::YEAR_SECONDS.to_string())
            .task_start_to_close_timeout(settings.timeout_seconds())
            .child_policy(ChildPolicy::RequestCancel)
            .set_lambda_role(settings.lambda_role.clone())
            .tag_list(&tag);
        for look in 0..LOOKS {
            // SWF itself would let the id of a closed execution be used again.
            if let Some(existing) = self.find(&id).await? {
                let is_alike = existing.tag_list().contains(&tag);
                return existing
                    .execution
                    .filter(|_| is_alike)
                    .ok_or(Error::AlreadyExists(id));
            }
            match call(|| request.clone().send()).await {
                Ok(started) => return Ok(run(&id, &started.run_id.unwrap_or_default())),
                Err(fault) if fault.is("WorkflowExecutionAlreadyStartedFault") => {
                    retry::pause(look).await;
                }
                Err(fault) => return Err(fault.into()),
            }
        }
        Err(Error::AlreadyExists(id))
    }

    /// The latest run with this workflow id that SWF lists.
    pub async fn find(&self, id: &str) -> Result<Option<WorkflowExecutionInfo>, Error> {
        if let Some(open) = self.find_open(id).await? {
            return Ok(Some(open));
        }
        let request = self
            .client
            .list_closed_workflow_executions()
            .domain(&self.settings.domain);
        let request = request.start_time_filter(ever()).execution_filter(only(id));
        Ok(first_with(
            id,
            call(|| request.clone().send()).await?.execution_infos,
        ))
    }

    async fn find_open(&self, id: &str) -> Result<Option<WorkflowExecutionInfo>, Error> {
        let request = self
            .client
            .list_open_workflow_executions()
            .domain(&self.settings.domain);
        let request = request.start_time_filter(ever()).execution_filter(only(id));
        Ok(first_with(
            id,
            call(|| request.clone().send()).await?.execution_infos,
        ))
    }

    /// Whether an execution with this workflow id was open to take it.
    pub async fn signal(&self, id: &str, completion: &Completion) -> Result<bool, Error> {
        let input = self
            .settings
            .payloads
            .send("The signal", completion)
            .await?;
        let request = self
            .client
            .signal_workflow_execution()
            .domain(&self.settings.domain);
        let request = request
            .workflow_id(id)
            .signal_name(wire::SIGNAL)
            .input(input);
        match call(|| request.clone().send()).await {
            Ok(_) => Ok(true),
            Err(fault) if fault.is_gone() => Ok(false),
            Err(fault) => Err(fault.into()),
        }
    }

    /// Moves `latest` on to the execution's last run, and describes that.
    pub async fn describe(&self, latest: &mut WorkflowExecution) -> Result<Description, Error> {
        loop {
            let request = self
                .client
                .describe_workflow_execution()
                .domain(&self.settings.domain);
            let request = request.execution(latest.clone());
            let reply = call(|| request.clone().send())
                .await
                .map_err(|fault| missing(latest, fault))?;
            let info = reply
                .execution_info
                .ok_or_else(|| Error::NotFound(latest.workflow_id.clone()))?;
            let mut result = None;
            if info.execution_status == ExecutionStatus::Closed {
                let events = self.last_events(latest).await?;
                let mut next = events.iter().filter_map(|event| {
                    event.workflow_execution_continued_as_new_event_attributes()
                });
                if let Some(next) = next.next() {
                    latest.run_id.clone_from(&next.new_execution_run_id);
                    continue;
                }
                result = self.ending(&events).await?;
            }
            return Ok(Description {
                id: latest.workflow_id.clone(),
                run_id: latest.run_id.clone(),
                workflow: info.workflow_type.map(|kind| kind.name).unwrap_or_default(),
                status: asl_durable::ExecutionStatus::of(result.as_ref()),
                state: reply.latest_execution_context.filter(|_| result.is_none()),
                stopped: info.close_timestamp.and_then(|time| time.try_into().ok()),
                result,
            });
        }
    }

    pub async fn history(&self, run: &WorkflowExecution) -> Result<Vec<HistoryEvent>, Error> {
        let request = self
            .client
            .get_workflow_execution_history()
            .domain(&self.settings.domain);
        let (mut request, mut events) = (request.execution(run.clone()), Vec::new());
        loop {
            let page = call(|| request.clone().send())
                .await
                .map_err(|fault| missing(run, fault))?;
            events.extend(page.events);
            match page.next_page_token.filter(|token| !token.is_empty()) {
                Some(token) => request = request.next_page_token(token),
                None => return Ok(events),
            }
        }
    }

    async fn last_events(&self, run: &WorkflowExecution) -> Result<Vec<HistoryEvent>, Error> {
        let request = self
            .client
            .get_workflow_execution_history()
            .domain(&self.settings.domain);
        let request = request
            .execution(run.clone())
            .reverse_order(true)
            .maximum_page_size(10);
        Ok(call(|| request.clone().send()).await?.events)
    }

    async fn ending(&self, events: &[HistoryEvent]) -> Result<Option<Ending>, Error> {
        let payloads = &self.settings.payloads;
        for event in events {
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
                ended(Status::TimedOut, Failure::timeout())
            } else {
                continue;
            };
            return Ok(Some(Err(error)));
        }
        Ok(None)
    }
}

/// A worker that may not register can still use what an administrator has registered.
fn registered<T>(result: Result<T, Fault>) -> Result<(), Fault> {
    let harmless = [
        "DomainAlreadyExistsFault",
        "TypeAlreadyExistsFault",
        "OperationNotPermittedFault",
        "AccessDeniedException",
    ];
    match result {
        Err(fault) if !harmless.iter().any(|code| fault.is(code)) => Err(fault),
        _ => Ok(()),
    }
}

fn missing(run: &WorkflowExecution, fault: Fault) -> Error {
    if fault.is_gone() {
        Error::NotFound(run.workflow_id.clone())
    } else {
        fault.into()
    }
}

fn run(id: &str, run_id: &str) -> WorkflowExecution {
    built(
        WorkflowExecution::builder()
            .workflow_id(id)
            .run_id(run_id)
            .build(),
    )
}

fn ever() -> ExecutionTimeFilter {
    built(
        ExecutionTimeFilter::builder()
            .oldest_date(DateTime::from_secs(1))
            .build(),
    )
}

fn only(id: &str) -> WorkflowExecutionFilter {
    built(WorkflowExecutionFilter::builder().workflow_id(id).build())
}

fn first_with(id: &str, listed: Vec<WorkflowExecutionInfo>) -> Option<WorkflowExecutionInfo> {
    listed
        .into_iter()
        .find(|info| info.execution().is_some_and(|run| run.workflow_id == id))
}
