//! What a handler's argument moves, borrows and copies, told by the addresses of its strings.

use std::borrow::Cow;
use std::sync::Mutex;

use asl_runtime::testing::Test;
use asl_runtime::{Shape, TaskError};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Cx, Reply, both, run_typed};

#[derive(Serialize, Shape)]
struct Order {
    note: String,
    address: Address,
    items: Vec<Item>,
}

#[derive(Clone, Serialize, Deserialize, Shape)]
struct Address {
    city: String,
}

#[derive(Clone, Serialize, Deserialize, Shape)]
struct Item {
    sku: String,
}

#[derive(Deserialize, Shape)]
struct Label<'a> {
    note: &'a str,
    city: Cow<'a, str>,
    address: Cow<'a, Address>,
    items: Cow<'a, [Item]>,
}

#[derive(Deserialize, Shape)]
struct Shipment {
    note: String,
    items: Vec<Item>,
}

/// Each string that a handler was given, with its address.
#[derive(Default)]
struct Seen(Mutex<Vec<(&'static str, String, usize)>>);

impl Seen {
    fn note(&self, cx: Cx<'_>, texts: &[&str]) {
        let entries = texts
            .iter()
            .map(|it| (cx.state(), (*it).to_owned(), it.as_ptr().addr()));
        self.0.lock().unwrap().extend(entries);
    }

    fn texts(&self) -> Vec<String> {
        let all = self.0.lock().unwrap();
        all.iter()
            .map(|(state, text, _)| format!("{state} {text}"))
            .collect()
    }
}

both! {
    [] { "StartAt": "Locate", "States": {
        "Locate": { "Type": "Task", "Resource": "locate", "InputPath": "$.address", "ResultPath": null, "Next": "Read" },
        "Read": { "Type": "Task", "Resource": "read", "InputPath": "$.note", "ResultPath": null, "Next": "Count" },
        "Count": { "Type": "Task", "Resource": "count", "InputPath": "$.items", "ResultPath": null, "Next": "Label" },
        "Label": {
            "Type": "Task", "Resource": "label",
            "Parameters": { "note.$": "$.note", "city.$": "$.address.city", "address.$": "$.address", "items.$": "$.items" },
            "Retry": [{ "ErrorEquals": ["Busy"] }], "ResultPath": null, "Next": "Quote"
        },
        "Quote": {
            "Type": "Task", "Resource": "ship", "Parameters": { "note.$": "$.note", "items.$": "$.items" },
            "ResultPath": null, "Next": "Ship"
        },
        "Ship": { "Type": "Task", "Resource": "ship", "Parameters": { "note.$": "$.note", "items.$": "$.items" }, "End": true }
    } };
    {
        type Input = Order;
        type Output = String;
        fn locate(&Address) -> ();
        fn read(&str) -> ();
        fn count(&[Item]) -> ();
        fn label(Label<'_>) -> ();
        fn ship(Shipment) -> String;
    }
    impl Seen {
        async fn locate(&self, address: &Address, cx: Cx<'_>) -> Reply<()> {
            self.note(cx, &[&address.city]);
            Ok(())
        }

        async fn read(&self, note: &str, cx: Cx<'_>) -> Reply<()> {
            self.note(cx, &[note]);
            Ok(())
        }

        async fn count(&self, items: &[Item], cx: Cx<'_>) -> Reply<()> {
            self.note(cx, &[&items[0].sku]);
            Ok(())
        }

        async fn label(&self, it: Label<'_>, cx: Cx<'_>) -> Reply<()> {
            let is_first = !self.texts().contains(&"Label fragile".to_owned());
            self.note(cx, &[it.note, &it.city, &it.address.city, &it.items[0].sku]);
            if is_first { Err(TaskError::new("Busy", "")) } else { Ok(()) }
        }

        async fn ship(&self, it: Shipment, cx: Cx<'_>) -> Reply<String> {
            self.note(cx, &[&it.note, &it.items[0].sku]);
            Ok(it.note)
        }
    }
}

fn order() -> Order {
    Order {
        note: "fragile".into(),
        address: Address {
            city: "Oslo".into(),
        },
        items: vec![Item { sku: "lamp".into() }],
    }
}

#[tokio::test(start_paused = true)]
async fn only_an_owned_argument_whose_data_is_read_again_is_a_copy() {
    let (workflow, order) = (typed::Workflow::new(Seen::default()), order());
    let originals =
        [&order.note, &order.address.city, &order.items[0].sku].map(|it| it.as_ptr().addr());
    let output = workflow.run(order).await.unwrap();
    assert_eq!(output.as_ptr().addr(), originals[0]);

    let seen = workflow.handlers().0.lock().unwrap();
    let copies = seen.iter().filter(|it| !originals.contains(&it.2));
    let copies: Vec<_> = copies.map(|it| (it.0, &*it.1)).collect();
    assert_eq!(copies, [("Quote", "fragile"), ("Quote", "lamp")]);
    assert_eq!(seen.iter().filter(|it| it.0 == "Label").count(), 8);
    assert!(workflow.untyped_states().is_empty());
}

#[tokio::test(start_paused = true)]
async fn arguments_borrow_without_the_setting_too() {
    assert_eq!(run_typed!(Seen::default(), order()).unwrap(), "fragile");

    let (with, without) = (
        typed::Workflow::new(Seen::default()),
        untyped::Workflow::new(Seen::default()),
    );
    with.run(order()).await.unwrap();
    without.run(order()).await.unwrap();
    assert_eq!(with.handlers().texts(), without.handlers().texts());
    assert_eq!(
        with.handlers().texts()[..3],
        ["Locate Oslo", "Read fragile", "Count lamp"]
    );
}

#[test]
fn typed_mocks_take_arguments_that_borrow() {
    let expect = |found: &str, expected: &str| {
        assert_eq!(found, expected);
        Ok(())
    };
    let ship = typed::mock::ship(|it| Ok(it.note));
    let outcome = Test::<typed::Machine>::new()
        .mock(
            "Locate",
            typed::mock::locate(move |it| expect(&it.city, "Oslo")),
        )
        .mock("Read", typed::mock::read(move |it| expect(it, "fragile")))
        .mock(
            "Count",
            typed::mock::count(move |it| expect(&it[0].sku, "lamp")),
        )
        .mock(
            "Label",
            typed::mock::label(move |it| expect(it.note, "fragile")),
        )
        .mock("Quote", ship.clone())
        .mock("Ship", ship)
        .run(serde_json::to_value(order()).unwrap());
    assert_eq!(outcome.output(), json!("fragile"));
}
