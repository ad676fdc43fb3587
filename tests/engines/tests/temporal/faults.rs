//! Random machines through a faulty proxy, with workers killed.

use asl_engine_tests::faults;
use asl_engine_tests::proxy::{Proxy, Server};

use crate::processes::worker;
use crate::{address, builder};

#[tokio::test]
async fn random_machines_end_as_they_do_embedded() {
    let proxy = Proxy::start(Server::Temporal, address().parse().unwrap(), faults::seed());
    let proxy = proxy.await.unwrap();
    let address = proxy.address.to_string();
    let temporal = builder("faults").connect(&address).await.unwrap();
    faults::run(&temporal, &proxy, &mut worker(&address, "faults")).await;
}
