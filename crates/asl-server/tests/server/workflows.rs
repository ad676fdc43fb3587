//! The workflows that the tests of the API serve.

use std::path::Path;
use std::time::Duration;

use asl_durable::Store;
use asl_runtime::{Handler, TaskContext, TaskError, Untyped, Value, asl};
use asl_server::Server;

pub const PREFIX: &str = "arn:aws:states:us-east-1:000000000000";

asl! {
    #[asl(dialect = "aws")]
    pub mod route = {"StartAt": "Route", "States": {
        "Route": {"Type": "Choice", "Default": "Tell", "Choices": [
            {"Variable": "$.sleep", "IsPresent": true, "Next": "Sleep"},
            {"Variable": "$.refuse", "IsPresent": true, "Next": "Refuse"},
            {"Variable": "$.items", "IsPresent": true, "Next": "Each"}
        ]},
        "Sleep": {"Type": "Wait", "SecondsPath": "$.sleep", "End": true},
        "Refuse": {"Type": "Fail", "Error": "Refused", "Cause": "Not today"},
        "Each": {"Type": "Map", "ItemsPath": "$.items", "End": true, "ItemProcessor": {
            "StartAt": "Keep", "States": {"Keep": {"Type": "Succeed"}}
        }},
        "Tell": {"Type": "Pass", "End": true, "Parameters": {
            "execution.$": "$$.Execution.Id", "machine.$": "$$.StateMachine.Id"
        }}
    }};
}

asl! {
    #[asl(dialect = "aws")]
    pub mod work = {"StartAt": "Jobs", "States": {
        "Jobs": {"Type": "Map", "End": true, "ItemProcessor": {"StartAt": "Job", "States": {
            "Job": {
                "Type": "Task", "Resource": "arn:aws:states:us-east-1:000000000000:activity:job",
                "TimeoutSeconds": 7200, "HeartbeatSeconds": 3600,
                "Retry": [{"ErrorEquals": ["Again"]}], "Next": "Own"
            },
            "Own": {
                "Type": "Task", "Resource": "arn:aws:states:us-east-1:000000000000:activity:own",
                "End": true
            }
        }}}
    }};
}

asl! {
    #[asl(dialect = "aws")]
    pub mod quick = {"StartAt": "Call", "States": {
        "Call": {
            "Type": "Task", "Resource": "arn:aws:lambda:us-east-1:000000000000:function:call",
            "Parameters": {"input.$": "$", "execution.$": "$$.Execution.Id"}, "End": true
        }
    }};
}

/// Gives its input back, and never serves the activity that is left to workers.
pub struct Echo;

impl Handler for Echo {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        assert_ne!(cx.state(), "Job");
        match input["input"].as_str() {
            Some("fail") => return Err(TaskError::new("Asked", "You asked for it")),
            Some("hang") => tokio::time::sleep(Duration::from_hours(1)).await,
            Some("arn") => return Ok(vec![input, cx.execution_arn().into()].into()),
            _ => {}
        }
        Ok(input)
    }
}

pub async fn open(path: &Path) -> Store {
    let builder = Store::builder(path)
        .serve(&route::Workflow::new(()))
        .serve(&work::Workflow::new(Untyped(Echo)))
        .leave_to_workers(|activity| activity == "job");
    builder.open().await.unwrap()
}

pub fn server(store: &Store) -> Server {
    let quick = quick::Workflow::new(Untyped(Echo));
    Server::new(store.client()).express(&quick).unwrap()
}

pub fn arn(resource: &str) -> String {
    format!("{PREFIX}:{resource}")
}
