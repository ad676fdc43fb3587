//! A stop returns, and what it stops does no more work.

use std::fs;
use std::time::Duration;

use asl_durable::{ExecutionStatus, Filter, Launch, Store};
use asl_runtime::asl;

use crate::json;
use crate::release::{fixture, recurse};
use crate::store::{Site, failure, settle};
use crate::workflows::{Worker, echo};

asl! {
    mod idle = { "StartAt": "Done", "States": { "Done": { "Type": "Succeed" } } };
}

asl! {
    mod spawner = { "StartAt": "Spawn", "States": {
        "Spawn": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution",
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:idle" },
            "ResultPath": null, "Next": "Again"
        },
        "Again": { "Type": "Choice", "Choices": [{ "Variable": "$", "IsNull": false, "Next": "Spawn" }], "Default": "Done" },
        "Done": { "Type": "Succeed" }
    } };
    workflow idle = idle;
}

async fn statuses(store: &Store) -> Vec<ExecutionStatus> {
    let all = store.list(Filter::default().limit(usize::MAX)).await;
    all.unwrap().iter().map(|found| found.status).collect()
}

#[tokio::test(start_paused = true)]
async fn a_workflow_that_keeps_starting_itself_can_be_stopped() {
    let (site, workflow) = (Site::new(), recurse::Workflow::new(()));
    let store = site.store().serve(&workflow).open().await.unwrap();
    let launch = Launch::new(&workflow, "root", json(r#"{"n": 2000000000}"#));
    let root = store.start(launch).await.unwrap();
    while statuses(&store).await.len() < 5 {}
    root.stop("Enough", "").await.unwrap();
    let stopped = statuses(&store).await;
    assert!(stopped.iter().all(|&it| it == ExecutionStatus::Aborted));
    settle().await;
    assert_eq!(statuses(&store).await, stopped);
}

#[tokio::test(start_paused = true)]
async fn a_store_that_the_release_wedged_with_a_stop_recovers() {
    let (site, workflow) = (Site::new(), recurse::Workflow::new(()));
    fs::copy(fixture("wedged.db"), site.path()).unwrap();
    let store = site.store().serve(&workflow).open().await.unwrap();
    let error = failure(store.handle(&workflow, "root").result().await);
    assert_eq!(error.name(), Some("Enough"));
    assert_eq!(statuses(&store).await, [ExecutionStatus::Aborted; 5]);
}

#[tokio::test(start_paused = true)]
async fn a_loop_that_starts_children_without_waiting_can_be_stopped() {
    let (site, workflow) = (Site::new(), spawner::Workflow::new(()));
    let store = site.store().serve(&workflow).open().await.unwrap();
    let execution = store
        .start(Launch::new(&workflow, "a", 1.into()))
        .await
        .unwrap();
    let done = Filter::default().status(ExecutionStatus::Succeeded);
    while store.list(done.clone()).await.unwrap().is_empty() {}
    execution.stop("Enough", "").await.unwrap();
    assert_eq!(failure(execution.result().await).name(), Some("Enough"));
}

#[tokio::test(start_paused = true)]
async fn an_execution_that_is_stopped_in_the_queue_enters_no_state() {
    let (site, workflow) = (Site::new(), echo::Workflow::with_handler(Worker::default()));
    let store = site.store().serve(&workflow).active_executions(1);
    let store = store.open().await.unwrap();
    for name in ["running", "queued"] {
        let launch = Launch::new(&workflow, name, json(r#"{"sleep": 5}"#));
        store.start(launch).await.unwrap();
    }
    let queued = store.handle(&workflow, "queued");
    queued.stop("Enough", "").await.unwrap();
    assert_eq!(
        crate::store::types(&queued).await,
        ["ExecutionStarted", "ExecutionAborted"]
    );
    queued.redrive().await.unwrap();
    assert_eq!(queued.result().await.unwrap(), json(r#"{"sleep": 5}"#));
    store.shutdown(Duration::ZERO).await;
}
