//! The handlers over `serde_json::Value`, for the implementations that have no other types.

use serde_json::{Value, json};

/// Passes any order that costs something.
pub fn validate(request: &Value) -> Option<Value> {
    let valid = request["total"].as_f64()? > 0.0;
    Some(json!({"valid": valid, "riskScore": 12, "checkedBy": "rules-v1"}))
}

/// Captures the payment.
pub fn charge(request: &Value) -> Option<Value> {
    let id = ["ch-", request["orderId"].as_str()?].concat();
    Some(json!({"chargeId": id, "status": "captured"}))
}

/// Reserves every item.
pub fn reserve(request: &Value) -> Option<Value> {
    Some(json!({"reserved": request["items"].as_array()?.len(), "warehouse": "east-1"}))
}

/// Books the parcel.
pub fn ship(request: &Value) -> Option<Value> {
    let id = ["tr-", request["orderId"].as_str()?].concat();
    Some(json!({"trackingId": id, "etaDays": 2}))
}

/// Adds one.
pub fn inc(request: &Value) -> Option<Value> {
    Some(json!({"n": request["n"].as_i64()? + 1}))
}

/// Prices one line.
pub fn price(request: &Value) -> Option<Value> {
    let item = &request["item"];
    Some(json!({"id": item["id"], "cost": item["qty"].as_i64()? * 3}))
}
