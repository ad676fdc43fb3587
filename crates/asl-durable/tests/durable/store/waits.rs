//! Timers, tokens and heartbeats.

use std::time::Duration;

use asl_durable::{Error, Launch};
use asl_runtime::{CallbackError, Event, History, TaskError, Value};
use tokio::time::{Instant, sleep};

use super::{Site, failure, settle};
use crate::json;
use crate::workflows::{Worker, approval, pulse};

#[tokio::test(start_paused = true)]
async fn a_closed_store_does_not_keep_an_answer_from_an_open_one() {
    let (site, worker) = (Site::new(), Worker::default());
    let workflow = approval::Workflow::with_handler(worker.clone());
    let closed = site.store().serve(&workflow).open().await.unwrap();
    let launch = Launch::new(&workflow, "a", json("{}"));
    closed.start(launch.clone()).await.unwrap();
    settle().await;
    closed.shutdown(Duration::ZERO).await;
    let (token, callbacks) = (worker.token(), workflow.callbacks());
    let refusal = callbacks.succeed(&token, "yes").await;
    assert!(matches!(refusal, Err(CallbackError::Engine(_))));

    let open = site.store().serve(&workflow).open().await.unwrap();
    callbacks.succeed(&token, "yes").await.unwrap();
    let output = open.start(launch).await.unwrap().result().await.unwrap();
    assert_eq!(output["answer"], "yes");
}

#[tokio::test(start_paused = true)]
async fn tokens_and_timers_survive_restarts_and_events_are_heard_once() {
    let (site, worker, heard) = (Site::new(), Worker::default(), History::new());
    let workflow = approval::Workflow::builder(asl_runtime::Untyped(worker.clone()))
        .observer(heard.clone())
        .build()
        .unwrap();
    let open = async || site.store().serve(&workflow).open().await.unwrap();
    let store = open().await;
    let execution = store
        .start(Launch::new(&workflow, "a", json("{}")))
        .await
        .unwrap();
    settle().await;
    assert_eq!(
        execution.describe().await.unwrap().state.as_deref(),
        Some("Ask")
    );
    store.shutdown(Duration::ZERO).await;
    assert!(matches!(execution.describe().await, Err(Error::Closed)));
    drop((store, execution));

    let (store, token, callbacks) = (open().await, worker.token(), workflow.callbacks());
    for _ in 0..3 {
        sleep(Duration::from_hours(20)).await;
        callbacks.heartbeat(&token).await.unwrap();
    }
    let forged = format!("{}{}", "0".repeat(32), &token[32..]);
    for wrong in [forged.as_str(), "", "é"] {
        assert!(matches!(
            callbacks.succeed(wrong, 1).await,
            Err(CallbackError::UnknownToken)
        ));
    }
    callbacks.succeed(&token, "yes").await.unwrap();
    assert!(matches!(
        callbacks.succeed(&token, "no").await,
        Err(CallbackError::UnknownToken)
    ));
    let answered = Instant::now();
    store.shutdown(Duration::ZERO).await;

    sleep(Duration::from_mins(10)).await;
    let execution = open().await.handle(&workflow, "a");
    assert_eq!(
        execution.result().await.unwrap(),
        json(r#"{"answer": "yes"}"#)
    );
    assert_eq!(answered.elapsed().as_secs(), 3600);
    assert_eq!(worker.calls().len(), 3);
    let stored = execution.history().await.unwrap();
    assert_eq!(
        asl_runtime::value::to_value(&heard).unwrap()["events"],
        Value::from(stored.clone())
    );
    assert!(
        heard
            .events()
            .iter()
            .map(Event::id)
            .eq(1..=stored.len() as u64)
    );
    assert_eq!(execution.history_after(2, 3).await.unwrap(), stored[2..5]);
}

#[tokio::test(start_paused = true)]
async fn a_token_without_heartbeats_times_out() {
    let (site, workflow) = (
        Site::new(),
        approval::Workflow::with_handler(Worker::default()),
    );
    let store = site.store().serve(&workflow).open().await.unwrap();
    let execution = store
        .start(Launch::new(&workflow, "a", json("{}")))
        .await
        .unwrap();
    assert_eq!(
        failure(execution.result().await).name(),
        Some("States.Timeout")
    );
    assert_eq!(site.began.elapsed().as_secs(), 86400);
}

#[tokio::test(start_paused = true)]
async fn a_handlers_heartbeats_keep_its_task_and_its_token_alive() {
    let (site, workflow) = (
        Site::new(),
        pulse::Workflow::with_handler(Worker::default()),
    );
    let store = site.store().serve(&workflow).open().await.unwrap();
    let launch = Launch::new(&workflow, "a", json(r#"{"beats": 4}"#));
    let error = failure(store.start(launch).await.unwrap().result().await);
    assert_eq!(
        (error.name(), error.state()),
        (Some("States.Timeout"), Some("Token"))
    );
    assert_eq!(site.began.elapsed().as_secs(), 20 + 20 + 8);
    let in_a_handler = TaskError::from(Error::Execution(error));
    assert_eq!(in_a_handler.name(), Some("States.Timeout"));
}
