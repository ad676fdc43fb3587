//! What the routes of the API and of the viewer share.

use std::collections::BTreeMap;
use std::sync::Arc;

use asl_durable::Client;
use asl_runtime::Value;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinHandle;

use crate::express::{Express, Finished, MAX_RUNNING};

pub(crate) struct App {
    pub client: Client,
    /// By name. One takes the place of a stored workflow with its name.
    pub express: BTreeMap<&'static str, Express>,
    /// Each running Express execution holds one.
    pub express_permits: Arc<Semaphore>,
    pub is_read_only: bool,
    pub has_login: bool,
    /// Becomes true when the server is shutting down.
    pub is_closing: watch::Sender<bool>,
}

impl App {
    /// Gives the execution's ARN and its task, or says why it cannot start now.
    pub fn start_express(
        &self,
        express: &Express,
        name: &str,
        input: Value,
    ) -> Result<(String, JoinHandle<Finished>), String> {
        let Ok(permit) = self.express_permits.clone().try_acquire_owned() else {
            return Err(format!(
                "This server runs at most {MAX_RUNNING} Express executions at once."
            ));
        };
        let (arn, run) = express.run(name, input);
        // It goes on if its caller hangs up, as it would on AWS.
        let running = tokio::spawn(async move {
            let _permit = permit;
            run.await
        });
        Ok((arn, running))
    }

    /// Completes once the server is shutting down.
    pub async fn closing(&self) {
        _ = self
            .is_closing
            .subscribe()
            .wait_for(|&is_closing| is_closing)
            .await;
    }
}
