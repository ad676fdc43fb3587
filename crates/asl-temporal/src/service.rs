//! The calls that a client makes to Temporal's frontend.

use std::time::Duration;

use asl_durable::Error;
use asl_durable::engine::{Completion, Ending, Failure, Record, ended, random_seed};
use asl_runtime::Status;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{self, Code, Request};
use temporalio_common::protos::temporal::api::common::v1::{WorkflowExecution, WorkflowType};
use temporalio_common::protos::temporal::api::enums::v1::{
    HistoryEventFilterType, QueryRejectCondition, WorkflowIdReusePolicy,
};
use temporalio_common::protos::temporal::api::history::v1::WorkflowExecutionStartedEventAttributes;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use temporalio_common::protos::temporal::api::query::v1::WorkflowQuery;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflow::v1::WorkflowExecutionInfo;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeWorkflowExecutionRequest, GetWorkflowExecutionHistoryRequest, QueryWorkflowRequest,
    SignalWorkflowExecutionRequest, StartWorkflowExecutionRequest,
};

use crate::client::Shared;
use crate::{engine_error, wire};

/// Between tries to await an execution while the server is away.
const OUTAGE_PAUSE: Duration = Duration::from_secs(1);

impl Shared {
    /// Succeeds also if the execution exists, and was started alike.
    pub async fn start(&self, record: Record) -> Result<(), Error> {
        let request = StartWorkflowExecutionRequest {
            namespace: self.settings.namespace.clone(),
            workflow_id: record.id.clone(),
            workflow_type: Some(WorkflowType {
                name: record.pin.machine.name.clone(),
            }),
            task_queue: Some(TaskQueue {
                name: self.settings.task_queue.clone(),
                ..TaskQueue::default()
            }),
            input: Some(wire::list(
                wire::arguments(record.clone()).map_err(|failure| too_large(&failure))?,
            )),
            identity: self.connection.identity().to_owned(),
            request_id: random_seed()?,
            workflow_id_reuse_policy: WorkflowIdReusePolicy::RejectDuplicate.into(),
            ..StartWorkflowExecutionRequest::default()
        };
        match self
            .connection
            .clone()
            .start_workflow_execution(Request::new(request))
            .await
        {
            Ok(_) => Ok(()),
            Err(status) if status.code() != Code::AlreadyExists => Err(engine_error(status)),
            Err(_) if self.was_started_with(&record).await? => Ok(()),
            Err(_) => Err(Error::AlreadyExists(record.id)),
        }
    }

    pub async fn signal(&self, id: &str, completion: &Completion) -> Result<(), Error> {
        let input =
            wire::bounded("The signal", completion).map_err(|failure| too_large(&failure))?;
        let request = Request::new(SignalWorkflowExecutionRequest {
            namespace: self.settings.namespace.clone(),
            workflow_execution: Some(run(id, "")),
            signal_name: wire::SIGNAL.to_owned(),
            input: Some(wire::list([input])),
            identity: self.connection.identity().to_owned(),
            request_id: random_seed()?,
            ..SignalWorkflowExecutionRequest::default()
        });
        reply(
            id,
            self.connection
                .clone()
                .signal_workflow_execution(request)
                .await,
        )
        .map(drop)
    }

    pub async fn awaits(&self, id: &str, token: &str) -> Result<bool, Error> {
        let request = Request::new(QueryWorkflowRequest {
            namespace: self.settings.namespace.clone(),
            execution: Some(run(id, "")),
            query: Some(WorkflowQuery {
                query_type: wire::AWAITS.to_owned(),
                query_args: Some(wire::list([wire::payload(&token.to_owned())])),
                ..WorkflowQuery::default()
            }),
            query_reject_condition: QueryRejectCondition::NotOpen.into(),
        });
        let response = reply(id, self.connection.clone().query_workflow(request).await)?;
        Ok(response.query_rejected.is_none() && wire::first(response.query_result.as_ref())?)
    }

    pub async fn describe(&self, id: &str) -> Result<WorkflowExecutionInfo, Error> {
        let request = Request::new(DescribeWorkflowExecutionRequest {
            namespace: self.settings.namespace.clone(),
            execution: Some(run(id, "")),
        });
        let response = reply(
            id,
            self.connection
                .clone()
                .describe_workflow_execution(request)
                .await,
        )?;
        Ok(response.workflow_execution_info.unwrap_or_default())
    }

