//! Replays a run, to learn what it has decided that SWF does not have yet.
//!
//! A decision counts as carried out only once the history shows it. So one that was throttled, did
//! not fit in a request or came from a decider that died is simply sent again.

use std::collections::HashMap;

use asl_durable::Error;
use asl_durable::engine::{
    Completion, Decider, Decision, DecisionBatch, Failure, Id, Registry, ended,
};
use asl_runtime::Status;
use aws_sdk_swf::types::WorkflowExecutionStartedEventAttributes;

use crate::history::{Event, History, Kind, Retry};
use crate::wire;

/// SWF terminates a run at 25,000 events. The decider's own limit is lower, but it cannot see the
/// events of throttled decisions and of decision tasks that timed out.
const MAX_EVENTS: i64 = 23_000;
const LONGEST_HOLD_SECONDS: i64 = 300;

pub struct Run {
    pub start: WorkflowExecutionStartedEventAttributes,
    /// When the latest decision task began.
    pub now: i64,
    /// The id of the history's last event.
    pub length: i64,
    /// The steps that no answered decision task has seen.
    pub news: Vec<DecisionBatch>,
    /// The tasks, timers and children that the decider waits for, by their ids in SWF.
    pub items: HashMap<Id, Item>,
    /// What is to be cancelled. A child is named by its workflow id.
    pub cancellations: Vec<(Kind, String)>,
    /// The top-level state, and whether it still needs its marker.
    pub state: Option<(&'static str, bool)>,
    /// The decision that ends the run.
    pub last: Option<Decision>,
    /// The open timer that is no Wait's. Its id ends in the time at which it is due.
    pub alarm: Option<Id>,
    /// After SWF has deferred a decision, none is tried before this.
    pub held_until: i64,
    /// How many tries in a row have had a decision deferred.
    strikes: u32,
    /// Whether the latest try had one deferred.
    was_deferred: bool,
    /// What has happened since the last decision task began.
    inbox: Vec<Completion>,
    serial: u64,
}

pub struct Item {
    pub start: Decision,
    /// What SWF has it as, if it has it.
    pub open: Option<Kind>,
    /// Its place in the order of decisions.
    pub serial: u64,
}

impl Run {
    pub fn replay(registry: &Registry, history: History) -> Result<(Self, Decider), Error> {
        let began = history.events.iter().find_map(|event| match event {
            Event::Deciding(time) => Some(*time),
            _ => None,
        });
        let now = began.unwrap_or_default();
        let (mut decider, step) = Decider::start(registry, history.record, now)?;
        let mut run = Self {
            start: history.start,
            now,
            length: history.length,
            news: Vec::new(),
            items: HashMap::new(),
            cancellations: Vec::new(),
            state: None,
            last: None,
            alarm: None,
            held_until: 0,
            strikes: 0,
            was_deferred: false,
            inbox: Vec::new(),
            serial: 0,
        };
        let mut first = Some(step);
        for event in history.events {
            if let Event::Deciding(time) = event {
                run.begin_task(&mut decider, time, first.take());
            } else {
                run.hear(&mut decider, event);
            }
        }
        if run.length > MAX_EVENTS && run.last.is_none() {
            let cause = "The history has come close to SWF's limit of 25,000 events.";
            run.abandon(&mut decider, Failure::named("States.Runtime", cause));
        }
        Ok((run, decider))
    }

    fn begin_task(&mut self, decider: &mut Decider, time: i64, first: Option<DecisionBatch>) {
        self.now = self.now.max(time);
        // These never had a timer of their own: see `reply`.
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
            self.inbox.push(Completion::Timer(id));
        }
        if let Some(step) = first {
            self.take(step);
        }
        for completion in std::mem::take(&mut self.inbox) {
            self.feed(decider, completion);
        }
    }

