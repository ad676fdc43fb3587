//! The branches or iterations of one state: a [`Join`] of threads, with their checkpoints.

use std::cell::Cell;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::shared::Shared;
use super::thread::Thread;
use super::{Checkpoint, Host};
use crate::Value;
use crate::definition::Frame;
use crate::failure::Failure;
use crate::join::Join;
use crate::position::Position;

pub(super) struct Branches<H: Host> {
    parent: Arc<Position>,
    pub join: Join<Branch<H>>,
}

pub(super) struct Branch<H: Host> {
    pub thread: Thread<H>,
    /// How many of a Map's items it stands for: none for a Parallel's branch, or for a group.
    pub items: usize,
}

pub(super) struct EndedBranch {
    pub index: usize,
    pub items: usize,
    pub result: Result<Value, Failure>,
    pub last_event: u64,
}

impl<H: Host> Branches<H> {
    pub fn new(shared: &Shared<H>, parent: &Frame) -> Self {
        Self {
            parent: Arc::new(parent.position.clone()),
            join: Join::new(shared.is_format_1()),
        }
    }

    /// The frame in which branch `index` of `parent` starts.
    #[inline]
    pub fn frame(&self, shared: &Shared<H>, parent: &Frame, index: usize, start: u32) -> Frame {
        Frame {
            state: &shared.config.definition.states[start as usize],
            position: Position {
                parent: Some(self.parent.clone()),
                branch: index,
                step: 0,
                attempt: 0,
            },
            variables: parent.variables.clone(),
            draws: Cell::new(0),
            tracking: parent.tracking.clone(),
        }
    }

    /// Runs a thread as far as it goes, from its checkpoint if it has one. `Pending` is a pause.
    #[inline(always)]
    #[expect(clippy::inline_always, reason = "the branch is then not copied")]
    pub fn start(
        &mut self,
        shared: &mut Shared<H>,
        mut branch: Branch<H>,
        cx: &Context<'_>,
    ) -> Poll<Option<EndedBranch>> {
        let position = &branch.thread.frame.position;
        match shared.host.checkpoints().and_then(|all| all.get(position)) {
            Some(Checkpoint::Finished(output)) => {
                return Poll::Ready(Some(branch.ended(Ok(output))));
            }
            Some(Checkpoint::At(snapshot)) => {
                _ = branch.thread.restore(shared.config.definition, snapshot);
            }
            None => {}
        }
        self.join.start(branch, shared, cx, Branch::poll)
    }

    /// Polls the threads of this round until one ends. `Pending` is a pause.
    #[inline]
    pub fn next_ended(&mut self, shared: &mut Shared<H>) -> Poll<Option<EndedBranch>> {
        self.join.poll_woken(shared, Branch::poll)
    }

    pub fn cancel(&mut self, shared: &mut Shared<H>, failure: &Failure) {
        self.join.cancel(failure, |branch| {
            branch.thread.cancel(shared, failure);
            Poll::Pending
        });
    }

    /// Runs the threads of a cancelled state to their ends, and gives that state's error.
    pub fn poll_cancelled(&mut self, shared: &mut Shared<H>, cx: &Context<'_>) -> Poll<Failure> {
        let parent = &self.parent;
        self.join.poll_cancelled(shared, cx, |branch, shared, cx| {
            let ended = ready!(branch.poll(shared, cx));
            ended.forget_if_undone(shared, parent);
            Poll::Ready(ended.result.err())
        })
    }

    /// For a Map, which goes on concluding its iterations after a cancel.
    pub fn note_ending(&self, shared: &mut Shared<H>, ended: &EndedBranch) {
        if self.join.is_cancelled() {
            ended.forget_if_undone(shared, &self.parent);
        }
    }

    /// Aborts every thread, in the order started, and tells `aborted` of each.
    pub fn abort(
        &mut self,
        shared: &mut Shared<H>,
        mut aborted: impl FnMut(&mut Shared<H>, usize),
    ) {
        if self.join.running() == 0 {
            return;
        }
        let is_cancelled = self.join.is_cancelled();
        let mut branches: Vec<_> = self.join.drain().collect();
        branches.sort_by_key(|branch| branch.thread.frame.position.branch);
        for Branch { mut thread, .. } in branches {
            if let Some(all) = shared.host.checkpoints() {
                let entered = !thread.phase.is_between_states();
                let snapshot = thread.snapshot(shared.config.definition, entered);
                let checkpoint = (!is_cancelled).then_some(Checkpoint::At(snapshot));
                all.set(&thread.frame.position, checkpoint);
            }
            thread.abort(shared);
            aborted(shared, thread.frame.position.branch);
        }
    }
}

impl EndedBranch {
    /// One that has caught a cancel must start over in a redrive, rather than count as finished.
    fn forget_if_undone<H: Host>(&self, shared: &mut Shared<H>, parent: &Arc<Position>) {
        if !self.result.as_ref().is_err_and(Failure::is_cancellation)
            && let Some(all) = shared.host.checkpoints()
        {
            let start = Position {
                parent: Some(parent.clone()),
                branch: self.index,
                ..Position::default()
            };
            all.set(&start, None);
        }
    }
}

impl<H: Host> Branch<H> {
    #[inline]
    fn poll(&mut self, shared: &mut Shared<H>, cx: &mut Context<'_>) -> Poll<EndedBranch> {
        let thread = &mut self.thread;
        let result = ready!(thread.poll(shared, cx, false));
        if let Some(all) = shared.host.checkpoints() {
            let checkpoint = thread.checkpoint(shared.config.definition, result.as_ref().err());
            all.set(&thread.frame.position, checkpoint);
        }
        let result = result.map(|_| std::mem::take(&mut thread.data));
        if let (Err(failure), 0) = (&result, self.items) {
            self.thread.note_uncaught(shared, failure);
        }
        Poll::Ready(self.ended(result))
    }

    #[inline]
    fn ended(&self, result: Result<Value, Failure>) -> EndedBranch {
        EndedBranch {
            index: self.thread.frame.position.branch,
            items: self.items,
            result,
            last_event: self.thread.frame.last_event(),
        }
    }
}
