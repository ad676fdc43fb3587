//! What the three programs share. They are built and weighed, but never run.

/// Loads the configuration, as any AWS program does. TLS is left out, since it is the same for all.
pub async fn config() -> aws_config::SdkConfig {
    let client = aws_smithy_http_client::Builder::new().build_http();
    aws_config::from_env().http_client(client).load().await
}

pub fn input() -> asl_runtime::Value {
    std::env::args().nth(1).unwrap().parse().unwrap()
}
