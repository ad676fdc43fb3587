//! Runs one order on the engine that a flag chooses. The workflow and its handlers are the same
//! for all of them: see `examples/src/shop.rs`.
//!
//! ```sh
//! cargo run -p asl-engines-example -- --engine sqlite
//! ```

use std::error::Error;
use std::time::{Duration, SystemTime};

use asl_durable::{Launch, Store};
use asl_examples::shop::{Order, Shop, Summary, order};
use asl_swf::Swf;
use asl_swf::aws_sdk_swf::config::{Credentials, Region};
use asl_swf::aws_sdk_swf::{Client, Config};
use asl_temporal::Temporal;

type Workflow = order::Workflow<Shop>;
type Outcome = Result<Summary, Box<dyn Error>>;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let workflow = order::Workflow::new(Shop);
    // A durable engine runs each name once, so every order gets a new one.
    let id = SystemTime::UNIX_EPOCH.elapsed()?.as_millis().try_into()?;
    let order = Order::sample(id, "4000-0001");
    let launch = |order| Launch::new(&workflow, format!("order-{id}"), order);

    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let summary = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--engine", "sqlite"] => sqlite(&workflow, launch(order)).await?,
        [] | ["--engine", "embedded"] => workflow.run(order).await?,
        ["--engine", "swf"] => swf(&workflow, launch(order)).await?,
        ["--engine", "temporal"] => temporal(&workflow, launch(order)).await?,
        _ => return Err("usage: engines [--engine embedded|sqlite|swf|temporal]".into()),
    };
    println!("{summary:#?}");
    Ok(())
}

/// This is for a local stand-in such as moto. For AWS, make the client with `aws-config`.
async fn swf(workflow: &Workflow, launch: Launch<Summary>) -> Outcome {
    let endpoint =
        std::env::var("AWS_ENDPOINT_URL").map_err(|_| "set AWS_ENDPOINT_URL to moto's URL")?;
    let config = Config::builder()
        .endpoint_url(endpoint)
        .region(Region::new("us-east-1"))
        .credentials_provider(Credentials::new("test", "test", None, None, "dummy"))
        .http_client(aws_smithy_http_client::Builder::new().build_http());
    let client = Client::from_conf(config.build());
    let swf = Swf::builder("shop", "orders")
        .serve(workflow)
        .pollers(1)
        .connect(&client)
        .await?;
    let execution = swf.start(launch).await?;
    swf.work(async { _ = execution.result().await }).await?;
    Ok(execution.result().await?)
}

async fn temporal(workflow: &Workflow, launch: Launch<Summary>) -> Outcome {
    let address = std::env::var("TEMPORAL_ADDRESS")
        .map_err(|_| "set TEMPORAL_ADDRESS to the server's host:port")?;
    let temporal = Temporal::builder("orders")
        .serve(workflow)
        .connect(&address)
        .await?;
    let execution = temporal.start(launch).await?;
    // This process is also the worker, until the order is done.
    temporal
        .work(async { _ = execution.result().await })
        .await?;
    Ok(execution.result().await?)
}

async fn sqlite(workflow: &Workflow, launch: Launch<Summary>) -> Outcome {
    let folder = tempfile::tempdir()?;
    let store = Store::builder(folder.path().join("orders.db"))
        .serve(workflow)
        .open()
        .await?;
    let summary = store.start(launch).await?.result().await?;
    store.shutdown(Duration::ZERO).await;
    Ok(summary)
}
