//! Workflows that undo their work after a cancel, and that share a child.

use asl_runtime::asl;

// Waits for a token. After a cancel it shows `booking`.
asl! {
    pub mod booking = { "StartAt": "Ask", "States": {
        "Ask": {
            "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "TimeoutSeconds": 600, "End": true,
            "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "Next": "Name" }]
        },
        "Name": { "Type": "Pass", "Result": "booking", "Next": "Undo" },
        "Undo": { "Type": "Task", "Resource": "show", "End": true }
    }};
}

// Awaits the booking that its input names. After a cancel it shows the cause.
asl! {
    pub mod trip = { "StartAt": "Book", "States": {
        "Book": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "TimeoutSeconds": 600,
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:booking", "Name.$": "$.name", "Input.$": "$" },
            "OutputPath": "$.Output", "End": true,
            "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "Next": "Undo" }]
        },
        "Undo": { "Type": "Task", "Resource": "show", "InputPath": "$.Cause", "End": true }
    }};
    workflow booking = booking;
}

// Awaits the execution of itself that has its own name and input.
asl! {
    pub mod circular = { "StartAt": "Again", "States": {
        "Again": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "End": true,
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:circular", "Name.$": "$$.Execution.Name", "Input.$": "$" }
        }
    }};
    workflow circular = self;
}

// Too wide for one group. Its first iteration waits for a token, and shows `first` after a cancel.
asl! {
    pub mod crowd = { "StartAt": "Count", "States": {
        "Count": { "Type": "Pass", "Parameters": { "all.$": "States.ArrayRange(0, 200, 1)" }, "Next": "Each" },
        "Each": { "Type": "Map", "ItemsPath": "$.all", "End": true, "ItemProcessor": {
            "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
            "StartAt": "Which", "States": {
                "Which": { "Type": "Choice", "Default": "Skip", "Choices": [{ "Variable": "$", "NumericEquals": 0, "Next": "Ask" }] },
                "Skip": { "Type": "Succeed" },
                "Ask": {
                    "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "TimeoutSeconds": 600, "End": true,
                    "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "Next": "Name" }]
                },
                "Name": { "Type": "Pass", "Result": "first", "Next": "Undo" },
                "Undo": { "Type": "Task", "Resource": "show", "End": true }
            }
        }}
    }};
}
