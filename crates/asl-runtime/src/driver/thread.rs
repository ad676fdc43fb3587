//! A thread of control: the machine, a branch or an iteration, going from state to state.

use std::borrow::Cow;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use asl_primitives::entropy::Entropy;

use super::cancel::Deferred;
use super::map::MapRun;
use super::parallel::Parallel;
use super::retry::{Recovery, Retries};
use super::shared::Shared;
use super::{Host, task};
use crate::definition::{Cx, Eval, Frame, Kind, Next, Via, Wait, Work};
use crate::failure::{Class, Failure, RUNTIME};
use crate::history::{Details, EventKind};
use crate::{Value, join};

/// In format 1, every thread yielded after this many changes of phase in one poll.
const FORMAT_1_PHASES_PER_POLL: u32 = 256;

/// A state costs one unit of the budget, and one more for this many bytes of input. That stands
/// for the look-ups, comparisons and shallow copies that are not charged one by one.
const INPUT_BYTES_PER_UNIT: usize = 4 << 10;

pub(super) struct Thread<H: Host> {
    pub frame: Frame,
    /// The current state's input and, once the thread has ended, its output.
    pub data: Value,
    pub phase: Phase<H>,
    pub retries: Retries,
}

pub(super) enum Phase<H: Host> {
    /// About to enter `frame.state`.
    Ready,
    /// The same, with a cancel's error to raise.
    CancelDue(Failure),
    Waiting(&'static Wait, H::Timer),
    BackingOff(H::Timer),
    Calling(H::Pending),
    Parallel(Box<Parallel<H>>),
    Map(Box<MapRun<H>>),
    /// Stands for a group of iterations that the host runs elsewhere.
    Delegated(H::Pending),
    /// Taken over from the typed code, or cancelled, in the middle of `frame.state`.
    Resuming(Box<Resume>),
    CancelDeferred(Box<Deferred<H>>),
}

/// How far the typed code has come with a state.
pub(crate) enum Resume {
    /// It has not entered it.
    Entry,
    /// An attempt is due.
    Attempt,
    /// A Wait is over.
    Waited,
    /// A Task, a Parallel or a Map has ended.
    Result(Result<Value, Failure>),
    /// It has failed, and neither Retry nor Catch has been applied.
    Failed(Failure),
}

#[derive(PartialEq, Eq)]
pub(super) enum Stop {
    Ended,
    BetweenStates,
}

/// How the current state ends, or `None` while it goes on.
pub(super) type Transition = Result<Option<Next>, Failure>;

impl<H: Host> Phase<H> {
    #[inline]
    pub fn is_between_states(&self) -> bool {
        matches!(self, Self::Ready | Self::CancelDue(_))
    }
}

impl<H: Host> Thread<H> {
    #[inline]
    pub fn new(frame: Frame, data: Value) -> Self {
        Self {
            frame,
            data,
            phase: Phase::Ready,
            retries: Retries::default(),
        }
    }

