//! The Step Functions API and a viewer for the browser, over a store of durable executions.
//!
//! The AWS CLI and SDKs work against a [`Server`] with only their endpoint changed.

mod access;
mod api;
mod app;
mod listener;
mod refusal;
mod server;
mod viewer;

pub use listener::{DEFAULT_ADDRESS, Error, Listener};
pub use server::Server;
