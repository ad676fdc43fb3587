//! What the contract's suite does not cover of a cancel, and answers from a process without the types.

use std::time::Duration;

use asl_durable::{Client, ExecutionStatus, Launch, Store};
use asl_runtime::{CallbackError, Status, Untyped, Value, asl};

use super::{Clerk, failure, until};
use crate::json;
use crate::store::Site;

asl! {
    mod booking = { "StartAt": "Hold", "States": {
        "Hold": { "Type": "Task", "Resource": "hang", "End": true, "Catch": [{ "ErrorEquals": ["States.ALL"], "Next": "Release" }] },
        "Release": { "Type": "Task", "Resource": "release", "End": true }
    } };
}

asl! {
    mod trip = { "StartAt": "Book", "States": {
        "Book": { "Type": "Parallel", "End": true, "Branches": [
            { "StartAt": "Child", "States": { "Child": {
                "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "End": true,
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:booking" }
            } } },
            { "StartAt": "Pay", "States": {
                "Pay": { "Type": "Task", "Resource": "pay", "Next": "Ship" },
                "Ship": { "Type": "Task", "Resource": "hang", "End": true, "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "Next": "Refund" }] },
                "Refund": { "Type": "Task", "Resource": "refund", "End": true }
            } }
        ] }
    } };
    workflow booking = booking;
}

// Counts without waiting for longer than a run lasts. After a cancel it naps for as long again.
asl! {
    mod counter = { "StartAt": "Add", "States": {
        "Add": { "Type": "Pass", "Parameters": { "n.$": "States.MathAdd($.n, 1)" }, "Next": "Enough" },
        "Enough": { "Type": "Choice", "Default": "Add", "Choices": [{ "Variable": "$.n", "NumericEquals": 5000, "Next": "Work" }] },
        "Work": { "Type": "Task", "Resource": "hang", "End": true, "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "ResultPath": null, "Next": "Nap" }] },
        "Nap": { "Type": "Wait", "Seconds": 1, "Next": "Count" },
        "Count": { "Type": "Pass", "Parameters": { "n.$": "States.MathAdd($.n, 1)" }, "Next": "Rested" },
        "Rested": { "Type": "Choice", "Default": "Nap", "Choices": [{ "Variable": "$.n", "NumericEquals": 5060, "Next": "Rethrow" }] },
        "Rethrow": { "Type": "Fail", "Error": "Rust.Cancelled", "Cause": "undone" }
    } };
}

asl! {
    mod vote = { "StartAt": "Ask", "States": {
        "Ask": { "Type": "Task", "Resource": "ask.waitForTaskToken", "End": true }
    } };
    fn ask_with_token(Value) -> bool;
}

#[tokio::test(start_paused = true)]
async fn a_child_and_a_branch_undo_their_work_and_a_redrive_does_it_again() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let workflow = trip::Workflow::with_handler(clerk.clone());
    let store = site.store().serve(&workflow).always_reload(true);
    let store = store.open().await.unwrap();
    let execution = store.start(Launch::new(&workflow, "a", json("{}")));
    let execution = execution.await.unwrap();
    let new_calls = async |range: std::ops::Range<usize>| {
        until(async || clerk.calls().len() == range.end).await;
        let mut calls = clerk.calls()[range].to_vec();
        calls.sort();
        calls
    };
    let work = ["1.1.1/Pay", "1.1.2/Ship", "1/Hold"];
    assert_eq!(new_calls(0..3).await, work);
    execution.cancel("by hand").await.unwrap();
    let error = failure(&execution).await;
    assert_eq!(
        (error.status(), error.cause()),
        (Status::Aborted, Some("by hand"))
    );
    assert_eq!(new_calls(3..5).await, ["1.1.3/Refund", "2/Release"]);

    execution.redrive().await.unwrap();
    assert_eq!(new_calls(5..8).await, work);
    execution.cancel("once more").await.unwrap();
    assert_eq!(failure(&execution).await.cause(), Some("once more"));
}

#[tokio::test(start_paused = true)]
async fn a_cancel_is_carried_from_run_to_run_both_before_and_after_it_is_raised() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let workflow = counter::Workflow::with_handler(clerk.clone());
    let builder = || site.store().serve(&workflow).kept_events(10);
    builder()
        .open()
        .await
        .unwrap()
        .shutdown(Duration::ZERO)
        .await;
    let client = Client::open(site.path()).await.unwrap();
    let id = client
        .start("counter", "a", json(r#"{"n": 0}"#))
        .await
        .unwrap()
        .id;
    client.cancel(&id, "by hand").await.unwrap();
    let store = Store::builder(site.path())
        .serve(&workflow)
        .open()
        .await
        .unwrap();
    let execution = store.handle_by_id(id);
    while execution.describe().await.unwrap().status == ExecutionStatus::Running {
        execution.cancel("again").await.unwrap();
        tokio::time::sleep(Duration::from_secs(7)).await;
    }
    let error = failure(&execution).await;
    assert_eq!(
        (error.status(), error.cause()),
        (Status::Aborted, Some("undone"))
    );
    assert_eq!(clerk.calls(), [""; 0]);
}

#[tokio::test]
async fn an_answer_of_the_wrong_type_never_spends_the_token() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let workflow = vote::Workflow::new(Untyped(clerk.clone()));
    let open = async || {
        Store::builder(site.path())
            .serve(&workflow)
            .open()
            .await
            .unwrap()
    };
    let holder = open().await;
    holder
        .start(Launch::new(&workflow, "a", json("{}")))
        .await
        .unwrap();
    let token = clerk.token(1).await;
    let (client, other) = (Client::open(site.path()).await.unwrap(), open().await);
    for callbacks in [client.callbacks(), other.client().callbacks()] {
        let refusal = callbacks.succeed(&token, "yes").await.unwrap_err();
        assert!(
            matches!(&refusal, CallbackError::WrongType(why) if why.contains("bool")),
            "{refusal:?}"
        );
    }

    // With nothing to check it, it is kept, and refused later.
    other.shutdown(Duration::ZERO).await;
    holder.shutdown(Duration::from_mins(1)).await;
    client.callbacks().succeed(&token, "yes").await.unwrap();
    let _holder = open().await;
    until(async || !client.describe("vote.a").await.unwrap().tokens.is_empty()).await;
    client.callbacks().succeed(&token, true).await.unwrap();
    assert_eq!(client.result("vote.a").await.unwrap(), true);
}
