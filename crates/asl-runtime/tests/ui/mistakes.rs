use asl_runtime::{ErrorNames, Shape, asl};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Shape)]
struct Order {
    tier: Tier,
    customer: Customer,
    email: Option<String>,
    coupon: String,
}

#[derive(Serialize, Shape)]
#[serde(rename_all = "lowercase")]
enum Tier {
    Gold,
    Silver,
}

#[derive(Serialize)]
struct Customer {
    card: String,
}

#[derive(Deserialize, Shape)]
struct Payment {
    card: String,
    email: String,
    coupon: Option<String>,
}

#[derive(ErrorNames)]
enum ChargeError {
    CardDeclined,
    GatewayBusy,
}

asl! {
    mod warned = "../../../tmp/mistakes.asl.json";
    type Input = Order;
    #[errors(ChargeError)]
    fn charge(Payment);
}

asl! {
    #[asl(typed, warn(ignored_member))]
    mod inline = { "StartAt": "Gold?", "States": {
        "Gold?": { "Type": "Choice", "Choices": [{ "Variable": "$.tier", "StringMatches": "plat*", "Next": "Charge" }] },
        "Charge": {
            "Type": "Task", "Resource": "charge", "End": true,
            "Parameters": { "card": "", "email": "", "Coupon": "" },
            "Retry": [{ "ErrorEquals": ["Timeout"] }]
        }
    } };
    type Input = Order;
    #[errors(ChargeError)]
    fn charge(Payment);
}

#[derive(Deserialize, Shape)]
struct Borrowed<'a> {
    email: &'a str,
    coupon: Option<&'a str>,
}

asl! {
    #[asl(typed)]
    mod borrowing = { "StartAt": "Charge", "States": {
        "Charge": {
            "Type": "Task", "Resource": "charge", "ResultPath": null, "Next": "Ship",
            "Parameters": { "email.$": "$.email", "coupn.$": "$.coupon" }
        },
        "Ship": { "Type": "Task", "Resource": "ship", "Parameters": { "crad": "", "email": "" }, "End": true }
    } };
    type Input = Order;
    fn charge(Borrowed<'_>);
    fn ship(&Payment);
}

fn main() {}
