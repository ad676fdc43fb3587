//! Runs compiled workflows on [Temporal](https://temporal.io), with their definitions and handlers
//! unchanged.
//!
//! An execution is a Temporal workflow, a Task is an activity named after its handler, and a Wait
//! is a timer.
//!
//! ```no_run
//! use asl_temporal::{Error, Launch, Temporal};
//!
//! asl_runtime::asl! {
//!     mod nap = { "StartAt": "Nap", "States": {
//!         "Nap": { "Type": "Wait", "Seconds": 60, "End": true }
//!     } };
//! }
//!
//! async fn take_a_nap() -> Result<(), Error> {
//!     let workflow = nap::Workflow::new(());
//!     let temporal = Temporal::builder("naps").serve(&workflow).connect("127.0.0.1:7233").await?;
//!     let execution = temporal.start(Launch::new(&workflow, "first", true.into())).await?;
//!     temporal.work(async { _ = execution.result().await }).await
//! }
//! # fn main() {}
//! ```

mod activity;
mod builder;
mod client;
mod command;
mod handle;
mod job;
mod locks;
mod retry;
mod run;
mod service;
mod settings;
mod share;
mod tokens;
mod wire;
mod worker;

pub use asl_durable::{Engine, Error, ExecutionStatus, Launch};
pub use builder::Builder;
pub use client::Temporal;
pub use handle::{Description, Handle};
/// For [`Builder::with_connection`].
pub use temporalio_client;
