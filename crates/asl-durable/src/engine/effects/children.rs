//! What happens to a child's effect besides its start and its end: a cancel, and taking another
//! execution for the child on an engine that can only refuse the id.

use asl_runtime::__private::Failure;
use asl_runtime::__private::engine::name_taken;
use asl_runtime::Value;

use super::{Effect, Effects, Key};
use crate::engine::{
    Completion, Decision, Ending, Id, Record, Stored, TaskRequest, TaskResult, Work,
};

type Settled = Option<Result<Value, Failure>>;

impl Effects {
    /// Passes a cancel on to the effect's child. `false` unless it waits for one of its own.
    pub fn cancel_child(&mut self, key: Key, error: &Failure) -> bool {
        let Some(effect) = self.open.get_mut(&key).filter(|it| !it.state.is_shared) else {
            return false;
        };
        let Some(Decision::StartChild {
            id,
            record,
            awaited: true,
        }) = effect
            .job
            .as_ref()
            .filter(|_| !self.queued.contains_key(&key))
        else {
            return false;
        };
        self.decisions.push(Decision::RaiseInChild {
            id: id.clone(),
            execution: record.id.clone(),
            cause: error.cause().unwrap_or_default().to_owned(),
        });
        effect.state.cancel = Some(error.clone());
        true
    }

    /// Another execution takes the child's place. A cancel does not reach that, so it is not awaited.
    pub(super) fn share(&mut self, key: Key, effect: &mut Effect, id: Id, started: i64) -> Settled {
        (effect.state.opened, effect.state.is_shared) = (started, true);
        let cancel = effect.state.cancel.take().map(Err);
        cancel.or_else(|| self.advance(key, effect, Completion::ChildStarted(id)))
    }

    /// Asks the engine about the execution that has the child's id.
    pub(super) fn find(&mut self, key: Key, effect: &mut Effect) -> Settled {
        let Decision::StartChild {
            mut record,
            awaited,
            ..
        } = self.end_job(effect)?
        else {
            return None;
        };
        if self.is_first_revision || effect.child.is_none() || effect.state.cancel.is_some() {
            return Some(Err(name_taken(&record.id)));
        }
        record.seed.clear();
        self.ask(key, effect, &record.clone(), Work::Find(record, awaited));
        None
    }

    /// Takes the result of a [`Work::Find`] or a [`Work::Await`].
    pub(super) fn found(&mut self, key: Key, effect: &mut Effect, result: TaskResult) -> Settled {
        let Decision::ScheduleTask(_, request) = self.end_job(effect)? else {
            return None;
        };
        let reply = match result.into_result() {
            Ok(reply) => reply,
            Err(failure) => return Some(Err(failure)),
        };
        let Work::Find(record, is_awaited) = request.work else {
            let malformed = || Failure::named("States.TaskFailed", "The child's end is malformed.");
            let ending = Ending::from_value(&reply).ok_or_else(malformed);
            let result = ending.and_then(|it| effect.child_result(self.now, it));
            return effect.answer().or(Some(result));
        };
        effect.state.opened = reply.as_i64().unwrap_or(self.now);
        if is_awaited {
            self.ask(key, effect, &record, Work::Await(record.id.clone()));
            return None;
        }
        effect.child_started()
    }

    fn ask(&mut self, key: Key, effect: &mut Effect, child: &Record, work: Work) {
        let request = TaskRequest {
            pin: child.pin.clone(),
            handler: Work::SHARE.to_owned(),
            execution: child.name.clone(),
            incarnation: None,
            location: child.location.clone(),
            data: Value::NULL,
            work,
        };
        let job = Decision::ScheduleTask(effect.next_id("task"), Box::new(request));
        self.queued.insert(key, job.clone());
        effect.job = Some(job);
    }
}

impl Effect {
    /// The result, if there is one yet, of a Task that does not wait for its child's end.
    pub(super) fn child_started(&mut self) -> Settled {
        if self.token.is_some() {
            return self.state.early_answer.take();
        }
        Some(Ok(self.child.as_ref()?.started(self.state.opened)))
    }
}
