//! The decisions that moto lacks, on scripted replies.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{approval, counter, delegating, guardian, parent, race};
use asl_swf::Launch;
use serde_json::json;

use crate::scripted_run::{ScriptedRun, builder, text, with_run};
use crate::value;
use crate::workflows::{approver, function};

#[tokio::test]
async fn a_bound_workflow_is_a_child_execution() {
    let workflow = parent::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value(r#"{"name": "kid", "n": 21}"#));
    with_run(builder().serve(&workflow), launch, async |mut run, _| {
        assert_eq!(run.decide().await, ["StartChildWorkflowExecution"]);
        let start = run.last();
        assert_eq!(start["workflowId"], "doubler.kid");
        let initiated = run.accept();
        run.add(
            "ChildWorkflowExecutionStarted",
            json!({ "initiatedEventId": initiated }),
        );
        assert!(run.decide().await.is_empty());

        let mut child = ScriptedRun::new(&run.script, start);
        child.decide().await;
        child.accept();
        child.perform(&child.last()).await;
        let ended = json!({ "initiatedEventId": initiated, "result": child.output().await });
        for kind in ["Failed", "Canceled", "Terminated", "TimedOut"] {
            let mut run = run.clone();
            run.add(
                &format!("ChildWorkflowExecution{kind}"),
                json!({ "initiatedEventId": initiated, "timeoutType": "START_TO_CLOSE" }),
            );
            run.failure("States.TaskFailed").await;
        }
        run.add("ChildWorkflowExecutionCompleted", ended);
        assert_eq!(run.output().await, "42");
    })
    .await;
}

#[tokio::test]
async fn a_cancel_request_cleans_up_and_closes_last() {
    let workflow = race::Workflow::with_handler(Probe::default());
    with_run(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value("{}")),
        async |mut run, _| {
            run.decide().await;
            run.accept();
            let child = run.all("StartChildWorkflowExecution").remove(0);
            run.add("WorkflowExecutionCancelRequested", json!({}));
            let mut kinds = run.decide().await;
            assert_eq!(kinds.pop().unwrap(), "CancelWorkflowExecution");
            assert_eq!(run.all("RequestCancelActivityTask").len(), 2);
            assert!(!run.all("CancelTimer").is_empty());
            assert_eq!(
                run.all("RequestCancelExternalWorkflowExecution")[0]["workflowId"],
                child["workflowId"]
            );

            // What was cancelled had ended already, and those events kept the execution open.
            run.add(
                "RequestCancelActivityTaskFailed",
                json!({ "cause": "ACTIVITY_ID_UNKNOWN" }),
            );
            run.add("CancelTimerFailed", json!({ "cause": "TIMER_ID_UNKNOWN" }));
            run.add(
                "RequestCancelExternalWorkflowExecutionFailed",
                json!({ "cause": "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION" }),
            );
            run.add(
                "CancelWorkflowExecutionFailed",
                json!({ "cause": "UNHANDLED_DECISION" }),
            );
            assert_eq!(run.decide().await, ["CancelWorkflowExecution"]);
        },
    )
    .await;
}

