//! One execution on Temporal.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::SystemTime;

use asl_durable::engine::{Completion, Failure, to_output};
use asl_durable::{Error, ExecutionStatus};
use asl_runtime::{ExecutionError, Value};
use serde::de::DeserializeOwned;

use crate::service::Service;
use crate::wire;

/// Names an execution on Temporal. `O` is the workflow's output.
///
/// Dropping it does not affect the execution.
pub struct Handle<O> {
    service: Arc<Service>,
    id: String,
    output: PhantomData<fn() -> O>,
}

/// An execution as it stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Description {
    /// Its workflow id.
    pub id: String,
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
    pub(crate) fn new(service: &Arc<Service>, id: String) -> Self {
        Self {
            service: service.clone(),
            id,
            output: PhantomData,
        }
    }

    pub(crate) fn erase(self) -> Handle<Value> {
        Handle::new(&self.service, self.id)
    }

    /// The execution's workflow id: the workflow's name, `.`, and its own.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Waits for the execution to end, through outages of the server. If it does not succeed, the
    /// error is [`Error::Execution`]. After any other error it may still be running.
    pub async fn result(&self) -> Result<O, Error>
    where
        O: DeserializeOwned + 'static,
    {
        Ok(to_output(self.service.ending(&self.id).await??)?)
    }

    /// How the execution stands. This needs no worker.
    pub async fn describe(&self) -> Result<Description, Error> {
        let info = self.service.describe(&self.id).await?;
        let (state, result) = if info.close_time.is_some() {
            (None, Some(self.service.ending(&self.id).await?))
        } else {
            let memo = info.memo.unwrap_or_default().fields;
            (wire::read(memo.get(wire::STATE)).ok(), None)
        };
        Ok(Description {
            id: self.id.clone(),
            workflow: info.r#type.unwrap_or_default().name,
            status: ExecutionStatus::of(result.as_ref()),
            state,
            stopped: info.close_time.and_then(|time| time.try_into().ok()),
            result,
        })
    }

    /// Has a worker stop the execution, unless it has ended, with its handlers and the children
    /// that it waits for. Its error gets this name and cause.
    pub async fn stop(
        &self,
        error: impl Into<String>,
        cause: impl Into<String>,
    ) -> Result<(), Error> {
        let stop = Completion::Stop(Failure::new(Some(error.into()), Some(cause.into())));
        self.signal(&stop).await
    }

    /// Has a worker raise the error `Rust.Cancelled`, with this cause, in the states that are running.
    /// No retrier takes it and a catcher can, so the execution may go on to undo its work.
    pub async fn cancel(&self, cause: impl Into<String>) -> Result<(), Error> {
        self.signal(&Completion::Cancel(cause.into())).await
    }

    /// Succeeds too if the execution has ended.
    async fn signal(&self, completion: &Completion) -> Result<(), Error> {
        match self.service.signal(&self.id, completion).await {
            // The server also says `NotFound` of an execution that has ended.
            Err(Error::NotFound(_)) => self.service.describe(&self.id).await.map(drop),
            result => result,
        }
    }
}

impl<O> Clone for Handle<O> {
    fn clone(&self) -> Self {
        Self::new(&self.service, self.id.clone())
    }
}

impl<O> fmt::Debug for Handle<O> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Handle").field(&self.id).finish()
    }
}
