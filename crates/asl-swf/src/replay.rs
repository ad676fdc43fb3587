//! Replays a run, to learn what it has decided that SWF does not have yet.
//!
//! A decision counts as carried out only once the history shows it. So one that was throttled, did
//! not fit in a request or came from a decider that died is simply sent again.

use std::collections::{HashMap, HashSet};

use asl_durable::Error;
use asl_durable::engine::remote::feed_open_run;
use asl_durable::engine::{
    Completion, Decider, Decision, DecisionBatch, Failure, Id, Registry, ended,
};
use asl_runtime::Status;
use aws_sdk_swf::types::WorkflowExecutionStartedEventAttributes;

use crate::history::{DeferredDecision, Event, History, ItemKind};
use crate::wire;

/// SWF terminates a run at 25,000 events. The decider's own limit is lower, but it cannot see the
/// events of throttled decisions and of decision tasks that timed out.
const MAX_EVENTS: i64 = 23_000;
const LONGEST_BACKOFF_SECONDS: i64 = 300;

pub struct ReplayedRun {
    pub start: WorkflowExecutionStartedEventAttributes,
    /// When the latest decision task began.
    pub now: i64,
    /// The id of the history's last event.
    pub length: i64,
    /// The batches that no answered decision task has seen.
    pub new_batches: Vec<DecisionBatch>,
    /// The tasks, timers and children that the decider waits for, by their ids in SWF.
    pub items: HashMap<Id, Item>,
    /// What is to be cancelled. A child is named by its workflow id.
    pub cancellations: Vec<(ItemKind, String)>,
    /// The top-level state, and whether it still needs its marker.
    pub state: Option<(&'static str, bool)>,
    /// The decision that ends the run.
    pub closing: Option<Decision>,
    /// The open timer whose only purpose is another decision task. Its id ends in its due time.
    pub wake_up: Option<Id>,
    /// After SWF has deferred a decision, none is tried before this.
    pub backoff_until: i64,
    /// The awaited children that have started.
    started_children: HashSet<Id>,
    /// The cancels for those that have not.
    for_starting_children: HashMap<Id, Decision>,
    /// How many tries in a row have had a decision deferred.
    deferrals: u32,
    /// Whether the latest try had one deferred.
    was_deferred: bool,
    /// What has happened since the last decision task began.
    unfed: Vec<Completion>,
    serial: u64,
}

pub struct Item {
    pub start: Decision,
    /// Its kind in SWF, once the history shows it as open there.
    pub open: Option<ItemKind>,
    /// Its place in the order of decisions.
    pub serial: u64,
}

impl ReplayedRun {
    pub fn new(registry: &Registry, history: History) -> Result<(Self, Decider), Error> {
        let began = history.events.iter().find_map(|event| match event {
            Event::DecisionTaskStarted(time) => Some(*time),
            _ => None,
        });
        let now = began.unwrap_or_default();
        let (mut decider, batch) = Decider::start(registry, history.record, now)?;
        let mut run = Self {
            start: history.start,
            now,
            length: history.length,
            new_batches: Vec::new(),
            items: HashMap::new(),
            cancellations: Vec::new(),
            state: None,
            closing: None,
            wake_up: None,
            backoff_until: 0,
            started_children: HashSet::new(),
            for_starting_children: HashMap::new(),
            deferrals: 0,
            was_deferred: false,
            unfed: Vec::new(),
            serial: 0,
        };
        let mut first = Some(batch);
        for event in history.events {
            if let Event::DecisionTaskStarted(time) = event {
                run.begin_task(&mut decider, time, first.take());
            } else {
                run.apply(&mut decider, event);
            }
        }
        if run.length > MAX_EVENTS && run.closing.is_none() {
            let cause = "The history has come close to SWF's limit of 25,000 events.";
            run.abandon(&mut decider, Failure::named("States.Runtime", cause));
        }
        Ok((run, decider))
    }

    fn begin_task(&mut self, decider: &mut Decider, time: i64, first: Option<DecisionBatch>) {
        self.now = self.now.max(time);
        // Waits that have no timer in SWF, because too many were open or a decision was deferred.
        let mut overdue: Vec<_> = (self.items.values())
            .filter_map(|item| match (&item.start, item.open) {
                (Decision::StartTimer { id, due, .. }, None) if *due <= self.now => {
                    Some((*due, item.serial, id.clone()))
                }
                _ => None,
            })
            .collect();
        overdue.sort_unstable();
        for (.., id) in overdue {
            self.items.remove(&key(&id));
            self.unfed.push(Completion::Timer(id));
        }
        if let Some(batch) = first {
            self.record(batch);
        }
        for completion in std::mem::take(&mut self.unfed) {
            self.feed(decider, completion);
        }
    }

