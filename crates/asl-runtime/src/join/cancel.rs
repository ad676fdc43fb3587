//! A join that has been cancelled. It lets every member end, so that none is cut short while it
//! undoes its work, and then gives the cancel's error to its own state.

use std::task::{Context, Poll, Waker, ready};

use super::{Join, Waiting};
use crate::budget::Budget;
use crate::failure::{CANCELLED, Class, Failure, clip};

/// How much of a member's own error the cause quotes.
const QUOTED_CHARS: usize = 1024;

pub(super) struct Cancellation {
    failure: Failure,
    /// Whether its cause tells of a member that ended with another error.
    has_note: bool,
}

impl<M> Join<M> {
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        (self.waiting.as_ref()).is_some_and(|waiting| waiting.cancellation.is_some())
    }

    /// The error that its state gets, if it has been cancelled.
    #[inline]
    pub fn cancellation(&self) -> Option<Failure> {
        let cancellation = self.waiting.as_ref()?.cancellation.as_ref()?;
        Some(cancellation.failure.clone())
    }

    /// Has `pass_on` give the cancel to each member, and then wakes them all. It is `Ready`, with
    /// the error if there is one, for a member that has ended meanwhile.
    #[cold]
    #[inline(never)]
    pub fn cancel(
        &mut self,
        failure: &Failure,
        mut pass_on: impl FnMut(&mut M) -> Poll<Option<Failure>>,
    ) {
        if self.is_cancelled() {
            return;
        }
        let waiting =
            (self.waiting).get_or_insert_with(|| Waiting::new(Waker::noop(), self.repeats));
        let cancellation = waiting.cancellation.insert(Cancellation {
            failure: failure.clone(),
            has_note: false,
        });
        (self.mid_round, waiting.interrupted) = (false, None);
        for slot in &mut waiting.slots {
            match slot.member.as_mut().map(&mut pass_on) {
                None => {}
                Some(Poll::Pending) => slot.waker.wake_by_ref(),
                Some(Poll::Ready(ended)) => {
                    (slot.member, self.len) = (None, self.len - 1);
                    ended.inspect(|failure| cancellation.note(failure));
                }
            }
        }
    }

    /// Notes a member's error, if it has been cancelled.
    pub fn note_failure(&mut self, failure: &Failure) {
        if let Some(cancellation) = (self.waiting.as_mut()).and_then(|it| it.cancellation.as_mut())
        {
            cancellation.note(failure);
        }
    }

    /// Runs the members of a cancelled join to their ends. `poll` gives a member's error, if any.
    #[cold]
    #[inline(never)]
    pub fn poll_cancelled<S: AsRef<Budget>>(
        &mut self,
        shared: &mut S,
        cx: &Context<'_>,
        mut poll: impl FnMut(&mut M, &mut S, &mut Context<'_>) -> Poll<Option<Failure>>,
    ) -> Poll<Failure> {
        if shared.as_ref().is_held() {
            return Poll::Pending;
        }
        self.begin_poll(cx);
        while let Some(ended) = ready!(self.poll_woken(shared, &mut poll)) {
            match ended {
                Some(failure) if *failure.class() == Class::Terminal => {
                    return Poll::Ready(failure);
                }
                Some(failure) => self.note_failure(&failure),
                None => {}
            }
        }
        (self.cancellation().filter(|_| self.len == 0)).map_or(Poll::Pending, Poll::Ready)
    }
}

impl Cancellation {
    /// Keeps the first other error, since that may mean that something was not undone.
    fn note(&mut self, ended: &Failure) {
        let cause = self.failure.cause().unwrap_or_default();
        let is_same = ended.name() == Some(CANCELLED) && ended.cause() == Some(cause);
        if is_same || std::mem::replace(&mut self.has_note, true) {
            return;
        }
        self.failure = if ended.is_cancellation() {
            // An inner join has made the note.
            Failure::cancelled(ended.cause().unwrap_or_default())
        } else {
            let parts = [ended.name().or(Some("an unnamed error")), ended.cause()];
            let error = parts.into_iter().flatten().collect::<Vec<_>>().join(": ");
            let error = clip(&error, QUOTED_CHARS);
            Failure::cancelled(format_args!("{cause} (a branch then failed with {error})"))
        };
    }
}
