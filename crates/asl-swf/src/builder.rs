//! The options of a connection to SWF.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use asl_durable::Error;
use asl_durable::engine::{ErasedWorkflow, Groups, Policy, Registry, Size};
use asl_runtime::{HandledBy, Observer, Workflow};
use aws_sdk_swf::Client;
use aws_sdk_swf::config::timeout::TimeoutConfig;
use object_store::ObjectStore;
use serde::de::DeserializeOwned;

use crate::payload::Payloads;
use crate::{Swf, wire};

/// SWF holds a poll for 60 seconds.
const READ_TIMEOUT: Duration = Duration::from_secs(70);

/// Sets the workflows and options of an [`Swf`].
#[must_use]
pub struct Builder(Settings);

pub struct Settings {
    pub domain: String,
    pub task_list: String,
    pub registry: Registry,
    pub observers: Vec<Arc<dyn Observer>>,
    pub payloads: Payloads,
    pub lambda_role: Option<String>,
    pub signals_tokens: bool,
    pub worker_timeout: Duration,
    pub max_tasks: usize,
    pub pollers: usize,
}

impl Builder {
    pub(crate) fn new(domain: String, task_list: &str) -> Self {
        Self(Settings {
            domain,
            task_list: wire::name(task_list),
            registry: Registry::default(),
            observers: Vec::new(),
            payloads: Payloads::default(),
            lambda_role: None,
            signals_tokens: false,
            worker_timeout: Duration::from_mins(1),
            max_tasks: 200,
            pollers: 4,
        })
    }

    /// Lets this process start and run executions of `workflow`, and of the workflows that it is
    /// bound to, and lets its `Callbacks` answer their tokens.
    ///
    /// An execution is pinned to the definition that it started with. After changing one, serve
    /// the old beside the new until its executions have ended.
    pub fn serve<M, H>(self, workflow: &Workflow<M, H>) -> Self
    where
        M: HandledBy<H, Data: DeserializeOwned>,
        H: Send + Sync + 'static,
    {
        self.serve_erased(ErasedWorkflow::new(workflow))
    }

    #[doc(hidden)]
    pub fn serve_erased(mut self, workflow: ErasedWorkflow) -> Self {
        self.0.registry.insert(workflow);
        self
    }

    /// Adds an observer of all that this worker decides, whatever the workflow.
    pub fn observer(mut self, observer: impl Observer) -> Self {
        self.0.observers.push(Arc::new(observer));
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
        self.0.worker_timeout = timeout.clamp(Duration::from_secs(1), Duration::from_hours(24));
        self
    }

    /// How many handlers this worker runs at once. The default is 200.
    pub fn max_tasks(mut self, tasks: usize) -> Self {
        self.0.max_tasks = tasks.clamp(1, 1 << 20);
        self
    }

    /// How many polls this worker keeps open for each kind of task, up to 100. The default is 4.
    pub fn pollers(mut self, pollers: usize) -> Self {
        self.0.pollers = pollers.clamp(1, 100);
        self
    }

    /// Registers the domain and the served types, unless they exist. `client` gives the region,
    /// the credentials and the HTTP client. Its timeouts are replaced by those that polls need.
    pub async fn connect(self, client: &Client) -> Result<Swf, Error> {
        let timeouts = TimeoutConfig::builder()
            .read_timeout(READ_TIMEOUT)
            .operation_attempt_timeout(READ_TIMEOUT)
            .disable_operation_timeout();
        let config = client
            .config()
            .to_builder()
            .timeout_config(timeouts.build());
        let swf = Swf::new(Client::from_conf(config.build()), self.0);
        swf.0.register().await?;
        Ok(swf)
    }
}

impl Settings {
    pub fn timeout_seconds(&self) -> String {
        self.worker_timeout.as_secs().to_string()
    }

    pub fn policy(&self) -> Policy {
        Policy {
            // An entry makes up to four of the 25,000 events that a run may have.
            fail_at: Size {
                entries: 5000,
                bytes: 256 << 20,
            },
            // SWF allows 1,000, and counts those whose cancellation is under way.
            open: 500,
            chunk_bytes: if self.payloads.0.is_some() {
                512 << 10
            } else {
                16 << 10
            },
            groups: Some(Groups {
                size: 200,
                open: 32,
            }),
            // Whoever starts an execution cannot know whether its workers have observers.
            keeps_history: true,
            ..Policy::default()
        }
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
