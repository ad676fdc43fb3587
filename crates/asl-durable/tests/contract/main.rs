//! The engine contract, on SQLite. `tests/engines` runs the same suite on Temporal and SWF.
#![cfg(feature = "sqlite")]

mod suite;

use asl_durable::Store;

use suite::Workflows;

async fn with_engine(name: &str, workflows: &Workflows, test: impl AsyncFnOnce(&Store)) {
    let folder = tempfile::tempdir().unwrap();
    let builder = Store::builder(folder.path().join(name));
    let builder = builder.serve(&workflows.menu).serve(&workflows.expiring);
    test(&builder.open().await.unwrap()).await;
}
