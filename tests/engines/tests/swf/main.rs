//! Tests against moto, which `tests/run-swf` starts, and against scripted replies for what moto lacks.

mod decisions;
mod limits;
mod moto;
mod processes;
mod refusals;
mod script;
mod story;
mod workers;
mod workflows;

use std::time::Duration;

use asl_runtime::Value;
use asl_swf::Swf;

/// Ends a test that would otherwise hang. It measures nothing.
const PATIENCE: Duration = Duration::from_mins(3);

/// Runs `test` beside a worker, which is then dropped.
async fn working<T>(swf: &Swf, test: impl Future<Output = T>) -> T {
    tokio::select! {
        result = tokio::time::timeout(PATIENCE, test) => result.expect("the test hangs"),
        result = swf.work(std::future::pending()) => panic!("the worker stopped: {result:?}"),
    }
}

fn value(text: &str) -> Value {
    text.parse().unwrap()
}
