//! The options of a connection to SWF.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use asl_durable::Error;
use asl_durable::engine::ErasedWorkflow;
use asl_durable::engine::remote::WorkerOptions;
use asl_runtime::{HandledBy, Observer, Workflow};
use aws_sdk_swf::Client;
use object_store::ObjectStore;
use serde::de::DeserializeOwned;

use crate::client::Swf;
use crate::payload::Payloads;
use crate::service::Service;
use crate::settings::Settings;
use crate::{registration, wire};

/// Sets the workflows and options of an [`Swf`].
#[must_use]
pub struct Builder(Settings);

impl Swf {
    /// Begins a connection whose decision and activity tasks go through `task_list`. Its workers
    /// should all serve the same workflows, and no others should poll it.
    pub fn builder(domain: impl Into<String>, task_list: impl Into<String>) -> Builder {
        Builder(Settings {
            domain: domain.into(),
            task_list: wire::name(&task_list.into()),
            worker: WorkerOptions::new(Duration::from_mins(1)),
            payloads: Payloads::default(),
            lambda_role: None,
            signals_tokens: false,
            pollers: 4,
        })
    }
}

impl Builder {
    /// Lets this process start and run executions of `workflow`, and of the workflows that it is
    /// bound to, and lets its `Callbacks` answer their tokens.
    ///
    /// An execution is pinned to the definition that it started with. After changing one, serve
    /// the old through an `earlier` line of its module until its executions have ended.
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

    /// Adds an observer of all that this worker decides, whatever the workflow.
    pub fn observer(mut self, observer: impl Observer) -> Self {
        self.0.worker.observers.push(Arc::new(observer));
        self
    }

    /// Keeps payloads of over 32,768 characters in `store`, which every client and worker must
    /// share. Without one they fail with `States.DataLimitExceeded`. Nothing is ever deleted.
    pub fn payloads(mut self, store: impl ObjectStore) -> Self {
        self.0.payloads = Payloads(Some(Arc::new(store)));
        self
    }

    /// In the executions started here, SWF itself invokes each Task whose `Resource` is the ARN of
    /// a Lambda function, under this IAM role. Their handlers are not called.
    pub fn lambda_role(mut self, role: impl Into<String>) -> Self {
        self.0.lambda_role = Some(role.into());
        self
    }

    /// Has SWF itself deliver the Tasks `aws-sdk:sfn:sendTaskSuccess`, `sendTaskFailure` and
    /// `sendTaskHeartbeat`, as signals to the token's execution. Their handlers are not called.
    pub fn signal_tokens(mut self) -> Self {
        self.0.signals_tokens = true;
        self
    }

    /// How long a worker may be silent before its task goes to another, from a second to a day. A
    /// cancelled handler is dropped within about a quarter of this. The default is a minute.
    pub fn worker_timeout(mut self, timeout: Duration) -> Self {
        self.0.worker.set_timeout(timeout);
        self
    }

    /// How many handlers this worker runs at once. The default is 200.
    pub fn max_tasks(mut self, tasks: usize) -> Self {
        self.0.worker.set_max_tasks(tasks);
        self
    }

    /// How many polls this worker keeps open for each kind of task, up to 100. The default is 4.
    pub fn pollers(mut self, pollers: usize) -> Self {
        self.0.pollers = pollers.clamp(1, 100);
        self
    }

    /// Registers the domain and the served types, unless they exist. `client` gives the region,
    /// the credentials and the HTTP client. Its timeouts and retries are replaced by the engine's.
    pub async fn connect(self, client: &Client) -> Result<Swf, Error> {
        let service = Service::new(client, self.0);
        registration::register(&service).await?;
        Ok(Swf::new(service))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Builder")
            .field(&self.0.domain)
            .field(&self.0.task_list)
            .finish()
    }
}
