//! The host that runs an execution in this process, on tokio.

mod children;
mod host;
mod running;

pub(crate) use host::transfer;
pub(crate) use running::{Running, Spawned};
