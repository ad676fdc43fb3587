//! Starting executions, and shutting down while they run.

use std::time::Duration;

use asl_durable::{Error, ExecutionStatus, Filter, Launch};
use asl_runtime::{Status, Value};
use tokio::time::sleep;

use super::{Site, failure, settle};
use crate::json;
use crate::workflows::{Worker, echo, parent, revised, typed};

#[tokio::test(start_paused = true)]
async fn starting_is_idempotent_and_typed() {
    let (site, workflow) = (Site::new(), typed::Workflow::new(Worker::default()));
    let store = site.store().serve(&workflow).open().await.unwrap();
    let start = |data: &str| {
        store.start(Launch::with_data(
            &workflow,
            "a'; --",
            "Ada".into(),
            data.into(),
        ))
    };
    let (first, second) = tokio::join!(start("Hello"), start("Hello"));
    assert_eq!(first.unwrap().result().await.unwrap(), "Hello, Ada");
    assert_eq!(second.unwrap().result().await.unwrap(), "Hello, Ada");
    assert!(matches!(start("Bye").await, Err(Error::AlreadyExists(_))));
    assert_eq!(store.list(Filter::default()).await.unwrap().len(), 1);
    assert!(matches!(
        store.handle(&workflow, "b").result().await,
        Err(Error::NotFound(_))
    ));
    let other = echo::Workflow::with_handler(Worker::default());
    assert!(matches!(
        store.start(Launch::new(&other, "a", Value::NULL)).await,
        Err(Error::NotServed { .. })
    ));
}

#[tokio::test(start_paused = true)]
async fn shutdown_waits_for_handlers_and_one_cut_short_runs_again() {
    let (site, worker) = (Site::new(), Worker::default());
    let workflow = echo::Workflow::with_handler(worker.clone());
    let store = site.store().serve(&workflow).open().await.unwrap();
    for (name, input) in [("quick", r#"{"sleep": 5}"#), ("slow", r#"{"sleep": 50}"#)] {
        store
            .start(Launch::new(&workflow, name, json(input)))
            .await
            .unwrap();
    }
    store.shutdown(Duration::from_secs(10)).await;
    // An outage longer than the Task's timeout does not count against it.
    sleep(Duration::from_hours(1)).await;
    let store = site.store().serve(&workflow).open().await.unwrap();
    store.handle(&workflow, "slow").result().await.unwrap();
    store.handle(&workflow, "quick").result().await.unwrap();
    assert_eq!(
        worker.calls(),
        ["echo/quick/1/Work", "echo/slow/1/Work", "echo/slow/1/Work"]
    );
}

#[tokio::test(start_paused = true)]
async fn children_are_executions_and_stop_with_their_parent() {
    let (site, workflow) = (
        Site::new(),
        parent::Workflow::with_handler(Worker::default()),
    );
    let store = site.store().serve(&workflow).open().await.unwrap();
    let start = async |name, input| {
        store
            .start(Launch::new(&workflow, name, json(input)))
            .await
            .unwrap()
    };
    assert_eq!(
        start("a", r#"{"name": "a"}"#).await.result().await.unwrap(),
        json(r#"{"name": "a"}"#)
    );
    let error = failure(start("b", r#"{"name": "a"}"#).await.result().await);
    assert_eq!(
        error.name(),
        Some("StepFunctions.ExecutionAlreadyExistsException")
    );

    let execution = start("c", r#"{"name": "c", "sleep": 30}"#).await;
    settle().await;
    execution.stop("Enough", "no longer wanted").await.unwrap();
    let error = failure(execution.result().await);
    assert_eq!(
        (error.status(), error.name()),
        (Status::Aborted, Some("Enough"))
    );

    let ids = async |filter| -> Vec<_> {
        store
            .list(filter)
            .await
            .unwrap()
            .into_iter()
            .map(|found| found.id)
            .collect()
    };
    assert_eq!(
        ids(Filter::default().status(ExecutionStatus::Aborted)).await,
        ["echo.c", "parent.c"]
    );
    assert_eq!(
        ids(Filter::default().workflow("echo")).await,
        ["echo.a", "echo.c"]
    );
    assert_eq!(
        ids(Filter::default().after("echo.c").limit(2)).await,
        ["parent.a", "parent.b"]
    );
}

#[tokio::test(start_paused = true)]
async fn an_execution_is_pinned_to_its_definition() {
    let site = Site::new();
    let (old, new) = (
        echo::Workflow::with_handler(Worker::default()),
        revised::echo::Workflow::new(()),
    );
    let (input, store) = (
        json(r#"{"sleep": 9}"#),
        site.store().serve(&old).open().await.unwrap(),
    );
    for name in ["kept", "unwanted"] {
        store
            .start(Launch::new(&old, name, input.clone()))
            .await
            .unwrap();
    }
    store.shutdown(Duration::ZERO).await;

    let store = site.store().serve(&new).open().await.unwrap();
    let error = store.handle(&new, "kept").result().await.unwrap_err();
    assert!(
        error
            .to_string()
            .contains("serve the old definition beside the new"),
        "{error}"
    );
    store
        .handle(&new, "unwanted")
        .stop("Gone", "")
        .await
        .unwrap();
    assert_eq!(
        failure(store.handle(&new, "unwanted").result().await).name(),
        Some("Gone")
    );
    store.shutdown(Duration::ZERO).await;

    let store = site.store().serve(&old).serve(&new).open().await.unwrap();
    assert_eq!(store.handle(&old, "kept").result().await.unwrap(), input);
    let execution = store
        .start(Launch::new(&new, "later", input))
        .await
        .unwrap();
    assert_eq!(execution.result().await.unwrap(), Value::from("new"));
}

#[tokio::test(start_paused = true)]
async fn a_list_without_payloads_has_all_the_rest_and_reads_no_input() {
    let (site, workflow) = (
        Site::new(),
        parent::Workflow::with_handler(Worker::default()),
    );
    let store = site.store().serve(&workflow).open().await.unwrap();
    for (name, input) in [
        ("a", r#"{"name": "a.b"}"#),
        ("b", r#"{"name": "c", "sleep": 9}"#),
    ] {
        store
            .start(Launch::new(&workflow, name, json(input)))
            .await
            .unwrap();
    }
    settle().await;
    let mut whole = store.list(Filter::default()).await.unwrap();
    assert_eq!(whole[0].name, "a.b");
    let mut registry = asl_durable::engine::Registry::default();
    registry.add(&workflow);
    for served in registry.served().map(|served| served.pin().machine) {
        let found = whole.iter().find(|found| found.workflow == served.name);
        assert_eq!(found.unwrap().fingerprint, served.fingerprint);
    }
    assert_eq!(whole[0].result, Some(Ok(whole[0].input.clone())));
    for description in &mut whole {
        (description.input, description.result) = (Value::NULL, None);
    }
    let spoil = "UPDATE executions SET launch = replace(launch, '\"input\":', '')";
    let file = rusqlite::Connection::open(site.path()).unwrap();
    assert_eq!(file.execute(spoil, []), Ok(4));
    let brief = store.list(Filter::default().without_payloads()).await;
    assert_eq!(format!("{:?}", brief.unwrap()), format!("{whole:?}"));
}
