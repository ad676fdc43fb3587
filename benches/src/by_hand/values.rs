//! By hand, over `serde_json::Value`. Large parts are moved, never copied.

use crate::workload::{CARRY, COUNTER, FANOUT, FORK, ORDER};
use crate::{Case, Result, handlers};
use serde_json::{Value, json};

use super::{call, count_up, modes, persist};

const MISFIT: &str = "the data has the wrong shape";

pub fn cases() -> [[Case; 2]; 5] {
    [
        modes(ORDER, "values", order),
        modes(COUNTER, "values", async |input| counter(input)),
        modes(FANOUT, "values", fanout),
        modes(CARRY, "values", carry),
        modes(FORK, "values", fork),
    ]
}

/// Unlike `json!`, this moves its values.
fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    let mut object = serde_json::Map::new();
    for (key, value) in members {
        object.insert(key.into(), value);
    }
    object.into()
}

async fn task(handler: fn(&Value) -> Option<Value>, request: Value) -> Result<Value> {
    Ok(persist(|| handler(&request)).await?.ok_or(MISFIT)?)
}

async fn order(mut order: Value) -> Result<Value> {
    let id = order["orderId"].take();
    let request = object([
        ("orderId", id.clone()),
        ("customerId", order["customer"]["id"].take()),
        ("total", order["total"].clone()),
    ]);
    let verdict = task(handlers::validate, request).await?;
    if !(verdict["valid"] == true && verdict["riskScore"].as_f64().ok_or(MISFIT)? < 50.0) {
        return Err("the order did not pass validation".into());
    }
    let request = object([
        ("orderId", id.clone()),
        ("amount", order["total"].take()),
        ("currency", order["payment"]["currency"].take()),
        ("token", order["payment"]["token"].take()),
    ]);
    let mut receipt = task(handlers::charge, request).await?;
    let basket = object([("orderId", id.clone()), ("items", order["items"].take())]);
    let shipment = object([
        ("orderId", id.clone()),
        ("address", order["shipping"]["address"].take()),
        ("method", order["shipping"]["method"].take()),
    ]);
    let (mut reservation, mut parcel) = tokio::try_join!(
        task(handlers::reserve, basket),
        task(handlers::ship, shipment),
    )?;
    let customer = &mut order["customer"];
    if customer["tier"] == "gold" {
        customer["points"] = 100.into();
    }
    Ok(object([
        ("orderId", id),
        ("status", "confirmed".into()),
        ("chargeId", receipt["chargeId"].take()),
        ("reserved", reservation["reserved"].take()),
        ("tracking", parcel["trackingId"].take()),
        ("email", customer["email"].take()),
        ("points", customer["points"].take()),
    ]))
}

fn counter(mut input: Value) -> Result<Value> {
    let field = |key| -> Result<i32> { Ok(input[key].as_i64().ok_or(MISFIT)?.try_into()?) };
    let i = count_up(field("i")?, field("limit")?)?;
    input["i"] = i.into();
    Ok(input)
}

async fn fanout(mut batch: Value) -> Result<Value> {
    let Value::Array(items) = batch["items"].take() else {
        return Err(MISFIT.into());
    };
    let id = &batch["batchId"];
    let mut priced = Vec::with_capacity(items.len());
    for (index, item) in items.into_iter().enumerate() {
        let request = object([
            ("batch", id.clone()),
            ("index", index.into()),
            ("item", item),
        ]);
        priced.push(call(|| handlers::price(&request)).await.ok_or(MISFIT)?);
    }
    Ok(priced.into())
}

async fn inc(n: &Value) -> Result<Value> {
    let request = object([("n", n.clone())]);
    Ok(call(|| handlers::inc(&request)).await.ok_or(MISFIT)?)
}

async fn carry(mut document: Value) -> Result<Value> {
    let work = document["work"].as_object_mut().ok_or(MISFIT)?;
    let mut n = work.get("s0").ok_or(MISFIT)?["n"].clone();
    for step in (2..=20).step_by(2) {
        let count = inc(&n).await?;
        n = count["n"].clone();
        work.insert(format!("s{}", step - 1), count);
        work.insert(format!("s{step}"), json!({"n": n, "step": step}));
    }
    Ok(document)
}

async fn fork(mut document: Value) -> Result<Value> {
    let fields = &document["fields"];
    let results: [Value; 8] = tokio::try_join!(
        inc(&fields["f0"]),
        inc(&fields["f1"]),
        inc(&fields["f2"]),
        inc(&fields["f3"]),
        inc(&fields["f4"]),
        inc(&fields["f5"]),
        inc(&fields["f6"]),
        inc(&fields["f7"]),
    )?
    .into();
    document["results"] = Vec::from(results).into();
    Ok(document)
}
