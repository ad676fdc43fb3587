//! An inline Map in the typed code.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Mutex, OnceLock};
use std::task::{Context, Poll, Waker, ready};

use asl_value::projection::Slot;
use ecow::EcoVec;

use super::execution::OnAbort;
use super::handover::{Frames, Handover};
use super::series::Series;
use super::{END, Ended, Handlers, Iteration, Operands, Perform, Stop, Thread, boxed, run_states};
use crate::Value;
use crate::budget::Budget;
use crate::definition::{Amount, Kind};
use crate::driver::{Resume, Retries, apply};
use crate::failure::{Class, Failure};
use crate::join::Join;
use crate::sync::lock;

/// How an iteration ends.
enum Outcome<T> {
    Typed(T),
    Untyped(Value),
    Failed(Failure),
    /// Its input could not be made, which is the Map's own failure.
    Unselected(Failure),
}

/// The Map's own frame, which the driver's code reads for an item that the typed code cannot select.
struct Parent<'a> {
    frames: &'a dyn Frames,
    /// Its data and its variables.
    json: OnceLock<(Value, EcoVec<Option<Value>>)>,
}

struct Map<'a, T, I> {
    thread: &'a Thread<'a>,
    count: usize,
    concurrency: usize,
    next: usize,
    join: Join<(usize, Pin<Box<I>>)>,
    /// An iteration that has ended, whose memory the next one uses.
    spare: Option<Pin<Box<I>>>,
    /// The outputs up to the first that is missing or untyped, and those from there on.
    outputs: Vec<T>,
    later: VecDeque<Option<Result<T, Value>>>,
    aborted: OnAbort<'a>,
}

impl Thread<'_> {
    /// Runs the iterations of the current state, each in a frame `F`.
    #[inline]
    #[expect(
        clippy::manual_async_fn,
        reason = "the bound `Send` is then proved once, here"
    )]
    pub fn map<F, O, H, D>(
        &self,
        count: usize,
        outer: O,
        handlers: &Handlers<'_, H, D>,
        frames: &dyn Frames,
    ) -> impl Future<Output = Result<Ended<Slot<Vec<F::Output>>>, Stop>> + Send
    where
        F: Iteration<O> + Perform<O, H, D>,
        O: Copy + Send + Sync,
        H: Sync,
        D: Sync,
    {
        async move {
            let parent = &Parent {
                frames,
                json: OnceLock::new(),
            };
            let returned = &Mutex::new(None);
            let start = move |index, series| {
                self.iteration::<F, O, H, D>(index, series, outer, handlers, parent)
            };
            let mut map = Map::new(self, count);
            poll_fn(|cx| {
                let result = map.poll(start, returned, cx);
                if result.is_pending()
                    && let Some(error) = self.shared.info.cancel_to_take()
                {
                    let cx = &mut Context::from_waker(Waker::noop());
                    map.join
                        .cancel(error, |(_, it)| it.as_mut().poll(cx).map(Outcome::failure));
                }
                // `MapIterationAborted`, and the same of the state that each is in.
                map.aborted.events = (2 * map.join.running()).try_into().unwrap_or(0);
                result
            })
            .await?;
            Ok(map.finish(|output| F::output_as_json(output, outer)))
        }
    }

    #[inline]
    #[expect(
        clippy::manual_async_fn,
        reason = "the bound `Send` is then proved once, here"
    )]
    fn iteration<F, O, H, D>(
        &self,
        index: usize,
        mut series: Series<'_, F::Output>,
        outer: O,
        handlers: &Handlers<'_, H, D>,
        parent: &Parent<'_>,
    ) -> impl Future<Output = Outcome<F::Output>> + Send
    where
        F: Iteration<O> + Perform<O, H, D>,
        O: Copy + Send + Sync,
        H: Sync,
        D: Sync,
    {
        async move {
            let (mut frame, mut thread) = (F::default(), self.child(index, F::START));
            let mut ended = Ok(None);
            if series.begin(&mut frame, outer, &mut thread) {
                ended = run_states(&mut frame, outer, &mut thread, handlers, &mut series).await;
            }
            series.give_back();
            let handover = match ended {
                Ok(Some(handover)) => *handover,
                Ok(None) if series.has_begun => {
                    let json = |frame: &F| frame.data(outer, END).unwrap_or_default();
                    return (frame.output(outer))
                        .map_or_else(|| Outcome::Untyped(json(&frame)), Outcome::Typed);
                }
                Ok(None) => {
                    thread.state = F::START;
                    match parent.select(self, &thread, frame.item_as_json(outer)) {
                        Ok(handover) => handover,
                        Err(failure) => return Outcome::Unselected(failure),
                    }
                }
                Err(failure) => return Outcome::Failed(failure),
            };
            let output = handlers.finish_untyped(self.shared, handover);
            output.await.map_or_else(Outcome::Failed, Outcome::Untyped)
        }
    }
}