#[tokio::test]
async fn a_child_outlives_its_parent_only_if_detached() {
    let workflow = guardian::Workflow::with_handler(Probe::default());
    with_run(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value("{}")),
        async |mut run, _| {
            run.decide().await;
            let mut start = run.last();
            for expected in ["CancelWorkflowExecution", "ScheduleActivityTask"] {
                let mut child = ScriptedRun::new(&run.script, start.clone());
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
    with_run(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value(r#"{"n": 0}"#)),
        async |mut run, _| {
            let mut runs = 1;
            loop {
                match &*run.decide().await.pop().unwrap() {
                    "ContinueAsNewWorkflowExecution" => {
                        let mut raced = run.clone();
                        raced.add("WorkflowExecutionCancelRequested", json!({}));
                        raced.add(
                            "ContinueAsNewWorkflowExecutionFailed",
                            json!({ "cause": "UNHANDLED_DECISION" }),
                        );
                        assert_eq!(raced.decide().await, ["CancelWorkflowExecution"]);

                        let mut refused = run.clone();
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

                        run = ScriptedRun::new(&run.script, run.last());
                        runs += 1;
                    }
                    "StartTimer" => {
                        run.accept();
                        run.fire(&run.last());
                    }
                    _ => break,
                }
            }
            run.accept();
            run.perform(&run.last()).await;
            assert_eq!((runs, &*run.output().await), (3, "10000"));
        },
    )
    .await;
}

#[tokio::test]
async fn swf_invokes_a_lambda_function_if_given_a_role() {
    let workflow = function::Workflow::with_handler(Probe::default());
    let launch = || Launch::new(&workflow, "a", value("[1]"));
    with_run(builder().serve(&workflow), launch(), async |mut run, _| {
        assert_eq!(run.decide().await, ["ScheduleActivityTask"]);
    })
    .await;
    with_run(builder().serve(&workflow).lambda_role("role"), launch(), async |mut run, _| {
        assert_eq!(run.decide().await, ["ScheduleLambdaFunction"]);
        let call = run.last();
        assert_eq!(call["name"], "arn:aws:lambda:us-east-1:123456789012:function:charge");
        assert_eq!((text(&call["input"]), text(&call["startToCloseTimeout"])), ("[1]", "30"));

        let mut refused = run.clone();
        refused.add("ScheduleLambdaFunctionFailed", json!({ "id": call["id"], "cause": "LAMBDA_SERVICE_NOT_AVAILABLE_IN_REGION" }));
        refused.failure("States.TaskFailed").await;

        let scheduled = run.accept();
        let event = json!({ "scheduledEventId": scheduled, "result": "[2]", "details": r#"{"errorType": "Declined"}"# });
        for (kind, error) in [
            ("LambdaFunctionFailed", "Declined"),
            ("LambdaFunctionTimedOut", "States.Timeout"),
            ("StartLambdaFunctionFailed", "States.Permissions"),
        ] {
            let mut run = run.clone();
            run.add(kind, event.clone());
            run.failure(error).await;
        }
        run.add("LambdaFunctionCompleted", event);
        assert_eq!(run.output().await, "[2]");
    })
    .await;
}

#[tokio::test]
async fn one_workflow_answers_the_token_of_another() {
    let probe = Probe::default();
    let asking = approval::Workflow::with_handler(probe.clone());
    let answering = approver::Workflow::with_handler(probe.clone());
    let builder = builder().serve(&asking).serve(&answering).signal_tokens();
    with_run(builder, Launch::new(&asking, "a", value(r#"{"heartbeat": 60}"#)), async |mut asker, swf| {
        asker.decide().await;
        asker.accept();
        asker.perform(&asker.all("ScheduleActivityTask")[0]).await;
        swf.start(Launch::new(&answering, "b", probe.note("token", 1).await.into())).await.unwrap();
        let mut answerer = ScriptedRun::new(&asker.script, asker.script.request("StartWorkflowExecution").await);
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

#[tokio::test]
async fn the_token_of_a_sync_task_gives_its_result_once_the_child_has_ended() {
    let probe = Probe::default();
    let workflow = delegating::Workflow::with_handler(probe.clone());
    let launch = Launch::new(&workflow, "a", value("{}"));
    with_run(builder().serve(&workflow), launch, async |mut run, _| {
        run.decide().await;
        let mut child = ScriptedRun::new(&run.script, run.last());
        let initiated = run.accept();
        child.decide().await;
        child.outcome(&child.last()).await;

        let token = probe.note("shown", 1).await;
        workflow
            .callbacks()
            .succeed(&token, "by token")
            .await
            .unwrap();
        let signal = run.script.request("SignalWorkflowExecution").await;
        assert_eq!(signal["workflowId"], "delegating.a");
        run.add("WorkflowExecutionSignaled", signal);
        assert!(run.decide().await.is_empty());
        let ended = json!({ "initiatedEventId": initiated, "result": r#""by output""# });
        run.add("ChildWorkflowExecutionCompleted", ended);
        assert_eq!(run.output().await, r#""by token""#);
    })
    .await;
}
