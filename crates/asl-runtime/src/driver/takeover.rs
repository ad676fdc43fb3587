//! A driver that takes a thread over from the typed code, perhaps in the middle of a state.

use std::task::{Context, Poll, ready};

use super::retry::Retries;
use super::thread::{Phase, Resume};
use super::{Driver, Host, Setup, Stage};
use crate::Value;
use crate::definition::Frame;
use crate::failure::Failure;

pub(crate) struct Midway {
    pub frame: Frame,
    pub data: Value,
    pub retries: Retries,
    pub resume: Resume,
}

impl<H: Host> Driver<H> {
    /// `deadline` is the timer of the machine's timeout, if this is the whole execution.
    pub(crate) fn take_over(
        host: H,
        setup: Setup,
        midway: Midway,
        deadline: Option<H::Timer>,
    ) -> Self {
        let mut driver = Self::new(host, setup, midway.frame.state, midway.data);
        let thread = &mut driver.thread;
        let tracking = midway.frame.tracking.or(thread.frame.tracking.take());
        thread.frame = Frame {
            tracking,
            ..midway.frame
        };
        thread.retries = midway.retries;
        if !matches!(midway.resume, Resume::Entry) {
            thread.phase = Phase::Resuming(Box::new(midway.resume));
        }
        driver.deadline = deadline;
        driver.stage = Stage::Running;
        driver
    }

    pub(crate) fn events(&self) -> u64 {
        self.shared.events
    }

    pub(crate) fn set_events(&mut self, events: u64) {
        self.shared.events = events;
    }

    /// Runs a thread that is a branch or an iteration of a typed one.
    pub(crate) fn poll_inner(
        &mut self,
        cx: &mut Context<'_>,
        is_branch: bool,
    ) -> Poll<Result<Value, Failure>> {
        let ended = ready!(self.thread.poll(&mut self.shared, cx, false));
        if let (Err(failure), true) = (&ended, is_branch) {
            self.thread.note_uncaught(&mut self.shared, failure);
        }
        Poll::Ready(ended.map(|_| std::mem::take(&mut self.thread.data)))
    }

    pub(crate) fn abort_inner(&mut self) {
        self.thread.abort(&mut self.shared);
    }
}
