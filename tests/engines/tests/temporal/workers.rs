//! Workers that come and go, with old and new definitions.

use std::time::Duration;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{hanging, job, new, old};
use asl_temporal::Launch;
use asl_temporal::temporalio_client::tonic::Status;

use crate::frontend::Frontend;
use crate::{address, builder, events, json, working};

#[tokio::test]
async fn an_execution_waits_for_a_worker_with_its_definition() {
    let probe = Probe::default();
    let old = old::versioned::Workflow::with_handler(probe.clone());
    let new = new::versioned::Workflow::new(());
    let execution = working(builder("versions").serve(&new), async |temporal| {
        let execution = temporal
            .start(Launch::new(&old, "old", json("{}")))
            .await
            .unwrap();
        let refusal = loop {
            if let Some(event) = events(execution.id(), "workflowTaskFailed").await.pop() {
                break event;
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        };
        let message = refusal["failure"]["message"].as_str().unwrap();
        assert!(message.contains("serve the old definition"), "{message}");
        assert_eq!(execution.describe().await.unwrap().result, None);
        execution
    })
    .await;
    working(
        builder("versions").serve(&old).serve(&new),
        async |temporal| {
            old.callbacks()
                .succeed(&probe.note("token", 1).await, 0)
                .await
                .unwrap();
            assert_eq!(execution.result().await.unwrap(), json(r#""old""#));
            let execution = temporal
                .start(Launch::new(&new, "new", json("{}")))
                .await
                .unwrap();
            assert_eq!(execution.result().await.unwrap(), json(r#""new""#));
        },
    )
    .await;
}

#[tokio::test]
async fn the_task_of_a_lost_worker_runs_again_with_the_same_key() {
    let probe = Probe::default();
    let workflow = hanging::Workflow::with_handler(probe.clone());
    let lost = builder("lost")
        .serve(&workflow)
        .connect(&address())
        .await
        .unwrap();
    let execution = lost
        .start(Launch::new(&workflow, "lost", json("{}")))
        .await
        .unwrap();
    tokio::select! {
        result = lost.work(std::future::pending()) => panic!("the worker ended with {result:?}"),
        _ = probe.note("hanging", 1) => {}
    }
    working(builder("lost").serve(&workflow), async |_| {
        assert_eq!(probe.note("called", 2).await, probe.note("called", 1).await);
        assert_eq!(execution.describe().await.unwrap().result, None);
    })
    .await;
}

#[tokio::test]
async fn a_job_outlives_its_worker_but_not_its_execution() {
    let probe = Probe::default();
    let workflow = job::Workflow::with_handler(probe.clone());
    let lost = builder("job").serve(&workflow);
    let lost = lost.connect(&address()).await.unwrap();
    let launch = Launch::new(&workflow, "job", json("{}"));
    let execution = lost.start(launch).await.unwrap();
    tokio::select! {
        result = lost.work(std::future::pending()) => panic!("the worker ended with {result:?}"),
        _ = probe.note("job", 1) => {}
    }
    assert_eq!(probe.note("job", 2).await, "left");
    working(builder("job").serve(&workflow), async |_| {
        assert_eq!(probe.note("job", 3).await, "found");
        execution.stop("Enough", "by hand").await.unwrap();
        // On a busy machine it may have missed a heartbeat, and have been found once more.
        for count in 4.. {
            if probe.note("job", count).await == "stopped" {
                break;
            }
        }
    })
    .await;
}

#[tokio::test]
async fn a_worker_waits_for_a_server_that_is_away_when_it_begins() {
    let frontend = Frontend::default();
    let temporal = builder("away").with_connection(frontend.connect().await);
    frontend.fault("DescribeNamespace", Status::unavailable("restarting"));
    frontend.fault("DescribeNamespace", Status::deadline_exceeded("starting"));
    tokio::select! {
        result = temporal.work(std::future::pending()) => panic!("the worker ended with {result:?}"),
        () = frontend.request("PollWorkflowTaskQueue") => {}
    }
}

#[tokio::test]
async fn a_worker_ends_if_its_namespace_does_not_exist() {
    let temporal = builder("nowhere").namespace("nowhere");
    let temporal = temporal.connect(&address()).await.unwrap();
    let error = temporal.work(std::future::pending()).await.unwrap_err();
    assert!(error.to_string().contains("nowhere"), "{error}");
}
