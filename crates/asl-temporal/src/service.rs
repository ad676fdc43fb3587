//! The calls that a client makes to Temporal's frontend.

use asl_durable::Error;
use asl_durable::engine::remote::{engine_error, timed_out};
use asl_durable::engine::{Completion, Ending, Failure, Record, ended, random_seed, retry};
use asl_runtime::{Status, Value};
use temporalio_client::grpc::WorkflowService;
use temporalio_client::request_extensions::RetryConfigForCall;
use temporalio_client::tonic::{self, Code, Request};
use temporalio_client::{Connection, RetryOptions};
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

use crate::locks::ExecutionLocks;
use crate::retry::{limited_tries, until_answered, while_busy};
use crate::settings::Settings;
use crate::wire;

/// A connection with its settings, which a client shares with its handles and workers.
pub struct Service {
    pub connection: Connection,
    pub settings: Settings,
    pub locks: ExecutionLocks,
}

impl Service {
    pub fn new(connection: Connection, settings: Settings) -> Self {
        Self {
            connection,
            settings,
            locks: ExecutionLocks::default(),
        }
    }

    /// Also succeeds if the execution exists, and has the same input, data and context.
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
        let send = || async {
            let request = Request::new(request.clone());
            self.connection
                .clone()
                .start_workflow_execution(request)
                .await
        };
        match retry(send, while_busy).await {
            Ok(_) => Ok(()),
            Err(status) if status.code() != Code::AlreadyExists => Err(engine_error(status)),
            Err(_) => self.check_existing(&record).await,
        }
    }

    /// Succeeds if an execution has the record's id, and was started with the same input, data and
    /// context.
    pub async fn check_existing(&self, record: &Record) -> Result<(), Error> {
        let is_same = self.was_started_with(record).await?;
        is_same
            .then_some(())
            .ok_or_else(|| Error::AlreadyExists(record.id.clone()))
    }

    pub async fn signal(&self, id: &str, completion: &Completion) -> Result<(), Error> {
        let input = wire::checked_payload("The signal", completion)
            .map_err(|failure| too_large(&failure))?;
        let request = SignalWorkflowExecutionRequest {
            namespace: self.settings.namespace.clone(),
            workflow_execution: Some(execution(id, "")),
            signal_name: wire::SIGNAL.to_owned(),
            input: Some(wire::list([input])),
            identity: self.connection.identity().to_owned(),
            request_id: random_seed()?,
            ..SignalWorkflowExecutionRequest::default()
        };
        let send = || async {
            let request = Request::new(request.clone());
            self.connection
                .clone()
                .signal_workflow_execution(request)
                .await
        };
        reply(id, retry(send, while_busy).await).map(drop)
    }

    /// Asks a worker whether it would take `answer` to `token`. See [`wire::AWAITS`].
    pub async fn awaits(&self, id: &str, token: &str, answer: &Completion) -> Result<Value, Error> {
        // One that is too large for a query is too large for its signal, which will say so.
        let answer = wire::checked_payload("", answer).ok();
        let arguments = [wire::payload(&token.to_owned())].into_iter().chain(answer);
        let request = QueryWorkflowRequest {
            namespace: self.settings.namespace.clone(),
            execution: Some(execution(id, "")),
            query: Some(WorkflowQuery {
                query_type: wire::AWAITS.to_owned(),
                query_args: Some(wire::list(arguments.collect::<Vec<_>>())),
                ..WorkflowQuery::default()
            }),
            query_reject_condition: QueryRejectCondition::NotOpen.into(),
        };
        let send = || async {
            let mut request = Request::new(request.clone());
            // Another process's query is soon answered, but the SDK would pause for a second or more.
            let no_retries = RetryConfigForCall(RetryOptions::no_retries());
            request.extensions_mut().insert(no_retries);
            self.connection.clone().query_workflow(request).await
        };
        let response = reply(id, retry(send, limited_tries).await)?;
        match response.query_rejected {
            Some(_) => Ok(false.into()),
            None => wire::first(response.query_result.as_ref()),
        }
    }

    pub async fn describe(&self, id: &str) -> Result<WorkflowExecutionInfo, Error> {
        let request = Request::new(DescribeWorkflowExecutionRequest {
            namespace: self.settings.namespace.clone(),
            execution: Some(execution(id, "")),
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
                ..self.history_request(id, "")
            };
            let event = retry(|| self.first_event(request.clone()), until_answered).await;
            if let Some(ending) = event
                .map_err(|status| to_error(id, status))?
                .and_then(ending)
            {
                return Ok(ending);
            }
        }
    }

    pub async fn was_started_with(&self, record: &Record) -> Result<bool, Error> {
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
                first.input == record.input
                    && first.data == record.data
                    && first.context == record.context
            }
            None => {
                wire::plain_input(&arguments).as_ref() == Ok(&record.input)
                    && record.data.is_null()
                    && record.context.is_null()
            }
        })
    }

    pub async fn start_event(
        &self,
        id: &str,
        run_id: &str,
    ) -> Result<WorkflowExecutionStartedEventAttributes, Error> {
        match self
            .first_event(self.history_request(id, run_id))
            .await
            .map_err(|status| to_error(id, status))?
        {
            Some(Attributes::WorkflowExecutionStartedEventAttributes(start)) => Ok(start),
            _ => Err(Error::Format(format!("the history of `{id}` has no start"))),
        }
    }

    fn history_request(&self, id: &str, run_id: &str) -> GetWorkflowExecutionHistoryRequest {
        GetWorkflowExecutionHistoryRequest {
            namespace: self.settings.namespace.clone(),
            execution: Some(execution(id, run_id)),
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
                .unwrap_or_else(|_| ended(Status::Aborted, wire::nameless_failure("")))
        }
        Attributes::WorkflowExecutionTerminatedEventAttributes(event) => {
            ended(Status::Aborted, wire::nameless_failure(&event.reason))
        }
        Attributes::WorkflowExecutionTimedOutEventAttributes(_) => timed_out(),
        _ => return None,
    }))
}

/// An empty `run_id` means the latest run.
fn execution(id: &str, run_id: &str) -> WorkflowExecution {
    WorkflowExecution {
        workflow_id: id.to_owned(),
        run_id: run_id.to_owned(),
    }
}

fn reply<T>(id: &str, response: tonic::Result<tonic::Response<T>>) -> Result<T, Error> {
    response
        .map(tonic::Response::into_inner)
        .map_err(|status| to_error(id, status))
}

fn to_error(id: &str, status: tonic::Status) -> Error {
    match status.code() {
        Code::NotFound => Error::NotFound(id.to_owned()),
        _ => engine_error(status),
    }
}

fn too_large(failure: &Failure) -> Error {
    engine_error(failure.cause().unwrap_or_default())
}
