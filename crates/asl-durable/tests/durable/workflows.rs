//! The workflows under test, and a handler that does what its input says.
#![cfg_attr(
    not(feature = "sqlite"),
    allow(dead_code, reason = "most serve the store's tests")
)]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use asl_runtime::{Handler, TaskContext, TaskError, Value, asl};

// The committed fixture is pinned to this definition.
asl! {
    pub mod approval = {
        "StartAt": "Prepare",
        "States": {
            "Prepare": { "Type": "Task", "Resource": "work", "Next": "Ask" },
            "Ask": {
                "Type": "Task",
                "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
                "Parameters": { "token.$": "$$.Task.Token" },
                "HeartbeatSeconds": 86400,
                "TimeoutSeconds": 604800,
                "ResultPath": "$.answer",
                "Next": "Cool"
            },
            "Cool": { "Type": "Wait", "Seconds": 3600, "Next": "Finish" },
            "Finish": { "Type": "Task", "Resource": "work", "End": true }
        }
    };
}

asl! {
    pub mod echo = { "StartAt": "Work", "States": { "Work": { "Type": "Task", "Resource": "work", "End": true } } };
}

pub mod revised {
    asl_runtime::asl! {
        pub mod echo = { "StartAt": "New", "States": { "New": { "Type": "Pass", "Result": "new", "End": true } } };
    }
}

asl! {
    pub mod typed = { "StartAt": "Greet", "States": { "Greet": { "Type": "Task", "Resource": "greet", "End": true } } };
    type Input = String;
    type Output = String;
    type Data = String;
    fn greet(String) -> String;
}

asl! {
    pub mod mixed = {
        "StartAt": "Fork",
        "States": {
            "Fork": {
                "Type": "Parallel",
                "Branches": [
                    { "StartAt": "Flaky", "States": {
                        "Flaky": {
                            "Type": "Task", "Resource": "flaky", "InputPath": "$.n", "End": true,
                            "Retry": [{ "ErrorEquals": ["Flaky"], "MaxAttempts": 2, "JitterStrategy": "FULL" }]
                        }
                    } },
                    { "StartAt": "Each", "States": {
                        "Each": {
                            "Type": "Map", "ItemsPath": "$.items", "MaxConcurrency": 4, "End": true,
                            "ItemProcessor": {
                                "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
                                "StartAt": "Item",
                                "States": { "Item": { "Type": "Task", "Resource": "work", "End": true } }
                            }
                        }
                    } },
                    { "StartAt": "Ask", "States": {
                        "Ask": {
                            "Type": "Task",
                            "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
                            "Parameters": { "token.$": "$$.Task.Token", "id.$": "States.UUID()" },
                            "HeartbeatSeconds": 600,
                            "End": true
                        }
                    } },
                    { "StartAt": "Nap", "States": {
                        "Nap": { "Type": "Wait", "Seconds": 1, "InputPath": "$.n", "End": true }
                    } }
                ],
                "Next": "Again"
            },
            "Again": {
                "Type": "Map", "End": true,
                "ItemProcessor": { "StartAt": "Last", "States": { "Last": { "Type": "Task", "Resource": "work", "End": true } } }
            }
        }
    };
}

asl! {
    pub mod batch = {
        "StartAt": "First",
        "States": {
            "First": { "Type": "Task", "Resource": "work", "Next": "Each" },
            "Each": {
                "Type": "Map", "MaxConcurrency": 2, "End": true,
                "ItemProcessor": { "StartAt": "Before", "States": {
                    "Before": { "Type": "Task", "Resource": "work", "Assign": { "seen.$": "$.n" }, "Next": "Fragile" },
                    "Fragile": {
                        "Type": "Task", "Resource": "fragile", "Next": "After",
                        "Retry": [{ "ErrorEquals": ["Broken"], "MaxAttempts": 1 }]
                    },
                    "After": { "Type": "Pass", "Parameters": { "n.$": "$seen", "redrives.$": "$$.Execution.RedriveCount" }, "End": true }
                } }
            }
        }
    };
}

