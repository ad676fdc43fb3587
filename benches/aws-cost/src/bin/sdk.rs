//! The workflow with the least that a handler can do through the SDK's crates: it passes on only the
//! parameters that this definition has, and gives no result and no error names.

use asl_runtime::{Handler, TaskContext, TaskError, Value, asl};
use aws_sdk_dynamodb::types::AttributeValue;

asl! {
    mod order = "order.asl.json";
}

struct Clients(
    aws_sdk_dynamodb::Client,
    aws_sdk_sqs::Client,
    aws_sdk_sns::Client,
);

impl Handler for Clients {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match cx.state() {
            "Save" => {
                let id = AttributeValue::S(text(&input["Item"]["id"]["S"]));
                let put = self.0.put_item().table_name(text(&input["TableName"]));
                put.item("id", id).send().await?;
            }
            "Queue" => {
                let send = self.1.send_message().queue_url(text(&input["QueueUrl"]));
                send.message_body(text(&input["MessageBody"]))
                    .send()
                    .await?;
            }
            _ => {
                let publish = self.2.publish().topic_arn(text(&input["TopicArn"]));
                publish.message(text(&input["Message"])).send().await?;
            }
        }
        Ok(Value::NULL)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let config = asl_aws_cost::config().await;
    let workflow = order::Workflow::with_handler(Clients(
        aws_sdk_dynamodb::Client::new(&config),
        aws_sdk_sqs::Client::new(&config),
        aws_sdk_sns::Client::new(&config),
    ));
    println!("{:?}", workflow.run(asl_aws_cost::input()).await);
}
