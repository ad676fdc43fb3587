//! Carrying out what a decider has decided.

use super::Scheduler;
use crate::Error;
use crate::engine::{Completion, Decider, Decision, DecisionBatch, Ending, Id, Record, is_offer};
use crate::store::live::Live;
use crate::store::tables::{Entry, Head, Key};

impl Scheduler {
    /// Begins a run whose record is in the journal, with the present time.
    pub(super) fn begin_run(
        &mut self,
        key: Key,
        record: Record,
        is_held: bool,
    ) -> Result<(), Error> {
        self.add_run(
            key,
            Decider::start(&self.registry, record, self.now)?,
            is_held,
        )
    }

    pub(super) fn add_run(
        &mut self,
        key: Key,
        (decider, batch): (Decider, DecisionBatch),
        is_held: bool,
    ) -> Result<(), Error> {
        let mut live = Live::new(decider);
        live.is_held = is_held;
        self.live.insert(key, live);
        self.report_load(key, false);
        self.transaction.touched.insert(key);
        self.carry_out(key, batch)
    }

    pub(super) fn carry_out(&mut self, key: Key, mut batch: DecisionBatch) -> Result<(), Error> {
        self.report_batch(key, &mut batch);
        let Some(live) = self.live.get_mut(&key) else {
            return Ok(());
        };
        let decisions = live.track(&mut batch);
        self.tables
            .add_events(key, &batch.events, self.options.kept_events)?;
        let served = live.decider.served();
        if !(served.workflow.observers().is_empty() && self.options.observers.is_empty()) {
            self.transaction
                .commit
                .batches
                .push((served.clone(), batch));
        }
        for decision in decisions {
            match decision {
                Decision::ScheduleTask(id, offer) => self.add_offer(key, &id, &offer)?,
                Decision::CancelTask(id) if is_offer(&id) => {
                    self.tables.remove_offer(key, &id)?;
                }
                Decision::CancelTask(id) => self.transaction.commit.closed_tasks.push((key, id)),
                Decision::StartChild {
                    id,
                    record,
                    awaited,
                } => self.start_child(key, id, *record, awaited)?,
                // A parent stops only a child that it started itself.
                Decision::CancelChild { id, execution } => {
                    match self.tables.child(&execution, key, &id)? {
                        Some(child) => self.queue_stop(child),
                        None => self.tables.remove_other_parent(&execution, key, &id)?,
                    }
                }
                Decision::RaiseInChild {
                    id,
                    execution,
                    cause,
                } => {
                    if let Some(child) = self.tables.child(&execution, key, &id)? {
                        self.queue_cancel(child, cause);
                    }
                }
                Decision::Close(ending) => {
                    let Some(Live { mut decider, .. }) = self.unload(key) else {
                        break;
                    };
                    self.tables
                        .restart_journal(key, decider.take_redrive().as_deref(), None)?;
                    self.report_ending(decider.record(), &ending);
                    self.close(key, decider.record().id.clone(), ending)?;
                }
                Decision::Continue(record) => {
                    let is_held = self.unload(key).is_some_and(|live| live.is_held);
                    self.tables
                        .restart_journal(key, Some(&record), Some(self.now))?;
                    self.begin_run(key, *record, is_held)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn close(&mut self, key: Key, id: String, ending: Ending) -> Result<(), Error> {
        for (parent, effect) in self.tables.close(key, &ending, self.now)? {
            let completion = Completion::ChildEnded(effect, ending.clone());
            self.transaction.queue.push_back((parent, completion));
        }
        self.report_unload(key);
        self.transaction.commit.ended.push((key, id, ending));
        Ok(())
    }

    /// The child begins when it is next woken, and not inside its parent's step.
    fn start_child(
        &mut self,
        parent: Key,
        id: Id,
        mut record: Record,
        awaited: bool,
    ) -> Result<(), Error> {
        if self.has_result_from_before_a_move(parent, &id)? {
            return Ok(());
        }
        let reply = match self.tables.find(&record.id)? {
            None => {
                let link = (parent, awaited.then_some(&id));
                self.tables
                    .insert(&mut record, Some(link), self.now, None)?;
                self.expect_wake(self.now);
                if awaited {
                    return Ok(());
                }
                Completion::ChildStarted(id)
            }
            Some(head) => match self.running_twin(head, &record)? {
                Some(twin) if !awaited => Completion::ChildFound(id, twin.started),
                // Waiting for one that waits for the parent would never end.
                Some(twin) if !self.tables.with_ancestors(parent)?.contains(&twin.key) => {
                    self.tables.add_other_parent(twin.key, parent, &id)?;
                    Completion::ChildFound(id, twin.started)
                }
                _ => Completion::name_taken(id, &record.id),
            },
        };
        self.transaction.queue.push_back((parent, reply));
        Ok(())
    }

    /// Whether the child ended before its parent was moved. It must not be started again, even if
    /// it has been deleted or the new definition gives it another name.
    fn has_result_from_before_a_move(&self, parent: Key, id: &Id) -> Result<bool, Error> {
        let live = self.live.get(&parent);
        let is_first_step_after_a_repair =
            live.is_some_and(|it| it.entries == 1 && it.decider.record().repair.is_some());
        let is_result = |entry: &Entry| match entry.completion() {
            Ok((Completion::ChildEnded(child, _), _)) => child == *id,
            _ => false,
        };
        Ok(is_first_step_after_a_repair
            && self.tables.inbox(parent, i64::MIN)?.iter().any(is_result))
    }

    /// The execution that has the record's id, if it is running and has the same payloads.
    fn running_twin(&self, head: Head, record: &Record) -> Result<Option<Head>, Error> {
        if !head.is_running {
            return Ok(None);
        }
        match self.tables.launch(&head) {
            Ok(first) => Ok(record.has_payloads_of(&first).then_some(head)),
            Err(Error::Format(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
