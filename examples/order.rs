//! Runs two orders: one whose payment is retried, and one whose declined card is caught.
//!
//! The workflow is `workflows/order.asl.json`. Its types and handlers are in `src/shop.rs`.

use asl_examples::shop::{Order, Shop, order};
use asl_runtime::{Event, EventKind};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let workflow = order::Workflow::builder(Shop).observer(narrate).build()?;
    for order in [Order::sample(7, "4000-0001"), Order::sample(8, "4000-0002")] {
        let summary = workflow
            .execution()
            .name(format!("order-{}", order.id))
            .run(order)
            .await?;
        println!("{summary:#?}\n");
    }
    Ok(())
}

fn narrate(event: &Event) {
    match (event.kind(), event.output()) {
        (EventKind::ExecutionStarted, _) => println!("{}", event.execution_name()),
        (EventKind::StateEntered, _) => println!("  {}", event.state_name().unwrap_or_default()),
        (EventKind::TaskSucceeded, Some(output)) => println!("    gave {output}"),
        (EventKind::TaskFailed, _) => {
            println!(
                "    failed with {}: {}",
                event.error().unwrap_or_default(),
                event.cause().unwrap_or_default()
            );
        }
        _ => {}
    }
}
