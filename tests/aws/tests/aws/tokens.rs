//! `.waitForTaskToken`, and the Tasks that answer tokens.

use asl_aws::{Aws, WithAws};
use asl_durable::{Launch, Store};
use asl_runtime::{Callbacks, ExecutionError, Untyped, Value, Workflow, asl};
use serde_json::{Value as Json, json};

use crate::server::{NoHandler, Plain, Reply, Server, failure, tasks, until, workflow};

tasks! {
    succeed = "arn:aws:states:::aws-sdk:sfn:sendTaskSuccess";
    fail = "arn:aws:states:::aws-sdk:sfn:sendTaskFailure";
    heartbeat = "arn:aws:states:::aws-sdk:sfn:sendTaskHeartbeat";
}

asl! {
    #[asl(dialect = "aws", aws)]
    mod ask = { "StartAt": "Ask", "States": { "Ask": {
        "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
        "Parameters": { "QueueUrl": "q", "MessageBody.$": "$$.Task.Token" }, "End": true
    } } };
}

asl! {
    #[asl(dialect = "aws", aws)]
    mod place = { "StartAt": "Run", "States": { "Run": {
        "Type": "Task", "Resource": "arn:aws:states:::ecs:runTask.waitForTaskToken",
        "Parameters": { "TaskDefinition": "t", "Group.$": "$$.Task.Token" }, "End": true
    } } };
}

async fn answer<M: Plain>(
    aws: &Aws,
    callbacks: &Callbacks,
    input: Json,
) -> Result<Value, ExecutionError> {
    let builder = Workflow::<M, _>::builder(Untyped(NoHandler)).aws(aws);
    let workflow = builder.callbacks(callbacks.clone()).build().unwrap();
    workflow.run(input.into()).await
}

async fn token(server: &Server) -> Json {
    until("the token is sent", || !server.requests().is_empty()).await;
    server.last().json()["MessageBody"].clone()
}

#[tokio::test]
async fn a_task_answers_our_own_token_without_a_request() {
    let server = Server::agreeable().await;
    let aws = server.aws();
    let asker = workflow::<ask::Machine>(&aws);
    let (waiting, callbacks) = (asker.spawn(Value::NULL), asker.callbacks());
    let token = token(&server).await;
    let with = |output| json!({"TaskToken": token, "Output": output});

    let beat = answer::<heartbeat::Machine>(&aws, callbacks, json!({"TaskToken": token})).await;
    assert_eq!(beat.unwrap(), json!({}));
    let refused = answer::<succeed::Machine>(&aws, callbacks, with(json!("no JSON"))).await;
    assert_eq!(
        refused.unwrap_err().name(),
        Some("Sfn.InvalidOutputException")
    );
    let accepted = answer::<succeed::Machine>(&aws, callbacks, with(json!({"a": 1}))).await;
    assert_eq!(accepted.unwrap(), json!({}));
    assert_eq!(waiting.await.unwrap(), json!({"a": 1}));

    let spent = answer::<succeed::Machine>(&aws, callbacks, with(json!("2"))).await;
    assert_eq!(spent.unwrap_err().name(), Some("Sfn.TaskTimedOutException"));
    let (name, _) = failure::<heartbeat::Machine>(&aws, json!({"TaskToken": "é".repeat(40)})).await;
    assert_eq!(name, "Sfn.InvalidTokenException");
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_task_fails_the_token_of_a_durable_execution() {
    let (server, folder) = (Server::agreeable().await, tempfile::tempdir().unwrap());
    let aws = server.aws();
    let asker = workflow::<ask::Machine>(&aws);
    let store = Store::builder(folder.path().join("db")).serve(&asker);
    let store = store.open().await.unwrap();
    let waiting = store.start(Launch::new(&asker, "a", Value::NULL)).await;
    let input = json!({"TaskToken": token(&server).await, "Error": "No", "Cause": {"a": 1}});
    answer::<fail::Machine>(&aws, asker.callbacks(), input)
        .await
        .unwrap();
    let Err(asl_durable::Error::Execution(error)) = waiting.unwrap().result().await else {
        panic!("the execution did not fail");
    };
    assert_eq!(
        (error.name(), error.cause()),
        (Some("No"), Some(r#"{"a":1}"#))
    );
}

#[tokio::test]
async fn a_task_that_ecs_cannot_place_does_not_wait() {
    let server = Server::start(|_| Reply::json(&json!({"failures": [{"reason": "MEMORY"}]}))).await;
    let (name, cause) = failure::<place::Machine>(&server.aws(), json!({})).await;
    assert_eq!(
        (&*name, &*cause),
        ("AmazonECS.Unknown", r#"[{"Reason":"MEMORY"}]"#)
    );
}
