//! What callers can ask the store to change, within a transaction.

use asl_runtime::Status;

use super::live::Live;
use super::scheduler::Scheduler;
use super::tables::{Head, root_of};
use crate::Error;
use crate::engine::{Completion, Ending, Failure, Record, Stored, ended, execution_of};

pub(super) enum Change {
    Start(Box<Record>),
    /// An answer or a heartbeat, with its token.
    Answer(String, Completion),
    Stop(String, Failure),
    Redrive(String),
}

/// The outer error fails the transaction. The inner one concerns only the request.
type Verdict = Result<Result<(), Error>, Error>;

impl Scheduler {
    pub fn change(&mut self, change: Change) -> Verdict {
        match change {
            Change::Start(record) => self.start(*record),
            Change::Answer(token, completion) => self.answer(&token, completion),
            Change::Stop(id, reason) => match self.tables.head(&id)? {
                Some(_) => self.stop(id, reason).map(Ok),
                None => Ok(Err(Error::NotFound(id))),
            },
            Change::Redrive(id) => self.redrive(id),
        }
    }

    /// How an execution ended, `None` if it is running, or why it cannot run.
    pub fn ending(&self, id: &str) -> Result<Option<Ending>, Error> {
        let ending = self.tables.ending(id)?;
        if let Some(head) = self
            .tables
            .head(id)?
            .filter(|head| head.is_running && !self.live.contains_key(&head.key))
        {
            self.registry.find(&self.tables.launch(id)?.pin)?;
            if head.is_held && self.owns(&head.root) {
                Live::replay(&self.registry, &self.tables.journal(head.key)?, self.now)?;
            }
        }
        Ok(ending)
    }

    fn start(&mut self, mut record: Record) -> Verdict {
        if let Err(error) = self.registry.find(&record.pin) {
            return Ok(Err(error));
        }
        record.started = Some(self.now);
        let at_once = self.owns(&root_of(&record.pin.root)) && self.room() > 0;
        match self
            .tables
            .insert(&record, None, self.now, at_once.then_some(self.now))?
        {
            Some(key) if at_once => self.begin(key, record, true)?,
            Some(_) => self.expect_wake(self.now),
            None => {
                return Ok(self.tables.launch(&record.id).and_then(|first| {
                    let is_same = (first.input, first.data, first.context)
                        == (record.input, record.data, record.context);
                    is_same.then_some(()).ok_or(Error::AlreadyExists(record.id))
                }));
            }
        }
        Ok(Ok(()))
    }

    /// A token that nothing waits for is [`Error::NotFound`].
    fn answer(&mut self, token: &str, completion: Completion) -> Verdict {
        let id = execution_of(token).unwrap_or_default();
        let unknown = Err(Error::NotFound(id.clone()));
        let Some(Head { key, root, .. }) = self.tables.head(&id)?.filter(|head| head.is_running)
        else {
            return Ok(unknown);
        };
        if !self.owns(&root) {
            return match self.would_take(key, token) {
                Ok(true) => self.tables.post(key, self.now, &completion).map(Ok),
                Ok(false) => Ok(unknown),
                Err(error) => Ok(Err(error)),
            };
        }
        if let Err(error) = self.load(key)? {
            return Ok(Err(error));
        }
        self.fire_timers(key, self.now)?;
        if !self
            .live
            .get(&key)
            .is_some_and(|live| live.decider.awaits(token))
        {
            return Ok(unknown);
        }
        self.feed(key, completion, self.now).map(Ok)
    }

    /// Works out what the process that runs an execution will make of an answer.
    fn would_take(&self, key: i64, token: &str) -> Result<bool, Error> {
        let Some((mut live, None)) =
            Live::replay(&self.registry, &self.tables.journal(key)?, self.now)?
        else {
            return Ok(false);
        };
        let fire_timers = |live: &mut Live, time| {
            for id in live.due_timers(time) {
                live.imagine(Completion::Timer(id), time);
            }
        };
        for (_, time, entry) in self.tables.letters_to(key)? {
            fire_timers(&mut live, time);
            live.imagine(Completion::decode(&entry)?, time);
        }
        fire_timers(&mut live, self.now);
        Ok(live.decider.awaits(token))
    }

    fn stop(&mut self, id: String, reason: Failure) -> Result<(), Error> {
        let mut pending = vec![(id, reason)];
        while let Some((id, reason)) = pending.pop() {
            let Some(head) = self.tables.head(&id)?.filter(|head| head.is_running) else {
                continue;
            };
            if self.pass_on(&head, Completion::Stop(reason.clone()))? {
                continue;
            }
            // No process can run it, and it must still be possible to be rid of it.
            self.tables.restart_journal(head.key, None, None)?;
            self.close(head.key, id, Err(ended(Status::Aborted, reason)))?;
            let children = self.tables.children(head.key)?;
            pending.extend(
                children
                    .into_iter()
                    .map(|id| (id, Failure::new(None, None))),
            );
        }
        Ok(())
    }

    /// Whether this process or another can give the execution a completion, and so will.
    fn pass_on(&mut self, head: &Head, completion: Completion) -> Result<bool, Error> {
        if self.owns(&head.root) {
            if self.load(head.key)?.is_err() {
                return Ok(false);
            }
            self.feed(head.key, completion, self.now)?;
        } else if self.serves(&head.root) || self.locks.try_take(&head.root)?.is_none() {
            self.tables.post(head.key, self.now, &completion)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn redrive(&mut self, id: String) -> Verdict {
        let Some(head) = self.tables.head(&id)? else {
            return Ok(Err(Error::NotFound(id)));
        };
        if let Err(error) = self
            .tables
            .launch(&id)
            .and_then(|launch| self.registry.find(&launch.pin))
        {
            return Ok(Err(error));
        }
        self.expect_wake(self.now);
        let reopened = self.tables.reopen(head.key, self.now)?;
        Ok(reopened.then_some(()).ok_or(Error::NotRedrivable(id)))
    }
}
