//! Standard executions.

use std::time::Duration;

use asl_durable::Client;
use asl_server::Server;
use serde_json::{Value, json};

use crate::calls::{column, launch, parsed, text, with};
use crate::site::Site;
use crate::workflows::arn;

fn asleep() -> Value {
    json!({"sleep": 3600})
}

/// Lets the store's clock, which counts milliseconds, move on.
async fn tick() {
    tokio::time::sleep(Duration::from_millis(3)).await;
}

#[tokio::test]
async fn a_start_repeats_only_while_it_runs_and_with_the_same_input() {
    let site = Site::new().await;
    let first = site
        .call("StartExecution", launch("route", "a", &asleep()))
        .await;
    tick().await;
    assert_eq!(
        site.call("StartExecution", launch("route", "a", &asleep()))
            .await,
        first
    );
    let taken = format!(
        "ExecutionAlreadyExists: Execution Already Exists: '{}'",
        arn("execution:route:a")
    );
    assert_eq!(
        site.error("StartExecution", launch("route", "a", &json!({})))
            .await,
        taken
    );
    site.call("StopExecution", first.clone()).await;
    assert_eq!(site.ended(&first).await["startDate"], first["startDate"]);
    assert_eq!(
        site.error("StartExecution", launch("route", "a", &asleep()))
            .await,
        taken
    );
}

#[tokio::test]
async fn a_stop_keeps_its_reason_and_a_second_changes_nothing() {
    let site = Site::new().await;
    let run = site.start("route", "a", asleep()).await;
    let first = site
        .call("StopExecution", with(&run, json!({"cause": "<b>é</b>"})))
        .await;
    tick().await;
    assert_eq!(
        site.call("StopExecution", with(&run, json!({"error": "Late"})))
            .await,
        first
    );
    let ended = site.ended(&run).await;
    assert_eq!([&ended["status"], &ended["cause"]], ["ABORTED", "<b>é</b>"]);
    assert_eq!(
        (ended.get("error"), &ended["stopDate"]),
        (None, &first["stopDate"])
    );

    let bare = with(&run, json!({"includedData": "METADATA_ONLY"}));
    let bare = site.call("DescribeExecution", bare).await;
    assert_eq!((bare.get("input"), bare.get("cause")), (None, None));
    assert_eq!(bare["inputDetails"], json!({"included": false}));
}

#[tokio::test]
async fn a_stop_in_a_wait_has_the_events_that_aws_records() {
    let site = Site::new().await;
    let run = site.start("route", "a", asleep()).await;
    site.call("StopExecution", run.clone()).await;
    let events = site.events(&run).await;
    assert_eq!(
        column(&events[3..], "type"),
        "WaitStateEntered ExecutionAborted"
    );
    assert_eq!(events[4]["executionAbortedEventDetails"], json!({}));
}

#[tokio::test]
async fn lists_go_by_the_last_change() {
    let site = Site::new().await;
    let mut runs = Vec::new();
    for name in ["a", "b", "c", "d"] {
        runs.push(site.start("route", name, asleep()).await);
        tick().await;
    }
    for (operation, run) in [
        ("StopExecution", 1),
        ("StopExecution", 0),
        ("RedriveExecution", 1),
    ] {
        site.call(operation, runs[run].clone()).await;
        tick().await;
    }
    let machine = json!({"stateMachineArn": arn("stateMachine:route"), "maxResults": 2});
    for (status, expected) in [
        (Value::Null, &["b a", "d c"][..]),
        (json!("RUNNING"), &["b d", "c"]),
        (json!("ABORTED"), &["a"]),
        (json!("FAILED"), &[""]),
    ] {
        let arguments = with(&machine, json!({"statusFilter": status}));
        let pages = site.pages("ListExecutions", "executions", arguments).await;
        assert_eq!(
            pages
                .iter()
                .map(|it| column(it, "name"))
                .collect::<Vec<_>>(),
            expected
        );
    }
    let token = &site.call("ListExecutions", machine.clone()).await["nextToken"];
    let map_run = arn("mapRun:route:1");
    for (more, code) in [
        (
            json!({"nextToken": token, "statusFilter": "RUNNING"}),
            "InvalidToken",
        ),
        (json!({"nextToken": "nonsense"}), "InvalidToken"),
        (json!({"redriveFilter": "REDRIVEN"}), "ValidationException"),
        (json!({"stateMachineArn": null}), "ValidationException"),
        (json!({"mapRunArn": map_run}), "ValidationException"),
        (
            json!({"mapRunArn": map_run, "stateMachineArn": null}),
            "ResourceNotFound",
        ),
    ] {
        assert_eq!(
            site.code("ListExecutions", with(&machine, more)).await,
            code
        );
    }
}

