//! Taking an answer to a token, wherever its execution is.

use super::delivery::Loaded;
use super::{Caller, Scheduler, Verdict};
use crate::Error;
use crate::engine::{Completion, Decider, execution_of};
use crate::store::tables::{Head, Key, unreadable};

/// What has become of an answer to a token that was open.
pub enum Answered {
    Taken,
    WrongType(String),
    /// It is in this execution's inbox, and another process will check its type.
    Unchecked(Key),
}

impl Scheduler {
    /// A token that nothing waits for is [`Error::NotFound`].
    pub fn answer(
        &mut self,
        token: &str,
        completion: Completion,
        caller: Caller,
    ) -> Verdict<Answered> {
        let id = execution_of(token).unwrap_or_default();
        let Some(key) = self.tables.find(&id)?.map(|head| head.key) else {
            return Ok(Err(Error::NotFound(id)));
        };
        match self.load(key, None)? {
            Loaded::Here => {
                self.fire_timers(key, self.now)?;
                if let Some(live) = self.live.get(&key).filter(|it| it.decider.awaits(token)) {
                    if let Err(fault) = live.decider.check(&completion) {
                        return Ok(Ok(Answered::WrongType(fault)));
                    }
                    self.feed(key, completion, self.now)?;
                    return Ok(Ok(Answered::Taken));
                }
            }
            Loaded::Elsewhere(head)
                if !self.serves(&head.root) || !self.tables.has_begun(key)? =>
            {
                return self.answer_unseen(&head, token, &completion, caller);
            }
            Loaded::Elsewhere(_) => {
                let check = |it: &Decider| it.awaits(token).then(|| it.check(&completion));
                match (self.replicas).ask(&self.tables, &self.registry, key, self.now, check) {
                    Ok(Some(Ok(()))) => {
                        self.tables.post(key, self.now, &completion)?;
                        return Ok(Ok(Answered::Taken));
                    }
                    Ok(Some(Err(fault))) => return Ok(Ok(Answered::WrongType(fault))),
                    Ok(None) => {}
                    Err(error) => return Ok(Err(unreadable(&id, error))),
                }
            }
            Loaded::SetAside(error) => return Ok(Err(error)),
        }
        Ok(Err(Error::NotFound(id)))
    }

    /// Takes an answer for an execution that this process cannot replay, going by its stored waits.
    fn answer_unseen(
        &mut self,
        head: &Head,
        token: &str,
        completion: &Completion,
        caller: Caller,
    ) -> Verdict<Answered> {
        if !self.tables.has_known_waits(head.key)? {
            let unknown = Error::Refused(format!(
                "the tokens of `{}` are not known until a process of this release has served it",
                head.id
            ));
            return Ok(match caller {
                Caller::Store => self.check_served(head).and(Err(unknown)),
                Caller::Client => Err(unknown),
            });
        }
        let wait = self.tables.wait(head.key, token)?;
        if wait.is_none_or(|it| it.task.is_none() || it.due.is_some_and(|due| due <= self.now)) {
            return Ok(Err(Error::NotFound(head.id.clone())));
        }
        if caller == Caller::Store
            && !self.is_execution_served(head)?
            && let Err(error) = self.check_served(head)
        {
            return Ok(Err(error));
        }
        self.tables.post(head.key, self.now, completion)?;
        if !matches!(completion, Completion::Answer(_, Ok(_))) {
            return Ok(Ok(Answered::Taken));
        }
        self.tables.set_refusal(head.key, token, None)?;
        self.answer_status(head.key, token).map(Ok)
    }

    /// What has become of an answer that was [`Answered::Unchecked`].
    pub fn answer_status(&self, key: Key, token: &str) -> Result<Answered, Error> {
        if let Some(fault) = self.tables.refusal(key, token)? {
            return Ok(Answered::WrongType(fault));
        }
        Ok(match self.tables.head(key)? {
            Some(head)
                if self.tables.is_answer_unchecked(key, token)?
                    && self.is_execution_served(&head)? =>
            {
                Answered::Unchecked(key)
            }
            _ => Answered::Taken,
        })
    }

    /// Whether an inbox entry is an answer of the wrong type, in which case its sender is told.
    pub(super) fn refuse_misfit(
        &mut self,
        key: Key,
        completion: &Completion,
    ) -> Result<bool, Error> {
        let (Completion::Answer(token, _), Some(live)) = (completion, self.live.get(&key)) else {
            return Ok(false);
        };
        let Err(fault) = live.decider.check(completion) else {
            return Ok(false);
        };
        let execution = &live.decider.record().id;
        tracing::warn!(target: "asl_durable", execution, "refused an answer: the {fault}");
        self.tables
            .set_refusal(key, token, Some(&fault))
            .map(|()| true)
    }
}
