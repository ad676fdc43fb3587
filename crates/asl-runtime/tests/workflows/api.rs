//! The typed API: handlers, their errors and context, stepping, spawning and settings.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use asl_runtime::{Handler, Named, Status, TaskContext, TaskError, Value, asl};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{error_name, value};

/// Named like the generated enum, which must not shadow it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct State {
    mode: String,
}

asl! {
    pub mod faulty = {"StartAt": "Do It", "States": {"Do It": {"Type": "Task", "Resource": "work", "End": true}}};
    type Output = self::State;
    fn work(State) -> BTreeMap<Vec<u8>, u8>;
}

struct Faults;

impl faulty::Tasks for Faults {
    async fn work(
        &self,
        input: State,
        _: TaskContext<'_>,
    ) -> Result<BTreeMap<Vec<u8>, u8>, TaskError> {
        let inner = || std::io::Error::other("disk");
        match input.mode.as_str() {
            "panic" => panic!("broken {}", input.mode),
            "named" => Err(inner()).named("Storage"),
            "chain" => Err(asl_runtime::CallbackError::Engine(inner().into()))?,
            "nested" => Err(crate::run!({"StartAt": "F", "States": {"F": {"Type": "Fail", "Error": "Inner", "Cause": "why"}}}, {}).unwrap_err())?,
            "keys" => Ok(BTreeMap::from([(vec![1], 1)])),
            _ => Ok(BTreeMap::new()),
        }
    }
}

#[tokio::test]
async fn each_way_that_a_handler_fails_has_its_name_and_cause() {
    let faults = Faults;
    let workflow = faulty::Workflow::new(&faults);
    for (mode, name, cause) in [
        (json!("panic"), "Rust.Panic", "broken panic"),
        (json!("named"), "Storage", "disk"),
        (
            json!("chain"),
            "States.TaskFailed",
            "the engine could not record the callback: disk",
        ),
        (json!("nested"), "Inner", "why"),
        (
            json!("keys"),
            "Rust.InvalidOutput",
            "a key must be a string",
        ),
        (json!("fine"), "Rust.InvalidOutput", "missing field `mode`"),
        (
            json!(3),
            "Rust.InvalidInput",
            "'Do It', the task's input is no `workflows::api::State`: invalid type: integer `3`, expected a string at $.mode",
        ),
    ] {
        let error = workflow
            .run(json!({"mode": mode}).into())
            .await
            .unwrap_err();
        assert_eq!((error.status(), error.name()), (Status::Failed, Some(name)));
        assert!(error.cause().unwrap().contains(cause), "{error}");
    }
}

asl! {
    mod keyed = {"StartAt": "Each", "States": {"Each": {
        "Type": "Map", "End": true, "Retry": [{"ErrorEquals": ["Outer"]}],
        "ItemProcessor": {"StartAt": "Note", "States": {"Note": {
            "Type": "Task", "Resource": "arn:aws:states:::lambda:invoke", "TimeoutSeconds": 9, "End": true,
            "Parameters": {"FunctionName": "note", "Payload.$": "$"}, "Credentials": {"RoleArn.$": "$$.Execution.Name"},
            "OutputPath": "$.Payload", "Retry": [{"ErrorEquals": ["Inner"]}]
        }}}
    }}};
    type Input = Vec<u32>;
    type Output = Vec<String>;
    type Data = &'static str;
    fn note(u32) -> String;
}

#[derive(Default)]
struct Keys(Mutex<Vec<(u32, String)>>);

