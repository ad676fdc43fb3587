//! What goes wrong for one execution leaves the others alone.

use std::time::Duration;

use asl_durable::{Error, ExecutionStatus, Filter, Launch, Store};
use asl_runtime::{Limits, Value, asl};
use tokio::time::{Instant, sleep};

use crate::json;
use crate::store::{Site, settle};
use crate::workflows::{Worker, echo};

asl! {
    mod nap = { "StartAt": "Nap", "States": { "Nap": { "Type": "Wait", "Seconds": 100, "End": true } } };
}

asl! {
    mod family = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "End": true,
        "ItemProcessor": { "StartAt": "Child", "States": { "Child": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:nap", "Name.$": "$" },
            "OutputPath": "$.Status", "End": true
        } } }
    } } };
    workflow nap = nap;
}

async fn start(store: &Store, name: &str, children: Value) {
    let launch = Launch::new(&family::Workflow::new(()), name, children);
    store.start(launch).await.unwrap();
    settle().await;
}

async fn ending(store: &Store, id: &str) -> ExecutionStatus {
    let execution = store.handle_by_id(id);
    _ = execution.result().await;
    execution.describe().await.unwrap().status
}

#[tokio::test(start_paused = true)]
async fn a_parent_stops_only_the_children_that_it_started() {
    let (site, workflow) = (Site::new(), family::Workflow::new(()));
    let store = site.store().serve(&workflow).open().await.unwrap();
    for name in ["first", "second"] {
        start(&store, name, json(r#"["a", "b"]"#)).await;
    }
    let second = store.handle_by_id("family.second");
    second.stop("Enough", "").await.unwrap();
    assert_eq!(
        ending(&store, "family.second").await,
        ExecutionStatus::Aborted
    );
    assert_eq!(
        ending(&store, "family.first").await,
        ExecutionStatus::Succeeded
    );
}

#[tokio::test(start_paused = true)]
async fn a_stop_without_the_definition_reaches_parents_and_children() {
    let (site, workflow) = (Site::new(), family::Workflow::new(()));
    let store = site.store().serve(&workflow).open().await.unwrap();
    start(&store, "first", json(r#"["a"]"#)).await;
    start(&store, "second", json(r#"["b"]"#)).await;
    store.shutdown(Duration::ZERO).await;

    let store = site.store().open().await.unwrap();
    for id in ["nap.a", "family.second"] {
        store.handle_by_id(id).stop("Unwanted", "").await.unwrap();
    }
    assert_eq!(ending(&store, "nap.b").await, ExecutionStatus::Aborted);
    store.shutdown(Duration::ZERO).await;

    let store = site.store().serve(&workflow).open().await.unwrap();
    assert_eq!(
        ending(&store, "family.first").await,
        ExecutionStatus::Failed
    );
}

#[tokio::test(start_paused = true)]
async fn a_waiting_parent_leaves_room_for_its_children() {
    let (site, workflow, began) = (Site::new(), family::Workflow::new(()), Instant::now());
    let store = site.store().serve(&workflow).active_executions(1);
    let store = store.open().await.unwrap();
    start(
        &store,
        "wide",
        (0..100).map(|n| Value::from(format!("n{n}"))).collect(),
    )
    .await;
    assert_eq!(
        ending(&store, "family.wide").await,
        ExecutionStatus::Succeeded
    );
    assert_eq!(began.elapsed().as_secs(), 100);
}

#[tokio::test(start_paused = true)]
async fn a_replay_that_differs_is_set_aside() {
    let site = Site::new();
    let open = async |concurrency| {
        let limits = Limits::default().inline_concurrency(concurrency);
        let workflow = family::Workflow::builder(())
            .limits(limits)
            .build()
            .unwrap();
        site.store().serve(&workflow).open().await.unwrap()
    };
    let store = open(4).await;
    start(&store, "old", json(r#"["a", "b", "c", "d"]"#)).await;
    store.shutdown(Duration::ZERO).await;

    let store = open(2).await;
    let outcome = store.handle_by_id("family.old").result().await;
    assert!(matches!(outcome, Err(Error::Format(_))), "{outcome:?}");
    start(&store, "new", json(r#"["e"]"#)).await;
    assert_eq!(
        ending(&store, "family.new").await,
        ExecutionStatus::Succeeded
    );
    store.shutdown(Duration::ZERO).await;

    assert_eq!(
        ending(&open(4).await, "family.old").await,
        ExecutionStatus::Succeeded
    );
}

#[tokio::test(start_paused = true)]
async fn retention_makes_room_in_a_full_file() {
    let (site, workflow) = (Site::new(), echo::Workflow::with_handler(Worker::default()));
    let store = site.store().serve(&workflow).max_bytes(700_000);
    let store = store
        .retention(Duration::from_mins(1))
        .open()
        .await
        .unwrap();
    // The last has room for its start, and none for its result.
    let mut last = None;
    for (name, bytes) in [("early", 100_000), ("late", 240_000)] {
        let input = Value::from_iter([("shout", "x".repeat(bytes).into())]);
        let execution = store
            .start(Launch::new(&workflow, name, input))
            .await
            .unwrap();
        assert_eq!(execution.result().await.is_ok(), name == "early");
        last = Some(execution);
        sleep(Duration::from_secs(30)).await;
    }
    sleep(Duration::from_secs(10)).await;
    assert_eq!(last.unwrap().result().await.unwrap().json_len(), 240_002);
}

#[tokio::test(start_paused = true)]
async fn stopping_a_family_that_nothing_serves_does_not_scan_the_table() {
    let (site, workflow) = (Site::new(), family::Workflow::new(()));
    let store = site.store().serve(&workflow).open().await.unwrap();
    start(
        &store,
        "wide",
        (0..100).map(|n| Value::from(format!("n{n}"))).collect(),
    )
    .await;
    store.shutdown(Duration::ZERO).await;

    let store = site.store().open().await.unwrap();
    store
        .handle_by_id("family.wide")
        .stop("Unwanted", "")
        .await
        .unwrap();
    let stopped = Filter::default()
        .status(ExecutionStatus::Aborted)
        .limit(200);
    assert_eq!(store.list(stopped).await.unwrap().len(), 101);
    let query = "EXPLAIN QUERY PLAN SELECT key FROM executions WHERE started_by = 1";
    let file = rusqlite::Connection::open(site.path()).unwrap();
    let plan: String = file.query_row(query, [], |row| row.get(3)).unwrap();
    assert!(plan.starts_with("SEARCH"), "{plan}");
}
