//! The viewer's files and JSON. `tests/run-viewer` tests the page itself, in a browser.

mod host;
mod workflows;

use std::time::{Duration, SystemTime};

use asl_durable::{Client, ExecutionStatus, HistoryFilter, Store};
use asl_runtime::Untyped;
use asl_server::Server;
use serde_json::{Value, json};

use self::workflows::{Services, counter, express, nested, order};
use crate::site::Site;

fn order_input(card: &str, cents: u32, items: &[&str]) -> asl_runtime::Value {
    json!({"card": card, "cents": cents, "items": items}).into()
}

/// Waits until the execution has ended, or waits only for tokens and distant timers.
async fn settle(client: &Client, id: &str) {
    let is_settled = async || {
        let it = client.describe(id).await.unwrap();
        let distant = SystemTime::now() + Duration::from_mins(5);
        let waiting = it
            .active
            .iter()
            .filter(|it| it.wake > Some(distant))
            .count();
        let is_inner =
            |state: &&str| !["Fulfil", "Each item", "Each row", "Each file"].contains(state);
        let inner = it
            .active
            .iter()
            .map(|it| &*it.state)
            .filter(is_inner)
            .count();
        let is_waiting = waiting.max(it.tokens.len()) >= inner.max(1);
        // A Map that pauses between its items looks the same, but has more events a moment later.
        let later = HistoryFilter::default().after(it.last_event).limit(1);
        it.status != ExecutionStatus::Running
            || is_waiting && client.history(id, later).await.unwrap().is_empty()
    };
    let settling = async {
        while !is_settled().await {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::time::timeout(Duration::from_mins(10), settling)
        .await
        .unwrap();
}

async fn site(kept_events: u64) -> Site {
    let mut site = Site::unserved().await;
    let store = Store::builder(site.folder.path().join("viewer.db"))
        .kept_events(kept_events)
        .serve(&order::Workflow::new(Untyped(Services)))
        .serve(&nested::Workflow::new(Untyped(Services)))
        .serve(&counter::Workflow::new(Untyped(Services)));
    site.store = store.open().await.unwrap();
    site.serve(Server::new(site.store.client())).await;
    site
}

async fn run(site: &Site, workflow: &str, input: asl_runtime::Value) {
    let client = site.store.client();
    let started = client.start(workflow, "it", input).await.unwrap();
    settle(&client, &started.id).await;
}

async fn data(site: &Site, path: &str) -> Value {
    site.get(&format!("/ui/data/{path}")).send().await.json()
}

#[tokio::test]
async fn every_file_of_the_page_is_compiled_in() {
    let site = Site::new().await;
    for file in std::fs::read_dir("assets").unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let path = match name.as_str() {
            "types.js" => continue,
            "index.html" => "/ui/".to_owned(),
            _ => format!("/ui/assets/{name}"),
        };
        let expected = std::fs::read_to_string(format!("assets/{name}")).unwrap();
        assert!(site.get(&path).send().await.body == expected, "{name}");
    }
    let outside = site.get("/ui/assets/..%2FCargo.toml").send().await;
    assert_eq!(outside.status, 404);
}

#[tokio::test]
async fn a_failure_leads_to_the_item_that_failed() {
    let site = site(1000).await;
    run(
        &site,
        "order",
        order_input("good", 100, &["lamp", "unicorn"]),
    )
    .await;
    let progress = data(&site, "execution?id=order.it").await;
    let key = progress["failedVisit"].as_str().unwrap();
    let visit = data(&site, &format!("visit?id=order.it&visit={key}")).await;
    assert_eq!(visit["visit"]["items"], json!([1]));
    assert_eq!(visit["failure"]["cause"], "No shelf holds a unicorn.");
    assert_eq!(visit["payloads"][0]["text"], r#""unicorn""#);
    let path = visit["path"].as_array().unwrap().iter();
    let kinds: Vec<_> = path.map(|it| it["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["Parallel", "Branch", "Map", "Item"]);
}

/// The viewer follows `previousEventId`, whereas the store has each event's position from the driver.
#[tokio::test]
async fn each_event_is_placed_in_the_state_and_item_that_made_it() {
    let site = site(1000).await;
    let boxes = json!([
        ["lamp", "rug"],
        ["unicorn", "rug"],
        ["rug"],
        ["lamp", "unicorn"],
        ["rug"]
    ]);
    run(&site, "nested", boxes.into()).await;
    let mut rows = Vec::new();
    for offset in [0, 100, 200] {
        let page = data(&site, &format!("events?id=nested.it&offset={offset}")).await;
        rows.extend(page["rows"].as_array().unwrap().clone());
    }
    let client = site.store.client();
    let events = client.history("nested.it", HistoryFilter::default().limit(1000));
    let events = events.await.unwrap();
    assert!(events.len() > 100 && events.len() == rows.len());
    for (event, row) in events.iter().zip(&rows) {
        let position = event.position.clone().unwrap_or_default();
        // The first index is that of the Parallel's branch.
        let indexes = position.split('.').skip(3).step_by(2);
        let mut items: Vec<u64> = indexes.map(|it| it.parse().unwrap()).collect();
        let members = event.event.as_object().unwrap().values();
        items.extend(members.filter_map(|it| it["index"].as_u64()));
        let visit = &row["visit"];
        assert_eq!(visit["state"], json!(event.state), "{event:?}");
        assert!(
            visit.is_null() || visit["items"] == json!(items),
            "{event:?}"
        );
    }
    let states = &data(&site, "execution?id=nested.it").await["states"];
    assert_eq!(states["Both"]["counts"], json!({"caught": 1}));
    assert_eq!(states["Pause"]["counts"], json!({"aborted": 2}));
    assert_eq!(states["Boxes"]["counts"], json!({"failed": 2}));
}

#[tokio::test]
async fn a_history_whose_first_events_are_gone_is_shown_from_the_rest() {
    let site = site(100).await;
    run(&site, "counter", json!({"laps": 500}).into()).await;
    let progress = data(&site, "execution?id=counter.it").await;
    assert!(progress["history"]["first"].as_u64() > Some(1000));
    assert_eq!(progress["history"]["read"], progress["history"]["last"]);
    assert_eq!(progress["states"]["Rest"]["status"], "running");
}

#[tokio::test]
async fn an_express_workflow_keeps_its_stored_executions_in_sight() {
    let mut site = site(1000).await;
    run(&site, "order", order_input("good", 100, &[])).await;
    let server = site.server().express(&express::order::Workflow::new(()));
    site.serve(server.unwrap()).await;
    let order = &data(&site, "workflows").await[2];
    assert_eq!(order["isExpress"], true);
    assert_eq!(order["versions"][0]["counts"], json!({"SUCCEEDED": 1}));

    let start = json!({"workflow": "order", "name": "a:b", "input": "{}"});
    let start = site
        .post("/ui/data/start")
        .body("application/json", start.to_string());
    assert_eq!(start.send().await.status, 400);
}

#[tokio::test]
async fn an_execution_is_found_by_its_name_its_id_or_its_arn() {
    let site = site(1000).await;
    run(&site, "order", order_input("good", 100, &[])).await;
    for name in [
        "it",
        "order.it",
        "arn:aws:states:us-east-1:000000000000:execution:order:it",
    ] {
        let found = data(&site, &format!("executions?name={name}")).await;
        assert_eq!(found["executions"][0]["id"], "order.it", "{name}");
    }
}

#[tokio::test]
async fn what_does_not_exist_is_named() {
    let site = site(1000).await;
    run(&site, "order", order_input("good", 100, &[])).await;
    for (path, message) in [
        (
            "execution?id=order.other",
            "There is no execution `order.other`.",
        ),
        (
            "visit?id=order.it&visit=1b",
            "The history has no such visit.",
        ),
        (
            "event?id=order.it&event=999",
            "The history has no such event.",
        ),
        (
            "payload?id=order.it&event=0&member=input",
            "The store does not have this data.",
        ),
    ] {
        assert_eq!(data(&site, path).await["message"], message);
    }
    let beyond = data(&site, &format!("events?id=order.it&offset={}", usize::MAX)).await;
    assert_eq!(beyond["rows"], json!([]));
}
