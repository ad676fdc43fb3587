//! Task tokens, answered through `Callbacks`.

use std::time::Duration;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{approval, ballot};
use asl_runtime::{CallbackError, Value};
use asl_temporal::Launch;
use futures_util::future::try_join_all;

use crate::{address, builder, cli, failure, json, working};

#[tokio::test]
async fn a_client_that_is_no_worker_answers_a_token_once() {
    let probe = Probe::default();
    let workflow = approval::Workflow::with_handler(probe.clone());
    let elsewhere = approval::Workflow::with_handler(Probe::default());
    let _client = builder("tokens")
        .serve(&elsewhere)
        .connect(&address())
        .await
        .unwrap();
    let callbacks = elsewhere.callbacks();
    working(builder("tokens").serve(&workflow), async |temporal| {
        let launch = Launch::new(&workflow, "answered", json(r#"{"heartbeat": 600}"#));
        let execution = temporal.start(launch).await.unwrap();
        let token = probe.note("token", 1).await;
        let mistyped = format!("x{}", &token[1..]);
        for wrong in [
            "",
            "nonsense",
            &token[..32],
            &token[..token.len() - 4],
            &mistyped,
        ] {
            assert!(
                matches!(
                    callbacks.succeed(wrong, 0).await,
                    Err(CallbackError::UnknownToken)
                ),
                "{wrong}"
            );
        }
        let too_large = callbacks.succeed(&token, "x".repeat(3 << 20)).await;
        assert!(matches!(too_large, Err(CallbackError::Engine(_))));

        callbacks.succeed(&token, [1, 2]).await.unwrap();
        assert!(matches!(
            callbacks.succeed(&token, 0).await,
            Err(CallbackError::UnknownToken)
        ));
        assert_eq!(execution.result().await.unwrap(), json("[1, 2]"));
    })
    .await;
}

#[tokio::test]
async fn a_token_lives_as_long_as_its_heartbeats() {
    let probe = Probe::default();
    let workflow = approval::Workflow::with_handler(probe.clone());
    let callbacks = workflow.callbacks();
    working(builder("token-beats").serve(&workflow), async |temporal| {
        let launch = Launch::new(&workflow, "beating", json(r#"{"heartbeat": 8}"#));
        let execution = temporal.start(launch).await.unwrap();
        let token = probe.note("token", 1).await;
        for _ in 0..12 {
            callbacks.heartbeat(&token).await.unwrap();
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        assert_eq!(failure(&execution).await.name(), Some("States.Timeout"));
        assert!(matches!(
            callbacks.heartbeat(&token).await,
            Err(CallbackError::UnknownToken)
        ));
    })
    .await;
}

#[tokio::test]
async fn the_tokens_of_one_execution_are_answered_all_at_once() {
    const TOKENS: usize = 8;
    let probe = Probe::default();
    let workflow = ballot::Workflow::with_handler(probe.clone());
    let votes = Value::from(vec![Value::from("yes"); TOKENS]);
    let execution = working(builder("ballot").serve(&workflow), async |temporal| {
        let launch = Launch::new(&workflow, "ballot", votes.clone());
        let execution = temporal.start(launch).await.unwrap();
        probe.note("token", TOKENS).await;
        execution
    })
    .await;

    // Queries are buffered while a workflow task waits. The SDK tries a refused one for up to 18 s.
    cli("workflow signal --workflow-id ballot.ballot --name noise").await;
    let mut clients = Vec::new();
    for _ in 0..2 {
        let workflow = ballot::Workflow::with_handler(Probe::default());
        let client = builder("ballot").serve(&workflow).connect(&address()).await;
        clients.push((client.unwrap(), workflow.callbacks().clone()));
    }
    let tokens = probe.notes("token");
    let answers = (tokens.iter().zip(clients.iter().cycle()))
        .map(|(token, (_, callbacks))| callbacks.succeed(token, "yes"));
    let late_worker = async {
        tokio::time::sleep(Duration::from_secs(20)).await;
        let worker = builder("ballot").serve(&workflow);
        Ok(working(worker, async |_| execution.result().await.unwrap()).await)
    };
    let (_, output) = tokio::try_join!(try_join_all(answers), late_worker).unwrap();
    assert_eq!(output, votes);
}
