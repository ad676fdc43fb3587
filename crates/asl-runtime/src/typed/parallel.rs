//! The Parallel state in the typed code.

use std::future::poll_fn;
use std::task::{Context, Poll, Waker, ready};

use super::execution::OnAbort;
use super::{Ended, Handlers, Perform, Stop, Thread, boxed, run_states};
use crate::budget::Budget;
use crate::failure::Failure;
use crate::join::Join;
use crate::sync::BoxFuture;

type Branch<'a> = BoxFuture<'a, Result<(), Failure>>;

struct Parallel<'a> {
    budget: &'a Budget,
    /// Of the branches' indexes.
    join: Join<usize>,
    started: usize,
    aborted: OnAbort<'a>,
}

impl Thread<'_> {
    /// Runs one branch, in the frame that `ended` holds.
    #[inline]
    pub fn branch<'a, F: Perform<O, H, D>, O: Copy + Send + Sync + 'a, H: Sync, D: Sync>(
        &'a self,
        index: usize,
        ended: &'a mut Ended<F>,
        outer: O,
        handlers: &'a Handlers<'_, H, D>,
    ) -> Branch<'a> {
        boxed(|| async move {
            let mut thread = self.child(index, F::START);
            // It only says by which route the Parallel was entered, which cannot fail.
            ended.typed.begin(outer, &mut thread);
            let handover =
                run_states(&mut ended.typed, outer, &mut thread, handlers, &mut ()).await;
            if let Some(handover) = handover.inspect_err(|failure| thread.note_uncaught(failure))? {
                ended.untyped = Some(handlers.finish_untyped(self.shared, *handover).await?);
            }
            Ok(())
        })
    }

    #[cold]
    fn note_uncaught(&self, failure: &Failure) {
        let is_aborted = self
            .shared
            .definition
            .counts_as_aborted(self.current(), failure);
        self.shared.count_events(is_aborted.into());
    }

    #[inline]
    pub fn parallel<const N: usize>(
        &self,
        mut branches: [Branch<'_>; N],
    ) -> impl Future<Output = Result<(), Stop>> + Send {
        // `ParallelStateStarted`
        self.shared.count_events(1);
        let mut parallel = Parallel {
            budget: self.budget(),
            join: Join::new(false),
            started: 0,
            aborted: self.shared.on_abort(0),
        };
        poll_fn(move |cx| {
            let result = parallel.poll(&mut branches, cx);
            if result.is_pending()
                && let Some(error) = self.shared.info.cancel_to_take()
            {
                parallel.cancel(&mut branches, error);
            }
            parallel.aborted.events = parallel.join.running().try_into().unwrap_or(0);
            result
        })
    }
}

impl Parallel<'_> {
    #[cold]
    fn cancel(&mut self, branches: &mut [Branch<'_>], error: &Failure) {
        let cx = &mut Context::from_waker(Waker::noop());
        (self.join).cancel(error, |index| {
            branches[*index].as_mut().poll(cx).map(Result::err)
        });
    }

    #[cold]
    fn poll_cancelled(&mut self, branches: &mut [Branch<'_>], cx: &Context<'_>) -> Poll<Failure> {
        (self.join).poll_cancelled(&mut self.budget, cx, |index, _, cx| {
            branches[*index].as_mut().poll(cx).map(Result::err)
        })
    }

    #[inline]
    fn poll(
        &mut self,
        branches: &mut [Branch<'_>],
        cx: &mut Context<'_>,
    ) -> Poll<Result<(), Stop>> {
        if self.join.is_cancelled() {
            let error = ready!(self.poll_cancelled(branches, cx));
            return Poll::Ready(Err(Stop::Failed(error)));
        }
        let count = branches.len();
        let mut poll = |index: &mut usize, _: &mut &Budget, cx: &mut Context<'_>| {
            branches[*index].as_mut().poll(cx)
        };
        let fail = |failure: Failure| Stop::Failed(failure.leaving_branch());
        self.join.begin_poll(cx);
        while let Some(ended) = ready!(self.join.poll_woken(&mut self.budget, &mut poll)) {
            ended.map_err(fail)?;
        }
        while self.started < count {
            self.started += 1;
            let ended = ready!(
                self.join
                    .start(self.started - 1, &mut self.budget, cx, &mut poll)
            );
            ended.transpose().map_err(fail)?;
        }
        if self.join.running() > 0 {
            return Poll::Pending;
        }
        Poll::Ready(Ok(()))
    }
}
