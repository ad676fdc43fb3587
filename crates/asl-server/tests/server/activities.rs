//! Activities that are left to workers, and the answers to their tokens.

use std::collections::BTreeSet;
use std::time::Duration;

use asl_durable::{Client, Store};
use asl_runtime::{Untyped, asl};
use asl_server::Server;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::calls::{column, parsed, text, with};
use crate::site::{Site, skip};
use crate::workflows::{Echo, arn, work};

asl! {
    mod open = {"StartAt": "One", "States": {
        "One": {"Type": "Task", "Resource": "arn:aws:states:::activity:one", "Next": "Two"},
        "Two": {"Type": "Task", "Resource": "arn:aws:states:${Region}:${Account}:activity:two", "Next": "Three"},
        "Three": {"Type": "Task", "Resource": "arn:aws:states:us-west-2:123456789012:activity:three", "End": true}
    }};
}

pub fn job() -> Value {
    json!({"activityArn": arn("activity:job")})
}

pub async fn take(site: &Site) -> Value {
    loop {
        let task = site.call("GetActivityTask", job()).await;
        if task != json!({}) {
            return task;
        }
    }
}

pub async fn succeed(site: &Site, task: &Value) {
    let answer = json!({"taskToken": task["taskToken"], "output": task["input"]});
    assert_eq!(site.call("SendTaskSuccess", answer).await, json!({}));
}

async fn activity_events(site: &Site, run: &Value) -> String {
    let mut events = site.events(run).await;
    events.retain(|event| text(&event["type"]).starts_with("Activity"));
    column(&events, "type").replace("Activity", "")
}

#[tokio::test]
async fn only_those_left_to_workers_are_listed() {
    let site = Site::new().await;
    let listed = site.pages("ListActivities", "activities", json!({})).await;
    assert_eq!(listed, [[site.call("DescribeActivity", job()).await]]);
    let own = json!({"activityArn": arn("activity:own")});
    assert_eq!(
        site.code("GetActivityTask", own).await,
        "ActivityDoesNotExist"
    );
}

#[tokio::test]
async fn an_arn_that_leaves_its_place_open_gets_the_workflows() {
    let mut site = Site::unserved().await;
    let workflow = open::Workflow::builder(Untyped(Echo)).region("eu-west-3");
    let store = Store::builder(site.folder.path().join("other.db")).leave_to_workers(|_| true);
    let store = store
        .serve(&workflow.build().unwrap())
        .open()
        .await
        .unwrap();
    site.serve(Server::new(store.client())).await;
    let pages = site
        .pages("ListActivities", "activities", json!({"maxResults": 2}))
        .await;
    assert_eq!(
        column(&pages.concat(), "activityArn").replace("arn:aws:states:", ""),
        "eu-west-3:000000000000:activity:one us-west-2:123456789012:activity:three \
         eu-west-3:000000000000:activity:two"
    );
    store.client().start("open", "a", 7.into()).await.unwrap();
    assert_eq!(
        site.call("GetActivityTask", pages[0][0].clone()).await["input"],
        "7"
    );
}

#[tokio::test]
async fn an_execution_keeps_its_workers_when_the_store_no_longer_has_any() {
    let mut site = Site::new().await;
    let run = site.start("work", "a", json!([1])).await;
    site.store.shutdown(Duration::ZERO).await;
    let store = Store::builder(site.path()).serve(&work::Workflow::new(Untyped(Echo)));
    site.store = store.open().await.unwrap();
    site.serve(site.server()).await;
    succeed(&site, &take(&site).await).await;
    assert_eq!(site.ended(&run).await["output"], "[1]");
}

#[tokio::test]
async fn an_operator_can_answer_a_task_that_no_worker_has_taken() {
    let site = Site::new().await;
    let run = site.start("work", "a", json!([1])).await;
    let waiting = site.store.client().describe("work.a").await.unwrap();
    succeed(
        &site,
        &json!({"taskToken": waiting.tokens[0].token, "input": "5"}),
    )
    .await;
    assert_eq!(site.ended(&run).await["output"], "[5]");
    site.start("work", "b", json!([2])).await;
    assert_eq!(take(&site).await["input"], "2");
}

#[tokio::test]
async fn each_task_goes_to_one_worker() {
    let site = Site::new().await;
    let mut workers = JoinSet::new();
    for _ in 0..24 {
        let poll = site.request("GetActivityTask", &job());
        workers.spawn(async move { poll.send().await.json() });
    }
    let items: Vec<_> = (0..24).collect();
    let run = site.start("work", "a", json!(items)).await;
    let tasks = workers.join_all().await;
    let inputs: BTreeSet<_> = tasks.iter().map(|task| text(&task["input"])).collect();
    assert_eq!(inputs.len(), 24);
    for task in &tasks {
        succeed(&site, task).await;
    }
    assert_eq!(parsed(&site.ended(&run).await["output"]), json!(items));
}

