//! The five commonest forms of JSONata in public workflows, each evaluated on the order.

use serde_json::{Value, json};

use crate::Workload;
use crate::workload::order;

/// Each workload, with its expression as it is written outside a workflow.
pub const ALL: [(Workload, &str); 5] = [
    (PATH, "shipping.address.city"),
    (
        CONDITION,
        "customer.tier = 'gold' ? shipping.method : 'standard'",
    ),
    (COMPARISON, "total > 100"),
    (CONCATENATION, "customer.name & ' <' & customer.email & '>'"),
    (
        OBJECT,
        "{'id': orderId, 'email': customer.email, 'total': total}",
    ),
];

/// Reads a nested member.
pub const PATH: Workload = on_order("path", |_| json!("Springfield"));

/// Joins four strings.
pub const CONCATENATION: Workload = on_order("concatenation", |_| {
    json!("Maria Example <maria.example@example.com>")
});

/// Chooses between two values.
pub const CONDITION: Workload = on_order("condition", |_| json!("express"));

/// Compares a number with a constant.
pub const COMPARISON: Workload = on_order("comparison", |_| json!(true));

/// Builds an object of three members.
pub const OBJECT: Workload = on_order(
    "object",
    |_| json!({"id": "ord-2041-000731", "email": "maria.example@example.com", "total": 230.75}),
);

/// Gives a constant: what a workflow costs around its expression.
pub const CONSTANT: Workload = on_order("constant", |_| json!(0));

const fn on_order(name: &'static str, output: fn(usize) -> Value) -> Workload {
    Workload::new(name, 0, order, output)
}
