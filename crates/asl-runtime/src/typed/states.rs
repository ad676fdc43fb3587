//! A typed thread, going from state to state.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use asl_projection::Slot;

use super::handover::Handover;
use super::{END, Handlers, Perform, Scope, Shared, Step, Stop, Thread, boxed};
use crate::definition::{Kind, Work};
use crate::driver::{Recovery, Resume, Retries};
use crate::failure::{Class, Failure};
use crate::{TaskContext, join};

/// Runs a scope to its end or, if the execution is stepped, for one top-level state. Gives what the
/// driver needs if that has to take over.
#[inline]
pub(crate) async fn run_states<F: Perform<O, H, D>, O: Copy + Send + Sync, H: Sync, D: Sync>(
    frame: &mut F,
    outer: O,
    thread: &mut Thread<'_>,
    handlers: &Handlers<'_, H, D>,
) -> Result<Option<Box<Handover>>, Failure> {
    let mut retries = Retries::default();
    let resume = 'states: loop {
        if thread.budget().is_spent() {
            poll_fn(|_| thread.budget().poll_charge(0)).await;
        }
        let Some(mut step) = advance(frame, outer, thread) else {
            break Resume::Entry;
        };
        // The driver repeats what the typed code gives up on, and must draw the same numbers.
        let mut draws = 0;
        while !matches!(step, Step::Next(_)) {
            let outcome = match step {
                Step::Call => {
                    let events = thread.begin_attempt();
                    let cx = TaskContext::typed(&*thread, handlers.data);
                    let work = pin!(frame.call(outer, handlers.tasks, cx, thread.state));
                    thread.supervise(work, events).await
                }
                Step::Fork => boxed(|| frame.fork(outer, handlers, thread, thread.state)).await,
                Step::Wait(delay) => {
                    if !delay.is_zero() {
                        sleep(thread.shared, delay).await;
                    }
                    draws = thread.draws();
                    let Some(next) = frame.wake(outer, thread) else {
                        break 'states thread.rewind(draws, Resume::Waited);
                    };
                    thread.leave(&next);
                    break;
                }
                Step::Fail(failure) => return Err(failure.in_state(thread.current().name)),
                Step::Next(_) => break,
            };
            let failure = match outcome {
                Ok(mut reply) => {
                    draws = thread.draws();
                    let Some(next) = frame.leave(outer, thread, &mut reply) else {
                        let result = frame.result(outer, thread, reply);
                        break 'states thread.rewind(draws, Resume::Result(result));
                    };
                    // `TaskSucceeded`, or the same of a Parallel or a Map.
                    thread.shared.count_events(1);
                    thread.leave(&next);
                    break;
                }
                Err(Stop::Miss) => break 'states thread.rewind(draws, Resume::Attempt),
                Err(Stop::Failed(failure)) => failure,
            };
            match recover(frame, outer, thread, &mut retries, failure)? {
                Recovered::Caught => break,
                Recovered::Untyped(failure) => break 'states Resume::Failed(failure),
                Recovered::Retry(delay) => sleep(thread.shared, delay).await,
            }
            draws = thread.draws();
            step = match frame.enter(outer, thread) {
                Some(step) => step,
                None => break 'states thread.rewind(draws, Resume::Attempt),
            };
        }
        if thread.attempt > 0 {
            (thread.attempt, retries) = (0, Retries::default());
        }
        if thread.state == END {
            return Ok(None);
        }
        if thread.parent.is_none() {
            thread.shared.set_state(thread.state);
            if thread.shared.is_stepped {
                return Ok(None);
            }
        } else if join::ends_turn(thread.step) {
            yield_turn(thread.shared).await;
        }
    };
    Ok(Some(Handover::new(
        &(&*frame, outer),
        thread,
        retries,
        resume,
    )))
}

