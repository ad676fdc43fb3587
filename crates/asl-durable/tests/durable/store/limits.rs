//! What keeps the file, the memory and a loop within bounds.

use std::time::Duration;

use asl_durable::{Error, Launch};
use asl_runtime::Status;
use tokio::time::sleep;

use super::{Site, failure};
use crate::json;
use crate::workflows::{Worker, counter, echo, spin};

#[tokio::test(start_paused = true)]
async fn loops_and_retention_keep_the_file_small() {
    let (site, workflow) = (
        Site::new(),
        counter::Workflow::with_handler(Worker::default()),
    );
    let store = site
        .store()
        .serve(&workflow)
        .kept_events(50)
        .retention(Duration::from_hours(1))
        .open()
        .await
        .unwrap();
    let execution = store
        .start(Launch::new(&workflow, "a", json(r#"{"n": 60}"#)))
        .await
        .unwrap();
    execution.result().await.unwrap();
    let history = execution.history().await.unwrap();
    assert_eq!(
        (history.len(), history[49]["type"].as_str()),
        (50, Some("ExecutionSucceeded"))
    );
    sleep(Duration::from_mins(59)).await;
    execution.describe().await.unwrap();
    sleep(Duration::from_mins(2)).await;
    assert!(matches!(
        execution.describe().await,
        Err(Error::NotFound(_))
    ));
    let file = rusqlite::Connection::open(site.path()).unwrap();
    let rows = file.query_row(
        "SELECT (SELECT count(*) FROM events) + (SELECT count(*) FROM journal)",
        [],
        |row| row.get(0),
    );
    assert_eq!(rows, Ok(0));
}

#[tokio::test(start_paused = true)]
async fn executions_beyond_the_active_limit_wait_their_turn() {
    let (site, workflow) = (Site::new(), echo::Workflow::with_handler(Worker::default()));
    let store = site
        .store()
        .serve(&workflow)
        .active_executions(2)
        .open()
        .await
        .unwrap();
    for name in ["a", "b", "c", "d", "e"] {
        store
            .start(Launch::new(&workflow, name, json(r#"{"sleep": 10}"#)))
            .await
            .unwrap();
    }
    store.handle(&workflow, "e").result().await.unwrap();
    assert_eq!(site.began.elapsed().as_secs(), 30);
}

#[tokio::test(start_paused = true)]
async fn a_loop_without_effects_can_be_stopped() {
    let (site, workflow) = (Site::new(), spin::Workflow::new(()));
    let store = site
        .store()
        .serve(&workflow)
        .kept_events(10)
        .open()
        .await
        .unwrap();
    for place in ["top", "branch"] {
        let execution = store
            .start(Launch::new(&workflow, place, place.into()))
            .await
            .unwrap();
        execution.stop("Enough", "").await.unwrap();
        assert_eq!(failure(execution.result().await).status(), Status::Aborted);
    }
}
