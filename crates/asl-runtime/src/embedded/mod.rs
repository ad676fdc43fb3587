//! The host that runs an execution in this process, on tokio.

mod children;
mod host;
mod running;

pub(crate) use host::{Embedded, transfer};
pub(crate) use running::{Running, Spawned};
