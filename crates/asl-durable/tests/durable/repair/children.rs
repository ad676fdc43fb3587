//! Deploys that change a bound child, or a workflow that starts itself.

use std::time::Duration;

use asl_durable::{Client, Error, ExecutionStatus, Filter, Launch, Move, Store};
use asl_runtime::{Value, asl};
use tokio::time::sleep;

use crate::store::Site;

/// A parent that does not wait for its child. `$seconds` changes the child, and `$last` the parent.
macro_rules! family {
    ($module:ident, $seconds:tt, $last:tt) => {
        mod $module {
            asl_runtime::asl! {
                pub mod parcel = { "StartAt": "Drive", "States": { "Drive": { "Type": "Wait", "Seconds": $seconds, "End": true } } };
            }
            asl_runtime::asl! {
                pub mod order = { "StartAt": "Send", "States": {
                    "Send": {
                        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution", "Next": $last,
                        "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:parcel", "Name": "a" }
                    },
                    $last: { "Type": "Succeed" }
                } };
                workflow parcel = parcel;
            }
        }
    };
}

family!(first, 100, "Sent");
family!(new_child, 200, "Sent");
family!(new_parent, 100, "Posted");

async fn open_first(site: &Site) -> Store {
    let builder = site.store().serve(&first::order::Workflow::new(()));
    builder.open().await.unwrap()
}

