//! A file that is at its `max_bytes`, which SQLite treats as a full disk.

use std::time::Duration;

use asl_durable::{ExecutionStatus, Filter, Launch, Store};
use asl_runtime::{Handler, TaskContext, TaskError, Untyped, Value, asl};
use tokio::time::sleep;

use crate::json;
use crate::store::{Site, failure, settle};
use crate::workflows::{Worker, approval, echo, parent};

const MAX_BYTES: u64 = 1_000_000;

/// After a second, gives as many bytes of text as its input's `bytes` says.
struct Inflater;

impl Handler for Inflater {
    async fn call(&self, input: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        sleep(Duration::from_secs(1)).await;
        Ok("x"
            .repeat(input["bytes"].as_u64().unwrap().try_into().unwrap())
            .into())
    }
}

async fn open(site: &Site) -> Store {
    let store = site.store().max_bytes(MAX_BYTES);
    let store = store.serve(&echo::Workflow::with_handler(Inflater));
    store
        .serve(&parent::Workflow::with_handler(Inflater))
        .open()
        .await
        .unwrap()
}

fn launch(name: &str, bytes: u64) -> Launch<Value> {
    let input = Value::from_iter([("bytes", bytes.into())]);
    Launch::new(&echo::Workflow::new(Untyped(Inflater)), name, input)
}

#[tokio::test(start_paused = true)]
async fn a_result_that_does_not_fit_holds_up_only_its_own_execution() {
    let site = Site::new();
    let store = open(&site).await;
    // Their results arrive together.
    let (before, huge, after) = tokio::join!(
        store.start(launch("before", 1)),
        store.start(launch("huge", MAX_BYTES)),
        store.start(launch("after", 1)),
    );
    before.unwrap().result().await.unwrap();
    after.unwrap().result().await.unwrap();
    let huge = huge.unwrap();
    let error = huge.result().await.unwrap_err().to_string();
    assert!(
        error.contains("`echo.huge`") && error.contains("disk is full"),
        "{error}"
    );

    sleep(Duration::from_secs(10)).await;
    let later = store.start(launch("later", 1)).await.unwrap();
    later.result().await.unwrap();
    assert_eq!(
        huge.describe().await.unwrap().status,
        ExecutionStatus::Running
    );
}

