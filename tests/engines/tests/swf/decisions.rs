//! The decisions that moto lacks, on scripted replies.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{approval, counter, guardian, parent, race};
use asl_swf::Launch;
use serde_json::json;

use crate::story::{Story, builder, tell, text};
use crate::value;
use crate::workflows::{approver, function};

#[tokio::test]
async fn a_bound_workflow_is_a_child_execution() {
    let workflow = parent::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value(r#"{"name": "kid", "n": 21}"#));
    tell(builder().serve(&workflow), launch, async |mut story, _| {
        assert_eq!(story.decide().await, ["StartChildWorkflowExecution"]);
        let start = story.last();
        assert_eq!(start["workflowId"], "doubler.kid");
        let initiated = story.accept();
        story.add(
            "ChildWorkflowExecutionStarted",
            json!({ "initiatedEventId": initiated }),
        );
        assert!(story.decide().await.is_empty());

        let mut child = Story::new(&story.script, start);
        child.decide().await;
        child.accept();
        child.perform(&child.last()).await;
        let ended = json!({ "initiatedEventId": initiated, "result": child.output().await });
        for kind in ["Failed", "Canceled", "Terminated", "TimedOut"] {
            let mut story = story.clone();
            story.add(
                &format!("ChildWorkflowExecution{kind}"),
                json!({ "initiatedEventId": initiated, "timeoutType": "START_TO_CLOSE" }),
            );
            story.failure("States.TaskFailed").await;
        }
        story.add("ChildWorkflowExecutionCompleted", ended);
        assert_eq!(story.output().await, "42");
    })
    .await;
}

#[tokio::test]
async fn a_cancel_request_cleans_up_and_closes_last() {
    let workflow = race::Workflow::with_handler(Probe::default());
    tell(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value("{}")),
        async |mut story, _| {
            story.decide().await;
            story.accept();
            let child = story.all("StartChildWorkflowExecution").remove(0);
            story.add("WorkflowExecutionCancelRequested", json!({}));
            let mut kinds = story.decide().await;
            assert_eq!(kinds.pop().unwrap(), "CancelWorkflowExecution");
            assert_eq!(story.all("RequestCancelActivityTask").len(), 2);
            assert!(!story.all("CancelTimer").is_empty());
            assert_eq!(
                story.all("RequestCancelExternalWorkflowExecution")[0]["workflowId"],
                child["workflowId"]
            );

            // What was cancelled had ended already, and those events kept the execution open.
            story.add(
                "RequestCancelActivityTaskFailed",
                json!({ "cause": "ACTIVITY_ID_UNKNOWN" }),
            );
            story.add("CancelTimerFailed", json!({ "cause": "TIMER_ID_UNKNOWN" }));
            story.add(
                "RequestCancelExternalWorkflowExecutionFailed",
                json!({ "cause": "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION" }),
            );
            story.add(
                "CancelWorkflowExecutionFailed",
                json!({ "cause": "UNHANDLED_DECISION" }),
            );
            assert_eq!(story.decide().await, ["CancelWorkflowExecution"]);
        },
    )
    .await;
}

#[tokio::test]
async fn a_child_outlives_its_parent_only_if_detached() {
    let workflow = guardian::Workflow::with_handler(Probe::default());
    tell(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value("{}")),
        async |mut story, _| {
            story.decide().await;
            let mut start = story.last();
            for expected in ["CancelWorkflowExecution", "ScheduleActivityTask"] {
                let mut child = Story::new(&story.script, start.clone());
                child.add(
                    "WorkflowExecutionCancelRequested",
                    json!({ "cause": "CHILD_POLICY_APPLIED" }),
                );
                assert_eq!(child.decide().await, [expected]);
                start["tagList"] = json!(["asl-detached"]);
            }
        },
    )
    .await;
}

