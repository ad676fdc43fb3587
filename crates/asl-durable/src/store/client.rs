//! Seeing and steering the executions in a file, without their workflows.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use asl_runtime::__private::engine::attach;
use asl_runtime::{Callbacks, Value};

use super::builder::Options;
use super::link::Link;
use super::scheduler::{Caller, Change, Scheduler};
use super::tables::Tables;
use super::{
    Count, Description, Filter, HistoryEvent, HistoryFilter, Page, Started, StoredDefinition,
    Unserved,
};
use crate::engine::{Failure, Pin, Version};
use crate::{Error, ExecutionStatus};

/// Sees and steers the executions in a store's file, whether or not any process serves them.
///
/// It needs no workflow, and runs no handler. Executions are named by their
/// [`id`](Description::id). It is cheap to clone.
///
/// ```no_run
/// use asl_durable::{Client, ExecutionStatus, Filter};
///
/// # #[tokio::main] async fn main() -> Result<(), asl_durable::Error> {
/// let client = Client::open("app.db").await?;
/// let failed = Filter::default().status(ExecutionStatus::Failed).workflow("order");
/// for execution in client.list(failed).await?.executions {
///     client.redrive(&execution.id).await?;
/// }
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Client(pub(super) Arc<Link>);

impl Client {
    /// Opens the store at `path`, which must exist.
    ///
    /// A file of format 1 is read as it is, and migrated by the first change. While a process of an
    /// earlier release serves it, changes are refused.
    pub async fn open(path: impl Into<PathBuf>) -> Result<Self, Error> {
        Self::open_existing(path.into(), false).await
    }

    /// Like [`open`](Self::open), but it never takes the write lock, and each change gives
    /// [`Error::ReadOnly`].
    pub async fn open_read_only(path: impl Into<PathBuf>) -> Result<Self, Error> {
        Self::open_existing(path.into(), true).await
    }

    async fn open_existing(path: PathBuf, is_read_only: bool) -> Result<Self, Error> {
        let opening =
            tokio::task::spawn_blocking(move || Tables::open_existing(&path, is_read_only));
        let (tables, locks) = opening.await.map_err(|_| Error::Closed)??;
        let scheduler = Scheduler::new(tables, locks, Arc::default(), Options::default());
        Link::spawn(scheduler, is_read_only, Vec::new(), |_| {}).map(Self)
    }

    /// Whether it was opened with [`open_read_only`](Self::open_read_only).
    pub fn is_read_only(&self) -> bool {
        self.0.is_read_only
    }

    /// Every definition that the store has seen: by workflow, and then the newest first.
    pub async fn definitions(&self) -> Result<Vec<StoredDefinition>, Error> {
        self.0.read(Scheduler::definitions).await
    }

    /// The definition of `workflow` with this fingerprint, if the store has seen it.
    pub async fn definition(
        &self,
        workflow: &str,
        fingerprint: &str,
    ) -> Result<Option<StoredDefinition>, Error> {
        let version = Version {
            name: workflow.to_owned(),
            fingerprint: fingerprint.to_owned(),
        };
        self.0.read(move |it| it.definition(&version)).await
    }

    /// How many executions there are of each definition and status, where there are any.
    pub async fn counts(&self) -> Result<Vec<Count>, Error> {
        self.0.read(Scheduler::counts).await
    }

    /// The running executions that no process serves.
    pub async fn unserved(&self) -> Result<Vec<Unserved>, Error> {
        self.0.read(Scheduler::unserved).await
    }

    /// Those of [`definitions`](Self::definitions) that belong to `workflow`.
    #[doc(hidden)]
    pub async fn definitions_of(&self, workflow: &str) -> Result<Vec<StoredDefinition>, Error> {
        let workflow = workflow.to_owned();
        self.0.read(move |it| it.definitions_of(&workflow)).await
    }

    /// What an execution's own row says, which costs the same however much it has running.
    #[doc(hidden)]
    pub async fn summary(&self, id: &str, has_payloads: bool) -> Result<Description, Error> {
        let id = id.to_owned();
        let read = move |it: &Scheduler| {
            let mut found = it
                .tables
                .summaries(&[it.tables.require(&id)?.key], has_payloads)?;
            Ok(found.pop().ok_or(Error::NotFound(id))?.1)
        };
        self.0.read(read).await
    }

    /// The pins of the executions with `status`, and how many have each.
    #[doc(hidden)]
    pub async fn pins(&self, status: ExecutionStatus) -> Result<Vec<(Pin, u64)>, Error> {
        self.0.read(move |it| it.pins(status)).await
    }

    /// A page of the executions that `filter` lets through, the one that was started last first.
    pub async fn list(&self, filter: Filter) -> Result<Page, Error> {
        self.0.read(move |it| it.list_newest_first(&filter)).await
    }

    /// How an execution stands, where it is and what it waits for.
    pub async fn describe(&self, id: &str) -> Result<Description, Error> {
        let id = id.to_owned();
        self.0.read(move |it| it.describe(&id)).await
    }

    /// A page of an execution's history.
    pub async fn history(
        &self,
        id: &str,
        filter: HistoryFilter,
    ) -> Result<Vec<HistoryEvent>, Error> {
        let id = id.to_owned();
        self.0.read(move |it| filter.read(&it.tables, &id)).await
    }

    /// Starts an execution of the [current](StoredDefinition::is_current) definition of `workflow`,
    /// with `null` as its `Data`. It is on disk when this returns, and runs once a process serves it.
    ///
    /// If its name is taken by one with the same input, this gives that one, running or not. If
    /// they differ, the error is [`Error::AlreadyExists`].
    pub async fn start(&self, workflow: &str, name: &str, input: Value) -> Result<Started, Error> {
        let (workflow, name) = (workflow.to_owned(), name.to_owned());
        let start = move |it: &mut Scheduler| it.start_by_name(&workflow, &name, &input);
        self.0.transact(start).await
    }

    /// Waits for an execution to end, even while nothing serves it. If it does not succeed, the
    /// error is [`Error::Execution`]. After any other error it may still be running.
    pub async fn result(&self, id: &str) -> Result<Value, Error> {
        Ok(self.0.ending(id, Caller::Client).await??)
    }

    /// Stops an execution, unless it has ended, with its handlers and the children that it waits
    /// for. If another process runs it, that does so within about 0.1 s.
    pub async fn stop(
        &self,
        id: &str,
        error: Option<String>,
        cause: Option<String>,
    ) -> Result<(), Error> {
        let stop = Change::Stop(id.to_owned(), Failure::new(error, cause));
        self.0.change(stop).await
    }

    /// Like [`Handle::redrive`](crate::Handle::redrive). The execution goes on once a process
    /// serves it.
    pub async fn redrive(&self, id: &str) -> Result<(), Error> {
        let redrive = Change::Redrive(id.to_owned(), Caller::Client);
        self.0.change(redrive).await
    }

    /// Answers task tokens, for as long as a clone of this client lives. An answer is kept until a
    /// process serves its execution.
    pub fn callbacks(&self) -> Callbacks {
        let callbacks = Callbacks::new();
        attach(&callbacks, Arc::downgrade(&self.0.client_sink));
        callbacks
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Client")
            .field("read_only", &self.0.is_read_only)
            .field("closed", &self.0.sender.is_closed())
            .finish()
    }
}
