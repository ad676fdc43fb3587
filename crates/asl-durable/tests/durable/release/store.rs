//! SQLite files with executions in every condition.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use asl_durable::engine::{Completion, Ending, Record, Stored};
use asl_durable::{Builder, Error, ExecutionStatus, Filter, Launch, Store};
use asl_runtime::{TaskError, Untyped, Value};
use rusqlite::Connection;
use tokio::time::sleep;

use super::fixture;
use super::workflows::{
    Service, busy, count, each, family, fork, fork_aws, greet, late, query, query_aws, recurse,
    spread, steps, steps_aws,
};
use crate::json;
use crate::store::{Site, settle};

macro_rules! workflow {
    ($module:ident, $service:expr) => {
        $module::Workflow::builder(Untyped($service.clone()))
            .callbacks($service.callbacks.clone())
            .build()
            .unwrap()
    };
}

pub(super) use workflow;

/// Starts executions of the untyped workflows, and lets them run until they wait.
macro_rules! start {
    ($store:expr; $($module:ident $name:expr => $input:expr;)*) => {$(
        let workflow = workflow!($module, Service::default());
        $store.start(Launch::new(&workflow, $name, json($input))).await.unwrap();
        settle().await;
    )*};
}

pub(super) use start;

pub(super) async fn open(builder: Builder, service: &Service) -> Store {
    macro_rules! serve {
        ($($module:ident),*) => { builder$(.serve(&workflow!($module, service)))* };
    }
    serve!(
        busy, count, each, family, fork, fork_aws, late, query, query_aws, spread, steps, steps_aws
    )
    .serve(&greet::Workflow::new(service.clone()))
    .open()
    .await
    .unwrap()
}

