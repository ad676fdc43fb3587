//! Starting, failing, stopping, children and continuing as new.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{
    beating, counter, doubler, guardian, hanging, parent, payment, race,
};
use asl_runtime::{Status, TaskError};
use asl_temporal::{Error, Launch};

use crate::{builder, events, failure, json, patient_builder, working};

#[tokio::test]
async fn a_name_starts_one_execution() {
    let probe = Probe::default();
    let workflow = doubler::Workflow::with_handler(probe.clone());
    working(
        patient_builder("names").serve(&workflow),
        async |temporal| {
            let start = |input| temporal.start(Launch::new(&workflow, "once", json(input)));
            for input in [r#"{"n": 21, "m": 0}"#, r#"{"m": 0, "n": 21}"#] {
                assert_eq!(
                    start(input).await.unwrap().result().await.unwrap(),
                    json("42")
                );
            }
            assert_eq!(probe.notes("called").len(), 1);
            assert!(matches!(
                start(r#"{"n": 1}"#).await,
                Err(Error::AlreadyExists(_))
            ));

            let ended = temporal.handle(&workflow, "once");
            ended.stop("Late", "it has ended").await.unwrap();
            assert_eq!(ended.describe().await.unwrap().result, Some(Ok(json("42"))));

            let absent = temporal.handle(&workflow, "never");
            assert!(matches!(absent.result().await, Err(Error::NotFound(_))));
            assert!(matches!(absent.stop("", "").await, Err(Error::NotFound(_))));
        },
    )
    .await;
}

#[tokio::test]
async fn each_attempt_is_one_activity_named_after_its_handler() {
    let probe = Probe::default();
    let workflow = payment::Workflow::with_handler(probe.clone());
    working(
        patient_builder("attempts").serve(&workflow),
        async |temporal| {
            let execution = temporal
                .start(Launch::new(&workflow, "a", json("1")))
                .await
                .unwrap();
            assert_eq!(
                failure(&execution).await.to_string(),
                "the execution failed in state `Charge`: Declined: no funds"
            );
            let scheduled = events(execution.id(), "activityTaskScheduled").await;
            let names: Vec<_> = scheduled
                .iter()
                .map(|event| event["activityType"]["name"].as_str().unwrap())
                .collect();
            assert_eq!(names, ["flaky", "flaky", "decline"]);
            assert_eq!(probe.notes("called").len(), 3);
            assert_eq!(events(execution.id(), "timerStarted").await.len(), 1);
        },
    )
    .await;
}

#[tokio::test]
async fn a_task_may_outlast_its_heartbeat_and_the_worker_timeout() {
    let probe = Probe::default();
    let workflow = beating::Workflow::with_handler(probe.clone());
    working(builder("beats").serve(&workflow), async |temporal| {
        let execution = temporal
            .start(Launch::new(&workflow, "a", json("8")))
            .await
            .unwrap();
        assert_eq!(execution.result().await.unwrap(), json("8"));
        assert_eq!(probe.notes("called").len(), 1);
    })
    .await;
}

#[tokio::test]
async fn stopping_reaches_the_handler_of_a_child() {
    let probe = Probe::default();
    let workflow = guardian::Workflow::with_handler(probe.clone());
    working(builder("stop").serve(&workflow), async |temporal| {
        let execution = temporal
            .start(Launch::new(&workflow, "a", json("{}")))
            .await
            .unwrap();
        let child = probe.note("hanging", 1).await;
        let running = execution.describe().await.unwrap();
        assert_eq!(
            (running.state.as_deref(), running.result),
            (Some("Watch"), None)
        );

        execution.stop("Recalled", "a wrong order").await.unwrap();
        let error = failure(&execution).await;
        assert_eq!(
            (error.status(), error.name(), error.cause()),
            (Status::Aborted, Some("Recalled"), Some("a wrong order"))
        );
        probe.note("dropped", 1).await;
        let child = temporal.handle(&hanging::Workflow::with_handler(Probe::default()), &child);
        assert_eq!(failure(&child).await.status(), Status::Aborted);
    })
    .await;
}

#[tokio::test]
async fn a_failed_branch_cancels_the_others() {
    let probe = Probe::default();
    let workflow = race::Workflow::with_handler(probe.clone());
    let callbacks = workflow.callbacks();
    let execution = working(builder("race").serve(&workflow), async |temporal| {
        let execution = temporal
            .start(Launch::new(&workflow, "a", json("{}")))
            .await
            .unwrap();
        probe.note("hanging", 2).await;
        callbacks
            .fail(&probe.note("token", 1).await, TaskError::new("Lost", ""))
            .await
            .unwrap();
        probe.note("dropped", 2).await;
        assert_eq!(events(execution.id(), "timerCanceled").await.len(), 1);
        probe.note("token", 2).await;
        execution
    })
    .await;
    // Another worker has to replay the cancellations.
    working(builder("race").serve(&workflow), async |_| {
        callbacks
            .succeed(&probe.note("token", 2).await, "done")
            .await
            .unwrap();
        assert_eq!(execution.result().await.unwrap(), json(r#""done""#));
    })
    .await;
}

#[tokio::test]
async fn a_bound_workflow_is_a_child_workflow() {
    let workflow = parent::Workflow::with_handler(Probe::default());
    working(builder("children").serve(&workflow), async |temporal| {
        let start = |name| {
            temporal.start(Launch::new(
                &workflow,
                name,
                json(r#"{"name": "kid", "n": 4}"#),
            ))
        };
        let first = start("a").await.unwrap();
        assert_eq!(first.result().await.unwrap(), json("8"));
        let children = events(first.id(), "childWorkflowExecutionCompleted").await;
        assert_eq!(
            children[0]["workflowExecution"]["workflowId"].as_str(),
            Some("doubler.kid")
        );
        assert_eq!(
            failure(&start("b").await.unwrap()).await.name(),
            Some("StepFunctions.ExecutionAlreadyExistsException")
        );
    })
    .await;
}

#[tokio::test]
async fn a_long_loop_continues_as_new() {
    let workflow = counter::Workflow::with_handler(Probe::default());
    working(builder("loop").serve(&workflow), async |temporal| {
        let start = || temporal.start(Launch::new(&workflow, "a", json(r#"{"n": 0}"#)));
        let execution = start().await.unwrap();
        assert_eq!(execution.result().await.unwrap(), json("10000"));
        let started = events(execution.id(), "workflowExecutionStarted").await;
        assert!(started[0]["continuedExecutionRunId"].as_str().is_some());
        start()
            .await
            .expect("the first run still shows how it was started");
    })
    .await;
}

#[tokio::test]
async fn an_endless_loop_can_be_stopped() {
    let workflow = counter::Workflow::with_handler(Probe::default());
    working(builder("endless").serve(&workflow), async |temporal| {
        let launch = Launch::new(&workflow, "endless", json(r#"{"n": -2000000000}"#));
        let execution = temporal.start(launch).await.unwrap();
        execution.stop("Enough", "").await.unwrap();
        assert_eq!(failure(&execution).await.name(), Some("Enough"));
    })
    .await;
}