/// Enters states for as long as they end at once, and nothing else is due. `None` if the one that
/// the thread is then at cannot be entered.
#[inline(always)]
fn advance<F: Scope<O>, O: Copy>(frame: &mut F, outer: O, thread: &mut Thread<'_>) -> Option<Step> {
    let (shared, first) = (thread.shared, thread.step);
    let mut last = join::turn_end(first);
    if thread.parent.is_none() && shared.is_stepped {
        last = first + 1;
    }
    if let Some(limit) = shared.limits.history_events {
        // Each state has two events, and can be entered while there is room for both.
        let states = Some(limit.saturating_sub(shared.events()) / 2).filter(|&it| it > 0)?;
        last = last.min(first.saturating_add(states));
    }
    let step = loop {
        thread.step += 1;
        thread.reset_draws();
        if F::READS_CONTEXT {
            thread.entered = shared.info.now();
        }
        let step = frame.enter(outer, thread);
        let Some(Step::Next(next)) = step else {
            break step;
        };
        thread.state = next;
        if next == END || thread.step == last || (F::IS_COSTLY && thread.budget().is_spent()) {
            break step;
        }
    };
    thread.step -= u64::from(step.is_none());
    let entered = u32::try_from(thread.step - first).unwrap_or(u32::MAX);
    let is_inside = !matches!(step, None | Some(Step::Next(_)));
    shared.count_events(2 * i64::from(entered) - i64::from(is_inside));
    thread.budget().charge(entered as usize);
    if thread.parent.is_none() {
        shared.set_state(thread.state);
    }
    step
}

enum Recovered {
    Retry(Duration),
    Caught,
    /// The driver has to decide.
    Untyped(Failure),
}

/// Retry, then Catch.
#[cold]
fn recover<F: Scope<O>, O: Copy>(
    frame: &mut F,
    outer: O,
    thread: &mut Thread<'_>,
    retries: &mut Retries,
    failure: Failure,
) -> Result<Recovered, Failure> {
    let (shared, state) = (thread.shared, thread.current());
    let is_task = matches!(state.kind, Kind::Task(..));
    // `TaskFailed`
    shared.count_events(i64::from(is_task));
    if shared.limits.has_no_room_for_event(shared.events())
        || matches!(failure.class(), Class::Evaluation(_))
    {
        return Ok(Recovered::Untyped(failure));
    }
    let (failure, work) = (
        failure.in_state(state.name),
        state.work().unwrap_or(&Work::PLAIN),
    );
    let recovery = retries.recover(work, &failure, shared.definition.dialect, || {
        thread.random()
    });
    let catcher = match recovery {
        Recovery::Terminal => return Err(failure),
        Recovery::Retry(delay) => {
            thread.attempt += 1;
            thread.budget().charge(1);
            return Ok(Recovered::Retry(delay));
        }
        Recovery::GiveUp(catcher) => catcher,
    };
    let draws = thread.draws();
    if let Some(catcher) = catcher {
        let mut error = Slot::new(failure.error_output());
        let Some(next) = frame.catch(outer, thread, catcher as usize, &mut error) else {
            return Ok(thread.rewind(draws, Recovered::Untyped(failure)));
        };
        thread.leave(&next);
    }
    // The failure of a Parallel or a Map.
    shared.count_events(i64::from(!is_task));
    catcher.map(|_| Recovered::Caught).ok_or(failure)
}

impl Thread<'_> {
    #[inline]
    fn leave(&mut self, next: &Step) {
        if let Step::Next(state) = next {
            self.state = *state;
        }
        self.shared.count_events(1);
    }

    #[cold]
    fn rewind<T>(&self, draws: u32, then: T) -> T {
        self.set_draws(draws);
        then
    }
}

async fn sleep(shared: &Shared, delay: Duration) {
    let (mut timer, budget) = (Box::pin(tokio::time::sleep(delay)), &shared.info.budget);
    // A retry with no delay must not go on for ever without a pause.
    poll_fn(|_| budget.poll_charge(0)).await;
    poll_fn(|cx| budget.check_wait(timer.as_mut().poll(cx))).await;
}

/// Lets the thread's siblings run.
async fn yield_turn(shared: &Shared) {
    // A join counts an event for each member that it aborts, but one between two states has none.
    let uncounted = shared.on_abort(-1);
    let mut has_yielded = false;
    poll_fn(|cx| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
    uncounted.cancel();
}
