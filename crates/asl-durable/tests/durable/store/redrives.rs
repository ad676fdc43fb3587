//! What a redrive keeps, and what it runs again.

use asl_durable::{Error, Launch};

use super::{Site, failure};
use crate::json;
use crate::workflows::{Worker, batch};

#[tokio::test(start_paused = true)]
async fn a_redrive_keeps_finished_states_and_iterations() {
    let (site, worker) = (Site::new(), Worker::default());
    let workflow = batch::Workflow::with_handler(worker.clone());
    let store = site.store().serve(&workflow).open().await.unwrap();
    let input = json(r#"[{"n": 0}, {"n": 1, "broken": true}, {"n": 2, "sleep": 9}, {"n": 3}]"#);
    let execution = store
        .start(Launch::new(&workflow, "a", input))
        .await
        .unwrap();
    assert!(matches!(
        execution.redrive().await,
        Err(Error::NotRedrivable(_))
    ));
    assert_eq!(failure(execution.result().await).state(), Some("Fragile"));

    let before = worker.calls().len();
    execution.redrive().await.unwrap();
    assert_eq!(failure(execution.result().await).name(), Some("Broken"));
    assert_eq!(
        worker.calls()[before..],
        [
            "batch/a/2.1.2/Fragile",
            "batch/a/2.2.1/Before",
            "batch/a/2.1.2/Fragile"
        ]
    );

    let before = worker.calls().len();
    worker.repair();
    execution.redrive().await.unwrap();
    let output = r#"[{"n": 0, "redrives": 0}, {"n": 1, "redrives": 2}, {"n": 2, "redrives": 2}, {"n": 3, "redrives": 2}]"#;
    assert_eq!(execution.result().await.unwrap(), json(output));
    assert_eq!(worker.calls().len() - before, 5);
    assert_eq!(execution.describe().await.unwrap().redrive_count, 2);
    let history = execution.history().await.unwrap();
    assert_eq!(
        history
            .iter()
            .filter(|event| event["type"].as_str() == Some("ExecutionRedriven"))
            .count(),
        2
    );
    assert!(matches!(
        execution.redrive().await,
        Err(Error::NotRedrivable(_))
    ));
}

asl_runtime::asl! {
    mod spread = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "End": true,
        "Retry": [{ "ErrorEquals": ["States.ALL"], "MaxAttempts": 1 }],
        "ItemProcessor": {
            "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
            "StartAt": "Fragile",
            "States": { "Fragile": { "Type": "Task", "Resource": "fragile", "End": true } }
        }
    } } };
}

#[tokio::test(start_paused = true)]
async fn a_redrive_resumes_a_map_run_and_a_retry_starts_another() {
    let (site, worker) = (Site::new(), Worker::default());
    let workflow = spread::Workflow::with_handler(worker.clone());
    let store = site.store().serve(&workflow).always_reload(true);
    let store = store.open().await.unwrap();
    let launch = Launch::new(&workflow, "a", json(r#"[{}, {"broken": true}]"#));
    let execution = store.start(launch).await.unwrap();
    for is_repaired in [false, true] {
        failure(execution.result().await);
        if is_repaired {
            worker.repair();
        }
        execution.redrive().await.unwrap();
    }
    execution.result().await.unwrap();
    let history = execution.history().await.unwrap();
    let runs: Vec<_> = (history.iter())
        .filter_map(|event| {
            event
                .get("mapRunStartedEventDetails")
                .or(event.get("mapRunRedrivenEventDetails"))
        })
        .map(|details| {
            (
                details["mapRunArn"].as_str().unwrap(),
                details["redriveCount"].as_u64(),
            )
        })
        .collect();
    let (first, second, third) = (runs[0].0, runs[1].0, runs[3].0);
    assert!(first != second && second != third);
    assert_eq!(
        runs,
        [
            (first, None),
            (second, None),
            (second, Some(1)),
            (third, None),
            (third, Some(1))
        ]
    );
}
