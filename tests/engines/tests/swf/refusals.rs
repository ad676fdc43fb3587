//! `*Failed` events and races, on scripted replies.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{doubler, guardian, race};
use asl_swf::Launch;
use serde_json::json;

use crate::scripted_run::{ScriptedRun, builder, with_run};
use crate::value;
use crate::workflows::napping;

async fn doubling(test: impl AsyncFnOnce(ScriptedRun)) {
    let workflow = doubler::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value(r#"{"n": 4}"#));
    with_run(builder().serve(&workflow), launch, async |run, _| {
        test(run).await;
    })
    .await;
}

/// Expects a pause of so many seconds, and lets it pass.
async fn back_off(run: &mut ScriptedRun, seconds: &str) {
    assert_eq!(run.decide().await, ["StartTimer"]);
    assert_eq!(run.last()["startToFireTimeout"], seconds);
    run.accept();
    run.fire(&run.last());
}

#[tokio::test]
async fn a_throttled_decision_is_sent_again_ever_later() {
    doubling(async |mut run| {
        for seconds in ["1", "2", "4"] {
            assert_eq!(run.decide().await, ["ScheduleActivityTask"]);
            let failed = json!({ "activityId": run.last()["activityId"], "cause": "ACTIVITY_CREATION_RATE_EXCEEDED" });
            run.add("ScheduleActivityTaskFailed", failed);
            back_off(&mut run, seconds).await;
        }
        run.decide().await;
        run.accept();
        run.perform(&run.last()).await;
        assert_eq!(run.output().await, "8");
    })
    .await;
}

#[tokio::test]
async fn a_refused_activity_fails_its_task() {
    doubling(async |mut run| {
        run.decide().await;
        run.add(
            "RecordMarkerFailed",
            json!({ "markerName": "asl-state", "cause": "OPERATION_NOT_PERMITTED" }),
        );
        let failed =
            json!({ "activityId": run.last()["activityId"], "cause": "ACTIVITY_TYPE_DEPRECATED" });
        run.add("ScheduleActivityTaskFailed", failed);
        assert!(
            run.failure("States.TaskFailed")
                .await
                .contains("ACTIVITY_TYPE_DEPRECATED")
        );
        run.add(
            "FailWorkflowExecutionFailed",
            json!({ "cause": "OPERATION_NOT_PERMITTED" }),
        );
        back_off(&mut run, "1").await;
        run.failure("States.TaskFailed").await;
    })
    .await;
}

#[tokio::test]
async fn an_unhandled_decision_closes_again() {
    doubling(async |mut run| {
        run.decide().await;
        run.accept();
        run.perform(&run.last()).await;
        let started = run.offer();
        run.add("WorkflowExecutionSignaled", json!({ "signalName": "late" }));
        assert_eq!(run.take_reply(started).await, ["CompleteWorkflowExecution"]);
        run.add(
            "CompleteWorkflowExecutionFailed",
            json!({ "cause": "UNHANDLED_DECISION" }),
        );
        assert_eq!(run.output().await, "8");
    })
    .await;
}

#[tokio::test]
async fn what_a_lost_worker_had_is_done_again() {
    doubling(async |mut run| {
        run.add("DecisionTaskStarted", json!({}));
        run.add(
            "DecisionTaskTimedOut",
            json!({ "startedEventId": 2, "timeoutType": "START_TO_CLOSE" }),
        );
        assert_eq!(run.decide().await, ["ScheduleActivityTask"]);
        let (first, scheduled) = (run.last(), run.accept());
        run.add(
            "ActivityTaskTimedOut",
            json!({ "scheduledEventId": scheduled, "timeoutType": "HEARTBEAT" }),
        );
        assert_eq!(run.decide().await, ["ScheduleActivityTask"]);
        assert_eq!(run.last()["input"], first["input"]);
        assert_ne!(run.last()["activityId"], first["activityId"]);
    })
    .await;
}

#[tokio::test]
async fn a_throttled_timer_keeps_its_time_and_a_forbidden_one_fails() {
    let workflow = napping::Workflow::new(());
    with_run(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", 10.into()),
        async |mut run, _| {
            run.decide().await;
            let id = run.last()["timerId"].take();
            let mut forbidden = run.clone();
            forbidden.add(
                "StartTimerFailed",
                json!({ "timerId": id, "cause": "OPERATION_NOT_PERMITTED" }),
            );
            forbidden.failure("States.Permissions").await;

            run.add(
                "StartTimerFailed",
                json!({ "timerId": id, "cause": "TIMER_CREATION_RATE_EXCEEDED" }),
            );
            back_off(&mut run, "1").await;
            back_off(&mut run, "9").await;
            assert_eq!(run.output().await, "10");
        },
    )
    .await;
}

#[tokio::test]
async fn a_throttled_start_of_a_child_is_repeated() {
    let workflow = guardian::Workflow::with_handler(Probe::default());
    with_run(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value("{}")),
        async |mut run, _| {
            run.decide().await;
            run.accept();
            let mut failed = run.last();
            failed["cause"] = "CHILD_CREATION_RATE_EXCEEDED".into();
            run.add("StartChildWorkflowExecutionFailed", failed);
            back_off(&mut run, "1").await;
            assert_eq!(run.decide().await, ["StartChildWorkflowExecution"]);
        },
    )
    .await;
}

#[tokio::test]
async fn a_throttled_cancellation_of_a_child_is_repeated() {
    let workflow = race::Workflow::with_handler(Probe::default());
    with_run(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value("{}")),
        async |mut run, _| {
            run.decide().await;
            run.accept();
            run.add("WorkflowExecutionCancelRequested", json!({}));
            run.decide().await;
            let request = run.all("RequestCancelExternalWorkflowExecution");
            let cause = "REQUEST_CANCEL_EXTERNAL_WORKFLOW_EXECUTION_RATE_EXCEEDED";
            run.add(
                "RequestCancelExternalWorkflowExecutionFailed",
                json!({ "workflowId": request[0]["workflowId"], "cause": cause }),
            );
            run.decide().await;
            assert_eq!(run.all("RequestCancelExternalWorkflowExecution"), request);
        },
    )
    .await;
}

#[tokio::test]
async fn an_alarm_that_swf_refuses_is_set_again() {
    doubling(async |mut run| {
        run.decide().await;
        let cause = "OPEN_ACTIVITIES_LIMIT_EXCEEDED";
        let failed = json!({ "activityId": run.last()["activityId"], "cause": cause });
        run.add("ScheduleActivityTaskFailed", failed);
        run.decide().await;
        run.accept();
        // As if that alarm had been cancelled in favour of this one.
        let failed = json!({ "timerId": "asl-alarm-9-0", "cause": "TIMER_CREATION_RATE_EXCEEDED" });
        run.add("StartTimerFailed", failed);
        back_off(&mut run, "1").await;
        assert_eq!(run.decide().await, ["ScheduleActivityTask"]);
    })
    .await;
}
