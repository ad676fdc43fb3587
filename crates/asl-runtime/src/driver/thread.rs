//! A thread of control: the machine, a branch or an iteration, going from state to state.

use std::borrow::Cow;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::map::MapRun;
use super::parallel::Parallel;
use super::retry::Retries;
use super::run::Run;
use super::{Host, task};
use crate::Value;
use crate::definition::{Eval, Kind, Next, Via, Wait, Work};
use crate::entropy::Entropy;
use crate::eval::{Cx, Frame};
use crate::failure::{Class, Failure, RUNTIME};
use crate::history::{Details, EventKind};

/// After this many states a thread lets others run, so that a loop with no effect in it can still
/// be timed out and cancelled.
const STATES_PER_POLL: u32 = 256;

pub(super) struct Thread<H: Host> {
    pub frame: Frame,
    /// The current state's input and, once the thread has ended, its output.
    pub data: Value,
    pub phase: Phase<H>,
    retries: Retries,
}

pub(super) enum Phase<H: Host> {
    /// About to enter `frame.state`.
    Ready,
    Waiting(&'static Wait, H::Timer),
    BackingOff(H::Timer),
    Calling(H::Pending),
    Parallel(Box<Parallel<H>>),
    Map(Box<MapRun<H>>),
    /// Stands for a group of iterations that the host runs elsewhere.
    Delegated(H::Pending),
}

#[derive(PartialEq, Eq)]
pub(super) enum Stop {
    Ended,
    BetweenStates,
}

/// How the current state ends, or `None` while it goes on.
type Outcome = Result<Option<Next>, Failure>;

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
        run: &mut Run<H>,
        cx: &mut Context<'_>,
        one_state: bool,
    ) -> Poll<Result<Stop, Failure>> {
        for _ in 0..STATES_PER_POLL {
            let outcome = match &mut self.phase {
                Phase::Ready => self.enter(run),
                Phase::Waiting(wait, timer) => {
                    ready!(Pin::new(timer).poll(cx));
                    (wait.exit)(&mut run.cx(&mut self.frame), &mut self.data).map(Some)
                }
                Phase::BackingOff(timer) => {
                    ready!(Pin::new(timer).poll(cx));
                    self.attempt(run)
                }
                Phase::Calling(pending) => {
                    let result = ready!(Pin::new(pending).poll(cx));
                    task::conclude(run, &mut self.frame, result)
                        .and_then(|result| self.finish(run, result))
                }
                Phase::Parallel(parallel) => {
                    let result = ready!(parallel.poll(run, &mut self.frame, cx));
                    result.and_then(|result| self.join(run, result))
                }
                Phase::Map(map) => {
                    let result = ready!(map.poll(run, &mut self.frame, cx));
                    if map.is_group() {
                        return self.end(result);
                    }
                    result.and_then(|result| self.join(run, result))
                }
                Phase::Delegated(pending) => {
                    let result = ready!(Pin::new(pending).poll(cx));
                    return self.end(result);
                }
            };
            let Some(next) = outcome.or_else(|failure| self.recover(run, failure))? else {
                continue;
            };
            self.leave(run, next)?;
            let Some(state) = run.rules.definition.states.get(next.state as usize) else {
                return Poll::Ready(Ok(Stop::Ended));
            };
            self.frame.state = state;
            if one_state {
                return Poll::Ready(Ok(Stop::BetweenStates));
            }
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    /// Cancels what the thread is waiting for.
    pub fn abort(&mut self, run: &mut Run<H>) {
        match &mut std::mem::replace(&mut self.phase, Phase::Ready) {
            Phase::Ready | Phase::Delegated(_) => return,
            Phase::Parallel(parallel) => parallel.abort(run),
            Phase::Map(map) => map.abort(run, &mut self.frame),
            Phase::Waiting(..) | Phase::BackingOff(_) | Phase::Calling(_) => {}
        }
        run.emit_aside(&mut self.frame, EventKind::StateAborted, || Details::None);
    }

    fn end(&mut self, result: Result<Value, Failure>) -> Poll<Result<Stop, Failure>> {
        self.phase = Phase::Ready;
        self.data = result?;
        Poll::Ready(Ok(Stop::Ended))
    }

    #[inline]
    fn enter(&mut self, run: &mut Run<H>) -> Outcome {
        self.frame.position.step += 1;
        self.frame.draws.set(0);
        if self.frame.notes.is_some() {
            self.note_entry(run)?;
        }
        let mut cx = run.cx(&mut self.frame);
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
                self.phase = Phase::Waiting(wait, run.host.sleep(&self.frame.position, delay));
                Ok(None)
            }
            Kind::Task(..) | Kind::Parallel(..) | Kind::Map(..) => self.attempt(run),
        }
    }

    fn note_entry(&mut self, run: &mut Run<H>) -> Result<(), Failure> {
        self.check_history(run)?;
        if let Some(notes) = &mut self.frame.notes {
            notes.before_entry = notes.last_event;
            if notes.context.is_some() {
                notes.entered = run.host.now();
            }
        }
        run.emit(&mut self.frame, EventKind::StateEntered, || {
            Details::Input(self.data.clone())
        });
        Ok(())
    }

    fn check_history(&mut self, run: &Run<H>) -> Result<(), Failure> {
        match run.rules.limits.history_events {
            Some(limit) if run.events + 1 >= limit => {
                let cause =
                    format_args!("The execution reached the limit of {limit} history events.");
                Err(run.cx(&mut self.frame).error(RUNTIME, cause))
            }
            _ => Ok(()),
        }
    }

    /// Starts a Task, Parallel or Map, for the first time or again.
    #[inline]
    fn attempt(&mut self, run: &mut Run<H>) -> Outcome {
        let (frame, data) = (&mut self.frame, &self.data);
        self.phase = match frame.state.kind {
            Kind::Task(work, task) => Phase::Calling(task::start(run, frame, work, task, data)?),
            Kind::Parallel(work, branches) => {
                Phase::Parallel(Parallel::start(run, frame, work, branches, data)?)
            }
            Kind::Map(work, map) => Phase::Map(MapRun::start(run, frame, work, map, data)?),
            _ => Phase::Ready,
        };
        Ok(None)
    }

    fn join(&mut self, run: &mut Run<H>, result: Value) -> Outcome {
        run.emit_aside(&mut self.frame, EventKind::StateSucceeded, || Details::None);
        self.finish(run, result)
    }

    #[inline]
    fn finish(&mut self, run: &mut Run<H>, result: Value) -> Outcome {
        let work = self.work();
        (work.finish)(&mut run.cx(&mut self.frame), &mut self.data, result).map(Some)
    }

    #[inline]
    fn work(&self) -> &'static Work {
        self.frame.state.work().unwrap_or(&Work::PLAIN)
    }

    /// Retry, then Catch.
    #[cold]
    fn recover(&mut self, run: &mut Run<H>, failure: Failure) -> Outcome {
        self.phase = Phase::Ready;
        let failure = self.report(run, failure);
        if *failure.class() == Class::Terminal {
            return Err(failure);
        }
        let (work, dialect) = (self.work(), run.rules.definition.dialect);
        let random = || run.cx(&mut self.frame).random();
        if let Some(delay) = self
            .retries
            .next_delay(work.retry, &failure, dialect, random)
        {
            self.check_history(run)
                .map_err(|failure| self.report(run, failure))?;
            self.frame.position.attempt += 1;
            self.phase = Phase::BackingOff(run.host.sleep(&self.frame.position, delay));
            return Ok(None);
        }
        if matches!(self.frame.state.kind, Kind::Parallel(..) | Kind::Map(..)) {
            run.mark(&mut self.frame, EventKind::StateFailed);
        }
        let Some((index, catcher)) = (0..)
            .zip(work.catch)
            .find(|(_, catcher)| failure.matches(catcher.errors, dialect))
        else {
            return Err(failure);
        };
        match (catcher.finish)(
            &mut run.cx(&mut self.frame),
            &mut self.data,
            failure.error_output(),
        ) {
            Ok(next) => Ok(Some(Next {
                via: Via::Catcher(index),
                ..next
            })),
            Err(failure) => Err(self.report(run, failure)),
        }
    }

    fn report(&mut self, run: &mut Run<H>, mut failure: Failure) -> Failure {
        if let Class::Evaluation(_) = failure.class() {
            // As on AWS, this event points to the same one as the state's first does.
            let before_entry = self.frame.notes.as_ref().map(|notes| notes.before_entry);
            self.frame.follow(before_entry.unwrap_or_default());
            run.emit(&mut self.frame, EventKind::EvaluationFailed, || {
                Details::Failure(failure.clone())
            });
            failure = failure.classed(Class::Ordinary);
        }
        failure.in_state(self.frame.state.name)
    }

    #[inline]
    fn leave(&mut self, run: &mut Run<H>, next: Next) -> Result<(), Failure> {
        if !matches!(self.phase, Phase::Ready) {
            self.phase = Phase::Ready;
        }
        if !run.rules.limits.admits(&self.data) {
            let failure = run.cx(&mut self.frame).too_large("Its output", &self.data);
            return Err(self.report(run, failure));
        }
        if self.frame.notes.is_some() {
            self.note_exit(run, next.via);
        }
        if self.frame.position.attempt > 0 {
            self.frame.position.attempt = 0;
            self.retries = Retries::default();
        }
        Ok(())
    }

    fn note_exit(&mut self, run: &mut Run<H>, via: Via) {
        let slots = self
            .frame
            .notes
            .as_mut()
            .map(|notes| std::mem::take(&mut notes.assigned));
        let named = |slot: usize| {
            (
                run.rules.definition.variables[slot],
                self.frame.variables[slot].clone().into(),
            )
        };
        let assigned = slots.into_iter().flatten().map(named).collect();
        run.emit(&mut self.frame, EventKind::StateExited, || {
            Details::Exited {
                output: self.data.clone(),
                assigned,
                via,
            }
        });
    }
}

/// Applies a field that, when absent, passes its data on.
#[inline]
pub(super) fn apply<'a>(
    field: Option<Eval>,
    cx: &Cx<'_>,
    data: &'a Value,
) -> Result<Cow<'a, Value>, Failure> {
    field.map_or(Ok(Cow::Borrowed(data)), |eval| {
        eval(cx, data).map(Cow::Owned)
    })
}