    /// Waits for the end of the execution's last run, through outages of the server.
    pub async fn ending(&self, id: &str) -> Result<Ending, Error> {
        loop {
            let request = GetWorkflowExecutionHistoryRequest {
                wait_new_event: true,
                history_event_filter_type: HistoryEventFilterType::CloseEvent.into(),
                ..self.history(id, "")
            };
            match self.first_event(request).await {
                Err(status) if is_passing(&status) => tokio::time::sleep(OUTAGE_PAUSE).await,
                event => {
                    let event = event.map_err(|status| failed(id, status))?;
                    if let Some(ending) = event.and_then(ending) {
                        return Ok(ending);
                    }
                }
            }
        }
    }

    async fn was_started_with(&self, record: &Record) -> Result<bool, Error> {
        let mut start = self.start_event(&record.id, "").await?;
        if !start.continued_execution_run_id.is_empty() {
            start = match self
                .start_event(&record.id, &start.first_execution_run_id)
                .await
            {
                // The first run is past the namespace's retention.
                Err(Error::NotFound(_)) => return Ok(false),
                start => start?,
            };
        }
        let arguments = start.input.unwrap_or_default().payloads;
        Ok(match wire::record(&arguments)? {
            Some(first) => {
                (first.input, first.data, first.context)
                    == (
                        record.input.clone(),
                        record.data.clone(),
                        record.context.clone(),
                    )
            }
            None => {
                wire::plain_input(&arguments).as_ref() == Ok(&record.input)
                    && record.data.is_null()
                    && record.context.is_null()
            }
        })
    }

    async fn start_event(
        &self,
        id: &str,
        run_id: &str,
    ) -> Result<WorkflowExecutionStartedEventAttributes, Error> {
        match self
            .first_event(self.history(id, run_id))
            .await
            .map_err(|status| failed(id, status))?
        {
            Some(Attributes::WorkflowExecutionStartedEventAttributes(start)) => Ok(start),
            _ => Err(Error::Format(format!("the history of `{id}` has no start"))),
        }
    }

    fn history(&self, id: &str, run_id: &str) -> GetWorkflowExecutionHistoryRequest {
        GetWorkflowExecutionHistoryRequest {
            namespace: self.settings.namespace.clone(),
            execution: Some(run(id, run_id)),
            maximum_page_size: 1,
            ..GetWorkflowExecutionHistoryRequest::default()
        }
    }

    async fn first_event(
        &self,
        request: GetWorkflowExecutionHistoryRequest,
    ) -> tonic::Result<Option<Attributes>> {
        let response = self
            .connection
            .clone()
            .get_workflow_execution_history(Request::new(request))
            .await?;
        let events = response.into_inner().history.unwrap_or_default().events;
        Ok(events.into_iter().next().and_then(|event| event.attributes))
    }
}

/// `None` if the run continued as new.
fn ending(last: Attributes) -> Option<Ending> {
    Some(Err(match last {
        Attributes::WorkflowExecutionCompletedEventAttributes(event) => {
            return Some(wire::ending(wire::first(event.result.as_ref())));
        }
        Attributes::WorkflowExecutionFailedEventAttributes(event) => {
            wire::execution_error(&event.failure.unwrap_or_default())
        }
        Attributes::WorkflowExecutionCanceledEventAttributes(event) => {
            wire::first(event.details.as_ref())
                .unwrap_or_else(|_| ended(Status::Aborted, wire::unnamed("")))
        }
        Attributes::WorkflowExecutionTerminatedEventAttributes(event) => {
            ended(Status::Aborted, wire::unnamed(&event.reason))
        }
        Attributes::WorkflowExecutionTimedOutEventAttributes(_) => {
            ended(Status::TimedOut, Failure::timeout())
        }
        _ => return None,
    }))
}

/// An empty `run_id` means the latest run.
fn run(id: &str, run_id: &str) -> WorkflowExecution {
    WorkflowExecution {
        workflow_id: id.to_owned(),
        run_id: run_id.to_owned(),
    }
}

fn reply<T>(id: &str, response: tonic::Result<tonic::Response<T>>) -> Result<T, Error> {
    response
        .map(tonic::Response::into_inner)
        .map_err(|status| failed(id, status))
}

fn failed(id: &str, status: tonic::Status) -> Error {
    match status.code() {
        Code::NotFound => Error::NotFound(id.to_owned()),
        _ => engine_error(status),
    }
}

/// A broken connection shows as `Unknown` or `Cancelled`.
fn is_passing(status: &tonic::Status) -> bool {
    matches!(
        status.code(),
        Code::Unavailable
            | Code::DeadlineExceeded
            | Code::ResourceExhausted
            | Code::Unknown
            | Code::Cancelled
    )
}

fn too_large(failure: &Failure) -> Error {
    engine_error(failure.cause().unwrap_or_default())
}
