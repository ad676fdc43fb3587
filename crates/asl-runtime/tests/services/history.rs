//! Histories, against the shapes of `GetExecutionHistory` and the chains that AWS makes.

use std::time::Duration;

use asl_runtime::testing::{Mock, Test};
use asl_runtime::{Event, History, asl};
use serde_json::{Value, json};

asl! {
    #[asl(allow(warnings))]
    mod tour = {
        "StartAt": "Function",
        "TimeoutSeconds": 500,
        "States": {
            "Function": {
                "Type": "Task",
                "Resource": "arn:aws:lambda:us-east-1:123456789012:function:f",
                "TimeoutSeconds": 9,
                "HeartbeatSeconds": 5,
                "Retry": [{ "ErrorEquals": ["States.ALL"] }],
                "Assign": { "kept.$": "$" },
                "End": true
            },
            "Activity": {
                "Type": "Task",
                "Resource": "arn:aws:states:us-east-1:123456789012:activity:a",
                "HeartbeatSeconds": 5,
                "Retry": [{ "ErrorEquals": ["States.ALL"] }],
                "End": true
            },
            "Token": {
                "Type": "Task",
                "Resource": "arn:aws:states:::aws-sdk:sqs:sendMessage.waitForTaskToken",
                "Parameters": { "QueueUrl": "q", "MessageBody.$": "$$.Task.Token" },
                "HeartbeatSeconds": 5,
                "Retry": [{ "ErrorEquals": ["States.ALL"] }],
                "End": true
            },
            "Function Token": {
                "Type": "Task",
                "Resource": "arn:aws:lambda:us-east-1:123456789012:function:f.waitForTaskToken",
                "Parameters": { "token.$": "$$.Task.Token" },
                "HeartbeatSeconds": 5,
                "Retry": [{ "ErrorEquals": ["States.ALL"] }],
                "End": true
            },
            "Both": {
                "Type": "Parallel",
                "Branches": [
                    { "StartAt": "Slow", "States": { "Slow": { "Type": "Wait", "SecondsPath": "$", "End": true } } },
                    { "StartAt": "Quick", "States": { "Quick": { "Type": "Succeed" } } }
                ],
                "End": true
            },
            "Each": {
                "Type": "Map",
                "MaxConcurrency": 1,
                "ItemProcessor": {
                    "StartAt": "Item",
                    "States": { "Item": { "Type": "Pass", "InputPath": "$.item", "End": true } }
                },
                "End": true
            },
            "Spread": {
                "Type": "Map",
                "ItemProcessor": {
                    "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
                    "StartAt": "Row",
                    "States": { "Row": { "Type": "Wait", "SecondsPath": "$", "End": true } }
                },
                "End": true
            },
            "Each Fails": {
                "Type": "Map",
                "ItemProcessor": { "StartAt": "No", "States": { "No": { "Type": "Fail", "Error": "No" } } },
                "End": true
            }
        }
    };
}

/// The members that the API model of Step Functions gives each type's details; `!` marks those that
/// it requires. A type is known by the end of its name, and the first match counts.
const SHAPES: &[(&str, &str)] = &[
    ("ExecutionStarted", "input inputDetails roleArn"),
    ("ExecutionSucceeded", "output outputDetails"),
    ("StateEntered", "name! input inputDetails"),
    (
        "StateExited",
        "name! output outputDetails assignedVariables assignedVariablesDetails",
    ),
    ("MapStateStarted", "length"),
    (
        "StateStarted StateSucceeded StateFailed StateAborted MapRunSucceeded MapRunAborted",
        "",
    ),
    ("LambdaFunctionStarted ActivityStarted", ""),
    (
        "LambdaFunctionScheduled",
        "resource! input inputDetails timeoutInSeconds",
    ),
    (
        "ActivityScheduled",
        "resource! input inputDetails timeoutInSeconds heartbeatInSeconds",
    ),
    (
        "LambdaFunctionSucceeded ActivitySucceeded",
        "output outputDetails",
    ),
    (
        "TaskScheduled",
        "resourceType! resource! region! parameters! timeoutInSeconds heartbeatInSeconds",
    ),
    ("TaskStarted", "resourceType! resource!"),
    (
        "TaskSubmitted TaskSucceeded",
        "resourceType! resource! output outputDetails",
    ),
    (
        "TaskFailed TaskTimedOut",
        "resourceType! resource! error cause",
    ),
    (
        "MapIterationStarted MapIterationSucceeded MapIterationFailed MapIterationAborted",
        "name index",
    ),
    ("MapRunStarted", "mapRunArn"),
    ("Failed TimedOut", "error cause"),
];

