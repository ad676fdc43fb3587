//! Starting, answering, stopping and redriving, whether or not a process serves the execution.

use std::time::Duration;

use asl_durable::{Error, ExecutionStatus, Filter, HistoryFilter};
use asl_runtime::{CallbackError, Status};

use super::{Service, ids, start};
use crate::json;
use crate::store::{failure, settle};
use crate::workflows::{approval, revised};

#[tokio::test]
async fn a_start_waits_for_a_process_and_tells_whether_it_is_new() {
    let service = Service::new();
    service.open().await.shutdown(Duration::ZERO).await;
    let client = service.client().await;
    let first = client.start("echo", "a", json("[1]")).await.unwrap();
    let again = client.start("echo", "a", json("[1]")).await.unwrap();
    assert_eq!((first.is_new, again.is_new), (true, false));
    assert_eq!((first.started, &*first.id), (again.started, "echo.a"));
    assert_eq!(again.status, ExecutionStatus::Running);

    let refusal = async |workflow, name| client.start(workflow, name, json("2")).await.unwrap_err();
    assert!(matches!(
        refusal("echo", "a").await,
        Error::AlreadyExists(_)
    ));
    assert!(matches!(refusal("echo", "").await, Error::InvalidName(_)));
    assert!(matches!(
        refusal("other", "a").await,
        Error::NotServed { .. }
    ));

    let (output, _store) = tokio::join!(client.result("echo.a"), service.open_in_real_time());
    assert_eq!(output.unwrap(), json("[1]"));
    let ended = client.start("echo", "a", json("[1]")).await.unwrap();
    assert_eq!(ended.status, ExecutionStatus::Succeeded);
}

#[tokio::test]
async fn a_start_takes_the_definition_that_was_served_last() {
    let service = Service::new();
    service.open().await.shutdown(Duration::ZERO).await;
    // A client has the system's clock, so the store that runs its start must have it too.
    let store =
        asl_durable::Store::builder(service.site.path()).serve(&revised::echo::Workflow::new(()));
    let (_store, client) = (store.open().await.unwrap(), service.client().await);
    client.start("echo", "a", json("1")).await.unwrap();
    assert_eq!(client.result("echo.a").await.unwrap(), "new");
}

#[tokio::test]
async fn an_answer_is_taken_once_and_kept_until_its_execution_is_served() {
    let service = Service::new();
    let token = service.leave_asking().await;
    let client = service.client().await;
    let callbacks = client.callbacks();
    let forged = format!("{}{}", "0".repeat(32), &token[32..]);
    let is_unknown = |outcome| matches!(outcome, Err(CallbackError::UnknownToken));
    assert!(is_unknown(callbacks.succeed(&forged, 1).await));
    callbacks.heartbeat(&token).await.unwrap();
    callbacks.succeed(&token, "yes").await.unwrap();
    assert!(is_unknown(callbacks.succeed(&token, "no").await));
    assert_eq!(client.describe("approval.a").await.unwrap().tokens, []);

    let _store = service.open_in_real_time().await;
    let state = async || client.describe("approval.a").await.unwrap().state;
    while state().await.as_deref() != Some("Cool") {
        settle().await;
    }
}

#[tokio::test]
async fn a_token_whose_timeout_has_passed_is_refused_while_nothing_serves_it() {
    let service = Service::new();
    let token = service.leave_asking().await;
    let later = std::time::SystemTime::now() + Duration::from_hours(8 * 24);
    let store = service.site.store().start_time(later).open().await.unwrap();
    let answer = store.client().callbacks().succeed(&token, 1).await;
    assert!(matches!(answer, Err(CallbackError::UnknownToken)));
}

#[tokio::test]
async fn a_store_reports_what_nothing_serves_and_says_so_to_a_callback() {
    mod changed {
        asl_runtime::asl! {
            pub mod approval = { "StartAt": "Done", "States": { "Done": { "Type": "Succeed" } } };
        }
    }

    let service = Service::new();
    let token = service.leave_asking().await;
    let changed = changed::approval::Workflow::new(());
    let builder = asl_durable::Store::builder(service.site.path()).serve(&changed);
    let store = builder.open().await.unwrap();
    let stuck = store.client().describe("approval.a").await.unwrap();
    let [unserved] = store.unserved() else {
        panic!("{:?}", store.unserved());
    };
    assert_eq!((&*unserved.workflow, unserved.executions), ("approval", 1));
    assert_eq!(unserved.fingerprint, stuck.fingerprint);
    assert!(!stuck.is_served);
    let refusal = changed.callbacks().succeed(&token, 1).await.unwrap_err();
    let message = refusal.to_string();
    assert!(
        message.contains(&stuck.fingerprint) && message.contains("serve the old"),
        "{message}"
    );

    // The token is as it was, and another process may be the one to serve it.
    let old = approval::Workflow::with_handler(service.worker.clone());
    let other = asl_durable::Store::builder(service.site.path()).serve(&old);
    let other = other.open().await.unwrap();
    assert_eq!(other.unserved(), []);
    assert_eq!(store.client().unserved().await.unwrap(), []);
    changed.callbacks().succeed(&token, 1).await.unwrap();
}

