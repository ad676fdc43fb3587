//! The workflow and an AWS configuration, but no calls.

use asl_runtime::{Handler, TaskContext, TaskError, Value, asl};

asl! {
    mod order = "order.asl.json";
}

struct Nothing(aws_config::SdkConfig);

impl Handler for Nothing {
    async fn call(&self, _: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        Ok(self.0.endpoint_url().into())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let workflow = order::Workflow::with_handler(Nothing(asl_aws_cost::config().await));
    println!("{:?}", workflow.run(asl_aws_cost::input()).await);
}
