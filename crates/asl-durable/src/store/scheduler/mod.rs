//! Transactions: completions are fed to the deciders, and what those decide is stored.
//!
//! This is synchronous. Nothing that it decides is acted on until it has committed.

mod activities;
mod answers;
mod changes;
mod decisions;
mod definitions;
mod delivery;
mod queries;
mod repair;
mod reports;
mod retention;
mod stops;
mod waking;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use asl_runtime::Value;

pub(super) use self::answers::Answered;
pub(super) use self::changes::{Caller, Change, Verdict};
pub(super) use self::waking::Due;

use super::activities::Polls;
use super::builder::Options;
use super::catalog::Unserved;
use super::crashes::Takeover;
use super::live::Live;
use super::locks::{Lock, Locks};
use super::measurements::Measurement;
use super::replica::Replicas;
use super::spans::Step;
use super::tables::{Key, Tables, root_of};
use crate::Error;
use crate::engine::{
    Completion, DecisionBatch, Ending, Id, Pin, Registry, Served, TaskRequest, TaskResult,
};

/// The most executions that one transaction wakes from the file, or deletes.
const BATCH: usize = 512;

pub(super) struct Scheduler {
    pub tables: Tables,
    pub registry: Arc<Registry>,
    pub options: Options,
    /// The time of the transactions to come.
    pub now: i64,
    /// Whether to leave parked executions alone, since the store is being shut down.
    pub is_draining: bool,
    /// Executions whose progress could not be written. They get transactions of their own.
    pub stalled: BTreeMap<Key, Stalled>,
    /// What earlier holders of its locks left behind, until the actor takes it.
    pub takeovers: Vec<Takeover>,

    pub polls: Arc<Polls>,

    /// The `worker_activities` of the runs that begin here, where there are any.
    worker_activities: HashMap<Pin, Value>,
    locks: Locks,
    /// The locks that tell others which bound children this process runs. They are dropped first.
    child_locks: Vec<Lock>,
    /// The served definitions, each with its lock if this process runs it.
    roots: HashMap<String, Option<Lock>>,
    /// What SQLite last said, which changes when another process commits.
    data_version: Option<i64>,
    live: HashMap<Key, Live>,
    replicas: Replicas,
    moves: repair::Moves,
    /// Those in memory that wait to be parked. They do not count as active.
    lingering: HashSet<Key>,
    /// When those in memory need attention. Ties go to the alarm that was set first.
    alarms: BTreeMap<(i64, u64), Key>,
    alarms_set: u64,
    /// Those that the file may show as in memory, but that are not.
    to_reload: BTreeSet<Key>,
    /// Those with entries in the inbox, and the number of the first.
    unread: HashMap<Key, i64>,
    /// No parked execution wakes before this.
    next_wake: Option<i64>,
    next_sweep: i64,
    /// When next to count the running executions, for metrics.
    next_count: i64,
    commits: Vec<Commit>,
    /// Whether an execution may have ended or got stuck without a [`Commit`] saying so.
    has_unreported_change: bool,
    transaction: Transaction,
}

/// What is known of the transaction that is under way.
#[derive(Default)]
struct Transaction {
    commit: Commit,
    /// The executions that it has changed in memory.
    touched: BTreeSet<Key>,
    /// Those whose alarm rang with no timer due.
    idle: HashSet<Key>,
    /// Completions that executions have caused for each other.
    queue: VecDeque<(Key, Completion)>,
}

/// What to do once a transaction has committed.
#[derive(Default)]
pub(super) struct Commit {
    /// Tasks that were cancelled, or whose results are stored.
    pub closed_tasks: Vec<(Key, Id)>,
    pub scheduled: Vec<(Key, Id, Box<TaskRequest>)>,
    /// For observers.
    pub batches: Vec<(Served, DecisionBatch)>,
    /// Executions, with their ids.
    pub ended: Vec<(Key, String, Ending)>,
    /// For spans.
    pub steps: Vec<(Key, Step)>,
    pub measurements: Vec<Measurement>,
}

