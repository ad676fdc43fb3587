//! What the tests of SWF share with their worker process.

use aws_sdk_swf::config::retry::RetryConfig;
use aws_sdk_swf::config::{Credentials, Region};
use aws_sdk_swf::{Client, Config};

/// A client of the loopback server at `endpoint`. It leaves all retrying to the engine.
pub fn client(endpoint: &str) -> Client {
    let config = Config::builder()
        .endpoint_url(endpoint)
        .region(Region::new("us-east-1"))
        .credentials_provider(Credentials::new("test", "test", None, None, "dummy"))
        .retry_config(RetryConfig::disabled())
        .http_client(aws_smithy_http_client::Builder::new().build_http());
    Client::from_conf(config.build())
}
