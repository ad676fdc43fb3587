//! What callers can ask about executions, including why one is stuck. Nothing here writes.

use super::Scheduler;
use crate::Error;
use crate::engine::Ending;
use crate::store::description::{Description, Filter};
use crate::store::live::{Journal, Live};
use crate::store::tables::{Head, missing_entries, unreadable};

impl Scheduler {
    /// How an execution ended, `None` if it is running, or why it cannot go on.
    ///
    /// Nothing may ever load one that is parked, so it is examined when a caller begins to wait.
    pub fn ending(&mut self, id: &str, is_new_waiter: bool) -> Result<Option<Ending>, Error> {
        let head = self
            .tables
            .find(id)?
            .ok_or_else(|| Error::NotFound(id.to_owned()))?;
        if !head.is_running {
            return self.tables.ending(&head).map(Some);
        }
        self.check_stalls(&head)?;
        if !self.live.contains_key(&head.key) && (is_new_waiter || head.is_set_aside()) {
            self.examine(&head)?;
            if head.is_set_aside() {
                // It has been repaired.
                self.to_reload.insert(head.key);
            }
        }
        Ok(None)
    }

    pub fn describe(&self, id: &str) -> Result<Description, Error> {
        let (head, mut description) = self.tables.describe(id)?;
        if let Some(damage) = description.fault {
            return Err(damage);
        }
        description.fault = self.known_fault(&head);
        if description.fault.is_none() && head.is_running && !self.live.contains_key(&head.key) {
            let checked = self.tables.check_journal(head.key);
            description.fault = checked.err().map(|error| unreadable(id, error));
        }
        Ok(description)
    }

    pub fn list(&self, filter: &Filter) -> Result<Vec<Description>, Error> {
        let page = self.tables.list(filter)?.into_iter();
        let page = page.map(|(head, mut description)| {
            description.fault = description.fault.or_else(|| self.known_fault(&head));
            description
        });
        Ok(page.collect())
    }

    fn known_fault(&self, head: &Head) -> Option<Error> {
        if head.is_set_aside() {
            return self.examine(head).err();
        }
        self.check_stalls(head).err().filter(|_| head.is_running)
    }

    /// An error if the progress of the execution, or of one that it waits for, cannot be written.
    fn check_stalls(&self, head: &Head) -> Result<(), Error> {
        let mut stalled = self.stalled.values();
        let cause = stalled.find(|stalled| stalled.held_up.contains(&head.key));
        cause.map_or(Ok(()), |stalled| Err(stalled.error.clone()))
    }

    /// An error if a running execution that is not in memory could not go on.
    fn examine(&self, head: &Head) -> Result<(), Error> {
        let examine = || {
            let (journal, _) = Journal::read(&self.tables, head.key)?;
            for entry in self.tables.inbox(head.key, i64::MIN)? {
                entry.completion()?;
            }
            let is_owned = self.owns(&head.root);
            if head.is_set_aside() && !is_owned {
                let fault = "the process that runs it could not load it, and can tell why";
                return Err(Error::Format(fault.into()));
            }
            self.registry.find(&journal.record.pin)?;
            if !self.serves(&head.root) {
                return Err(Error::Format(
                    "its row names another workflow than its journal".into(),
                ));
            }
            // Another process may replay with other limits and settings than this one has.
            if let Some(began) = journal.began.filter(|_| is_owned) {
                let live = Live::replay(&self.registry, journal, began)?;
                // It was parked with no task running and no timer set, so something ended those.
                if head.wake.is_none() && (live.has_tasks() || live.next_timer().is_some()) {
                    return Err(missing_entries());
                }
            }
            Ok(())
        };
        examine().map_err(|error| unreadable(&head.id, error))
    }
}
