//! A cancel, which raises an error in the running states, innermost first.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::shared::Shared;
use super::thread::{Phase, Resume, Thread, Transition};
use super::{Driver, Host, task};
use crate::definition::{Frame, Kind};
use crate::failure::Failure;

/// A thread that has a cancel's error, and cannot raise it yet.
pub(super) enum Deferred<H: Host> {
    /// Until the child execution of its Task has ended.
    Child(H::Pending, Failure),
    /// It stands for a group of iterations that had not started, and so has no state to raise it in.
    Group(Failure),
}

impl<H: Host> Driver<H> {
    /// Gives every thread the error, which each raises when it is next polled.
    pub fn cancel(&mut self, failure: &Failure) {
        if !self.has_ended() {
            self.thread.cancel(&mut self.shared, failure);
        }
    }

    /// Whether it was cancelled between two top-level states, and has yet to raise the error.
    pub fn is_cancel_due(&self) -> bool {
        matches!(self.thread.phase, Phase::CancelDue(_))
    }
}

impl<H: Host> Thread<H> {
    /// Calling it again before the next poll changes nothing.
    #[cold]
    pub(super) fn cancel(&mut self, shared: &mut Shared<H>, failure: &Failure) {
        let raise = |resume| Phase::Resuming(Box::new(resume));
        let defer = |deferred| Phase::CancelDeferred(Box::new(deferred));
        let position = &self.frame.position;
        self.phase = match std::mem::replace(&mut self.phase, Phase::Ready) {
            Phase::Ready => Phase::CancelDue(failure.clone()),
            Phase::Resuming(resume) if resume.is_cancellation() => Phase::Resuming(resume),
            Phase::Waiting(..) | Phase::BackingOff(_) | Phase::Resuming(_) => {
                raise(Resume::Failed(failure.clone()))
            }
            Phase::Calling(call) if shared.host.cancel_child(position, &call, failure) => {
                defer(Deferred::Child(call, failure.clone()))
            }
            Phase::Calling(_) => raise(Resume::Result(Err(failure.clone()))),
            Phase::Delegated(group) if shared.host.cancel_child(position, &group, failure) => {
                Phase::Delegated(group)
            }
            Phase::Delegated(_) => defer(Deferred::Group(failure.clone())),
            Phase::Parallel(mut parallel) => {
                parallel.cancel(shared, failure);
                Phase::Parallel(parallel)
            }
            Phase::Map(mut map) => {
                map.cancel(shared, failure);
                Phase::Map(map)
            }
            phase @ (Phase::CancelDue(_) | Phase::CancelDeferred(_)) => phase,
        };
    }

    /// Enters the next state. One that ends at once runs as usual, since it could not catch the
    /// error, and the first that could wait fails before it has done anything.
    #[cold]
    pub(super) fn enter_cancelled(
        &mut self,
        shared: &mut Shared<H>,
        failure: Failure,
    ) -> Poll<Transition> {
        ready!(shared.host.budget().poll_charge(self.entry_cost()));
        self.arrive(shared)?;
        Poll::Ready(match self.frame.state.kind {
            Kind::Pass(state)
            | Kind::Choice { choose: state, .. }
            | Kind::Succeed(state)
            | Kind::Fail(state) => state(&mut shared.cx(&mut self.frame), &mut self.data).map(Some),
            Kind::Wait(_) | Kind::Task(..) | Kind::Parallel(..) | Kind::Map(..) => Err(failure),
        })
    }

    /// Whatever a cancelled child ends with, its Task gets the cancel's error.
    #[cold]
    pub(super) fn poll_cancelled_child(
        shared: &mut Shared<H>,
        frame: &mut Frame,
        (child, failure): (&mut H::Pending, &Failure),
        cx: &mut Context<'_>,
    ) -> Poll<Transition> {
        _ = ready!(shared.host.budget().check_wait(Pin::new(child).poll(cx)));
        Poll::Ready(task::conclude(shared, frame, Err(failure.clone())).map(|_| None))
    }
}

impl Resume {
    fn is_cancellation(&self) -> bool {
        matches!(self, Self::Failed(it) | Self::Result(Err(it)) if it.is_cancellation())
    }
}
