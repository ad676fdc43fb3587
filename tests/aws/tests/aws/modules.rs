//! The setting `aws` in each kind of module: typed, a child, durable, and with methods beside it.

use std::time::Duration;

use asl_aws::WithAws;
use asl_durable::{Launch, Store};
use asl_runtime::{TaskContext, TaskError, Value, asl};
use serde_json::json;

use crate::server::{Reply, Server, config, until};

asl! {
    #[asl(typed, aws, deny(untyped_state))]
    mod stock = { "StartAt": "Look Up", "States": {
        "Look Up": {
            "Type": "Task", "Resource": "arn:aws:states:::dynamodb:getItem",
            "Parameters": { "TableName": "stock", "Key": { "sku": { "S.$": "$" } } },
            "Retry": [{ "ErrorEquals": ["DynamoDB.InternalServerErrorException"], "MaxDelaySeconds": 1 }],
            "OutputPath": "$.Item.shelf.S", "Next": "Announce"
        },
        "Announce": { "Type": "Task", "Resource": "arn:aws:states:::sns:publish", "End": true }
    } };
    type Input = String;
    type Output = String;
    fn sns_publish(String) -> String;
}

asl! {
    mod parent = { "StartAt": "Ask", "States": { "Ask": {
        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
        "Parameters": { "StateMachineArn": "stock", "Input.$": "States.JsonToString($)" },
        "OutputPath": "$.Output", "End": true
    } } };
    workflow stock = stock;
}

struct Shop;

impl stock::Tasks for Shop {
    async fn sns_publish(&self, place: String, _: TaskContext<'_>) -> Result<String, TaskError> {
        Ok(format!("on shelf {place}"))
    }
}

fn shelf() -> Reply {
    Reply::json(&json!({"Item": {"shelf": {"S": "B4"}}}))
}

#[tokio::test]
async fn a_typed_module_retries_a_built_in_call_and_keeps_the_task_that_it_took_back() {
    let has_failed = std::sync::atomic::AtomicBool::new(false);
    let server = Server::start(move |_| {
        if has_failed.swap(true, std::sync::atomic::Ordering::Relaxed) {
            shelf()
        } else {
            Reply::error(500, "InternalServerError")
        }
    })
    .await;
    let workflow = stock::Workflow::builder(Shop).aws(config(&server.url));
    let workflow = workflow.build().unwrap();
    assert_eq!(workflow.run("pen".into()).await.unwrap(), "on shelf B4");
    assert_eq!(workflow.untyped_states(), [""; 0]);
    assert_eq!(server.requests().len(), 2);
    assert_eq!(server.last().json()["Key"], json!({"sku": {"S": "pen"}}));
}

#[tokio::test]
async fn a_child_gets_the_configuration_that_its_parent_must_be_given() {
    assert_eq!(
        (parent::Workflow::builder(Shop).build().unwrap_err()).to_string(),
        "the workflow `parent` needs `.aws(&sdk_config)` for its built-in Task `Look Up`"
    );
    let server = Server::start(|_| shelf()).await;
    let workflow = parent::Workflow::builder(Shop).aws(server.aws());
    let output = workflow.build().unwrap().run("pen".into()).await;
    assert_eq!(output.unwrap(), "on shelf B4");
}

macro_rules! release {
    ($release:ident $(, $setting:ident)?) => {
        mod $release {
            asl_runtime::asl! {
                #[asl(dialect = "aws" $(, $setting)?)]
                pub mod send = { "StartAt": "Send", "States": { "Send": {
                    "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage",
                    "Parameters": { "QueueUrl": "orders", "MessageBody.$": "$" },
                    "OutputPath": "$.MessageId", "End": true
                } } };
            }
        }
    };
}

release!(before);
release!(after, aws);

/// Says that it was called, and never returns.
struct Stuck(tokio::sync::watch::Sender<bool>);

impl before::send::Tasks for Stuck {
    async fn sqs_send_message(&self, _: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        self.0.send_replace(true);
        std::future::pending().await
    }
}

#[tokio::test]
async fn a_stored_execution_carries_on_when_its_handler_is_replaced_by_the_built_in_call() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store.db");
    let (sender, is_called) = tokio::sync::watch::channel(false);
    let old = before::send::Workflow::new(Stuck(sender));
    let store = Store::builder(&path).serve(&old).open().await.unwrap();
    let launch = Launch::new(&old, "first", "hello".into());
    store.start(launch).await.unwrap();
    until("the handler was called", || *is_called.borrow()).await;
    store.shutdown(Duration::ZERO).await;

    let server = Server::start(|_| Reply::json(&json!({"MessageId": "m-1"}))).await;
    let new = after::send::Workflow::builder(()).aws(server.aws());
    let new = new.build().unwrap();
    let store = Store::builder(&path).serve(&new).open().await.unwrap();
    let result = store.client().result("send.first").await;
    assert_eq!(result.unwrap(), "m-1");
    assert_eq!(server.last().json()["MessageBody"], "hello");
}

asl! {
    #[asl(typed, aws(lambda))]
    mod function = { "StartAt": "Call", "States": { "Call": {
        "Type": "Task", "Resource": "arn:aws:states:::lambda:invoke",
        "Parameters": { "FunctionName": "${Function}", "Payload.$": "$" },
        "OutputPath": "$.Payload", "End": true
    } } };
}

#[tokio::test]
async fn a_placeholder_names_the_function_that_is_called() {
    let server = Server::start(|request| Reply::new(200, format!("[{}]", request.body))).await;
    let builder = function::Workflow::builder(()).aws(server.aws());
    let workflow = builder.set("Function", "charge").build().unwrap();
    assert_eq!(workflow.run(7.into()).await.unwrap(), json!([7]));
    assert!(server.last().target.contains("/functions/charge/"));
}
