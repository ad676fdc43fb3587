asl_runtime::asl! {
    mod order = {
        "StartAt": "Charge",
        "States": { "Charge": { "Type": "Task", "Resource": "charge", "End": true } }
    };
}

struct Shop;

impl order::Tasks for Shop {}

fn main() {}
