//! Costly states pause an execution sooner, so that timeouts, stops and neighbours get a turn.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Waker};
use std::time::Duration;

use asl_runtime::{Event, EventKind, Status, TaskContext, TaskError, Value, asl};
use serde_json::json;

/// How often `run` is polled until it succeeds.
fn polls<T, E: std::fmt::Debug>(run: impl Future<Output = Result<T, E>>) -> usize {
    let (mut run, mut cx) = (pin!(run), Context::from_waker(Waker::noop()));
    let ended = |_: &usize| run.as_mut().poll(&mut cx).map(Result::unwrap).is_ready();
    (1..1_000_000).find(ended).unwrap()
}

/// The polls of twenty Pass states with these fields. Their data is in variables, so that its
/// size alone does not count.
macro_rules! polls_of {
    ($($field:tt: $value:tt),*) => {{
        asl! {
            #[asl(allow(warnings))]
            mod costly = {"StartAt": "Keep", "States": {
                "Keep": {"Type": "Pass", "Assign": {"all.$": "$", "n": 20}, "OutputPath": "$.empty", "Next": "Work"},
                "Work": {"Type": "Pass", $($field: $value,)* "Next": "Count"},
                "Count": {"Type": "Pass", "Assign": {"n.$": "States.MathAdd($n, -1)"}, "Result": {}, "Next": "More"},
                "More": {"Type": "Choice", "Choices": [{"Variable": "$n", "NumericGreaterThan": 0, "Next": "Work"}], "Default": "Done"},
                "Done": {"Type": "Succeed"}
            }};
        }
        polls(costly::Workflow::new(()).run(data()))
    }};
}

fn data() -> Value {
    let items = Value::from_iter([("items", json!(vec![1000; 20_000]).into())]);
    let wide: Value = (0..20_000)
        .map(|key| (key.to_string(), Value::NULL))
        .collect();
    Value::from_iter([
        ("text", items.to_string().into()),
        ("in", items),
        ("wide", wide),
        ("empty", json!({}).into()),
    ])
}

#[test]
fn each_kind_of_costly_state_pauses_the_execution() {
    assert_eq!(
        polls_of!("Parameters": {"x.$": "States.ArrayLength($all.in.items)"}),
        1
    );
    for (kind, polls) in [
        (
            "contains",
            polls_of!("Parameters": {"x.$": "States.ArrayContains($all.in.items, 1)"}),
        ),
        (
            "unique",
            polls_of!("Parameters": {"x.$": "States.ArrayUnique($all.in.items)"}),
        ),
        (
            "partition",
            polls_of!("Parameters": {"x.$": "States.ArrayPartition($all.in.items, 9)"}),
        ),
        (
            "parse",
            polls_of!("Parameters": {"x.$": "States.StringToJson($all.text)"}),
        ),
        (
            "print",
            polls_of!("Parameters": {"x.$": "States.JsonToString($all.in)"}),
        ),
        (
            "format",
            polls_of!("Parameters": {"x.$": "States.Format('{}', $all.in)"}),
        ),
        (
            "split",
            polls_of!("Parameters": {"x.$": "States.StringSplit($all.text, '[')"}),
        ),
        (
            "merge",
            polls_of!("Parameters": {"x.$": "States.JsonMerge($all.wide, $, false)"}),
        ),
        (
            "filter",
            polls_of!("Parameters": {"x.$": "$all.in.items[?(@.a)]"}),
        ),
        ("descent", polls_of!("Parameters": {"x.$": "$all.in..none"})),
        (
            "wildcard",
            polls_of!("Parameters": {"x.$": "$all.in.items[*].none"}),
        ),
        (
            "steps",
            polls_of!("QueryLanguage": "JSONata", "Output": "{% $count($filter($all.`in`.items, function($n) { $n < 0 })) %}"),
        ),
        (
            "memory",
            polls_of!("QueryLanguage": "JSONata", "Output": "{% $exists($pad($all.text, 1000000)) %}"),
        ),
    ] {
        assert!(polls >= 20, "{kind}: {polls}");
    }
}

