//! The Parallel state.

use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::Host;
use super::branches::{Branch, Branches};
use super::shared::Shared;
use super::thread::{Thread, apply};
use crate::Value;
use crate::definition::{Frame, Work};
use crate::failure::Failure;
use crate::history::EventKind;
use crate::value::ValueInternals;

pub(super) struct Parallel<H: Host> {
    /// Each branch's first state.
    first_states: &'static [u32],
    started: usize,
    input: Value,
    results: Arc<[Value]>,
    branches: Branches<H>,
}

impl<H: Host> Parallel<H> {
    pub fn start(
        shared: &mut Shared<H>,
        frame: &mut Frame,
        work: &Work,
        branches: &'static [u32],
        data: &Value,
    ) -> Result<Box<Self>, Failure> {
        let cx = shared.cx(frame);
        let input = apply(work.parameters, &cx, &*apply(work.select, &cx, data)?)?.into_owned();
        if !shared.config.limits.admits(&input) {
            return Err(cx.too_large("The input of its branches", &input));
        }
        shared.emit_bare(frame, EventKind::StateStarted);
        Ok(Box::new(Self {
            first_states: branches,
            started: 0,
            input,
            results: branches.iter().map(|_| Value::NULL).collect(),
            branches: Branches::new(shared, frame),
        }))
    }

    pub fn poll(
        &mut self,
        shared: &mut Shared<H>,
        frame: &mut Frame,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Value, Failure>> {
        if self.branches.join.is_cancelled() {
            let failure = ready!(self.branches.poll_cancelled(shared, cx));
            self.abort(shared);
            frame.follow(shared.events);
            return Poll::Ready(Err(failure));
        }
        self.branches.join.begin_poll(cx);
        loop {
            let ended = if let Some(ended) = ready!(self.branches.next_ended(shared)) {
                ended
            } else {
                let Some(&start) = self.first_states.get(self.started) else {
                    return Poll::Pending;
                };
                let thread = Thread::new(
                    self.branches.frame(shared, frame, self.started, start),
                    self.input.clone(),
                );
                self.started += 1;
                let branch = Branch { thread, items: 0 };
                let Some(ended) = ready!(self.branches.start(shared, branch, cx)) else {
                    continue;
                };
                ended
            };
            match ended.result {
                Ok(output) => Arc::make_mut(&mut self.results)[ended.index] = output,
                Err(failure) => {
                    self.abort(shared);
                    frame.follow(ended.last_event);
                    return Poll::Ready(Err(failure.leaving_branch()));
                }
            }
            if self.started == self.first_states.len() && self.branches.join.running() == 0 {
                frame.follow(ended.last_event);
                // Letting go of the input lets `ResultPath` write into it without a copy.
                self.input = Value::NULL;
                return Poll::Ready(Ok(Value::array(std::mem::take(&mut self.results))));
            }
        }
    }

    pub fn cancel(&mut self, shared: &mut Shared<H>, failure: &Failure) {
        self.branches.cancel(shared, failure);
    }

    pub fn abort(&mut self, shared: &mut Shared<H>) {
        self.branches.abort(shared, |_, _| {});
    }
}
