//! Tests the order workflow with mocks, and reports what the tests reached.
//!
//! `cargo run --example mocked` shows the paths; `cargo test --example mocked` runs the same as tests.

use std::time::Duration;

use asl_examples::shop::{Item, Order, Shop, order};
use asl_runtime::testing::{Coverage, Mock, Outcome, Test};
use serde_json::json;

type Tested = Outcome<order::Machine>;

const CARD: &str = "4000-0001";
const SCENARIOS: [fn() -> Tested; 3] = [busy_gateway, declined_card, small_order];

fn main() {
    let coverage = Coverage::<order::Machine>::new();
    for scenario in SCENARIOS {
        let outcome = scenario();
        coverage.add(&outcome);
        println!("{}", outcome.path().join(" > "));
        println!("took {:?} of virtual time\n{coverage}\n", outcome.elapsed());
    }
}

/// Every Task is mocked, so no handlers are needed.
fn busy_gateway() -> Tested {
    let busy = Mock::throws("GatewayBusy", "try again").times(2);
    let outcome = Test::<order::Machine>::new()
        .mock(
            "Charge",
            busy.then(Mock::returns(json!({ "chargeId": "ch-1" }))),
        )
        .mock(
            "Reserve",
            Mock::from_fn(|item: Item| Ok(json!({ "shelf": item.sku }))),
        )
        .mock("Ship", Mock::returns(json!({ "tracking": "T-1" })))
        .run(Order::sample(7, CARD));

    assert_eq!(
        outcome.output().message,
        "Paid with ch-1, on its way as T-1"
    );
    assert_eq!(outcome.inputs("Charge").len(), 3);
    assert_eq!(
        outcome.inputs("Ship")[0]["shelves"],
        json!(["LAMP", "BULB"])
    );
    assert_eq!(outcome.elapsed(), Duration::from_secs(1 + 2));
    outcome
}

fn declined_card() -> Tested {
    let outcome = Test::<order::Machine>::new()
        .mock("Charge", Mock::throws("CardDeclined", "expired"))
        .run(Order::sample(8, CARD));

    assert_eq!(outcome.path(), ["Charge", "Declined"]);
    assert!(!outcome.output().shipped);
    outcome
}

/// Starts halfway, and has the real handler ship.
fn small_order() -> Tested {
    let outcome = Test::of(&order::Workflow::new(Shop))
        .start_at("Is It Large?")
        .run(json!({
            "id": 9,
            "totalCents": 500,
            "customer": { "email": "customer@example.com" },
            "receipt": { "chargeId": "ch-2" },
            "shelves": ["BULB"],
        }));

    assert_eq!(
        outcome.path(),
        ["Is It Large?", "Standard", "Ship", "Shipped"]
    );
    assert_eq!(outcome.inputs("Ship")[0]["service"], json!("standard"));
    outcome
}

#[test]
fn the_scenarios_hold_and_reach_everything() {
    let coverage: Coverage<_> = SCENARIOS.iter().map(|scenario| scenario()).collect();
    coverage.assert_complete();
}
