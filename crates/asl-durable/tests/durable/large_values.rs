//! A large value is stored once, however many events hold it.

use std::time::Duration;

use asl_durable::{Error, HistoryFilter, Launch, Move};
use asl_runtime::{History, Value, asl};
use rusqlite::Connection;

use crate::store::{Site, failure};
use crate::workflows::{Worker, echo, revised};

asl! {
    mod turns = { "StartAt": "More", "States": {
        "More": { "Type": "Choice", "Choices": [{ "Variable": "$.n", "NumericGreaterThan": 0, "Next": "Body" }], "Default": "Done" },
        "Body": {
            "Type": "Task", "Resource": "work", "Next": "More", "Assign": { "kept.$": "$.pad" },
            "Parameters": {
                "n.$": "States.MathAdd($.n, -1)",
                "pad.$": "$.pad",
                "own.$": "States.Format('{} {}', $.n, $.own_pad)",
                "own_pad.$": "$.own_pad"
            }
        },
        "Done": { "Type": "Succeed" }
    } };
}

asl! {
    mod map_shared = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "ItemsPath": "$.items", "End": true,
        "ItemSelector": { "item.$": "$$.Map.Item.Value", "table.$": "$.table" },
        "ItemProcessor": { "StartAt": "Work", "States": { "Work": { "Type": "Task", "Resource": "work", "OutputPath": "$.item", "End": true } } }
    } } };
}

/// `pad` stays the same in every turn, and each turn makes a string of its own from `own_pad`.
fn turns_input(turns: u32, pad: Value, own_bytes: usize) -> Value {
    let own_pad = "o".repeat(own_bytes).into();
    Value::from_iter([("n", turns.into()), ("pad", pad), ("own_pad", own_pad)])
}

fn count(site: &Site, query: &str) -> i64 {
    let file = Connection::open(site.path()).unwrap();
    file.query_row(query, [], |row| row.get(0)).unwrap()
}

#[tokio::test(start_paused = true)]
async fn loops_and_maps_keep_one_copy_and_their_whole_history() {
    let (site, heard) = (Site::new(), History::new());
    let looping = turns::Workflow::with_handler(Worker::default());
    let mapping = map_shared::Workflow::with_handler(Worker::default());
    let store = site.store().serve(&looping).serve(&mapping);
    let store = store.observer(heard.clone()).open().await.unwrap();
    let numbers = |count: u32| (0..count).map(Value::from).collect::<Value>();
    let text = Value::from("\u{1}7\u{1} \"é\"\n".repeat(500));
    let nested = Value::from_iter([(
        "a \"key\"",
        Value::from_iter([text.clone(), numbers(400), text]),
    )]);
    let shared = Value::from_iter([("items", numbers(20)), ("table", numbers(2000))]);
    let mut stored = Vec::new();
    for launch in [
        Launch::new(&looping, "a", turns_input(15, nested, 1)),
        Launch::new(&mapping, "a", shared),
    ] {
        let execution = store.start(launch).await.unwrap();
        let output = execution.result().await.unwrap();
        let found = execution.describe().await.unwrap();
        assert_eq!(found.result, Some(Ok(output)));
        stored.extend(execution.history().await.unwrap());
    }
    let heard = asl_runtime::value::to_value(&heard).unwrap()["events"].to_string();
    assert!(Value::from(stored).to_string() == heard);
    assert_eq!(count(&site, "SELECT count(*) FROM large_values"), 3);
    store.shutdown(Duration::ZERO).await;
    assert!(site.path().metadata().unwrap().len() < heard.len() as u64 / 20);
}

#[tokio::test(start_paused = true)]
async fn values_go_with_the_last_event_that_holds_them() {
    let (site, workflow) = (
        Site::new(),
        turns::Workflow::with_handler(Worker::default()),
    );
    let store = site
        .store()
        .serve(&workflow)
        .kept_events(20)
        .retention(Duration::from_hours(1));
    let store = store.open().await.unwrap();
    let input = turns_input(200, "p".repeat(600).into(), 600);
    let launch = Launch::new(&workflow, "a", input.clone());
    let execution = store.start(launch).await.unwrap();
    let output = execution.result().await.unwrap();
    assert_eq!(execution.history().await.unwrap().len(), 20);
    let found = execution.describe().await.unwrap();
    assert!((found.input, found.result) == (input, Some(Ok(output))));
    // A run lasts 24 turns, and the last two may have events left.
    assert!(count(&site, "SELECT count(*) FROM large_values") <= 52);
    tokio::time::sleep(Duration::from_hours(2)).await;
    execution.describe().await.unwrap_err();
    assert_eq!(count(&site, "SELECT count(*) FROM large_values"), 0);
}

#[tokio::test(start_paused = true)]
async fn a_damaged_value_is_noticed_by_whatever_needs_it() {
    for damage in [
        "UPDATE large_values SET text = replace(text, '1', '2')",
        "DELETE FROM large_values",
    ] {
        let (site, workflow) = (Site::new(), echo::Workflow::with_handler(Worker::default()));
        let store = site.store().serve(&workflow).open().await.unwrap();
        let input = Value::from_iter([("sleep", 5.into()), ("pad", "1".repeat(600).into())]);
        store
            .start(Launch::new(&workflow, "a", input))
            .await
            .unwrap();
        store.shutdown(Duration::ZERO).await;
        Connection::open(site.path())
            .unwrap()
            .execute_batch(damage)
            .unwrap();

        let store = site.store().serve(&workflow).open().await.unwrap();
        let execution = store.handle(&workflow, "a");
        for error in [
            execution.result().await.unwrap_err(),
            execution.history().await.unwrap_err(),
        ] {
            assert!(
                matches!(&error, Error::Format(text) if text.contains("large value")),
                "{error}"
            );
        }
        let brief = HistoryFilter::default().without_payloads();
        assert_eq!(
            store.client().history("echo.a", brief).await.unwrap().len(),
            4
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_ending_keeps_its_values_when_its_execution_is_moved() {
    let (site, old) = (Site::new(), echo::Workflow::with_handler(Worker::default()));
    let store = site.store().serve(&old).kept_events(0);
    let store = store
        .serve(&revised::echo::Workflow::new(()))
        .open()
        .await
        .unwrap();
    let launch = Launch::new(&old, "a", Value::from_iter([("sleep", 5.into())]));
    let (execution, cause) = (store.start(launch).await.unwrap(), "c".repeat(600));
    execution.stop("Long", &cause).await.unwrap();
    execution
        .move_to_current(Move::new().at("New"))
        .await
        .unwrap();
    assert_eq!(failure(execution.result().await).cause(), Some(&*cause));
}
