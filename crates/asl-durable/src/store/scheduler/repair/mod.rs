//! What an operator can do to one execution, besides stopping it and redriving it as it is.
//!
//! None of it replays the execution, so it works in any process and without the definition's code.

mod moves;
mod outline;
mod place;
mod plan;
mod run;

pub(super) use self::moves::Moves;

use asl_runtime::Value;

use self::outline::Outline;
use self::run::Run;
use super::delivery::Loaded;
use super::{Scheduler, Verdict};
use crate::Error;
use crate::engine::{Begin, Cancel, Completion, Record, Snapshot};
use crate::store::tables::{Head, Key};

impl Scheduler {
    pub fn cancel(&mut self, id: &str, cause: &str) -> Verdict {
        let Some(head) = self.tables.find(id)? else {
            return Ok(Err(Error::NotFound(id.to_owned())));
        };
        if let Loaded::SetAside(error) = self.load(head.key, None)? {
            return Ok(Err(error));
        }
        self.queue_cancel(head.key, cause.to_owned());
        Ok(Ok(()))
    }

    pub(super) fn queue_cancel(&mut self, key: Key, cause: String) {
        (self.transaction.queue).push_back((key, Completion::Cancel(cause)));
    }

    pub fn redrive_from(&mut self, id: &str, state: &str, input: Option<Value>) -> Verdict {
        let (key, record) = match self.redirected(id, state, input) {
            Ok(found) => found,
            Err(refusal) => return Ok(Err(refusal)),
        };
        self.tables.restart_journal(key, Some(&record), None)?;
        self.expect_wake(self.now);
        self.tables.reopen(key, self.now).map(|_| Ok(()))
    }

    pub fn redirected(
        &self,
        id: &str,
        state: &str,
        input: Option<Value>,
    ) -> Result<(Key, Record), Error> {
        let head = self.tables.require(id)?;
        let found = (!head.is_running).then(|| Run::read(&self.tables, &head));
        let Some(run) = found.transpose()?.flatten() else {
            return Err(Error::NotRedrivable(id.to_owned()));
        };
        let refuse =
            |why| Error::Refused(format!("`{id}` cannot be redriven from `{state}`: {why}"));
        let outline = Outline::of(&self.tables, &run.record.pin.machine)?.map_err(refuse)?;
        outline.require(state).map_err(refuse)?;
        if !run.has_begun() {
            return Err(refuse(
                "it has not begun, so only a plain redrive can".into(),
            ));
        }
        let place = self.place(&head, &run, outline.start())?.map_err(refuse)?;
        let (mut record, mut snapshot) = (run.into_next_record(), place.snapshot);
        self.redirect(&head, &mut record, &mut snapshot, state, input)?;
        record.begin = Begin::Redrive(snapshot, Value::NULL);
        Ok((head.key, record))
    }

    /// Points a snapshot of the state that was entered last at `state`, and notes that in the record.
    fn redirect(
        &self,
        head: &Head,
        record: &mut Record,
        snapshot: &mut Snapshot,
        state: &str,
        input: Option<Value>,
    ) -> Result<(), Error> {
        let last_input =
            (snapshot.state != state).then(|| place::last_input(&self.tables, head, state));
        let previous =
            (last_input.transpose()?.flatten()).unwrap_or_else(|| snapshot.input.clone());
        let repair = record.repair.get_or_insert_default();
        (repair.previous_input, repair.entered) = (Some(previous.to_string()), None);
        snapshot.input = input.unwrap_or(previous);
        state.clone_into(&mut snapshot.state);
        // Whatever a cancel was undoing is given up, so another may follow.
        record.cancel.take_if(|it| *it == Cancel::Raised);
        // The visit that is given up keeps its position, so that no idempotency key comes twice.
        snapshot.step += 1;
        Ok(())
    }
}
