//! Children that continue as new, are terminated, have bad names, or are given a token.

use std::time::Duration;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{delegating, hanging, impatient, parent, siblings};
use asl_runtime::{Status, TaskError, Value};
use asl_temporal::temporalio_client::grpc::WorkflowService;
use asl_temporal::temporalio_client::tonic::Request;
use asl_temporal::{Error, ExecutionStatus, Launch};
use temporalio_common::protos::temporal::api::workflowservice::v1::StartWorkflowExecutionRequest;

use crate::frontend::Frontend;
use crate::{builder, cli, connection, events, failure, json, working};

#[tokio::test]
async fn a_child_that_has_continued_as_new_is_cancelled_with_its_task() {
    let probe = Probe::default();
    let workflow = impatient::Workflow::with_handler(probe.clone());
    working(builder("continued").serve(&workflow), async |temporal| {
        let launch = Launch::new(&workflow, "gives-up", json("{}"));
        let execution = temporal.start(launch).await.unwrap();
        let child = format!("late_hanging.{}", probe.note("hanging", 1).await);
        let started = events(&child, "workflowExecutionStarted").await;
        assert!(started[0]["continuedExecutionRunId"].as_str().is_some());

        let (token, lost) = (probe.note("token", 1).await, TaskError::new("Lost", ""));
        workflow.callbacks().fail(&token, lost).await.unwrap();
        let error = failure(&temporal.handle_by_id(child)).await;
        assert_eq!(error.status(), Status::Aborted);
        let status = execution.describe().await.unwrap().status;
        assert_eq!(status, ExecutionStatus::Running);
    })
    .await;
}

#[tokio::test]
async fn a_child_that_has_continued_as_new_is_cancelled_with_its_parent() {
    let probe = Probe::default();
    let workflow = impatient::Workflow::with_handler(probe.clone());
    working(builder("orphaned").serve(&workflow), async |temporal| {
        let launch = Launch::new(&workflow, "stopped", json("{}"));
        let execution = temporal.start(launch).await.unwrap();
        let child = format!("late_hanging.{}", probe.note("hanging", 1).await);
        execution.stop("Enough", "").await.unwrap();
        let error = failure(&temporal.handle_by_id(child)).await;
        assert_eq!(error.status(), Status::Aborted);
    })
    .await;
}

#[tokio::test]
async fn a_parent_outlives_two_children_that_are_terminated_together() {
    let probe = Probe::default();
    let workflow = siblings::Workflow::with_handler(probe.clone());
    let execution = working(builder("siblings").serve(&workflow), async |temporal| {
        let launch = Launch::new(&workflow, "terminated", json(r#"["first", "second"]"#));
        let execution = temporal.start(launch).await.unwrap();
        probe.note("hanging", 2).await;
        execution
    })
    .await;
    // No worker is up, so the parent learns of both in one workflow task.
    cli("workflow terminate --workflow-id hanging.first").await;
    cli("workflow terminate --workflow-id hanging.second").await;
    while events(execution.id(), "childWorkflowExecutionTerminated")
        .await
        .len()
        < 2
    {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    working(builder("siblings").serve(&workflow), async |_| {
        let token = probe.note("token", 1).await;
        workflow.callbacks().succeed(&token, 0).await.unwrap();
        assert_eq!(execution.result().await.unwrap(), "States.TaskFailed");
    })
    .await;
}

#[tokio::test]
async fn children_are_cancelled_even_while_they_are_starting() {
    const CHILDREN: usize = 60;
    let probe = Probe::default();
    let workflow = siblings::Workflow::with_handler(probe.clone());
    let hanging = hanging::Workflow::with_handler(Probe::default());
    working(builder("starting").serve(&workflow), async |temporal| {
        // The first child's name is taken, so it fails while the server is starting the others.
        let names: Vec<_> = (0..CHILDREN).map(|n| format!("starting-{n}")).collect();
        let taken = Launch::new(&hanging, &names[0], "another input".into());
        temporal
            .start(taken)
            .await
            .unwrap()
            .stop("", "")
            .await
            .unwrap();
        let input = names.iter().map(|name| Value::from(&**name)).collect();
        let launch = Launch::new(&workflow, "starting", input);
        temporal.start(launch).await.unwrap();
        probe.note("token", 1).await;
        for name in &names[1..] {
            let child = temporal.handle(&hanging, name);
            while let Err(Error::NotFound(_)) = child.describe().await {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            assert_eq!(failure(&child).await.status(), Status::Aborted);
        }
    })
    .await;
}

#[tokio::test]
async fn a_name_that_is_too_long_fails_the_task() {
    let workflow = parent::Workflow::with_handler(Probe::default());
    working(builder("long-name").serve(&workflow), async |temporal| {
        let input = Value::from_iter([("name", "x".repeat(1000).into()), ("n", 1.into())]);
        let execution = temporal.start(Launch::new(&workflow, "long-name", input));
        let error = failure(&execution.await.unwrap()).await;
        assert_eq!(error.name(), Some("StepFunctions.InvalidNameException"));
    })
    .await;
}

#[tokio::test]
async fn the_first_releases_names_keep_working_or_fail_the_task() {
    let workflow = parent::Workflow::with_handler(Probe::default());
    let input = Value::from_iter([("name", "x".repeat(1000).into()), ("n", 1.into())]);
    let launch = |name| Launch::new(&workflow, name, input.clone());

    // The request that the first release would have sent: it has no revision, and any name.
    let frontend = Frontend::default();
    let client = builder("unchecked").with_connection(frontend.connect().await);
    client.start(launch("two-lines")).await.unwrap();
    let mut request: StartWorkflowExecutionRequest =
        frontend.request("StartWorkflowExecution").await;
    let data = &mut request.input.as_mut().unwrap().payloads[1].data;
    let mut record: serde_json::Value = serde_json::from_slice(data).unwrap();
    record["policy"]["revision"].take().as_u64().unwrap();
    *data = record
        .to_string()
        .replace("two-lines", r"two\nlines")
        .into();
    request.workflow_id = "parent.two\nlines".to_owned();
    let mut connection = connection().await;
    connection
        .start_workflow_execution(Request::new(request))
        .await
        .unwrap();

    working(builder("unchecked").serve(&workflow), async |temporal| {
        let execution = temporal.start(launch("two\nlines")).await.unwrap();
        let error = failure(&execution).await;
        assert_eq!(error.name(), Some("StepFunctions.InvalidNameException"));
        assert!(error.cause().unwrap().contains("workflow id"), "{error}");
    })
    .await;
}

#[tokio::test]
async fn the_token_of_a_sync_task_gives_its_result_once_the_child_has_ended() {
    let probe = Probe::default();
    let workflow = delegating::Workflow::with_handler(probe.clone());
    let callbacks = workflow.callbacks();
    working(builder("delegated").serve(&workflow), async |temporal| {
        let launch = Launch::new(&workflow, "delegated", json("{}"));
        let execution = temporal.start(launch).await.unwrap();
        let token = probe.note("shown", 1).await;
        callbacks.succeed(&token, "by token").await.unwrap();
        let childs_token = probe.note("token", 1).await;
        assert_eq!(execution.describe().await.unwrap().result, None);
        callbacks.succeed(&childs_token, "by output").await.unwrap();
        assert_eq!(execution.result().await.unwrap(), "by token");
    })
    .await;
}
