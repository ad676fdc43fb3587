//! Moving executions to the current definition.

use std::time::Duration;

use asl_durable::{Client, Error, ExecutionStatus, Handle, Launch, Move, Store};
use asl_runtime::Value;
use tokio::time::{Instant, sleep};

use super::{Clerk, assert_refused, details, failure, until};
use crate::json;
use crate::store::Site;

/// A workflow that goes to the state which its input names, and the child that it is bound to.
macro_rules! version {
    ($module:ident, $version:tt, $work:tt, $gone:tt, $assign:tt, $reads:tt) => {
        mod $module {
            asl_runtime::asl! {
                pub mod parcel = { "StartAt": "Carry", "States": {
                    "Carry": { "Type": "Task", "Resource": $work, "Next": "Carried" },
                    "Carried": { "Type": "Pass", "Result": $version, "End": true }
                } };
            }
            asl_runtime::asl! {
                #[asl(allow(warnings))]
                pub mod order = { "QueryLanguage": "JSONata", "StartAt": "Note", "States": {
                    "Note": { "Type": "Pass", "Assign": $assign, "Next": "Route" },
                    "Route": { "Type": "Choice", "Default": $gone, "Choices": [
                        { "Condition": "{% $states.input = 'Work' %}", "Next": "Work" },
                        { "Condition": "{% $states.input = 'Ask' %}", "Next": "Ask" },
                        { "Condition": "{% $states.input = 'Sleep' %}", "Next": "Sleep" },
                        { "Condition": "{% $states.input = 'Tax' %}", "Next": "Tax" },
                        { "Condition": "{% $states.input = 'Fork' %}", "Next": "Fork" },
                        { "Condition": "{% $states.input = 'Child' %}", "Next": "Child" },
                        { "Condition": "{% $states.input = 'Break' %}", "Next": "Break" }
                    ] },
                    $gone: { "Type": "Wait", "Seconds": 1000, "Next": "Done" },
                    "Work": { "Type": "Task", "Resource": $work, "Next": "Done" },
                    "Ask": { "Type": "Task", "Resource": "ask.waitForTaskToken", "Next": "Done" },
                    "Sleep": { "Type": "Wait", "Seconds": 1000, "Next": "Done" },
                    "Tax": { "Type": "Wait", "Seconds": 1000, "Output": $reads, "Next": "Done" },
                    "Fork": { "Type": "Parallel", "Next": "Done", "Branches": [
                        { "StartAt": "Doze", "States": { "Doze": { "Type": "Wait", "Seconds": 1000, "End": true } } }
                    ] },
                    "Child": {
                        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "Next": "Done",
                        "Arguments": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:parcel", "Name": "{% $states.context.Execution.Name %}" },
                        "Output": "{% $states.result.Output %}"
                    },
                    "Break": { "Type": "Task", "Resource": "fail", "Next": "Done" },
                    "Done": { "Type": "Succeed", "Output": [$version, "{% $shop %}", "{% $states.input %}"] }
                } };
                workflow parcel = parcel;
            }
        }
    };
}

version!(old, "old", "hang", "Gone", { "shop": "ours" }, "none");
version!(new, "new", "work", "Renamed", { "shop": "theirs", "rate": 7 }, "{% $rate %}");

/// Starts an execution of the old definition for each state, named after it, and lets it get there.
async fn serve_old(site: &Site, clerk: &Clerk, states: &[&str]) -> Store {
    let workflow = old::order::Workflow::with_handler(clerk.clone());
    let store = site.store().serve(&workflow).open().await.unwrap();
    for &state in states {
        store
            .start(Launch::new(&workflow, state, state.into()))
            .await
            .unwrap();
    }
    sleep(Duration::from_secs(1)).await;
    store
}

async fn serve_new(builder: asl_durable::Builder, clerk: &Clerk) -> Store {
    let workflow = new::order::Workflow::with_handler(clerk.clone());
    builder.serve(&workflow).open().await.unwrap()
}

fn order(store: &Store, name: &str) -> Handle<Value> {
    store.handle_by_id(format!("order.{name}"))
}