/// Stands in for a process that holds every definition's lock, and does nothing.
pub(super) fn hold_the_locks(site: &Site) -> Vec<File> {
    let folder = fs::read_dir(site.path().with_extension("db-locks")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let files = paths
        .filter(|path| path.is_file() && !path.ends_with("open"))
        .map(File::open);
    let files: Vec<_> = files.map(Result::unwrap).collect();
    for file in &files {
        file.lock().unwrap();
    }
    files
}

/// A copy of the file that the release wrote.
pub(super) fn released() -> Site {
    let site = Site::new();
    fs::copy(fixture("store.db"), site.path()).unwrap();
    site
}

pub(super) fn save(site: &Site, path: &Path) {
    let file = Connection::open(site.path()).unwrap();
    file.execute_batch("VACUUM").unwrap();
    drop(file);
    fs::copy(site.path(), path).unwrap();
}

#[tokio::test(start_paused = true)]
#[ignore = "wrote the fixtures"]
async fn write_the_store() {
    let (site, service) = (Site::new(), Service::default());
    // These have thousands of events.
    let store = open(site.store().kept_events(3), &service).await;
    start! { store;
        busy "paused-in-a-branch" => r#"{"top": 0, "n": 5000}"#;
        busy "paused-at-the-top" => r#"{"top": 2500, "n": 0}"#;
        count "continued" => r#"{"n": 30}"#;
    }
    store.shutdown(Duration::ZERO).await;

    let store = open(site.store(), &service).await;
    let long_name = format!(
        r#"{{"name": "{}", "input": {{"hang": true}}}}"#,
        "n".repeat(300)
    );
    start! { store;
        steps "calling" => r#"{"hang": true, "nap": 0}"#;
        steps "backing-off" => r#"{"fail": "Flaky", "nap": 0}"#;
        steps "waiting" => r#"{"nap": 600}"#;
        steps "asking" => r#"{"nap": 0}"#;
        steps "answer-in-inbox" => r#"{"nap": 0}"#;
        steps "failure-in-inbox" => r#"{"nap": 0}"#;
        steps "stop-in-inbox" => r#"{"nap": 600}"#;
        steps "failed" => r#"{"fail": "Broken", "nap": 0}"#;
        steps "stopped" => r#"{"nap": 600}"#;
        steps_aws "backing-off" => r#"{"fail": "Flaky", "nap": 0}"#;
        steps_aws "any name: <ü>/\n" => r#"{"nap": 0}"#;
        fork "branching" => r#"{"hang": true}"#;
        fork "failed" => r#"{"fail": "Broken"}"#;
        fork_aws "caught" => r#"{"fail": "Flaky"}"#;
        query "calling" => r#"{"hang": true}"#;
        query "succeeded" => "{}";
        query_aws "calling" => r#"{"hang": true}"#;
        each "iterating" => r#"[{}, {"hang": true}, {}, {"hang": true}, {}]"#;
        each "redriven" => r#"[{}, {"hang": true}, {}]"#;
        each "redrive-not-begun" => r#"[{}, {"fail": "Broken"}]"#;
        spread "iterating" => r#"[{}, {"hang": true}, {}]"#;
        spread "redriven" => r#"[{}, {"hang": true}]"#;
        spread "failed" => r#"[{}, {"fail": "Broken"}]"#;
        family "awaiting" => r#"{"name": "a child", "input": {"hang": true}}"#;
        family "long-name" => &long_name;
        late "timed-out" => r#"{"hang": true}"#;
    }
    let greeter = greet::Workflow::new(service.clone());
    let launch = Launch::with_data(&greeter, "with-data", "Ada".into(), "Hello".into());
    store.start(launch.context("Tenant", 7)).await.unwrap();
    for id in ["steps.stopped", "each.redriven", "spread.redriven"] {
        store.handle_by_id(id).stop("Enough", "now").await.unwrap();
    }
    for id in ["each.redriven", "spread.redriven"] {
        store.handle_by_id(id).redrive().await.unwrap();
    }
    let tokens = service.tokens.lock().unwrap().clone();
    let token = |name: &str| &tokens.iter().find(|(key, _)| key.contains(name)).unwrap().1;
    let callbacks = &service.callbacks;
    callbacks.heartbeat(token("asking")).await.unwrap();
    sleep(Duration::from_secs(10)).await;
    store.shutdown(Duration::ZERO).await;

    let _locks = hold_the_locks(&site);
    let store = open(site.store(), &service).await;
    start! { store; steps "not-begun" => r#"{"nap": 0}"#; }
    let (answered, failed) = (token("answer-in-inbox"), token("failure-in-inbox"));
    callbacks.heartbeat(answered).await.unwrap();
    callbacks.succeed(answered, "posted").await.unwrap();
    let refusal = TaskError::new("Refused", "posted");
    callbacks.fail(failed, refusal).await.unwrap();
    let stopped = store.handle_by_id("steps.stop-in-inbox");
    stopped.stop("Enough", "posted").await.unwrap();
    let redriven = store.handle_by_id("each.redrive-not-begun");
    redriven.redrive().await.unwrap();
    store.shutdown(Duration::ZERO).await;

    save(&site, &fixture("store.db"));
    let tokens: Vec<_> = tokens.into_iter().map(|(_, token)| token + "\n").collect();
    fs::write(fixture("tokens.txt"), tokens.concat()).unwrap();
    fs::write(fixture("store.txt"), finish(released(), &fixture("")).await).unwrap();
}

/// The stop never returns in the release, which runs a child as it delivers one.
#[tokio::test(start_paused = true)]
#[ignore = "wrote the fixtures"]
async fn write_the_wedged_store() {
    let (site, workflow) = (Site::new(), recurse::Workflow::new(()));
    let store = site.store().serve(&workflow).open().await.unwrap();
    let launch = Launch::new(&workflow, "root", json(r#"{"n": 2000000000}"#));
    store.start(launch).await.unwrap();
    while store.list(Filter::default()).await.unwrap().len() < 4 {}
    store.shutdown(Duration::ZERO).await;

    let _locks = hold_the_locks(&site);
    let store = site.store().serve(&workflow).open().await.unwrap();
    let root = store.handle(&workflow, "root");
    root.stop("Enough", "posted").await.unwrap();
    store.shutdown(Duration::ZERO).await;
    save(&site, &fixture("wedged.db"));
}

/// Runs the fixture's executions to their ends, redrives those that did not succeed, and tells all
/// that happened.
pub(super) async fn finish(site: Site, folder: &Path) -> String {
    let service = Service::healthy();
    sleep(Duration::from_mins(1)).await;
    let store = open(site.store(), &service).await;
    let mut report = String::new();
    for token in fs::read_to_string(folder.join("tokens.txt"))
        .unwrap()
        .lines()
    {
        let taken = service.callbacks.succeed(token, "late").await.is_ok();
        writeln!(report, "token {token} taken: {taken}").unwrap();
    }
    sleep(Duration::from_hours(5)).await;
    for found in store.list(Filter::default()).await.unwrap() {
        let (id, execution) = (&found.id, store.handle_by_id(&found.id));
        let Some(result) = found.result else {
            panic!("it is running: {:?}", execution.describe().await);
        };
        writeln!(report, "{id:?} {} {}", found.status, result.encode()).unwrap();
        if found.status != ExecutionStatus::Succeeded {
            execution.redrive().await.unwrap();
            let output = execution.result().await.unwrap();
            writeln!(report, "{id:?} redriven {output}").unwrap();
        }
        let history = execution.history().await.unwrap();
        let ids: Vec<_> = history.iter().map(|event| event["id"].as_u64()).collect();
        assert!(
            ids.windows(2)
                .all(|pair| pair[0].map(|id| id + 1) == pair[1])
        );
        assert_eq!(history.last().unwrap()["type"], "ExecutionSucceeded");
    }
    let mut calls = service.calls.lock().unwrap().clone();
    calls.sort();
    for call in calls {
        writeln!(report, "called {call:?}").unwrap();
    }
    report
}

#[tokio::test(start_paused = true)]
async fn every_execution_ends_as_it_did_in_the_release() {
    assert_ends_as_in_the_release(released(), &fixture("")).await;
}

pub(super) async fn assert_ends_as_in_the_release(site: Site, folder: &Path) {
    let (report, expected) = (
        finish(site, folder).await,
        fs::read_to_string(folder.join("store.txt")).unwrap(),
    );
    for (line, expected) in report.lines().zip(expected.lines()) {
        assert_eq!(line, expected);
    }
    assert_eq!(report.lines().count(), expected.lines().count());
}

#[test]
fn every_entry_is_written_again_as_the_release_wrote_it() {
    fn check<T: Stored>(file: &Connection, query: &str) {
        let mut query = file.prepare(query).unwrap();
        let texts = query.query_map([], |row| row.get(0)).unwrap();
        let texts: Vec<String> = texts.map(Result::unwrap).collect();
        assert!(!texts.is_empty());
        for text in texts {
            assert_eq!(T::decode(&text).unwrap().encode(), text);
        }
    }

    let site = Site::new();
    fs::copy(fixture("store.db"), site.path()).unwrap();
    let file = Connection::open(site.path()).unwrap();
    check::<Record>(&file, "SELECT launch FROM executions");
    check::<Record>(&file, "SELECT entry FROM journal WHERE number = 0");
    check::<Completion>(&file, "SELECT entry FROM journal WHERE number > 0");
    check::<Completion>(&file, "SELECT entry FROM inbox");
    check::<Ending>(&file, "SELECT ending FROM executions WHERE stopped");
    check::<Value>(&file, "SELECT event FROM events");
}

#[tokio::test(start_paused = true)]
async fn names_that_are_now_refused_still_work_for_stored_executions() {
    let (site, service) = (Site::new(), Service::healthy());
    fs::copy(fixture("store.db"), site.path()).unwrap();
    let (store, workflow) = (
        open(site.store(), &service).await,
        workflow!(steps_aws, service),
    );
    let start = |name| store.start(Launch::new(&workflow, name, json(r#"{"nap": 0}"#)));
    assert!(matches!(
        start("new name").await,
        Err(Error::InvalidName(_))
    ));
    let stored = start("any name: <ü>/\n").await.unwrap();
    stored.stop("Enough", "").await.unwrap();
    stored.redrive().await.unwrap();
    assert_eq!(stored.result().await.unwrap()["answer"], "prompt");
}

#[tokio::test(start_paused = true)]
async fn a_name_that_the_release_freed_has_new_idempotency_keys() {
    let (site, service) = (Site::new(), Service::healthy());
    fs::copy(fixture("store.db"), site.path()).unwrap();
    let sweep = "DELETE FROM executions WHERE id = 'query.succeeded'";
    Connection::open(site.path())
        .unwrap()
        .execute_batch(sweep)
        .unwrap();
    let store = open(site.store(), &service).await;
    let launch = Launch::new(&workflow!(query, service), "succeeded", json("{}"));
    store.start(launch).await.unwrap().result().await.unwrap();
    let calls = service.calls.lock().unwrap();
    assert!(
        calls
            .iter()
            .any(|call| call.starts_with("query/succeeded#"))
    );
}
