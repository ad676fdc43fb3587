//! Puts what has arrived into transactions, and works out the replies.
//!
//! All of it shares one transaction if it can. If that fails, each request and each execution gets
//! one of its own, so that only those at fault suffer.

use std::collections::{BTreeMap, HashMap};

use tokio::sync::oneshot;

use super::scheduler::{Caller, Change, Commit, Due, Rollback, Scheduler};
use super::tables::Key;
use crate::Error;
use crate::engine::{Ending, Id, TaskResult};

/// How long to wait before trying again what could not be written, in milliseconds.
const RETRY_MILLIS: i64 = 1000;

/// After this many executions have failed again, the others wait for the next retry.
const FAILURES_PER_RETRY: usize = 16;

pub(super) type Reply<T> = oneshot::Sender<Result<T, Error>>;

pub(super) type Read = Box<dyn FnOnce(&Scheduler) + Send>;

pub(super) struct Dispatcher {
    pub scheduler: Scheduler,
    pub results: Vec<(Key, Id, TaskResult)>,
    pub changes: Vec<(Change, Reply<()>)>,
    pub reads: Vec<Read>,
    pub new_waiters: Vec<(String, Caller, Reply<Ending>)>,
    waiters: HashMap<String, Vec<Reply<Ending>>>,
    replies: Vec<Box<dyn FnOnce() + Send>>,
    /// Until this time only a caller's change is worth a transaction, since none could be begun.
    unavailable_until: Option<i64>,
    /// When to try the stalled executions again, and the last that was tried.
    next_retry: (i64, Key),
}

impl Dispatcher {
    pub fn new(scheduler: Scheduler) -> Self {
        Self {
            scheduler,
            results: Vec::new(),
            changes: Vec::new(),
            reads: Vec::new(),
            new_waiters: Vec::new(),
            waiters: HashMap::new(),
            replies: Vec::new(),
            unavailable_until: None,
            next_retry: (0, 0),
        }
    }

    /// When there is next something to do.
    pub fn next_due(&self) -> Option<i64> {
        let retry = (!self.scheduler.stalled.is_empty()).then_some(self.next_retry.0);
        let work = retry.into_iter().chain(self.scheduler.next_due()).min();
        self.unavailable_until.or(work)
    }

    /// Handles all that has arrived or is due. It blocks.
    pub fn dispatch(&mut self, now: i64) -> Vec<Commit> {
        self.scheduler.now = now;
        if !self.changes.is_empty() || self.unavailable_until.is_none_or(|time| time <= now) {
            self.unavailable_until = None;
            if let Err(error) = self.write(now) {
                self.unavailable_until = Some(now + RETRY_MILLIS);
                for (_, caller) in std::mem::take(&mut self.changes) {
                    self.reply(vec![caller], Err(error.clone()));
                }
                for (_, waiters) in std::mem::take(&mut self.waiters) {
                    self.reply(waiters, Err(error.clone()));
                }
            }
        }
        let commits = self.scheduler.take_commits();
        self.read(&commits);
        commits
    }

    pub fn send_replies(&mut self) {
        self.replies.drain(..).for_each(|reply| reply());
    }

    /// An error is one of the store as a whole, and leaves what was not done for the next time.
    fn write(&mut self, now: i64) -> Result<(), Error> {
        if self.scheduler.stalled.is_empty() {
            self.next_retry.0 = now + RETRY_MILLIS;
        }
        for (key, id, result) in std::mem::take(&mut self.results) {
            match self.scheduler.stalled.get_mut(&key) {
                Some(stalled) => stalled.results.push((id, result)),
                None => self.results.push((key, id, result)),
            }
        }
        if !self.results.is_empty() || !self.changes.is_empty() || self.scheduler.has_work()? {
            match self.write_together() {
                Ok(()) => {}
                Err(Rollback::NotBegun(error)) => return Err(error),
                Err(Rollback::Failed(_)) => self.write_separately()?,
            }
        }
        if self.next_retry.0 <= now && !self.scheduler.stalled.is_empty() {
            self.next_retry.0 = now + RETRY_MILLIS;
            self.retry_stalled()?;
        }
        Ok(())
    }

    fn write_together(&mut self) -> Result<(), Rollback> {
        let verdicts = self.scheduler.transact(|scheduler| {
            scheduler.wake_all(Due::Inbox)?;
            for (key, id, result) in &self.results {
                scheduler.record_result(*key, id, result)?;
            }
            let changes = self.changes.iter();
            let verdicts = changes.map(|(change, _)| scheduler.change(change));
            let verdicts = verdicts.collect::<Result<Vec<_>, _>>()?;
            scheduler.wake_all(Due::InMemory)?;
            scheduler.wake_all(Due::InFile)?;
            scheduler.sweep()?;
            Ok(verdicts)
        })?;
        self.results.clear();
        for ((_, caller), verdict) in std::mem::take(&mut self.changes).into_iter().zip(verdicts) {
            self.reply(vec![caller], verdict);
        }
        Ok(())
    }

