//! A `.sync` Task that passes its token on, embedded and in a store.

use asl_durable::Launch;
use asl_runtime::{Callbacks, Handler, TaskContext, TaskError, Untyped, Value, asl};

use crate::json;
use crate::store::Site;

asl! {
    mod inner = { "StartAt": "Work", "States": {
        "Work": { "Type": "Task", "Resource": "work", "End": true }
    } };
}

asl! {
    #[asl(deny(warnings))]
    mod outer = { "StartAt": "Job", "States": {
        "Job": {
            "Type": "Task",
            "Resource": "arn:aws:states:::batch:submitJob.sync",
            "Parameters": { "token.$": "$$.Task.Token", "mode.$": "$.mode" },
            "ResultPath": "$.job",
            "Next": "Child"
        },
        "Child": {
            "QueryLanguage": "JSONata",
            "Type": "Task",
            "Resource": "arn:aws:states:::states:startExecution.sync:2",
            "Arguments": {
                "StateMachineArn": "arn:aws:states:us-east-1:123456789012:stateMachine:inner",
                "Input": { "token": "{% $states.context.Task.Token %}", "mode": "{% $states.input.mode %}" }
            },
            "Output": "{% [$states.input.job.by, $states.result.by, $states.result.Output.by] %}",
            "End": true
        }
    } };
    workflow inner = inner;
}

struct Job(Callbacks);

impl Handler for Job {
    async fn call(&self, input: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        if input["mode"] != "silent" {
            let token = input["token"].as_str().unwrap();
            self.0.succeed(token, json(r#"{"by": "answer"}"#)).await?;
        }
        if input["mode"] == "failing" {
            return Err(TaskError::new("Late", "after its answer"));
        }
        Ok(json(r#"{"by": "job"}"#))
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_takes_the_place_of_a_jobs_outcome() {
    let (site, callbacks) = (Site::new(), Callbacks::new());
    let builder = outer::Workflow::builder(Untyped(Job(callbacks.clone())));
    let workflow = builder.callbacks(callbacks).build().unwrap();
    let store = site.store().serve(&workflow).open().await.unwrap();
    for (mode, by) in [
        ("silent", "job"),
        ("answering", "answer"),
        ("failing", "answer"),
    ] {
        let input = Value::from_iter([("mode", mode.into())]);
        let expected = Value::from(vec![by.into(), by.into()]);
        assert_eq!(workflow.run(input.clone()).await.unwrap(), expected);
        let stored = store.start(Launch::new(&workflow, mode, input)).await;
        assert_eq!(stored.unwrap().result().await.unwrap(), expected);
    }
}
