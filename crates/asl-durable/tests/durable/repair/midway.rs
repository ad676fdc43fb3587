//! Moving an execution that is midway through a Wait or a Task.

use std::time::Duration;

use asl_durable::{Handle, Launch, Move, Store};
use asl_runtime::Value;
use tokio::time::sleep;

use super::{Clerk, assert_refused, failure};
use crate::store::Site;

macro_rules! version {
    ($module:ident, $seconds:tt) => {
        mod $module {
            asl_runtime::asl! {
                pub mod broken = { "StartAt": "Break", "States": { "Break": { "Type": "Fail", "Error": "Broken" } } };
            }
            asl_runtime::asl! {
                pub mod order = { "StartAt": "Route", "States": {
                    "Route": { "Type": "Choice", "Default": "Ask", "Choices": [
                        { "Variable": "$", "StringEquals": "Sleep", "Next": "Sleep" },
                        { "Variable": "$", "StringEquals": "Child", "Next": "Child" },
                        { "Variable": "$", "StringEquals": "Delegate", "Next": "Delegate" },
                        { "Variable": "$", "StringEquals": "Job", "Next": "Job" },
                        { "Variable": "$", "StringEquals": "Hang", "Next": "Hang" }
                    ] },
                    "Sleep": { "Type": "Wait", "Seconds": $seconds, "Next": "Ask" },
                    "Ask": {
                        "Type": "Task", "Resource": "ask.waitForTaskToken", "TimeoutSeconds": 100, "End": true,
                        "Retry": [{ "ErrorEquals": ["Again"] }]
                    },
                    "Hang": { "Type": "Task", "Resource": "hang.waitForTaskToken", "End": true },
                    "Job": { "Type": "Task", "Resource": "arn:aws:states:::batch:submitJob.sync", "End": true },
                    "Delegate": {
                        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.waitForTaskToken", "End": true,
                        "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:broken", "Input": { "token.$": "$$.Task.Token" } }
                    },
                    "Child": {
                        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "End": true,
                        "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:broken" },
                        "Retry": [{ "ErrorEquals": ["States.TaskFailed"], "IntervalSeconds": 1000, "MaxAttempts": 1 }]
                    }
                } };
                workflow broken = broken;
            }
        }
    };
}

version!(old, 1000);
version!(new, 0);

/// Starts an execution of the old definition that goes to `state`, and gives it ten seconds.
async fn start_old(site: &Site, clerk: &Clerk, state: &str) -> Store {
    let workflow = old::order::Workflow::with_handler(clerk.clone());
    let store = site.store().serve(&workflow).open().await.unwrap();
    let launch = Launch::new(&workflow, "a", state.into());
    store.start(launch).await.unwrap();
    sleep(Duration::from_secs(10)).await;
    store
}

async fn deploy(site: &Site, clerk: &Clerk, old: Store) -> (Store, Handle<Value>) {
    old.shutdown(Duration::ZERO).await;
    let workflow = new::order::Workflow::with_handler(clerk.clone());
    let store = site.store().serve(&workflow).open().await.unwrap();
    let execution = store.handle(&workflow, "a");
    (store, execution)
}

#[tokio::test(start_paused = true)]
async fn the_state_after_a_wait_that_a_move_ends_has_the_present_time() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let old = start_old(&site, &clerk, "Sleep").await;
    sleep(Duration::from_mins(10)).await;
    let (store, execution) = deploy(&site, &clerk, old).await;
    execution.move_to_current(Move::new()).await.unwrap();
    sleep(Duration::from_secs(90)).await;
    let (client, token) = (store.client(), clerk.token(1).await);
    client.callbacks().succeed(&token, "yes").await.unwrap();
    assert_eq!(execution.result().await.unwrap(), "yes");
}

#[tokio::test(start_paused = true)]
async fn a_task_whose_child_has_failed_moves_only_to_a_named_state() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let old = start_old(&site, &clerk, "Child").await;
    let (_store, execution) = deploy(&site, &clerk, old).await;
    let plain = execution.move_to_current(Move::new()).await;
    assert_refused(plain, "would start it again");
    let named = execution.move_to_current(Move::new().at("Child")).await;
    named.unwrap();
    assert_eq!(failure(&execution).await.name(), Some("States.TaskFailed"));
    assert_eq!(execution.describe().await.unwrap().children.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn an_answer_to_a_first_attempt_survives_a_move_and_one_to_a_retry_refuses_it() {
    for is_retried in [false, true] {
        let (site, clerk) = (Site::new(), Clerk::default());
        let old = start_old(&site, &clerk, "Ask").await;
        let mut token = clerk.token(1).await;
        if is_retried {
            let again = asl_runtime::TaskError::new("Again", "");
            old.client().callbacks().fail(&token, again).await.unwrap();
            sleep(Duration::from_secs(10)).await;
            token = clerk.token(2).await;
        }
        let (store, execution) = deploy(&site, &clerk, old).await;
        let client = store.client();
        let dry_run = execution.move_to_current(Move::new().dry_run()).await;
        dry_run.unwrap();
        client.callbacks().succeed(&token, "yes").await.unwrap();
        let moved = execution.move_to_current(Move::new()).await;
        if is_retried {
            assert_refused(moved, "answer that has been given to `Ask` would be lost");
        } else {
            assert_eq!(execution.result().await.unwrap(), "yes");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_that_came_before_its_handler_returned_refuses_a_move() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let old = start_old(&site, &clerk, "Hang").await;
    let (client, token) = (old.client(), clerk.token(1).await);
    client.callbacks().succeed(&token, "yes").await.unwrap();
    let (_store, execution) = deploy(&site, &clerk, old).await;
    let moved = execution.move_to_current(Move::new()).await;
    assert_refused(moved, "answer that has been given to `Hang` would be lost");
}

#[tokio::test(start_paused = true)]
async fn a_job_and_a_child_that_has_the_token_refuse_a_move() {
    for (state, why) in [
        ("Job", "a second job"),
        ("Delegate", "would start it again"),
    ] {
        let (site, clerk) = (Site::new(), Clerk::default());
        let old = start_old(&site, &clerk, state).await;
        let (_store, execution) = deploy(&site, &clerk, old).await;
        assert_refused(execution.move_to_current(Move::new()).await, why);
    }
}

#[tokio::test(start_paused = true)]
async fn a_token_can_be_answered_between_a_move_and_the_next_run() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let old = start_old(&site, &clerk, "Ask").await;
    let (new, _) = deploy(&site, &clerk, old).await;
    new.shutdown(Duration::ZERO).await;
    let idle = site.store().open().await.unwrap();
    let (client, token) = (idle.client(), clerk.token(1).await);
    let moved = client.move_to_current("order.a", Move::new()).await;
    moved.unwrap();
    client.callbacks().succeed(&token, "yes").await.unwrap();

    // A move back, with another input, would give the Task another token.
    let back = old::order::Workflow::with_handler(clerk.clone());
    let back = site.store().serve(&back).open().await.unwrap();
    back.shutdown(Duration::ZERO).await;
    let options = Move::new().input("other".into());
    let moved = client.move_to_current("order.a", options).await;
    assert_refused(moved, "would be lost");
    let (_store, execution) = deploy(&site, &clerk, idle).await;
    assert_eq!(execution.result().await.unwrap(), "yes");
}
