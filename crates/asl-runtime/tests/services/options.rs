//! The fallback handler, and the region and account in ARNs.

use std::sync::Arc;

use asl_runtime::testing::{Mock, Test};
use asl_runtime::{Handler, History, TaskContext, TaskError, Untyped, Value, asl};
use serde_json::json;

macro_rules! mixed {
    ($name:ident $(, $setting:ident)?) => {
        asl! {
            #[asl(fallback $(, $setting)?)]
            mod $name = { "StartAt": "Double", "States": {
                "Double": { "Type": "Task", "Resource": "double", "Next": "Notify" },
                "Notify": {
                    "Type": "Task", "Resource": "arn:aws:states:::lambda:invoke",
                    "Parameters": { "FunctionName": "notify", "Payload.$": "$" }, "End": true
                }
            } };
            type Input = u32;
            fn double(u32) -> u32;
        }

        impl $name::Tasks for Doubler {
            async fn double(&self, number: u32, _: TaskContext<'_>) -> Result<u32, TaskError> {
                Ok(number * 2)
            }
        }
    };
}

mixed!(plain);
mixed!(typed, typed);

asl! {
    mod parent = { "StartAt": "Start", "States": { "Start": {
        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
        "Parameters": { "StateMachineArn": "plain", "Name": "child", "Input": 4 },
        "ResultSelector": {
            "child.$": "$.ExecutionArn", "output.$": "$.Output", "id.$": "$$.Execution.Id",
            "machine.$": "$$.StateMachine.Id", "role.$": "$$.Execution.RoleArn"
        },
        "End": true
    } } };
    workflow plain = plain;
}

struct Doubler;

/// Gives its whole input, and who asked.
struct Echo;

impl Handler for Echo {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        Ok(match cx.state() {
            "Double" => 0.into(),
            _ => vec![input["Payload"].clone(), cx.execution_arn().into()].into(),
        })
    }
}

#[tokio::test]
async fn workflows_share_a_fallback_beside_their_typed_methods() {
    let echo = Arc::new(Echo);
    let plain = plain::Workflow::builder(Doubler).fallback(echo.clone());
    assert_eq!(plain.build().unwrap().run(3).await.unwrap()[0], 6);
    let typed = typed::Workflow::builder(Doubler).fallback(echo);
    let typed = typed.build().unwrap();
    assert_eq!(typed.run(4).await.unwrap()[0], 8);
    assert!(typed.untyped_states().is_empty());
}

#[tokio::test]
async fn one_untyped_handler_needs_no_fallback() {
    let workflow = plain::Workflow::builder(Untyped(Echo)).build().unwrap();
    assert_eq!(workflow.run(3).await.unwrap()[0], 0);
}

#[test]
fn a_task_of_the_fallback_is_mocked_like_any_other() {
    let test = Test::<plain::Machine>::new().mock("Double", Mock::returns(1));
    let outcome = test.mock("Notify", Mock::returns("sent")).run(3);
    assert_eq!(outcome.output()["Payload"], "sent");
}

#[test]
fn a_missing_fallback_is_refused_even_for_a_child() {
    assert_eq!(
        (parent::Workflow::builder(Doubler).build().unwrap_err()).to_string(),
        "the workflow `parent` needs `.fallback(handler)` for its Task `Notify`"
    );
}

#[tokio::test]
async fn the_region_and_the_account_are_in_every_arn() {
    let history = History::new();
    let builder = parent::Workflow::builder(Doubler).fallback(Echo);
    let builder = builder.region("cn-north-1").account("123456789012");
    let workflow = builder.observer(history.clone()).build().unwrap();
    let output = workflow.execution().name("first").run(Value::NULL).await;
    let prefix = "arn:aws-cn:states:cn-north-1:123456789012";
    let role = "arn:aws-cn:iam::123456789012:role/asl";
    let child = format!("{prefix}:execution:plain:child");
    let expected = json!({
        "child": child,
        "output": [8, child],
        "id": format!("{prefix}:execution:parent:first"),
        "machine": format!("{prefix}:stateMachine:parent"),
        "role": role,
    });
    assert_eq!(output.unwrap(), expected);
    let events = serde_json::to_string(&history).unwrap();
    assert!(events.contains(r#""region":"cn-north-1""#) && !events.contains("us-east-1"));
    assert!(events.contains(&format!(r#""roleArn":"{role}""#)));
}

#[test]
fn a_region_or_an_account_that_would_break_an_arn_is_refused() {
    let builder = plain::Workflow::builder(Untyped(Echo));
    let error = builder.region("eu:west").account("42").build().unwrap_err();
    assert_eq!(
        error.to_string(),
        "the workflow `plain` has the region \"eu:west\", which is not of the form \"us-east-1\", \
         and has the account \"42\", which is not 12 digits"
    );
}
