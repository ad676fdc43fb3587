//! What callers can ask the store to change.

use std::sync::Arc;

use asl_runtime::__private::Dialect;
use asl_runtime::Value;

use super::Scheduler;
use super::definitions::DIALECTS;
use crate::engine::{Failure, Pin, Policy, Record, Stored, random_seed};
use crate::store::Started;
use crate::store::clock::system_time;
use crate::store::tables::{Head, root_of};
use crate::{Error, ExecutionStatus};

#[derive(Clone)]
pub enum Change {
    Start(Box<Record>),
    Stop(String, Failure),
    Redrive(String, Caller),
    /// See [`Link::transact`](crate::store::link::Link::transact).
    Run(Arc<Work>),
}

type Work = dyn Fn(&mut Scheduler) -> Verdict + Send + Sync;

/// Who asks, where that matters for an execution which nothing serves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// An application, which has left out a definition by mistake and is told so.
    Store,
    /// An operator, whose request is kept until a process serves the execution.
    Client,
}

/// The outer error fails the transaction. The inner one concerns only the request.
pub type Verdict<T = ()> = Result<Result<T, Error>, Error>;

impl Scheduler {
    pub fn change(&mut self, change: &Change) -> Verdict {
        let verdict = match change.clone() {
            Change::Start(record) => match self.registry.find(&record.pin) {
                Ok(served) => {
                    (self.start(*record, served.definition.dialect)).map(|it| it.map(drop))
                }
                Err(not_served) => Ok(Err(not_served)),
            },
            Change::Stop(id, reason) => match self.tables.find(&id)? {
                Some(head) => self.stop(head.key, reason).map(Ok),
                None => Ok(Err(Error::NotFound(id))),
            },
            Change::Redrive(id, caller) => self.redrive(id, caller),
            Change::Run(work) => work(self),
        }?;
        self.deliver_queued()?;
        Ok(verdict)
    }

    /// Starts the current definition of `workflow`: this process's, or else the one on record.
    pub fn start_by_name(&mut self, workflow: &str, name: &str, input: &Value) -> Verdict<Started> {
        let (record, dialect) = match self.new_record(workflow, name, input) {
            Ok(found) => found,
            Err(error) => return Ok(Err(error)),
        };
        let mut started = Started {
            id: record.id.clone(),
            started: system_time(self.now),
            is_new: true,
            status: ExecutionStatus::Running,
        };
        let earlier = match self.start(record, dialect)? {
            Ok(earlier) => earlier,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if let Some(head) = earlier {
            started.is_new = false;
            for (_, found) in self.tables.summaries(&[head.key], false)? {
                (started.started, started.status) = (found.started, found.status);
            }
        }
        Ok(Ok(started))
    }

    fn new_record(
        &self,
        workflow: &str,
        name: &str,
        input: &Value,
    ) -> Result<(Record, Dialect), Error> {
        let seed = random_seed()?;
        let record = |pin, policy, location| Record {
            location,
            ..Record::new(pin, name.to_owned(), input.clone(), seed, policy)
        };
        if let Some(pin) = self.registry.current(workflow) {
            let served = self.registry.find(&pin)?;
            let record = record(pin, self.options.policy, served.workflow.location().clone());
            return Ok((record, served.definition.dialect));
        }
        let row = self.tables.current_definition(workflow)?;
        let row = row.ok_or_else(|| Error::NotServed {
            workflow: workflow.to_owned(),
            fingerprint: String::new(),
            served: Vec::new(),
        })?;
        let dialect = DIALECTS
            .iter()
            .find(|it| Some(it.0) == row.dialect.as_deref());
        let pin = Pin {
            machine: row.version.clone(),
            root: row.version,
        };
        let policy = Policy::decode(&row.policy.unwrap_or_default())?;
        Ok((
            record(pin, policy, row.location),
            dialect.map_or(Dialect::Spec, |it| it.1),
        ))
    }

    /// Gives the execution that this start repeats, if it repeats one.
    fn start(&mut self, mut record: Record, dialect: Dialect) -> Verdict<Option<Head>> {
        // This comes before the check of the name, which an execution that is stored need not pass.
        if let Some(head) = self.tables.find(&record.id)? {
            return Ok(self.tables.launch(&head).and_then(|first| {
                // Workflows whose names have dots can make the same id.
                let is_same = first.name == record.name && record.has_payloads_of(&first);
                is_same
                    .then_some(Some(head))
                    .ok_or(Error::AlreadyExists(record.id))
            }));
        }
        if let Err(fault) = dialect.check_execution_name(&record.name) {
            return Ok(Err(Error::InvalidName(fault)));
        }
        record.started = Some(self.now);
        self.choose_activities(&mut record);
        let at_once = self.owns(&root_of(&record.pin.root)) && self.free_slots() > 0;
        let began = at_once.then_some(self.now);
        let key = self.tables.insert(&mut record, None, self.now, began)?;
        if at_once {
            self.begin_run(key, record, true)?;
        } else {
            self.expect_wake(self.now);
        }
        Ok(Ok(None))
    }

    /// [`Error::NotServed`], unless this process has the execution's definition.
    pub(super) fn check_served(&self, head: &Head) -> Result<(), Error> {
        self.registry.find(&self.tables.launch(head)?.pin).map(drop)
    }

    fn redrive(&mut self, id: String, caller: Caller) -> Verdict {
        let Some(head) = self.tables.find(&id)? else {
            return Ok(Err(Error::NotFound(id)));
        };
        if caller == Caller::Store
            && let Err(error) = self.check_served(&head)
        {
            return Ok(Err(error));
        }
        self.expect_wake(self.now);
        let reopened = self.tables.reopen(head.key, self.now)?;
        Ok(reopened.then_some(()).ok_or(Error::NotRedrivable(id)))
    }
}