    fn hear(&mut self, decider: &mut Decider, event: Event) {
        match event {
            Event::Deciding(_) => {}
            Event::Decided => {
                // Every reply has all the cancellations, and the marker.
                self.news.clear();
                self.cancellations.clear();
                self.state = self.state.map(|(name, _)| (name, false));
                let was_held = self.now < self.held_until;
                if !was_held && !self.was_deferred {
                    self.strikes = 0;
                }
                self.was_deferred &= was_held;
            }
            Event::Opened(id, _) if id.starts_with(wire::ALARM) => self.alarm = Some(id),
            Event::Opened(id, kind) => self.set_open(&id, Some(kind)),
            Event::ChildStarted(id, execution) => match self.items.get(&id).map(|item| &item.start)
            {
                Some(Decision::StartChild { awaited: true, .. }) => {}
                Some(_) => self.complete(Completion::ChildStarted(id)),
                // Its cancellation came before there was anything to cancel.
                None => self.cancellations.push((Kind::Child, execution)),
            },
            Event::Completed(Completion::Timer(id)) if self.alarm.as_ref() == Some(&id) => {
                self.alarm = None;
            }
            Event::Completed(completion) => self.complete(completion),
            Event::Deferred(retry, time) => {
                match retry {
                    // The reply that asked for it cancelled the one before.
                    Retry::Start(id) if id.starts_with(wire::ALARM) => self.alarm = None,
                    Retry::Start(id) => self.set_open(&id, None),
                    Retry::CancelChild(execution) => {
                        self.cancellations.push((Kind::Child, execution));
                    }
                    Retry::Close => {}
                }
                if !std::mem::replace(&mut self.was_deferred, true) {
                    let seconds = 2i64.saturating_pow(self.strikes).min(LONGEST_HOLD_SECONDS);
                    self.held_until = time + seconds * 1000;
                    self.strikes += 1;
                }
            }
            Event::Broken(failure) => self.abandon(decider, failure),
        }
    }

    fn set_open(&mut self, id: &Id, open: Option<Kind>) {
        if let Some(item) = self.items.get_mut(id) {
            item.open = open;
        }
    }

    /// Keeps a completion for the next decision task, under the decider's own id.
    fn complete(&mut self, mut completion: Completion) {
        if let Completion::Task(id, _)
        | Completion::Timer(id)
        | Completion::ChildStarted(id)
        | Completion::ChildEnded(id, _)
        | Completion::Refused(id, _) = &mut completion
        {
            let Some(own) = self
                .items
                .remove(id)
                .and_then(|item| item.start.id().cloned())
            else {
                return;
            };
            *id = own;
        }
        self.inbox.push(completion);
    }

    fn feed(&mut self, decider: &mut Decider, completion: Completion) {
        match (completion, &self.last) {
            // The next run would not hear of it.
            (Completion::Stop(reason), Some(Decision::Continue(_))) => {
                self.last = Some(Decision::Close(Err(ended(Status::Aborted, reason))));
            }
            (completion, _) => {
                let step = decider.feed(completion, self.now);
                self.take(step);
            }
        }
    }

    /// Cancels what is open, and fails the execution, unless it is closing already.
    fn abandon(&mut self, decider: &mut Decider, failure: Failure) {
        if !matches!(self.last, Some(Decision::Close(_))) {
            self.feed(decider, Completion::Stop(failure.clone()));
            self.last = Some(Decision::Close(Err(ended(Status::Failed, failure))));
        }
    }

    fn take(&mut self, mut step: DecisionBatch) {
        for decision in std::mem::take(&mut step.decisions) {
            match &decision {
                Decision::ScheduleTask(id, _)
                | Decision::StartTimer { id, .. }
                | Decision::StartChild { id, .. } => {
                    self.serial += 1;
                    self.items.insert(
                        key(id),
                        Item {
                            start: decision,
                            open: None,
                            serial: self.serial,
                        },
                    );
                }
                Decision::CancelTask(id) | Decision::CancelTimer(id) => self.cancel(id, id),
                Decision::CancelChild { id, execution } => self.cancel(id, execution),
                Decision::Marker(state) => self.state = Some((state, true)),
                Decision::Close(_) | Decision::Continue(_) => self.last = Some(decision),
            }
        }
        self.news.push(step);
    }

    fn cancel(&mut self, id: &Id, target: &str) {
        if let Some(kind) = self.items.remove(&key(id)).and_then(|item| item.open) {
            self.cancellations.push((kind, wire::name(target)));
        }
    }
}

fn key(id: &Id) -> Id {
    wire::name(id).into()
}