impl<T> Outcome<T> {
    fn failure(self) -> Option<Failure> {
        match self {
            Self::Typed(_) | Self::Untyped(_) => None,
            Self::Failed(failure) | Self::Unselected(failure) => Some(failure),
        }
    }
}

impl Parent<'_> {
    /// Makes an iteration's input as the driver does, for the driver to run.
    #[cold]
    fn select(
        &self,
        map: &Thread<'_>,
        iteration: &Thread<'_>,
        item: Option<Value>,
    ) -> Result<Handover, Failure> {
        let (data, variables) = self.json.get_or_init(|| {
            let count = map.shared.definition.variables.len();
            (
                self.frames.data(map.state),
                self.frames.variables(map.state, count),
            )
        });
        let item = item.unwrap_or_default();
        let operands = Operands::default()
            .item(item.clone())
            .variables(variables.clone());
        let mut selected = Ok(item);
        iteration.with_cx(operands, &mut |cx, _, _| {
            if let Kind::Map(work, map) = cx.frame.state.kind
                && let Some(selector) = map.item_selector
            {
                selected = apply(work.select, cx, data).and_then(|input| selector(cx, &input));
            }
            if let Ok(input) = &selected
                && let Err(failure) = cx.admit_item(input)
            {
                selected = Err(failure);
            }
        });
        map.shared.note_untyped(map.state);
        let input = selected?;
        map.shared.count_events(1);
        Ok(Handover::with(
            input,
            variables.clone(),
            iteration,
            Retries::default(),
            Resume::Entry,
        ))
    }
}

impl<'a, T, I: Future<Output = Outcome<T>>> Map<'a, T, I> {
    #[inline]
    fn new(thread: &'a Thread<'a>, count: usize) -> Self {
        let written = match thread.current().kind {
            Kind::Map(_, map) => match map.max_concurrency {
                Amount::Unset => 0,
                Amount::Fixed(written) => written,
                Amount::Computed(_) => thread.amount,
            },
            _ => 0,
        };
        // `MapStateStarted`
        thread.shared.count_events(1);
        Self {
            thread,
            count,
            concurrency: (thread.shared.limits)
                .concurrency(false, written.try_into().unwrap_or(usize::MAX)),
            next: 0,
            join: Join::new(false),
            spare: None,
            outputs: Vec::with_capacity(count),
            later: VecDeque::new(),
            aborted: thread.shared.on_abort(0),
        }
    }

