//! A file of format 2, with what that format added.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use asl_durable::{Client, Filter, HistoryFilter, Launch};
use asl_runtime::Untyped;
use tokio::time::sleep;

use super::store::{
    assert_ends_as_in_the_release, finish, hold_the_locks, open, save, start, workflow,
};
use super::workflows::{Service, count, each, family, fork, query, spread, steps};
use crate::json;
use crate::store::{Site, settle};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-2")
}

fn copy() -> Site {
    let site = Site::new();
    fs::copy(folder().join("store.db"), site.path()).unwrap();
    site
}

/// What a client reads in the file: how each execution stands, and the events of a few.
async fn read(site: Site) -> String {
    let (client, mut text) = (
        Client::open_read_only(site.path()).await.unwrap(),
        String::new(),
    );
    for found in client.list(Filter::default()).await.unwrap().executions {
        let found = client.describe(&found.id).await.unwrap();
        let active: Vec<_> = found
            .active
            .iter()
            .map(|it| (&it.position, &it.state))
            .collect();
        let tokens: Vec<_> = found.tokens.iter().map(|it| &it.token).collect();
        let (id, status, state, parent) = (&found.id, found.status, &found.state, &found.parent);
        writeln!(
            text,
            "{id} {status} {state:?} {active:?} {tokens:?} {parent:?}"
        )
        .unwrap();
    }
    for id in [
        "steps.large",
        "each.iterating",
        "fork.failed",
        "count.continued",
    ] {
        for it in client.history(id, HistoryFilter::default()).await.unwrap() {
            writeln!(text, "{id} {:?} {:?} {}", it.position, it.state, it.event).unwrap();
        }
    }
    text
}

#[tokio::test(start_paused = true)]
#[ignore = "wrote the fixtures"]
async fn write_the_store() {
    let (site, service) = (Site::new(), Service::default());
    let store = open(site.store().kept_events(3), &service).await;
    start! { store; count "continued" => r#"{"n": 30}"#; }
    store.shutdown(Duration::ZERO).await;

    let store = open(site.store(), &service).await;
    let pad = format!(
        r#"{{"a": ["{}"], "b": "{}"}}"#,
        "a".repeat(520),
        "b".repeat(500)
    );
    start! { store;
        steps "calling" => r#"{"hang": true, "nap": 0}"#;
        steps "large" => &format!(r#"{{"nap": 600, "pad": {pad}}}"#);
        steps "backing-off" => r#"{"fail": "Flaky", "nap": 0}"#;
        steps "asking" => r#"{"nap": 0}"#;
        steps "answer-in-inbox" => r#"{"nap": 0}"#;
        steps "cancel-in-inbox" => r#"{"nap": 600}"#;
        steps "stopped-unserved" => r#"{"nap": 600}"#;
        steps "redirected" => r#"{"fail": "Broken", "nap": 0}"#;
        fork "branching" => r#"{"hang": true}"#;
        fork "failed" => r#"{"fail": "Broken"}"#;
        query "succeeded" => "{}";
        each "iterating" => r#"[{}, {"hang": true}, {}, {"hang": true}, {}]"#;
        spread "failed" => r#"[{}, {"fail": "Broken"}]"#;
        family "awaiting" => r#"{"name": "a child", "input": {"hang": true}}"#;
    }
    sleep(Duration::from_secs(10)).await;
    store.shutdown(Duration::ZERO).await;

    let store = site.store().open().await.unwrap();
    let client = store.client();
    client
        .stop("steps.stopped-unserved", Some("Enough".into()), None)
        .await
        .unwrap();
    let _locks = hold_the_locks(&site);
    let tokens = service.tokens.lock().unwrap().clone();
    let (_, token) = tokens
        .iter()
        .find(|(key, _)| key.contains("answer-in-inbox"))
        .unwrap();
    client.callbacks().succeed(token, "posted").await.unwrap();
    client
        .cancel("steps.cancel-in-inbox", "posted")
        .await
        .unwrap();
    let input = Some(json(r#"{"nap": 5, "drawn": "by hand"}"#));
    client
        .redrive_from("steps.redirected", "Nap", input)
        .await
        .unwrap();
    client
        .start("steps", "not-begun", json(r#"{"nap": 0}"#))
        .await
        .unwrap();
    store.shutdown(Duration::ZERO).await;

    let folder = folder();
    fs::create_dir_all(&folder).unwrap();
    save(&site, &folder.join("store.db"));
    let tokens: Vec<_> = tokens.into_iter().map(|(_, token)| token + "\n").collect();
    fs::write(folder.join("tokens.txt"), tokens.concat()).unwrap();
    fs::write(folder.join("read.txt"), read(copy()).await).unwrap();
    fs::write(folder.join("store.txt"), finish(copy(), &folder).await).unwrap();
}

#[tokio::test]
async fn a_client_reads_what_it_read_in_the_release() {
    let expected = fs::read_to_string(folder().join("read.txt")).unwrap();
    assert_eq!(read(copy()).await, expected);
}

#[tokio::test(start_paused = true)]
async fn every_execution_ends_as_it_did_in_the_release() {
    assert_ends_as_in_the_release(copy(), &folder()).await;
}
