//! The client of the built-in service integrations, which only `--aws` puts into a program.

use std::collections::HashSet;
use std::env;

use asl_aws::Connection;
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;

pub use asl_aws::Aws;

use crate::error::Error;
use crate::request::Setup;

/// Finds the credentials, the region and the endpoints as any AWS program does.
pub async fn client(setup: &Setup) -> Result<Aws, Error> {
    let http = aws_smithy_http_client::Builder::new()
        .tls_provider(Provider::Rustls(CryptoMode::Ring))
        .build_https();
    let mut aws = Aws::from(aws_config::from_env().http_client(http).load().await);
    let mut variables = HashSet::new();
    for (name, prefix) in &setup.connections {
        let suffix = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let variable = format!("ASL_CONNECTION_{}", suffix.to_ascii_uppercase());
        if !variables.insert(variable.clone()) {
            return Err(format!("two connections would share the secret in {variable}").into());
        }
        aws = (aws.connection(name, connection(&variable, prefix)?))
            .map_err(|error| format!("the connection `{name}`: {error}"))?;
    }
    Ok(aws)
}

fn connection(variable: &str, prefix: &str) -> Result<Connection, Error> {
    let Some(header) = env::var_os(variable) else {
        return Ok(Connection::new(prefix));
    };
    match header.to_str().and_then(|it| it.split_once(':')) {
        Some((header, key)) => Ok(Connection::api_key(prefix, header.trim(), key.trim())),
        None => Err(format!("{variable} must be a header, as in `x-api-key: KEY`").into()),
    }
}
