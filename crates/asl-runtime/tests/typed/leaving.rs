//! Where the driver takes over from the typed code.

use std::sync::atomic::{AtomicU32, Ordering};

use asl_runtime::{Shape, Value, asl};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Cx, Reply, both, run_both};

#[derive(Serialize, Shape)]
struct Request {
    how: &'static str,
    numbers: Vec<u32>,
}

/// Only serde can build it, and serde cannot borrow from the typed code.
#[derive(Deserialize, Shape)]
#[serde(deny_unknown_fields)]
struct Strict<'a> {
    how: &'a str,
}

/// Counts the calls of `first`.
#[derive(Default)]
struct Calls(AtomicU32);

asl! {
    #[asl(typed)]
    mod child = { "StartAt": "Last", "States": { "Last": { "Type": "Pass", "InputPath": "$[1]", "End": true } } };
    type Input = Vec<u32>;
    type Output = u32;
}

both! {
    [allow(warnings)] { "StartAt": "First", "States": {
        "First": { "Type": "Task", "Resource": "first", "InputPath": "$.how", "ResultPath": null, "Next": "How" },
        "How": { "Type": "Choice", "Default": "Narrow", "Choices": [
            { "Variable": "$.how", "StringEquals": "Heartbeat", "Next": "Heartbeat" },
            { "Variable": "$.how", "StringEquals": "Credentials", "Next": "Credentials" },
            { "Variable": "$.how", "StringEquals": "Child", "Next": "Child" },
            { "Variable": "$.how", "StringEquals": "Tolerant", "Next": "Tolerant" },
            { "Variable": "$.how", "StringEquals": "Batched", "Next": "Batched" },
            { "Variable": "$.how", "StringEquals": "Array", "Next": "Array" },
            { "Variable": "$.how", "StringEquals": "Strict", "Next": "Strict" },
            { "Variable": "$.how", "StringEquals": "Token", "Next": "Token" },
            { "Variable": "$.how", "StringEquals": "Missing", "Next": "Missing" },
            { "Variable": "$.how", "StringEquals": "Failing", "Next": "Failing" }
        ] },
        "Heartbeat": { "Type": "Task", "Resource": "narrow", "InputPath": "$.numbers[0]", "HeartbeatSeconds": 5, "End": true },
        "Credentials": { "Type": "Task", "Resource": "narrow", "InputPath": "$.numbers[0]", "Credentials": { "RoleArn": "role" }, "End": true },
        "Child": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
            "Parameters": { "StateMachineArn": "child", "Input.$": "$.numbers" }, "OutputPath": "$.Output", "End": true
        },
        "Tolerant": {
            "Type": "Map", "ItemsPath": "$.numbers", "ToleratedFailureCount": 1, "End": true,
            "ItemProcessor": { "StartAt": "Item", "States": { "Item": { "Type": "Succeed" } } }
        },
        "Batched": {
            "Type": "Map", "ItemsPath": "$.numbers", "ItemBatcher": { "MaxItemsPerBatch": 2 }, "End": true,
            "ItemProcessor": { "StartAt": "Batch", "States": { "Batch": { "Type": "Succeed" } } }
        },
        "Array": { "Type": "Pass", "Result": 0, "ResultPath": "$.numbers[1]", "OutputPath": "$.numbers", "End": true },
        "Strict": { "Type": "Task", "Resource": "strict", "Parameters": { "how.$": "$.how" }, "End": true },
        "Token": {
            "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
            "Parameters": { "token.$": "$$.Task.Token" }, "TimeoutSeconds": 5, "End": true
        },
        "Missing": { "Type": "Pass", "InputPath": "$.numbers[2]", "End": true },
        "Failing": { "Type": "Pass", "Parameters": { "it.$": "States.StringToJson($.how)" }, "End": true },
        "Narrow": { "Type": "Task", "Resource": "narrow", "InputPath": "$.numbers[1]", "End": true }
    } };
    {
        type Input = Request;
        fn first(&str) -> ();
        fn narrow(u8) -> u8;
        fn strict(Strict<'_>) -> usize;
        #[state = "Token"]
        fn ask(Value) -> u8;
        workflow child = child;
    }
    impl Calls {
        async fn first(&self, _: &str, _: Cx<'_>) -> Reply<()> {
            assert_eq!(self.0.fetch_add(1, Ordering::Relaxed), 0, "it ran twice");
            Ok(())
        }

        async fn strict(&self, it: Strict<'_>, _: Cx<'_>) -> Reply<usize> {
            Ok(it.how.len())
        }

        async fn ask(&self, _: Value, _: Cx<'_>) -> Reply<()> {
            Ok(())
        }

        async fn narrow(&self, number: u8, _: Cx<'_>) -> Reply<u8> {
            Ok(number + 1)
        }
    }
}

fn request(how: &'static str) -> Request {
    Request {
        how,
        numbers: vec![1, 300],
    }
}

#[tokio::test]
async fn the_driver_runs_the_states_that_have_no_typed_form() {
    for (state, expected) in [
        ("Heartbeat", json!(2)),
        ("Credentials", json!(2)),
        ("Child", json!(300)),
        ("Tolerant", json!([1, 300])),
        ("Batched", json!([{ "Items": [1, 300] }])),
        ("Array", json!([1, 0])),
        ("Strict", json!(6)),
    ] {
        let (result, left_at) = run_both!(Calls::default(), request(state));
        assert_eq!(
            (result.unwrap(), left_at),
            (Value::from(expected), vec![state])
        );
    }
}

#[tokio::test]
async fn the_driver_words_the_errors_of_data() {
    for state in ["Missing", "Failing", "Narrow"] {
        let (result, left_at) = run_both!(Calls::default(), request(state));
        assert_eq!(
            (result.unwrap_err().state(), left_at),
            (Some(state), vec![state])
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_driver_waits_for_a_callback() {
    let (result, left_at) = run_both!(Calls::default(), request("Token"));
    assert_eq!(result.unwrap_err().name(), Some("States.Timeout"));
    assert_eq!(left_at, ["Token"]);
}

#[tokio::test]
async fn stepping_gives_each_state_once_across_the_change() {
    let workflow = typed::Workflow::new(Calls::default());
    let (mut steps, mut names) = (workflow.steps(request("Array")).unwrap(), Vec::new());
    while let Some(state) = steps.step().await.unwrap() {
        names.push(state.name());
    }
    assert_eq!(names, ["First", "How", "Array"]);
    assert_eq!(steps.finish().await.unwrap(), json!([1, 0]));
}

#[cfg(debug_assertions)]
#[tokio::test]
#[should_panic(expected = "Shouted` is serialized differently at `$`")]
async fn a_debug_build_finds_a_serialize_that_would_be_bypassed() {
    shout::Workflow::new(())
        .run(Shouted("hello".into()))
        .await
        .unwrap();
}

#[derive(Shape)]
struct Shouted(String);

impl Serialize for Shouted {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.to_uppercase().serialize(serializer)
    }
}

asl! {
    #[asl(typed)]
    mod shout = { "StartAt": "Done", "States": { "Done": { "Type": "Succeed" } } };
    type Input = Shouted;
}

impl child::Tasks for Calls {}
