//! An execution in memory: its decider, and the tasks and timers that it has open.

use std::collections::{BTreeMap, HashMap, HashSet};

use asl_runtime::Event;

use super::tables::Journal;
use crate::Error;
use crate::engine::{
    Completion, Decider, Decision, DecisionBatch, Id, Record, Registry, Stored, TaskRequest,
};

pub(super) struct Live {
    pub decider: Decider,
    /// How many entries its journal has.
    pub entries: i64,
    /// When the store will next look at it.
    pub alarm: Option<i64>,
    /// Whether its row says that it is in memory.
    pub is_held: bool,
    /// A top-level state that its row does not show yet.
    pub state: Option<&'static str>,
    /// The id of this run's latest event.
    last_event: Option<u64>,
    tasks: HashSet<Id>,
    unstarted: Vec<(Id, Box<TaskRequest>)>,
    /// By when they are due, and then in the order started.
    timers: BTreeMap<(i64, usize), Id>,
    places: HashMap<Id, (i64, usize)>,
    timers_started: usize,
}

impl Live {
    /// Begins a run. The step has yet to be [`track`](Self::track)ed.
    pub fn begin(
        registry: &Registry,
        record: Record,
        now: i64,
    ) -> Result<(Self, DecisionBatch), Error> {
        let (decider, step) = Decider::start(registry, record, now)?;
        let live = Self {
            decider,
            entries: 1,
            alarm: None,
            is_held: false,
            state: None,
            last_event: None,
            tasks: HashSet::new(),
            unstarted: Vec::new(),
            timers: BTreeMap::new(),
            places: HashMap::new(),
            timers_started: 0,
        };
        Ok((live, step))
    }

    /// Rebuilds a run from its journal. If the run begins only now, this gives its first step.
    pub fn replay(
        registry: &Registry,
        journal: &Journal,
        now: i64,
    ) -> Result<Option<(Self, Option<DecisionBatch>)>, Error> {
        let Some(((began, record), completions)) = journal.entries.split_first() else {
            return Ok(None);
        };
        let (mut live, mut step) =
            Self::begin(registry, Record::decode(record)?, began.unwrap_or(now))?;
        if began.is_none() {
            return Ok(Some((live, Some(step))));
        }
        live.track(&mut step);
        for (time, completion) in completions {
            live.imagine(Completion::decode(completion)?, time.unwrap_or(now));
        }
        let events = live.last_event.zip(journal.last_event);
        // A run's journal is emptied when it ends.
        if live.decider.has_ended() || events.is_some_and(|(replayed, stored)| replayed != stored) {
            return Err(Error::Format(format!(
                "the execution `{}` no longer replays as it ran; restore its workflow's limits and settings",
                live.decider.record().id
            )));
        }
        live.state = None;
        Ok(Some((live, None)))
    }

    /// The step has yet to be [`track`](Self::track)ed.
    pub fn feed(&mut self, completion: Completion, now: i64) -> DecisionBatch {
        match &completion {
            Completion::Task(id, _) => _ = self.tasks.remove(id),
            Completion::Timer(id) => self.forget_timer(id),
            _ => {}
        }
        self.entries += 1;
        self.decider.feed(completion, now)
    }

    /// Feeds a completion whose decisions are not this process's to carry out.
    pub fn imagine(&mut self, completion: Completion, now: i64) {
        let mut step = self.feed(completion, now);
        self.track(&mut step);
    }

    /// Takes a step's decisions, and gives those that concern more than this execution's memory.
    pub fn track(&mut self, step: &mut DecisionBatch) -> Vec<Decision> {
        let mut others = Vec::new();
        self.last_event = step.events.last().map(Event::id).or(self.last_event);
        for decision in std::mem::take(&mut step.decisions) {
            match decision {
                Decision::ScheduleTask(id, request) => {
                    self.tasks.insert(id.clone());
                    self.unstarted.push((id, request));
                }
                Decision::CancelTask(ref id) => {
                    self.tasks.remove(id);
                    others.push(decision);
                }
                Decision::StartTimer { id, due, .. } => {
                    self.timers_started += 1;
                    self.places.insert(id.clone(), (due, self.timers_started));
                    self.timers.insert((due, self.timers_started), id);
                }
                Decision::CancelTimer(id) => self.forget_timer(&id),
                Decision::Marker(state) => self.state = Some(state),
                _ => others.push(decision),
            }
        }
        others
    }

    pub fn has_tasks(&self) -> bool {
        !self.tasks.is_empty()
    }

    /// The open tasks that have not been given out since it came into memory.
    pub fn take_unstarted(&mut self) -> impl Iterator<Item = (Id, Box<TaskRequest>)> {
        let unstarted = std::mem::take(&mut self.unstarted);
        unstarted
            .into_iter()
            .filter(|(id, _)| self.tasks.contains(id))
    }

    pub fn next_timer(&self) -> Option<i64> {
        self.timers.keys().next().map(|&(due, _)| due)
    }

    pub fn due_timers(&self, now: i64) -> Vec<Id> {
        self.timers
            .range(..=(now, usize::MAX))
            .map(|(_, id)| id.clone())
            .collect()
    }

    pub fn has_timer(&self, id: &Id) -> bool {
        self.places.contains_key(id)
    }

    fn forget_timer(&mut self, id: &Id) {
        if let Some(place) = self.places.remove(id) {
            self.timers.remove(&place);
        }
    }
}
