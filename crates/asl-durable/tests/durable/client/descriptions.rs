//! What a description tells of where an execution is, and why.

use std::time::Duration;

use asl_durable::{Description, Error, ExecutionStatus};
use tokio::time::sleep;

use super::{Service, start};
use crate::store::failure;

fn places(description: &Description) -> Vec<String> {
    let active = description.active.iter();
    active
        .map(|it| format!("{} {}", it.position, it.state))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn branches_timers_and_tokens_are_seen_without_the_definition() {
    let service = Service::new();
    let store = service.open().await;
    let input = r#"{"n": {"sleep": 30}, "items": [{"sleep": 30}]}"#;
    start(&store.client(), &[("mixed.a", input)]).await;
    let client = service.client().await;
    let served = client.describe("mixed.a").await.unwrap();
    store.shutdown(Duration::ZERO).await;
    let found = client.describe("mixed.a").await.unwrap();
    assert_eq!((served.is_served, found.is_served), (true, false));
    assert_eq!(
        places(&found),
        [
            "1 Fork",
            "1.0.1 Flaky",
            "1.1.1 Each",
            "1.2.1 Ask",
            "1.3.1 Nap"
        ]
    );
    let after = |seconds| Some(found.started + Duration::from_secs(seconds));
    let wakes: Vec<_> = found.active.iter().map(|it| it.wake).collect();
    assert_eq!(wakes, [None, None, None, after(600), after(1)]);
    assert_eq!(found.next_wake, after(1));
    let tokens: Vec<_> = (found.tokens.iter())
        .map(|it| (&*it.token, &*it.state, &*it.position))
        .collect();
    assert_eq!(tokens, [(&*service.worker.token(), "Ask", "1.2.1")]);

    let store = service.open().await;
    sleep(Duration::from_secs(40)).await;
    let later = store.client().describe("mixed.a").await.unwrap();
    assert_eq!(places(&later), ["1 Fork", "1.2.1 Ask"]);
    assert_eq!(later.next_wake, after(600));
}

#[tokio::test(start_paused = true)]
async fn an_item_shows_its_attempt_its_last_error_and_its_retry() {
    let service = Service::new();
    let client = service.open().await.client();
    let input = r#"[{"n": 0}, {"n": 1, "broken": true, "sleep": 4}]"#;
    start(&client, &[("batch.a", input)]).await;
    // `Before` takes four seconds, and so does each attempt. The retry comes after one.
    sleep(Duration::from_millis(8500)).await;
    for (position, attempt, wake) in [("2.1.2", 1, Some(9)), ("2.1.2r1", 2, None)] {
        let found = client.describe("batch.a").await.unwrap();
        assert_eq!(places(&found), ["2 Each", &format!("{position} Fragile")]);
        let (item, error) = (
            &found.active[1],
            found.active[1].last_error.as_ref().unwrap(),
        );
        let after = |seconds| found.started + Duration::from_secs(seconds);
        assert_eq!(
            (item.attempt, item.entered, item.wake),
            (attempt, after(4), wake.map(after))
        );
        assert_eq!(error.error.as_deref(), Some("Broken"));
        assert_eq!(error.cause.as_deref(), Some("not yet repaired"));
        sleep(Duration::from_secs(1)).await;
    }
    failure(client.result("batch.a").await);
    let failed = client.describe("batch.a").await.unwrap();
    assert_eq!(
        (failed.active, failed.state, failed.next_wake),
        (vec![], None, None)
    );
}

#[tokio::test(start_paused = true)]
async fn parents_and_children_name_each_other_after_they_have_ended() {
    let service = Service::new();
    let client = service.open().await.client();
    start(&client, &[("parent.a", r#"{"name": "child"}"#)]).await;
    client.result("parent.a").await.unwrap();
    let parent = client.describe("parent.a").await.unwrap();
    let child = client.describe("echo.child").await.unwrap();
    assert_eq!((parent.parent, parent.children), (None, vec![child.id]));
    assert_eq!(child.parent, Some(parent.id));
}

#[tokio::test(start_paused = true)]
async fn descriptions_and_errors_go_through_serde() {
    let service = Service::new();
    let client = service.open().await.client();
    let executions = [
        ("approval.a", "{}"),
        ("echo.a", "[1]"),
        ("batch.a", r#"[{"n": 0, "broken": 1}]"#),
    ];
    start(&client, &executions).await;
    let failed = client.result("batch.a").await.unwrap_err();
    let mut texts = Vec::new();
    for (id, _) in executions {
        let found = client.describe(id).await.unwrap();
        texts.push(serde_json::to_value(&found).unwrap());
        let read: Description =
            serde_json::from_str(&serde_json::to_string(&found).unwrap()).unwrap();
        assert_eq!(format!("{read:?}"), format!("{found:?}"));
    }
    assert_eq!(texts[0]["status"], "RUNNING");
    assert_eq!(texts[0]["started"], "2027-01-15T08:00:00.000Z");
    assert_eq!(texts[1]["result"]["output"][0], 1);
    assert_eq!(texts[2]["result"]["error"]["error"], "Broken");

    let missing = client.describe("echo.b").await.unwrap_err();
    assert_eq!(
        serde_json::to_string(&missing).unwrap(),
        r#"{"kind":"not_found","detail":"echo.b","message":"there is no execution `echo.b`"}"#
    );
    let not_served = client.start("other", "a", 1.into()).await.unwrap_err();
    let engine = Error::Engine(std::sync::Arc::new(std::fmt::Error));
    for error in [failed, missing, not_served, engine, Error::Closed] {
        let text = serde_json::to_string(&error).unwrap();
        let read: Error = serde_json::from_str(&text).unwrap();
        assert_eq!(serde_json::to_string(&read).unwrap(), text);
    }
}

#[test]
fn statuses_parse_from_text() {
    for &status in ExecutionStatus::ALL {
        assert_eq!(status.to_string().parse(), Ok(status));
        assert_eq!(serde_json::to_value(status).unwrap(), status.to_string());
    }
    assert_eq!("timed-out".parse(), Ok(ExecutionStatus::TimedOut));
    let error = "done".parse::<ExecutionStatus>().unwrap_err().to_string();
    assert!(
        error.contains("\"done\"") && error.contains("SUCCEEDED"),
        "{error}"
    );
}
