//! Who runs when: turns between branches, and pauses of the whole execution.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use asl_runtime::{TaskContext, TaskError, Value, asl};
use serde_json::json;

asl! {
    mod fan = {"StartAt": "Each", "States": {"Each": {
        "Type": "Map", "MaxConcurrency": 1000000, "End": true,
        "ItemProcessor": {"StartAt": "Work", "States": {
            "Work": {"Type": "Task", "Resource": "work", "End": true}
        }}
    }}};
    fn work(u64) -> u64;
}

/// Sleeps, and counts how often it is polled.
struct Sleeper(Arc<AtomicUsize>);

impl fan::Tasks for Sleeper {
    async fn work(&self, millis: u64, _: TaskContext<'_>) -> Result<u64, TaskError> {
        let mut sleep = pin!(tokio::time::sleep(Duration::from_millis(millis)));
        poll_fn(|cx| {
            self.0.fetch_add(1, Ordering::Relaxed);
            sleep.as_mut().poll(cx)
        })
        .await;
        Ok(millis)
    }
}

#[tokio::test(start_paused = true)]
async fn iterations_that_wake_together_are_each_polled_a_few_times() {
    let polls = Arc::new(AtomicUsize::new(0));
    let workflow = fan::Workflow::new(Sleeper(polls.clone()));
    workflow.run(json!(vec![5; 5000]).into()).await.unwrap();
    let polls = polls.load(Ordering::Relaxed);
    assert!(polls < 4 * 5000, "{polls}");
}

asl! {
    mod nest = {"StartAt": "Outer", "States": {"Outer": {
        "Type": "Map", "End": true,
        "ItemProcessor": {"StartAt": "Inner", "States": {"Inner": {
            "Type": "Map", "MaxConcurrency": 2, "End": true,
            "ItemProcessor": {"StartAt": "Note", "States": {
                "Note": {"Type": "Task", "Resource": "note", "Parameters": {"id.$": "$.id", "n.$": "$.n"}, "ResultPath": "$.n", "Next": "More"},
                "More": {"Type": "Choice", "Choices": [{"Variable": "$.n", "NumericGreaterThan": 0, "Next": "Note"}], "Default": "Done"},
                "Done": {"Type": "Succeed", "OutputPath": "$.id"}
            }}
        }}}
    }}};
}

/// Notes who calls, and counts down. Each call spends `units` of tokio's budget.
#[derive(Clone, Default)]
struct Caller {
    calls: Arc<Mutex<Vec<u64>>>,
    units: usize,
}

impl nest::Tasks for Caller {
    async fn note(&self, input: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        let id = input["id"].as_u64().unwrap();
        self.calls.lock().unwrap().push(id);
        for _ in 0..self.units {
            tokio::task::coop::consume_budget().await;
        }
        Ok((input["n"].as_u64().unwrap() - 1).into())
    }
}

/// The runs of calls by one iteration, and the number of polls. Padding makes states costly.
async fn turns(input: &[&[u64]], padding: usize, units: usize) -> (Vec<(u64, usize)>, usize) {
    let (pad, mut id) = (Value::from("x".repeat(padding)), 0);
    let mut item = |n: &u64| {
        id += 1;
        Value::from_iter([("id", id.into()), ("n", (*n).into()), ("pad", pad.clone())])
    };
    let input = input
        .iter()
        .map(|inner| inner.iter().map(&mut item).collect::<Value>());
    let caller = Caller {
        units,
        ..Caller::default()
    };
    let mut run = nest::Workflow::new(caller.clone()).run(input.collect());
    let mut polls = 0;
    poll_fn(|cx| {
        polls += 1;
        Pin::new(&mut run).poll(cx)
    })
    .await
    .unwrap();
    let calls = caller.calls.lock().unwrap();
    let runs = calls.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()));
    (runs.collect(), polls)
}

#[tokio::test]
async fn a_turn_is_256_states() {
    // A new iteration is polled twice, since its first poll has no waker.
    let (order, _) = turns(&[&[500, 500]], 0, 0).await;
    assert_eq!(
        order,
        [(1, 256), (2, 256), (1, 128), (2, 128), (1, 116), (2, 116)]
    );
}

#[tokio::test]
async fn pauses_do_not_change_the_order_of_calls() {
    let input: &[&[u64]] = &[&[700, 3, 900, 400], &[1], &[1000, 129], &[600, 600, 600]];
    let (order, polls) = turns(input, 0, 0).await;
    for (padding, units) in [(1 << 18, 0), (1 << 20, 0), (0, 3), (1 << 17, 7)] {
        let (paused_order, paused_polls) = turns(input, padding, units).await;
        assert!(paused_polls > 2 * polls, "{paused_polls} against {polls}");
        assert_eq!(paused_order, order, "{padding} bytes, {units} units");
    }
}

/// Fails after a while, which is far longer for the item 0.
struct Greedy;

impl fan::Tasks for Greedy {
    async fn work(&self, item: u64, _: TaskContext<'_>) -> Result<u64, TaskError> {
        for _ in 0..if item == 0 { 1_000_000 } else { 1000 } {
            tokio::task::coop::consume_budget().await;
        }
        Err(TaskError::new(format!("Ended{item}"), ""))
    }
}

#[tokio::test]
async fn a_handler_that_spends_all_of_tokios_budget_starves_no_sibling() {
    let result = fan::Workflow::new(Greedy).run(json!([0, 1]).into()).await;
    assert_eq!(crate::error_name(result), "Ended1");
}
