//! The options of a connection to Temporal.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use asl_durable::Error;
use asl_durable::engine::remote::{WorkerOptions, engine_error};
use asl_durable::engine::{ErasedWorkflow, retry};
use asl_runtime::{HandledBy, Observer, Workflow};
use serde::de::DeserializeOwned;
use temporalio_client::errors::ClientConnectError;
use temporalio_client::{Connection, ConnectionOptions, TlsOptions, Url};

use crate::client::Temporal;
use crate::retry::limited_tries;
use crate::settings::Settings;

/// Sets the workflows and options of a [`Temporal`].
#[must_use]
pub struct Builder(Settings);

impl Temporal {
    /// Begins a connection whose executions and tasks go through `task_queue`. Its workers should
    /// all serve the same workflows, and no others should poll it.
    pub fn builder(task_queue: impl Into<String>) -> Builder {
        Builder(Settings {
            namespace: "default".to_owned(),
            task_queue: task_queue.into(),
            worker: WorkerOptions::new(Duration::from_secs(20)),
        })
    }
}

impl Builder {
    /// Lets [`Temporal::work`] run the executions of `workflow`, and of the workflows that it is
    /// bound to, and lets its `Callbacks` answer their tokens.
    ///
    /// An execution is pinned to the definition that it started with. After changing one, serve
    /// the old before the new until its executions have ended.
    pub fn serve<M, H>(self, workflow: &Workflow<M, H>) -> Self
    where
        M: HandledBy<H, Data: DeserializeOwned>,
        H: Send + Sync + 'static,
    {
        self.serve_erased(ErasedWorkflow::new(workflow))
    }

    #[doc(hidden)]
    pub fn serve_erased(mut self, workflow: ErasedWorkflow) -> Self {
        self.0.worker.registry.insert(workflow);
        self
    }

    /// The Temporal namespace. The default is `default`.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.0.namespace = namespace.into();
        self
    }

    /// Adds an observer of all that this worker decides, whatever the workflow.
    pub fn observer(mut self, observer: impl Observer) -> Self {
        self.0.worker.observers.push(Arc::new(observer));
        self
    }

    /// How long a worker may be silent before its tasks go to another, from a second to a day. A
    /// cancelled handler is dropped within about half of this. The default is 20 seconds.
    pub fn worker_timeout(mut self, timeout: Duration) -> Self {
        self.0.worker.set_timeout(timeout);
        self
    }

    /// How many handlers this worker runs at once. The default is 200.
    pub fn max_tasks(mut self, tasks: usize) -> Self {
        self.0.worker.set_max_tasks(tasks);
        self
    }

    /// Connects to the server at `address`: `host:port`, or for TLS `https://host:port`.
    pub async fn connect(self, address: &str) -> Result<Temporal, Error> {
        let scheme = if address.contains("://") {
            ""
        } else {
            "http://"
        };
        let failed = |error: &dyn fmt::Display| {
            engine_error(format!(
                "cannot connect to Temporal at `{address}`: {error}"
            ))
        };
        let url = Url::parse(&format!("{scheme}{address}")).map_err(|error| failed(&error))?;
        let tls = (url.scheme() == "https").then(TlsOptions::default);
        let options = ConnectionOptions::new(url)
            .identity(format!("asl-temporal-{}", std::process::id()))
            .maybe_tls_options(tls)
            .build();
        // The SDK does not retry its first call. An address at which nothing answers fails at once.
        let tries = |error: &ClientConnectError| match error {
            ClientConnectError::SystemInfoCallError(status) => limited_tries(status),
            _ => 1,
        };
        let connection = retry(|| Connection::connect(options.clone()), tries).await;
        Ok(self.with_connection(connection.map_err(|error| failed(&error))?))
    }

    /// Uses a connection of your own, with an API key or a client certificate, say. To
    /// [`work`](Temporal::work), it needs an identity.
    pub fn with_connection(self, connection: Connection) -> Temporal {
        Temporal::new(connection, self.0)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Builder")
            .field(&self.0.task_queue)
            .finish()
    }
}
