//! Tests against moto, which `tests/run-swf` starts, and against scripted replies for what moto lacks.

mod clients;
#[path = "../../../../crates/asl-durable/tests/contract/suite.rs"]
mod contract;
mod decisions;
mod faults;
mod histories;
mod limits;
mod moto;
mod payloads;
mod processes;
mod refusals;
mod sagas;
mod script;
mod scripted_run;
mod workers;
mod workflows;

use std::time::Duration;

use asl_runtime::Value;
use asl_swf::Swf;

use crate::contract::Workflows;

/// Ends a test that would otherwise hang. It measures nothing.
const PATIENCE: Duration = Duration::from_mins(3);

/// Runs `test` beside a worker, which is then dropped.
async fn working<T>(swf: &Swf, test: impl Future<Output = T>) -> T {
    tokio::select! {
        result = tokio::time::timeout(PATIENCE, test) => result.expect("the test hangs"),
        result = swf.work(std::future::pending()) => panic!("the worker stopped: {result:?}"),
    }
}

/// For the `contract` suite.
async fn with_engine(name: &str, workflows: &Workflows, test: impl AsyncFnOnce(&Swf)) {
    let builder = moto::builder(name).serve(&workflows.menu);
    let swf = moto::connect(builder.serve(&workflows.expiring)).await;
    working(&swf, test(&swf)).await;
}

fn value(text: &str) -> Value {
    text.parse().unwrap()
}
