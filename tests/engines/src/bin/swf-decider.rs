//! `swf-decider ENDPOINT DOMAIN TASK_LIST`: a decider for tests to kill.

use std::time::Duration;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::relay;
use asl_swf::Swf;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, endpoint, domain, task_list] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: swf-decider ENDPOINT DOMAIN TASK_LIST".into());
    };
    let swf = Swf::builder(domain, task_list)
        .serve(&relay::Workflow::with_handler(Probe::default()))
        .worker_timeout(Duration::from_secs(5))
        .pollers(1)
        .connect(&asl_engine_tests::swf::client(endpoint))
        .await?;
    Ok(swf.decide(std::future::pending()).await?)
}
