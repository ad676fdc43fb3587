//! The store's behaviour, on a virtual clock.

use std::time::{Duration, SystemTime};

use asl_durable::{Builder, Error, ExecutionStatus, Filter, Handle, Launch, Store};
use asl_runtime::{CallbackError, Event, ExecutionError, History, Status, TaskError, Value};
use tempfile::TempDir;
use tokio::time::{Instant, sleep};

use crate::json;
use crate::workflows::{
    Worker, approval, batch, counter, echo, parent, pulse, revised, spin, typed,
};

/// A file, and a clock that runs on from one opening of it to the next.
pub struct Site {
    folder: TempDir,
    began: Instant,
}

impl Site {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            began: Instant::now(),
        }
    }

    pub fn path(&self) -> std::path::PathBuf {
        self.folder.path().join("store.db")
    }

    pub fn store(&self) -> Builder {
        let epoch = SystemTime::UNIX_EPOCH + Duration::from_hours(500_000);
        Store::builder(self.path()).start_time(epoch + self.began.elapsed())
    }
}

/// Lets everything run that does not wait for the clock.
pub async fn settle() {
    sleep(Duration::from_millis(1)).await;
}

/// The types of an execution's events.
pub async fn types(execution: &Handle<Value>) -> Vec<String> {
    let history = execution.history().await.unwrap();
    history
        .iter()
        .map(|event| event["type"].as_str().unwrap().to_owned())
        .collect()
}

pub fn failure<T: std::fmt::Debug>(result: Result<T, Error>) -> ExecutionError {
    match result {
        Err(Error::Execution(error)) => error,
        other => panic!("{other:?}"),
    }
}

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
async fn a_redrive_keeps_finished_states_and_iterations() {
    let (site, worker) = (Site::new(), Worker::default());
    let workflow = batch::Workflow::with_handler(worker.clone());
    let store = site.store().serve(&workflow).open().await.unwrap();
    let input = json(r#"[{"n": 0}, {"n": 1, "broken": true}, {"n": 2, "sleep": 9}, {"n": 3}]"#);
    let execution = store
        .start(Launch::new(&workflow, "a", input))
        .await
        .unwrap();
    assert!(matches!(
        execution.redrive().await,
        Err(Error::NotRedrivable(_))
    ));
    assert_eq!(failure(execution.result().await).state(), Some("Fragile"));

    let before = worker.calls().len();
    execution.redrive().await.unwrap();
    assert_eq!(failure(execution.result().await).name(), Some("Broken"));
    assert_eq!(
        worker.calls()[before..],
        [
            "batch/a/2.1.2/Fragile",
            "batch/a/2.2.1/Before",
            "batch/a/2.1.2/Fragile"
        ]
    );

    let before = worker.calls().len();
    worker.repair();
    execution.redrive().await.unwrap();
    let output = r#"[{"n": 0, "redrives": 0}, {"n": 1, "redrives": 2}, {"n": 2, "redrives": 2}, {"n": 3, "redrives": 2}]"#;
    assert_eq!(execution.result().await.unwrap(), json(output));
    assert_eq!(worker.calls().len() - before, 5);
    assert_eq!(execution.describe().await.unwrap().redrive_count, 2);
    let history = execution.history().await.unwrap();
    assert_eq!(
        history
            .iter()
            .filter(|event| event["type"].as_str() == Some("ExecutionRedriven"))
            .count(),
        2
    );
    assert!(matches!(
        execution.redrive().await,
        Err(Error::NotRedrivable(_))
    ));
}

asl_runtime::asl! {
    mod spread = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "End": true,
        "Retry": [{ "ErrorEquals": ["States.ALL"], "MaxAttempts": 1 }],
        "ItemProcessor": {
            "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
            "StartAt": "Fragile",
            "States": { "Fragile": { "Type": "Task", "Resource": "fragile", "End": true } }
        }
    } } };
}

#[tokio::test(start_paused = true)]
async fn a_redrive_resumes_a_map_run_and_a_retry_starts_another() {
    let (site, worker) = (Site::new(), Worker::default());
    let workflow = spread::Workflow::with_handler(worker.clone());
    let store = site.store().serve(&workflow).always_reload(true);
    let store = store.open().await.unwrap();
    let launch = Launch::new(&workflow, "a", json(r#"[{}, {"broken": true}]"#));
    let execution = store.start(launch).await.unwrap();
    for is_repaired in [false, true] {
        failure(execution.result().await);
        if is_repaired {
            worker.repair();
        }
        execution.redrive().await.unwrap();
    }
    execution.result().await.unwrap();
    let history = execution.history().await.unwrap();
    let runs: Vec<_> = (history.iter())
        .filter_map(|event| {
            event
                .get("mapRunStartedEventDetails")
                .or(event.get("mapRunRedrivenEventDetails"))
        })
        .map(|details| {
            (
                details["mapRunArn"].as_str().unwrap(),
                details["redriveCount"].as_u64(),
            )
        })
        .collect();
    let (first, second, third) = (runs[0].0, runs[1].0, runs[3].0);
    assert!(first != second && second != third);
    assert_eq!(
        runs,
        [
            (first, None),
            (second, None),
            (second, Some(1)),
            (third, None),
            (third, Some(1))
        ]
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

// Stores notice each other in real time.
#[tokio::test]
async fn of_two_stores_on_one_file_one_runs_an_execution() {
    let (site, workers) = (Site::new(), [Worker::default(), Worker::default()]);
    let [first, second] = workers.clone().map(approval::Workflow::with_handler);
    let runner = site.store().serve(&first).open().await.unwrap();
    runner.list(Filter::default()).await.unwrap();
    let standby = site.store().serve(&second).open().await.unwrap();
    let reach = async |name, state| {
        while standby
            .handle(&second, name)
            .describe()
            .await
            .unwrap()
            .state
            .as_deref()
            != Some(state)
        {
            sleep(Duration::from_millis(10)).await;
        }
    };
    let execution = standby
        .start(Launch::new(&second, "a", json("{}")))
        .await
        .unwrap();
    reach("a", "Ask").await;
    while workers[0].calls().len() < 2 {
        settle().await;
    }
    let token = workers[0].token();
    second.callbacks().succeed(&token, 1).await.unwrap();
    assert!(matches!(
        second.callbacks().succeed(&token, 2).await,
        Err(CallbackError::UnknownToken)
    ));
    reach("a", "Cool").await;
    execution.stop("Enough", "").await.unwrap();
    assert_eq!(failure(execution.result().await).state(), Some("Cool"));
    assert_eq!(workers[1].calls(), [""; 0]);

    runner.shutdown(Duration::ZERO).await;
    standby
        .start(Launch::new(&second, "b", json("{}")))
        .await
        .unwrap();
    reach("b", "Ask").await;
    assert_eq!(workers[1].calls()[0], "approval/b/1/Prepare");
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
