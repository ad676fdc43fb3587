//! The names of executions and children: which are allowed, and what using one again does.

use std::time::Duration;

use asl_durable::{Error, ExecutionStatus, Filter, Launch};
use asl_runtime::{Value, asl};
use tokio::time::sleep;

use crate::json;
use crate::store::{Site, failure, settle};
use crate::workflows::{Worker, echo, parent};

asl! {
    #[asl(dialect = "aws")]
    mod strict = { "StartAt": "Done", "States": { "Done": { "Type": "Succeed" } } };
}

asl! {
    mod launcher = { "StartAt": "Start", "States": { "Start": {
        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution",
        "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:echo", "Name": "only", "Input.$": "$" },
        "End": true
    } } };
    workflow echo = echo;
}

asl! {
    mod circle = { "StartAt": "Again", "States": { "Again": {
        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
        "Parameters": {
            "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:circle",
            "Name.$": "$.next", "Input": { "next.$": "$$.Execution.Name" }
        },
        "End": true
    } } };
    workflow circle = self;
}

#[tokio::test(start_paused = true)]
async fn a_bad_name_refuses_the_start() {
    let (site, strict) = (Site::new(), strict::Workflow::new(()));
    let lenient = echo::Workflow::with_handler(Worker::default());
    let store = site
        .store()
        .serve(&strict)
        .serve(&lenient)
        .open()
        .await
        .unwrap();
    for (name, suits_spec, suits_aws) in [
        ("order-7.b_@+=".to_owned(), true, true),
        ("é".repeat(80), true, true),
        ("n".repeat(81), true, false),
        ("a b".into(), true, false),
        ("order:7/b".into(), true, false),
        ("n".repeat(255), true, false),
        ("n".repeat(256), false, false),
        ("a\nb".into(), false, false),
        (String::new(), false, false),
    ] {
        for (launch, is_allowed) in [
            (Launch::new(&lenient, &name, Value::NULL), suits_spec),
            (Launch::new(&strict, &name, Value::NULL), suits_aws),
        ] {
            let started = store.start(launch).await;
            assert_eq!(started.is_ok(), is_allowed, "{name:?}");
            assert!(matches!(started, Ok(_) | Err(Error::InvalidName(_))));
        }
    }
    assert_eq!(store.list(Filter::default()).await.unwrap().len(), 8);
}

#[tokio::test(start_paused = true)]
async fn a_bad_name_fails_the_task_that_starts_a_child() {
    let (site, workflow) = (
        Site::new(),
        parent::Workflow::with_handler(Worker::default()),
    );
    let store = site.store().serve(&workflow).open().await.unwrap();
    let input = Value::from_iter([("name", "n".repeat(2000).into())]);
    let execution = store
        .start(Launch::new(&workflow, "a", input.clone()))
        .await;
    let error = failure(execution.unwrap().result().await);
    assert_eq!(error.name(), Some("StepFunctions.InvalidNameException"));
    assert_eq!(workflow.run(input).await.unwrap_err(), error);
}

#[tokio::test(start_paused = true)]
async fn starting_a_running_child_again_gives_the_first() {
    let (site, worker) = (Site::new(), Worker::default());
    let workflow = launcher::Workflow::with_handler(worker.clone());
    let store = site.store().serve(&workflow).open().await.unwrap();
    let run = async |name, input| {
        sleep(Duration::from_secs(10)).await;
        let execution = store.start(Launch::new(&workflow, name, json(input))).await;
        execution.unwrap().result().await
    };
    let taken = Some("StepFunctions.ExecutionAlreadyExistsException");
    let first = run("first", r#"{"sleep": 25}"#).await.unwrap();
    assert_eq!(run("same", r#"{"sleep": 25}"#).await.unwrap(), first);
    assert_eq!(failure(run("other", "{}").await).name(), taken);
    assert_eq!(failure(run("late", r#"{"sleep": 25}"#).await).name(), taken);
    assert_eq!(worker.calls().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn parents_share_a_child_which_only_the_first_can_stop() {
    let (site, worker) = (Site::new(), Worker::default());
    let workflow = parent::Workflow::with_handler(worker.clone());
    let store = site.store().serve(&workflow).open().await.unwrap();
    let input = json(r#"{"name": "shared", "sleep": 30}"#);
    for name in ["first", "second", "stopped"] {
        store
            .start(Launch::new(&workflow, name, input.clone()))
            .await
            .unwrap();
        settle().await;
    }
    let stopped = store.handle(&workflow, "stopped");
    stopped.stop("Enough", "").await.unwrap();
    assert_eq!(
        stopped.describe().await.unwrap().status,
        ExecutionStatus::Aborted
    );
    stopped.redrive().await.unwrap();
    for name in ["first", "second", "stopped"] {
        assert_eq!(store.handle(&workflow, name).result().await.unwrap(), input);
    }
    assert_eq!(worker.calls().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_child_cannot_wait_for_its_own_ancestor() {
    let (site, workflow) = (Site::new(), circle::Workflow::new(()));
    let store = site.store().serve(&workflow).open().await.unwrap();
    for (name, input) in [("a", r#"{"next": "b"}"#), ("c", r#"{"next": "c"}"#)] {
        let execution = store.start(Launch::new(&workflow, name, json(input))).await;
        let error = failure(execution.unwrap().result().await);
        assert!(
            error.to_string().contains("ExecutionAlreadyExists"),
            "{error}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_that_retention_freed_has_new_idempotency_keys() {
    let (site, worker) = (Site::new(), Worker::default());
    let workflow = parent::Workflow::with_handler(worker.clone());
    let launch = Launch::new(&workflow, "a", json(r#"{"name": "payment", "sleep": 5}"#));
    for _ in 0..3 {
        // The process that uses the name again is not the one that freed it.
        let store = site.store().serve(&workflow).open().await.unwrap();
        store.start(launch.clone()).await.unwrap();
        settle().await;
        store.shutdown(Duration::ZERO).await;
        let store = site
            .store()
            .serve(&workflow)
            .retention(Duration::from_secs(1));
        let store = store.open().await.unwrap();
        store.handle(&workflow, "a").result().await.unwrap();
        sleep(Duration::from_secs(5)).await;
        assert!(store.list(Filter::default()).await.unwrap().is_empty());
        store.shutdown(Duration::ZERO).await;
    }
    let mut keys = worker.calls();
    assert_eq!(keys[0], "echo/payment/1/Work");
    // A call that a restart interrupted keeps its key.
    assert!(keys.chunks(2).all(|pair| pair[0] == pair[1]));
    keys.sort();
    keys.dedup();
    assert_eq!(keys.len(), 3, "{keys:?}");
}
