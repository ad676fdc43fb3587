//! Stopping an execution, also where no process can replay it.

use asl_runtime::__private::engine::EventParts;
use asl_runtime::Status;

use super::Scheduler;
use super::delivery::Loaded;
use crate::Error;
use crate::engine::{Begin, Completion, Decider, Failure, ended};
use crate::store::live::{Journal, Live};
use crate::store::measurements::ARE_TAKEN;
use crate::store::tables::{Head, Key, missing_entries};

impl Scheduler {
    pub(super) fn stop(&mut self, key: Key, reason: Failure) -> Result<(), Error> {
        let Loaded::Elsewhere(head) = self.load(key, Some(reason.clone()))? else {
            return self.feed(key, Completion::Stop(reason), self.now);
        };
        if head.is_set_aside() {
            // A child may only have lacked its definition, so its journal is kept.
            return match self.tables.bound_child(&head)? {
                Some(_) => self.stop_unserved(head, reason),
                None => self.stop_damaged(head, reason),
            };
        }
        if self.is_execution_served(&head)? {
            return self
                .tables
                .post(key, self.now, &Completion::Stop(reason))
                .map(drop);
        }
        self.stop_unserved(head, reason)
    }

    pub(super) fn queue_stop(&mut self, key: Key) {
        let stop = Completion::Stop(Failure::new(None, None));
        self.transaction.queue.push_back((key, stop));
    }

    /// Ends an execution that cannot be loaded. It leaves nothing to redrive.
    pub(super) fn stop_damaged(&mut self, head: Head, reason: Failure) -> Result<(), Error> {
        self.tables.restart_journal(head.key, None, None)?;
        self.close_stopped(head, reason)
    }

    /// Only a replay can tell where a redrive would go on. So the journal is kept, with the stop as
    /// its last entry, for [`replay_stop`](Self::replay_stop).
    pub(super) fn stop_unserved(&mut self, head: Head, reason: Failure) -> Result<(), Error> {
        let (journal, last) = match Journal::read(&self.tables, head.key) {
            Ok(read) => read,
            Err(Error::Format(_)) => return self.stop_damaged(head, reason),
            Err(error) => return Err(error),
        };
        if journal.stop.is_none() {
            let stop = Completion::Stop(reason.clone());
            (self.tables).append(head.key, last.number + 1, Some(self.now), &stop)?;
            if let Some(last_event) = journal.began.and(journal.last_event) {
                let details = [("error", reason.name()), ("cause", reason.cause())];
                let details = details.map(|(key, text)| Some((key, text?.into())));
                let aborted = EventParts {
                    id: last_event.saturating_add(1),
                    previous_id: 0,
                    millis: self.now,
                    type_name: "ExecutionAborted".to_owned(),
                    details: details.into_iter().flatten().collect(),
                };
                self.tables.add_execution_event(head.key, &aborted)?;
            }
        }
        self.tables.clear_waits(head.key)?;
        self.close_stopped(head, reason)
    }

    fn close_stopped(&mut self, head: Head, reason: Failure) -> Result<(), Error> {
        self.tables.clear_inbox(head.key)?;
        self.tables.stop_sharing_children(head.key)?;
        let ending = Err(ended(Status::Aborted, reason));
        if ARE_TAKEN && let Ok(launch) = self.tables.launch(&head) {
            self.report_ending(&launch, &ending);
        }
        self.close(head.key, head.id, ending)?;
        for child in self.tables.children(head.key)? {
            self.queue_stop(child);
        }
        Ok(())
    }

    /// If the journal ends with a stop that no process could replay, this does so now, and leaves
    /// the record for a redrive in its place. The inner error is the execution's own.
    pub(super) fn replay_stop(
        &mut self,
        key: Key,
        mut journal: Journal,
    ) -> Result<Result<Journal, Error>, Error> {
        let Some((reason, time)) = journal.stop.take() else {
            return Ok(Ok(journal));
        };
        let aborted_event = journal.began.and(self.tables.last_event(key)?);
        let stopped = match journal.began {
            Some(began) => Live::replay(&self.registry, journal, began).map(|mut live| {
                let batch = live.feed(Completion::Stop(reason), time);
                (live.decider, batch)
            }),
            None => Decider::start_stopped(&self.registry, journal.record, time, reason),
        };
        let (mut decider, batch) = match stopped {
            Ok(stopped) => stopped,
            Err(error) => return Ok(Err(error)),
        };
        let Some(mut record) = decider.take_redrive() else {
            return Ok(Err(missing_entries()));
        };
        match (aborted_event, &mut record.begin) {
            (Some(id), Begin::Redrive(snapshot, _)) => snapshot.events = id,
            _ => (self.tables).add_events(key, &batch.events, self.options.kept_events)?,
        }
        self.tables.restart_journal(key, Some(&record), None)?;
        Ok(Ok(Journal::read(&self.tables, key)?.0))
    }
}
