//! The clients through which everything calls SWF.

use std::time::Duration;

use asl_durable::Error;
use asl_durable::engine::Completion;
use aws_sdk_swf::Client;
use aws_sdk_swf::config::retry::RetryConfig;
use aws_sdk_swf::config::timeout::TimeoutConfig;
use tokio::sync::Semaphore;

use crate::retry::{Retries, call};
use crate::settings::Settings;
use crate::wire;

/// SWF holds a poll for 60 seconds.
const POLL_TIMEOUT: Duration = Duration::from_secs(70);
const CLOSED_LISTS_AT_ONCE: usize = 4;

/// Clients with their settings, which an `Swf` shares with its handles and workers.
pub struct Service {
    pub client: Client,
    /// For polls, and for pages of history, which can be large.
    pub slow_client: Client,
    pub settings: Settings,
    /// `ListClosedWorkflowExecutions` has a low quota, so a burst of starts queues here instead of
    /// having every call throttled.
    pub closed_lists: Semaphore,
}

impl Service {
    pub fn new(client: &Client, settings: Settings) -> Self {
        Self {
            client: with_timeout(client, settings.call_timeout()),
            slow_client: with_timeout(client, POLL_TIMEOUT),
            settings,
            closed_lists: Semaphore::new(CLOSED_LISTS_AT_ONCE),
        }
    }

    /// Gives whether an execution with this workflow id was open to take it.
    pub async fn signal(&self, id: &str, completion: &Completion) -> Result<bool, Error> {
        let input = self
            .settings
            .payloads
            .send("The signal", completion)
            .await?;
        let request = (self.client.signal_workflow_execution())
            .domain(&self.settings.domain)
            .workflow_id(id)
            .signal_name(wire::SIGNAL)
            .input(input);
        match call(Retries::Limited, || request.clone().send()).await {
            Ok(_) => Ok(true),
            Err(error) if error.is_unknown_resource() => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}

/// The SDK's own retries are turned off, since they would repeat a start that SWF had taken.
fn with_timeout(client: &Client, timeout: Duration) -> Client {
    let timeouts = TimeoutConfig::builder()
        .read_timeout(timeout)
        .operation_attempt_timeout(timeout)
        .disable_operation_timeout();
    let config = (client.config().to_builder())
        .timeout_config(timeouts.build())
        .retry_config(RetryConfig::disabled());
    Client::from_conf(config.build())
}
