//! Getting a completion to its execution, wherever that is and whatever state it is in.

use std::time::Instant;

use super::Scheduler;
use super::waking::TIME_SLICE;
use crate::Error;
use crate::engine::{Completion, Decider, Failure, Id, TaskResult};
use crate::store::live::{Journal, Live};
use crate::store::tables::{Entry, HELD, Head, Key, SET_ASIDE, unreadable};

pub(super) enum Loaded {
    /// It is in memory, unless it has ended.
    Here,
    /// This process does not run it.
    Elsewhere(Head),
    /// It cannot be loaded. All that it has stored is kept.
    SetAside(Error),
}

impl Scheduler {
    pub fn record_result(&mut self, key: Key, id: &Id, result: &TaskResult) -> Result<(), Error> {
        if self.is_outdated(key) {
            return Ok(());
        }
        self.transaction.commit.closed_tasks.push((key, id.clone()));
        self.deliver(key, Completion::Task(id.clone(), result.clone()))?;
        self.deliver_queued()
    }

    /// Delivers what executions have caused for each other. That need never end, as in a loop that
    /// starts children, so after a while the rest goes through the inbox. Stops do end.
    pub(super) fn deliver_queued(&mut self) -> Result<(), Error> {
        let began = Instant::now();
        while let Some((key, completion)) = self.transaction.queue.pop_front() {
            match completion {
                Completion::Stop(reason) => self.stop(key, reason)?,
                completion if began.elapsed() < TIME_SLICE => self.deliver(key, completion)?,
                completion => {
                    let number = self.tables.post(key, self.now, &completion)?;
                    self.unread.entry(key).or_insert(number);
                }
            }
        }
        Ok(())
    }

    pub(super) fn deliver(&mut self, key: Key, completion: Completion) -> Result<(), Error> {
        match self.load(key, None)? {
            Loaded::Here => self.feed_in_order(key, completion, self.now),
            Loaded::Elsewhere(_) | Loaded::SetAside(_) => {
                self.tables.post(key, self.now, &completion).map(drop)
            }
        }
    }

