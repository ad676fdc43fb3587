//! Definitions for what only SWF has.

use asl_runtime::asl;

asl! {
    pub mod napping = { "StartAt": "Nap", "States": { "Nap": { "Type": "Wait", "SecondsPath": "$", "End": true } } };
}

asl! {
    pub mod dormitory = { "StartAt": "Each", "States": {
        "Each": { "Type": "Map", "End": true, "ItemProcessor": {
            "StartAt": "Nap", "States": { "Nap": { "Type": "Wait", "SecondsPath": "$", "End": true } }
        }}
    }};
}

asl! {
    pub mod function = { "StartAt": "Call", "States": {
        "Call": { "Type": "Task", "Resource": "arn:aws:lambda:us-east-1:123456789012:function:charge", "TimeoutSeconds": 30, "End": true }
    }};
}

asl! {
    pub mod approver = { "StartAt": "Approve", "States": {
        "Approve": {
            "Type": "Task", "Resource": "arn:aws:states:::aws-sdk:sfn:sendTaskSuccess",
            "Parameters": { "TaskToken.$": "$", "Output": "[7]" }, "End": true
        }
    }};
}
