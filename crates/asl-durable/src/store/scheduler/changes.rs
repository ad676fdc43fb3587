//! What callers can ask the store to change.

use super::Scheduler;
use super::delivery::Loaded;
use crate::Error;
use crate::engine::{Completion, Failure, Record, execution_of};
use crate::store::tables::{root_of, unreadable};

#[derive(Clone)]
pub enum Change {
    Start(Box<Record>),
    /// An answer or a heartbeat, with its token.
    Answer(String, Completion),
    Stop(String, Failure),
    Redrive(String),
}

/// The outer error fails the transaction. The inner one concerns only the request.
type Verdict = Result<Result<(), Error>, Error>;

impl Scheduler {
    pub fn change(&mut self, change: &Change) -> Verdict {
        let verdict = match change.clone() {
            Change::Start(record) => self.start(*record),
            Change::Answer(token, completion) => self.answer(&token, completion),
            Change::Stop(id, reason) => match self.tables.find(&id)? {
                Some(head) => self.stop(head.key, reason).map(Ok),
                None => Ok(Err(Error::NotFound(id))),
            },
            Change::Redrive(id) => self.redrive(id),
        }?;
        self.deliver_queued()?;
        Ok(verdict)
    }

    fn start(&mut self, mut record: Record) -> Verdict {
        let dialect = match self.registry.find(&record.pin) {
            Ok(served) => served.definition.dialect,
            Err(not_served) => return Ok(Err(not_served)),
        };
        // This comes before the check of the name, which an execution that is stored need not pass.
        if let Some(head) = self.tables.find(&record.id)? {
            return Ok(self.tables.launch(&head).and_then(|first| {
                let is_same = record.has_payloads_of(&first);
                is_same.then_some(()).ok_or(Error::AlreadyExists(record.id))
            }));
        }
        if let Err(fault) = dialect.check_execution_name(&record.name) {
            return Ok(Err(Error::InvalidName(fault)));
        }
        record.started = Some(self.now);
        let at_once = self.owns(&root_of(&record.pin.root)) && self.free_slots() > 0;
        let began = at_once.then_some(self.now);
        match self.tables.insert(&mut record, None, self.now, began)? {
            Some(key) if at_once => self.begin_run(key, record, true)?,
            _ => self.expect_wake(self.now),
        }
        Ok(Ok(()))
    }

    /// A token that nothing waits for is [`Error::NotFound`].
    fn answer(&mut self, token: &str, completion: Completion) -> Verdict {
        let id = execution_of(token).unwrap_or_default();
        let Some(key) = self.tables.find(&id)?.map(|head| head.key) else {
            return Ok(Err(Error::NotFound(id)));
        };
        match self.load(key, None)? {
            Loaded::Here => {
                self.fire_timers(key, self.now)?;
                if (self.live.get(&key)).is_some_and(|live| live.decider.awaits(token)) {
                    return self.feed(key, completion, self.now).map(Ok);
                }
            }
            Loaded::Elsewhere(_) => {
                match (self.replicas).awaits(&self.tables, &self.registry, key, token, self.now) {
                    Ok(true) => {
                        return self.tables.post(key, self.now, &completion).map(|_| Ok(()));
                    }
                    Ok(false) => {}
                    Err(error) => return Ok(Err(unreadable(&id, error))),
                }
            }
            Loaded::SetAside(error) => return Ok(Err(error)),
        }
        Ok(Err(Error::NotFound(id)))
    }

    fn redrive(&mut self, id: String) -> Verdict {
        let Some(head) = self.tables.find(&id)? else {
            return Ok(Err(Error::NotFound(id)));
        };
        let launch = self.tables.launch(&head);
        if let Err(error) = launch.and_then(|launch| self.registry.find(&launch.pin)) {
            return Ok(Err(error));
        }
        self.expect_wake(self.now);
        let reopened = self.tables.reopen(head.key, self.now)?;
        Ok(reopened.then_some(()).ok_or(Error::NotRedrivable(id)))
    }
}
