//! The definitions. Their resources are those of [`Probe`](crate::probe::Probe).
//!
//! The files in `histories/` hold the fingerprints of some, so add a definition rather than change one.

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
    pub mod job = { "StartAt": "Run", "States": {
        "Run": { "Type": "Task", "Resource": "arn:aws:states:::batch:submitJob.sync", "TimeoutSeconds": 600, "End": true }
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

// Passes through every kind of wait. Its first token must be failed with `Lost`, and its second answered.
asl! {
    pub mod journey = { "StartAt": "Key", "States": {
        "Key": { "Type": "Task", "Resource": "key", "ResultPath": "$.key", "Next": "Retry" },
        "Retry": { "Type": "Task", "Resource": "flaky", "Retry": [{ "ErrorEquals": ["Flaky"], "JitterStrategy": "FULL" }], "Next": "Pause" },
        "Pause": { "Type": "Wait", "Seconds": 1, "Next": "Stamp" },
        "Stamp": {
            "Type": "Pass", "Parameters": { "uuid.$": "States.UUID()", "started.$": "$$.Execution.StartTime" },
            "ResultPath": "$.stamp", "Next": "Charge"
        },
        "Charge": { "Type": "Task", "Resource": "decline", "Catch": [{ "ErrorEquals": ["Declined"], "ResultPath": "$.declined", "Next": "Both" }], "End": true },
        "Both": { "Type": "Parallel", "ResultPath": "$.both", "Next": "Detach", "Branches": [
            { "StartAt": "Each", "States": { "Each": { "Type": "Map", "ItemsPath": "$.items", "End": true, "ItemProcessor": {
                "StartAt": "Item", "States": { "Item": { "Type": "Task", "Resource": "double", "End": true } }
            }}}},
            { "StartAt": "Await", "States": { "Await": {
                "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:doubler", "Input": { "n": 3 } },
                "OutputPath": "$.Output", "End": true
            }}}
        ]},
        "Detach": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution",
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:doubler", "Input": { "n": 4 } },
            "ResultPath": null, "Next": "Race"
        },
        "Race": { "Type": "Parallel", "Branches": [
            { "StartAt": "Hang", "States": { "Hang": { "Type": "Task", "Resource": "hang", "TimeoutSeconds": 600, "End": true } } },
            { "StartAt": "Sleep", "States": { "Sleep": { "Type": "Wait", "Seconds": 600, "End": true } } },
            { "StartAt": "Child", "States": { "Child": {
                "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "TimeoutSeconds": 600,
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:hanging" }, "End": true
            }}},
            { "StartAt": "Lose", "States": { "Lose": {
                "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
                "TimeoutSeconds": 600, "HeartbeatSeconds": 300, "End": true
            }}}
        ], "Catch": [{ "ErrorEquals": ["Lost"], "ResultPath": "$.lost", "Next": "Ask" }], "End": true },
        "Ask": { "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "ResultPath": "$.answer", "End": true }
    }};
    workflow doubler = doubler;
    workflow hanging = hanging;
}

asl! {
    pub mod expiring = { "TimeoutSeconds": 2, "StartAt": "Sleep", "States": {
        "Sleep": { "Type": "Wait", "Timestamp": "9999-12-31T23:59:59Z", "End": true }
    }};
}

// Counts the results of `$` iterations, which past 200 run in groups.
asl! {
    pub mod grouped = { "StartAt": "Count", "States": {
        "Count": { "Type": "Pass", "Parameters": { "items.$": "States.ArrayRange(1, $, 1)" }, "Next": "Each" },
        "Each": {
            "Type": "Map", "ItemsPath": "$.items", "ResultSelector": { "results.$": "States.ArrayLength($)" }, "End": true,
            "ItemProcessor": {
                "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
                "StartAt": "Keep", "States": { "Keep": { "Type": "Succeed" } }
            }
        }
    }};
}

// Loops for long enough to continue as new, and then hangs.
asl! {
    pub mod late_hanging = { "StartAt": "Count", "States": {
        "Count": { "Type": "Pass", "Parameters": { "n.$": "States.MathAdd($.n, 1)" }, "Next": "Done?" },
        "Done?": { "Type": "Choice", "Choices": [{ "Variable": "$.n", "NumericLessThan": 2500, "Next": "Count" }], "Default": "Hang" },
        "Hang": { "Type": "Task", "Resource": "hang", "TimeoutSeconds": 600, "End": true }
    }};
}

// Gives up on its child when its token fails, and goes on running.
asl! {
    pub mod impatient = { "StartAt": "Race", "States": {
        "Race": { "Type": "Parallel", "Branches": [
            { "StartAt": "Child", "States": { "Child": {
                "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "TimeoutSeconds": 600,
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:late_hanging", "Input": { "n": 0 } }, "End": true
            }}},
            { "StartAt": "Lose", "States": { "Lose": { "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "TimeoutSeconds": 600, "End": true } } }
        ], "Catch": [{ "ErrorEquals": ["Lost"], "Next": "Linger" }], "End": true },
        "Linger": { "Type": "Wait", "Seconds": 600, "End": true }
    }};
    workflow late_hanging = late_hanging;
}

// Has a hanging child for each name in its input. When one fails, it goes on without the others.
asl! {
    pub mod siblings = { "StartAt": "Each", "States": {
        "Each": {
            "Type": "Map", "Catch": [{ "ErrorEquals": ["States.ALL"], "Next": "Linger" }], "End": true,
            "ItemProcessor": { "StartAt": "Child", "States": { "Child": {
                "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "TimeoutSeconds": 600,
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:hanging", "Name.$": "$" }, "End": true
            }}}
        },
        "Linger": {
            "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "TimeoutSeconds": 600,
            "ResultPath": null, "OutputPath": "$.Error", "End": true
        }
    }};
    workflow hanging = hanging;
}

// Has a token for each item of its input.
asl! {
    pub mod ballot = { "StartAt": "Each", "States": {
        "Each": { "Type": "Map", "End": true, "ItemProcessor": { "StartAt": "Ask", "States": {
            "Ask": { "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "TimeoutSeconds": 600, "End": true }
        }}}
    }};
}

// Hands the token of a `.sync` Task to its child.
asl! {
    pub mod delegating = { "StartAt": "Child", "States": {
        "Child": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "TimeoutSeconds": 600,
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:delegate", "Input": { "token.$": "$$.Task.Token" } },
            "End": true
        }
    }};
    workflow delegate = delegate;
}

// Shows the test its parent's token, and then waits with one of its own.
asl! {
    pub mod delegate = { "StartAt": "Show", "States": {
        "Show": { "Type": "Task", "Resource": "show", "InputPath": "$.token", "Next": "Ask" },
        "Ask": { "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "TimeoutSeconds": 600, "End": true }
    }};
}
