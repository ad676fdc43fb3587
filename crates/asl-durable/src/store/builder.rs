//! The options of a store.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use asl_runtime::{HandledBy, Observer, Workflow};
use serde::de::DeserializeOwned;

use super::Store;
use super::clock::{Clock, millis};
use super::link::Link;
use super::scheduler::Scheduler;
use super::tables::Tables;
use crate::Error;
use crate::engine::{ErasedWorkflow, Policy, Registry, Revision, Size};

/// Sets a [`Store`]'s workflows and options.
#[must_use]
pub struct Builder {
    path: PathBuf,
    registry: Registry,
    max_bytes: Option<u64>,
    options: Options,
}

pub(super) struct Options {
    /// For new executions.
    pub policy: Policy,
    /// In milliseconds.
    pub retention: Option<i64>,
    pub kept_events: u64,
    pub active: usize,
    pub crash_limit: u32,
    pub observers: Vec<Arc<dyn Observer>>,
    pub start_time: Option<SystemTime>,
    pub always_reloads: bool,
    pub is_left_to_workers: Option<Box<ActivityFilter>>,
}

type ActivityFilter = dyn Fn(&str) -> bool + Send + Sync;

impl Default for Options {
    fn default() -> Self {
        Self {
            policy: Policy {
                continue_at: Size {
                    entries: 48,
                    bytes: 1 << 20,
                },
                fail_at: Size {
                    entries: 4_000_000,
                    bytes: usize::MAX,
                },
                open: usize::MAX,
                chunk_items: 4096,
                chunk_bytes: 4 << 20,
                groups: None,
                keeps_history: true,
                revision: Revision::LATEST,
            },
            retention: None,
            kept_events: 100_000,
            active: 10_000,
            crash_limit: 3,
            observers: Vec::new(),
            start_time: None,
            always_reloads: false,
            is_left_to_workers: None,
        }
    }
}

impl Builder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self {
            path,
            registry: Registry::default(),
            max_bytes: None,
            options: Options::default(),
        }
    }

    /// Runs the executions of `workflow`, and of the workflows that it is bound to.
    ///
    /// An execution is pinned to the definition that it started with. After changing one, name
    /// the old in an `earlier` line of its module until its executions have ended.
    pub fn serve<M, H>(self, workflow: &Workflow<M, H>) -> Self
    where
        M: HandledBy<H, Data: DeserializeOwned>,
        H: Send + Sync + 'static,
    {
        self.serve_erased(ErasedWorkflow::with_text(workflow))
    }

    #[doc(hidden)]
    pub fn serve_erased(mut self, workflow: ErasedWorkflow) -> Self {
        self.registry.insert(workflow);
        self
    }

    /// Leaves the activities whose names `is_left` accepts to workers outside this process, which poll
    /// for their tasks through `asl-server`. Their handlers are not called.
    ///
    /// An execution keeps the choice that it began with, until it is redriven.
    pub fn leave_to_workers(
        mut self,
        is_left: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.options.is_left_to_workers = Some(Box::new(is_left));
        self
    }

    /// Deletes each execution this long after it has ended, which frees its name. By default they
    /// are kept.
    pub fn retention(mut self, retention: Duration) -> Self {
        self.options.retention = Some(millis(retention));
        self
    }

    /// How many of an execution's latest history events are kept. The default is 100,000.
    pub fn kept_events(mut self, events: u64) -> Self {
        self.options.kept_events = events;
        self
    }

    /// The most that may happen within one top-level state of an execution that is started from now
    /// on, before it fails with `States.Runtime`. A task, timer or child counts as two entries. The
    /// default is 4,000,000.
    pub fn journal_entries(mut self, entries: usize) -> Self {
        let policy = &mut self.options.policy;
        policy.fail_at.entries = entries.saturating_add(policy.continue_at.entries);
        self
    }

    /// How many executions may be in memory before others, new or due, wait their turn. Parked ones
    /// do not count. The default is 10,000.
    pub fn active_executions(mut self, executions: usize) -> Self {
        self.options.active = executions.max(1);
        self
    }

    /// How often a handler may abort the process before its Task fails with `Rust.Crashed`. The
    /// default is 3, and the least is 2. Kills from outside do not count. This works only on Unix.
    pub fn crash_limit(mut self, crashes: u32) -> Self {
        self.options.crash_limit = crashes;
        self
    }

    /// Keeps the file and its write-ahead log within this size, where the store behaves as on a full
    /// disk. They can pass it by the size of one commit, while that is being written.
    pub fn max_bytes(mut self, bytes: u64) -> Self {
        self.max_bytes = Some(bytes);
        self
    }

    /// Adds an observer of every execution that this store runs, whatever its workflow.
    pub fn observer(mut self, observer: impl Observer) -> Self {
        self.options.observers.push(Arc::new(observer));
        self
    }

    /// Sets the store's clock, which then runs on with tokio's alone. It is meant for tests.
    pub fn start_time(mut self, time: SystemTime) -> Self {
        self.options.start_time = Some(time);
        self
    }

    /// Drops each execution after every completion, and replays it from the file.
    #[doc(hidden)]
    pub fn always_reload(mut self, always: bool) -> Self {
        self.options.always_reloads = always;
        self
    }

    /// Opens the file, making it if need be, and carries on with the executions in it. A file of
    /// an earlier format is migrated.
    pub async fn open(self) -> Result<Store, Error> {
        let registry = Arc::new(self.registry);
        let (served, now) = (registry.clone(), Clock::new(self.options.start_time).now());
        let opening = tokio::task::spawn_blocking(move || {
            let (tables, locks) = Tables::open(&self.path, self.max_bytes)?;
            let mut scheduler = Scheduler::new(tables, locks, served, self.options);
            let unserved = scheduler.open(now);
            Ok::<_, Error>((scheduler, unserved))
        });
        let (scheduler, unserved) = opening.await.map_err(|_| Error::Closed)??;
        for unserved in &unserved {
            tracing::warn!(target: "asl_durable", "{unserved}");
        }
        // A handler that is run again may answer its token at once, so callbacks come first.
        let attach = |link: &Arc<Link>| registry.attach(&(Arc::downgrade(link) as _));
        Link::spawn(scheduler, false, unserved, attach).map(Store)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Builder")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}