/// Leaves `parcel.a` waiting, and gives a client of another connection.
async fn leave_a_child(site: &Site) -> Client {
    let store = open_first(site).await;
    let client = store.client();
    client.start("order", "a", Value::NULL).await.unwrap();
    sleep(Duration::from_secs(10)).await;
    assert_eq!(client.unserved().await.unwrap(), []);
    store.shutdown(Duration::ZERO).await;
    Client::open(site.path()).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_child_that_alone_has_changed_is_unserved_and_a_stop_leaves_it_redrivable() {
    // Once its Wait is over, the process that runs its root has tried to load it.
    for (seconds, is_stopped_by_the_store) in [(0, false), (0, true), (500, false), (500, true)] {
        let site = Site::new();
        let other = leave_a_child(&site).await;
        let builder = site.store().serve(&new_child::order::Workflow::new(()));
        let store = builder.open().await.unwrap();
        assert_eq!(store.unserved()[0].workflow, "parcel");
        sleep(Duration::from_secs(seconds)).await;
        for client in [&store.client(), &other] {
            assert_eq!(client.unserved().await.unwrap(), store.unserved());
            let child = client.describe("parcel.a").await.unwrap();
            assert!(!child.is_served && child.fault.is_none(), "{child:?}");
            let listed = client.list(Filter::default().workflow("parcel")).await;
            assert!(!listed.unwrap().executions[0].is_served);
        }
        let result = store.handle_by_id("parcel.a").result().await;
        assert!(matches!(result, Err(Error::NotServed { .. })), "{result:?}");

        let own = store.client();
        let stopper = if is_stopped_by_the_store {
            &own
        } else {
            &other
        };
        stopper.stop("parcel.a", None, None).await.unwrap();
        let child = other.describe("parcel.a").await.unwrap();
        assert_eq!(child.status, ExecutionStatus::Aborted);
        store.shutdown(Duration::ZERO).await;
        let store = open_first(&site).await;
        let child = store.handle_by_id("parcel.a");
        child.redrive().await.unwrap();
        child.result().await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_child_whose_root_has_changed_names_that_root_and_can_be_moved() {
    let site = Site::new();
    let other = leave_a_child(&site).await;
    let root = other.describe("order.a").await.unwrap().fingerprint;
    let builder = site.store().serve(&new_parent::order::Workflow::new(()));
    let store = builder.open().await.unwrap();
    let warning = store.unserved()[0].to_string();
    assert!(
        warning.contains(&format!("as a child of `order@{root}`")),
        "{warning}"
    );
    let child = store.handle_by_id("parcel.a");
    for was_current in [false, true] {
        let moved = child.move_to_current(Move::new()).await.unwrap();
        assert_eq!((moved.to, moved.was_current), (moved.from, was_current));
    }
    child.result().await.unwrap();
}

macro_rules! renewing {
    ($old:tt) => {
        mod before {
            asl_runtime::asl! { pub mod plan = $old; workflow plan = self; }
        }
        asl! {
            mod plan = { "StartAt": "End", "States": { "End": { "Type": "Pass", "Result": "new", "End": true } } };
            earlier $old;
            workflow plan = self;
        }
    };
}

renewing!({ "StartAt": "Month", "States": {
    "Month": { "Type": "Wait", "Seconds": 100, "Next": "Renew" },
    "Renew": {
        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution", "End": true,
        "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:plan", "Name": "next" }
    }
} });

#[tokio::test(start_paused = true)]
async fn an_earlier_version_that_starts_itself_starts_the_current_one() {
    let site = Site::new();
    let old = before::plan::Workflow::new(());
    let store = site.store().serve(&old).open().await.unwrap();
    let launch = Launch::new(&old, "first", Value::NULL);
    store.start(launch).await.unwrap();
    store.shutdown(Duration::ZERO).await;

    let workflow = plan::Workflow::new(());
    let store = site.store().serve(&workflow).open().await.unwrap();
    store.handle(&workflow, "first").result().await.unwrap();
    let next = store.handle(&workflow, "next").result().await;
    assert_eq!(next.unwrap(), "new");
}

/// A parent that waits for the child that it names after its own version.
macro_rules! waiting {
    ($module:ident, $name:tt) => {
        mod $module {
            use super::first::parcel;

            asl_runtime::asl! {
                pub mod order = { "StartAt": "Send", "States": { "Send": {
                    "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "End": true,
                    "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:parcel", "Name": $name, "Input": { "by": $name } },
                    "OutputPath": "$.Output.by"
                } } };
                workflow parcel = parcel;
            }
        }
    };
}

waiting!(old, "old");
waiting!(new, "new");

/// Starts these orders, which share one child, and deploys the new parent ten seconds later.
async fn deploy_over(site: &Site, orders: &[&str]) -> Store {
    let builder = site.store().serve(&old::order::Workflow::new(()));
    let store = builder.open().await.unwrap();
    for name in orders {
        store
            .client()
            .start("order", name, Value::NULL)
            .await
            .unwrap();
    }
    sleep(Duration::from_secs(10)).await;
    store.shutdown(Duration::ZERO).await;
    let builder = site.store().serve(&new::order::Workflow::new(()));
    let store = builder.open().await.unwrap();
    let child = store.handle_by_id("parcel.old");
    child.move_to_current(Move::new()).await.unwrap();
    store
}

#[tokio::test(start_paused = true)]
async fn a_parent_that_is_moved_after_its_child_has_ended_starts_no_other() {
    let site = Site::new();
    let store = deploy_over(&site, &["a"]).await;
    store.handle_by_id("parcel.old").result().await.unwrap();
    let parent = store.handle_by_id("order.a");
    parent.move_to_current(Move::new()).await.unwrap();
    assert_eq!(parent.result().await.unwrap(), "old");
    assert_eq!(parent.describe().await.unwrap().children, ["parcel.old"]);
}

#[tokio::test(start_paused = true)]
async fn a_parent_that_shares_a_child_moves_only_to_a_named_state() {
    let site = Site::new();
    let store = deploy_over(&site, &["owner", "sharer"]).await;
    let parent = store.handle_by_id("order.sharer");
    let plain = parent.move_to_current(Move::new()).await;
    super::assert_refused(plain, "would start it again");
    parent
        .move_to_current(Move::new().at("Send"))
        .await
        .unwrap();
    assert_eq!(parent.result().await.unwrap(), "new");
}
