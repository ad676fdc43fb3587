//! Runs two orders, state by state: one whose payment is retried, and one whose declined card is caught.
//!
//! The workflow is `workflows/order.asl.json`. Its types and handlers are in `src/shop.rs`.

use asl_examples::shop::order::{State, Workflow};
use asl_examples::shop::{Order, Shop};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let workflow = Workflow::new(Shop);
    for order in [Order::sample(7, "4000-0001"), Order::sample(8, "4000-0002")] {
        println!("order {}", order.id);
        let mut steps = workflow.steps(order)?;
        while let Some(state) = steps.step().await? {
            narrate(state);
        }
        println!("{:#?}\n", steps.finish().await?);
    }
    assert!(workflow.untyped_states().is_empty(), "no data became JSON");
    Ok(())
}

fn narrate(state: State<'_>) {
    println!("  {}", state.name());
    match state {
        State::Charge { input, .. } => println!("    {} cents", input.total_cents),
        State::ReserveItems { charge, .. } => println!("    paid with {}", charge.charge_id),
        State::Shipped { ship, .. } => println!("    tracked as {}", ship.tracking),
        _ => {}
    }
}
