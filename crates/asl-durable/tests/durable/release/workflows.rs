//! The workflows that the fixtures are pinned to. None of them may change.

use std::sync::{Arc, Mutex};

use asl_runtime::{Callbacks, Handler, TaskContext, TaskError, Value, asl};

macro_rules! in_both_dialects {
    ($spec:ident, $aws:ident = $definition:tt) => {
        asl! { pub mod $spec = $definition; }
        asl! { #[asl(dialect = "aws")] pub mod $aws = $definition; }
    };
}

in_both_dialects!(steps, steps_aws = {
    "StartAt": "Draw",
    "States": {
        "Draw": {
            "Type": "Pass",
            "Parameters": { "id.$": "States.UUID()", "die.$": "States.MathRandom(1, 1000)", "seeded.$": "States.MathRandom(1, 1000, 7)" },
            "Assign": { "name.$": "$$.Execution.Name" },
            "ResultPath": "$.drawn",
            "Next": "Work"
        },
        "Work": {
            "Type": "Task", "Resource": "work", "Next": "Nap",
            "Retry": [{ "ErrorEquals": ["Flaky"], "IntervalSeconds": 9000, "JitterStrategy": "FULL" }]
        },
        "Nap": { "Type": "Wait", "SecondsPath": "$.nap", "Next": "Ask" },
        "Ask": {
            "Type": "Task",
            "Resource": "arn:aws:states:::lambda:invoke.waitForTaskToken",
            "Parameters": { "FunctionName": "ask", "Payload": { "token.$": "$$.Task.Token" } },
            "HeartbeatSeconds": 86400,
            "ResultPath": "$.answer",
            "Next": "Done"
        },
        "Done": {
            "Type": "Pass", "End": true,
            "Parameters": { "drawn.$": "$.drawn", "answer.$": "$.answer", "name.$": "$name", "id.$": "States.UUID()" }
        }
    }
});

in_both_dialects!(fork, fork_aws = {
    "StartAt": "Fork",
    "States": {
        "Fork": {
            "Type": "Parallel", "Next": "Rest",
            "Catch": [{ "ErrorEquals": ["Flaky"], "Next": "Rest" }],
            "Branches": [
                { "StartAt": "Quick", "States": { "Quick": { "Type": "Task", "Resource": "work", "Parameters": {}, "End": true } } },
                { "StartAt": "Nap", "States": {
                    "Nap": { "Type": "Wait", "Seconds": 1, "Next": "Work" },
                    "Work": { "Type": "Task", "Resource": "work", "End": true }
                } },
                { "StartAt": "Ask", "States": { "Ask": {
                    "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
                    "Parameters": { "token.$": "$$.Task.Token" }, "End": true
                } } }
            ]
        },
        "Rest": { "Type": "Wait", "Seconds": 600, "End": true }
    }
});

in_both_dialects!(query, query_aws = {
    "QueryLanguage": "JSONata",
    "StartAt": "Draw",
    "States": {
        "Draw": {
            "Type": "Pass", "Next": "Work",
            "Assign": { "drawn": "{% [$floor($random() * 1000), $uuid(), $now(), $millis(), $shuffle([1..5])] %}" }
        },
        "Work": { "Type": "Task", "Resource": "work", "Arguments": "{% $states.input %}", "Next": "Done" },
        "Done": { "Type": "Succeed", "Output": "{% $append($drawn, $uuid()) %}" }
    }
});

asl! {
    pub mod each = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "MaxConcurrency": 2, "End": true,
        "ItemProcessor": { "StartAt": "Note", "States": {
            "Note": { "Type": "Pass", "Assign": { "id.$": "States.UUID()" }, "Next": "Work" },
            "Work": { "Type": "Task", "Resource": "work", "Next": "Done" },
            "Done": { "Type": "Pass", "Parameters": { "id.$": "$id", "redrives.$": "$$.Execution.RedriveCount" }, "End": true }
        } }
    } } };
}

asl! {
    pub mod spread = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "MaxConcurrency": 4, "End": true,
        "ItemProcessor": {
            "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
            "StartAt": "Work",
            "States": { "Work": { "Type": "Task", "Resource": "work", "End": true } }
        }
    } } };
}

asl! {
    pub mod export = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "End": true, "OutputPath": "$.ResultWriterDetails",
        "ItemReader": {
            "Resource": "arn:aws:states:::s3:getObject",
            "Parameters": { "Bucket": "stock", "Key": "parts.csv" },
            "ReaderConfig": { "InputType": "CSV", "CSVHeaderLocation": "FIRST_ROW" }
        },
        "ItemProcessor": {
            "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS" },
            "StartAt": "Work",
            "States": { "Work": { "Type": "Task", "Resource": "work", "End": true } }
        },
        "ResultWriter": {
            "Resource": "arn:aws:states:::s3:putObject",
            "Parameters": { "Bucket": "stock", "Prefix": "done" }
        }
    } } };
}

asl! {
    pub mod leaf = { "StartAt": "Work", "States": { "Work": { "Type": "Task", "Resource": "work", "End": true } } };
}