/// Why a transaction changed nothing.
#[derive(Clone)]
pub(super) enum Rollback {
    /// The store as a whole cannot be written.
    NotBegun(Error),
    /// Something in it could not be done.
    Failed(Error),
}

pub(super) struct Stalled {
    /// Its tasks' results, which are only in memory.
    pub results: Vec<(Id, TaskResult)>,
    error: Error,
    /// It, and those that wait for it.
    held_up: Vec<Key>,
}

impl Scheduler {
    pub fn new(tables: Tables, locks: Locks, registry: Arc<Registry>, options: Options) -> Self {
        Self {
            roots: registry
                .served()
                .map(|served| (root_of(&served.pin().root), None))
                .collect(),
            tables,
            registry,
            options,
            now: 0,
            is_draining: false,
            stalled: BTreeMap::new(),
            takeovers: Vec::new(),
            polls: Arc::default(),
            worker_activities: HashMap::new(),
            locks,
            child_locks: Vec::new(),
            data_version: None,
            live: HashMap::new(),
            replicas: Replicas::default(),
            moves: repair::Moves::default(),
            lingering: HashSet::new(),
            alarms: BTreeMap::new(),
            alarms_set: 0,
            to_reload: BTreeSet::new(),
            unread: HashMap::new(),
            next_wake: None,
            next_sweep: 0,
            next_count: 0,
            commits: Vec::new(),
            has_unreported_change: false,
            transaction: Transaction::default(),
        }
    }

    /// Takes the locks that are free and records the definitions, and gives what nothing serves.
    /// A store must open on a full disk too, so errors are only logged.
    pub fn open(&mut self, now: i64) -> Vec<Unserved> {
        self.now = now;
        let recorded = (self.record_definitions())
            .and_then(|()| self.record_activities())
            .and_then(|()| self.record_children())
            .and_then(|()| self.notice_other_processes());
        let unserved = self.unserved();
        for error in [recorded.as_ref().err(), unserved.as_ref().err()]
            .into_iter()
            .flatten()
        {
            tracing::warn!(target: "asl_durable", "cannot bring the store's definitions up to date: {error}");
        }
        unserved.unwrap_or_default()
    }

    /// Runs `work` and commits. After an error nothing has changed in the file, and the executions
    /// that it touched will be loaded from there again.
    pub fn transact<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Rollback> {
        let begun = (self.migrate())
            .and_then(|()| self.tables.begin())
            .and_then(|()| self.notice_other_processes());
        let outcome = begun.map_err(Rollback::NotBegun).and_then(|()| {
            // A decider runs the user's code where it checks a callback's output against its type.
            let panicked = |_| {
                Err(Error::engine(io::Error::other(
                    "a workflow's decider panicked",
                )))
            };
            let value = catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(panicked);
            let value = value.map_err(Rollback::Failed)?;
            let committed = self.settle().and_then(|()| self.commit());
            committed.map(|()| value).map_err(Rollback::Failed)
        });
        let Transaction {
            commit, touched, ..
        } = std::mem::take(&mut self.transaction);
        if outcome.is_ok() {
            self.forget_closed_tasks(&commit);
            self.commits.push(commit);
            return outcome;
        }
        self.tables.roll_back();
        self.tables.trim_log();
        for key in touched {
            self.unload(key);
            self.to_reload.insert(key);
        }
        self.replicas.clear();
        self.data_version = None;
        outcome
    }

    fn commit(&mut self) -> Result<(), Error> {
        let began = Instant::now();
        self.tables.commit()?;
        self.measure(Measurement::Commit(began.elapsed()));
        Ok(())
    }

    pub fn take_commits(&mut self) -> Vec<Commit> {
        std::mem::take(&mut self.commits)
    }

    pub fn take_unreported_change(&mut self) -> bool {
        std::mem::take(&mut self.has_unreported_change)
    }

