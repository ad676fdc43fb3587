//! Filters, orders, pages and counts.

use std::time::Duration;

use asl_durable::{Client, Error, ExecutionStatus, Filter};
use tokio::time::sleep;

use super::{Service, ids, start};

/// Each is named after how it stands.
async fn fill(service: &Service) -> Client {
    let client = service.open().await.client();
    let executions = [
        ("echo.slow", r#"{"sleep": 5}"#),
        ("batch.failed", r#"[{"n": 0, "broken": true}]"#),
        ("approval.parked", "{}"),
        ("approval.busy", r#"{"sleep": 50}"#),
        ("parent.done", r#"{"name": "child"}"#),
        ("echo.redriven", r#"{"sleep": 50}"#),
        ("echo.busy", r#"{"sleep": 50}"#),
    ];
    start(&client, &executions).await;
    sleep(Duration::from_secs(10)).await;
    client.stop("echo.redriven", None, None).await.unwrap();
    client.redrive("echo.redriven").await.unwrap();
    client
}

#[tokio::test(start_paused = true)]
async fn each_filter_selects_and_the_newest_comes_first() {
    let service = Service::new();
    let client = fill(&service).await;
    let (failed, busy) = tokio::join!(
        client.describe("batch.failed"),
        client.describe("approval.busy")
    );
    let (failed, busy, all) = (failed.unwrap(), busy.unwrap(), Filter::default);
    let running = || all().status(ExecutionStatus::Running);
    for (filter, expected) in [
        (
            all(),
            "echo.busy echo.redriven echo.child parent.done approval.busy approval.parked batch.failed echo.slow",
        ),
        (
            all().by_last_change(),
            "echo.redriven echo.slow batch.failed echo.busy echo.child parent.done approval.busy approval.parked",
        ),
        (running().workflow("echo"), "echo.busy echo.redriven"),
        (
            running().workflow("echo").by_last_change(),
            "echo.redriven echo.busy",
        ),
        (
            all().status(ExecutionStatus::Failed).by_last_change(),
            "batch.failed",
        ),
        (
            all().fingerprint(&busy.fingerprint),
            "approval.busy approval.parked",
        ),
        (all().state("Ask"), "approval.parked"),
        (all().state("Work"), "echo.busy echo.redriven"),
        (all().state("Fragile"), "batch.failed"),
        (running().state("Fragile"), ""),
        (all().parent("parent.done"), "echo.child"),
        (all().parent("parent.done").by_last_change(), "echo.child"),
        (all().parent("parent.none"), ""),
        (
            all().since(failed.started).until(busy.started),
            "approval.parked batch.failed",
        ),
        (all().workflow("ech"), ""),
    ] {
        assert_eq!(
            ids(&client, filter.clone()).await.join(" "),
            expected,
            "{filter:?}"
        );
        for limit in 1..4 {
            let (mut found, mut page) = (Vec::new(), filter.clone().limit(limit));
            loop {
                let listed = client.list(page.clone()).await.unwrap();
                assert!(found.is_empty() || !listed.executions.is_empty());
                found.extend(listed.executions.into_iter().map(|it| it.id));
                let Some(next) = listed.next else { break };
                page = page.cursor(next);
            }
            assert_eq!(found.join(" "), expected, "{page:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_cursor_that_the_list_did_not_give_is_refused() {
    let service = Service::new();
    let client = fill(&service).await;
    let other_order = client
        .list(Filter::default().by_last_change().limit(1))
        .await;
    for cursor in ["", "é", "MCAx", &other_order.unwrap().next.unwrap()] {
        let page = client.list(Filter::default().cursor(cursor)).await;
        assert!(matches!(page, Err(Error::InvalidCursor)), "{cursor}");
    }
}

#[tokio::test(start_paused = true)]
async fn counts_are_by_definition_and_status() {
    let service = Service::new();
    let counts = fill(&service).await.counts().await.unwrap().into_iter();
    let mut counts: Vec<_> = counts
        .map(|it| format!("{} {} {}", it.workflow, it.status, it.executions))
        .collect();
    counts.sort();
    assert_eq!(
        counts,
        [
            "approval RUNNING 2",
            "batch FAILED 1",
            "echo RUNNING 2",
            "echo SUCCEEDED 2",
            "parent SUCCEEDED 1"
        ]
    );
}
