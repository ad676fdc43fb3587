//! Seeing and steering executions through a `Client`.

mod actions;
mod descriptions;
mod histories;
mod lists;
mod opening;

use std::time::Duration;

use asl_durable::{Client, Filter, Launch, Store};
use asl_runtime::Untyped;

use crate::json;
use crate::store::{Site, settle};
use crate::workflows::{Worker, approval, batch, echo, mixed, parent};

/// A file, with handlers that outlive the stores which serve it.
struct Service {
    site: Site,
    worker: Worker,
}

impl Service {
    fn new() -> Self {
        Self {
            site: Site::new(),
            worker: Worker::default(),
        }
    }

    async fn open(&self) -> Store {
        self.open_with(self.site.store()).await
    }

    /// For a test in which a client writes times, which it takes from the system.
    async fn open_in_real_time(&self) -> Store {
        self.open_with(Store::builder(self.site.path())).await
    }

    async fn open_with(&self, builder: asl_durable::Builder) -> Store {
        let worker = || Untyped(self.worker.clone());
        let builder = builder
            .serve(&approval::Workflow::new(worker()))
            .serve(&batch::Workflow::new(worker()))
            .serve(&echo::Workflow::new(worker()))
            .serve(&mixed::Workflow::new(worker()))
            .serve(&parent::Workflow::new(worker()));
        builder.open().await.unwrap()
    }

    /// Leaves `approval.a` waiting for its token, with nothing serving it. Gives the token.
    async fn leave_asking(&self) -> String {
        let store = self.open_in_real_time().await;
        let workflow = approval::Workflow::with_handler(self.worker.clone());
        let launch = Launch::new(&workflow, "a", json("{}"));
        let execution = store.start(launch).await.unwrap();
        while execution.describe().await.unwrap().tokens.is_empty() || self.worker.calls().len() < 2
        {
            settle().await;
        }
        store.shutdown(Duration::from_mins(1)).await;
        self.worker.token()
    }

    async fn client(&self) -> Client {
        Client::open(self.site.path()).await.unwrap()
    }
}

/// Starts executions, given as `(id, input)`, a millisecond apart.
async fn start(client: &Client, executions: &[(&str, &str)]) {
    for (id, input) in executions {
        let (workflow, name) = id.split_once('.').unwrap();
        client.start(workflow, name, json(input)).await.unwrap();
        settle().await;
    }
}

async fn ids(client: &Client, filter: Filter) -> Vec<String> {
    let page = client.list(filter).await.unwrap();
    page.executions.into_iter().map(|it| it.id).collect()
}
