//! An execution keeps the region and the account that it started with.

use asl_durable::Launch;
use asl_durable::engine::{
    Completion, Decider, Decision, Policy, Record, Registry, Stored, TaskRequest,
};
use asl_runtime::{Handler, TaskContext, TaskError, Untyped, Value, asl};

asl! {
    mod located = { "StartAt": "Ask", "States": {
        "Ask": { "Type": "Task", "Resource": "ask", "Next": "Start" },
        "Start": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution",
            "Parameters": {
                "StateMachineArn": "located", "Input": { "asked.$": "$", "id.$": "$$.Execution.Id" }
            },
            "End": true
        }
    } };
    workflow located = self;
}

struct GiveArn;

impl Handler for GiveArn {
    async fn call(&self, _: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        Ok(cx.execution_arn().into())
    }
}

fn workflow(region: &str, account: &str) -> located::Workflow<Untyped<GiveArn>> {
    let builder = located::Workflow::builder(Untyped(GiveArn));
    builder.region(region).account(account).build().unwrap()
}

#[tokio::test]
async fn a_worker_with_other_options_gives_the_stored_arns() {
    let mut registry = Registry::default();
    registry.add(&workflow("ap-south-1", "999999999999"));
    for (region, account) in [("eu-west-1", "123456789012"), ("us-east-1", "000000000000")] {
        let launch = Launch::new(&workflow(region, account), "first", Value::NULL);
        let stored = launch.into_record(Policy::default()).unwrap().encode();
        // The default is not stored, so a record of an earlier release reads as having it.
        assert_eq!(stored.contains("location"), region != "us-east-1");

        let record = Record::decode(&stored).unwrap();
        let (mut decider, batch) = Decider::start(&registry, record.clone(), 0).unwrap();
        let Some(Decision::ScheduleTask(id, request)) = batch.decisions.last() else {
            panic!("{:?}", batch.decisions);
        };
        let request = TaskRequest::decode(&request.encode()).unwrap();
        let result = registry.perform(request, || {}).unwrap().await;
        let batch = decider.feed(Completion::Task(id.clone(), result), 0);
        let Some(Decision::StartChild { record: child, .. }) = batch.decisions.last() else {
            panic!("{:?}", batch.decisions);
        };
        let arn = format!("arn:aws:states:{region}:{account}:execution:located:first");
        assert_eq!(child.input["asked"], &*arn);
        assert_eq!(child.input["id"], &*arn);
        assert_eq!(child.location, record.location);
    }
}
