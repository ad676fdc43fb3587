//! The workloads on the driver, from JSON to JSON, with handlers on declared types.

use asl_benches::workload::{CARRY, COUNTER, FANOUT, FORK, ORDER, ORDER_JSONATA};
use asl_benches::{Case, Result, Workload};
use asl_runtime::{HandledBy, Limits, TaskContext, TaskError, Value, Workflow, asl};

use asl_benches::shop::owned::{Basket, Check, Payment, Quote, Shipment};
use asl_benches::shop::{self, Count, Parcel, Priced, Receipt, Reservation, Verdict};

pub fn cases() -> Result<Vec<Case>> {
    let all = [
        modes::<order::Machine>(ORDER)?,
        modes::<order_jsonata::Machine>(ORDER_JSONATA)?,
        modes::<counter::Machine>(COUNTER)?,
        modes::<fanout::Machine>(FANOUT)?,
        modes::<carry::Machine>(CARRY)?,
        modes::<fork::Machine>(FORK)?,
    ];
    Ok(all.into_iter().flatten().collect())
}

/// Runs `workflow` from bytes.
pub fn from_bytes<M, H>(workload: Workload, name: &str, workflow: Workflow<M, H>) -> Case
where
    M: HandledBy<H, Data = ()>,
    H: Send + Sync + 'static,
{
    Case::bytes(workload, name, async move |text| {
        Ok(workflow.run_json(text).await?)
    })
}

/// Runs `workflow` on a value.
fn from_value<M, H>(workload: Workload, name: &str, workflow: Workflow<M, H>) -> Case
where
    M: HandledBy<H, Input = Value, Output = Value, Data = ()>,
    H: Send + Sync + 'static,
{
    Case::parsed(
        workload,
        name,
        |text| Ok(text.parse()?),
        async move |input| Ok(workflow.run(input).await?),
        |output| Ok(output.to_string()),
    )
}

fn modes<M>(workload: Workload) -> Result<[Case; 3]>
where
    M: HandledBy<Shop, Input = Value, Output = Value, Data = ()>,
{
    let workflow = Workflow::<M, _>::builder(Shop).build()?;
    let limits = Limits::default().payload_bytes(256 << 10);
    let limited = Workflow::<M, _>::builder(Shop).limits(limits).build()?;
    Ok([
        from_bytes(workload, "compiled", workflow.clone()),
        from_bytes(workload, "limited", limited),
        from_value(workload, "compiled", workflow),
    ])
}

pub struct Shop;

pub type Reply<T> = std::result::Result<T, TaskError>;

/// Declares a module for an order flow. There is one for each query language.
macro_rules! order_flow {
    ($module:ident = $file:literal) => {
        asl! {
            mod $module = $file;
            fn validate(Check) -> Verdict;
            fn charge(Payment) -> Receipt;
            fn reserve(Basket) -> Reservation;
            fn ship(Shipment) -> Parcel;
        }

        impl $module::Tasks for Shop {
            async fn validate(&self, it: Check, _: TaskContext<'_>) -> Reply<Verdict> {
                Ok(shop::validate(&it.order_id, &it.customer_id, it.total))
            }

            async fn charge(&self, it: Payment, _: TaskContext<'_>) -> Reply<Receipt> {
                Ok(shop::charge(
                    &it.order_id,
                    it.amount,
                    &it.currency,
                    &it.token,
                ))
            }

            async fn reserve(&self, it: Basket, _: TaskContext<'_>) -> Reply<Reservation> {
                Ok(shop::reserve(&it.order_id, &it.items))
            }

            async fn ship(&self, it: Shipment, _: TaskContext<'_>) -> Reply<Parcel> {
                Ok(shop::ship(&it.order_id, &it.address, &it.method))
            }
        }
    };
}

order_flow!(order = "workloads/order.asl.json");
order_flow!(order_jsonata = "workloads/order_jsonata.asl.json");

asl! {
    pub mod counter = "workloads/counter.asl.json";
}

asl! {
    pub mod fanout = "workloads/fanout.asl.json";
    fn price(Quote) -> Priced;
}

asl! {
    mod carry = "workloads/carry.asl.json";
    fn inc(Count) -> Count;
}

asl! {
    mod fork = "workloads/fork.asl.json";
    fn inc(Count) -> Count;
}

impl counter::Tasks for Shop {}

impl fanout::Tasks for Shop {
    async fn price(&self, quote: Quote, _: TaskContext<'_>) -> Reply<Priced> {
        Ok(shop::price(&quote.batch, quote.index, quote.item))
    }
}

impl carry::Tasks for Shop {
    async fn inc(&self, count: Count, _: TaskContext<'_>) -> Reply<Count> {
        Ok(shop::inc(count))
    }
}

impl fork::Tasks for Shop {
    async fn inc(&self, count: Count, _: TaskContext<'_>) -> Reply<Count> {
        Ok(shop::inc(count))
    }
}
