//! Retries, timeouts, concurrency and cancellation.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use asl_runtime::{Handler, Status, TaskContext, TaskError, Untyped, Value, asl};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use crate::{error_name, run, value};

/// Notes when it is called, and always fails.
#[derive(Default)]
struct Failing(Mutex<Vec<Instant>>);

impl Handler for Failing {
    async fn call(&self, input: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        self.0.lock().unwrap().push(Instant::now());
        Err(TaskError::new(input.as_str().unwrap(), ""))
    }
}

asl! {
    mod retried = {"StartAt": "T", "States": {"T": {"Type": "Task", "Resource": "t", "End": true, "Retry": [
        {"ErrorEquals": ["Capped"], "IntervalSeconds": 2, "BackoffRate": 1.5, "MaxAttempts": 4, "MaxDelaySeconds": 5},
        {"ErrorEquals": ["Jittered"], "IntervalSeconds": 10, "BackoffRate": 1, "MaxAttempts": 20, "JitterStrategy": "FULL"},
        {"ErrorEquals": ["Huge"], "BackoffRate": 1e300, "MaxAttempts": 3},
        {"ErrorEquals": ["States.ALL"]}
    ]}}};
}

async fn pauses(error: &str) -> Vec<u128> {
    let handler = Arc::new(Failing::default());
    assert_eq!(
        error_name(
            retried::Workflow::with_handler(handler.clone())
                .execution()
                .seed(1)
                .run(error.into())
                .await
        ),
        error
    );
    handler
        .0
        .lock()
        .unwrap()
        .windows(2)
        .map(|calls| (calls[1] - calls[0]).as_millis())
        .collect()
}

#[tokio::test(start_paused = true)]
async fn retries_back_off_within_their_cap_and_jitter() {
    assert_eq!(pauses("Capped").await, [2000, 3000, 4500, 5000]);
    assert_eq!(pauses("Huge").await, [1000, 99_999_999_000, 99_999_999_000]);
    let jittered = pauses("Jittered").await;
    assert!(
        jittered.iter().all(|&pause| pause <= 10_000)
            && jittered.iter().collect::<HashSet<_>>().len() > 15,
        "{jittered:?}"
    );
    assert_eq!(jittered, pauses("Jittered").await);
}

asl! {
    #[asl(dialect = "aws")]
    mod handed_on = {"StartAt": "A", "States": {
        "A": {
            "Type": "Task", "Resource": "t", "End": true,
            "Retry": [{"ErrorEquals": ["E"], "MaxAttempts": 0}],
            "Catch": [{"ErrorEquals": ["E"], "ResultPath": null, "Next": "B"}]
        },
        "B": {"Type": "Task", "Resource": "t", "End": true, "Retry": [
            {"ErrorEquals": ["Other"]},
            {"ErrorEquals": ["E"], "MaxAttempts": 40, "BackoffRate": 1, "JitterStrategy": "FULL"}
        ]}
    }};
}

#[tokio::test(start_paused = true)]
async fn each_state_counts_its_own_retries_and_aws_jitters_by_whole_seconds() {
    let handler = Arc::new(Failing::default());
    let execution = handed_on::Workflow::with_handler(handler.clone()).execution();
    assert_eq!(error_name(execution.seed(1).run("E".into()).await), "E");
    let calls = handler.0.lock().unwrap();
    let pauses = calls[1..]
        .windows(2)
        .map(|calls| (calls[1] - calls[0]).as_millis());
    assert_eq!(
        (calls.len(), pauses.collect()),
        (42, HashSet::from([0, 1000]))
    );
}

/// Beats every 4 seconds, as often as its input says, and then takes 4 more or hangs.
struct Beating;

impl Handler for Beating {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        for _ in 0..input["beats"].as_u64().unwrap() {
            sleep(Duration::from_secs(4)).await;
            cx.heartbeat();
        }
        sleep(Duration::from_secs(input["then"].as_u64().unwrap())).await;
        Ok("done".into())
    }
}

#[tokio::test(start_paused = true)]
async fn heartbeats_restart_their_own_clock_only() {
    asl! {
        mod beating = {"StartAt": "T", "States": {
            "T": {"Type": "Task", "Resource": "t", "TimeoutSeconds": 30, "HeartbeatSeconds": 5, "End": true,
                  "Catch": [{"ErrorEquals": ["States.HeartbeatTimeout"], "Next": "Missed"}]},
            "Missed": {"Type": "Fail", "Error": "Missed"}
        }};
    }
    for (beats, then, outcome, seconds) in [
        (3, 4, "done", 16),
        (2, 99, "Missed", 13),
        (99, 0, "States.Timeout", 30),
    ] {
        let began = Instant::now();
        let result = beating::Workflow::with_handler(Beating)
            .run(json!({"beats": beats, "then": then}).into())
            .await;
        let result = result.unwrap_or_else(|error| error.name().into());
        assert_eq!(
            (result.as_str(), began.elapsed().as_secs()),
            (Some(outcome), seconds)
        );
    }
}