asl! {
    pub mod family = {
        "StartAt": "Detach",
        "States": {
            "Detach": {
                "Type": "Task", "Resource": "arn:aws:states:::states:startExecution",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:leaf", "Input.$": "$.input" },
                "ResultSelector": { "arn.$": "$.ExecutionArn" }, "ResultPath": "$.detached",
                "Next": "Await"
            },
            "Await": {
                "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:leaf", "Name.$": "$.name", "Input.$": "$.input" },
                "ResultSelector": { "output.$": "$.Output", "started.$": "$.StartDate" }, "ResultPath": "$.awaited",
                "End": true
            }
        }
    };
    workflow leaf = leaf;
}

asl! {
    pub mod count = {
        "StartAt": "More",
        "States": {
            "More": { "Type": "Choice", "Choices": [{ "Variable": "$.n", "NumericGreaterThan": 0, "Next": "Count" }], "Default": "Rest" },
            "Count": {
                "Type": "Task", "Resource": "work", "Parameters": { "n.$": "States.MathAdd($.n, -1)" },
                "Assign": { "id.$": "States.UUID()" }, "Next": "More"
            },
            "Rest": { "Type": "Wait", "Seconds": 600, "Next": "Done" },
            "Done": { "Type": "Pass", "Parameters": { "id.$": "$id", "input.$": "$$.Execution.Input" }, "End": true }
        }
    };
}

// Loops without effects, which are long enough for the decider to pause them.
asl! {
    pub mod busy = {
        "StartAt": "Top",
        "States": {
            "Top": { "Type": "Choice", "Choices": [{ "Variable": "$.top", "NumericGreaterThan": 0, "Next": "Down" }], "Default": "Fork" },
            "Down": { "Type": "Pass", "Parameters": { "top.$": "States.MathAdd($.top, -1)", "n.$": "$.n" }, "Next": "Top" },
            "Fork": { "Type": "Parallel", "End": true, "Branches": [{ "StartAt": "Inner", "States": {
                "Inner": { "Type": "Choice", "Choices": [{ "Variable": "$.n", "NumericGreaterThan": 0, "Next": "Turn" }], "Default": "Rest" },
                "Turn": { "Type": "Pass", "Parameters": { "n.$": "States.MathAdd($.n, -1)" }, "Next": "Inner" },
                "Rest": { "Type": "Wait", "Seconds": 600, "End": true }
            } }] }
        }
    };
}

asl! {
    pub mod late = {
        "StartAt": "Work", "TimeoutSeconds": 5,
        "States": { "Work": { "Type": "Task", "Resource": "work", "End": true } }
    };
}

asl! {
    pub mod greet = { "StartAt": "Rest", "States": {
        "Rest": { "Type": "Wait", "Seconds": 600, "Next": "Greet" },
        "Greet": { "Type": "Task", "Resource": "greet", "Parameters": { "name.$": "$", "tenant.$": "$$.Tenant" }, "End": true }
    } };
    type Data = String;
}

asl! {
    pub mod recurse = {
        "StartAt": "Deep",
        "States": {
            "Deep": { "Type": "Choice", "Choices": [{ "Variable": "$.n", "NumericGreaterThan": 0, "Next": "Again" }], "Default": "Done" },
            "Again": {
                "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
                "Parameters": {
                    "StateMachineArn": "arn:aws:states:us-east-1:000000000000:stateMachine:recurse",
                    "Input": { "n.$": "States.MathAdd($.n, -1)" }
                },
                "OutputPath": "$.Output", "End": true
            },
            "Done": { "Type": "Succeed" }
        }
    };
    workflow recurse = self;
}

/// Gives its input back. Until it is healthy, an input's member `hang` or `fail` makes it do that,
/// and nobody answers a token.
#[derive(Clone, Default)]
pub struct Service {
    pub is_healthy: bool,
    pub callbacks: Callbacks,
    /// Each call's idempotency key and attempt.
    pub calls: Arc<Mutex<Vec<String>>>,
    /// Each token, after the idempotency key of its call.
    pub tokens: Arc<Mutex<Vec<(String, String)>>>,
}

impl Service {
    pub fn healthy() -> Self {
        Self {
            is_healthy: true,
            ..Self::default()
        }
    }
}

impl Handler for Service {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let key = cx.idempotency_key();
        let call = format!("{key} attempt {}", cx.attempt());
        self.calls.lock().unwrap().push(call);
        if let Some(token) = cx.task_token() {
            self.tokens.lock().unwrap().push((key, token.to_owned()));
            cx.defer_to_callback();
            if self.is_healthy {
                self.callbacks.succeed(token, "prompt").await?;
            }
        }
        if self.is_healthy {
            return Ok(input);
        }
        if input["hang"] == true {
            std::future::pending::<()>().await;
        }
        match input["fail"].as_str() {
            Some(error) => Err(TaskError::new(error, "not yet healthy")),
            None => Ok(input),
        }
    }
}

impl greet::Tasks for Service {
    async fn greet(&self, input: Value, cx: TaskContext<'_, String>) -> Result<Value, TaskError> {
        Ok(vec![cx.data().as_str().into(), input].into())
    }
}
