//! The size of the file where one large value passes through many events.

use std::path::Path;
use std::time::Duration;

use asl_durable::{Builder, HistoryFilter, Launch, Store};
use asl_runtime::{Handler, TaskContext, TaskError, Value, asl};

use crate::{Echo, Result};

asl! {
    mod turns = { "StartAt": "More", "States": {
        "More": { "Type": "Choice", "Choices": [{ "Variable": "$.n", "NumericGreaterThan": 0, "Next": "Body" }], "Default": "Done" },
        "Body": { "Type": "Task", "Resource": "decrement", "InputPath": "$.n", "ResultPath": "$.n", "Next": "More" },
        "Done": { "Type": "Succeed", "OutputPath": "$.n" }
    } };
}

asl! {
    mod map_shared = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "ItemsPath": "$.items", "End": true,
        "ItemSelector": { "item.$": "$$.Map.Item.Value", "table.$": "$.table" },
        "ItemProcessor": { "StartAt": "Work", "States": { "Work": { "Type": "Task", "Resource": "work", "InputPath": "$.item", "End": true } } }
    } } };
}

struct Decrement;

impl Handler for Decrement {
    async fn call(&self, n: Value, _: TaskContext<'_>) -> std::result::Result<Value, TaskError> {
        Ok((n.as_i64().unwrap_or(0) - 1).into())
    }
}

pub async fn run(folder: &Path) -> Result {
    let workflow = turns::Workflow::with_handler(Decrement);
    let input = Value::from_iter([("n", 100.into()), ("pad", "x".repeat(2_000_000).into())]);
    let (path, launch) = (
        folder.join("turns.db"),
        Launch::new(&workflow, "100", input),
    );
    measure(&path, Store::builder(&path).serve(&workflow), launch).await?;
    for size in [500, 5000] {
        let workflow = map_shared::Workflow::with_handler(Echo);
        let numbers = || (0..size).map(Value::from).collect::<Value>();
        let input = Value::from_iter([("items", numbers()), ("table", numbers())]);
        let path = folder.join(format!("map-{size}.db"));
        let launch = Launch::new(&workflow, size.to_string(), input);
        measure(&path, Store::builder(&path).serve(&workflow), launch).await?;
    }
    Ok(())
}

/// Compares the file with the text of its history, all of which a file of format 1 held.
async fn measure(path: &Path, store: Builder, launch: Launch<Value>) -> Result {
    let store = store.open().await?;
    let execution = store.start(launch).await?;
    execution.result().await?;
    let (client, mut last, mut history) = (store.client(), 0, 0);
    loop {
        let page = HistoryFilter::default().after(last).limit(20);
        let page = client.history(execution.id(), page).await?;
        history += page.iter().map(|it| it.event.json_len()).sum::<usize>();
        let Some(event) = page.last() else { break };
        last = event.id;
    }
    store.shutdown(Duration::ZERO).await;
    let file = path.metadata()?.len();
    println!(
        "{}: a file of {} kB, for a history of {} kB",
        execution.id(),
        file / 1000,
        history / 1000
    );
    Ok(())
}
