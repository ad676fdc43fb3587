//! A typed thread, going from state to state.

use std::future::poll_fn;
use std::ops::ControlFlow::Break;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use asl_value::projection::Slot;

use super::attempt::{Caller, Guarded, Suspend};
use super::handover::Handover;
use super::meter::Meter;
use super::{Cursor, END, Handlers, Perform, Scope, Shared, Step, Stop, Thread};
use crate::definition::{Kind, Work};
use crate::driver::{Recovery, Resume, Retries};
use crate::failure::{Class, Failure};
use crate::join;

/// What a thread does at the end of its scope. That of a Map may run the next iteration.
pub(crate) trait Sequel<F, O>: Suspend {
    /// Whether it has started the scope again.
    #[inline]
    fn restarts(&mut self, _: &mut F, _: O, _: &mut Thread<'_>) -> bool {
        false
    }
}

impl<F, O> Sequel<F, O> for () {}

/// Why a sprint has ended.
enum Halt {
    /// The thread is between two states, and its grant or its scope has ended.
    Between,
    /// A state was entered that needs more than a handler. `None` if it cannot go on in the typed code.
    Entered(Option<Step>),
    Stopped(Stop),
}

/// How a state goes on that has stopped.
enum Then {
    Next,
    Retry(Duration),
    /// The driver has to go on.
    Resume(Resume),
    Fail(Failure),
}

/// Runs a scope to its end or, if the execution is stepped, for one top-level state. Gives what the
/// driver needs if that has to take over.
#[inline]
#[expect(
    clippy::manual_async_fn,
    reason = "an `async fn` keeps two copies of its parameters"
)]
pub(crate) fn run_states<F: Perform<O, H, D>, O: Copy + Send + Sync, H: Sync, D: Sync>(
    frame: &mut F,
    outer: O,
    thread: &mut Thread<'_>,
    handlers: &Handlers<'_, H, D>,
    sequel: &mut impl Sequel<F, O>,
) -> impl Future<Output = Result<Option<Box<Handover>>, Failure>> + Send {
    async move {
        let (mut meter, mut retries) = (Meter::default(), Retries::default());
        let resume = loop {
            // A retry has its grant already.
            if thread.attempt == 0 {
                if thread.budget().is_spent() {
                    sequel.suspend();
                    if poll_fn(|_| poll_budget(thread.shared)).await.is_err() {
                        break Resume::Entry;
                    }
                }
                if !meter.grant(thread) {
                    break Resume::Entry;
                }
            }
            let halt = {
                let sprint = pin!(sprint(frame, outer, thread, handlers, &mut meter, sequel));
                Guarded(sprint)
                    .await
                    .unwrap_or_else(|panic| Halt::Stopped(Stop::Failed(panic)))
            };
            let stop = match halt {
                Halt::Between | Halt::Entered(Some(Step::Next(_) | Step::Call)) => None,
                Halt::Stopped(stop) => Some(stop),
                Halt::Entered(None) => break thread.miss_entry(&mut meter),
                Halt::Entered(Some(Step::Fail(failure))) => {
                    meter.settle(thread, 1);
                    return Err(failure.in_state(thread.current().name));
                }
                Halt::Entered(Some(Step::Wait(delay))) => {
                    meter.settle(thread, 1);
                    sequel.suspend();
                    if let Err(cancel) = Box::pin(sleep(thread.shared, delay)).await {
                        break Resume::Failed(cancel);
                    }
                    wake(frame, outer, thread).err()
                }
                Halt::Entered(Some(Step::Fork)) => {
                    meter.settle(thread, 1);
                    sequel.suspend();
                    // Its success has an event, as a Task's does.
                    meter.withheld = 2;
                    frame.fork(outer, handlers, thread).await.err()
                }
            };
            let delay = match stop
                .map(|stop| go_on(frame, outer, thread, &mut meter, &mut retries, stop))
            {
                None | Some(Then::Next) => None,
                Some(Then::Retry(delay)) => Some(delay),
                Some(Then::Resume(resume)) => break resume,
                Some(Then::Fail(failure)) => return Err(failure),
            };
            if let Some(delay) = delay {
                sequel.suspend();
                if let Err(cancel) = Box::pin(sleep(thread.shared, delay)).await {
                    break Resume::Failed(cancel);
                }
                meter.repeat(thread);
                continue;
            }
            meter.settle(thread, 0);
            if thread.attempt > 0 {
                (thread.attempt, retries) = (0, Retries::default());
            }
            if thread.state == END || (thread.parent.is_none() && thread.shared.is_stepped) {
                return Ok(None);
            }
            if thread.parent.is_some() && join::ends_turn(thread.step) {
                sequel.suspend();
                Box::pin(yield_turn(thread.shared)).await;
            }
        };
        Ok(Some(Handover::new(
            &(&*frame, outer),
            thread,
            retries,
            resume,
        )))
    }
}