#[tokio::test]
async fn clocks_start_when_the_task_is_taken() {
    let site = Site::new().await;
    let run = site.start("work", "a", json!([1])).await;
    skip(Duration::from_hours(3)).await;
    assert_eq!(activity_events(&site, &run).await, "Scheduled");
    let task = site
        .call(
            "GetActivityTask",
            with(&job(), json!({"workerName": "w 1"})),
        )
        .await;
    let events = site.events(&run).await;
    let [.., scheduled, started] = &events[..] else {
        panic!()
    };
    assert_eq!(
        started["activityStartedEventDetails"],
        json!({"workerName": "w 1"})
    );
    assert_eq!(started["previousEventId"], scheduled["id"]);

    let token = json!({"taskToken": task["taskToken"]});
    for _ in 0..2 {
        skip(Duration::from_mins(50)).await;
        site.call("SendTaskHeartbeat", token.clone()).await;
    }
    skip(Duration::from_mins(21)).await;
    assert_eq!(site.code("SendTaskHeartbeat", token).await, "TaskTimedOut");
    assert_eq!(site.ended(&run).await["error"], "States.Timeout");
    assert_eq!(
        activity_events(&site, &run).await,
        "Scheduled Started TimedOut"
    );
}

#[tokio::test]
async fn a_retry_is_a_new_task_and_a_bad_output_spends_no_token() {
    let site = Site::new().await;
    let run = site.start("work", "a", json!([1])).await;
    let first = take(&site).await;
    let again = json!({"taskToken": first["taskToken"], "error": "Again"});
    site.call("SendTaskFailure", again.clone()).await;
    skip(Duration::from_secs(2)).await;
    let second = take(&site).await;
    assert_eq!(site.code("SendTaskFailure", again).await, "TaskTimedOut");
    let bad = json!({"taskToken": second["taskToken"], "output": "{"});
    assert_eq!(site.code("SendTaskSuccess", bad).await, "InvalidOutput");
    for token in ["x".repeat(32), "0".repeat(32), "é".repeat(40)] {
        assert_eq!(
            site.code("SendTaskHeartbeat", json!({"taskToken": token}))
                .await,
            "InvalidToken"
        );
    }
    succeed(&site, &second).await;
    site.ended(&run).await;
    assert_eq!(
        activity_events(&site, &run).await,
        "Scheduled Started Failed Scheduled Started Succeeded Scheduled Started Succeeded"
    );
}

#[tokio::test]
async fn tasks_survive_a_restart_whether_taken_or_not() {
    let mut site = Site::new().await;
    let run = site.start("work", "a", json!([1, 2, 3])).await;
    let first = take(&site).await;
    site.restart().await;
    let second = take(&site).await;
    site.restart().await;
    let tasks = [first, second, take(&site).await];
    assert_eq!(column(&tasks, "input"), "1 2 3");
    for task in &tasks {
        succeed(&site, task).await;
    }
    assert_eq!(site.ended(&run).await["output"], "[1,2,3]");
}

#[tokio::test]
async fn no_task_is_given_of_an_execution_or_a_map_that_has_ended() {
    let site = Site::new().await;
    let stopped = site.start("work", "a", json!([1])).await;
    site.call("StopExecution", stopped.clone()).await;
    let failed = site.start("work", "b", json!([2, 3])).await;
    site.call(
        "SendTaskFailure",
        json!({"taskToken": take(&site).await["taskToken"]}),
    )
    .await;
    assert_eq!(site.ended(&failed).await["status"], "FAILED");
    site.start("work", "c", json!([4])).await;
    assert_eq!(take(&site).await["input"], "4");
    site.call("RedriveExecution", stopped).await;
    assert_eq!(take(&site).await["input"], "1");
}

#[tokio::test]
async fn a_client_alone_gives_out_tasks_even_while_nothing_runs_them() {
    let mut site = Site::new().await;
    let stopped = site.start("work", "a", json!([1])).await;
    let run = site.start("work", "b", json!([2, 3])).await;
    let client = Client::open(site.path()).await.unwrap();
    site.serve(Server::new(client.clone())).await;
    client.stop("work.a", None, None).await.unwrap();
    let first = take(&site).await;
    succeed(&site, &first).await;
    site.store.shutdown(Duration::ZERO).await;
    let second = take(&site).await;
    succeed(&site, &second).await;
    assert_eq!(column(&[first, second], "input"), "2 3");
    site.restart().await;
    assert_eq!(site.ended(&run).await["output"], "[2,3]");
    assert_eq!(activity_events(&site, &stopped).await, "Scheduled");
}
