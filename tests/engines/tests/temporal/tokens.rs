//! Task tokens, answered through `Callbacks`.

use std::time::Duration;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::approval;
use asl_runtime::CallbackError;
use asl_temporal::Launch;

use crate::{address, builder, failure, json, working};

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