#[tokio::test(start_paused = true)]
async fn a_stop_discards_a_result_that_does_not_fit() {
    // The stop comes in the same transaction as the result, or after that has failed.
    for millis in [1000, 5500] {
        let site = Site::new();
        let store = open(&site).await;
        let huge = store.start(launch("huge", MAX_BYTES)).await.unwrap();
        sleep(Duration::from_millis(millis)).await;
        huge.stop("TooLarge", "").await.unwrap();
        assert_eq!(failure(huge.result().await).name(), Some("TooLarge"));
        // Its task runs again, and the old result is not taken for the new.
        huge.redrive().await.unwrap();
        let began = tokio::time::Instant::now();
        huge.result().await.unwrap_err();
        assert_eq!(began.elapsed().as_secs(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_start_that_does_not_fit_fails_alone() {
    let site = Site::new();
    let store = open(&site).await;
    let huge = launch("huge", 1).context("Padding", "x".repeat(2_000_000));
    let (huge, small) = tokio::join!(store.start(huge), store.start(launch("small", 1)));
    assert!(huge.unwrap_err().to_string().contains("disk is full"));
    small.unwrap().result().await.unwrap();
    assert_eq!(store.list(Filter::default()).await.unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_parent_reports_a_child_whose_result_does_not_fit() {
    let (site, workflow) = (Site::new(), parent::Workflow::with_handler(Inflater));
    let store = open(&site).await;
    let input = json(r#"{"name": "huge", "bytes": 1000000}"#);
    let execution = store
        .start(Launch::new(&workflow, "a", input))
        .await
        .unwrap();
    for _ in 0..2 {
        let error = execution.result().await.unwrap_err();
        assert!(error.to_string().contains("`echo.huge`"), "{error}");
    }
    execution.stop("TooLarge", "").await.unwrap();
    let running = Filter::default().status(ExecutionStatus::Running);
    assert!(store.list(running).await.unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_limit_counts_the_write_ahead_log() {
    let site = Site::new();
    let store = open(&site).await;
    let bytes = |extension| {
        site.path()
            .with_extension(extension)
            .metadata()
            .unwrap()
            .len()
    };
    let mut finished = 0;
    while let Ok(execution) = store.start(launch(&finished.to_string(), 2000)).await
        && execution.result().await.is_ok()
    {
        finished += 1;
        assert!(
            bytes("db") + bytes("db-wal") <= MAX_BYTES,
            "after {finished}"
        );
    }
    assert!(bytes("db") + bytes("db-wal") <= MAX_BYTES);
    assert!(bytes("db") > MAX_BYTES * 9 / 10);
}

#[tokio::test(start_paused = true)]
async fn a_reader_that_pins_the_log_makes_the_store_full_until_it_ends() {
    let site = Site::new();
    let store = open(&site).await;
    let reader = rusqlite::Connection::open(site.path()).unwrap();
    reader
        .execute_batch("BEGIN; SELECT count(*) FROM executions")
        .unwrap();
    let padded =
        |number: u32| launch(&number.to_string(), 1).context("Padding", "x".repeat(50_000));
    let mut started = 0;
    while store.start(padded(started)).await.is_ok() {
        started += 1;
    }
    let error = store.start(launch("small", 1)).await.unwrap_err();
    assert!(error.to_string().contains("a reader keeps"), "{error}");
    drop(reader);
    store
        .start(launch("small", 1))
        .await
        .unwrap()
        .result()
        .await
        .unwrap();
}

asl! {
    mod race = { "StartAt": "Both", "States": { "Both": { "Type": "Parallel", "End": true, "Branches": [
        { "StartAt": "Work", "States": { "Work": { "Type": "Task", "Resource": "work", "OutputPath": null, "End": true } } },
        { "StartAt": "Nap", "States": { "Nap": { "Type": "Wait", "Seconds": 5, "End": true } } }
    ] } } };
}

#[tokio::test(start_paused = true)]
async fn a_result_is_recorded_once_there_is_room_without_calling_its_handler_again() {
    let (site, workflow) = (Site::new(), race::Workflow::with_handler(Inflater));
    let store = site
        .store()
        .max_bytes(MAX_BYTES)
        .serve(&workflow)
        .open()
        .await
        .unwrap();
    let file = rusqlite::Connection::open(site.path()).unwrap();
    file.execute_batch("CREATE TABLE ballast AS SELECT zeroblob(800000)")
        .unwrap();
    let execution = store
        .start(Launch::new(&workflow, "a", json(r#"{"bytes": 200000}"#)))
        .await
        .unwrap();
    execution.result().await.unwrap_err();
    sleep(Duration::from_millis(10_500)).await;
    assert!(execution.describe().await.unwrap().fault.is_some());
    file.execute_batch("DROP TABLE ballast").unwrap();
    // Less than the handler takes.
    sleep(Duration::from_millis(900)).await;
    assert_eq!(
        execution.describe().await.unwrap().status,
        ExecutionStatus::Succeeded
    );
}

#[tokio::test(start_paused = true)]
async fn a_stop_discards_an_answer_in_the_inbox_that_does_not_fit() {
    for is_stopped_by_holder in [true, false] {
        let (site, worker) = (Site::new(), Worker::default());
        let [first, second] = [(); 2].map(|()| approval::Workflow::with_handler(worker.clone()));
        let holder = site
            .store()
            .max_bytes(MAX_BYTES)
            .serve(&first)
            .open()
            .await
            .unwrap();
        let execution = holder
            .start(Launch::new(&first, "a", json("{}")))
            .await
            .unwrap();
        settle().await;
        let other = site.store().serve(&second).open().await.unwrap();
        // It fits in the inbox, but not in the journal and the history.
        let (token, answer) = (worker.token(), TaskError::new("Long", "x".repeat(600_000)));
        second.callbacks().fail(&token, answer).await.unwrap();
        let error = execution.result().await.unwrap_err();
        assert!(error.to_string().contains("disk is full"));
        let stopper = if is_stopped_by_holder {
            &holder
        } else {
            &other
        };
        stopper
            .handle(&first, "a")
            .stop("TooLarge", "")
            .await
            .unwrap();
        sleep(Duration::from_secs(2)).await;
        assert_eq!(failure(execution.result().await).name(), Some("TooLarge"));
    }
}
