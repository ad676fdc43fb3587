//! Tests against a real Temporal server, which `tests/run-temporal` starts.

mod children;
mod command_line;
#[path = "../../../../crates/asl-durable/tests/contract/suite.rs"]
mod contract;
mod executions;
mod faults;
mod frontend;
mod histories;
mod limits;
mod processes;
mod sagas;
mod tls;
mod tokens;
mod workers;

use std::time::Duration;

use asl_runtime::{ExecutionError, Value};
use asl_temporal::temporalio_client::{Connection, ConnectionOptions, Url};
use asl_temporal::{Builder, Error, Handle, Temporal};
use tokio::process::Command;

use crate::contract::Workflows;

/// Ends a test that would otherwise hang. It measures nothing.
const PATIENCE: Duration = Duration::from_mins(3);

fn address() -> String {
    std::env::var("TEMPORAL_ADDRESS").expect("tests/run-temporal starts the server")
}

/// For calls that the engine does not make.
async fn connection() -> Connection {
    let url = Url::parse(&format!("http://{}", address())).unwrap();
    Box::pin(Connection::connect(ConnectionOptions::new(url).build()))
        .await
        .unwrap()
}

/// Each test has a task queue of its own.
fn builder(queue: &str) -> Builder {
    Temporal::builder(queue).worker_timeout(Duration::from_secs(4))
}

/// For a test that counts calls, which must not be repeated because the machine is busy.
fn patient_builder(queue: &str) -> Builder {
    builder(queue).worker_timeout(Duration::from_secs(20))
}

/// Runs `test` beside a worker, which then shuts down.
async fn working<T>(builder: Builder, test: impl AsyncFnOnce(&Temporal) -> T) -> T {
    let temporal = builder.connect(&address()).await.unwrap();
    let mut result = None;
    let test = async { result = Some(test(&temporal).await) };
    let work = tokio::time::timeout(PATIENCE, temporal.work(test));
    work.await.expect("the test hangs").unwrap();
    result.unwrap()
}

/// For the `contract` suite.
async fn with_engine(name: &str, workflows: &Workflows, test: impl AsyncFnOnce(&Temporal)) {
    let builder = patient_builder(name).serve(&workflows.menu);
    working(builder.serve(&workflows.expiring), test).await;
}

async fn failure(execution: &Handle<Value>) -> ExecutionError {
    match execution.result().await {
        Err(Error::Execution(error)) => error,
        other => panic!("the execution gave {other:?}"),
    }
}

fn json(text: &str) -> Value {
    text.parse().unwrap()
}

/// What the stock `temporal` command prints for these words, whether or not it succeeds.
async fn cli(words: &str) -> Value {
    let output = Command::new("temporal")
        .args(words.split_whitespace())
        .args(["--address", &address(), "--output", "json"])
        .args(["--disable-config-file", "--disable-config-env"])
        .output()
        .await
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    match String::from_utf8_lossy(&output.stdout).parse() {
        Ok(printed) => printed,
        Err(_) if output.status.success() => Value::NULL,
        Err(error) => panic!("temporal {words}: {error}: {errors}"),
    }
}

/// The attributes of the latest run's events of one kind, such as `timerStarted`.
async fn events(id: &str, kind: &str) -> Vec<Value> {
    let history = cli(&format!("workflow show --workflow-id {id}")).await;
    let key = format!("{kind}EventAttributes");
    let events = history["events"].as_array().unwrap().iter();
    events
        .filter_map(|event| event.get(&key).cloned())
        .collect()
}
