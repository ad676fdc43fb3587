//! The tasks, children and timers that a run waits for. Opening and closing one makes decisions,
//! and completions give it its result.

mod children;
mod offers;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::task::{Poll, Waker};

use asl_runtime::__private::engine::Child;
use asl_runtime::__private::{Failure, Task};
use asl_runtime::Value;
use ecow::eco_format;

pub(super) use self::offers::Clocks;
use super::{Completion, Decision, Ending, Id, Policy, Revision, TaskResult};

#[derive(Default)]
pub(super) struct Effects {
    /// The time of the completion being handled.
    pub now: i64,
    is_first_revision: bool,
    /// How many more jobs may be handed to the engine.
    free_slots: usize,
    open: HashMap<Key, Effect>,
    next_key: Key,
    /// The effect of each id that the engine can report on.
    owners: HashMap<Id, Key>,
    tokens: HashMap<String, Key>,
    /// Those that were opened or closed since the last batch.
    pub changed_tokens: Vec<String>,
    /// The jobs that the engine has not been given yet, oldest first.
    queued: BTreeMap<Key, Decision>,
    decisions: Vec<Decision>,
}

pub(super) type Key = u64;

/// The Task that waits with a token.
#[derive(Clone, Debug)]
pub struct OpenToken {
    /// Its state's name.
    pub state: &'static str,
    /// Where in the execution it is.
    pub position: Id,
    /// When its `TimeoutSeconds` run out.
    pub deadline: Option<i64>,
    /// Whether a type is declared for its answer.
    pub is_typed: bool,
}

/// Something that the driver waits for: a job (a task or a child), a timer, or a job with a timeout.
#[derive(Default)]
pub(super) struct Effect {
    /// What its ids are made from.
    pub name: Id,
    /// The decision that starts its task or child, until that is done.
    pub job: Option<Decision>,
    pub child: Option<Box<Child>>,
    pub token: Option<String>,
    /// The name of its Task state, if it has one.
    pub task_state: &'static str,
    pub task: Option<&'static Task>,
    /// Whether an answer takes the place of the job's own result.
    pub prefers_answer: bool,
    /// When a timer ends, or a job times out.
    pub deadline: Option<i64>,
    /// The longest pause between heartbeats, in milliseconds.
    pub heartbeat: Option<i64>,
    /// Whether no heartbeat is due until the handler has returned.
    pub defers_heartbeat_clock: bool,
    /// Present while it is an activity that no worker has taken.
    pub clocks_once_taken: Option<Clocks>,
    pub state: EffectState,
}

#[derive(Default)]
pub(super) struct EffectState {
    is_timer: bool,
    /// When the timer, task or child started.
    opened: i64,
    last_heartbeat: i64,
    timer: Option<Id>,
    /// The number in its latest id, since no id may be used twice.
    serial: u32,
    /// Whether its child was started by another execution.
    is_shared: bool,
    /// The error of a cancel that has been passed on to its child.
    cancel: Option<Failure>,
    /// The name of the worker that has taken its activity, until the driver has heard of that.
    worker: Option<Value>,
    /// An answer that came before the handler had returned.
    early_answer: Option<Result<Value, Failure>>,
    result: Option<Result<Value, Failure>>,
    waker: Option<Waker>,
}

impl Effects {
    pub fn new(now: i64, policy: &Policy) -> Self {
        Self {
            now,
            is_first_revision: policy.revision == Revision::First,
            free_slots: policy.open.max(1),
            ..Self::default()
        }
    }

    /// The clock never goes back.
    pub fn advance_to(&mut self, time: i64) {
        self.now = self.now.max(time);
    }

    pub fn open(&mut self, mut effect: Effect) -> Key {
        let key = self.next_key;
        self.next_key += 1;
        effect.state.is_timer = effect.job.is_none();
        effect.state.opened = self.now;
        effect.state.last_heartbeat = self.now;
        self.tokens
            .extend(effect.token.clone().map(|token| (token, key)));
        self.changed_tokens.extend(effect.token.clone());
        self.queued.extend(effect.job.clone().map(|job| (key, job)));
        self.start_timer(key, &mut effect);
        self.open.insert(key, effect);
        key
    }

    pub fn poll(&mut self, key: Key, waker: &Waker) -> Poll<Result<Value, Failure>> {
        let Some(Effect { state, .. }) = self.open.get_mut(&key) else {
            return Poll::Pending;
        };
        state.waker = Some(waker.clone());
        state.result.take().map_or(Poll::Pending, Poll::Ready)
    }

