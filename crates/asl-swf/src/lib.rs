//! Runs compiled workflows on Amazon Simple Workflow Service, with their definitions and handlers
//! unchanged.
//!
//! An execution is an SWF workflow execution, a Task is an activity named after its handler, and a
//! Wait is a timer. Workers keep nothing between tasks.
//!
//! ```no_run
//! use asl_swf::aws_sdk_swf::Client;
//! use asl_swf::{Error, Launch, Swf};
//!
//! asl_runtime::asl! {
//!     mod nap = { "StartAt": "Nap", "States": {
//!         "Nap": { "Type": "Wait", "Seconds": 60, "End": true }
//!     } };
//! }
//!
//! async fn take_a_nap(client: &Client) -> Result<(), Error> {
//!     let workflow = nap::Workflow::new(());
//!     let swf = Swf::builder("home", "naps").serve(&workflow).connect(client).await?;
//!     let execution = swf.start(Launch::new(&workflow, "first", true.into())).await?;
//!     swf.work(async { _ = execution.result().await }).await
//! }
//! # fn main() {}
//! ```

mod activity;
mod builder;
mod client;
mod decision;
mod handle;
mod history;
mod integration;
mod lookup;
mod payload;
mod registration;
mod replay;
mod reply;
mod retry;
mod service;
mod settings;
mod share;
mod start;
mod tokens;
mod wire;
mod worker;

pub use asl_durable::{Engine, Error, ExecutionStatus, Launch};
/// For the client that [`Builder::connect`] takes.
pub use aws_sdk_swf;
pub use builder::Builder;
pub use client::Swf;
pub use handle::{Description, Handle};
/// For [`Builder::payloads`].
pub use object_store;
