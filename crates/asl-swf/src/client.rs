//! A task list in an SWF domain.

use std::fmt;
use std::sync::Arc;

use asl_durable::engine::execution_id;
use asl_durable::{Error, Launch};
use asl_runtime::{HandledBy, Value, Workflow};

use crate::handle::Handle;
use crate::service::Service;
use crate::start;
use crate::worker::{self, TaskKind};

/// Starts, finds and runs the executions of one task list. It is cheap to clone.
///
/// While a clone or a [`Handle`] lives, the `Callbacks` of the served workflows answer the tokens
/// of any execution in the domain.
#[derive(Clone)]
pub struct Swf(Arc<Service>);

impl Swf {
    /// Starts an execution, which SWF has recorded when this returns.
    ///
    /// If its name is taken by one with the same input, data and context, this gives that one,
    /// running or not. If they differ, the error is [`Error::AlreadyExists`].
    pub async fn start<O>(&self, launch: Launch<O>) -> Result<Handle<O>, Error> {
        let name_check = launch.check_name();
        let mut record = launch.into_record(self.0.settings.policy())?;
        record.use_unique_keys();
        let run = start::start(&self.0, &record, name_check).await?;
        Ok(Handle::new(&self.0, &record.id, Some(run)))
    }

    /// The execution of `workflow` with this name. If there is none, the handle's methods say so.
    pub fn handle<M: HandledBy<H>, H>(
        &self,
        _workflow: &Workflow<M, H>,
        name: &str,
    ) -> Handle<M::Output> {
        Handle::new(&self.0, &execution_id(M::definition().name, name), None)
    }

    /// The execution with this workflow id, whatever its workflow.
    pub fn handle_by_id(&self, id: impl Into<String>) -> Handle<Value> {
        Handle::new(&self.0, &id.into(), None)
    }

    /// Decides and performs tasks until `shutdown` is ready. Running handlers then get the
    /// [`worker_timeout`](crate::Builder::worker_timeout) to finish.
    ///
    /// It outlasts throttling and outages, and fails if SWF refuses its polls. Dropping the future
    /// is as safe as a crash: handlers are cut short, and another worker runs them again.
    pub async fn work(&self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        worker::work(&self.0, &[TaskKind::Decision, TaskKind::Activity], shutdown).await
    }

    /// Like [`work`](Self::work), for decision tasks alone. It calls no handler.
    pub async fn decide(&self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        worker::work(&self.0, &[TaskKind::Decision], shutdown).await
    }

    /// Like [`work`](Self::work), for activity tasks alone.
    pub async fn perform(&self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        worker::work(&self.0, &[TaskKind::Activity], shutdown).await
    }

    pub(crate) fn new(service: Service) -> Self {
        let service = Arc::new(service);
        let registry = &service.settings.worker.registry;
        registry.attach(&(Arc::downgrade(&service) as _));
        Self(service)
    }
}

asl_durable::__impl_engine!(Swf, Handle);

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
