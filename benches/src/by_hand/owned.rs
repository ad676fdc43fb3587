//! By hand, over structs, with the owned arguments that a handler may declare.

use std::hint::black_box;

use super::{call, modes, persist};
use crate::shop::owned::{Basket, Check, Payment, Query, Quote, Shipment, Submission};
use crate::shop::{self, Batch, Export, Order, Priced, Report, Status, Summary};
use crate::workload::{FANOUT, ORDER, POLL};
use crate::{Case, Result};

pub fn cases() -> [[Case; 2]; 3] {
    [
        modes(ORDER, "owned", order),
        modes(FANOUT, "owned", fanout),
        modes(POLL, "owned", poll),
    ]
}

/// The optimiser has to build all of the argument.
#[expect(clippy::needless_pass_by_value, reason = "a handler owns its argument")]
fn with<A, T>(argument: A, handler: impl FnOnce(&A) -> T) -> T {
    black_box(&argument);
    handler(&argument)
}

async fn order(mut order: Order) -> Result<Summary> {
    let (id, total) = (|| order.order_id.clone(), order.total);
    let verdict = persist(|| {
        let check = Check {
            order_id: id(),
            customer_id: order.customer.id.clone(),
            total,
        };
        with(check, |it| {
            shop::validate(&it.order_id, &it.customer_id, it.total)
        })
    })
    .await?;
    if !(verdict.valid && verdict.risk_score < 50) {
        return Err("the order did not pass validation".into());
    }
    let receipt = persist(|| {
        let (currency, token) = (order.payment.currency.clone(), order.payment.token.clone());
        let payment = Payment {
            order_id: id(),
            amount: total,
            currency,
            token,
        };
        with(payment, |it| {
            shop::charge(&it.order_id, it.amount, &it.currency, &it.token)
        })
    })
    .await?;
    let reserve = persist(|| {
        let basket = Basket {
            order_id: id(),
            items: order.items.clone(),
        };
        with(basket, |it| shop::reserve(&it.order_id, &it.items))
    });
    let ship = persist(|| {
        let (address, method) = (
            order.shipping.address.clone(),
            order.shipping.method.clone(),
        );
        let shipment = Shipment {
            order_id: id(),
            address,
            method,
        };
        with(shipment, |it| {
            shop::ship(&it.order_id, &it.address, &it.method)
        })
    });
    let (reservation, parcel) = tokio::try_join!(reserve, ship)?;
    if order.customer.tier == "gold" {
        order.customer.points = 100;
    }
    Ok(Summary {
        order_id: order.order_id,
        status: "confirmed".to_owned(),
        charge_id: receipt.charge_id,
        reserved: reservation.reserved,
        tracking: parcel.tracking_id,
        email: order.customer.email,
        points: order.customer.points,
    })
}

async fn fanout(batch: Batch) -> Result<Vec<Priced>> {
    let mut priced = Vec::with_capacity(batch.items.len());
    for (index, item) in batch.items.into_iter().enumerate() {
        let quote = Quote {
            batch: batch.batch_id.clone(),
            index,
            item,
        };
        priced.push(call(|| with(quote, |it| shop::price(&it.batch, it.index, it.item))).await);
    }
    Ok(priced)
}

async fn poll(Export { name, parts }: Export) -> Result<Report> {
    let submission = || Submission {
        name: name.clone(),
        parts,
    };
    let mut job = persist(|| with(submission(), |it| shop::submit(&it.name, it.parts))).await?;
    loop {
        let query = || Query {
            job_id: job.job_id.clone(),
            left: job.left,
        };
        job = persist(|| with(query(), |it| shop::poll(&it.job_id, it.left))).await?;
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
