//! The types and the handlers' logic that the compiled workflows share with the code over structs.

#![expect(missing_docs, reason = "the names are those of the definitions")]

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[expect(dead_code, reason = "a real handler would be given every field")]
pub struct Item {
    sku: String,
    name: String,
    qty: u32,
    price: f64,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "a real handler would be given every field")]
pub struct Address {
    line1: String,
    line2: String,
    city: String,
    region: String,
    postcode: String,
    country: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub valid: bool,
    pub risk_score: u32,
    checked_by: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub charge_id: String,
    status: &'static str,
}

#[derive(Serialize)]
pub struct Reservation {
    pub reserved: usize,
    warehouse: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parcel {
    pub tracking_id: String,
    eta_days: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Count {
    pub n: i64,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Line {
    id: u64,
    qty: u64,
}

#[derive(Serialize)]
pub struct Priced {
    id: u64,
    cost: u64,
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