/// Runs states and calls handlers for as long as all goes well, and the grant lasts.
#[inline]
#[expect(
    clippy::manual_async_fn,
    reason = "an `async fn` keeps two copies of its parameters"
)]
fn sprint<F: Perform<O, H, D>, O: Copy + Send + Sync, H: Sync, D: Sync>(
    frame: &mut F,
    outer: O,
    thread: &mut Thread<'_>,
    handlers: &Handlers<'_, H, D>,
    meter: &mut Meter,
    sequel: &mut impl Sequel<F, O>,
) -> impl Future<Output = Halt> + Send {
    async move {
        let mut caller = Caller::new(handlers, thread, meter, sequel);
        loop {
            let is_call = match advance(frame, outer, caller.thread, caller.meter) {
                Some(Step::Next(_)) => false,
                Some(Step::Call) => true,
                Some(Step::Wait(Duration::ZERO)) => match wake(frame, outer, caller.thread) {
                    Ok(()) => false,
                    Err(stop) => return Halt::Stopped(stop),
                },
                step => return Halt::Entered(step),
            };
            if is_call && let Err(stop) = frame.call(outer, &mut caller).await {
                return Halt::Stopped(stop);
            }
            let thread = &mut *caller.thread;
            if caller.meter.left == 0
                || (F::IS_COSTLY && thread.budget().is_spent())
                || (thread.state == END && !caller.sequel.restarts(frame, outer, thread))
            {
                return Halt::Between;
            }
        }
    }
}

/// Enters states for as long as they end at once, and the grant lasts. `None` if the one that the
/// thread is then at cannot go on in the typed code.
#[inline]
fn advance<F: Scope<O>, O: Copy>(
    frame: &mut F,
    outer: O,
    thread: &mut Thread<'_>,
    meter: &mut Meter,
) -> Option<Step> {
    let mut cursor = Cursor::new(thread, meter, F::READS_CONTEXT);
    let step = loop {
        if let Break(step) = frame.enter(outer, thread, &mut cursor) {
            break step;
        }
        if cursor.has_stopped() {
            break Some(Step::Next(cursor.state));
        }
    };
    cursor.finish(thread, meter);
    step
}

#[inline(always)]
fn wake<F: Scope<O>, O: Copy>(
    frame: &mut F,
    outer: O,
    thread: &mut Thread<'_>,
) -> Result<(), Stop> {
    thread.keep_draws();
    let step = frame.wake(outer, thread);
    thread.leave(step).ok_or(Stop::Waited)
}

#[cold]
#[inline(never)]
fn go_on<F: Scope<O>, O: Copy>(
    frame: &mut F,
    outer: O,
    thread: &mut Thread<'_>,
    meter: &mut Meter,
    retries: &mut Retries,
    stop: Stop,
) -> Then {
    let (to_come, resume) = match stop {
        Stop::Failed(failure) => return recover(frame, outer, thread, meter, retries, failure),
        Stop::Miss => {
            let task = thread.current().task();
            (
                task.map_or(2, |task| 4 + u8::from(task.is_submitted())),
                Resume::Attempt,
            )
        }
        Stop::Result(result) => (2, Resume::Result(*result)),
        Stop::Waited => (1, Resume::Waited),
    };
    meter.settle(thread, to_come);
    // The driver repeats what the typed code gives up on, and must draw the same numbers.
    thread.reset_draws();
    Then::Resume(resume)
}

