//! Files that are old, foreign, newer, damaged or full.

use std::fs;
use std::time::Duration;

use asl_durable::{Error, ExecutionStatus, Filter, Launch};
use asl_runtime::Value;
use rusqlite::Connection;

use crate::json;
use crate::store::{Site, settle};
use crate::workflows::{Worker, approval, batch, echo};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.db");

type Untyped = asl_runtime::Untyped<Worker>;

fn fixture_workflows(worker: &Worker) -> (approval::Workflow<Untyped>, batch::Workflow<Untyped>) {
    (
        approval::Workflow::with_handler(worker.clone()),
        batch::Workflow::with_handler(worker.clone()),
    )
}

#[tokio::test(start_paused = true)]
#[ignore = "writes the fixture of a new format; a released one must never change"]
async fn write_the_fixture() {
    let (site, worker) = (Site::new(), Worker::default());
    let (asking, failing) = fixture_workflows(&worker);
    let store = site
        .store()
        .serve(&asking)
        .serve(&failing)
        .open()
        .await
        .unwrap();
    for (name, input) in [
        ("done", "[]"),
        ("failed", r#"[{"n": 0}, {"n": 1, "broken": true}]"#),
    ] {
        _ = store
            .start(Launch::new(&failing, name, json(input)))
            .await
            .unwrap()
            .result()
            .await;
    }
    for name in ["asking", "cooling"] {
        store
            .start(Launch::new(&asking, name, json("{}")))
            .await
            .unwrap();
        settle().await;
    }
    asking
        .callbacks()
        .succeed(&worker.token(), "early")
        .await
        .unwrap();
    store
        .start(Launch::new(&asking, "working", json(r#"{"sleep": 9}"#)))
        .await
        .unwrap();
    store.shutdown(Duration::ZERO).await;
    fs::copy(site.path(), FIXTURE).unwrap();
}

#[tokio::test(start_paused = true)]
async fn the_executions_of_format_1_carry_on() {
    let (site, worker) = (Site::new(), Worker::default());
    fs::copy(FIXTURE, site.path()).unwrap();
    let (asking, failing) = fixture_workflows(&worker);
    let store = site
        .store()
        .serve(&asking)
        .serve(&failing)
        .open()
        .await
        .unwrap();
    assert_eq!(
        store.handle(&failing, "done").result().await.unwrap(),
        json("[]")
    );
    assert_eq!(
        store.handle(&asking, "cooling").result().await.unwrap(),
        json(r#"{"answer": "early"}"#)
    );

    let waiting = store.handle(&asking, "asking");
    let history = waiting.history().await.unwrap();
    let sent = history
        .iter()
        .rev()
        .find_map(|event| event["taskScheduledEventDetails"]["parameters"].as_str());
    asking
        .callbacks()
        .succeed(json(sent.unwrap())["token"].as_str().unwrap(), "late")
        .await
        .unwrap();
    assert_eq!(
        waiting.result().await.unwrap(),
        json(r#"{"answer": "late"}"#)
    );

    worker.repair();
    store.handle(&failing, "failed").redrive().await.unwrap();
    let output = store.handle(&failing, "failed").result().await.unwrap();
    assert_eq!(
        output,
        json(r#"[{"n": 0, "redrives": 0}, {"n": 1, "redrives": 1}]"#)
    );
    assert_eq!(
        worker.calls(),
        [
            "approval/working/1/Prepare",
            "approval/working/2/Ask",
            "approval/cooling/4/Finish",
            "approval/asking/4/Finish",
            "batch/failed/2.1.2/Fragile"
        ]
    );
}

#[tokio::test]
async fn a_file_that_cannot_be_used_is_refused_and_left_alone() {
    let fixture = fs::read(FIXTURE).unwrap();
    for (bytes, statement, fault) in [
        (&[][..], "CREATE TABLE notes (text)", "another program's"),
        (&fixture, "PRAGMA user_version = 3", "newer release"),
        (&fixture[..fixture.len() / 2], "", "damaged"),
        (&b"name,amount\n".repeat(100), "", "no store"),
    ] {
        let site = Site::new();
        fs::write(site.path(), bytes).unwrap();
        if !statement.is_empty() {
            Connection::open(site.path())
                .unwrap()
                .execute_batch(statement)
                .unwrap();
        }
        let before = fs::read(site.path()).unwrap();
        let error = site.store().open().await.unwrap_err();
        assert!(
            matches!(&error, Error::Format(text) if text.contains(fault) && text.contains("store.db")),
            "{error}"
        );
        assert!(fs::read(site.path()).unwrap() == before, "{fault}");
    }
    let error = asl_durable::Store::builder(Site::new().path().join("in-no-folder"))
        .open()
        .await
        .unwrap_err();
    assert!(error.to_string().contains("store.db"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_damaged_journal_affects_only_its_execution() {
    let (site, workflow) = (
        Site::new(),
        approval::Workflow::with_handler(Worker::default()),
    );
    fs::copy(FIXTURE, site.path()).unwrap();
    let damage = "UPDATE journal SET entry = '[1' WHERE execution = (SELECT key FROM executions WHERE id = 'approval.working')";
    Connection::open(site.path())
        .unwrap()
        .execute_batch(damage)
        .unwrap();
    let store = site.store().serve(&workflow).open().await.unwrap();
    assert!(matches!(
        store.handle(&workflow, "working").result().await,
        Err(Error::Format(_))
    ));
    store.handle(&workflow, "cooling").result().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_full_disk_is_an_error_and_loses_nothing() {
    let (site, worker) = (Site::new(), Worker::default());
    let workflow = echo::Workflow::with_handler(worker.clone());
    let input =
        |bytes| Value::from_iter([("sleep", 5.into()), ("shout", "x".repeat(bytes).into())]);
    let store = site
        .store()
        .serve(&workflow)
        .max_bytes(700_000)
        .open()
        .await
        .unwrap();
    let small = store
        .start(Launch::new(&workflow, "small", input(1)))
        .await
        .unwrap();
    let error = store
        .start(Launch::new(&workflow, "huge", input(1_000_000)))
        .await
        .unwrap_err();
    assert!(error.to_string().contains("disk is full"), "{error}");
    small.result().await.unwrap();
    assert_eq!(worker.calls().len(), 1);

    // There is room for its start, and none for its result.
    let large = store
        .start(Launch::new(&workflow, "large", input(400_000)))
        .await
        .unwrap();
    assert!(
        large
            .result()
            .await
            .unwrap_err()
            .to_string()
            .contains("disk is full")
    );
    tokio::time::sleep(Duration::from_secs(20)).await;
    assert_eq!(worker.calls().len(), 2);
    assert_eq!(
        large.describe().await.unwrap().status,
        ExecutionStatus::Running
    );
    store.shutdown(Duration::ZERO).await;

    let store = site.store().serve(&workflow).open().await.unwrap();
    assert_eq!(
        store.handle(&workflow, "large").result().await.unwrap(),
        Value::from("X".repeat(400_000))
    );
    assert_eq!(store.list(Filter::default()).await.unwrap().len(), 2);
}