/// Sleeps for its input's seconds, or fails after one if that is negative.
#[derive(Default)]
struct Gauge {
    started: AtomicUsize,
    /// Has a clone for each call under way.
    running: Arc<()>,
    peak: AtomicUsize,
}

impl Handler for Gauge {
    async fn call(&self, input: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        let running = self.running.clone();
        self.started.fetch_add(1, Ordering::Relaxed);
        self.peak
            .fetch_max(Arc::strong_count(&running) - 1, Ordering::Relaxed);
        sleep(Duration::from_secs(input.as_u64().unwrap_or(1))).await;
        input
            .as_u64()
            .map(Value::from)
            .ok_or_else(|| TaskError::new("Negative", ""))
    }
}

asl! {
    mod fan = {"StartAt": "Each", "States": {"Each": {
        "Type": "Map", "ItemsPath": "$.items", "MaxConcurrencyPath": "$.width", "End": true,
        "ItemProcessor": {"StartAt": "T", "States": {"T": {"Type": "Task", "Resource": "t", "End": true}}}
    }}};
}

#[tokio::test(start_paused = true)]
async fn a_map_keeps_order_within_its_concurrency() {
    let items: Vec<u64> = (0..3000).map(|index| 1 + index * 7 % 5).collect();
    for (width, peak) in [(3, 3), (0, 1024), (2500, 2500)] {
        let gauge = Arc::new(Gauge::default());
        let output = fan::Workflow::with_handler(gauge.clone())
            .run(json!({"items": items, "width": width}).into())
            .await;
        assert_eq!(output.unwrap(), json!(items));
        assert_eq!(gauge.peak.load(Ordering::Relaxed), peak);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_or_a_drop_cancels_what_runs() {
    let gauge = Arc::new(Gauge::default());
    let workflow = fan::Workflow::with_handler(gauge.clone());
    let error = workflow
        .run(json!({"items": [50, -1, 50, 50], "width": 3}).into())
        .await
        .unwrap_err();
    assert_eq!((error.name(), error.state()), (Some("Negative"), Some("T")));
    assert_eq!(
        (
            gauge.started.load(Ordering::Relaxed),
            Arc::strong_count(&gauge.running)
        ),
        (3, 1)
    );

    assert!(
        timeout(
            Duration::from_secs(1),
            workflow.run(json!({"items": [50, 50], "width": 0}).into())
        )
        .await
        .is_err()
    );
    assert_eq!(
        (
            gauge.started.load(Ordering::Relaxed),
            Arc::strong_count(&gauge.running)
        ),
        (5, 1)
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn spreading_runs_handlers_on_several_threads() {
    /// Blocks until another thread is in it too.
    struct Meeting(Barrier);

    impl Handler for Meeting {
        async fn call(&self, input: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
            self.0.wait();
            Ok(input)
        }
    }

    let workflow = fan::Workflow::builder(Untyped(Meeting(Barrier::new(2))))
        .spread()
        .build()
        .unwrap();
    assert_eq!(
        workflow
            .run(json!({"items": [1, 2], "width": 0}).into())
            .await
            .unwrap(),
        json!([1, 2])
    );
}

asl! {
    #[asl(allow(warnings))]
    mod endless = {"StartAt": "Again", "TimeoutSeconds": 5, "States": {
        "Again": {"Type": "Choice", "Choices": [{"Variable": "$.stop", "IsPresent": true, "Next": "Done"}], "Default": "Again"},
        "Done": {"Type": "Succeed"}
    }};
}

#[tokio::test(start_paused = true)]
async fn a_loop_with_no_effect_can_be_timed_out_and_stopped() {
    let [timed, stopped] = [(); 2].map(|()| endless::Workflow::new(()).spawn(value("{}")));
    tokio::task::yield_now().await;
    stopped.stop("Stop", "");
    assert_eq!(stopped.await.unwrap_err().status(), Status::Aborted);
    tokio::time::advance(Duration::from_secs(6)).await;
    assert_eq!(timed.await.unwrap_err().status(), Status::TimedOut);
}

#[tokio::test]
async fn a_looping_branch_does_not_starve_its_siblings() {
    let result = run!({"StartAt": "P", "States": {"P": {"Type": "Parallel", "End": true, "Branches": [
        {"StartAt": "Again", "States": {
            "Again": {"Type": "Choice", "Choices": [{"Variable": "$.stop", "IsPresent": true, "Next": "Done"}], "Default": "Again"},
            "Done": {"Type": "Succeed"}
        }},
        {"StartAt": "Boom", "States": {"Boom": {"Type": "Fail", "Error": "Boom"}}}
    ]}}}, {});
    assert_eq!(error_name(result), "Boom");
}
