//! Random machines on moto, through a faulty proxy and with workers killed.

use asl_engine_tests::proxy::{Proxy, Server};
use asl_engine_tests::{faults, machines};
use asl_swf::Builder;
use tokio::process::Command;

use crate::moto::{builder, endpoint};

#[tokio::test]
async fn random_machines_end_as_they_do_embedded() {
    let moto = endpoint().trim_start_matches("http://").parse().unwrap();
    let proxy = Proxy::start(Server::Moto, moto, faults::seed())
        .await
        .unwrap();
    let endpoint = format!("http://{}", proxy.address);
    let swf = machines::workflows().fold(builder("faults"), Builder::serve_erased);
    let client = asl_engine_tests::swf::client(&endpoint);
    let swf = swf
        .worker_timeout(faults::worker_timeout())
        .connect(&client);
    let mut worker = Command::new(env!("CARGO_BIN_EXE_swf-worker"));
    worker.args([&endpoint, "faults", "random"]);
    faults::run(&swf.await.unwrap(), &proxy, &mut worker).await;
}
