//! What callers can ask about executions, including why one is stuck. Nothing here writes.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::Scheduler;
use crate::Error;
use crate::engine::{Ending, Version};
use crate::store::live::{Journal, Live};
use crate::store::tables::{Head, Key, missing_entries, unreadable};
use crate::store::{Description, Filter, Page, progress};

/// How many children a description names.
const CHILDREN: usize = 100;

impl Scheduler {
    /// How an execution ended, `None` if it is running, or why it cannot go on.
    ///
    /// Nothing may ever load one that is parked, so a store `examines` it when a caller begins to wait.
    pub fn ending(&mut self, id: &str, examines: bool) -> Result<Option<Ending>, Error> {
        let head = self.tables.require(id)?;
        if !head.is_running {
            return self.tables.ending(&head).map(Some);
        }
        self.check_stalls(&head)?;
        if !self.live.contains_key(&head.key) && (examines || self.is_damaged(&head)?) {
            self.examine(&head)?;
            if head.is_set_aside() {
                // It has been repaired.
                self.to_reload.insert(head.key);
            }
        }
        Ok(None)
    }

    pub fn describe(&self, id: &str) -> Result<Description, Error> {
        let found = self
            .tables
            .summaries(&[self.tables.require(id)?.key], true)?;
        let (head, mut description) =
            (found.into_iter().next()).ok_or_else(|| Error::NotFound(id.to_owned()))?;
        if let Some(damage) = description.fault {
            return Err(damage);
        }
        description.is_served = self.is_execution_served(&head)?;
        description.last_event = self.tables.last_event(head.key)?.unwrap_or(0);
        let children = Filter::default().parent(id);
        for place in self.tables.list_newest_first(&children, None, CHILDREN)? {
            description
                .children
                .extend(self.tables.head(place.key)?.map(|child| child.id));
        }
        description.fault = self.known_fault(&head);
        if head.is_running {
            let mut checked = progress::describe(&self.tables, &head, &mut description);
            if !self.live.contains_key(&head.key) {
                checked = self.tables.check_journal(head.key).and(checked);
            }
            let damage = checked.err().map(|error| unreadable(id, error));
            description.fault = description.fault.or(damage);
        }
        Ok(description)
    }

    pub fn list_by_id(&self, filter: &Filter) -> Result<Vec<Description>, Error> {
        self.summaries(&self.tables.list_by_id(filter)?, filter)
    }

    pub fn list_newest_first(&self, filter: &Filter) -> Result<Page, Error> {
        // One more tells whether there is another page.
        let limit = filter.limit.saturating_add(1);
        let places = self
            .tables
            .list_newest_first(filter, filter.place()?, limit)?;
        let (page, rest) = places.split_at(places.len().min(filter.limit));
        let keys: Vec<_> = page.iter().map(|place| place.key).collect();
        Ok(Page {
            executions: self.summaries(&keys, filter)?,
            next: rest
                .first()
                .and(page.last())
                .map(|&it| filter.cursor_after(it)),
        })
    }

    fn summaries(&self, keys: &[Key], filter: &Filter) -> Result<Vec<Description>, Error> {
        let (mut page, mut served) = (Vec::new(), HashMap::new());
        for (head, mut description) in self.tables.summaries(keys, filter.has_payloads)? {
            let machine = Version {
                name: description.workflow.clone(),
                fingerprint: description.fingerprint.clone(),
            };
            description.is_served = match served.entry((machine, head.root.clone())) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let is_served = self.is_served(&new.key().0, &head.root)?;
                    *new.insert(is_served)
                }
            };
            description.fault = description.fault.or_else(|| self.known_fault(&head));
            page.push(description);
        }
        Ok(page)
    }

    fn known_fault(&self, head: &Head) -> Option<Error> {
        if self.is_damaged(head).unwrap_or(true) {
            return self.examine(head).err();
        }
        self.check_stalls(head).err().filter(|_| head.is_running)
    }

    /// Whether it was set aside, other than as a child whose root is served without it.
    fn is_damaged(&self, head: &Head) -> Result<bool, Error> {
        if !head.is_set_aside() {
            return Ok(false);
        }
        let child = self.tables.bound_child(head)?;
        child.map_or(Ok(true), |it| self.is_served(&it, &head.root))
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
            if let Some(began) = journal.began.filter(|_| is_owned && journal.stop.is_none()) {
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
