//! Runs compiled workflows on [Temporal](https://temporal.io), with their definitions and handlers
//! unchanged.
//!
//! An execution is a Temporal workflow, a Task is an activity named after its handler, and a Wait
//! is a timer. Begin with [`Temporal::builder`].

mod activity;
mod builder;
mod client;
mod command;
mod handle;
mod job;
mod run;
mod service;
mod tokens;
mod wire;
mod worker;

pub use asl_durable::{Error, Launch};
pub use builder::Builder;
pub use client::Temporal;
pub use handle::{Description, Handle};
/// For [`Builder::with_connection`].
pub use temporalio_client;

fn engine_error(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Engine(error.into().into())
}
