//! The `InvocationType` of a function that is a method.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use asl_durable::{Launch, Store};
use asl_runtime::{TaskContext, TaskError, Value, asl};
use tokio::sync::Notify;

use crate::server::until;

asl! {
    #[asl(aws, typed)]
    mod notify = { "StartAt": "Send", "States": { "Send": {
        "Type": "Task", "Resource": "arn:aws:states:::lambda:invoke", "End": true,
        "Parameters": { "FunctionName": "send", "InvocationType.$": "$", "Payload": 7 }
    } } };
    fn send(u32) -> u32;
}

/// Fails, once it is let go.
#[derive(Clone, Default)]
struct Sender {
    release: Arc<Notify>,
    ended: Arc<AtomicUsize>,
}

impl Sender {
    fn ended(&self) -> usize {
        self.ended.load(Ordering::Relaxed)
    }
}

impl notify::Tasks for Sender {
    async fn send(&self, payload: u32, _: TaskContext<'_>) -> Result<u32, TaskError> {
        self.release.notified().await;
        self.ended.fetch_add(1, Ordering::Relaxed);
        Err(TaskError::new("Unsent", payload))
    }
}

fn assert_receipt(result: &Value, status: u64) {
    assert_eq!(result["Payload"], "");
    assert_eq!(result["StatusCode"].as_u64(), Some(status));
    assert_eq!(
        result["SdkHttpMetadata"]["HttpStatusCode"].as_u64(),
        Some(status)
    );
}

#[tokio::test]
async fn an_event_is_not_waited_for() {
    let sender = Sender::default();
    let workflow = notify::Workflow::new(sender.clone());
    assert_receipt(&workflow.run("Event".into()).await.unwrap(), 202);
    assert_eq!(sender.ended(), 0);
    sender.release.notify_one();
    until("the method ends", || sender.ended() == 1).await;
}

#[tokio::test]
async fn a_durable_engine_sees_an_event_through() {
    let (sender, folder) = (Sender::default(), tempfile::tempdir().unwrap());
    let workflow = notify::Workflow::new(sender.clone());
    let store = Store::builder(folder.path().join("db")).serve(&workflow);
    let store = store.open().await.unwrap();
    let execution = store
        .start(Launch::new(&workflow, "a", "Event".into()))
        .await
        .unwrap();
    let early = tokio::time::timeout(std::time::Duration::from_millis(200), execution.result());
    assert!(early.await.is_err(), "it ended before the method");
    sender.release.notify_one();
    assert_receipt(&execution.result().await.unwrap(), 202);
    assert_eq!(sender.ended(), 1);
}

#[tokio::test]
async fn the_other_types_call_the_method_as_usual_or_not_at_all() {
    let sender = Sender::default();
    let workflow = notify::Workflow::new(sender.clone());
    sender.release.notify_one();
    assert_receipt(&workflow.run("DryRun".into()).await.unwrap(), 204);
    let unknown = workflow.run("Later".into()).await.unwrap_err();
    assert_eq!(
        (unknown.name(), sender.ended()),
        (Some("Lambda.AWSLambdaException"), 0)
    );
    let failed = workflow.run("RequestResponse".into()).await.unwrap_err();
    assert_eq!((failed.name(), failed.cause()), (Some("Unsent"), Some("7")));
}
