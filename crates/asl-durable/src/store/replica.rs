//! Checking a token in a process that does not run its execution.
//!
//! That takes a copy of the execution. It is kept between answers and only fed what is new, so that
//! answering all the tokens of a Map costs one replay and not one each.

use std::collections::{HashMap, VecDeque};

use super::live::{Journal, Live};
use super::tables::{Entry, Key, Tables};
use crate::Error;
use crate::engine::{Completion, Decider, Registry, Stored};

/// How long a replica is kept after its last use, in milliseconds.
const LIFETIME: i64 = 60_000;

#[derive(Default)]
pub(super) struct Replicas(HashMap<Key, Replica>);

struct Replica {
    live: Live,
    /// The last entry of the journal that it has been fed.
    last_stored: Entry,
    /// What it has been fed beyond that: inbox entries and the timers due before them, as the
    /// process that runs the execution is expected to write them to the journal.
    predicted: VecDeque<Entry>,
    /// The number of the first inbox entry that it has not been fed.
    next_in_inbox: i64,
    used: i64,
}

impl Replicas {
    /// Asks about an execution as it will be when its process gets an entry that is posted now.
    pub fn ask<T>(
        &mut self,
        tables: &Tables,
        registry: &Registry,
        key: Key,
        now: i64,
        question: impl FnOnce(&Decider) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let mut known = self.0.remove(&key);
        if let Some(replica) = &mut known
            && !replica.read_journal(tables, key)?
        {
            known = None;
        }
        let mut replica = if let Some(replica) = known {
            replica
        } else {
            let (journal, last_stored) = Journal::read(tables, key)?;
            let Some(began) = journal.began.filter(|_| journal.stop.is_none()) else {
                return Ok(None);
            };
            Replica {
                live: Live::replay(registry, journal, began)?,
                last_stored,
                predicted: VecDeque::new(),
                next_in_inbox: i64::MIN,
                used: now,
            }
        };
        for entry in tables.inbox(key, replica.next_in_inbox)? {
            let (completion, time) = entry.completion()?;
            replica.predict_timers(time);
            replica.predict(completion, time);
            replica.next_in_inbox = entry.number + 1;
        }
        replica.predict_timers(now);
        replica.used = now;
        let reply = question(&replica.live.decider);
        if replica.live.is_costly_to_replay() {
            self.0.insert(key, replica);
        }
        Ok(reply)
    }

    pub fn drop_unused(&mut self, now: i64) {
        self.0.retain(|_, replica| now - replica.used < LIFETIME);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl Replica {
    /// Catches up with the journal. False if that went otherwise than predicted, or is of a new run.
    fn read_journal(&mut self, tables: &Tables, key: Key) -> Result<bool, Error> {
        let mut entries = tables.journal(key, self.last_stored.number)?.into_iter();
        if entries.next().as_ref() != Some(&self.last_stored) {
            return Ok(false);
        }
        if entries.len() == 0 && !self.predicted.is_empty() {
            return Ok(true);
        }
        for entry in entries {
            match self.predicted.pop_front() {
                Some(predicted) if predicted == entry => {}
                None if entry.number == self.live.entries => {
                    let (completion, time) = entry.completion()?;
                    self.live.feed_silently(completion, time);
                }
                _ => return Ok(false),
            }
            self.last_stored = entry;
        }
        // An execution's inbox is emptied before its journal grows, and numbers are then reused.
        self.next_in_inbox = i64::MIN;
        Ok(self.predicted.is_empty() && self.live.agrees_with(tables.last_event(key)?))
    }

    fn predict_timers(&mut self, time: i64) {
        for id in self.live.due_timers(time) {
            if self.live.timer(&id).is_some() {
                self.predict(Completion::Timer(id), time);
            }
        }
    }

    fn predict(&mut self, completion: Completion, time: i64) {
        self.predicted.push_back(Entry {
            number: self.live.entries,
            time: Some(time),
            content: Ok(completion.encode().into_bytes()),
        });
        self.live.feed_silently(completion, time);
    }
}