asl! {
    mod copies = {"StartAt": "Set", "States": {
        "Set": {"Type": "Pass", "Result": 1, "ResultPath": "$.in.items[0]", "Next": "Done"},
        "Done": {"Type": "Succeed"}
    }};
}

#[test]
fn a_result_path_pays_for_the_containers_that_it_may_copy() {
    assert!(polls(copies::Workflow::new(()).run(data())) > 1);
}

asl! {
    mod spin = {"StartAt": "Each", "States": {"Each": {
        "Type": "Map", "End": true,
        "ItemProcessor": {"StartAt": "More", "States": {
            "More": {"Type": "Choice", "Choices": [{"Variable": "$", "NumericGreaterThan": 0, "Next": "More"}], "Default": "Done"},
            "Done": {"Type": "Succeed"}
        }}
    }}};
}

#[test]
fn a_wide_map_does_no_more_in_a_poll_than_a_narrow_one() {
    for width in [1, 1000] {
        let states = Arc::new(AtomicUsize::new(0));
        let counter = states.clone();
        let execution = spin::Workflow::new(())
            .execution()
            .observer(move |event: &Event| {
                counter.fetch_add(
                    (event.kind() == EventKind::StateEntered).into(),
                    Ordering::Relaxed,
                );
            });
        let mut run = pin!(execution.run(json!(vec![1; width]).into()));
        for _ in 0..20 {
            assert!(
                run.as_mut()
                    .poll(&mut Context::from_waker(Waker::noop()))
                    .is_pending()
            );
            let states = states.swap(0, Ordering::Relaxed);
            assert!((1..=2048).contains(&states), "{states}");
        }
    }
}

asl! {
    mod busy = {"StartAt": "Sum", "TimeoutSeconds": 5, "States": {
        "Sum": {"Type": "Pass", "Parameters": {"x.$": "States.ArrayUnique($)"}, "ResultPath": null, "Next": "More"},
        "More": {"Type": "Choice", "Choices": [{"Variable": "$[0]", "IsNull": false, "Next": "Sum"}], "Default": "Done"},
        "Done": {"Type": "Succeed"}
    }};
}

#[tokio::test(start_paused = true)]
async fn a_timeout_waits_for_one_costly_state_even_on_a_busy_runtime() {
    let states = Arc::new(AtomicUsize::new(0));
    let counter = states.clone();
    let execution = busy::Workflow::new(())
        .execution()
        .observer(move |event: &Event| {
            counter.fetch_add(
                (event.kind() == EventKind::StateEntered).into(),
                Ordering::Relaxed,
            );
        });
    let handle = execution.spawn(json!(vec![1; 150_000]).into());
    // Tokio comes back here as rarely as it looks at its timers.
    tokio::task::yield_now().await;
    assert_eq!(states.load(Ordering::Relaxed), 1);
    tokio::time::advance(Duration::from_secs(5)).await;
    assert_eq!(handle.await.unwrap_err().status(), Status::TimedOut);
    assert_eq!(states.load(Ordering::Relaxed), 1);
}

asl! {
    mod limited = {"StartAt": "Work", "States": {
        "Work": {"Type": "Task", "Resource": "work", "TimeoutSeconds": 1, "End": true}
    }};
}

/// Always has more to do at once, like a reader of a full channel.
struct Greedy;

impl limited::Tasks for Greedy {
    async fn work(&self, input: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        for _ in 0..200_000 {
            tokio::task::coop::consume_budget().await;
        }
        Ok(input)
    }
}

#[tokio::test(start_paused = true)]
async fn a_handler_that_spends_all_of_tokios_budget_still_times_out() {
    let handle = limited::Workflow::new(Greedy).spawn(Value::NULL);
    tokio::task::yield_now().await;
    tokio::time::advance(Duration::from_secs(2)).await;
    assert_eq!(crate::error_name(handle.await), "States.Timeout");
}
