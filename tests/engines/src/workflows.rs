//! The definitions. Their resources are those of [`Probe`](crate::probe::Probe).

use asl_runtime::asl;

asl! {
    pub mod doubler = { "StartAt": "Double", "States": {
        "Double": { "Type": "Task", "Resource": "double", "InputPath": "$.n", "End": true }
    }};
}

asl! {
    pub mod payment = { "StartAt": "Retry", "States": {
        "Retry": { "Type": "Task", "Resource": "flaky", "Retry": [{ "ErrorEquals": ["Flaky"] }], "Next": "Charge" },
        "Charge": { "Type": "Task", "Resource": "decline", "End": true }
    }};
}

asl! {
    pub mod approval = { "StartAt": "Ask", "States": {
        "Ask": {
            "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
            "Parameters": { "token.$": "$$.Task.Token" }, "HeartbeatSecondsPath": "$.heartbeat", "End": true
        }
    }};
}

asl! {
    pub mod beating = { "StartAt": "Beat", "States": {
        "Beat": { "Type": "Task", "Resource": "beat", "HeartbeatSeconds": 3, "End": true }
    }};
}

asl! {
    pub mod hanging = { "StartAt": "Hang", "States": {
        "Hang": { "Type": "Task", "Resource": "hang", "TimeoutSeconds": 600, "End": true }
    }};
}

asl! {
    pub mod parent = { "StartAt": "Double", "States": {
        "Double": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:doubler", "Name.$": "$.name", "Input.$": "$" },
            "OutputPath": "$.Output", "End": true
        }
    }};
    workflow doubler = doubler;
}

asl! {
    pub mod guardian = { "StartAt": "Watch", "States": {
        "Watch": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:hanging" }, "End": true
        }
    }};
    workflow hanging = hanging;
}

// One branch fails once its token is answered. The execution goes on, so the others are cancelled.
asl! {
    pub mod race = { "StartAt": "Race", "States": {
        "Race": { "Type": "Parallel", "Branches": [
            { "StartAt": "Hang", "States": { "Hang": { "Type": "Task", "Resource": "hang", "TimeoutSeconds": 600, "End": true } } },
            { "StartAt": "Sleep", "States": { "Sleep": { "Type": "Wait", "Seconds": 600, "End": true } } },
            { "StartAt": "Child", "States": { "Child": {
                "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:hanging" }, "End": true
            }}},
            { "StartAt": "Lose", "States": { "Lose": { "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "End": true } } }
        ], "Catch": [{ "ErrorEquals": ["Lost"], "Next": "Linger" }], "End": true },
        "Linger": { "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "End": true }
    }};
    workflow hanging = hanging;
}

asl! {
    pub mod counter = { "StartAt": "Count", "States": {
        "Count": { "Type": "Pass", "Parameters": { "n.$": "States.MathAdd($.n, 1)" }, "Next": "Done?" },
        "Done?": { "Type": "Choice", "Choices": [{ "Variable": "$.n", "NumericLessThan": 5000, "Next": "Count" }], "Default": "Double" },
        "Double": { "Type": "Task", "Resource": "double", "InputPath": "$.n", "End": true }
    }};
}

// Makes a string of `$.bytes`, and gives two copies to each of `$.tasks`, or else as its output.
asl! {
    pub mod bulky = { "StartAt": "Fill", "States": {
        "Fill": { "Type": "Task", "Resource": "fill", "InputPath": "$.bytes", "ResultPath": "$.text", "Next": "Use" },
        "Use": { "Type": "Choice", "Choices": [{ "Variable": "$.tasks", "IsPresent": true, "Next": "Each" }], "Default": "Give" },
        "Give": { "Type": "Pass", "Parameters": { "a.$": "$.text", "b.$": "$.text" }, "End": true },
        "Each": {
            "Type": "Map", "ItemsPath": "$.tasks", "ItemSelector": { "a.$": "$.text", "b.$": "$.text" }, "End": true,
            "ItemProcessor": { "StartAt": "Measure", "States": { "Measure": { "Type": "Task", "Resource": "measure", "End": true } } }
        }
    }};
}

asl! {
    pub mod wide = { "StartAt": "Each", "States": {
        "Each": { "Type": "Map", "End": true, "ItemProcessor": {
            "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
            "StartAt": "Double", "States": { "Double": { "Type": "Task", "Resource": "double", "End": true } }
        }}
    }};
}

asl! {
    pub mod filed = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "End": true,
        "ItemReader": {
            "Resource": "arn:aws:states:::s3:getObject",
            "ReaderConfig": { "InputType": "JSON" },
            "Parameters": { "Bucket": "items", "Key.$": "$" }
        },
        "ItemProcessor": {
            "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
            "StartAt": "Keep", "States": { "Keep": { "Type": "Succeed" } }
        }
    }}};
}

// Doubles `$.items` and `$.n`, by way of a retry, a Wait, a Parallel, a Map and a child.
asl! {
    pub mod obstacles = { "StartAt": "Retry", "States": {
        "Retry": { "Type": "Task", "Resource": "flaky", "Retry": [{ "ErrorEquals": ["Flaky"], "MaxAttempts": 1 }], "Next": "Pause" },
        "Pause": { "Type": "Wait", "SecondsPath": "$.pause", "Next": "Both" },
        "Both": { "Type": "Parallel", "End": true, "Branches": [
            { "StartAt": "Each", "States": { "Each": { "Type": "Map", "ItemsPath": "$.items", "End": true, "ItemProcessor": {
                "StartAt": "Slow", "States": { "Slow": { "Type": "Task", "Resource": "slowly-double", "End": true } }
            }}}},
            { "StartAt": "Child", "States": { "Child": {
                "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:doubler", "Input.$": "$" },
                "OutputPath": "$.Output", "End": true
            }}}
        ]}
    }};
    workflow doubler = doubler;
}

pub mod old {
    asl_runtime::asl! {
        pub mod versioned = { "StartAt": "Ask", "States": {
            "Ask": { "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "Next": "Tell" },
            "Tell": { "Type": "Pass", "Result": "old", "End": true }
        }};
    }
}

pub mod new {
    asl_runtime::asl! {
        pub mod versioned = { "StartAt": "Tell", "States": {
            "Tell": { "Type": "Pass", "Result": "new", "End": true }
        }};
    }
}

// Doubles each item, with only the decisions that moto has.
asl! {
    pub mod relay = { "StartAt": "Retry", "States": {
        "Retry": { "Type": "Task", "Resource": "flaky", "Retry": [{ "ErrorEquals": ["Flaky"], "MaxAttempts": 1 }], "Next": "Pause" },
        "Pause": { "Type": "Wait", "Seconds": 2, "Next": "Each" },
        "Each": { "Type": "Map", "End": true, "ItemProcessor": {
            "StartAt": "Slow", "States": { "Slow": { "Type": "Task", "Resource": "slowly-double", "End": true } }
        }}
    }};
}
