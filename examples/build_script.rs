//! Steps through the JSONata version of the order workflow, which `build.rs` compiles.

use asl_examples::shop::{
    Item, Order, Parcel, Payment, Receipt, Reservation, Shipment, Shop, Summary, order,
};
use asl_runtime::{TaskContext, TaskError};

asl_runtime::include_asl!("order_jsonata");

/// The two versions have the same Tasks, so this one's handlers call the other's.
impl order_jsonata::Tasks for Shop {
    async fn charge(&self, payment: Payment, cx: TaskContext<'_>) -> Result<Receipt, TaskError> {
        order::Tasks::charge(self, payment, cx).await
    }

    async fn reserve(&self, item: Item, cx: TaskContext<'_>) -> Result<Reservation, TaskError> {
        order::Tasks::reserve(self, item, cx).await
    }

    async fn ship(&self, shipment: Shipment, cx: TaskContext<'_>) -> Result<Parcel, TaskError> {
        order::Tasks::ship(self, shipment, cx).await
    }
}

#[tokio::main]
async fn main() -> Result<(), asl_runtime::ExecutionError> {
    let mut execution = order_jsonata::Workflow::new(Shop).start(Order::sample(7, "4000-0001"))?;
    while let Some(state) = execution.step().await? {
        match state {
            order_jsonata::State::Ship(shelves) => println!("Ship, from {shelves}"),
            other => println!("{}", other.name()),
        }
    }
    println!("{:#?}", execution.finish().await?);
    Ok(())
}
