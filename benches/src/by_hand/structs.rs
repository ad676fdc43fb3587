//! By hand, over structs.

use crate::workload::{CARRY, COUNTER, FANOUT, FORK, ORDER, POLL};
use crate::{Case, Result};
use serde::{Deserialize, Serialize};

use super::{call, count_up, modes, persist};
use crate::shop::{self, Batch, Count, Counter, Export, Order, Priced, Report, Status, Summary};

pub fn cases() -> [[Case; 2]; 6] {
    [
        modes(ORDER, "structs", order),
        modes(COUNTER, "structs", async |Counter { i, limit }| {
            count_up(i, limit).map(|i| Counter { i, limit })
        }),
        modes(FANOUT, "structs", fanout),
        modes(POLL, "structs", poll),
        modes(CARRY, "structs", carry),
        modes(FORK, "structs", fork),
    ]
}

async fn order(order: Order) -> Result<Summary> {
    let Order {
        order_id: id,
        mut customer,
        items,
        shipping,
        payment,
        total,
    } = order;
    let verdict = persist(|| shop::validate(&id, &customer.id, total)).await?;
    if !(verdict.valid && verdict.risk_score < 50) {
        return Err("the order did not pass validation".into());
    }
    let receipt = persist(|| shop::charge(&id, total, &payment.currency, &payment.token)).await?;
    let (reservation, parcel) = tokio::try_join!(
        persist(|| shop::reserve(&id, &items)),
        persist(|| shop::ship(&id, &shipping.address, &shipping.method)),
    )?;
    if customer.tier == "gold" {
        customer.points = 100;
    }
    Ok(Summary {
        order_id: id,
        status: "confirmed".to_owned(),
        charge_id: receipt.charge_id,
        reserved: reservation.reserved,
        tracking: parcel.tracking_id,
        email: customer.email,
        points: customer.points,
    })
}

async fn fanout(batch: Batch) -> Result<Vec<Priced>> {
    let mut priced = Vec::with_capacity(batch.items.len());
    for (index, line) in batch.items.into_iter().enumerate() {
        priced.push(call(|| shop::price(&batch.batch_id, index, line)).await);
    }
    Ok(priced)
}

async fn poll(Export { name, parts }: Export) -> Result<Report> {
    let mut job = persist(|| shop::submit(&name, parts)).await?;
    loop {
        job = persist(|| shop::poll(&job.job_id, job.left)).await?;
        match job.status {
            Status::Succeeded => {
                return Ok(Report {
                    name,
                    job_id: job.job_id,
                });
            }
            Status::Failed => return Err("the job failed".into()),
            Status::Running => {}
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    id: u64,
    sku: String,
    name: String,
    price: f64,
    tags: Vec<String>,
    active: bool,
}

#[derive(Serialize, Deserialize)]
struct Carried<W> {
    work: W,
    records: Vec<Record>,
}

#[derive(Deserialize)]
struct Begun {
    s0: Count,
}

/// `s0`, then what each pair of a Task and a Pass wrote.
struct Finished(Count, [(Count, Step); 10]);

#[derive(Clone, Copy, Serialize)]
struct Step {
    n: i64,
    step: usize,
}

const KEYS: [[&str; 2]; 10] = [
    ["s1", "s2"],
    ["s3", "s4"],
    ["s5", "s6"],
    ["s7", "s8"],
    ["s9", "s10"],
    ["s11", "s12"],
    ["s13", "s14"],
    ["s15", "s16"],
    ["s17", "s18"],
    ["s19", "s20"],
];

impl Serialize for Finished {
    fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;

        let mut map = to.serialize_map(Some(21))?;
        map.serialize_entry("s0", &self.0)?;
        for ((count, step), [task, pass]) in self.1.iter().zip(KEYS) {
            map.serialize_entry(task, count)?;
            map.serialize_entry(pass, step)?;
        }
        map.end()
    }
}

crate::text::inputs!(Carried<Begun> => Carried<Finished>, Forked => Forked);

async fn carry(document: Carried<Begun>) -> Result<Carried<Finished>> {
    let mut count = document.work.s0;
    let mut pairs = [(count, Step { n: 0, step: 0 }); 10];
    for (index, pair) in pairs.iter_mut().enumerate() {
        count = call(|| shop::inc(count)).await;
        let step = 2 * index + 2;
        *pair = (count, Step { n: count.n, step });
    }
    Ok(Carried {
        work: Finished(document.work.s0, pairs),
        records: document.records,
    })
}

#[derive(Serialize, Deserialize)]
struct Forked {
    fields: Fields,
    records: Vec<Record>,
    #[serde(skip_deserializing)]
    results: Option<[Count; 8]>,
}

#[derive(Serialize, Deserialize)]
struct Fields {
    f0: i64,
    f1: i64,
    f2: i64,
    f3: i64,
    f4: i64,
    f5: i64,
    f6: i64,
    f7: i64,
}

async fn fork(mut document: Forked) -> Result<Forked> {
    let inc = |n| call(move || shop::inc(Count { n }));
    let fields = &document.fields;
    let results = tokio::join!(
        inc(fields.f0),
        inc(fields.f1),
        inc(fields.f2),
        inc(fields.f3),
        inc(fields.f4),
        inc(fields.f5),
        inc(fields.f6),
        inc(fields.f7),
    );
    document.results = Some(results.into());
    Ok(document)
}