    /// Makes room first. Then finished work comes before callers' changes, which they can repeat.
    fn write_separately(&mut self) -> Result<(), Error> {
        self.scheduler.make_room();
        let mut work: BTreeMap<Key, Vec<_>> = BTreeMap::new();
        for due in [Due::Inbox, Due::InMemory, Due::InFile] {
            let keys = self.scheduler.transact(|scheduler| scheduler.due(due));
            work.extend(keys?.into_iter().map(|key| (key, Vec::new())));
        }
        for (key, id, result) in self.results.drain(..) {
            work.entry(key).or_default().push((id, result));
        }
        let mut is_available = Ok(());
        for (key, results) in work {
            match &is_available {
                Ok(()) => is_available = self.advance(key, results).map(drop),
                Err(error) => self.scheduler.stall(key, results, error.clone()),
            }
        }
        for (change, caller) in std::mem::take(&mut self.changes) {
            let verdict = is_available.clone().and_then(|()| {
                let verdict = self.scheduler.transact(|it| it.change(&change));
                if let Err(Rollback::NotBegun(error)) = &verdict {
                    is_available = Err(error.clone());
                }
                verdict?
            });
            self.reply(vec![caller], verdict);
        }
        is_available
    }

    /// Goes round the stalled executions, from where it last left off.
    fn retry_stalled(&mut self) -> Result<(), Error> {
        self.scheduler.make_room();
        let (stalled, last) = (&self.scheduler.stalled, self.next_retry.1);
        let turns = stalled.range(last + 1..).chain(stalled.range(..=last));
        let mut failures = 0;
        for key in turns.map(|(&key, _)| key).collect::<Vec<_>>() {
            if failures == FAILURES_PER_RETRY {
                break;
            }
            if let Some(stalled) = self.scheduler.stalled.get_mut(&key) {
                self.next_retry.1 = key;
                let results = std::mem::take(&mut stalled.results);
                if self.advance(key, results)? {
                    self.scheduler.unstall(key);
                } else {
                    failures += 1;
                }
            }
        }
        Ok(())
    }

    /// Gives one execution a transaction, and says whether that committed. If not, it is stalled.
    fn advance(&mut self, key: Key, results: Vec<(Id, TaskResult)>) -> Result<bool, Error> {
        let outcome = self.scheduler.transact(|scheduler| {
            for (id, result) in &results {
                scheduler.record_result(key, id, result)?;
            }
            scheduler.wake(key)
        });
        let Err(rollback) = outcome else {
            return Ok(true);
        };
        self.scheduler.stall(key, results, rollback.clone().into());
        match rollback {
            Rollback::NotBegun(error) => Err(error),
            Rollback::Failed(_) => Ok(false),
        }
    }

    /// Serves those who only read, which works even while nothing can be written.
    fn read(&mut self, commits: &[Commit]) {
        for (_, id, ending) in commits.iter().flat_map(|commit| &commit.ended) {
            if let Some(waiters) = self.waiters.remove(id) {
                self.reply(waiters, Ok(ending.clone()));
            }
        }
        let mut asked = Vec::new();
        if self.scheduler.take_unreported_change() {
            asked.extend(self.waiters.drain().map(|(id, all)| (id, all, false)));
        }
        asked.extend(
            self.new_waiters
                .drain(..)
                .map(|(id, caller, one)| (id, vec![one], caller == Caller::Store)),
        );
        if asked.is_empty() && self.reads.is_empty() {
            return;
        }
        // If this fails, so do the reads, each for its own caller.
        _ = self.scheduler.tables.begin_reading();
        for (id, mut waiters, examines) in asked {
            if let Some(ending) = self.scheduler.ending(&id, examines).transpose() {
                self.reply(waiters, ending);
                continue;
            }
            waiters.extend(self.waiters.remove(&id).unwrap_or_default());
            waiters.retain(|waiter| !waiter.is_closed());
            if !waiters.is_empty() {
                self.waiters.insert(id, waiters);
            }
        }
        self.reads.drain(..).for_each(|read| read(&self.scheduler));
        self.scheduler.tables.roll_back();
    }

    fn reply<T: Clone + Send + 'static>(
        &mut self,
        callers: Vec<Reply<T>>,
        reply: Result<T, Error>,
    ) {
        self.replies.push(Box::new(move || {
            for caller in callers {
                _ = caller.send(reply.clone());
            }
        }));
    }
}