#[tokio::test]
async fn a_history_is_paged_in_both_directions() {
    let site = Site::new().await;
    let run = site
        .start("route", "a", json!({"items": vec![0; 73]}))
        .await;
    site.ended(&run).await;
    let all = site.events(&run).await;
    assert_eq!(all.len(), 300);
    for (size, lengths) in [
        (0, &[100, 100, 100][..]),
        (128, &[128, 128, 44]),
        (1000, &[300]),
    ] {
        for is_reversed in [false, true] {
            let arguments = with(
                &run,
                json!({"maxResults": size, "reverseOrder": is_reversed}),
            );
            let pages = site.pages("GetExecutionHistory", "events", arguments).await;
            assert_eq!(pages.iter().map(Vec::len).collect::<Vec<_>>(), lengths);
            let mut events = pages.concat();
            if is_reversed {
                events.reverse();
            }
            assert_eq!(events, all);
        }
    }
}

#[tokio::test]
async fn a_page_of_large_events_is_short() {
    let site = Site::new().await;
    let input = json!({"refuse": "x".repeat(250_000)});
    let run = site.start("route", "a", input).await;
    for _ in 0..15 {
        site.call("RedriveExecution", run.clone()).await;
        let id = site.store.handle_by_id("route.a");
        id.result().await.unwrap_err();
    }
    let pages = site
        .pages("GetExecutionHistory", "events", run.clone())
        .await;
    assert_eq!(pages.len(), 2);
    let bare = site
        .events(&with(&run, json!({"includeExecutionData": false})))
        .await;
    assert_eq!(column(&bare, "type"), column(&pages.concat(), "type"));
    assert!(Value::from(bare).to_string().len() < 50_000);
}

#[tokio::test]
async fn the_last_ten_client_tokens_repeat_for_a_while_and_across_a_restart() {
    let mut site = Site::new().await;
    let run = site.start("route", "a", json!({"refuse": 1})).await;
    let token = |number: u32| with(&run, json!({"clientToken": number.to_string()}));
    let mut replies = Vec::new();
    for number in 0..11 {
        site.ended(&run).await;
        replies.push(site.call("RedriveExecution", token(number)).await);
    }
    assert_eq!(
        site.ended(&run).await["redriveDate"],
        replies[10]["redriveDate"]
    );
    site.restart().await;
    assert_eq!(site.call("RedriveExecution", token(1)).await, replies[1]);
    assert_eq!(site.ended(&run).await["redriveCount"], 11);
    site.call("RedriveExecution", token(0)).await;
    assert_eq!(site.ended(&run).await["redriveCount"], 12);
    crate::site::skip(Duration::from_mins(16)).await;
    site.call("RedriveExecution", token(0)).await;
    assert_eq!(site.ended(&run).await["redriveCount"], 13);
}

#[tokio::test]
async fn a_server_over_a_client_alone_acts_through_the_file() {
    let mut site = Site::new().await;
    let client = Client::open(site.path()).await.unwrap();
    site.serve(Server::new(client)).await;
    let told = site.start("route", "a", json!({})).await;
    assert_eq!(
        parsed(&site.ended(&told).await["output"])["execution"],
        told["executionArn"]
    );
    let machine = site
        .call("DescribeStateMachineForExecution", told.clone())
        .await;
    assert!(text(&machine["definition"]).contains("Not today"));
    assert_eq!(
        site.error("RedriveExecution", told).await,
        "ExecutionNotRedrivable: Execution ARN invalid for redrive as: Execution is SUCCEEDED and \
         cannot be redriven"
    );
    let run = site.start("route", "b", asleep()).await;
    site.call("StopExecution", run.clone()).await;
    assert_eq!(site.ended(&run).await["status"], "ABORTED");
}
