//! `steps`, `spawn`, and the other ways to start an execution.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use asl_runtime::{History, Shape, Status, asl};
use serde::Serialize;
use serde_json::json;
use tokio::time::{sleep, timeout};
use tracing::Level;
use tracing::subscriber::set_default;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::{Cx, Reply};

asl! {
    #[asl(typed, deny(untyped_state))]
    mod pay = { "StartAt": "Free", "States": {
        "Free": { "Type": "Choice", "Choices": [{ "Variable": "$.cents", "NumericEquals": 0, "Next": "Thank" }], "Default": "Charge" },
        "Charge": { "Type": "Task", "Resource": "charge", "InputPath": "$.cents", "ResultPath": "$.receipt", "Next": "Thank" },
        "Thank": { "Type": "Pass", "InputPath": "$.cents", "Next": "Done" },
        "Done": { "Type": "Succeed" }
    } };
    type Input = Order;
    type Output = u32;
    fn charge(u32) -> Receipt;
}

#[derive(Serialize, Shape)]
struct Order {
    cents: u32,
}

#[derive(Serialize, Shape)]
struct Receipt {
    id: u32,
}

#[derive(Default)]
struct Bank(AtomicU32);

impl pay::Tasks for Bank {
    async fn charge(&self, cents: u32, _: Cx<'_>) -> Reply<Receipt> {
        self.0.fetch_add(1, Ordering::Relaxed);
        sleep(Duration::from_secs(10)).await;
        Ok(Receipt { id: cents + 1 })
    }
}

fn workflow() -> pay::Workflow<Bank> {
    pay::Workflow::new(Bank::default())
}

#[tokio::test(start_paused = true)]
async fn a_state_has_the_input_and_the_results_of_its_route() {
    let workflow = workflow();
    for (cents, receipt, expected) in [
        (0, None, "Free Thank Done"),
        (5, Some(6), "Free Charge Thank Done"),
    ] {
        let (mut steps, mut names) = (workflow.steps(Order { cents }).unwrap(), Vec::new());
        while let Some(state) = steps.step().await.unwrap() {
            names.push(state.name());
            if let pay::State::Thank { input, charge, .. } = state {
                assert_eq!((input.cents, charge.map(|it| it.id)), (cents, receipt));
            }
        }
        assert_eq!(names.join(" "), expected);
        assert_eq!(steps.input(), None);
        assert!(steps.step().await.unwrap().is_none());
        assert_eq!(steps.finish().await.unwrap(), cents);
    }
    assert!(workflow.untyped_states().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_dropped_step_carries_on_with_the_same_call() {
    let workflow = workflow();
    let mut steps = workflow.steps(Order { cents: 5 }).unwrap();
    steps.step().await.unwrap();
    assert_eq!(steps.step().await.unwrap().unwrap().name(), "Charge");
    assert_eq!(steps.input().unwrap(), json!({ "cents": 5 }));

    assert!(timeout(Duration::from_secs(1), steps.step()).await.is_err());
    assert_eq!(steps.input(), None);
    assert_eq!(steps.step().await.unwrap().unwrap().name(), "Thank");
    assert_eq!(
        steps.input().unwrap(),
        json!({ "cents": 5, "receipt": { "id": 6 } })
    );
    assert_eq!(steps.finish().await.unwrap(), 5);
    assert_eq!(workflow.handlers().0.load(Ordering::Relaxed), 1);
}

#[tokio::test(start_paused = true)]
async fn an_observed_execution_is_stepped_as_untyped() {
    let workflow = workflow();
    let execution = workflow.execution().observer(History::default());
    let (mut steps, mut names) = (execution.steps(Order { cents: 5 }).unwrap(), Vec::new());
    while let Some(state) = steps.step().await.unwrap() {
        assert!(matches!(state, pay::State::Untyped(_)));
        names.push(state.name());
    }
    assert_eq!(names, ["Free", "Charge", "Thank", "Done"]);
    assert_eq!(steps.finish().await.unwrap(), 5);
    assert_eq!(workflow.untyped_states(), ["Free"]);
}

#[tokio::test(start_paused = true)]
async fn a_spawned_execution_finishes_or_is_stopped() {
    let workflow = workflow();
    assert_eq!(workflow.spawn(Order { cents: 5 }).await.unwrap(), 5);

    let handle = workflow.spawn(Order { cents: 5 });
    sleep(Duration::from_secs(1)).await;
    assert!(!handle.is_finished());
    handle.stop("Enough", "by hand");
    let error = handle.await.unwrap_err();
    assert_eq!(
        (error.status(), error.name(), error.cause()),
        (Status::Aborted, Some("Enough"), Some("by hand"))
    );
    assert!(workflow.untyped_states().is_empty());
}

#[tokio::test(start_paused = true)]
async fn run_json_start_and_spread_use_the_driver() {
    let text = workflow();
    assert_eq!(text.run_json(r#"{"cents":5}"#).await.unwrap(), "5");

    let started = workflow();
    let mut execution = started.start(Order { cents: 5 }).unwrap();
    let first: pay::UntypedState = execution.step().await.unwrap().unwrap();
    assert_eq!(first.name(), "Free");
    assert_eq!(execution.finish().await.unwrap(), 5);

    let spread = pay::Workflow::builder(Bank::default())
        .spread()
        .build()
        .unwrap();
    assert_eq!(spread.run(Order { cents: 5 }).await.unwrap(), 5);
    for workflow in [text, started, spread] {
        assert_eq!(workflow.untyped_states(), ["Free"]);
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_subscriber_that_wants_the_spans_brings_in_the_driver() {
    // With one subscriber alive, `tracing` would take other threads' lack of interest for everyone's.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    let others = Targets::new().with_target("shop", Level::TRACE);
    let all = Targets::new().with_default(Level::TRACE);
    for (filter, left_at) in [(others, &[][..]), (all, &["Free"])] {
        let _guard = set_default(tracing_subscriber::registry().with(filter));
        let workflow = workflow();
        assert_eq!(workflow.run(Order { cents: 5 }).await.unwrap(), 5);
        assert_eq!(workflow.untyped_states(), left_at);
    }
}