    fn apply(&mut self, decider: &mut Decider, event: Event) {
        match event {
            Event::DecisionTaskStarted(_) => {}
            Event::DecisionTaskCompleted => {
                // That reply carried all the cancellations and the marker, so none is sent again.
                self.new_batches.clear();
                self.cancellations.clear();
                self.state = self.state.map(|(name, _)| (name, false));
                let was_backing_off = self.now < self.backoff_until;
                if !was_backing_off && !self.was_deferred {
                    self.deferrals = 0;
                }
                self.was_deferred &= was_backing_off;
            }
            Event::Opened(id, _) if id.starts_with(wire::WAKE_UP_TIMER) => self.wake_up = Some(id),
            Event::Opened(id, kind) => self.set_open(&id, Some(kind)),
            Event::ChildStarted(id, execution) => match self.items.get(&id).map(|item| &item.start)
            {
                Some(Decision::StartChild { awaited: true, .. }) => {
                    if let Some(cancel) = self.for_starting_children.remove(&id) {
                        self.add(cancel_key(&id), cancel);
                    }
                    self.started_children.insert(id);
                }
                Some(_) => self.complete(Completion::ChildStarted(id)),
                // It was cancelled before it had started, so the request found nothing.
                None => self.cancellations.push((ItemKind::Child, execution)),
            },
            Event::Completed(Completion::Timer(id)) if self.wake_up.as_ref() == Some(&id) => {
                self.wake_up = None;
            }
            Event::Completed(completion) => self.complete(completion),
            Event::Deferred(retry, time) => {
                match retry {
                    // The reply that asked for this timer also cancelled the earlier one.
                    DeferredDecision::Start(id) if id.starts_with(wire::WAKE_UP_TIMER) => {
                        self.wake_up = None;
                    }
                    DeferredDecision::Start(id) => self.set_open(&id, None),
                    DeferredDecision::CancelChild(execution) => {
                        self.cancellations.push((ItemKind::Child, execution));
                    }
                    DeferredDecision::Close => {}
                }
                if !std::mem::replace(&mut self.was_deferred, true) {
                    let seconds = 2i64
                        .saturating_pow(self.deferrals)
                        .min(LONGEST_BACKOFF_SECONDS);
                    self.backoff_until = time + seconds * 1000;
                    self.deferrals += 1;
                }
            }
            Event::Fatal(failure) => self.abandon(decider, failure),
        }
    }

    fn set_open(&mut self, id: &Id, open: Option<ItemKind>) {
        if let Some(item) = self.items.get_mut(id) {
            item.open = open;
        }
    }

    /// Keeps a completion for the next decision task, under the decider's own id.
    fn complete(&mut self, mut completion: Completion) {
        if let Completion::Task(id, _)
        | Completion::Timer(id)
        | Completion::ChildStarted(id)
        | Completion::ChildTaken(id)
        | Completion::ChildEnded(id, _)
        | Completion::Refused(id, _) = &mut completion
        {
            let Some(own) = self
                .items
                .remove(id)
                // The decider waits for the child's end, and not for the signal's.
                .filter(|item| !matches!(item.start, Decision::RaiseInChild { .. }))
                .and_then(|item| item.start.id().cloned())
            else {
                return;
            };
            *id = own;
        }
        self.unfed.push(completion);
    }

    fn feed(&mut self, decider: &mut Decider, completion: Completion) {
        let batch = feed_open_run(Some(decider), self.closing.as_ref(), completion, self.now);
        self.record(batch);
    }

    /// Cancels what is open, and fails the execution, unless it is closing already.
    fn abandon(&mut self, decider: &mut Decider, failure: Failure) {
        if !matches!(self.closing, Some(Decision::Close(_))) {
            self.feed(decider, Completion::Stop(failure.clone()));
            self.closing = Some(Decision::Close(Err(ended(Status::Failed, failure))));
        }
    }

    fn record(&mut self, mut batch: DecisionBatch) {
        for decision in std::mem::take(&mut batch.decisions) {
            match &decision {
                Decision::ScheduleTask(id, _)
                | Decision::StartTimer { id, .. }
                | Decision::StartChild { id, .. } => self.add(key(id), decision),
                Decision::RaiseInChild { id, .. } if self.started_children.contains(&key(id)) => {
                    self.add(cancel_key(&key(id)), decision);
                }
                Decision::RaiseInChild { id, .. } => {
                    self.for_starting_children.insert(key(id), decision);
                }
                Decision::CancelTask(id) | Decision::CancelTimer(id) => self.cancel(id, id),
                Decision::CancelChild { id, execution } => self.cancel(id, execution),
                Decision::Marker(state) => self.state = Some((state, true)),
                Decision::Close(_) | Decision::Continue(_) => self.closing = Some(decision),
            }
        }
        self.new_batches.push(batch);
    }

    fn add(&mut self, key: Id, start: Decision) {
        self.serial += 1;
        let (open, serial) = (None, self.serial);
        self.items.insert(
            key,
            Item {
                start,
                open,
                serial,
            },
        );
    }

    fn cancel(&mut self, id: &Id, target: &str) {
        if let Some(kind) = self.items.remove(&key(id)).and_then(|item| item.open) {
            self.cancellations.push((kind, wire::name(target)));
        }
    }
}

/// The id of the signal that passes a cancel on to a child.
fn cancel_key(child: &Id) -> Id {
    wire::name(&format!("cancel-{child}")).into()
}

fn key(id: &Id) -> Id {
    wire::name(id).into()
}
