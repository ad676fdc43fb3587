//! The Step Functions API and a viewer for the browser, over a store of durable executions.
//!
//! The AWS CLI and SDKs work against a [`Server`] with only their endpoint changed.
//!
//! ```no_run
//! use asl_durable::Client;
//! use asl_server::{DEFAULT_ADDRESS, Server};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let server = Server::new(Client::open("app.db").await?);
//! server.bind(DEFAULT_ADDRESS).await?.serve(std::future::pending()).await?;
//! # Ok(()) }
//! ```

mod access;
mod api;
mod app;
mod error;
mod express;
mod listener;
mod random;
mod refusal;
mod server;
mod viewer;

pub use error::Error;
pub use listener::{DEFAULT_ADDRESS, Listener};
pub use server::Server;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/server.md")]
struct Manual;
