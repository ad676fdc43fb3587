//! The seven decisions that moto has, and the client's side.

use std::time::Duration;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{approval, bulky, doubler, hanging, payment};
use asl_runtime::{CallbackError, ExecutionError, Status, Value};
use asl_swf::object_store::memory::InMemory;
use asl_swf::{Builder, Error, Handle, Launch, Swf};
use http_body_util::BodyExt;
use hyper::Request;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde_json::Value as Json;

use crate::workflows::napping;
use crate::{value, working};

pub fn endpoint() -> String {
    std::env::var("AWS_ENDPOINT_URL").expect("tests/run-swf starts moto")
}

/// Each test has a domain of its own. moto can give one task to two polls, so there is one.
pub fn builder(domain: &str) -> Builder {
    Swf::builder(domain, "tests").pollers(1)
}

pub async fn connect(builder: Builder) -> Swf {
    builder
        .connect(&asl_engine_tests::swf::client(&endpoint()))
        .await
        .unwrap()
}

/// Calls an operation without the SDK, for its reply as JSON.
pub async fn call(operation: &str, request: &Json) -> Json {
    let request = Request::post(endpoint())
        .header("x-amz-target", format!("SimpleWorkflowService.{operation}"))
        .header("content-type", "application/x-amz-json-1.0")
        .header(
            "authorization",
            "AWS4-HMAC-SHA256 Credential=test/0/us-east-1/swf/aws4_request",
        )
        .body(request.to_string());
    let client = Client::builder(TokioExecutor::new()).build_http();
    let reply = client.request(request.unwrap()).await.unwrap();
    serde_json::from_slice(&reply.collect().await.unwrap().to_bytes()).unwrap()
}

async fn failure(execution: &Handle<Value>) -> ExecutionError {
    match execution.result().await {
        Err(Error::Execution(error)) => error,
        other => panic!("the execution gave {other:?}"),
    }
}

#[tokio::test]
async fn a_name_starts_one_execution() {
    let probe = Probe::default();
    let workflow = doubler::Workflow::with_handler(probe.clone());
    let swf = connect(builder("names").serve(&workflow)).await;
    let launch = |input| Launch::new(&workflow, "order: 7", value(input));
    let missing = swf.handle(&workflow, "order: 7").describe().await;
    assert!(matches!(missing, Err(Error::NotFound(_))), "{missing:?}");
    working(&swf, async {
        // First while it runs, and then after it has ended.
        swf.start(launch(r#"{"n": 4}"#)).await.unwrap();
        for _ in 0..2 {
            let again = swf.start(launch(r#"{"n": 4}"#)).await.unwrap();
            assert!(matches!(
                swf.start(launch("{}")).await,
                Err(Error::AlreadyExists(_))
            ));
            assert_eq!(again.result().await.unwrap(), value("8"));
        }
    })
    .await;
    let other = connect(builder("names").serve(&workflow)).await;
    let description = other
        .handle(&workflow, "order: 7")
        .describe()
        .await
        .unwrap();
    assert_eq!(
        (&*description.workflow, description.result),
        ("doubler", Some(Ok(value("8"))))
    );
    assert_eq!(probe.notes("called").len(), 1);
}

#[tokio::test]
async fn retry_is_in_charge_and_an_error_keeps_its_name() {
    let probe = Probe::default();
    let workflow = payment::Workflow::with_handler(probe.clone());
    let swf = connect(builder("errors").serve(&workflow)).await;
    let execution = swf
        .start(Launch::new(&workflow, "a", value("{}")))
        .await
        .unwrap();
    let error = working(&swf, failure(&execution)).await;
    assert_eq!(
        (error.name(), error.cause()),
        (Some("Declined"), Some("no funds"))
    );
    assert_eq!(probe.notes("called").len(), 3);
}

#[tokio::test]
async fn callbacks_answer_a_token_once() {
    let probe = Probe::default();
    let workflow = approval::Workflow::with_handler(probe.clone());
    let swf = connect(builder("tokens").serve(&workflow)).await;
    let execution = swf
        .start(Launch::new(&workflow, "a", value(r#"{"heartbeat": 60}"#)))
        .await
        .unwrap();
    working(&swf, async {
        let (token, callbacks) = (probe.note("token", 1).await, workflow.callbacks());
        let is_unknown = |result| matches!(result, Err(CallbackError::UnknownToken));
        assert!(is_unknown(
            callbacks.succeed(&format!("x{}", &token[1..]), 1).await
        ));
        callbacks.heartbeat(&token).await.unwrap();
        callbacks.succeed(&token, "yes").await.unwrap();
        assert!(is_unknown(callbacks.succeed(&token, "no").await));
        assert_eq!(execution.result().await.unwrap(), Value::from("yes"));
    })
    .await;
}

#[tokio::test]
async fn a_waiting_execution_can_be_described_and_stopped() {
    let workflow = napping::Workflow::new(());
    let swf = connect(builder("stops").serve(&workflow)).await;
    let execution = swf
        .start(Launch::new(&workflow, "a", 600.into()))
        .await
        .unwrap();
    working(&swf, async {
        while execution.describe().await.unwrap().state.as_deref() != Some("Nap") {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        execution.stop("Enough", "by hand").await.unwrap();
        let error = failure(&execution).await;
        assert_eq!(
            (error.status(), error.name()),
            (Status::Aborted, Some("Enough"))
        );
        execution.stop("Again", "").await.unwrap();
    })
    .await;
}

#[tokio::test]
async fn a_lost_task_runs_again_with_its_key() {
    let probe = Probe::default();
    let workflow = hanging::Workflow::with_handler(probe.clone());
    let swf = connect(
        builder("losses")
            .serve(&workflow)
            .worker_timeout(Duration::from_secs(6)),
    )
    .await;
    swf.start(Launch::new(&workflow, "a", value("{}")))
        .await
        .unwrap();
    let first = working(&swf, probe.note("called", 1)).await;
    assert_eq!(working(&swf, probe.note("called", 2)).await, first);
}

#[tokio::test]
async fn long_payloads_need_a_store() {
    let workflow = bulky::Workflow::with_handler(Probe::default());
    let launch = |name: &str, bytes| {
        Launch::new(&workflow, name, value(&format!(r#"{{"bytes": {bytes}}}"#)))
    };
    let long_input = || {
        Launch::new(
            &workflow,
            "input",
            value(&format!(
                r#"{{"bytes": 40000, "pad": "{}"}}"#,
                "é".repeat(40_000)
            )),
        )
    };

    let swf = connect(builder("inline").serve(&workflow)).await;
    assert!(
        swf.start(long_input())
            .await
            .unwrap_err()
            .to_string()
            .contains("32,768")
    );
    working(&swf, async {
        for (name, bytes) in [("result", 40_000), ("output", 20_000)] {
            let error = failure(&swf.start(launch(name, bytes)).await.unwrap()).await;
            assert_eq!(error.name(), Some("States.DataLimitExceeded"));
            assert!(error.cause().unwrap().contains(name), "{error}");
        }
    })
    .await;

    let swf = connect(builder("stored").serve(&workflow).payloads(InMemory::new())).await;
    let output = working(&swf, swf.start(long_input()).await.unwrap().result())
        .await
        .unwrap();
    assert_eq!(output["b"], Value::from("x".repeat(40_000)));
}
