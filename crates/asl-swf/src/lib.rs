//! Runs compiled workflows on Amazon Simple Workflow Service, with their definitions and handlers
//! unchanged.
//!
//! An execution is an SWF workflow execution, a Task is an activity named after its handler, and a
//! Wait is a timer. Workers keep nothing between tasks. Begin with [`Swf::builder`].

mod activity;
mod builder;
mod client;
mod decision;
mod handle;
mod history;
mod integration;
mod payload;
mod reply;
mod retry;
mod run;
mod service;
mod tokens;
mod wire;
mod worker;

pub use asl_durable::{Error, Launch};
/// For the client that [`Builder::connect`] takes.
pub use aws_sdk_swf;
pub use builder::Builder;
pub use client::Swf;
pub use handle::{Description, Handle};
/// For [`Builder::payloads`].
pub use object_store;

fn engine_error(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Engine(error.into().into())
}
