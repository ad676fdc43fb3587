//! The engine that keeps executions in one SQLite file.

mod actor;
mod builder;
mod clock;
mod description;
mod dispatcher;
mod handle;
mod live;
mod locks;
mod replica;
mod scheduler;
mod tables;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use asl_runtime::{CallbackError, HandledBy, Value, Workflow};
use tokio::sync::{mpsc, oneshot};

pub use builder::Builder;
pub use description::{Description, Filter};
pub use handle::Handle;

use self::actor::Message;
use self::dispatcher::Reply;
use self::scheduler::{Change, Scheduler};
use crate::engine::{Answer, BoxFuture, Completion, Policy, Registry, TokenSink, execution_id};
use crate::{Error, Launch};

/// Durable executions in one SQLite file, run on the tokio runtime that opened it.
///
/// It is cheap to clone. Dropping the last clone and [`Handle`] is as safe as a crash: handlers are
/// cut short, and run again when the file is next opened. [`shutdown`](Self::shutdown) lets them
/// finish.
#[derive(Clone)]
pub struct Store(Arc<Client>);

struct Client {
    sender: mpsc::Sender<Message>,
    policy: Policy,
}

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
        self.0.read(move |scheduler| scheduler.list(&filter)).await
    }

    /// Calls no more handlers, gives those that are running up to `grace` to finish, records their
    /// results, and closes the file. From then on every method gives [`Error::Closed`].
    pub async fn shutdown(&self, grace: Duration) {
        // The only error is that it is closed already.
        _ = self.0.ask(|reply| Message::Shutdown(grace, reply)).await;
    }

    /// How many rows it has written, and in how many commits, for the benchmark's baseline.
    #[doc(hidden)]
    pub async fn writes(&self) -> Result<(u64, u64), Error> {
        self.0.read(|scheduler| Ok(scheduler.tables.writes)).await
    }

    fn new(sender: mpsc::Sender<Message>, registry: &Registry, policy: Policy) -> Self {
        let client = Arc::new(Client { sender, policy });
        registry.attach(&(Arc::downgrade(&client) as _));
        Self(client)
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

impl Client {
    async fn ask<T>(&self, message: impl FnOnce(Reply<T>) -> Message) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        self.sender
            .send(message(reply))
            .await
            .map_err(|_| Error::Closed)?;
        answer.await.map_err(|_| Error::Closed)?
    }

    async fn change(&self, change: Change) -> Result<(), Error> {
        self.ask(|reply| Message::Change(change, reply)).await
    }

    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Scheduler) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.ask(|reply| Message::Read(Box::new(|scheduler| _ = reply.send(read(scheduler)))))
            .await
    }
}

impl TokenSink for Client {
    fn answer<'a>(
        &'a self,
        token: &'a str,
        answer: Answer,
    ) -> BoxFuture<'a, Result<(), CallbackError>> {
        Box::pin(async move {
            let change = Change::Answer(token.to_owned(), Completion::answer(token, answer));
            self.change(change).await.map_err(|error| match error {
                Error::NotFound(_) => CallbackError::UnknownToken,
                error => CallbackError::Engine(error.into()),
            })
        })
    }
}
