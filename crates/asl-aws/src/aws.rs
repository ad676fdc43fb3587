//! What a workflow's built-in Tasks are given: a configuration, and connections.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use asl_runtime::{Builder, HandledBy};
use aws_types::SdkConfig;
use tokio::sync::watch;

use crate::api::Sessions;
use crate::connection::{Authorizer, Connection, ConnectionError};
use crate::transport::Transport;

/// The settings of a workflow's AWS and HTTP Tasks, for [`WithAws::aws`].
///
/// Clones share their network connections and their cached credentials, so give one to every
/// workflow.
#[derive(Clone)]
pub struct Aws {
    pub(crate) transport: Arc<Transport>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) poll_interval: Duration,
    /// Each job that is being stopped holds a receiver.
    pub(crate) stopping: watch::Sender<()>,
    connections: BTreeMap<String, Arc<Authorizer>>,
}

impl Aws {
    /// Takes the credentials, the region, the endpoints, the timeouts and the HTTP client of
    /// `config`. Its retries are not used, since a Task's `Retry` says what is repeated.
    pub fn new(config: &SdkConfig) -> Self {
        Self::from(config.clone())
    }

    /// Sets up a connection for `http:invoke`. `name` is a Task's whole `ConnectionArn`, or the name
    /// within it: `shop` for `arn:aws:events:us-east-1:123456789012:connection/shop/5a1f`.
    pub fn connection(
        mut self,
        name: impl Into<String>,
        connection: Connection,
    ) -> Result<Self, ConnectionError> {
        let authorizer = Authorizer::new(connection)?;
        self.connections.insert(name.into(), Arc::new(authorizer));
        Ok(self)
    }

    /// The longest pause between two looks at a `.sync` job. The pauses start at a second, and
    /// double up to this. The default is 30 seconds, and the least is 10 milliseconds.
    #[must_use]
    pub fn poll_interval(mut self, interval: Duration) -> Self {
        self.poll_interval = interval.max(Duration::from_millis(10));
        self
    }

    /// Waits until the jobs of cancelled `.sync` Tasks have been told to stop. That happens in the
    /// background, so call this before a short-lived program exits.
    pub async fn flush(&self) {
        self.stopping.closed().await;
    }

    pub(crate) fn find_connection(&self, arn: &str) -> Option<&Authorizer> {
        let name = (arn.split_once(":connection/")).and_then(|(_, rest)| rest.split('/').next());
        let mut names = [arn].into_iter().chain(name);
        names.find_map(|name| self.connections.get(name).map(Arc::as_ref))
    }
}

impl From<SdkConfig> for Aws {
    fn from(config: SdkConfig) -> Self {
        Self {
            transport: Arc::new(Transport::new(config)),
            sessions: Arc::default(),
            poll_interval: Duration::from_secs(30),
            stopping: watch::Sender::new(()),
            connections: BTreeMap::new(),
        }
    }
}

impl From<&SdkConfig> for Aws {
    fn from(config: &SdkConfig) -> Self {
        Self::new(config)
    }
}

impl From<&Self> for Aws {
    fn from(aws: &Self) -> Self {
        aws.clone()
    }
}

impl fmt::Debug for Aws {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Aws")
            .field("region", &self.transport.config.region())
            .field("connections", &self.connections.keys())
            .finish_non_exhaustive()
    }
}

/// Adds [`aws`](Self::aws) to a workflow's [`Builder`].
pub trait WithAws: sealed::Sealed {
    /// Gives its built-in Tasks, and those of its children, an [`SdkConfig`] or an [`Aws`].
    #[must_use]
    fn aws(self, aws: impl Into<Aws>) -> Self;
}

mod sealed {
    pub trait Sealed {}

    impl<M: asl_runtime::HandledBy<H>, H> Sealed for asl_runtime::Builder<M, H> {}
}

impl<M: HandledBy<H>, H: Send + Sync> WithAws for Builder<M, H> {
    fn aws(self, aws: impl Into<Aws>) -> Self {
        asl_runtime::__private::with_aws(self, Arc::new(aws.into()))
    }
}