    /// Brings an execution into memory, and gives it its inbox. If it is about to be stopped, by
    /// the caller or by its inbox, it does not begin, and ends even if it cannot be loaded.
    pub(super) fn load(&mut self, key: Key, stop: Option<Failure>) -> Result<Loaded, Error> {
        let is_unread = self.unread.remove(&key).is_some();
        if self.live.contains_key(&key) && !is_unread {
            return Ok(Loaded::Here);
        }
        self.to_reload.remove(&key);
        let Some(head) = self.tables.head(key)?.filter(|head| head.is_running) else {
            if is_unread {
                self.tables.clear_inbox(key)?;
            }
            return Ok(Loaded::Here);
        };
        if !self.owns(&head.root) {
            return Ok(Loaded::Elsewhere(head));
        }
        self.transaction.touched.insert(key);
        let mut inbox = Vec::new();
        if is_unread || head.is_set_aside() {
            inbox.extend(
                self.tables
                    .inbox(key, i64::MIN)?
                    .iter()
                    .map(Entry::completion),
            );
        }
        let posted_stop = inbox.iter().find_map(|entry| match entry {
            Ok((Completion::Stop(reason), _)) => Some(reason.clone()),
            _ => None,
        });
        let stop = posted_stop.or(stop);
        if let Some(reason) = stop.as_ref().filter(|_| self.stalled.contains_key(&key)) {
            // Something in its inbox may be what cannot be written.
            inbox = vec![Ok((Completion::Stop(reason.clone()), self.now))];
        }
        let inbox = match inbox.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(inbox) if self.live.contains_key(&key) => Ok(inbox),
            Ok(inbox) => self.load_journal(&head, stop.clone())?.map(|()| inbox),
            Err(error) => Err(error),
        };
        match inbox {
            Ok(inbox) => self.feed_inbox(key, inbox).map(|()| Loaded::Here),
            Err(error) => self.set_aside(head, error, stop),
        }
    }

    /// The outer error fails the transaction. The inner one is the execution's own.
    fn load_journal(
        &mut self,
        head: &Head,
        stop: Option<Failure>,
    ) -> Result<Result<(), Error>, Error> {
        let (key, is_held) = (head.key, head.wake == Some(HELD));
        let journal = match Journal::read(&self.tables, key) {
            Ok((journal, _)) => self.replay_stop(key, journal)?,
            Err(damage @ Error::Format(_)) => Err(damage),
            Err(error) => return Err(error),
        };
        let mut journal = match journal {
            Ok(journal) => journal,
            Err(error) => return Ok(Err(error)),
        };
        if let Some(began) = journal.began {
            return Ok(
                Live::replay(&self.registry, journal, began).map(|mut live| {
                    live.is_held = is_held;
                    self.live.insert(key, live);
                    self.report_load(key, true);
                }),
            );
        }
        if self.choose_activities(&mut journal.record) {
            self.tables
                .restart_journal(key, Some(&journal.record), None)?;
        }
        let started = match stop {
            Some(reason) => {
                Decider::start_stopped(&self.registry, journal.record, self.now, reason)
            }
            None => Decider::start(&self.registry, journal.record, self.now),
        };
        match started {
            Ok(started) => {
                self.tables.note_beginning(key, self.now)?;
                // Whatever was assumed of its waits, a run that begins now has none.
                self.tables.clear_waits(key)?;
                self.add_run(key, started, is_held).map(Ok)
            }
            Err(not_served) => Ok(Err(not_served)),
        }
    }

    fn set_aside(
        &mut self,
        head: Head,
        error: Error,
        stop: Option<Failure>,
    ) -> Result<Loaded, Error> {
        self.unload(head.key);
        if let Some(reason) = stop {
            match error {
                Error::NotServed { .. } => self.stop_unserved(head, reason)?,
                _ => self.stop_damaged(head, reason)?,
            }
            return Ok(Loaded::Here);
        }
        self.tables.set_wake(head.key, Some(SET_ASIDE))?;
        self.report_unload(head.key);
        self.has_unreported_change = true;
        Ok(Loaded::SetAside(unreadable(&head.id, error)))
    }

    fn feed_inbox(&mut self, key: Key, inbox: Vec<(Completion, i64)>) -> Result<(), Error> {
        if !inbox.is_empty() {
            self.tables.clear_inbox(key)?;
        }
        if let Some(live) = self.live.get_mut(&key) {
            // A token whose answer is not taken must be shown as open again.
            live.changed_waits
                .extend(inbox.iter().filter_map(|entry| match entry {
                    (Completion::Answer(token, _), _) => Some(Id::from(token.as_str())),
                    _ => None,
                }));
        }
        for (completion, time) in inbox {
            if !self.refuse_misfit(key, &completion)? {
                self.feed_in_order(key, completion, time)?;
            }
        }
        Ok(())
    }

    /// Feeds a completion after the timers that were due before it. A stop goes ahead of those,
    /// since they would start more work.
    fn feed_in_order(&mut self, key: Key, completion: Completion, time: i64) -> Result<(), Error> {
        if !matches!(completion, Completion::Stop(_)) {
            self.fire_timers(key, time)?;
        }
        self.feed(key, completion, time)
    }

    pub(super) fn fire_timers(&mut self, key: Key, time: i64) -> Result<(), Error> {
        let due = self.live.get(&key).map(|live| live.due_timers(time));
        for id in due.unwrap_or_default() {
            if let Some(live) = self.live.get(&key)
                && let Some(due) = live.timer(&id)
            {
                self.report_timer(live.decider.served().definition.name, due);
                self.feed(key, Completion::Timer(id), time)?;
            }
        }
        Ok(())
    }

    /// Does nothing unless the execution is in memory.
    pub(super) fn feed(
        &mut self,
        key: Key,
        completion: Completion,
        time: i64,
    ) -> Result<(), Error> {
        let Some(live) = self.live.get_mut(&key) else {
            return Ok(());
        };
        self.transaction.touched.insert(key);
        self.transaction.idle.remove(&key);
        let (number, entry) = (live.entries, self.tables.encode_entry(key, &completion)?);
        let batch = live.feed(completion, time);
        // The journal of a run that has ended is emptied.
        if !live.decider.has_ended() {
            (self.tables).append_text(key, number, Some(time), &entry, live.state)?;
        }
        self.carry_out(key, batch)?;
        if self.options.always_reloads
            && let Some(mut live) = self.unload(key)
        {
            live.store_waits(&self.tables, key)?;
            (live.state).map_or(Ok(()), |state| self.tables.set_state(key, state))?;
            if let Loaded::SetAside(error) = self.load(key, None)? {
                return Err(error);
            }
        }
        Ok(())
    }
}
