//! One execution on SWF.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::SystemTime;

use asl_durable::engine::{Completion, Ending, Failure, to_output};
use asl_durable::{Error, ExecutionStatus};
use asl_runtime::{ExecutionError, Value};
use aws_sdk_swf::types::WorkflowExecution;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use crate::retry::Retries;
use crate::service::Service;
use crate::{lookup, wire};

/// Names an execution on SWF. `O` is the workflow's output.
///
/// Dropping it does not affect the execution.
pub struct Handle<O> {
    service: Arc<Service>,
    id: String,
    /// The latest run that is known, which saves looking the execution up again.
    run: Arc<Mutex<Option<WorkflowExecution>>>,
    output: PhantomData<fn() -> O>,
}

/// An execution as it stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Description {
    /// Its workflow id.
    pub id: String,
    /// The id of its latest run.
    pub run_id: String,
    /// The name of the workflow's module.
    pub workflow: String,
    /// Whether it is running, or else how it ended.
    pub status: ExecutionStatus,
    /// The top-level state in which it last waited, while it runs.
    pub state: Option<String>,
    /// When it ended.
    pub stopped: Option<SystemTime>,
    /// Its output or its error, once it has ended.
    pub result: Option<Result<Value, ExecutionError>>,
}

impl<O> Handle<O> {
    pub(crate) fn new(service: &Arc<Service>, id: &str, run: Option<WorkflowExecution>) -> Self {
        Self {
            service: service.clone(),
            id: wire::name(id),
            run: Arc::new(Mutex::new(run)),
            output: PhantomData,
        }
    }

    pub(crate) fn erase(self) -> Handle<Value> {
        self.with_output()
    }

    /// The execution's workflow id: the workflow's name, `.`, and its own. Where SWF would refuse
    /// that, it is shortened, has `_` for each refused character, and ends in a hash.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Waits for the execution to end, through outages of SWF. If it does not succeed, the error is
    /// [`Error::Execution`]. After any other error it may still be running.
    pub async fn result(&self) -> Result<O, Error>
    where
        O: DeserializeOwned + 'static,
    {
        let mut run = self.known_run(Retries::Unlimited).await?;
        let ending = lookup::await_ending(&self.service, &mut run).await?;
        *self.run.lock().await = Some(run);
        Ok(to_output(ending?)?)
    }

    /// How the execution stands. This needs no worker.
    pub async fn describe(&self) -> Result<Description, Error> {
        let (run, end) = self.latest_run().await?;
        let details = lookup::describe(&self.service, &run).await?;
        let workflow = details.execution_info.and_then(|info| info.workflow_type);
        let (result, stopped) = end.unzip();
        Ok(Description {
            id: run.workflow_id,
            run_id: run.run_id,
            workflow: workflow.map(|workflow| workflow.name).unwrap_or_default(),
            status: ExecutionStatus::of(result.as_ref()),
            state: details
                .latest_execution_context
                .filter(|_| result.is_none()),
            stopped: stopped.flatten(),
            result,
        })
    }

    /// Has a decider stop the execution, unless it has ended, with its handlers and the children
    /// that it waits for. Its error gets this name and cause.
    pub async fn stop(
        &self,
        error: impl Into<String>,
        cause: impl Into<String>,
    ) -> Result<(), Error> {
        let stop = Completion::Stop(Failure::new(Some(error.into()), Some(cause.into())));
        self.signal(&stop).await
    }

    /// Has a decider raise the error `Rust.Cancelled`, with this cause, in the states that are running.
    /// No retrier takes it and a catcher can, so the execution may go on to undo its work.
    pub async fn cancel(&self, cause: impl Into<String>) -> Result<(), Error> {
        self.signal(&Completion::Cancel(cause.into())).await
    }

    /// Succeeds too if the execution has ended.
    async fn signal(&self, completion: &Completion) -> Result<(), Error> {
        if !self.service.signal(&self.id, completion).await? {
            // SWF gives the same error for an execution that has ended and for one that never was.
            self.known_run(Retries::Limited).await?;
        }
        Ok(())
    }

    async fn known_run(&self, retries: Retries) -> Result<WorkflowExecution, Error> {
        let known = self.run.lock().await.clone();
        match known {
            Some(run) => Ok(run),
            None => lookup::require(&self.service, &self.id, retries).await,
        }
    }

    /// The run, with how and when it ended if it has.
    async fn latest_run(
        &self,
    ) -> Result<(WorkflowExecution, Option<(Ending, Option<SystemTime>)>), Error> {
        let mut run = self.known_run(Retries::Limited).await?;
        let end = lookup::ending(&self.service, &mut run, Retries::Limited).await?;
        *self.run.lock().await = Some(run.clone());
        Ok((run, end))
    }

    fn with_output<T>(&self) -> Handle<T> {
        Handle {
            service: self.service.clone(),
            id: self.id.clone(),
            run: self.run.clone(),
            output: PhantomData,
        }
    }
}

impl<O> Clone for Handle<O> {
    fn clone(&self) -> Self {
        self.with_output()
    }
}

impl<O> fmt::Debug for Handle<O> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Handle").field(&self.id).finish()
    }
}
