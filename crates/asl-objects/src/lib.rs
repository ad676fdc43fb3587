//! The objects that a Map's `ItemReader` reads and its `ResultWriter` writes. Use them
//! through `asl_runtime::Objects`: the rest is not a stable API.
//!
//! Requests and replies are plain values, since a durable engine records them and may run each on
//! a different worker. Errors are the causes of `States.ItemReaderFailed` and
//! `States.ResultWriterFailed`.

mod common;
mod config;
mod csv;
mod items;
mod json;
mod manifest;
#[cfg(feature = "parquet")]
mod parquet;
mod readers;
mod reading;
mod store;
#[cfg(test)]
mod tests;
mod text;

pub use readers::Readers;
pub use store::{Objects, write};
