//! The types and the handlers' logic that the compiled workflows share with the code over structs.

#![expect(missing_docs, reason = "the names are those of the definitions")]

use asl_runtime::Shape;
use serde::{Deserialize, Serialize};

/// Structs whose members JSON writes in camel case, with these derives beside `Shape`.
macro_rules! structs {
    ($derives:tt $($name:ident $(<$life:lifetime>)? { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive$derives]
        #[derive(Shape)]
        #[serde(rename_all = "camelCase")]
        pub struct $name $(<$life>)? { $(pub $field: $type),* }
    )*};
}

structs! { (Clone, Serialize, Deserialize)
    Order { order_id: String, customer: Customer, items: Vec<Item>, shipping: Shipping, payment: Card, total: f64 }
    Customer { id: String, email: String, tier: String, points: u32 }
    Item { sku: String, name: String, qty: u32, price: f64 }
    Shipping { method: String, address: Address }
    Address { line1: String, line2: String, city: String, region: String, postcode: String, country: String }
    Card { token: String, currency: String }
    Summary { order_id: String, status: String, charge_id: String, reserved: usize, tracking: String, email: String, points: u32 }
    Batch { batch_id: String, items: Vec<Line> }
    Export { name: String, parts: u32 }
    Report { name: String, job_id: String }
}

structs! { (Clone, Copy, Serialize, Deserialize)
    Count { n: i64 }
    Counter { i: i32, limit: i32 }
    Line { id: u64, qty: u64 }
    Priced { id: u64, cost: u64 }
}

structs! { (Serialize)
    Verdict { valid: bool, risk_score: u32, checked_by: &'static str }
    Receipt { charge_id: String, status: &'static str }
    Reservation { reserved: usize, warehouse: &'static str }
    Parcel { tracking_id: String, eta_days: u32 }
    Job { job_id: String, status: Status, left: u32 }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Shape)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Running,
    Succeeded,
    Failed,
}

/// Arguments that own their data.
pub mod owned {
    use super::{Address, Deserialize, Item, Line, Shape};

    structs! { (Deserialize)
        Check { order_id: String, customer_id: String, total: f64 }
        Payment { order_id: String, amount: f64, currency: String, token: String }
        Basket { order_id: String, items: Vec<Item> }
        Shipment { order_id: String, address: Address, method: String }
        Quote { batch: String, index: usize, item: Line }
        Submission { name: String, parts: u32 }
        Query { job_id: String, left: u32 }
    }
}

/// The same, borrowed.
pub mod borrowed {
    use std::borrow::Cow;

    use super::{Address, Deserialize, Item, Line, Shape};

    structs! { (Deserialize)
        Check<'a> { order_id: Cow<'a, str>, customer_id: Cow<'a, str>, total: f64 }
        Payment<'a> { order_id: Cow<'a, str>, amount: f64, currency: Cow<'a, str>, token: Cow<'a, str> }
        Basket<'a> { order_id: Cow<'a, str>, items: Cow<'a, [Item]> }
        Shipment<'a> { order_id: Cow<'a, str>, address: Cow<'a, Address>, method: Cow<'a, str> }
        Quote<'a> { batch: Cow<'a, str>, index: usize, item: Line }
        Submission<'a> { name: Cow<'a, str>, parts: u32 }
        Query<'a> { job_id: Cow<'a, str>, left: u32 }
    }
}

#[inline]
pub fn validate(_order: &str, _customer: &str, total: f64) -> Verdict {
    Verdict {
        valid: total > 0.0,
        risk_score: 12,
        checked_by: "rules-v1",
    }
}

#[inline]
pub fn charge(order: &str, _amount: f64, _currency: &str, _token: &str) -> Receipt {
    Receipt {
        charge_id: ["ch-", order].concat(),
        status: "captured",
    }
}

#[inline]
pub fn reserve(_order: &str, items: &[Item]) -> Reservation {
    Reservation {
        reserved: items.len(),
        warehouse: "east-1",
    }
}

#[inline]
pub fn ship(order: &str, _address: &Address, _method: &str) -> Parcel {
    Parcel {
        tracking_id: ["tr-", order].concat(),
        eta_days: 2,
    }
}

#[inline]
pub fn inc(count: Count) -> Count {
    Count { n: count.n + 1 }
}

#[inline]
pub fn price(_batch: &str, _index: usize, line: Line) -> Priced {
    Priced {
        id: line.id,
        cost: line.qty * 3,
    }
}

#[inline]
pub fn submit(name: &str, parts: u32) -> Job {
    Job {
        job_id: ["job-", name].concat(),
        status: Status::Running,
        left: parts,
    }
}

/// One part of the job is done between two polls.
#[inline]
pub fn poll(job_id: &str, left: u32) -> Job {
    Job {
        job_id: job_id.to_owned(),
        status: match left {
            0 => Status::Failed,
            1 => Status::Succeeded,
            _ => Status::Running,
        },
        left: left.saturating_sub(1),
    }
}
