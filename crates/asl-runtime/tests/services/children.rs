//! `states:startExecution`, bound to compiled workflows.

use std::time::{Duration, SystemTime};

use asl_runtime::testing::{Coverage, Gap, Mock, Test};
use asl_runtime::{
    Callbacks, EventKind, ExecutionError, History, Run, Status, TaskContext, TaskError, Value, asl,
};
use serde_json::json;

use crate::pass;

asl! {
    mod child = {
        "StartAt": "Work",
        "TimeoutSeconds": 50,
        "States": {
            "Work": {
                "Type": "Task",
                "Resource": "work",
                "Parameters": { "job.$": "$", "table": "${Table}" },
                "End": true
            }
        }
    };
    type Data = Tenant;
}

asl! {
    mod parent = {
        "StartAt": "How",
        "States": {
            "How": {
                "Type": "Choice",
                "Choices": [
                    { "Variable": "$.how", "StringEquals": "start", "Next": "Start" },
                    { "Variable": "$.how", "StringEquals": "text", "Next": "Text" },
                    { "Variable": "$.how", "StringEquals": "token", "Next": "Token" }
                ],
                "Default": "Parsed"
            },
            "Start": {
                "Type": "Task",
                "Resource": "arn:aws:states:::states:startExecution",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:123456789012:stateMachine:child", "Input.$": "$.job" },
                "End": true
            },
            "Text": {
                "Type": "Task",
                "Resource": "arn:aws:states:::states:startExecution.sync",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:123456789012:stateMachine:child", "Input.$": "$.job" },
                "TimeoutSeconds": 20,
                "End": true
            },
            "Parsed": {
                "Type": "Task",
                "Resource": "arn:aws:states:::states:startExecution.sync:2",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:123456789012:stateMachine:child", "Input.$": "$.job", "Name": "kid" },
                "End": true
            },
            "Token": {
                "Type": "Task",
                "Resource": "arn:aws:states:::states:startExecution.waitForTaskToken",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:123456789012:stateMachine:child", "Input": { "token.$": "$$.Task.Token" } },
                "End": true
            }
        }
    };
    type Data = Tenant;
    workflow child = child;
    #[state = "Token"]
    workflow answering = child;
}

asl! {
    mod countdown = {
        "StartAt": "Done?",
        "States": {
            "Done?": {
                "Type": "Choice",
                "Choices": [{ "Variable": "$.n", "NumericEquals": 0, "Next": "Bottom" }],
                "Default": "Deeper"
            },
            "Bottom": { "Type": "Task", "Resource": "bottom", "End": true },
            "Deeper": {
                "Type": "Task",
                "Resource": "arn:aws:states:::states:startExecution.sync:2",
                "Parameters": { "StateMachineArn.$": "$$.StateMachine.Id", "Input": { "n.$": "States.MathAdd($.n, -1)" } },
                "ResultSelector": { "depth.$": "States.MathAdd($.Output.depth, 1)" },
                "End": true
            }
        }
    };
    #[state = "Deeper"]
    workflow deeper = self;
}

asl! {
    mod grandparent = {
        "StartAt": "Count",
        "States": {
            "Count": {
                "Type": "Task",
                "Resource": "arn:aws:states:::states:startExecution.sync:2",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:123456789012:stateMachine:countdown", "Input": { "n": 2 } },
                "OutputPath": "$.Output",
                "Next": "Bottom"
            },
            "Bottom": { "Type": "Task", "Resource": "bottom", "End": true }
        }
    };
    type Data = Tenant;
    workflow countdown = countdown;
}

