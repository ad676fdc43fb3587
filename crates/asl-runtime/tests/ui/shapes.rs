use asl_runtime::{Shape, asl};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Shape)]
struct Order {
    id: u64,
    note: String,
}

#[derive(Deserialize, Shape)]
struct Payment {
    id: u64,
    cents: u64,
}

#[derive(Serialize, Deserialize, Shape)]
struct Receipt {
    number: u64,
}

asl! {
    mod order = r#"{
        "StartAt": "Omits",
        "States": {
            "Omits": { "Type": "Task", "Resource": "charge", "Parameters": { "id.$": "$.di" }, "ResultPath": null, "Next": "Waits" },
            "Waits": { "Type": "Wait", "TimestampPath": "$.id", "Next": "Mistypes" },
            "Mistypes": { "Type": "Task", "Resource": "charge", "Parameters": { "id": 1, "cents.$": "$.note" }, "Next": "Overwritten" },
            "Overwritten": {
                "Type": "Task", "Resource": "charge", "Parameters": { "id.$": "$.id", "cents": 1 },
                "Catch": [{ "ErrorEquals": ["Declined"], "Next": "Done" }], "Next": "Done"
            },
            "Done": { "Type": "Succeed" }
        }
    }"#;
    type Input = Order;
    type Output = Receipt;
    fn charge(Payment) -> Receipt;
}

asl! {
    mod guarded = { "StartAt": "Paid?", "States": {
        "Paid?": {
            "Type": "Choice", "Default": "Unpaid",
            "Choices": [{ "Variable": "$.receipt", "IsPresent": true, "Next": "Paid" }]
        },
        "Paid": { "Type": "Pass", "InputPath": "$.cents", "End": true },
        "Unpaid": { "Type": "Pass", "InputPath": "$.notes", "End": true }
    } };
    type Input = Order;
}

fn main() {}
