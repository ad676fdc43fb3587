//! `*Failed` events and races, on scripted replies.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{doubler, guardian, race};
use asl_swf::Launch;
use serde_json::json;

use crate::story::{Story, builder, tell};
use crate::value;
use crate::workflows::napping;

async fn doubling(test: impl AsyncFnOnce(Story)) {
    let workflow = doubler::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value(r#"{"n": 4}"#));
    tell(builder().serve(&workflow), launch, async |story, _| {
        test(story).await;
    })
    .await;
}

/// Expects a pause of so many seconds, and lets it pass.
async fn back_off(story: &mut Story, seconds: &str) {
    assert_eq!(story.decide().await, ["StartTimer"]);
    assert_eq!(story.last()["startToFireTimeout"], seconds);
    story.accept();
    story.fire(&story.last());
}

#[tokio::test]
async fn a_throttled_decision_is_sent_again_ever_later() {
    doubling(async |mut story| {
        for seconds in ["1", "2", "4"] {
            assert_eq!(story.decide().await, ["ScheduleActivityTask"]);
            let failed = json!({ "activityId": story.last()["activityId"], "cause": "ACTIVITY_CREATION_RATE_EXCEEDED" });
            story.add("ScheduleActivityTaskFailed", failed);
            back_off(&mut story, seconds).await;
        }
        story.decide().await;
        story.accept();
        story.perform(&story.last()).await;
        assert_eq!(story.output().await, "8");
    })
    .await;
}

#[tokio::test]
async fn a_refused_activity_fails_its_task() {
    doubling(async |mut story| {
        story.decide().await;
        story.add("RecordMarkerFailed", json!({ "markerName": "asl-state", "cause": "OPERATION_NOT_PERMITTED" }));
        let failed = json!({ "activityId": story.last()["activityId"], "cause": "ACTIVITY_TYPE_DEPRECATED" });
        story.add("ScheduleActivityTaskFailed", failed);
        assert!(story.failure("States.TaskFailed").await.contains("ACTIVITY_TYPE_DEPRECATED"));
        story.add("FailWorkflowExecutionFailed", json!({ "cause": "OPERATION_NOT_PERMITTED" }));
        back_off(&mut story, "1").await;
        story.failure("States.TaskFailed").await;
    })
    .await;
}

#[tokio::test]
async fn an_unhandled_decision_closes_again() {
    doubling(async |mut story| {
        story.decide().await;
        story.accept();
        story.perform(&story.last()).await;
        let started = story.offer();
        story.add("WorkflowExecutionSignaled", json!({ "signalName": "late" }));
        assert_eq!(story.hear(started).await, ["CompleteWorkflowExecution"]);
        story.add(
            "CompleteWorkflowExecutionFailed",
            json!({ "cause": "UNHANDLED_DECISION" }),
        );
        assert_eq!(story.output().await, "8");
    })
    .await;
}

#[tokio::test]
async fn what_a_lost_worker_had_is_done_again() {
    doubling(async |mut story| {
        story.add("DecisionTaskStarted", json!({}));
        story.add(
            "DecisionTaskTimedOut",
            json!({ "startedEventId": 2, "timeoutType": "START_TO_CLOSE" }),
        );
        assert_eq!(story.decide().await, ["ScheduleActivityTask"]);
        let (first, scheduled) = (story.last(), story.accept());
        story.add(
            "ActivityTaskTimedOut",
            json!({ "scheduledEventId": scheduled, "timeoutType": "HEARTBEAT" }),
        );
        assert_eq!(story.decide().await, ["ScheduleActivityTask"]);
        assert_eq!(story.last()["input"], first["input"]);
        assert_ne!(story.last()["activityId"], first["activityId"]);
    })
    .await;
}

#[tokio::test]
async fn a_throttled_timer_keeps_its_time_and_a_forbidden_one_fails() {
    let workflow = napping::Workflow::new(());
    tell(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", 10.into()),
        async |mut story, _| {
            story.decide().await;
            let id = story.last()["timerId"].take();
            let mut forbidden = story.clone();
            forbidden.add(
                "StartTimerFailed",
                json!({ "timerId": id, "cause": "OPERATION_NOT_PERMITTED" }),
            );
            forbidden.failure("States.Permissions").await;

            story.add(
                "StartTimerFailed",
                json!({ "timerId": id, "cause": "TIMER_CREATION_RATE_EXCEEDED" }),
            );
            back_off(&mut story, "1").await;
            back_off(&mut story, "9").await;
            assert_eq!(story.output().await, "10");
        },
    )
    .await;
}

#[tokio::test]
async fn a_child_is_tried_again_unless_its_name_is_taken() {
    let workflow = guardian::Workflow::with_handler(Probe::default());
    tell(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value("{}")),
        async |mut story, _| {
            story.decide().await;
            story.accept();
            let mut failed = story.last();
            failed["cause"] = "CHILD_CREATION_RATE_EXCEEDED".into();
            story.add("StartChildWorkflowExecutionFailed", failed.clone());
            back_off(&mut story, "1").await;
            assert_eq!(story.decide().await, ["StartChildWorkflowExecution"]);
            failed["cause"] = "WORKFLOW_ALREADY_RUNNING".into();
            story.add("StartChildWorkflowExecutionFailed", failed);
            story
                .failure("StepFunctions.ExecutionAlreadyExistsException")
                .await;
        },
    )
    .await;
}

#[tokio::test]
async fn a_throttled_cancellation_of_a_child_is_repeated() {
    let workflow = race::Workflow::with_handler(Probe::default());
    tell(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value("{}")),
        async |mut story, _| {
            story.decide().await;
            story.accept();
            story.add("WorkflowExecutionCancelRequested", json!({}));
            story.decide().await;
            let request = story.all("RequestCancelExternalWorkflowExecution");
            let cause = "REQUEST_CANCEL_EXTERNAL_WORKFLOW_EXECUTION_RATE_EXCEEDED";
            story.add(
                "RequestCancelExternalWorkflowExecutionFailed",
                json!({ "workflowId": request[0]["workflowId"], "cause": cause }),
            );
            story.decide().await;
            assert_eq!(story.all("RequestCancelExternalWorkflowExecution"), request);
        },
    )
    .await;
}

#[tokio::test]
async fn an_alarm_that_swf_refuses_is_set_again() {
    doubling(async |mut story| {
        story.decide().await;
        let cause = "OPEN_ACTIVITIES_LIMIT_EXCEEDED";
        let failed = json!({ "activityId": story.last()["activityId"], "cause": cause });
        story.add("ScheduleActivityTaskFailed", failed);
        story.decide().await;
        story.accept();
        // As if that alarm had been cancelled in favour of this one.
        let failed = json!({ "timerId": "asl-alarm-9-0", "cause": "TIMER_CREATION_RATE_EXCEEDED" });
        story.add("StartTimerFailed", failed);
        back_off(&mut story, "1").await;
        assert_eq!(story.decide().await, ["ScheduleActivityTask"]);
    })
    .await;
}