#[tokio::test]
async fn a_redrive_waits_for_a_process() {
    let service = Service::new();
    let store = service.open().await;
    start(
        &store.client(),
        &[("echo.a", r#"{"sleep": 50}"#), ("echo.done", "1")],
    )
    .await;
    let client = service.client().await;
    client.result("echo.done").await.unwrap();
    client.stop("echo.a", None, None).await.unwrap();
    let error = failure(client.result("echo.a").await);
    assert_eq!(
        (error.status(), error.name(), error.cause()),
        (Status::Aborted, None, None)
    );
    store.shutdown(Duration::ZERO).await;

    assert!(matches!(
        client.redrive("echo.done").await,
        Err(Error::NotRedrivable(_))
    ));
    assert!(matches!(
        client.redrive("echo.b").await,
        Err(Error::NotFound(_))
    ));
    assert!(client.describe("echo.a").await.unwrap().is_redrivable);
    client.redrive("echo.a").await.unwrap();
    let running = Filter::default().status(ExecutionStatus::Running);
    assert_eq!(ids(&client, running).await, ["echo.a"]);
    assert!(client.describe("echo.a").await.unwrap().redriven.is_some());
    let before = service.worker.calls().len();
    let _store = service.open_in_real_time().await;
    while service.worker.calls().len() == before {
        settle().await;
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_stopped_while_nothing_serves_it_can_be_redriven() {
    let service = Service::new();
    let store = service.open().await;
    start(
        &store.client(),
        &[("batch.begun", r#"[{"n": 0}, {"n": 1, "sleep": 9}]"#)],
    )
    .await;
    store.shutdown(Duration::ZERO).await;
    let store = service.site.store().open().await.unwrap();
    let (client, before) = (store.client(), service.worker.calls().len());
    start(&client, &[("batch.queued", "[]")]).await;
    for id in ["batch.begun", "batch.queued"].repeat(2) {
        client.stop(id, Some("Enough".into()), None).await.unwrap();
        assert_eq!(failure(client.result(id).await).name(), Some("Enough"));
        client.redrive(id).await.unwrap();
    }

    let client = service.open().await.client();
    let output = client.result("batch.begun").await.unwrap();
    assert_eq!(
        output,
        json(r#"[{"n": 0, "redrives": 0}, {"n": 1, "redrives": 1}]"#)
    );
    client.result("batch.queued").await.unwrap();
    assert_eq!(
        service.worker.calls()[before..],
        [
            "batch/begun/2.1.1/Before",
            "batch/queued/1/First",
            "batch/begun/2.1.2/Fragile"
        ]
    );
    for id in ["batch.begun", "batch.queued"] {
        let history = client.history(id, HistoryFilter::default()).await.unwrap();
        assert!(history.iter().map(|it| it.id).eq(1..=history.len() as u64));
        let own = history.iter().filter(|it| it.state.is_none());
        let own: Vec<_> = own.map(|it| it.event["type"].as_str().unwrap()).collect();
        assert_eq!(
            own,
            [
                "ExecutionStarted",
                "ExecutionAborted",
                "ExecutionRedriven",
                "ExecutionSucceeded"
            ]
        );
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_stopped_while_nothing_serves_it_can_be_redriven_from_a_state() {
    let service = Service::new();
    let store = service.open().await;
    start(&store.client(), &[("batch.a", r#"[{"n": 0, "sleep": 9}]"#)]).await;
    store.shutdown(Duration::ZERO).await;
    let client = service.site.store().open().await.unwrap().client();
    client.stop("batch.a", None, None).await.unwrap();
    let input = Some(json(r#"[{"n": 5}]"#));
    client.redrive_from("batch.a", "Each", input).await.unwrap();
    let output = service.open().await.client().result("batch.a").await;
    assert_eq!(output.unwrap(), json(r#"[{"n": 5, "redrives": 1}]"#));
}