    /// Keeps an execution out of shared transactions, after its own has failed with `error`.
    pub fn stall(&mut self, key: Key, mut results: Vec<(Id, TaskResult)>, error: Error) {
        if let Some(earlier) = self.stalled.remove(&key) {
            results.splice(..0, earlier.results);
        }
        let id = self.tables.head(key).ok().flatten().map(|head| head.id);
        let id = id.unwrap_or_else(|| format!("in row {key}"));
        let stalled = Stalled {
            results,
            error: error.context(format!(
                "cannot record the progress of the execution `{id}`"
            )),
            held_up: self
                .tables
                .with_ancestors(key)
                .unwrap_or_else(|_| vec![key]),
        };
        self.unload(key);
        self.stalled.insert(key, stalled);
        self.has_unreported_change = true;
    }

    /// Lets an execution share transactions again, once its results are stored or it has ended.
    pub fn unstall(&mut self, key: Key) {
        if self.stalled.remove(&key).is_some() {
            // Its time to wake was passed over meanwhile.
            self.expect_wake(0);
        }
    }

    /// A client leaves a file of format 1 as it is, until it has something to change.
    fn migrate(&mut self) -> Result<(), Error> {
        if self.tables.is_format_1() {
            self.tables.follow_format()?;
        }
        if !self.tables.is_format_1() {
            return Ok(());
        }
        if self.locks.is_any_held()? {
            return Err(Error::Refused(
                "the store has format 1 and a process of an earlier release serves it, so this \
                 release can only read it; upgrade or stop that process first"
                    .into(),
            ));
        }
        self.tables.migrate()
    }

    fn serves(&self, root: &str) -> bool {
        self.roots.contains_key(root)
    }

    /// Whether this process runs the executions of `root`.
    fn owns(&self, root: &str) -> bool {
        self.roots.get(root).is_some_and(Option::is_some)
    }

    /// Takes over from processes that are gone, and looks at what others have written.
    fn notice_other_processes(&mut self) -> Result<(), Error> {
        self.replicas.drop_unused(self.now);
        for (root, lock) in &mut self.roots {
            if lock.is_none()
                && !self.is_draining
                && let Some(taken) = self.locks.try_take(root)?
            {
                let abandoned = self.tables.abandoned(root)?;
                let children = definitions::child_locks(&self.registry, root);
                let children = children.iter().map(|name| self.locks.take(name));
                (self.child_locks).extend(children.collect::<Result<Vec<_>, _>>()?);
                self.to_reload.extend(&abandoned);
                self.takeovers.push(Takeover::read(
                    root,
                    self.locks.calls_folder(root),
                    abandoned,
                ));
                *lock = Some(taken);
                self.data_version = None;
            }
        }
        let version = self.tables.data_version()?;
        if self.data_version == version {
            return Ok(());
        }
        self.tables.follow_format()?;
        self.has_unreported_change = true;
        if self.roots.values().any(Option::is_some) {
            self.notice_moves()?;
            self.expect_wake(0);
            let inboxes = self.tables.unread_inboxes()?.into_iter();
            self.unread = inboxes
                .filter_map(|(key, root, first)| self.owns(&root).then_some((key, first)))
                .collect();
        }
        self.data_version = version;
        Ok(())
    }

    /// A redrive uses the same ids again, so the result of a cancelled task must not be kept.
    fn forget_closed_tasks(&mut self, commit: &Commit) {
        for (key, ..) in &commit.ended {
            self.unstall(*key);
        }
        for (key, id) in &commit.closed_tasks {
            if let Some(stalled) = self.stalled.get_mut(key) {
                stalled.results.retain(|(other, _)| other != id);
            }
        }
    }
}

impl From<Rollback> for Error {
    fn from(rollback: Rollback) -> Self {
        let (Rollback::NotBegun(error) | Rollback::Failed(error)) = rollback;
        error
    }
}