    #[inline]
    fn poll<'s>(
        &mut self,
        start: impl Fn(usize, Series<'s, T>) -> I,
        returned: &'s Mutex<Option<Vec<T>>>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<(), Stop>> {
        let mut budget = self.thread.budget();
        if self.join.is_cancelled() {
            let error = ready!(self.join.poll_cancelled(&mut budget, cx, |(_, it), _, cx| {
                it.as_mut().poll(cx).map(Outcome::failure)
            }));
            return Poll::Ready(Err(Stop::Failed(error)));
        }
        let poll = |(index, iteration): &mut (usize, Pin<Box<I>>),
                    _: &mut &Budget,
                    cx: &mut Context<'_>| {
            iteration.as_mut().poll(cx).map(|outcome| (*index, outcome))
        };
        self.join.begin_poll(cx);
        while let Some((index, outcome)) = ready!(self.join.poll_woken(&mut budget, poll)) {
            self.conclude(index, outcome)?;
        }
        // As in the driver, finding that no item is left takes a turn too.
        while self.next <= self.count && self.join.running() < self.concurrency {
            ready!(self.join.poll_turn(cx));
            // A pause inside an iteration would cost it a place among those that wait.
            if budget.poll_charge(0).is_pending() {
                self.join.interrupt_start();
                return Poll::Pending;
            }
            let mut index = self.next;
            if index == self.count {
                self.next += 1;
                break;
            }
            let is_in_order = index == self.outputs.len();
            let series = Series {
                outputs: is_in_order.then(|| std::mem::take(&mut self.outputs)),
                returned,
                end: self.count.min(index + 1 + self.join.starts_left()),
                has_begun: true,
            };
            let iteration = match &mut self.spare {
                Some(spare) => {
                    spare.set(start(index, series));
                    spare
                }
                empty => empty.insert(boxed(|| start(index, series))),
            };
            let outcome = iteration
                .as_mut()
                .poll(&mut Context::from_waker(Waker::noop()));
            if is_in_order {
                self.outputs = lock(returned).take().unwrap_or_default();
                self.join.note_starts(self.outputs.len() - index);
                index = self.outputs.len();
            }
            self.next = index + 1;
            if let Poll::Ready(outcome) = outcome {
                self.conclude(index, outcome)?;
            } else if let Some(waiting) = self.spare.take()
                && let Some((index, outcome)) =
                    ready!(self.join.adopt((index, waiting), &mut budget, cx, poll))
            {
                self.conclude(index, outcome)?;
            }
        }
        if self.join.running() > 0 {
            return Poll::Pending;
        }
        Poll::Ready(Ok(()))
    }

    #[inline(always)]
    fn conclude(&mut self, index: usize, outcome: Outcome<T>) -> Result<(), Stop> {
        match outcome {
            Outcome::Typed(output) if self.later.is_empty() && index == self.outputs.len() => {
                // `MapIterationSucceeded`
                self.thread.shared.count_events(1);
                self.outputs.push(output);
                Ok(())
            }
            outcome => self.conclude_out_of_order(index, outcome),
        }
    }

    #[inline(never)]
    fn conclude_out_of_order(&mut self, index: usize, outcome: Outcome<T>) -> Result<(), Stop> {
        let output = match outcome {
            Outcome::Typed(output) => Ok(output),
            Outcome::Untyped(output) => Err(output),
            Outcome::Failed(failure) if *failure.class() != Class::Terminal => {
                // `MapIterationFailed`
                self.thread.shared.count_events(1);
                return Err(Stop::Failed(failure.leaving_branch()));
            }
            Outcome::Failed(failure) | Outcome::Unselected(failure) => {
                return Err(Stop::Failed(failure));
            }
        };
        self.thread.shared.count_events(1);
        let offset = index - self.outputs.len();
        if offset >= self.later.len() {
            self.later.resize_with(offset + 1, || None);
        }
        self.later[offset] = Some(output);
        while let Some(Some(Ok(output))) = self.later.pop_front_if(|it| matches!(it, Some(Ok(_)))) {
            self.outputs.push(output);
        }
        Ok(())
    }

    #[inline]
    fn finish(self, json: impl Fn(&T) -> Option<Value>) -> Ended<Slot<Vec<T>>> {
        let json = |output| json(output).unwrap_or_default();
        let untyped = (!self.later.is_empty()).then(|| {
            let later =
                (self.later.iter().flatten()).map(|it| it.as_ref().map_or_else(Value::clone, json));
            self.outputs.iter().map(json).chain(later).collect()
        });
        Ended {
            typed: Slot::new(self.outputs),
            untyped,
        }
    }
}
