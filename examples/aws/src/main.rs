//! A workflow that calls an HTTP API, `DynamoDB` and SQS, with no handlers. `examples/aws/run` starts
//! moto and a price list on loopback, and runs this against them.

use std::error::Error;

use asl_aws::{Aws, Connection, WithAws};
use asl_runtime::asl;
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;

asl! {
    #[asl(dialect = "aws", aws)]
    mod set_up = "workflows/set_up.asl.json";
    type Output = String;
}

asl! {
    #[asl(dialect = "aws", aws)]
    mod order = "workflows/order.asl.json";
    type Output = String;
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let prices = std::env::var("PRICES_URL").map_err(|_| "run this with examples/aws/run")?;

    // With its default features `aws-config` brings an HTTP client. This one is quicker to build.
    let client = aws_smithy_http_client::Builder::new()
        .tls_provider(Provider::Rustls(CryptoMode::Ring))
        .build_https();
    let config = aws_config::from_env().http_client(client).load().await;
    let connection = Connection::api_key(&prices, "x-api-key", "an example's key");
    let aws = Aws::new(&config).connection("prices", connection)?;

    let set_up = set_up::Workflow::builder(()).aws(&aws).build()?;
    let queue_url = set_up.run("{}".parse()?).await?;
    let order = order::Workflow::builder(()).aws(&aws);
    let order = order.set("QueueUrl", queue_url).build()?;

    let input =
        format!(r#"{{"id": "order-7", "sku": "teapot", "count": 2, "prices": "{prices}"}}"#);
    for _ in 0..2 {
        println!("order-7: {}", order.run(input.parse()?).await?);
    }
    Ok(())
}
