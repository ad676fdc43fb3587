//! `swf-worker ENDPOINT DOMAIN relay|random`: a process for tests to kill. It only decides for
//! `relay`, and does all the work of the random machines.

use std::future::pending;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::relay;
use asl_engine_tests::{faults, machines};
use asl_swf::{Builder, Swf};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, endpoint, domain, served] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: swf-worker ENDPOINT DOMAIN relay|random".into());
    };
    let client = asl_engine_tests::swf::client(endpoint);
    let builder = Swf::builder(domain, "tests")
        .worker_timeout(faults::worker_timeout())
        .pollers(2);
    if served == "relay" {
        let builder = builder.serve(&relay::Workflow::with_handler(Probe::default()));
        builder.connect(&client).await?.decide(pending()).await?;
    } else {
        let builder = machines::workflows().fold(builder, Builder::serve_erased);
        builder.connect(&client).await?.work(pending()).await?;
    }
    Ok(())
}
