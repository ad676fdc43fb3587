//! The running branches or iterations of one state, of which only those that were woken are polled.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use super::run::Run;
use super::thread::{Phase, Thread};
use super::{Checkpoint, Host, Position};
use crate::eval::Frame;
use crate::failure::Failure;
use crate::{Value, lock};

pub(super) struct Crew<H: Host> {
    parent: Arc<Position>,
    slots: Vec<Slot<H>>,
    free: Vec<usize>,
    /// Made when the first thread has to wait, which often none does.
    inbox: Option<Arc<Mutex<Inbox>>>,
    /// The woken slots that this poll has yet to visit.
    due: VecDeque<usize>,
}

struct Slot<H: Host> {
    member: Option<Member<H>>,
    waker: Waker,
}

pub(super) struct Member<H: Host> {
    pub thread: Thread<H>,
    /// What the Map needs to know about it when it ends.
    pub ticket: usize,
}

#[derive(Default)]
struct Inbox {
    woken: VecDeque<usize>,
    owner: Option<Waker>,
}

struct SlotWaker {
    slot: usize,
    inbox: Arc<Mutex<Inbox>>,
}

pub(super) struct Ended {
    pub index: usize,
    pub ticket: usize,
    pub result: Result<Value, Failure>,
    pub last_event: u64,
}

impl<H: Host> Crew<H> {
    pub fn new(parent: &Frame) -> Self {
        Self {
            parent: Arc::new(parent.position.clone()),
            slots: Vec::new(),
            free: Vec::new(),
            inbox: None,
            due: VecDeque::new(),
        }
    }

    #[inline]
    pub fn running(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// The frame in which branch `index` of `parent` starts.
    #[inline]
    pub fn frame(&self, run: &Run<H>, parent: &Frame, index: usize, start: u32) -> Frame {
        Frame {
            state: &run.rules.definition.states[start as usize],
            position: Position {
                parent: Some(self.parent.clone()),
                branch: index,
                step: 0,
                attempt: 0,
            },
            variables: parent.variables.clone(),
            draws: Cell::new(0),
            notes: parent.notes.clone(),
        }
    }

    /// Runs a thread as far as it goes. Only one that has to wait is given a slot and a waker.
    #[inline]
    pub fn start(
        &mut self,
        run: &mut Run<H>,
        mut member: Member<H>,
        owner: &Waker,
    ) -> Option<Ended> {
        let position = &member.thread.frame.position;
        match run.host.checkpoints().and_then(|all| all.get(position)) {
            Some(Checkpoint::Finished(output)) => return Some(member.ended(Ok(output))),
            Some(Checkpoint::At(snapshot)) => {
                _ = member.thread.restore(run.rules.definition, snapshot);
            }
            None => {}
        }
        if let Some(ended) = member.poll(run, Waker::noop()) {
            return Some(ended);
        }
        let slot = self.free.pop().unwrap_or_else(|| self.add_slot(owner));
        self.slots[slot].member = Some(member);
        self.poll_slot(run, slot)
    }

    /// Collects the threads that were woken since the last poll.
    pub fn refresh(&mut self, owner: &Waker) {
        if let Some(inbox) = &self.inbox {
            let mut inbox = lock(inbox);
            inbox.owner = Some(owner.clone());
            self.due.append(&mut inbox.woken);
        }
    }

    /// Polls collected threads, in the order woken, until one ends.
    #[inline]
    pub fn next_ended(&mut self, run: &mut Run<H>) -> Option<Ended> {
        loop {
            let slot = self.due.pop_front()?;
            if let Some(ended) = self.poll_slot(run, slot) {
                return Some(ended);
            }
        }
    }

    /// Aborts every thread, in the order started, and tells `aborted` of each.
    pub fn abort(&mut self, run: &mut Run<H>, mut aborted: impl FnMut(&mut Run<H>, usize)) {
        let mut members: Vec<_> = self
            .slots
            .drain(..)
            .filter_map(|slot| slot.member)
            .collect();
        self.free.clear();
        self.due.clear();
        self.inbox = None;
        members.sort_by_key(|member| member.thread.frame.position.branch);
        for Member { mut thread, .. } in members {
            if let Some(all) = run.host.checkpoints() {
                let entered = !matches!(thread.phase, Phase::Ready);
                let snapshot = thread.snapshot(run.rules.definition, entered);
                all.set(&thread.frame.position, Some(Checkpoint::At(snapshot)));
            }
            thread.abort(run);
            aborted(run, thread.frame.position.branch);
        }
    }

    fn add_slot(&mut self, owner: &Waker) -> usize {
        let inbox = self.inbox.get_or_insert_with(|| {
            Arc::new(Mutex::new(Inbox {
                woken: VecDeque::new(),
                owner: Some(owner.clone()),
            }))
        });
        let slot = self.slots.len();
        self.slots.push(Slot {
            member: None,
            waker: Arc::new(SlotWaker {
                slot,
                inbox: inbox.clone(),
            })
            .into(),
        });
        slot
    }

    fn poll_slot(&mut self, run: &mut Run<H>, slot: usize) -> Option<Ended> {
        let Slot { member, waker } = &mut self.slots[slot];
        let ended = member.as_mut()?.poll(run, waker)?;
        *member = None;
        self.free.push(slot);
        Some(ended)
    }
}

impl<H: Host> Member<H> {
    #[inline]
    fn poll(&mut self, run: &mut Run<H>, waker: &Waker) -> Option<Ended> {
        let thread = &mut self.thread;
        let Poll::Ready(result) = thread.poll(run, &mut Context::from_waker(waker), false) else {
            return None;
        };
        if let Some(all) = run.host.checkpoints() {
            let checkpoint = thread.checkpoint(run.rules.definition, result.as_ref().err());
            all.set(&thread.frame.position, checkpoint);
        }
        let result = result.map(|_| std::mem::take(&mut thread.data));
        Some(self.ended(result))
    }

    #[inline]
    fn ended(&self, result: Result<Value, Failure>) -> Ended {
        Ended {
            index: self.thread.frame.position.branch,
            ticket: self.ticket,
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
        let mut inbox = lock(&self.inbox);
        inbox.woken.push_back(self.slot);
        // One wake-up serves until the owner next collects.
        let owner = inbox.owner.take();
        drop(inbox);
        if let Some(owner) = owner {
            owner.wake();
        }
    }
}
