//! Five JSONata expressions, each evaluated on the order.

use serde_json::{Value, json};

use crate::Workload;
use crate::workload::order;

/// Each workload, with its expression as it is written outside a workflow.
pub const ALL: [(Workload, &str); 5] = [
    (PATH, "shipping.address.city"),
    (CONCATENATION, "customer.name & ' <' & customer.email & '>'"),
    (FILTER, "items[qty > 1].sku"),
    (
        MERGE,
        "$merge([payment, {'currency': 'EUR', 'total': total}])",
    ),
    (COUNT, "$count(items)"),
];

/// Reads a nested member.
pub const PATH: Workload = on_order("path", |_| json!("Springfield"));

/// Joins four strings.
pub const CONCATENATION: Workload = on_order("concatenation", |_| {
    json!("Maria Example <maria.example@example.com>")
});

/// Picks three of six items.
pub const FILTER: Workload = on_order("filter", |_| json!(["MS-2210", "CB-0007", "CL-0101"]));

/// Merges two small objects.
pub const MERGE: Workload = on_order(
    "merge",
    |_| json!({"token": "tok-example-4f9a1c77d2e0", "currency": "EUR", "total": 230.75}),
);

/// Counts the items.
pub const COUNT: Workload = on_order("count", |_| json!(6));

/// Gives a constant: what a workflow costs around its expression.
pub const CONSTANT: Workload = on_order("constant", |_| json!(0));

const fn on_order(name: &'static str, output: fn(usize) -> Value) -> Workload {
    Workload::new(name, 0, order, output)
}
