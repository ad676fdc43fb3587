//! Workflows with something of everything to look at. An execution's input decides how it fares.

use std::time::Duration;

use asl_runtime::{Handler, TaskContext, TaskError, Value, asl};
use serde_json::json;

asl! {
    pub mod order = "tests/server/viewer/order.asl.yaml";
}

asl! {
    // Each lap has four events. After `laps` of them it waits for a token, and then runs one more.
    pub mod counter = { "StartAt": "Add", "States": {
        "Add": { "Type": "Pass", "Parameters": { "laps.$": "States.MathAdd($.laps, -1)" }, "Next": "More?" },
        "More?": {
            "Type": "Choice",
            "Choices": [{ "Variable": "$.laps", "NumericGreaterThan": 0, "Next": "Add" }],
            "Default": "Rest"
        },
        "Rest": {
            "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
            "Parameters": { "QueueUrl": "rest", "MessageBody.$": "$$.Task.Token" },
            "TimeoutSeconds": 86400, "ResultPath": null, "Next": "Add",
            "Catch": [{ "ErrorEquals": ["States.ALL"], "Next": "Done" }]
        },
        "Done": { "Type": "Succeed" }
    } };
}

asl! {
    pub mod batch = { "StartAt": "Each row", "States": { "Each row": {
        "Type": "Map", "MaxConcurrency": 5000, "ToleratedFailureCount": 10, "End": true,
        "ItemProcessor": { "StartAt": "Sort", "States": {
            "Sort": { "Type": "Choice", "Default": "Keep", "Choices": [
                { "Variable": "$", "NumericEquals": 4242, "Next": "Reject" },
                { "Variable": "$", "NumericGreaterThanEquals": 9000, "Next": "Review" }
            ] },
            "Keep": { "Type": "Succeed" },
            "Reject": { "Type": "Task", "Resource": "reject", "End": true },
            "Review": {
                "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
                "Parameters": { "QueueUrl": "review", "MessageBody.$": "$$.Task.Token" },
                "TimeoutSeconds": 86400, "End": true
            }
        } }
    } } };
}

asl! {
    pub mod spread = { "StartAt": "Each file", "States": { "Each file": {
        "Type": "Map", "End": true,
        "ItemProcessor": {
            "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
            "StartAt": "Scan", "States": { "Scan": {
                "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
                "Parameters": { "QueueUrl": "scan", "MessageBody.$": "$$.Task.Token" },
                "TimeoutSeconds": 86400, "End": true
            } }
        }
    } } };
}

asl! {
    pub mod markup = { "StartAt": "<img src=x onerror=alert(1)>", "States": {
        "<img src=x onerror=alert(1)>": {
            "Type": "Task", "Comment": "<script>alert(2)</script>",
            "Resource": "arn:aws:states:::states:startExecution.sync:2",
            "Parameters": { "StateMachineArn": "echo", "Name": "child", "Input.$": "$" },
            "ResultPath": null, "Next": "__proto__"
        },
        "__proto__": { "Type": "Choice", "Default": "</text>&amp;", "Choices": [
            { "Variable": "$.text", "StringEquals": "<b>bold</b>", "Next": "</text>&amp;" }
        ] },
        "</text>&amp;": { "Type": "Fail", "ErrorPath": "$.text", "CausePath": "$.text" }
    } };
    workflow echo = echo;
}

asl! {
    pub mod nested = { "StartAt": "Both", "States": {
        "Both": {
            "Type": "Parallel", "End": true,
            "Retry": [{ "ErrorEquals": ["States.ALL"], "MaxAttempts": 1 }],
            "Catch": [{ "ErrorEquals": ["States.ALL"], "Next": "Give up" }],
            "Branches": [
                { "StartAt": "Pause", "States": { "Pause": { "Type": "Wait", "Seconds": 60, "End": true } } },
                { "StartAt": "Boxes", "States": { "Boxes": {
                    "Type": "Map", "MaxConcurrency": 2, "ToleratedFailureCount": 1, "End": true,
                    "ItemProcessor": { "StartAt": "Things", "States": { "Things": {
                        "Type": "Map", "End": true,
                        "ItemProcessor": { "StartAt": "Pack", "States": {
                            "Pack": { "Type": "Task", "Resource": "pack", "End": true }
                        } }
                    } } }
                } } }
            ]
        },
        "Give up": { "Type": "Succeed" }
    } };
}

asl! {
    pub mod echo = { "StartAt": "Echo", "States": { "Echo": { "Type": "Pass", "End": true } } };
}

asl! {
    pub mod quote = { "StartAt": "Price", "States": { "Price": { "Type": "Pass", "End": true } } };
}

asl! {
    pub mod trial = { "StartAt": "A week", "States": { "A week": { "Type": "Wait", "Seconds": 604800, "End": true } } };
}

pub mod express {
    asl_runtime::asl! {
        pub mod order = { "StartAt": "Done", "States": { "Done": { "Type": "Succeed" } } };
    }
}

/// Serves every Task.
pub struct Services;

impl Handler for Services {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        if cx.task_token().is_some() {
            cx.defer_to_callback();
            return Ok(Value::NULL);
        }
        // So that the bars of a timeline have a length.
        tokio::time::sleep(Duration::from_millis(40)).await;
        let fail = |name: &str, cause: &str| Err(TaskError::new(name, cause));
        match (cx.resource(), input["card"].as_str().or(input.as_str())) {
            ("charge", Some("busy")) if cx.attempt() < 2 => {
                fail("Payments.Busy", "429 Too Many Requests")
            }
            ("charge", Some("down")) => fail("Payments.Down", "connection refused"),
            ("charge", Some("stolen")) => fail("Payments.Declined", "The card is blocked."),
            ("charge", _) => Ok(json!({"receipt": "r-20481"}).into()),
            ("pack", Some("piano")) => fail("Warehouse.Jammed", "Conveyor 4 has stopped."),
            ("pack", Some("unicorn")) => fail("Warehouse.Missing", "No shelf holds a unicorn."),
            ("reject", _) => fail("Row.Invalid", "The row has no date."),
            _ => Ok(input),
        }
    }
}