struct Tenant(&'static str);

#[derive(Default)]
struct Worker(Callbacks);

impl child::Tasks for Worker {
    async fn work(&self, input: Value, cx: TaskContext<'_, Tenant>) -> Result<Value, TaskError> {
        let job = &input["job"];
        if let Some(token) = job["token"].as_str() {
            self.0.succeed(token, "called back").await?;
        }
        pass(job["seconds"].as_u64().unwrap_or(0)).await;
        if let Some(error) = job["error"].as_str() {
            return Err(TaskError::new(error, "as asked"));
        }
        Ok(json!({ "tenant": cx.data().0, "table": input["table"] }).into())
    }
}

impl countdown::Tasks for Worker {
    async fn bottom(&self, _: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        Ok(json!({ "depth": 0 }).into())
    }
}

impl grandparent::Tasks for Worker {
    async fn bottom(&self, input: Value, cx: TaskContext<'_, Tenant>) -> Result<Value, TaskError> {
        Ok(json!([cx.data().0, input["depth"]]).into())
    }
}

/// The history has the events of the children too.
fn family() -> (parent::Workflow<Worker>, History) {
    let (callbacks, history) = (Callbacks::new(), History::new());
    let builder = parent::Workflow::builder(Worker(callbacks.clone())).set("Table", "orders");
    let builder = builder.callbacks(callbacks).observer(history.clone());
    (builder.build().unwrap(), history)
}

fn run(how: &str, job: &serde_json::Value) -> (Run<'static, Value>, History) {
    let (workflow, history) = family();
    let execution = workflow.execution().data(Tenant("acme"));
    let execution = execution.start_time(SystemTime::UNIX_EPOCH + Duration::from_secs(1));
    (
        execution.run(json!({ "how": how, "job": job }).into()),
        history,
    )
}

fn last_of_child(history: &History) -> EventKind {
    let mut events = history.events().into_iter();
    events
        .rfind(|event| event.workflow_name() == "child")
        .unwrap()
        .kind()
}

fn envelope(error: &ExecutionError) -> Value {
    assert_eq!(error.name(), Some("States.TaskFailed"));
    error.cause().unwrap().parse().unwrap()
}

#[tokio::test(start_paused = true)]
async fn sync_2_gives_values_and_the_child_has_the_data_and_settings() {
    let result = run("parsed", &json!({ "seconds": 2 })).0.await.unwrap();
    let expected = json!({
        "ExecutionArn": "arn:aws:states:us-east-1:000000000000:execution:child:kid",
        "Input": { "seconds": 2 },
        "InputDetails": { "Included": true },
        "Name": "kid",
        "Output": { "tenant": "acme", "table": "orders" },
        "OutputDetails": { "Included": true },
        "RedriveCount": 0,
        "RedriveStatus": "NOT_REDRIVABLE",
        "RedriveStatusReason": "Execution is SUCCEEDED and cannot be redriven",
        "StartDate": 1000,
        "StateMachineArn": "arn:aws:states:us-east-1:000000000000:stateMachine:child",
        "Status": "SUCCEEDED",
        "StopDate": 3000,
    });
    assert_eq!(result, expected);
}

#[tokio::test(start_paused = true)]
async fn sync_gives_text_and_takes_text() {
    let result = run("text", &json!(r#"{"seconds": 1}"#)).0.await.unwrap();
    assert_eq!(result["Input"], json!(r#"{"seconds":1}"#));
    let output: Value = result["Output"].as_str().unwrap().parse().unwrap();
    assert_eq!(output["tenant"], json!("acme"));

    let error = run("text", &json!("{oops")).0.await.unwrap_err();
    assert_eq!(
        error.name(),
        Some("StepFunctions.InvalidExecutionInputException")
    );
}

#[tokio::test(start_paused = true)]
async fn a_child_that_is_not_awaited_outlives_its_parent() {
    let (run, history) = run("start", &json!({ "seconds": 5 }));
    let result = run.await.unwrap();
    let keys: Vec<_> = result
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, _)| key)
        .collect();
    assert_eq!(
        keys,
        [
            "ExecutionArn",
            "StartDate",
            "SdkHttpMetadata",
            "SdkResponseMetadata"
        ]
    );
    assert_ne!(last_of_child(&history), EventKind::ExecutionSucceeded);
    pass(6).await;
    assert_eq!(last_of_child(&history), EventKind::ExecutionSucceeded);
}

#[tokio::test(start_paused = true)]
async fn a_child_answers_its_parents_token() {
    assert_eq!(
        run("token", &json!({})).0.await.unwrap(),
        json!("called back")
    );
}

#[tokio::test(start_paused = true)]
async fn a_failed_child_is_a_failed_task_whatever_its_error() {
    for name in ["OutOfStock", "States.Runtime"] {
        let report = envelope(
            &run("parsed", &json!({ "error": name }))
                .0
                .await
                .unwrap_err(),
        );
        assert_eq!(report["Status"], json!("FAILED"));
        assert_eq!(report["Error"], json!(name));
        assert_eq!(report["Cause"], json!("as asked"));
        assert_eq!(report.get("Output"), None);
    }
}

#[tokio::test(start_paused = true)]
async fn a_child_that_times_out_is_a_failed_task() {
    let report = envelope(
        &run("parsed", &json!({ "seconds": 55 }))
            .0
            .await
            .unwrap_err(),
    );
    assert_eq!(report["Status"], json!("TIMED_OUT"));
    assert_eq!(report["StopDate"], json!(51_000));
    assert_eq!(report.get("Error"), None);
}

#[tokio::test(start_paused = true)]
async fn a_task_that_times_out_stops_its_child() {
    let (run, history) = run("text", &json!({ "seconds": 30 }));
    assert_eq!(run.await.unwrap_err().name(), Some("States.Timeout"));
    pass(1).await;
    assert_eq!(last_of_child(&history), EventKind::ExecutionAborted);
}

#[tokio::test(start_paused = true)]
async fn stopping_the_parent_stops_the_child() {
    let (workflow, history) = family();
    let input = json!({ "how": "parsed", "job": { "seconds": 30 } });
    let handle = workflow
        .execution()
        .data(Tenant("acme"))
        .spawn(input.into());
    pass(1).await;
    handle.stop("Cancelled", "by the customer");
    let error = handle.await.unwrap_err();
    assert_eq!(
        (error.status(), error.state()),
        (Status::Aborted, Some("Parsed"))
    );
    pass(1).await;
    assert_eq!(last_of_child(&history), EventKind::ExecutionAborted);
}

#[test]
fn the_parent_needs_its_childs_settings() {
    let error = parent::Workflow::builder(Worker::default())
        .build()
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the workflow `parent` needs a value for `Table`"
    );
}

#[tokio::test]
async fn recursion_is_not_bound_by_the_stack() {
    let run = countdown::Workflow::new(Worker::default()).run(json!({ "n": 5000 }).into());
    assert_eq!(run.await.unwrap(), json!({ "depth": 5000 }));
}

#[tokio::test]
async fn a_child_without_data_keeps_its_own_methods() {
    let workflow = grandparent::Workflow::new(Worker::default());
    let run = workflow.execution().data(Tenant("acme")).run(Value::NULL);
    assert_eq!(run.await.unwrap(), json!(["acme", 2]));
}

#[test]
fn a_cause_stays_small_through_a_deep_recursion() {
    let test = Test::<countdown::Machine>::new().mock("Bottom", Mock::throws("Deep", "\"down\""));
    let outcome = test.run(json!({ "n": 20 }));
    assert_eq!(
        envelope(outcome.error())["Cause"].as_str().unwrap().len(),
        32_768
    );
}

#[test]
fn a_mock_stands_in_for_a_child() {
    let input = json!({ "how": "parsed", "job": { "id": 7 } });
    let test = Test::<parent::Machine>::new().set("Table", "orders");
    let mocked = |mock| test.clone().mock("Parsed", mock).run(&input);

    let outcome = mocked(Mock::from_fn(|job: Value| Ok(job["id"].clone())));
    assert_eq!(outcome.output()["Output"], json!(7));
    assert_eq!(outcome.inputs("Parsed"), [json!({ "id": 7 })]);
    assert!(outcome.inputs("Work").is_empty());
    assert_eq!(
        envelope(mocked(Mock::throws("Late", "")).error())["Error"],
        json!("Late")
    );
    assert_eq!(
        mocked(Mock::throws("Late", "").raw()).error().name(),
        Some("Late")
    );
}

#[test]
fn a_test_sees_a_detached_child_to_its_end() {
    let slow = Mock::returns(1).after(Duration::from_secs(9));
    let test = Test::with_data(&family().0, Tenant("acme")).mock("Work", slow);
    let outcome = test.run(json!({ "how": "start", "job": 3 }));
    assert_eq!(outcome.path(), ["How", "Start"]);
    assert_eq!(outcome.elapsed(), Duration::ZERO);
    assert_eq!(
        outcome.inputs("Work"),
        [json!({ "job": 3, "table": "orders" })]
    );

    let coverage = Coverage::<child::Machine>::new();
    assert_eq!(coverage.gaps(), [Gap::State("Work")]);
    coverage.add(&outcome);
    coverage.assert_complete();
}

#[test]
fn a_name_that_two_machines_have_means_the_parents() {
    let outcome = Test::<grandparent::Machine>::new()
        .mock("Bottom", Mock::from_fn(|input: Value| Ok(input)))
        .mock("countdown/Bottom", Mock::returns(json!({ "depth": 10 })))
        .run(());
    assert_eq!(outcome.output(), json!({ "depth": 12 }));
}