fn history(start: &str, input: &Value) -> History {
    let flaky = Mock::throws("Busy", "now").then(Mock::never());
    let flaky = flaky.then(Mock::returns(1).after(Duration::from_millis(250)));
    let tasks = ["Function", "Activity", "Token", "Function Token"];
    let mut test = Test::<tour::Machine>::new().mocks(tasks.map(|task| (task, flaky.clone())));
    if start != "Function" {
        test = test.start_at(start);
    }
    test.run(input).history()
}

fn events(start: &str, input: &Value) -> Vec<Value> {
    let reply = serde_json::to_value(history(start, input)).unwrap();
    reply["events"].as_array().unwrap().clone()
}

/// Each event's type, and the id of the one that it points to.
fn chain(start: &str, input: &Value) -> String {
    let events = history(start, input).events();
    let links = events
        .iter()
        .map(|event| format!("{}<{}", event.type_name(), event.previous_event_id()));
    links.collect::<Vec<_>>().join(" ")
}

#[test]
fn every_event_has_the_shape_of_its_type() {
    let runs = [
        ("Function", json!(1)),
        ("Activity", json!(1)),
        ("Token", json!(1)),
        ("Function Token", json!(1)),
        ("Both", json!(1)),
        ("Both", json!(999)),
        ("Each", json!([{ "item": 1 }, 2])),
        ("Each Fails", json!([1])),
        ("Spread", json!([1])),
        ("Spread", json!(["no number"])),
        ("Spread", json!([999])),
    ];
    for event in runs.iter().flat_map(|(start, input)| events(start, input)) {
        let kind = event["type"].as_str().unwrap();
        let (_, shape) = SHAPES
            .iter()
            .find(|(kinds, _)| kinds.split(' ').any(|end| kind.ends_with(end)))
            .unwrap_or_else(|| panic!("AWS has no {kind}"));
        let mut members = event.as_object().unwrap().iter();
        let details = members.find(|(key, _)| key.ends_with("EventDetails"));
        let details = details.map(|(_, details)| details.as_object().unwrap().clone());
        let mut details = details.unwrap_or_default();
        for member in shape.split_whitespace() {
            let found = details.remove(member.trim_end_matches('!'));
            assert!(
                found.is_some() || !member.ends_with('!'),
                "no {member} in {event}"
            );
        }
        assert!(details.is_empty(), "{details:?} in {event}");
    }
}

#[test]
fn payloads_are_text_and_timestamps_are_seconds() {
    let exited = json!({
        "id": 12,
        "previousEventId": 11,
        "timestamp": 1_893_456_008.25,
        "type": "TaskStateExited",
        "stateExitedEventDetails": {
            "name": "Function",
            "output": "1",
            "outputDetails": { "truncated": false },
            "assignedVariables": { "kept": "1" },
            "assignedVariablesDetails": { "truncated": false },
        },
    });
    assert_eq!(events("Function", &json!({}))[11], exited);
    let started =
        json!({ "resourceType": "aws-sdk:sqs", "resource": "sendMessage.waitForTaskToken" });
    assert_eq!(
        events("Token", &json!({}))[2]["taskStartedEventDetails"],
        started
    );
}

#[test]
fn a_retry_is_scheduled_without_entering_again() {
    assert_eq!(
        chain("Function", &json!({})),
        "ExecutionStarted<0 TaskStateEntered<0 \
         LambdaFunctionScheduled<2 LambdaFunctionStarted<3 LambdaFunctionFailed<4 \
         LambdaFunctionScheduled<5 LambdaFunctionStarted<6 LambdaFunctionTimedOut<7 \
         LambdaFunctionScheduled<8 LambdaFunctionStarted<9 LambdaFunctionSucceeded<10 \
         TaskStateExited<11 ExecutionSucceeded<12"
    );
}