    pub fn poll(
        &mut self,
        shared: &mut Shared<H>,
        cx: &mut Context<'_>,
        one_state: bool,
    ) -> Poll<Result<Stop, Failure>> {
        let mut phases = 0;
        loop {
            if shared.is_format_1() {
                if phases == FORMAT_1_PHASES_PER_POLL {
                    break;
                }
                phases += 1;
            }
            let budget = shared.host.budget();
            let outcome = match &mut self.phase {
                Phase::Ready => {
                    ready!(budget.poll_charge(self.entry_cost()));
                    self.enter(shared)
                }
                Phase::Waiting(wait, timer) => {
                    ready!(budget.check_wait(Pin::new(timer).poll(cx)));
                    (wait.exit)(&mut shared.cx(&mut self.frame), &mut self.data).map(Some)
                }
                Phase::BackingOff(timer) => {
                    ready!(budget.poll_charge(1));
                    ready!(budget.check_wait(Pin::new(timer).poll(cx)));
                    self.attempt(shared)
                }
                Phase::Calling(pending) => {
                    task::note_worker(shared, &mut self.frame, pending);
                    let budget = shared.host.budget();
                    let result = ready!(budget.check_wait(Pin::new(pending).poll(cx)));
                    task::conclude(shared, &mut self.frame, result)
                        .and_then(|result| self.finish(shared, result))
                }
                Phase::Parallel(parallel) => {
                    let result = ready!(parallel.poll(shared, &mut self.frame, cx));
                    result.and_then(|result| self.join(shared, result))
                }
                Phase::Map(map) => {
                    let result = ready!(map.poll(shared, &mut self.frame, cx));
                    if map.is_group() {
                        return self.end(result);
                    }
                    result.and_then(|result| self.join(shared, result))
                }
                Phase::Resuming(_) => self.resume(shared),
                Phase::CancelDue(failure) => {
                    let failure = failure.clone();
                    ready!(self.enter_cancelled(shared, failure))
                }
                Phase::CancelDeferred(deferred) => match &mut **deferred {
                    Deferred::Child(child, failure) => {
                        let frame = &mut self.frame;
                        ready!(Self::poll_cancelled_child(
                            shared,
                            frame,
                            (child, failure),
                            cx
                        ))
                    }
                    Deferred::Group(failure) => return Poll::Ready(Err(failure.clone())),
                },
                Phase::Delegated(pending) => {
                    let result = ready!(Pin::new(pending).poll(cx));
                    return self.end(result);
                }
            };
            let Some(next) = outcome.or_else(|failure| self.recover(shared, failure))? else {
                continue;
            };
            self.leave(shared, next)?;
            let Some(state) = shared.config.definition.states.get(next.state as usize) else {
                return Poll::Ready(Ok(Stop::Ended));
            };
            self.frame.state = state;
            if one_state {
                return Poll::Ready(Ok(Stop::BetweenStates));
            }
            let position = &self.frame.position;
            if join::ends_turn(position.step) && position.parent.is_some() && !shared.is_format_1()
            {
                break;
            }
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    /// Cancels what the thread is waiting for.
    pub fn abort(&mut self, shared: &mut Shared<H>) {
        match &mut std::mem::replace(&mut self.phase, Phase::Ready) {
            Phase::Ready | Phase::CancelDue(_) | Phase::Delegated(_) | Phase::Resuming(_) => return,
            Phase::Parallel(parallel) => parallel.abort(shared),
            Phase::Map(map) => map.abort(shared, &mut self.frame),
            Phase::Waiting(..)
            | Phase::BackingOff(_)
            | Phase::Calling(_)
            | Phase::CancelDeferred(_) => {}
        }
        shared.emit_unchained(&mut self.frame, EventKind::StateAborted, || Details::None);
    }

    /// Notes that a branch of a Parallel has failed. AWS counts a Task whose error did that among the
    /// states that it aborts.
    #[cold]
    pub fn note_uncaught(&mut self, shared: &mut Shared<H>, failure: &Failure) {
        let frame = &mut self.frame;
        // A group of iterations has entered no state.
        if frame.position.step > 0
            && !shared.is_format_1()
            && (shared.config.definition).counts_as_aborted(frame.state, failure)
        {
            shared.emit_unchained(frame, EventKind::StateAborted, || Details::Uncaught);
        }
    }

    #[cold]
    fn resume(&mut self, shared: &mut Shared<H>) -> Transition {
        let Phase::Resuming(resume) = std::mem::replace(&mut self.phase, Phase::Ready) else {
            return Ok(None);
        };
        match (*resume, &self.frame.state.kind) {
            (Resume::Waited, Kind::Wait(wait)) => {
                (wait.exit)(&mut shared.cx(&mut self.frame), &mut self.data).map(Some)
            }
            (Resume::Result(result), Kind::Task(..)) => {
                let result = task::conclude(shared, &mut self.frame, result)?;
                self.finish(shared, result)
            }
            (Resume::Result(result), _) => self.join(shared, result?),
            (Resume::Failed(failure), _) => Err(failure),
            (Resume::Entry | Resume::Attempt | Resume::Waited, _) => self.attempt(shared),
        }
    }

    fn end(&mut self, result: Result<Value, Failure>) -> Poll<Result<Stop, Failure>> {
        self.phase = Phase::Ready;
        self.data = result?;
        Poll::Ready(Ok(Stop::Ended))
    }

    #[inline]
    pub(super) fn entry_cost(&self) -> usize {
        1 + self.data.json_len() / INPUT_BYTES_PER_UNIT
    }

    /// Begins a visit to the current state.
    #[inline]
    pub(super) fn arrive(&mut self, shared: &mut Shared<H>) -> Result<(), Failure> {
        self.frame.position.step += 1;
        self.frame.draws.set(0);
        if self.frame.tracking.is_some() {
            self.record_entry(shared)?;
        }
        Ok(())
    }

    #[inline]
    fn enter(&mut self, shared: &mut Shared<H>) -> Transition {
        self.arrive(shared)?;
        let mut cx = shared.cx(&mut self.frame);
        match cx.frame.state.kind {
            Kind::Pass(state)
            | Kind::Choice { choose: state, .. }
            | Kind::Succeed(state)
            | Kind::Fail(state) => state(&mut cx, &mut self.data).map(Some),
            Kind::Wait(wait) => {
                let delay = cx.delay(&wait.until, &*apply(wait.select, &cx, &self.data)?)?;
                if delay.is_zero() {
                    return (wait.exit)(&mut cx, &mut self.data).map(Some);
                }
                self.phase = Phase::Waiting(wait, shared.host.sleep(&self.frame.position, delay));
                Ok(None)
            }
            Kind::Task(..) | Kind::Parallel(..) | Kind::Map(..) => self.attempt(shared),
        }
    }

    fn record_entry(&mut self, shared: &mut Shared<H>) -> Result<(), Failure> {
        self.check_history(shared)?;
        if let Some(tracking) = &mut self.frame.tracking {
            tracking.before_entry = tracking.last_event;
            if tracking.context.is_some() {
                tracking.entered = shared.host.now();
            }
        }
        shared.emit(&mut self.frame, EventKind::StateEntered, || {
            Details::Input(self.data.clone())
        });
        Ok(())
    }

    fn check_history(&mut self, shared: &Shared<H>) -> Result<(), Failure> {
        let limits = &shared.config.limits;
        match limits.history_events {
            Some(limit) if limits.has_no_room_for_event(shared.events) => {
                let cause =
                    format_args!("The execution reached the limit of {limit} history events.");
                Err(shared.cx(&mut self.frame).error(RUNTIME, cause))
            }
            _ => Ok(()),
        }
    }

    /// Starts a Task, Parallel or Map, for the first time or again.
    #[inline]
    fn attempt(&mut self, shared: &mut Shared<H>) -> Transition {
        let (frame, data) = (&mut self.frame, &self.data);
        self.phase = match frame.state.kind {
            Kind::Task(work, task) => Phase::Calling(task::start(shared, frame, work, task, data)?),
            Kind::Parallel(work, branches) => {
                Phase::Parallel(Parallel::start(shared, frame, work, branches, data)?)
            }
            Kind::Map(work, map) => Phase::Map(MapRun::start(shared, frame, work, map, data)?),
            _ => Phase::Ready,
        };
        Ok(None)
    }

    fn join(&mut self, shared: &mut Shared<H>, result: Value) -> Transition {
        shared.emit_unchained(&mut self.frame, EventKind::StateSucceeded, || Details::None);
        self.finish(shared, result)
    }

    #[inline]
    fn finish(&mut self, shared: &mut Shared<H>, result: Value) -> Transition {
        let work = self.work();
        (work.finish)(&mut shared.cx(&mut self.frame), &mut self.data, result).map(Some)
    }

    #[inline]
    fn work(&self) -> &'static Work {
        self.frame.state.work().unwrap_or(&Work::PLAIN)
    }

    /// Retry, then Catch.
    #[cold]
    fn recover(&mut self, shared: &mut Shared<H>, failure: Failure) -> Transition {
        self.phase = Phase::Ready;
        let failure = self.report(shared, failure);
        let (work, dialect) = (self.work(), shared.config.definition.dialect);
        let random = || shared.cx(&mut self.frame).random();
        let catcher = match self.retries.recover(work, &failure, dialect, random) {
            Recovery::Terminal => return Err(failure),
            Recovery::Retry(delay) => {
                self.check_history(shared)
                    .map_err(|failure| self.report(shared, failure))?;
                self.frame.position.attempt += 1;
                self.phase = Phase::BackingOff(shared.host.sleep(&self.frame.position, delay));
                return Ok(None);
            }
            Recovery::GiveUp(catcher) => catcher,
        };
        if matches!(self.frame.state.kind, Kind::Parallel(..) | Kind::Map(..)) {
            shared.emit_bare(&mut self.frame, EventKind::StateFailed);
        }
        let Some(index) = catcher else {
            return Err(failure);
        };
        match (work.catch[index as usize].finish)(
            &mut shared.cx(&mut self.frame),
            &mut self.data,
            failure.error_output(),
        ) {
            Ok(next) => Ok(Some(Next {
                via: Via::Catcher(index),
                ..next
            })),
            Err(failure) => Err(self.report(shared, failure)),
        }
    }

    fn report(&mut self, shared: &mut Shared<H>, mut failure: Failure) -> Failure {
        if let Class::Evaluation(_) = failure.class() {
            // As on AWS, this event has the `previousEventId` of the state's `StateEntered`.
            let before_entry = self
                .frame
                .tracking
                .as_ref()
                .map(|tracking| tracking.before_entry);
            self.frame.follow(before_entry.unwrap_or_default());
            shared.emit(&mut self.frame, EventKind::EvaluationFailed, || {
                Details::Failure(failure.clone())
            });
            failure = failure.classed(Class::Ordinary);
        }
        failure.in_state(self.frame.state.name)
    }

    #[inline]
    fn leave(&mut self, shared: &mut Shared<H>, next: Next) -> Result<(), Failure> {
        if !self.phase.is_between_states() {
            self.phase = Phase::Ready;
        }
        if !shared.config.limits.admits(&self.data) {
            let failure = shared
                .cx(&mut self.frame)
                .too_large("Its output", &self.data);
            return Err(self.report(shared, failure));
        }
        if self.frame.tracking.is_some() {
            self.record_exit(shared, next.via);
        }
        if self.frame.position.attempt > 0 {
            self.frame.position.attempt = 0;
            self.retries = Retries::default();
        }
        Ok(())
    }

    fn record_exit(&mut self, shared: &mut Shared<H>, via: Via) {
        let slots = self
            .frame
            .tracking
            .as_mut()
            .map(|tracking| std::mem::take(&mut tracking.assigned));
        let named = |slot: usize| {
            (
                shared.config.definition.variables[slot],
                self.frame.variables[slot].clone().into(),
            )
        };
        let assigned = slots.into_iter().flatten().map(named).collect();
        shared.emit(&mut self.frame, EventKind::StateExited, || {
            Details::Exited {
                output: self.data.clone(),
                assigned,
                via,
            }
        });
    }
}

/// Evaluates an optional field such as `InputPath`, whose default is the data unchanged.
#[inline]
pub(crate) fn apply<'a>(
    field: Option<Eval>,
    cx: &Cx<'_>,
    data: &'a Value,
) -> Result<Cow<'a, Value>, Failure> {
    field.map_or(Ok(Cow::Borrowed(data)), |eval| {
        eval(cx, data).map(Cow::Owned)
    })
}