asl! {
    pub mod parent = {
        "StartAt": "Call",
        "States": {
            "Call": {
                "Type": "Task",
                "Resource": "arn:aws:states:::states:startExecution.sync:2",
                "Parameters": {
                    "StateMachineArn": "arn:aws:states:us-east-1:123456789012:stateMachine:echo",
                    "Name.$": "$.name",
                    "Input.$": "$"
                },
                "OutputPath": "$.Output",
                "End": true
            }
        }
    };
    workflow echo = echo;
}

asl! {
    pub mod counter = {
        "StartAt": "More",
        "States": {
            "More": { "Type": "Choice", "Choices": [{ "Variable": "$.n", "NumericGreaterThan": 0, "Next": "Count" }], "Default": "Done" },
            "Count": { "Type": "Task", "Resource": "work", "Parameters": { "n.$": "States.MathAdd($.n, -1)" }, "Next": "More" },
            "Done": { "Type": "Succeed" }
        }
    };
}

asl! {
    pub mod spin = {
        "StartAt": "Where",
        "TimeoutSeconds": 5,
        "States": {
            "Where": { "Type": "Choice", "Choices": [{ "Variable": "$", "StringEquals": "top", "Next": "Where" }], "Default": "Fork" },
            "Fork": { "Type": "Parallel", "End": true, "Branches": [{ "StartAt": "Loop", "States": {
                "Loop": { "Type": "Choice", "Choices": [{ "Variable": "$", "IsString": true, "Next": "Loop" }], "Default": "Never" },
                "Never": { "Type": "Succeed" }
            } }] }
        }
    };
}

asl! {
    pub mod pulse = {
        "StartAt": "Plain",
        "States": {
            "Plain": { "Type": "Task", "Resource": "work", "HeartbeatSeconds": 8, "Next": "Token" },
            "Token": {
                "Type": "Task",
                "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
                "Parameters": { "token.$": "$$.Task.Token", "beats.$": "$.beats" },
                "HeartbeatSeconds": 8,
                "End": true
            }
        }
    };
}

/// Gives its input back, after `sleep` seconds and `beats` heartbeats if that has such members.
/// Of one with the member `shout` it gives that, in upper case.
#[derive(Clone, Default)]
pub struct Worker(Arc<Shared>);

#[derive(Default)]
struct Shared {
    calls: Mutex<Vec<String>>,
    tokens: Mutex<Vec<String>>,
    repaired: AtomicBool,
}

impl Worker {
    /// The idempotency key of each call.
    pub fn calls(&self) -> Vec<String> {
        self.0.calls.lock().unwrap().clone()
    }

    pub fn token(&self) -> String {
        self.0.tokens.lock().unwrap().last().unwrap().clone()
    }

    /// Until then, `fragile` fails for an input with the member `broken`.
    pub fn repair(&self) {
        self.0.repaired.store(true, Ordering::Relaxed);
    }
}

impl Handler for Worker {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        self.0.calls.lock().unwrap().push(cx.idempotency_key());
        if let Some(token) = cx.task_token() {
            self.0.tokens.lock().unwrap().push(token.to_owned());
            cx.defer_to_callback();
        }
        for _ in 0..input["beats"].as_u64().unwrap_or(0) {
            tokio::time::sleep(Duration::from_secs(5)).await;
            cx.heartbeat();
        }
        if let Some(seconds) = input["sleep"].as_u64() {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
        }
        if cx.resource() == "fragile"
            && !input["broken"].is_null()
            && !self.0.repaired.load(Ordering::Relaxed)
        {
            return Err(TaskError::new("Broken", "not yet repaired"));
        }
        Ok(input["shout"]
            .as_str()
            .map_or(input.clone(), |text| text.to_uppercase().into()))
    }
}

impl typed::Tasks for Worker {
    async fn greet(&self, name: String, cx: TaskContext<'_, String>) -> Result<String, TaskError> {
        Ok(format!("{}, {name}", cx.data()))
    }
}
