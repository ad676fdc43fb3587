use asl_runtime::{Shape, asl};

asl! {
    mod pay = { "StartAt": "Charge", "States": { "Charge": {
        "Type": "Task", "Resource": "charge", "InputPath": "$.cent",
        "Retry": [{ "ErrorEquals": ["Busy"] }], "End": true
    } } };
    type Input = Order;
    fn charge(u64) -> String;
}

#[derive(serde::Serialize, Shape)]
struct Order {
    id: u64,
    cents: u64,
}

fn main() {}