fn output(input: &str) -> Value {
    json(&format!(r#"["new", "ours", "{input}"]"#))
}

#[tokio::test(start_paused = true)]
async fn executions_that_nothing_serves_go_on_with_their_variables_keys_tokens_and_waits() {
    let (site, clerk, began) = (Site::new(), Clerk::default(), Instant::now());
    let old = serve_old(&site, &clerk, &["Sleep", "Work", "Ask"]).await;
    old.shutdown(Duration::ZERO).await;
    sleep(Duration::from_mins(10)).await;
    let store = serve_new(site.store(), &clerk).await;
    for name in ["Sleep", "Work", "Ask"] {
        let execution = order(&store, name);
        let before = execution.describe().await.unwrap().fingerprint;
        let moved = execution.move_to_current(Move::new()).await.unwrap();
        let after = execution.describe().await.unwrap().fingerprint;
        assert_ne!(before, after);
        assert_eq!(
            (&moved.from, &moved.to, &*moved.state),
            (&before, &after, name)
        );
        let event = details(&execution, "ExecutionMoved").await;
        assert_eq!(event["previousFingerprint"], &*before);
    }
    let again = order(&store, "Sleep")
        .move_to_current(Move::new())
        .await
        .unwrap();
    assert_eq!(again.from, again.to);
    assert_eq!(
        order(&store, "Work").result().await.unwrap(),
        output("Work")
    );
    let token = clerk.token(1).await;
    assert_eq!(clerk.token(2).await, token);
    store
        .client()
        .callbacks()
        .succeed(&token, "yes")
        .await
        .unwrap();
    assert_eq!(order(&store, "Ask").result().await.unwrap(), output("yes"));
    assert_eq!(clerk.calls(), ["3/Work", "3/Ask", "3/Work", "3/Ask"]);
    assert_eq!(
        order(&store, "Sleep").result().await.unwrap(),
        output("Sleep")
    );
    assert_eq!(began.elapsed().as_secs(), 1000);
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_says_why_one_cannot_move_and_naming_a_state_moves_it() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let obstacles = [
        ("Gone", "no top-level state named `Gone`"),
        ("Fork", "branches or iterations of `Fork`"),
        ("Child", "child execution that `Child` waits for"),
        ("Tax", "lacks the variable `$rate`"),
    ];
    let old = serve_old(&site, &clerk, &obstacles.map(|(name, _)| name)).await;
    old.shutdown(Duration::ZERO).await;
    let store = serve_new(site.store(), &clerk).await;
    let reader = Client::open_read_only(site.path()).await.unwrap();
    for (name, why) in obstacles {
        let execution = order(&store, name);
        let history = execution.history().await.unwrap();
        assert_refused(
            reader
                .move_to_current(execution.id(), Move::new().dry_run())
                .await,
            why,
        );
        assert_refused(execution.move_to_current(Move::new()).await, why);
        let options = Move::new().at("Work").input("fixed".into());
        let planned = reader
            .move_to_current(execution.id(), options.clone().dry_run())
            .await;
        assert_eq!(execution.history().await.unwrap(), history);
        assert_eq!(
            execution.move_to_current(options).await.unwrap(),
            planned.unwrap()
        );
        assert_eq!(execution.result().await.unwrap(), output("fixed"));
        let event = details(&execution, "ExecutionMoved").await;
        assert_eq!(event["previousInput"], &*format!("{name:?}"));
        assert_refused(execution.move_to_current(Move::new()).await, "it has ended");
    }
    let child = reader.describe("parcel.Child").await.unwrap();
    assert_eq!(child.status, ExecutionStatus::Aborted);
    let missing = reader
        .move_to_current("order.none", Move::new().dry_run())
        .await;
    assert!(matches!(missing, Err(Error::NotFound(_))), "{missing:?}");
}

#[tokio::test(start_paused = true)]
async fn a_failed_execution_stays_failed_until_it_is_redriven() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let old = serve_old(&site, &clerk, &["Break"]).await;
    old.shutdown(Duration::ZERO).await;
    let store = serve_new(site.store(), &clerk).await;
    let execution = order(&store, "Break");
    let moved = execution.move_to_current(Move::new()).await.unwrap();
    assert_eq!(failure(&execution).await.name(), Some("Broken"));
    execution.redrive_from("Work", None).await.unwrap();
    assert_eq!(execution.result().await.unwrap(), output("Break"));
    assert_eq!(
        details(&execution, "ExecutionMoved").await["fingerprint"],
        &*moved.to
    );
}

#[tokio::test(start_paused = true)]
async fn a_process_that_runs_the_old_definition_lets_go_of_a_moved_child_and_its_handler() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let old = serve_old(&site, &clerk, &["Child"]).await;
    let _new = serve_new(site.store(), &clerk).await;
    let client = old.client();
    let other = site.store().open().await.unwrap().client();
    other
        .move_to_current("parcel.Child", Move::new())
        .await
        .unwrap();
    until(async || {
        client
            .describe("order.Child")
            .await
            .unwrap()
            .result
            .is_some()
    })
    .await;
    let result = client.result("order.Child").await.unwrap();
    assert_eq!(result, json(r#"["old", "ours", "new"]"#));
    // It would wait a minute for a handler that it had not dropped.
    let began = Instant::now();
    old.shutdown(Duration::from_mins(1)).await;
    assert_eq!(began.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn a_store_with_both_definitions_moves_a_running_handler() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let workflow = old::order::Workflow::with_handler(clerk.clone());
    let store = serve_new(site.store().serve(&workflow), &clerk).await;
    let launch = Launch::new(&workflow, "a", "Work".into());
    let execution = store.start(launch).await.unwrap();
    until(async || clerk.calls().len() == 1).await;
    execution.move_to_current(Move::new()).await.unwrap();
    assert_eq!(execution.result().await.unwrap(), output("Work"));
}

#[tokio::test(start_paused = true)]
async fn a_history_that_is_cut_short_refuses_the_move() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let workflow = old::order::Workflow::with_handler(clerk.clone());
    let store = serve_new(site.store().serve(&workflow).kept_events(2), &clerk).await;
    let execution = store
        .start(Launch::new(&workflow, "a", "Sleep".into()))
        .await
        .unwrap();
    assert_refused(
        execution.move_to_current(Move::new()).await,
        "no longer has all the events",
    );
}
