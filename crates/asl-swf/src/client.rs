//! A task list in an SWF domain.

use std::fmt;
use std::sync::Arc;

use asl_durable::engine::execution_id;
use asl_durable::{Error, Launch};
use asl_runtime::{HandledBy, Value, Workflow};
use aws_sdk_swf::Client;

use crate::builder::Settings;
use crate::{Builder, Handle, worker};

/// Starts, finds and runs the executions of one task list. It is cheap to clone.
///
/// While a clone or a [`Handle`] lives, the `Callbacks` of the served workflows answer the tokens
/// of any execution in the domain.
#[derive(Clone)]
pub struct Swf(pub(crate) Arc<Shared>);

pub struct Shared {
    pub client: Client,
    pub settings: Settings,
}

impl Swf {
    /// Begins a connection whose decision and activity tasks go through `task_list`. Its workers
    /// should all serve the same workflows, and no others should poll it.
    pub fn builder(domain: impl Into<String>, task_list: impl Into<String>) -> Builder {
        Builder::new(domain.into(), &task_list.into())
    }

    /// Starts an execution, which SWF has recorded when this returns.
    ///
    /// If its name is taken by one with the same input, data and context, this gives that one,
    /// running or not. If they differ, the error is [`Error::AlreadyExists`].
    pub async fn start<O>(&self, launch: Launch<O>) -> Result<Handle<O>, Error> {
        let record = launch.into_record(self.0.settings.policy())?;
        let run = self.0.start(&record).await?;
        Ok(Handle::new(self, &record.id, Some(run)))
    }

    /// The execution of `workflow` with this name. If there is none, the handle's methods say so.
    pub fn handle<M: HandledBy<H>, H>(
        &self,
        _workflow: &Workflow<M, H>,
        name: &str,
    ) -> Handle<M::Output> {
        Handle::new(self, &execution_id(M::definition().name, name), None)
    }

    /// The execution with this workflow id, whatever its workflow.
    pub fn handle_by_id(&self, id: impl Into<String>) -> Handle<Value> {
        Handle::new(self, &id.into(), None)
    }

    /// Decides and performs tasks until `shutdown` is ready. Running handlers then get the
    /// [`worker_timeout`](Builder::worker_timeout) to finish.
    ///
    /// It outlasts throttling and outages, and fails if SWF refuses its polls. Dropping the future
    /// is as safe as a crash: handlers are cut short, and another worker runs them again.
    pub async fn work(&self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        worker::work(
            &self.0,
            &[worker::Role::Decider, worker::Role::Performer],
            shutdown,
        )
        .await
    }

    /// Like [`work`](Self::work), for decision tasks alone. It calls no handler.
    pub async fn decide(&self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        worker::work(&self.0, &[worker::Role::Decider], shutdown).await
    }

    /// Like [`work`](Self::work), for activity tasks alone.
    pub async fn perform(&self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        worker::work(&self.0, &[worker::Role::Performer], shutdown).await
    }

    pub(crate) fn new(client: Client, settings: Settings) -> Self {
        let shared = Arc::new(Shared { client, settings });
        shared
            .settings
            .registry
            .attach(&(Arc::downgrade(&shared) as _));
        Self(shared)
    }
}

impl fmt::Debug for Swf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings = &self.0.settings;
        formatter
            .debug_tuple("Swf")
            .field(&settings.domain)
            .field(&settings.task_list)
            .finish()
    }
}
