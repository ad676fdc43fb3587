//! A cancel that passes through children and groups, and a child that two parents start.

use std::time::Duration;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::sagas::{circular, crowd, trip};
use asl_runtime::Status;
use asl_temporal::Launch;

use crate::{builder, events, failure, json, working};

const TAKEN: &str = "StepFunctions.ExecutionAlreadyExistsException";

#[tokio::test]
async fn a_child_undoes_its_work_before_its_parent() {
    let probe = Probe::default();
    let workflow = trip::Workflow::with_handler(probe.clone());
    let launch =
        |name: &str| Launch::new(&workflow, name, json(&format!(r#"{{"name": "{name}"}}"#)));
    // No worker is up, so this cancel comes before the child has started.
    let client = builder("undone").connect(&crate::address()).await.unwrap();
    let early = client.start(launch("early")).await.unwrap();
    early.cancel("early").await.unwrap();
    working(builder("undone").serve(&workflow), async |temporal| {
        early.result().await.unwrap();
        let late = temporal.start(launch("late")).await.unwrap();
        let tokens = probe.notes("token").len();
        probe.note("token", tokens + 1).await;
        late.cancel("late").await.unwrap();
        late.result().await.unwrap();
        assert_eq!(
            probe.notes("shown"),
            ["booking", "early", "booking", "late"]
        );
    })
    .await;
}

#[tokio::test]
async fn a_cancel_reaches_the_iterations_of_a_group() {
    let probe = Probe::default();
    let workflow = crowd::Workflow::with_handler(probe.clone());
    working(builder("crowd").serve(&workflow), async |temporal| {
        let launch = Launch::new(&workflow, "crowd", json("{}"));
        let execution = temporal.start(launch).await.unwrap();
        probe.note("token", 1).await;
        execution.cancel("by hand").await.unwrap();
        let error = failure(&execution).await;
        assert_eq!(
            (error.status(), error.cause()),
            (Status::Aborted, Some("by hand"))
        );
        assert_eq!(probe.notes("shown"), ["first"]);
    })
    .await;
}

#[tokio::test]
async fn starting_a_running_child_again_gives_that_child() {
    let probe = Probe::default();
    let workflow = trip::Workflow::with_handler(probe.clone());
    working(builder("shared").serve(&workflow), async |temporal| {
        let start = async |name, input| {
            let launch = Launch::new(&workflow, name, json(input));
            temporal.start(launch).await.unwrap()
        };
        let same = r#"{"name": "shared"}"#;
        let owner = start("owner", same).await;
        let token = probe.note("token", 1).await;
        let other = start("other", r#"{"name": "shared", "n": 1}"#).await;
        assert_eq!(failure(&other).await.name(), Some(TAKEN));

        let (second, leaver) = (start("second", same).await, start("leaver", same).await);
        for waiter in [&second, &leaver] {
            while events(waiter.id(), "activityTaskScheduled").await.len() < 2 {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        }
        leaver.cancel("leaver").await.unwrap();
        leaver.result().await.unwrap();
        workflow
            .callbacks()
            .succeed(&token, "booked")
            .await
            .unwrap();
        for parent in [owner, second] {
            assert_eq!(parent.result().await.unwrap(), "booked");
        }
        assert_eq!(probe.notes("shown"), ["leaver"]);
        assert_eq!(
            failure(&start("after", same).await).await.name(),
            Some(TAKEN)
        );
    })
    .await;
}

#[tokio::test]
async fn an_execution_cannot_wait_for_itself() {
    let workflow = circular::Workflow::with_handler(Probe::default());
    working(builder("circular").serve(&workflow), async |temporal| {
        let launch = Launch::new(&workflow, "circular", json("{}"));
        let execution = temporal.start(launch).await.unwrap();
        assert_eq!(failure(&execution).await.name(), Some(TAKEN));
    })
    .await;
}
