//! What the routes of the API and of the viewer share.

use std::collections::BTreeMap;
use std::sync::Arc;

use asl_durable::Client;
use tokio::sync::{Semaphore, watch};

use crate::express::Express;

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
    /// Completes once the server is shutting down.
    pub async fn closing(&self) {
        _ = self
            .is_closing
            .subscribe()
            .wait_for(|&is_closing| is_closing)
            .await;
    }
}
