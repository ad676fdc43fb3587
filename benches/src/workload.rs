//! The inputs, and the outputs that every implementation must give for them.

use serde_json::{Value, json};

/// An input and its right output, both made from a size.
#[derive(Clone, Copy)]
pub struct Workload {
    /// What reports call it.
    pub name: &'static str,
    size: usize,
    input: fn(usize) -> String,
    output: fn(usize) -> Value,
}

impl Workload {
    /// A workload whose input and output are made from `size`.
    pub const fn new(
        name: &'static str,
        size: usize,
        input: fn(usize) -> String,
        output: fn(usize) -> Value,
    ) -> Self {
        Self {
            name,
            size,
            input,
            output,
        }
    }

    /// The same work under another name, at another size.
    #[must_use]
    pub const fn resized(self, name: &'static str, size: usize) -> Self {
        Self { name, size, ..self }
    }

    /// Compact JSON text.
    pub fn input(&self) -> String {
        (self.input)(self.size)
    }

    /// What a run must give.
    pub fn output(&self) -> Value {
        (self.output)(self.size)
    }
}

/// Twelve states over 1 KB: four Tasks, two Choices and a Parallel.
pub const ORDER: Workload = Workload::new("order", 0, order, summary);

/// The same flow in JSONata, with variables.
pub const ORDER_JSONATA: Workload = ORDER.resized("order_jsonata", 0);

/// A loop of a Choice and a Pass.
pub const COUNTER: Workload = Workload::new(
    "counter",
    1000,
    |turns| format!(r#"{{"i":0,"limit":{turns}}}"#),
    |turns| json!({"i": turns, "limit": turns}),
);

/// A Map with one Task.
pub const FANOUT: Workload = Workload::new("fanout", 10_000, batch, priced);

/// As many items as AWS's limit on events has room for.
pub const FANOUT_ON_AWS: Workload = FANOUT.resized("fanout_3000", 3000);

/// A job that is polled twenty times.
pub const POLL: Workload = Workload::new(
    "poll",
    20,
    |parts| format!(r#"{{"name":"monthly-export-2041-07","parts":{parts}}}"#),
    |_| json!({"name": "monthly-export-2041-07", "jobId": "job-monthly-export-2041-07"}),
);

/// Twenty small writes to a 200 KB document.
pub const CARRY: Workload = Workload::new("carry", 1700, carry, carried);

/// Eight branches that each read one field of a 200 KB document.
pub const FORK: Workload = Workload::new("fork", 1700, fork, joined);

/// The text of an order.
pub fn order(_: usize) -> String {
    include_str!("../workloads/order.input.json").into()
}

/// An array of `count` items, as text.
pub fn array(count: usize, item: impl Fn(usize) -> String) -> String {
    format!("[{}]", (0..count).map(item).collect::<Vec<_>>().join(","))
}

/// A value from text that is known to be JSON.
#[expect(clippy::missing_panics_doc, reason = "workloads write their own text")]
pub fn parse(text: &str) -> Value {
    serde_json::from_str(text).expect("a workload is JSON")
}

fn summary(_: usize) -> Value {
    json!({
        "orderId": "ord-2041-000731",
        "status": "confirmed",
        "chargeId": "ch-ord-2041-000731",
        "reserved": 6,
        "tracking": "tr-ord-2041-000731",
        "email": "maria.example@example.com",
        "points": 100,
    })
}

fn batch(items: usize) -> String {
    let items = array(items, |id| format!(r#"{{"id":{id},"qty":{}}}"#, id % 9 + 1));
    format!(r#"{{"batchId":"b-1","items":{items}}}"#)
}

fn priced(items: usize) -> Value {
    (0..items)
        .map(|id| json!({"id": id, "cost": (id % 9 + 1) * 3}))
        .collect()
}

fn records(count: usize) -> String {
    array(count, |id| {
        let names = format!(r#""sku":"SKU-{id:06}","name":"Catalogue item number {id}""#);
        let (price, active) = (id % 100, id % 2 == 0);
        format!(
            r#"{{"id":{id},{names},"price":{price}.5,"tags":["stock","retail"],"active":{active}}}"#
        )
    })
}

fn carry(count: usize) -> String {
    let records = records(count);
    format!(r#"{{"work":{{"s0":{{"n":0}}}},"records":{records}}}"#)
}

fn carried(count: usize) -> Value {
    let mut document = parse(&carry(count));
    for n in 1..=10 {
        document["work"][format!("s{}", 2 * n - 1)] = json!({"n": n});
        document["work"][format!("s{}", 2 * n)] = json!({"n": n, "step": 2 * n});
    }
    document
}

fn fork(count: usize) -> String {
    let fields = r#"{"f0":0,"f1":1,"f2":2,"f3":3,"f4":4,"f5":5,"f6":6,"f7":7}"#;
    format!(r#"{{"fields":{fields},"records":{}}}"#, records(count))
}

fn joined(count: usize) -> Value {
    let mut document = parse(&fork(count));
    document["results"] = (1..=8).map(|n| json!({"n": n})).collect();
    document
}
