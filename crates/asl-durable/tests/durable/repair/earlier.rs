//! One `impl Tasks` for a definition and its earlier versions.

use std::time::Duration;

use asl_durable::{Launch, Store};
use asl_runtime::{Handler, TaskContext, TaskError, Value};

/// Declares the two modules as they were first deployed, or as they are now.
macro_rules! deployment {
    ($order:tt [$($earlier_order:tt)?] $parcel:tt [$($earlier_parcel:tt)?] $($lines:tt)*) => {
        asl_runtime::asl! {
            #[asl(typed)]
            pub mod order = $order;
            $(earlier $earlier_order;)?
            type Input = String;
            workflow parcel = parcel;
            $($lines)*
        }
        asl_runtime::asl! {
            pub mod parcel = $parcel;
            $(earlier $earlier_parcel;)?
        }
    };
}

macro_rules! deployments {
    ($order:tt $parcel:tt => $($now:tt)*) => {
        mod before {
            deployment!($order [] $parcel []);
        }
        deployment! {
            { "StartAt": "Pay", "States": { "Pay": { "Type": "Task", "Resource": "pay", "End": true } } }
            [$order]
            { "StartAt": "Done", "States": { "Done": { "Type": "Succeed" } } }
            [$parcel]
            $($now)*
        }
    };
}

deployments! {
    { "StartAt": "Ship", "States": {
        "Ship": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "Next": "Hold",
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:parcel", "Name": "box", "Input": { "text.$": "$" } },
            "OutputPath": "$.Output"
        },
        "Hold": { "Type": "Task", "Resource": "hold", "Next": "Sign" },
        "Sign": { "Type": "Pass", "Parameters": { "text.$": "States.Format('{} by ${Shop}', $)" }, "OutputPath": "$.text", "Next": "Charge" },
        "Charge": { "Type": "Task", "Resource": "pay", "End": true }
    } }
    { "StartAt": "Drive", "States": {
        "Drive": { "Type": "Wait", "Seconds": 100, "Next": "Deliver" },
        "Deliver": { "Type": "Task", "Resource": "deliver", "InputPath": "$.text", "End": true }
    } }
    =>
    fn pay(String) -> String;
    fn hold(String) -> String;
}

struct Shop;

impl order::Tasks for Shop {
    async fn pay(&self, text: String, _: TaskContext<'_>) -> Result<String, TaskError> {
        Ok(text + " paid")
    }

    async fn hold(&self, text: String, _: TaskContext<'_>) -> Result<String, TaskError> {
        Ok(text + " held")
    }
}

impl parcel::Tasks for Shop {
    async fn deliver(&self, text: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        Ok(format!("{} delivered", text.as_str().unwrap()).into())
    }
}

struct NeverCalled;

impl Handler for NeverCalled {
    async fn call(&self, _: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        unreachable!("the store closes during the Wait")
    }
}

#[tokio::test(start_paused = true)]
async fn executions_of_an_earlier_version_and_their_children_finish_beside_new_ones() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shop.db");
    let old = before::order::Workflow::builder(asl_runtime::Untyped(NeverCalled));
    let old = old.set("Shop", "us").build().unwrap();
    let store = Store::builder(&path).serve(&old).open().await.unwrap();
    store
        .start(Launch::new(&old, "old", "tea".into()))
        .await
        .unwrap();
    tokio::time::sleep(Duration::from_secs(10)).await;
    store.shutdown(Duration::ZERO).await;

    let unset = order::Workflow::builder(Shop).build().unwrap_err();
    assert!(
        unset.to_string().contains("needs a value for `Shop`"),
        "{unset}"
    );
    let workflow = order::Workflow::builder(Shop)
        .set("Shop", "us")
        .build()
        .unwrap();
    let store = Store::builder(&path).serve(&workflow).open().await.unwrap();
    let new = store
        .start(Launch::new(&workflow, "new", "jam".into()))
        .await
        .unwrap();
    assert_eq!(new.result().await.unwrap(), "jam paid");
    let old = store.handle(&workflow, "old").result().await.unwrap();
    assert_eq!(old, "tea delivered held by us paid");
}
