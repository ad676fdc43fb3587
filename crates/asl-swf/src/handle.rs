//! One execution on SWF.

use std::fmt;
use std::marker::PhantomData;
use std::time::{Duration, SystemTime};

use asl_durable::engine::{Completion, Failure, to_output};
use asl_durable::{Error, ExecutionStatus};
use asl_runtime::{ExecutionError, Value};
use aws_sdk_swf::types::WorkflowExecution;
use serde::de::DeserializeOwned;

use crate::{Swf, wire};

/// SWF cannot be asked to wait for an execution's end, so it is asked ever more rarely.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Names an execution on SWF. `O` is the workflow's output.
///
/// Dropping it does not affect the execution.
pub struct Handle<O> {
    swf: Swf,
    id: String,
    /// One of its runs, if known. SWF's lists may lag behind a start.
    run: Option<WorkflowExecution>,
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
    pub(crate) fn new(swf: &Swf, id: &str, run: Option<WorkflowExecution>) -> Self {
        Self {
            swf: swf.clone(),
            id: wire::name(id),
            run,
            output: PhantomData,
        }
    }

    /// The execution's workflow id: the workflow's name, `.`, and its own. Where SWF would refuse
    /// that, a likeness of it with a hash.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Waits for the execution to end. If it does not succeed, the error is [`Error::Execution`].
    /// After any other error it may still be running.
    pub async fn result(&self) -> Result<O, Error>
    where
        O: DeserializeOwned + 'static,
    {
        let (mut run, mut pause) = (self.run().await?, FIRST_PAUSE);
        loop {
            if let Some(ending) = self.swf.0.describe(&mut run).await?.result {
                return Ok(to_output(ending?)?);
            }
            tokio::time::sleep(pause).await;
            pause = (pause + pause / 4).min(LONGEST_PAUSE);
        }
    }

    /// How the execution stands. This needs no worker.
    pub async fn describe(&self) -> Result<Description, Error> {
        self.swf.0.describe(&mut self.run().await?).await
    }

    /// Has a decider stop the execution, unless it has ended, with its handlers and the children
    /// that it waits for. Its error gets this name and cause.
    pub async fn stop(
        &self,
        error: impl Into<String>,
        cause: impl Into<String>,
    ) -> Result<(), Error> {
        let stop = Completion::Stop(Failure::new(Some(error.into()), Some(cause.into())));
        if !self.swf.0.signal(&self.id, &stop).await? {
            // SWF says the same of one that has ended, and of one that never was.
            self.run().await?;
        }
        Ok(())
    }

    async fn run(&self) -> Result<WorkflowExecution, Error> {
        if let Some(run) = &self.run {
            return Ok(run.clone());
        }
        let found = self
            .swf
            .0
            .find(&self.id)
            .await?
            .and_then(|info| info.execution);
        found.ok_or_else(|| Error::NotFound(self.id.clone()))
    }
}

impl<O> Clone for Handle<O> {
    fn clone(&self) -> Self {
        Self::new(&self.swf, &self.id, self.run.clone())
    }
}

impl<O> fmt::Debug for Handle<O> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Handle").field(&self.id).finish()
    }
}
