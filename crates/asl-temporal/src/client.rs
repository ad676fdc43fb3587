//! A task queue on a Temporal server.

use std::fmt;
use std::sync::Arc;

use asl_durable::engine::execution_id;
use asl_durable::{Error, Launch};
use asl_runtime::{HandledBy, Value, Workflow};
use temporalio_client::Connection;

use crate::handle::Handle;
use crate::service::Service;
use crate::settings::{Settings, policy};
use crate::{wire, worker};

/// Starts, finds and runs the executions of one task queue. It is cheap to clone.
///
/// While a clone or a [`Handle`] lives, the `Callbacks` of the served workflows answer the tokens
/// of any execution in the namespace.
#[derive(Clone)]
pub struct Temporal(Arc<Service>);

impl Temporal {
    /// Starts an execution, which the server has recorded when this returns.
    ///
    /// If its name is taken by one with the same input, data and context, this gives that one,
    /// running or not. If they differ, the error is [`Error::AlreadyExists`].
    pub async fn start<O>(&self, launch: Launch<O>) -> Result<Handle<O>, Error> {
        let name_check = launch.check_name();
        let mut record = launch.into_record(policy())?;
        record.use_unique_keys();
        let handle = Handle::new(&self.0, record.id.clone());
        match name_check {
            Ok(()) => self.0.start(record).await?,
            Err(invalid) if record.id.len() > wire::MAX_ID_BYTES => return Err(invalid),
            // An earlier release may have started an execution under this name.
            Err(invalid) => match self.0.check_existing(&record).await {
                Err(Error::NotFound(_)) => return Err(invalid),
                result => result?,
            },
        }
        Ok(handle)
    }

    /// The execution of `workflow` with this name. If there is none, the handle's methods say so.
    pub fn handle<M: HandledBy<H>, H>(
        &self,
        _workflow: &Workflow<M, H>,
        name: &str,
    ) -> Handle<M::Output> {
        Handle::new(&self.0, execution_id(M::definition().name, name))
    }

    /// The execution with this workflow id, whatever its workflow.
    pub fn handle_by_id(&self, id: impl Into<String>) -> Handle<Value> {
        Handle::new(&self.0, id.into())
    }

    /// Works on the served workflows' executions until `shutdown` is ready. Running handlers then
    /// get the [`worker_timeout`](crate::Builder::worker_timeout) to finish.
    ///
    /// It outlasts outages of the server. Dropping the future is as safe as a crash: handlers are
    /// cut short, and another worker runs them again.
    pub async fn work(&self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        // The SDK's futures are large, and would make each caller's so.
        Box::pin(worker::work(&self.0, shutdown)).await
    }

    pub(crate) fn new(connection: Connection, settings: Settings) -> Self {
        let service = Arc::new(Service::new(connection, settings));
        let registry = &service.settings.worker.registry;
        registry.attach(&(Arc::downgrade(&service) as _));
        Self(service)
    }
}

asl_durable::__impl_engine!(Temporal, Handle);

impl fmt::Debug for Temporal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Temporal")
            .field(&self.0.settings.task_queue)
            .finish()
    }
}