    /// Forgets an effect, and cancels what it has open.
    pub fn close(&mut self, key: Key) {
        if let Some(mut effect) = self.open.remove(&key) {
            self.release(key, &mut effect);
        }
    }

    pub fn awaits(&self, token: &str) -> bool {
        self.tokens.contains_key(token)
    }

    /// Says why an answer does not fit the type declared for its Task, if it does not.
    pub fn check(&self, completion: &Completion) -> Result<(), String> {
        let Completion::Answer(token, Ok(output)) = completion else {
            return Ok(());
        };
        let task = (self.tokens.get(token)).and_then(|key| self.open.get(key)?.task);
        task.map_or(Ok(()), |task| task.check_output(output))
    }

    pub fn token(&self, token: &str) -> Option<OpenToken> {
        let effect = self.open.get(self.tokens.get(token)?)?;
        Some(OpenToken {
            state: effect.task_state,
            position: effect.name.clone(),
            deadline: effect.deadline,
            is_typed: effect.task.is_some_and(|task| task.check_answer.is_some()),
        })
    }

    /// Whether `id` is a timer that is open.
    pub fn is_timer(&self, id: &Id) -> bool {
        let effect = self.owners.get(id).and_then(|key| self.open.get(key));
        effect.is_some_and(|effect| effect.state.timer.as_ref() == Some(id))
    }

    /// Gives the waker of the effect that this settles, if it settles one.
    pub fn complete(&mut self, completion: Completion) -> Option<Waker> {
        // Its sender could not check it. The token stays open for a better answer.
        if !self.is_first_revision && self.check(&completion).is_err() {
            return None;
        }
        let key = *match &completion {
            Completion::Task(id, _)
            | Completion::Timer(id)
            | Completion::ChildStarted(id)
            | Completion::ChildFound(id, _)
            | Completion::ChildTaken(id)
            | Completion::ChildEnded(id, _)
            | Completion::Refused(id, _) => self.owners.get(id),
            Completion::Answer(token, _) | Completion::Heartbeat(token) => self.tokens.get(token),
            Completion::Stop(_) | Completion::Cancel(_) => None,
        }?;
        let mut effect = self.open.remove(&key)?;
        let waker = self
            .advance(key, &mut effect, completion)
            .and_then(|result| {
                self.release(key, &mut effect);
                effect.state.result = Some(result);
                effect.state.waker.take()
            });
        self.open.insert(key, effect);
        waker
    }

    /// The decisions since the last call. Jobs are handed out only now, and timers that were
    /// cancelled at once are left out, so that nothing starts in vain.
    pub fn take_decisions(&mut self) -> Vec<Decision> {
        let mut decisions = std::mem::take(&mut self.decisions);
        let cancelled: HashSet<Id> = decisions
            .iter()
            .filter_map(|decision| match decision {
                Decision::StartTimer { id, .. } if !self.owners.contains_key(id) => {
                    Some(id.clone())
                }
                _ => None,
            })
            .collect();
        decisions.retain(|decision| decision.id().is_none_or(|id| !cancelled.contains(id)));
        while self.free_slots > 0
            && let Some((key, job)) = self.queued.pop_first()
        {
            self.free_slots -= 1;
            self.owners.extend(job.id().map(|id| (id.clone(), key)));
            decisions.push(job);
        }
        decisions
    }

    /// The effect's result, if this completion gives it one.
    fn advance(
        &mut self,
        key: Key,
        effect: &mut Effect,
        completion: Completion,
    ) -> Option<Result<Value, Failure>> {
        match completion {
            Completion::Timer(id) => {
                effect.state.timer.take_if(|timer| *timer == id)?;
                self.owners.remove(&id);
                self.expire(key, effect)
            }
            Completion::Task(_, TaskResult::Lost) => {
                let Decision::ScheduleTask(_, mut request) = self.end_job(effect)? else {
                    return None;
                };
                request.mark_as_repeat();
                let job = Decision::ScheduleTask(effect.next_id("task"), request);
                self.queued.insert(key, job.clone());
                effect.job = Some(job);
                None
            }
            Completion::Task(_, TaskResult::Succeeded(worker)) if effect.is_offered() => {
                self.note_taken(key, effect, worker);
                None
            }
            Completion::Task(_, result) if effect.child.is_some() => {
                self.found(key, effect, result)
            }
            Completion::Task(_, result) => {
                self.end_job(effect)?;
                if result == TaskResult::Submitted && effect.token.is_some() {
                    // The handler's last heartbeat may not have been passed on.
                    effect.state.last_heartbeat = self.now;
                    return effect.state.early_answer.take();
                }
                effect.answer().or(Some(result.into_result()))
            }
            Completion::ChildStarted(_) => {
                effect.child.as_ref().filter(|child| !child.is_awaited())?;
                self.end_job(effect)?;
                effect.child_started()
            }
            Completion::ChildFound(id, started) => self.share(key, effect, id, started),
            Completion::ChildTaken(_) => self.find(key, effect),
            Completion::ChildEnded(_, ending) => {
                self.end_job(effect)?;
                effect
                    .answer()
                    .or_else(|| Some(effect.child_result(self.now, ending)))
            }
            Completion::Refused(_, failure) => {
                self.end_job(effect)?;
                Some(Err(failure))
            }
            Completion::Answer(token, result) => {
                self.tokens.remove(&token);
                self.changed_tokens.push(token);
                effect.state.early_answer = Some(result);
                let has_no_handler = effect.job.is_none() || effect.is_offered();
                effect.state.early_answer.take_if(|_| has_no_handler)
            }
            Completion::Heartbeat(_) => {
                effect.state.last_heartbeat = self.now;
                None
            }
            Completion::Stop(_) | Completion::Cancel(_) => None,
        }
    }

