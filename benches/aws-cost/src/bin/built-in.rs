//! The workflow with its three calls built in.

use asl_aws::WithAws;

asl_runtime::asl! {
    #[asl(aws)]
    mod order = "order.asl.json";
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let builder = order::Workflow::builder(()).aws(asl_aws_cost::config().await);
    let workflow = builder.build().unwrap();
    println!("{:?}", workflow.run(asl_aws_cost::input()).await);
}
