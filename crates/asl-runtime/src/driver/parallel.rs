//! The Parallel state.

use std::sync::Arc;
use std::task::{Context, Poll};

use super::Host;
use super::crew::{Crew, Member};
use super::run::Run;
use super::thread::{Thread, apply};
use crate::Value;
use crate::definition::Work;
use crate::eval::Frame;
use crate::failure::Failure;
use crate::history::EventKind;

pub(super) struct Parallel<H: Host> {
    /// Each branch's first state.
    branches: &'static [u32],
    started: usize,
    input: Value,
    results: Arc<[Value]>,
    crew: Crew<H>,
}

impl<H: Host> Parallel<H> {
    pub fn start(
        run: &mut Run<H>,
        frame: &mut Frame,
        work: &Work,
        branches: &'static [u32],
        data: &Value,
    ) -> Result<Box<Self>, Failure> {
        let cx = run.cx(frame);
        let input = apply(work.parameters, &cx, &*apply(work.select, &cx, data)?)?.into_owned();
        if !run.rules.limits.admits(&input) {
            return Err(cx.too_large("The input of its branches", &input));
        }
        run.mark(frame, EventKind::StateStarted);
        Ok(Box::new(Self {
            branches,
            started: 0,
            input,
            results: branches.iter().map(|_| Value::NULL).collect(),
            crew: Crew::new(frame),
        }))
    }

    pub fn poll(
        &mut self,
        run: &mut Run<H>,
        frame: &mut Frame,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Value, Failure>> {
        self.crew.refresh(cx.waker());
        loop {
            let ended = if let Some(&start) = self.branches.get(self.started) {
                let thread = Thread::new(
                    self.crew.frame(run, frame, self.started, start),
                    self.input.clone(),
                );
                self.started += 1;
                let Some(ended) = self
                    .crew
                    .start(run, Member { thread, ticket: 0 }, cx.waker())
                else {
                    continue;
                };
                ended
            } else {
                let Some(ended) = self.crew.next_ended(run) else {
                    return Poll::Pending;
                };
                ended
            };
            match ended.result {
                Ok(output) => Arc::make_mut(&mut self.results)[ended.index] = output,
                Err(failure) => {
                    self.abort(run);
                    frame.follow(ended.last_event);
                    return Poll::Ready(Err(failure.leaving_branch()));
                }
            }
            if self.started == self.branches.len() && self.crew.running() == 0 {
                frame.follow(ended.last_event);
                // Letting go of the input lets `ResultPath` write into it without a copy.
                self.input = Value::NULL;
                return Poll::Ready(Ok(Value::array(std::mem::take(&mut self.results))));
            }
        }
    }

    pub fn abort(&mut self, run: &mut Run<H>) {
        self.crew.abort(run, |_, _| {});
    }
}
