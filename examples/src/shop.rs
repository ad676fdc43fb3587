//! A shop's types, its order workflow, and the handlers of that.

use asl_runtime::{Shape, TaskContext, TaskError, asl};
use serde::{Deserialize, Serialize};

asl! {
    #[asl(typed, deny(warnings))]
    pub mod order = "workflows/order.asl.json";
    type Input = Order;
    type Output = Summary;
    fn charge(Payment) -> Receipt;
    fn reserve(Item) -> Reservation;
    fn ship(Shipment) -> Parcel;
}

#[derive(Debug)]
pub struct Shop;

impl order::Tasks for Shop {
    async fn charge(&self, payment: Payment, cx: TaskContext<'_>) -> Result<Receipt, TaskError> {
        if payment.card.ends_with("0002") {
            return Err(TaskError::new("CardDeclined", "the card has expired"));
        }
        if cx.attempt() == 1 {
            return Err(TaskError::new("GatewayBusy", "try again shortly"));
        }
        Ok(Receipt {
            charge_id: format!("ch-{}-{}", payment.order_id, payment.cents),
        })
    }

    async fn reserve(&self, item: Item, _: TaskContext<'_>) -> Result<Reservation, TaskError> {
        Ok(Reservation {
            shelf: format!("{} x{}", item.sku, item.quantity),
        })
    }

    async fn ship(&self, shipment: Shipment, _: TaskContext<'_>) -> Result<Parcel, TaskError> {
        Ok(Parcel {
            tracking: format!("{}-{}", shipment.service, shipment.order_id),
        })
    }
}

#[derive(Debug, Serialize, Deserialize, Shape)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    pub id: u64,
    pub customer: Customer,
    pub items: Vec<Item>,
    pub total_cents: u64,
}

#[derive(Debug, Serialize, Deserialize, Shape)]
pub struct Customer {
    pub email: String,
    pub card: String,
}

#[derive(Debug, Serialize, Deserialize, Shape)]
pub struct Item {
    pub sku: String,
    pub quantity: u32,
}

#[derive(Debug, Deserialize, Shape)]
#[serde(rename_all = "camelCase")]
pub struct Payment {
    pub order_id: u64,
    pub cents: u64,
    pub card: String,
}

#[derive(Debug, Serialize, Shape)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub charge_id: String,
}

#[derive(Debug, Serialize, Shape)]
pub struct Reservation {
    pub shelf: String,
}

#[derive(Debug, Deserialize, Shape)]
#[serde(rename_all = "camelCase")]
pub struct Shipment {
    pub order_id: u64,
    pub shelves: Vec<String>,
    pub service: String,
}

#[derive(Debug, Serialize, Shape)]
pub struct Parcel {
    pub tracking: String,
}

#[derive(Debug, PartialEq, Eq, Deserialize, Shape)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub order_id: u64,
    pub shipped: bool,
    pub notify: String,
    pub message: String,
}

impl Order {
    /// An order for a lamp and two bulbs. A card that ends in `0002` is declined.
    pub fn sample(id: u64, card: &str) -> Self {
        Self {
            id,
            customer: Customer {
                email: "customer@example.com".into(),
                card: card.into(),
            },
            items: vec![
                Item {
                    sku: "LAMP".into(),
                    quantity: 1,
                },
                Item {
                    sku: "BULB".into(),
                    quantity: 2,
                },
            ],
            total_cents: 12_900,
        }
    }
}
