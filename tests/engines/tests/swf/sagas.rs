//! A cancel that passes through a child, and a child that two parents start, on scripted replies.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::sagas::trip;
use asl_swf::Launch;
use serde_json::{Value as Json, json};

use crate::scripted_run::{ScriptedRun, builder, with_run};
use crate::value;

const SIGNAL: &str = "SignalExternalWorkflowExecution";

/// Runs `test` on a trip that has decided to start its child, with that decision.
async fn booking(test: impl AsyncFnOnce(ScriptedRun, Json)) {
    let workflow = trip::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value(r#"{"name": "b"}"#));
    with_run(builder().serve(&workflow), launch, async |mut run, _| {
        run.decide().await;
        let start = run.all("StartChildWorkflowExecution").remove(0);
        test(run, start).await;
    })
    .await;
}

#[tokio::test]
async fn a_cancel_is_signalled_to_a_child_once_that_has_started() {
    booking(async |mut run, start| {
        let initiated = run.accept();
        let cancel = json!({ "signalName": "asl-completion", "input": r#"["cancel","by hand"]"# });
        run.add("WorkflowExecutionSignaled", cancel.clone());
        assert!(run.decide().await.is_empty());
        let child = json!({ "initiatedEventId": initiated, "result": "null" });
        run.add("ChildWorkflowExecutionStarted", child.clone());
        assert_eq!(run.decide().await, [SIGNAL]);
        let mut signal = run.last();
        assert_eq!(
            (&signal["workflowId"], &signal["input"]),
            (&start["workflowId"], &cancel["input"])
        );

        signal["cause"] = "SIGNAL_EXTERNAL_WORKFLOW_EXECUTION_RATE_EXCEEDED".into();
        run.add(&format!("{SIGNAL}Failed"), signal);
        run.decide().await;
        run.accept();
        run.fire(&run.last());
        assert_eq!(run.decide().await, [SIGNAL]);
        let sent = json!({ "initiatedEventId": run.accept() });
        run.add("ExternalWorkflowExecutionSignaled", sent);
        assert!(run.decide().await.is_empty());

        run.add("ChildWorkflowExecutionCompleted", child);
        assert_eq!(run.decide().await, ["CancelTimer", "ScheduleActivityTask"]);
        assert_eq!(run.last()["activityType"]["name"], "show");
    })
    .await;
}

/// Has SWF refuse the child's id, and list a running execution with these tags under it.
async fn find(run: &mut ScriptedRun, mut start: Json, tags: &Json) -> Json {
    run.accept();
    let listed = json!({ "executionInfos": [{
        "execution": { "workflowId": start["workflowId"], "runId": "first" },
        "startTimestamp": run.now, "executionStatus": "OPEN", "tagList": tags
    }] });
    start["cause"] = "WORKFLOW_ALREADY_RUNNING".into();
    run.add("StartChildWorkflowExecutionFailed", start);
    assert_eq!(run.decide().await, ["ScheduleActivityTask"]);
    run.accept();
    run.script
        .reply("ListOpenWorkflowExecutions", listed.clone());
    run.perform(&run.last()).await;
    listed
}

#[tokio::test]
async fn starting_a_running_child_again_gives_that_child() {
    booking(async |mut run, start| {
        let listed = find(&mut run, start.clone(), &start["tagList"]).await;
        assert_eq!(run.decide().await, ["ScheduleActivityTask"]);
        run.accept();
        run.script.reply("ListOpenWorkflowExecutions", listed);
        let end = json!({ "events": [{
            "eventId": 9, "eventType": "WorkflowExecutionCompleted", "eventTimestamp": run.now,
            "workflowExecutionCompletedEventAttributes": { "result": "\"booked\"" }
        }] });
        run.script.reply("GetWorkflowExecutionHistory", end);
        run.perform(&run.last()).await;
        assert_eq!(run.output().await, r#""booked""#);
    })
    .await;
}

#[tokio::test]
async fn a_running_execution_with_another_input_fails_the_task() {
    booking(async |mut run, start| {
        find(&mut run, start, &json!(["asl-start-other"])).await;
        run.failure("StepFunctions.ExecutionAlreadyExistsException")
            .await;
    })
    .await;
}