#[tokio::test]
async fn a_long_loop_continues_as_new() {
    let workflow = counter::Workflow::with_handler(Probe::default());
    tell(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value(r#"{"n": 0}"#)),
        async |mut story, _| {
            let mut runs = 1;
            loop {
                match &*story.decide().await.pop().unwrap() {
                    "ContinueAsNewWorkflowExecution" => {
                        let mut raced = story.clone();
                        raced.add("WorkflowExecutionCancelRequested", json!({}));
                        raced.add(
                            "ContinueAsNewWorkflowExecutionFailed",
                            json!({ "cause": "UNHANDLED_DECISION" }),
                        );
                        assert_eq!(raced.decide().await, ["CancelWorkflowExecution"]);

                        let mut refused = story.clone();
                        refused.add(
                            "ContinueAsNewWorkflowExecutionFailed",
                            json!({ "cause": "WORKFLOW_TYPE_DEPRECATED" }),
                        );
                        assert!(
                            refused
                                .failure("States.TaskFailed")
                                .await
                                .contains("DEPRECATED")
                        );

                        story = Story::new(&story.script, story.last());
                        runs += 1;
                    }
                    "StartTimer" => {
                        story.accept();
                        story.fire(&story.last());
                    }
                    _ => break,
                }
            }
            story.accept();
            story.perform(&story.last()).await;
            assert_eq!((runs, &*story.output().await), (3, "10000"));
        },
    )
    .await;
}

#[tokio::test]
async fn swf_invokes_a_lambda_function_if_given_a_role() {
    let workflow = function::Workflow::with_handler(Probe::default());
    let launch = || Launch::new(&workflow, "a", value("[1]"));
    tell(
        builder().serve(&workflow),
        launch(),
        async |mut story, _| {
            assert_eq!(story.decide().await, ["ScheduleActivityTask"]);
        },
    )
    .await;
    tell(builder().serve(&workflow).lambda_role("role"), launch(), async |mut story, _| {
        assert_eq!(story.decide().await, ["ScheduleLambdaFunction"]);
        let call = story.last();
        assert_eq!(call["name"], "arn:aws:lambda:us-east-1:123456789012:function:charge");
        assert_eq!((text(&call["input"]), text(&call["startToCloseTimeout"])), ("[1]", "30"));

        let mut refused = story.clone();
        refused.add("ScheduleLambdaFunctionFailed", json!({ "id": call["id"], "cause": "LAMBDA_SERVICE_NOT_AVAILABLE_IN_REGION" }));
        refused.failure("States.TaskFailed").await;

        let scheduled = story.accept();
        let event = json!({ "scheduledEventId": scheduled, "result": "[2]", "details": r#"{"errorType": "Declined"}"# });
        for (kind, error) in [
            ("LambdaFunctionFailed", "Declined"),
            ("LambdaFunctionTimedOut", "States.Timeout"),
            ("StartLambdaFunctionFailed", "States.Permissions"),
        ] {
            let mut story = story.clone();
            story.add(kind, event.clone());
            story.failure(error).await;
        }
        story.add("LambdaFunctionCompleted", event);
        assert_eq!(story.output().await, "[2]");
    })
    .await;
}

#[tokio::test]
async fn one_workflow_answers_the_token_of_another() {
    let probe = Probe::default();
    let asking = approval::Workflow::with_handler(probe.clone());
    let answering = approver::Workflow::with_handler(probe.clone());
    let builder = builder().serve(&asking).serve(&answering).signal_tokens();
    tell(builder, Launch::new(&asking, "a", value(r#"{"heartbeat": 60}"#)), async |mut asker, swf| {
        asker.decide().await;
        asker.accept();
        asker.perform(&asker.all("ScheduleActivityTask")[0]).await;
        swf.start(Launch::new(&answering, "b", probe.note("token", 1).await.into())).await.unwrap();
        let mut answerer = Story::new(&asker.script, asker.script.request("StartWorkflowExecution").await);
        assert_eq!(answerer.decide().await, ["SignalExternalWorkflowExecution"]);
        let signal = answerer.last();
        assert_eq!(signal["workflowId"], "approval.a");
        let initiated = answerer.accept();

        let mut late = answerer.clone();
        late.add("SignalExternalWorkflowExecutionFailed", json!({ "control": signal["control"], "cause": "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION" }));
        late.failure("Sfn.TaskDoesNotExistException").await;

        answerer.add("ExternalWorkflowExecutionSignaled", json!({ "initiatedEventId": initiated }));
        assert_eq!(answerer.output().await, "{}");
        asker.add("WorkflowExecutionSignaled", json!({ "signalName": signal["signalName"], "input": "noise" }));
        asker.add("WorkflowExecutionSignaled", signal);
        assert_eq!(asker.output().await, "[7]");
    })
    .await;
}