    fn expire(&mut self, key: Key, effect: &mut Effect) -> Option<Result<Value, Failure>> {
        if effect.state.is_timer {
            return Some(Ok(Value::NULL));
        }
        if effect.defers_heartbeat_clock && effect.job.is_some() {
            effect.state.last_heartbeat = self.now;
        }
        let (due, is_heartbeat) = effect.expiry()?;
        // Moving the timer at each heartbeat would cost two decisions, so it is restarted only here.
        if due > self.now {
            self.start_timer(key, effect);
            return None;
        }
        let expired = if is_heartbeat {
            Failure::missed_heartbeat()
        } else {
            Failure::timeout()
        };
        Some(effect.state.early_answer.take().unwrap_or(Err(expired)))
    }

    fn start_timer(&mut self, key: Key, effect: &mut Effect) {
        let Some((due, _)) = effect.expiry() else {
            return;
        };
        let id = if effect.state.is_timer {
            effect.name.clone()
        } else {
            effect.next_id("expiry")
        };
        self.owners.insert(id.clone(), key);
        effect.state.timer = Some(id.clone());
        let delay = due.saturating_sub(self.now).try_into().unwrap_or(0);
        self.decisions.push(Decision::StartTimer { id, due, delay });
    }

    /// Gives the effect's job, if the engine had it.
    fn end_job(&mut self, effect: &mut Effect) -> Option<Decision> {
        let job = effect.job.take()?;
        self.owners.remove(job.id()?)?;
        self.free_slots += 1;
        Some(job)
    }

    fn release(&mut self, key: Key, effect: &mut Effect) {
        self.queued.remove(&key);
        match self.end_job(effect) {
            Some(Decision::ScheduleTask(id, _)) => self.decisions.push(Decision::CancelTask(id)),
            Some(Decision::StartChild {
                id,
                record,
                awaited: true,
            }) => {
                self.decisions.push(Decision::CancelChild {
                    id,
                    execution: record.id,
                });
            }
            _ => {}
        }
        if let Some(id) = effect.state.timer.take() {
            self.owners.remove(&id);
            self.decisions.push(Decision::CancelTimer(id));
        }
        if let Some(token) = effect.token.take() {
            self.tokens.remove(&token);
            self.changed_tokens.push(token);
        }
    }
}

impl Effect {
    /// The first of its two clocks to run out, and whether that is the heartbeat's.
    fn expiry(&self) -> Option<(i64, bool)> {
        let heartbeat = self
            .heartbeat
            .map(|pause| (self.state.last_heartbeat + pause, true));
        let deadline = self.deadline.map(|deadline| (deadline, false));
        deadline.into_iter().chain(heartbeat).min()
    }

    fn answer(&mut self) -> Option<Result<Value, Failure>> {
        self.state.early_answer.take_if(|_| self.prefers_answer)
    }

    fn next_id(&mut self, kind: &str) -> Id {
        self.state.serial += 1;
        eco_format!("{kind}-{}-{}", self.name, self.state.serial)
    }

    fn child_result(&self, now: i64, ending: Ending) -> Result<Value, Failure> {
        match &self.child {
            Some(child) => child.ended(self.state.opened, now, &ending),
            None => ending.map_err(|error| {
                Failure::new(error.name().map(Into::into), error.cause().map(Into::into))
            }),
        }
    }
}