impl keyed::Tasks for Keys {
    async fn note(
        &self,
        item: u32,
        cx: TaskContext<'_, &'static str>,
    ) -> Result<String, TaskError> {
        let mut calls = self.0.lock().unwrap();
        calls.push((item, cx.idempotency_key()));
        assert_eq!(
            cx.deadline(),
            Some(tokio::time::Instant::now().into_std() + Duration::from_secs(9))
        );
        match calls.len() {
            1 => Err(TaskError::new("Inner", "")),
            2 => Err(TaskError::new("Outer", "")),
            _ => Ok(format!(
                "{} {item} {} {}",
                cx.data(),
                cx.execution_arn(),
                cx.credentials().unwrap()
            )),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_context_has_the_executions_data_and_a_key_that_outlasts_retries() {
    let keys = Arc::new(Keys::default());
    let workflow = keyed::Workflow::new(keys.clone());
    let output = workflow
        .execution()
        .name("a")
        .data("tenant")
        .run(vec![0, 1])
        .await
        .unwrap();
    assert_eq!(
        output[1],
        r#"tenant 1 arn:aws:states:us-east-1:000000000000:execution:keyed:a {"RoleArn":"a"}"#
    );
    workflow
        .execution()
        .data("tenant")
        .run(vec![0])
        .await
        .unwrap();

    let calls = keys.0.lock().unwrap();
    assert_eq!(
        calls.iter().map(|call| call.0).collect::<Vec<_>>(),
        [0, 1, 0, 1, 0]
    );
    assert_eq!((&calls[0].1, &calls[1].1), (&calls[2].1, &calls[3].1));
    assert_eq!(
        calls
            .iter()
            .map(|call| &call.1)
            .collect::<HashSet<_>>()
            .len(),
        3
    );
}

asl! {
    mod nap = {"StartAt": "1st", "States": {
        "1st": {"Type": "Pass", "Result": 1, "ResultPath": "$.n", "Next": "Cat?"},
        "Cat?": {"Type": "Wait", "Seconds": 60, "Next": "Cat"},
        "Cat": {"Type": "Succeed"}
    }};
}

#[tokio::test(start_paused = true)]
async fn stepping_gives_each_state_before_it_runs_and_survives_cancellation() {
    let mut execution = nap::Workflow::new(()).start(value("{}")).unwrap();
    assert_eq!(
        execution.step().await.unwrap(),
        Some(nap::State::State1st(value("{}")))
    );
    assert_eq!(
        execution.step().await.unwrap(),
        Some(nap::State::Cat2(value(r#"{"n":1}"#)))
    );
    let began = tokio::time::Instant::now();
    assert!(
        tokio::time::timeout(Duration::from_secs(40), execution.step())
            .await
            .is_err()
    );
    assert_eq!(execution.step().await.unwrap().unwrap().name(), "Cat");
    assert_eq!(began.elapsed().as_secs(), 60);
    assert_eq!(
        (
            execution.step().await.unwrap(),
            execution.step().await.unwrap()
        ),
        (None, None)
    );
    assert_eq!(execution.finish().await.unwrap(), json!({"n": 1}));
}

#[tokio::test(start_paused = true)]
async fn a_spawned_execution_outlives_its_workflow_and_can_be_stopped() {
    let [kept, stopped] = [(); 2].map(|()| nap::Workflow::new(()).spawn(value("{}")));
    tokio::time::sleep(Duration::from_secs(1)).await;
    stopped.stop("Enough", "no longer needed");
    let error = stopped.await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "the execution was stopped in state `Cat?`: Enough: no longer needed"
    );
    assert!(!kept.is_finished());
    assert_eq!(kept.await.unwrap(), json!({"n": 1}));
}

#[tokio::test(start_paused = true)]
async fn run_json_takes_text_as_files_hold_it() {
    let workflow = nap::Workflow::new(());
    for input in ["", " \n", "\u{feff}{\r\n}"] {
        assert_eq!(
            tokio::spawn(workflow.run_json(input))
                .await
                .unwrap()
                .unwrap(),
            r#"{"n":1}"#
        );
    }
    let error = workflow.run_json("{\n  'a': 1}").await.unwrap_err();
    assert_eq!(
        error.cause(),
        Some(
            "The execution's input is not JSON: expected a key in double quotes at line 2 column 3"
        )
    );
    assert_eq!(
        error_name(workflow.run_json("[]").await),
        "States.ResultPathMatchFailure"
    );
}

asl! {
    #[asl(substitute("Seconds" = "0"))]
    mod configured = {"StartAt": "W", "States": {
        "W": {"Type": "Wait", "Seconds": "${Seconds}", "Next": "T"},
        "T": {"Type": "Task", "Resource": "${WorkArn}", "End": true, "Parameters": {
            "table": "${Stage}-orders", "url.$": "States.Format('${Host}/{}', $.id)"
        }}
    }};
}

struct Echo;

impl Handler for Echo {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        Ok(vec![cx.state().into(), cx.resource().into(), input].into())
    }
}

#[tokio::test]
async fn settings_stay_text_and_must_all_be_known() {
    let builder =
        || configured::Workflow::builder(asl_runtime::Untyped(Echo)).set("Stage", "\"prod\"");
    let error = builder().set("Hots", "x").build().unwrap_err();
    assert_eq!(
        error.to_string(),
        "the workflow `configured` needs a value for `Host`, and has no placeholder `Hots`"
    );
    let output = builder()
        .set("Host", "h{}")
        .build()
        .unwrap()
        .run(value(r#"{"id": 7}"#))
        .await
        .unwrap();
    assert_eq!(
        output,
        json!(["T", "${WorkArn}", {"table": "\"prod\"-orders", "url": "h{}/7"}])
    );
}

asl! {
    mod routed = {"StartAt": "A", "States": {
        "A": {"Type": "Task", "Resource": "arn:aws:states:::dynamodb:getItem", "Parameters": {}, "ResultPath": "$.a", "Next": "B"},
        "B": {"Type": "Task", "Resource": "arn:aws:states:::aws-sdk:dynamodb:getItem", "Parameters": {}, "ResultPath": "$.b", "Next": "C"},
        "C": {"Type": "Task", "Resource": "arn:aws:states:::dynamodb:getItem", "Parameters": {}, "ResultPath": "$.c", "Next": "D"},
        "D": {"Type": "Task", "Resource": "clone", "ResultPath": "$.d", "End": true}
    }};
    #[state = "C"]
    fn load(serde_json::Value) -> char;
}

struct Routes;

impl routed::Tasks for Routes {
    async fn load(&self, _: serde_json::Value, _: TaskContext<'_>) -> Result<char, TaskError> {
        Ok('l')
    }

    async fn dynamodb_get_item(&self, _: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        Ok("g".into())
    }

    async fn clone(&self, _: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        Ok("c".into())
    }
}

#[tokio::test]
async fn tasks_share_their_targets_method_unless_selected() {
    let output = routed::Workflow::new(Routes)
        .run(value("{}"))
        .await
        .unwrap();
    assert_eq!(output, json!({"a": "g", "b": "g", "c": "l", "d": "c"}));
}

#[tokio::test]
async fn states_whose_names_differ_only_in_normalisation_stay_apart() {
    let output = crate::run!({
        "StartAt": "\u{d558}",
        "States": {
            "\u{d558}": {"Type": "Pass", "Next": "\u{1112}\u{1161}"},
            "\u{1112}\u{1161}": {"Type": "Pass", "Result": "second", "End": true}
        }
    }, {});
    assert_eq!(output.unwrap(), asl_runtime::Value::from("second"));
}
