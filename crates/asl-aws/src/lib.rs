//! Runs a workflow's AWS and HTTP Tasks, so that they need no handlers.
//!
//! Depending on this crate lets a module say `#[asl(aws)]`. Its service integrations are then
//! checked against the services' models at build time, and leave the `Tasks` trait. Its builder takes
//! the configuration that any AWS program has.
//!
//! ```no_run
//! use asl_aws::{SdkConfig, WithAws};
//! use asl_runtime::asl;
//!
//! asl! {
//!     #[asl(aws)]
//!     mod save = { "StartAt": "Save", "States": { "Save": {
//!         "Type": "Task", "Resource": "arn:aws:states:::dynamodb:putItem",
//!         "Parameters": { "TableName": "orders", "Item": { "id": { "S.$": "$" } } }, "End": true
//!     } } };
//! }
//!
//! // `config` is `aws_config::load_from_env().await`, for instance.
//! async fn save(config: &SdkConfig) -> Result<(), Box<dyn std::error::Error>> {
//!     let workflow = save::Workflow::builder(()).aws(config).build()?;
//!     workflow.run("order-7".into()).await?;
//!     Ok(())
//! }
//! # fn main() {}
//! ```
//!
//! **None of this has met AWS itself.** The manual's page on service integrations says what it was
//! tested against, and what is unconfirmed.

#[doc(hidden)]
pub mod __private;
mod api;
mod aws;
mod cache;
mod common;
mod connection;
mod form;
mod headers;
#[doc(hidden)]
mod http;
#[doc(hidden)]
mod integration;
#[doc(hidden)]
mod job;
mod model;
mod operations;
#[doc(hidden)]
mod protocol;
mod sign;
#[doc(hidden)]
mod tokens;
mod transport;

pub use aws::{Aws, WithAws};
#[doc(no_inline)]
pub use aws_types::SdkConfig;
pub use connection::{Connection, ConnectionError};
