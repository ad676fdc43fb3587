//! The engine that keeps executions in one SQLite file.

mod activities;
mod actor;
mod builder;
mod catalog;
mod client;
mod clock;
mod crashes;
mod description;
mod dispatcher;
mod filter;
mod forms;
mod handle;
mod history;
mod link;
mod live;
mod locks;
mod measurements;
mod progress;
mod redrive_tokens;
mod repair;
mod replica;
mod scheduler;
mod spans;
mod tables;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use asl_runtime::{HandledBy, Value, Workflow};

pub use activities::{Activity, ActivityTask};
pub use builder::Builder;
pub use catalog::{Count, StoredDefinition, Unserved};
pub use client::Client;
pub use description::{ActiveState, AttemptError, Description, Page, PendingToken, Started};
pub use filter::Filter;
pub use handle::Handle;
pub use history::{HistoryEvent, HistoryFilter};
pub use repair::{Move, Moved};

use self::actor::Message;
use self::link::Link;
use self::scheduler::Change;
use crate::engine::execution_id;
use crate::{Error, Launch};

/// Durable executions in one SQLite file, run on the tokio runtime that opened it.
///
/// It is cheap to clone. Dropping the last clone and [`Handle`] is as safe as a crash: handlers are
/// cut short, and run again when the file is next opened. [`shutdown`](Self::shutdown) lets them
/// finish.
#[derive(Clone)]
pub struct Store(Arc<Link>);

impl Store {
    /// Begins a store in the file at `path`, which must be on a local disk.
    pub fn builder(path: impl Into<PathBuf>) -> Builder {
        Builder::new(path.into())
    }

    /// Starts an execution, which is on disk when this returns.
    ///
    /// If its name is taken by one with the same input, data and context, this gives that one,
    /// running or not. If they differ, the error is [`Error::AlreadyExists`].
    pub async fn start<O>(&self, launch: Launch<O>) -> Result<Handle<O>, Error> {
        let record = Box::new(launch.into_record(self.0.policy)?);
        let handle = Handle::new(self, record.id.clone());
        self.0.change(Change::Start(record)).await?;
        Ok(handle)
    }

    /// The execution of `workflow` with this name. If there is none, the handle's methods say so.
    pub fn handle<M: HandledBy<H>, H>(
        &self,
        _workflow: &Workflow<M, H>,
        name: &str,
    ) -> Handle<M::Output> {
        Handle::new(self, execution_id(M::definition().name, name))
    }

    /// The execution with this [`id`](Description::id), whatever its workflow.
    pub fn handle_by_id(&self, id: impl Into<String>) -> Handle<Value> {
        Handle::new(self, id.into())
    }

    /// The executions that `filter` lets through, in the order of their ids. One that is
    /// damaged is among them, with its [`fault`](Description::fault).
    pub async fn list(&self, filter: Filter) -> Result<Vec<Description>, Error> {
        self.0
            .read(move |scheduler| scheduler.list_by_id(&filter))
            .await
    }

    /// A client that shares this store's connection, and keeps it open as a [`Handle`] does.
    pub fn client(&self) -> Client {
        Client(self.0.clone())
    }

    /// The running executions that no process served when this store was opened. Each entry was
    /// also logged through `tracing` as a warning.
    pub fn unserved(&self) -> &[Unserved] {
        &self.0.unserved
    }

    /// Calls no more handlers, gives those that are running up to `grace` to finish, records their
    /// results, and closes the file. From then on every method gives [`Error::Closed`].
    pub async fn shutdown(&self, grace: Duration) {
        // The only error is that it is closed already.
        _ = self.0.ask(|reply| Message::Shutdown(grace, reply)).await;
    }
}

crate::__impl_engine!(Store, Handle);

impl fmt::Debug for Store {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Store")
            .field("closed", &self.0.sender.is_closed())
            .finish()
    }
}
