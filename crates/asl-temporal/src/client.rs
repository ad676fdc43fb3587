//! A task queue on a Temporal server.

use std::fmt;
use std::sync::Arc;

use asl_durable::engine::{Groups, Policy, execution_id};
use asl_durable::{Error, Launch};
use asl_runtime::{HandledBy, Value, Workflow};
use temporalio_client::Connection;

use crate::builder::Settings;
use crate::{Builder, Handle, worker};

/// Starts, finds and runs the executions of one task queue. It is cheap to clone.
///
/// While a clone or a [`Handle`] lives, the `Callbacks` of the served workflows answer the tokens
/// of any execution in the namespace.
#[derive(Clone)]
pub struct Temporal(pub(crate) Arc<Shared>);

pub struct Shared {
    pub connection: Connection,
    pub settings: Settings,
}

impl Temporal {
    /// Begins a connection whose executions and tasks go through `task_queue`. Its workers should
    /// all serve the same workflows, and no others should poll it.
    pub fn builder(task_queue: impl Into<String>) -> Builder {
        Builder::new(task_queue.into())
    }

    /// Starts an execution, which the server has recorded when this returns.
    ///
    /// If its name is taken by one with the same input, data and context, this gives that one,
    /// running or not. If they differ, the error is [`Error::AlreadyExists`].
    pub async fn start<O>(&self, launch: Launch<O>) -> Result<Handle<O>, Error> {
        let record = launch.into_record(policy())?;
        let handle = Handle::new(self, record.id.clone());
        self.0.start(record).await?;
        Ok(handle)
    }

    /// The execution of `workflow` with this name. If there is none, the handle's methods say so.
    pub fn handle<M: HandledBy<H>, H>(
        &self,
        _workflow: &Workflow<M, H>,
        name: &str,
    ) -> Handle<M::Output> {
        Handle::new(self, execution_id(M::definition().name, name))
    }

    /// The execution with this workflow id, whatever its workflow.
    pub fn handle_by_id(&self, id: impl Into<String>) -> Handle<Value> {
        Handle::new(self, id.into())
    }

    /// Works on the served workflows' executions until `shutdown` is ready. Running handlers then
    /// get the [`worker_timeout`](Builder::worker_timeout) to finish.
    ///
    /// It outlasts outages of the server. Dropping the future is as safe as a crash: handlers are
    /// cut short, and another worker runs them again.
    pub async fn work(&self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        // The SDK's futures are large, and would make each caller's so.
        Box::pin(worker::work(&self.0, shutdown)).await
    }

    pub(crate) fn new(connection: Connection, settings: Settings) -> Self {
        let shared = Arc::new(Shared {
            connection,
            settings,
        });
        shared
            .settings
            .registry
            .attach(&(Arc::downgrade(&shared) as _));
        Self(shared)
    }
}

impl fmt::Debug for Temporal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Temporal")
            .field(&self.0.settings.task_queue)
            .finish()
    }
}

pub fn policy() -> Policy {
    Policy {
        // A server allows 2,000, and counts those whose cancellation is under way.
        open: 500,
        groups: Some(Groups {
            size: 200,
            open: 32,
        }),
        // Whoever starts an execution cannot know whether its workers have observers.
        keeps_history: true,
        ..Policy::default()
    }
}
