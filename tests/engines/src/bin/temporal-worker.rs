//! `temporal-worker ADDRESS TASK_QUEUE`: a worker for tests to kill.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{obstacles, wide};
use asl_engine_tests::{faults, machines};
use asl_temporal::{Builder, Temporal};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, address, queue] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: temporal-worker ADDRESS TASK_QUEUE".into());
    };
    let temporal = machines::workflows()
        .fold(Temporal::builder(queue), Builder::serve_erased)
        .serve(&obstacles::Workflow::with_handler(Probe::default()))
        .serve(&wide::Workflow::with_handler(Probe::default()))
        .worker_timeout(faults::worker_timeout())
        .connect(address)
        .await?;
    Ok(temporal.work(std::future::pending()).await?)
}