/// Retry, then Catch.
fn recover<F: Scope<O>, O: Copy>(
    frame: &mut F,
    outer: O,
    thread: &mut Thread<'_>,
    meter: &mut Meter,
    retries: &mut Retries,
    failure: Failure,
) -> Then {
    let (catcher, failure) = match thread.choose_recovery(meter, retries, failure) {
        Ok(uncured) => uncured,
        Err(then) => return then,
    };
    let is_task = thread.current().task().is_some();
    thread.keep_draws();
    if let Some(catcher) = catcher {
        let mut error = Slot::new(failure.error_output());
        let step = frame.catch(outer, thread, catcher as usize, &mut error);
        if thread.leave(step).is_none() {
            thread.reset_draws();
            return Then::Resume(Resume::Failed(failure));
        }
    }
    // The failure of a Parallel or a Map.
    thread.shared.count_events(i64::from(!is_task));
    catcher.map_or(Then::Fail(failure), |_| Then::Next)
}

impl Thread<'_> {
    /// Gives the catcher, if any, of a failure that is not retried.
    fn choose_recovery(
        &mut self,
        meter: &mut Meter,
        retries: &mut Retries,
        failure: Failure,
    ) -> Result<(Option<u32>, Failure), Then> {
        let (shared, state) = (self.shared, self.current());
        // `TaskFailed` takes the place of `TaskSucceeded`.
        meter.settle(self, 1);
        shared.count_events(-i64::from(!matches!(state.kind, Kind::Task(..))));
        if shared.limits.has_no_room_for_event(shared.events())
            || matches!(failure.class(), Class::Evaluation(_) | Class::Cancelled)
        {
            return Err(Then::Resume(Resume::Failed(failure)));
        }
        let (failure, work) = (failure.in_state(state.name), state.work());
        let (work, dialect) = (work.unwrap_or(&Work::PLAIN), shared.definition.dialect);
        match retries.recover(work, &failure, dialect, || self.random()) {
            Recovery::Terminal => Err(Then::Fail(failure)),
            Recovery::Retry(delay) => {
                self.attempt += 1;
                self.keep_draws();
                Err(Then::Retry(delay))
            }
            Recovery::GiveUp(catcher) => Ok((catcher, failure)),
        }
    }

    /// Undoes the entry of a state, or the start of a retry.
    #[cold]
    fn miss_entry(&mut self, meter: &mut Meter) -> Resume {
        self.reset_draws();
        if self.attempt > 0 {
            meter.settle(self, 1);
            return Resume::Attempt;
        }
        meter.settle(self, 2);
        self.step -= 1;
        Resume::Entry
    }
}

/// Waits out a pause. The error is a cancel's.
#[inline(never)]
fn poll_budget(shared: &Shared) -> Poll<Result<(), Failure>> {
    match shared.info.cancel_to_take() {
        Some(error) => Poll::Ready(Err(error.clone())),
        None => shared.info.budget.poll_charge(0).map(Ok),
    }
}

/// The error is a cancel's.
async fn sleep(shared: &Shared, delay: Duration) -> Result<(), Failure> {
    let (mut timer, budget) = (pin!(tokio::time::sleep(delay)), &shared.info.budget);
    // A retry with no delay must not go on for ever without a pause.
    poll_fn(|_| poll_budget(shared)).await?;
    poll_fn(|cx| match shared.info.cancel_to_take() {
        Some(error) => Poll::Ready(Err(error.clone())),
        None => budget.check_wait(timer.as_mut().poll(cx)).map(Ok),
    })
    .await
}

/// Lets the thread's siblings run.
async fn yield_turn(shared: &Shared) {
    // A join counts an event for each member that it aborts, but one between two states has none.
    let uncounted = shared.on_abort(-1);
    let mut has_yielded = false;
    poll_fn(|cx| {
        if std::mem::replace(&mut has_yielded, true) || shared.info.budget.is_held() {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
    uncounted.cancel();
}
