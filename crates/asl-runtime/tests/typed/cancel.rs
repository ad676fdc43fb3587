//! `Handle::cancel`, which must do the same in the typed code and on the driver.

use std::sync::Mutex;
use std::time::Duration;

use asl_runtime::{ExecutionError, Handle, Status, TaskError};
use tokio::task::yield_now;
use tokio::time::sleep;

use crate::{Cx, Reply, both};

/// The states whose handlers were called, and those that undo work, once they have finished.
#[derive(Default)]
struct Log(Mutex<Vec<&'static str>>);

both! {
    [allow(warnings)] { "StartAt": "How", "States": {
        "How": { "Type": "Choice", "Default": "Work", "Choices": [
            { "Variable": "$", "StringEquals": "wait", "Next": "Sleep" },
            { "Variable": "$", "StringMatches": "fork*", "Next": "Fork" },
            { "Variable": "$", "StringEquals": "count", "Next": "Zero" },
            { "Variable": "$", "StringEquals": "wide", "Next": "Range" }
        ] },
        "Sleep": { "Type": "Wait", "Seconds": 50, "End": true },
        "Zero": { "Type": "Pass", "Result": { "n": 0 }, "Next": "Add" },
        "Add": { "Type": "Pass", "Parameters": { "n.$": "States.MathAdd($.n, 1)" }, "Next": "Enough" },
        "Enough": { "Type": "Choice", "Default": "Add", "Choices": [
            { "Variable": "$.n", "NumericEquals": 5000, "Next": "Counted" }
        ] },
        "Counted": { "Type": "Pass", "Result": "counted", "Next": "Work" },
        "Work": {
            "Type": "Task", "Resource": "act", "End": true,
            "Retry": [{ "ErrorEquals": ["Rust.Cancelled", "Busy"], "IntervalSeconds": 50 }],
            "Catch": [{ "ErrorEquals": ["States.ALL"], "Next": "Cause" }]
        },
        "Range": { "Type": "Pass", "Parameters": { "all.$": "States.ArrayRange(1, 1000, 1)" }, "Next": "Wide" },
        "Wide": {
            "Type": "Map", "ItemsPath": "$.all", "ItemSelector": { "text": "x" }, "End": true,
            "ItemProcessor": { "StartAt": "Quick", "States": {
                "Quick": { "Type": "Task", "Resource": "act", "InputPath": "$.text", "End": true }
            } },
            "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "Next": "Cause" }]
        },
        "Fork": {
            "Type": "Parallel", "End": true,
            "Retry": [{ "ErrorEquals": ["States.ALL"] }],
            "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "Next": "Cause" }],
            "Branches": [
                { "StartAt": "Doze", "States": { "Doze": { "Type": "Wait", "Seconds": 50, "End": true } } },
                { "StartAt": "Hotel", "States": {
                    "Hotel": {
                        "Type": "Task", "Resource": "act", "End": true,
                        "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "ResultPath": null, "Next": "Undo hotel" }]
                    },
                    "Undo hotel": { "Type": "Task", "Resource": "act", "End": true }
                } },
                { "StartAt": "Legs", "States": {
                    "Legs": { "Type": "Pass", "Result": ["a", "b", "c"], "Next": "Flights" },
                    "Flights": { "Type": "Map", "MaxConcurrency": 2, "End": true, "ItemProcessor": {
                        "StartAt": "Flight", "States": {
                            "Flight": {
                                "Type": "Task", "Resource": "act", "End": true,
                                "Catch": [{ "ErrorEquals": ["States.ALL"], "ResultPath": null, "Next": "Undo flight" }]
                            },
                            "Undo flight": { "Type": "Task", "Resource": "act", "End": true }
                        }
                    } }
                } }
            ]
        },
        "Cause": { "Type": "Pass", "InputPath": "$.Cause", "Next": "Undo" },
        "Undo": { "Type": "Task", "Resource": "act", "Next": "Rethrow",
                  "Retry": [{ "ErrorEquals": ["Busy"] }] },
        "Rethrow": { "Type": "Fail", "Error": "Rust.Cancelled", "CausePath": "$" }
    } };
    {
        type Input = String;
        fn act(String) -> String;
    }
    impl Log {
        async fn act(&self, text: String, cx: Cx<'_>) -> Reply<String> {
            let note = || self.0.lock().unwrap().push(cx.state());
            if cx.state().starts_with("Undo") {
                sleep(Duration::from_secs(5)).await;
                match (cx.state(), &*text, cx.attempt()) {
                    ("Undo hotel", "fork badly", _) => return Err(TaskError::new("Closed", "for lunch")),
                    ("Undo", _, 1) => return Err(TaskError::new("Busy", "")),
                    _ => note(),
                }
                return Ok(text);
            }
            note();
            if text == "retry" {
                return Err(TaskError::new("Busy", ""));
            }
            if cx.state() != "Quick" {
                sleep(Duration::from_secs(50)).await;
            }
            Ok(text)
        }
    }
}

/// Spawns both modules, does the same to each, and requires one result and one log of them.
async fn run(
    input: &str,
    meddle: impl AsyncFn(&Handle<asl_runtime::Value>),
) -> (ExecutionError, Vec<&'static str>) {
    macro_rules! run {
        ($module:ident) => {{
            let workflow = $module::Workflow::new(Log::default());
            let handle = workflow.spawn(input.to_owned());
            meddle(&handle).await;
            let error = handle.await.unwrap_err();
            (error, workflow.handlers().0.lock().unwrap().clone())
        }};
    }
    let (typed, untyped) = (run!(typed), run!(untyped));
    assert_eq!(typed.0, untyped.0);
    assert!(
        input == "wide" || typed.1 == untyped.1,
        "{typed:?} {untyped:?}"
    );
    typed
}

async fn cancel_soon(handle: &Handle<asl_runtime::Value>) {
    sleep(Duration::from_secs(1)).await;
    handle.cancel("by hand");
}

async fn cancel_at_a_pause(handle: &Handle<asl_runtime::Value>) {
    yield_now().await;
    handle.cancel("by hand");
}

/// Runs a test that gets a turn after each poll of a spawned execution.
fn taking_turns(test: impl Future<Output = ()>) {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let builder = builder.enable_time().start_paused(true).event_interval(1);
    builder.build().unwrap().block_on(test);
}

#[track_caller]
fn assert_cancelled(error: &ExecutionError, state: &str) {
    assert_eq!(
        (error.status(), error.name(), error.cause(), error.state()),
        (
            Status::Aborted,
            Some("Rust.Cancelled"),
            Some("by hand"),
            Some(state)
        )
    );
}

#[tokio::test(start_paused = true)]
async fn a_catcher_takes_it_in_a_handler_and_in_a_retry_delay_but_no_retrier_does() {
    for input in ["task", "retry"] {
        let (error, log) = run(input, cancel_soon).await;
        assert_cancelled(&error, "Rethrow");
        assert_eq!(log, ["Work", "Undo"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_cannot_catch_it() {
    let (error, log) = run("wait", cancel_soon).await;
    assert_cancelled(&error, "Sleep");
    assert_eq!(log, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn every_branch_undoes_its_work_before_the_state_around_it_gets_the_error() {
    let (error, mut log) = run("fork", cancel_soon).await;
    assert_cancelled(&error, "Rethrow");
    assert_eq!(log.pop(), Some("Undo"));
    log.sort_unstable();
    let expected = [
        "Flight",
        "Flight",
        "Hotel",
        "Undo flight",
        "Undo flight",
        "Undo hotel",
    ];
    assert_eq!(log, expected);
}

#[tokio::test(start_paused = true)]
async fn a_branch_that_fails_to_undo_is_named_in_the_cause_and_cuts_no_other_short() {
    let (error, log) = run("fork badly", cancel_soon).await;
    let cause = "by hand (a branch then failed with Closed: for lunch)";
    assert_eq!(error.cause(), Some(cause));
    assert_eq!(log[3..], ["Undo flight", "Undo flight", "Undo"]);
}

#[tokio::test(start_paused = true)]
async fn a_second_cancel_does_nothing_and_a_stop_ends_the_undoing() {
    let (error, log) = run("fork", async |handle| {
        for _ in 0..15 {
            cancel_soon(handle).await;
        }
    })
    .await;
    assert_cancelled(&error, "Rethrow");
    assert_eq!(log.len(), 7);

    let (error, log) = run("fork", async |handle| {
        cancel_soon(handle).await;
        sleep(Duration::from_secs(1)).await;
        handle.stop("Enough", "");
    })
    .await;
    assert_eq!((error.name(), log.len()), (Some("Enough"), 3));
}

#[test]
fn between_states_it_is_raised_in_the_next_that_could_wait() {
    taking_turns(async {
        let before_the_start = run("task", async |handle| handle.cancel("by hand")).await;
        for (error, log) in [before_the_start, run("count", cancel_at_a_pause).await] {
            assert_cancelled(&error, "Rethrow");
            assert_eq!(log, ["Undo"]);
        }
    });
}

#[test]
fn a_map_that_never_waits_starts_no_more_iterations() {
    taking_turns(async {
        let (error, log) = run("wide", cancel_at_a_pause).await;
        assert_cancelled(&error, "Rethrow");
        assert!((2..1000).contains(&log.len()), "{}", log.len());
    });
}

#[tokio::test(start_paused = true)]
async fn the_name_alone_does_not_abort_an_execution() {
    let workflow = typed::Workflow::new(Log::default());
    let error = workflow.spawn("retry".to_owned()).await.unwrap_err();
    assert_eq!(
        (error.status(), error.name()),
        (Status::Failed, Some("Rust.Cancelled"))
    );
}