#[test]
fn each_branch_has_a_chain_of_its_own() {
    let start = "ParallelStateEntered<0 ParallelStateStarted<1 WaitStateEntered<2 \
                 SucceedStateEntered<2 SucceedStateExited<4";
    assert_eq!(
        chain("Both", &json!(1)),
        format!(
            "{start} WaitStateExited<3 ParallelStateSucceeded<6 ParallelStateExited<6 ExecutionSucceeded<8"
        )
    );
    assert_eq!(
        chain("Both", &json!(999)),
        format!("{start} WaitStateAborted<3 ParallelStateAborted<2 ExecutionTimedOut<0")
    );
}

#[test]
fn an_iteration_follows_the_body_before_it() {
    assert_eq!(
        chain("Each", &json!([{ "item": 1 }, { "item": 2 }])),
        "MapStateEntered<0 MapStateStarted<1 \
         MapIterationStarted<2 PassStateEntered<3 PassStateExited<4 MapIterationSucceeded<5 \
         MapIterationStarted<5 PassStateEntered<7 PassStateExited<8 MapIterationSucceeded<9 \
         MapStateSucceeded<10 MapStateExited<10 ExecutionSucceeded<12"
    );
    assert_eq!(
        chain("Each Fails", &json!([1])),
        "MapStateEntered<0 MapStateStarted<1 MapIterationStarted<2 FailStateEntered<3 \
         MapIterationFailed<4 MapStateFailed<4 ExecutionFailed<6"
    );
}

/// A Parallel whose second branch calls with `Credentials`.
macro_rules! branched {
    ($name:ident, $dialect:tt) => {
        asl! {
            #[asl(dialect = $dialect)]
            mod $name = { "StartAt": "Both", "States": { "Both": {
                "Type": "Parallel", "End": true,
                "Branches": [
                    { "StartAt": "Nap", "States": { "Nap": { "Type": "Wait", "Seconds": 5, "End": true } } },
                    { "StartAt": "Call", "States": {
                        "Call": {
                            "Type": "Task", "Resource": "arn:aws:lambda:us-east-1:123456789012:function:f",
                            "Credentials": { "RoleArn.$": "$" },
                            "Catch": [{ "ErrorEquals": ["Known"], "Next": "No" }],
                            "Next": "Send"
                        },
                        "Send": {
                            "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage",
                            "Parameters": { "QueueUrl": "q", "MessageBody": "m" },
                            "Credentials": { "RoleArn": "arn:aws:iam::123456789012:role/sender" },
                            "End": true
                        },
                        "No": { "Type": "Fail" }
                    } }
                ]
            } } };
        }
    };
}

branched!(on_aws, "aws");
branched!(by_spec, "spec");

const ROLE: &str = "arn:aws:iam::123456789012:role/caller";

#[test]
fn a_scheduled_task_shows_its_credentials() {
    let mocks = [("Call", Mock::returns(1)), ("Send", Mock::returns(2))];
    let history = Test::<on_aws::Machine>::new()
        .mocks(mocks)
        .run(ROLE)
        .history();
    let events = serde_json::to_value(history).unwrap();
    let credentials = |details: &str| {
        let mut events = events["events"].as_array().unwrap().iter();
        events.find_map(|event| event.get(details)).unwrap()["taskCredentials"].clone()
    };
    assert_eq!(
        credentials("lambdaFunctionScheduledEventDetails"),
        json!({ "roleArn": ROLE })
    );
    assert_eq!(
        credentials("taskScheduledEventDetails"),
        json!({ "roleArn": "arn:aws:iam::123456789012:role/sender" })
    );
}

#[test]
fn on_aws_a_task_that_fails_its_branch_is_aborted() {
    let ending = |history: History| {
        let names: Vec<_> = history.events().iter().map(Event::type_name).collect();
        names[7..].join(" ")
    };
    let aws = |error| Test::<on_aws::Machine>::new().mock("Call", Mock::throws(error, ""));
    let spec = Test::<by_spec::Machine>::new().mock("Call", Mock::throws("Other", ""));
    let rest = "WaitStateAborted ParallelStateFailed ExecutionFailed";
    assert_eq!(
        ending(aws("Other").run(ROLE).history()),
        format!("LambdaFunctionFailed TaskStateAborted {rest}")
    );
    assert_eq!(
        ending(aws("Known").run(ROLE).history()),
        format!("LambdaFunctionFailed TaskStateExited FailStateEntered {rest}")
    );
    assert_eq!(
        ending(spec.run(ROLE).history()),
        format!("LambdaFunctionFailed {rest}")
    );
}
