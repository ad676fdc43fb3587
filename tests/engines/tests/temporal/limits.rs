//! Payloads and Maps around Temporal's limits.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{bulky, filed};
use asl_runtime::{Objects, Value};
use asl_temporal::Launch;

use crate::{builder, events, failure, json, working};

#[tokio::test]
async fn what_is_too_large_fails_and_says_so() {
    let workflow = bulky::Workflow::with_handler(Probe::default());
    working(builder("too-large").serve(&workflow), async |temporal| {
        for (what, input) in [
            ("task's result", r#"{"bytes": 2100000}"#),
            ("task's input", r#"{"bytes": 1100000, "tasks": [1]}"#),
            ("execution's output", r#"{"bytes": 1100000}"#),
        ] {
            let execution = temporal
                .start(Launch::new(&workflow, what, json(input)))
                .await;
            let error = failure(&execution.unwrap()).await;
            assert_eq!(error.name(), Some("States.DataLimitExceeded"));
            assert!(error.cause().unwrap().contains(what), "{error}");
        }
        let launch = Launch::new(&workflow, "input", "x".repeat(3 << 20).into());
        let error = temporal.start(launch).await.unwrap_err();
        assert!(
            error.to_string().contains("Temporal carries at most"),
            "{error}"
        );
    })
    .await;
}

#[tokio::test]
async fn tasks_that_are_too_large_together_are_sent_in_turn() {
    let workflow = bulky::Workflow::with_handler(Probe::default());
    working(builder("large").serve(&workflow), async |temporal| {
        let input = json(r#"{"bytes": 700000, "tasks": [1, 2, 3, 4, 5, 6]}"#);
        let execution = temporal
            .start(Launch::new(&workflow, "together", input))
            .await;
        let each = Value::from(1_400_000 + r#"{"a":"","b":""}"#.len());
        assert_eq!(
            execution.unwrap().result().await.unwrap(),
            Value::from(vec![each; 6])
        );
    })
    .await;
}

#[tokio::test]
async fn a_file_runs_in_children_only_if_it_has_many_items() {
    let folder = tempfile::tempdir().unwrap();
    let objects = Objects::new().folder("items", folder.path());
    let workflow = filed::Workflow::builder(())
        .objects(objects)
        .build()
        .unwrap();
    working(builder("filed").serve(&workflow), async |temporal| {
        for (count, children) in [(0, 0), (200, 0), (201, 2), (5000, 25)] {
            let (key, items) = (
                format!("{count}.json"),
                (0..count).map(Value::from).collect::<Value>(),
            );
            std::fs::write(folder.path().join(&key), items.to_string()).unwrap();
            let launch = Launch::new(&workflow, &key, key.as_str().into());
            let execution = temporal.start(launch).await.unwrap();
            assert_eq!(execution.result().await.unwrap(), items);
            let ended = events(execution.id(), "childWorkflowExecutionCompleted").await;
            assert_eq!(ended.len(), children);
        }
    })
    .await;
}
