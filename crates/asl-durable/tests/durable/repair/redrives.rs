//! Redriving from a chosen state.

use asl_durable::{Client, Error, Launch, Store};
use asl_runtime::asl;

use super::{Clerk, assert_refused, details, failure};
use crate::json;
use crate::store::Site;

asl! {
    mod payment = { "QueryLanguage": "JSONata", "StartAt": "Note", "States": {
        "Note": { "Type": "Pass", "Assign": { "shop": "ours" }, "Next": "Check" },
        "Check": { "Type": "Task", "Resource": "check", "Output": { "checked": "{% $states.result %}" }, "Next": "Valid" },
        "Valid": { "Type": "Choice", "Default": "Refuse", "Choices": [{ "Condition": "{% $states.input.checked.amount > 0 %}", "Next": "Pay" }] },
        "Refuse": { "Type": "Fail", "Error": "Invalid" },
        "Pay": { "Type": "Parallel", "End": true, "Branches": [{ "StartAt": "Inner", "States": {
            "Inner": { "Type": "Succeed", "Output": ["{% $shop %}", "{% $states.input.checked.amount %}"] }
        } }] }
    } };
}

#[tokio::test]
async fn a_state_gets_its_last_input_or_a_corrected_one_and_the_history_says_so() {
    let (site, clerk) = (Site::new(), Clerk::default());
    let workflow = payment::Workflow::with_handler(clerk.clone());
    let store = Store::builder(site.path())
        .serve(&workflow)
        .open()
        .await
        .unwrap();
    // Large enough to be stored apart from its events.
    let wrong = format!(r#"{{"amount":-5,"note":"{}"}}"#, "x".repeat(5000));
    let execution = store
        .start(Launch::new(&workflow, "a", json(&wrong)))
        .await
        .unwrap();
    assert_eq!(failure(&execution).await.name(), Some("Invalid"));

    execution.redrive_from("Check", None).await.unwrap();
    assert_eq!(failure(&execution).await.name(), Some("Invalid"));
    assert_eq!(
        details(&execution, "ExecutionRedriven").await["input"],
        &*wrong
    );

    let client = Client::open(site.path()).await.unwrap();
    let right = r#"{"amount":5}"#;
    client
        .redrive_from(execution.id(), "Check", Some(json(right)))
        .await
        .unwrap();
    assert_eq!(execution.result().await.unwrap(), json(r#"[["ours", 5]]"#));
    let event = details(&execution, "ExecutionRedriven").await;
    assert_eq!(event["redriveCount"], 2);
    assert_eq!(event["state"], "Check");
    assert_eq!(event["previousInput"], &*wrong);
    assert_eq!(event["input"], right);
    assert_eq!(clerk.calls(), ["2/Check", "5/Check", "8/Check"]);

    let again = execution.redrive_from("Check", None).await;
    assert!(matches!(again, Err(Error::NotRedrivable(_))), "{again:?}");
}

#[tokio::test]
async fn only_a_top_level_state_can_be_chosen_and_a_new_one_gets_the_failed_states_input() {
    let site = Site::new();
    let workflow = payment::Workflow::with_handler(Clerk::default());
    let store = site.store().serve(&workflow).open().await.unwrap();
    let launch = Launch::new(&workflow, "a", json(r#"{"amount": 0}"#));
    let execution = store.start(launch).await.unwrap();
    let error = failure(&execution).await;
    for state in ["Inner", "pay", ""] {
        assert_refused(
            execution.redrive_from(state, None).await,
            "only `Note`, `Check`",
        );
    }
    assert_eq!(failure(&execution).await, error);
    execution.redrive_from("Pay", None).await.unwrap();
    assert_eq!(execution.result().await.unwrap(), json(r#"[["ours", 0]]"#));
}
