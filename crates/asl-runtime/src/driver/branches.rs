//! The running branches or iterations of one state, of which only those that were woken are polled.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use super::shared::Shared;
use super::thread::{Phase, Thread};
use super::{Checkpoint, Host};
use crate::Value;
use crate::definition::Frame;
use crate::failure::Failure;
use crate::position::Position;
use crate::sync::lock;

pub(super) struct Branches<H: Host> {
    parent: Arc<Position>,
    slots: Vec<Slot<H>>,
    free: Vec<usize>,
    /// Allocated when the first branch has to wait, since often none does.
    queue: Option<Arc<Mutex<WakeQueue>>>,
    /// The woken slots that this poll has yet to visit.
    due: VecDeque<usize>,
}

struct Slot<H: Host> {
    branch: Option<Branch<H>>,
    waker: Waker,
}

pub(super) struct Branch<H: Host> {
    pub thread: Thread<H>,
    /// How many of a Map's items it stands for.
    pub items: usize,
}

#[derive(Default)]
struct WakeQueue {
    woken: VecDeque<usize>,
    owner: Option<Waker>,
}

struct SlotWaker {
    slot: usize,
    queue: Arc<Mutex<WakeQueue>>,
}

pub(super) struct EndedBranch {
    pub index: usize,
    pub items: usize,
    pub result: Result<Value, Failure>,
    pub last_event: u64,
}

impl<H: Host> Branches<H> {
    pub fn new(parent: &Frame) -> Self {
        Self {
            parent: Arc::new(parent.position.clone()),
            slots: Vec::new(),
            free: Vec::new(),
            queue: None,
            due: VecDeque::new(),
        }
    }

    #[inline]
    pub fn running(&self) -> usize {
        self.slots.len() - self.free.len()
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

    /// Runs a thread as far as it goes. Only one that has to wait is given a slot and a waker.
    #[inline]
    pub fn start(
        &mut self,
        shared: &mut Shared<H>,
        mut branch: Branch<H>,
        owner: &Waker,
    ) -> Option<EndedBranch> {
        let position = &branch.thread.frame.position;
        match shared.host.checkpoints().and_then(|all| all.get(position)) {
            Some(Checkpoint::Finished(output)) => return Some(branch.ended(Ok(output))),
            Some(Checkpoint::At(snapshot)) => {
                _ = branch.thread.restore(shared.config.definition, snapshot);
            }
            None => {}
        }
        if let Some(ended) = branch.poll(shared, Waker::noop()) {
            return Some(ended);
        }
        let slot = self.free.pop().unwrap_or_else(|| self.add_slot(owner));
        self.slots[slot].branch = Some(branch);
        self.poll_slot(shared, slot)
    }

    /// Collects the threads that were woken since the last poll.
    pub fn refresh(&mut self, owner: &Waker) {
        if let Some(queue) = &self.queue {
            let mut queue = lock(queue);
            queue.owner = Some(owner.clone());
            self.due.append(&mut queue.woken);
        }
    }

    /// Polls collected threads, in the order woken, until one ends.
    #[inline]
    pub fn next_ended(&mut self, shared: &mut Shared<H>) -> Option<EndedBranch> {
        loop {
            let slot = self.due.pop_front()?;
            if let Some(ended) = self.poll_slot(shared, slot) {
                return Some(ended);
            }
        }
    }

    /// Aborts every thread, in the order started, and tells `aborted` of each.
    pub fn abort(
        &mut self,
        shared: &mut Shared<H>,
        mut aborted: impl FnMut(&mut Shared<H>, usize),
    ) {
        let mut branches: Vec<_> = self
            .slots
            .drain(..)
            .filter_map(|slot| slot.branch)
            .collect();
        self.free.clear();
        self.due.clear();
        self.queue = None;
        branches.sort_by_key(|branch| branch.thread.frame.position.branch);
        for Branch { mut thread, .. } in branches {
            if let Some(all) = shared.host.checkpoints() {
                let entered = !matches!(thread.phase, Phase::Ready);
                let snapshot = thread.snapshot(shared.config.definition, entered);
                all.set(&thread.frame.position, Some(Checkpoint::At(snapshot)));
            }
            thread.abort(shared);
            aborted(shared, thread.frame.position.branch);
        }
    }

    fn add_slot(&mut self, owner: &Waker) -> usize {
        let queue = self.queue.get_or_insert_with(|| {
            Arc::new(Mutex::new(WakeQueue {
                woken: VecDeque::new(),
                owner: Some(owner.clone()),
            }))
        });
        let slot = self.slots.len();
        self.slots.push(Slot {
            branch: None,
            waker: Arc::new(SlotWaker {
                slot,
                queue: queue.clone(),
            })
            .into(),
        });
        slot
    }

    fn poll_slot(&mut self, shared: &mut Shared<H>, slot: usize) -> Option<EndedBranch> {
        let Slot { branch, waker } = &mut self.slots[slot];
        let ended = branch.as_mut()?.poll(shared, waker)?;
        *branch = None;
        self.free.push(slot);
        Some(ended)
    }
}

impl<H: Host> Branch<H> {
    #[inline]
    fn poll(&mut self, shared: &mut Shared<H>, waker: &Waker) -> Option<EndedBranch> {
        let thread = &mut self.thread;
        let Poll::Ready(result) = thread.poll(shared, &mut Context::from_waker(waker), false)
        else {
            return None;
        };
        if let Some(all) = shared.host.checkpoints() {
            let checkpoint = thread.checkpoint(shared.config.definition, result.as_ref().err());
            all.set(&thread.frame.position, checkpoint);
        }
        let result = result.map(|_| std::mem::take(&mut thread.data));
        Some(self.ended(result))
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

impl Wake for SlotWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut queue = lock(&self.queue);
        queue.woken.push_back(self.slot);
        // The owner is woken only once between two calls of `refresh`.
        let owner = queue.owner.take();
        drop(queue);
        if let Some(owner) = owner {
            owner.wake();
        }
    }
}
