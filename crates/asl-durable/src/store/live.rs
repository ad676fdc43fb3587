//! An execution in memory: its decider, and the tasks and timers that it has open.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use asl_runtime::Event;

use super::tables::{Entry, Key, Tables, missing_entries};
use crate::Error;
use crate::engine::{
    Completion, Decider, Decision, DecisionBatch, Failure, Id, Record, Registry, TaskRequest,
    is_offer,
};

pub(super) struct Live {
    pub decider: Decider,
    /// How many entries its journal has.
    pub entries: i64,
    /// Its key among the scheduler's alarms, which begins with when it next needs attention.
    pub alarm: Option<(i64, u64)>,
    /// Whether its row says that it is in memory.
    pub is_held: bool,
    /// The top-level state that it waits in.
    pub state: Option<&'static str>,
    /// The timers and tokens that have opened or closed since its waits were stored.
    pub changed_waits: HashSet<Id>,
    /// The id of this run's latest event.
    last_event: Option<u64>,
    tasks: HashSet<Id>,
    unstarted: Vec<(Id, Box<TaskRequest>)>,
    /// By when they are due, and then in the order started.
    timers: BTreeMap<(i64, usize), Id>,
    /// Each timer's key in `timers`.
    timer_keys: HashMap<Id, (i64, usize)>,
    timers_started: usize,
}

/// An execution's current run, as the file has it.
pub(super) struct Journal {
    pub record: Record,
    /// `None` until the run has begun.
    pub began: Option<i64>,
    completions: Vec<(Completion, i64)>,
    /// The stop that ended the run while no process served it, and its time.
    pub stop: Option<(Failure, i64)>,
    pub last_event: Option<u64>,
    has_known_waits: bool,
}

impl Journal {
    /// Also gives its last entry.
    pub fn read(tables: &Tables, key: Key) -> Result<(Self, Entry), Error> {
        let mut entries = tables.journal(key, 0)?;
        let is_whole = (0..)
            .zip(&entries)
            .all(|(number, entry)| entry.number == number);
        let (true, [first, rest @ ..]) = (is_whole, &entries[..]) else {
            return Err(missing_entries());
        };
        let mut completions: Vec<_> = rest
            .iter()
            .map(Entry::completion)
            .collect::<Result<_, _>>()?;
        let stop = match completions.last() {
            Some((Completion::Stop(reason), time)) => Some((reason.clone(), *time)),
            _ => None,
        };
        completions.truncate(rest.len() - usize::from(stop.is_some()));
        if first.time.is_none() && !completions.is_empty() {
            return Err(Error::Format(
                "its journal has lost the time at which it began".into(),
            ));
        }
        let journal = Self {
            record: first.record()?,
            began: first.time,
            completions,
            // Such a stop has an event, which no replay gave.
            last_event: (tables.last_event(key)?)
                .map(|id| id.saturating_sub(stop.is_some().into())),
            stop,
            has_known_waits: tables.has_known_waits(key)?,
        };
        Ok((journal, entries.swap_remove(entries.len() - 1)))
    }
}

impl Live {
    pub fn new(decider: Decider) -> Self {
        Self {
            decider,
            entries: 1,
            alarm: None,
            is_held: false,
            state: None,
            changed_waits: HashSet::new(),
            last_event: None,
            tasks: HashSet::new(),
            unstarted: Vec::new(),
            timers: BTreeMap::new(),
            timer_keys: HashMap::new(),
            timers_started: 0,
        }
    }

    /// Rebuilds a run that began at the time `began`.
    pub fn replay(registry: &Registry, journal: Journal, began: i64) -> Result<Self, Error> {
        let has_known_waits = journal.has_known_waits;
        let replay = AssertUnwindSafe(|| {
            let (decider, mut batch) = Decider::start(registry, journal.record, began)?;
            let mut live = Self::new(decider);
            live.track(&mut batch);
            for (completion, time) in journal.completions {
                live.feed_silently(completion, time);
            }
            for (_, request) in &mut live.unstarted {
                request.mark_as_repeat();
            }
            Ok(live)
        });
        let mut live = catch_unwind(replay)
            .unwrap_or_else(|_| Err(Error::Format("its replay panicked".into())))?;
        if !live.agrees_with(journal.last_event) {
            return Err(Error::Format(
                "it no longer replays as it ran: either its workflow's limits, settings or types \
                 have changed, or its journal or history has lost entries"
                    .into(),
            ));
        }
        if has_known_waits {
            live.changed_waits = HashSet::new();
        } else {
            live.changed_waits.insert(Id::new());
        }
        Ok(live)
    }

    /// Whether it can be the run that the file has, given the latest event there.
    pub fn agrees_with(&self, last_event: Option<u64>) -> bool {
        let events = self.last_event.zip(last_event);
        // A run's journal is emptied when it ends.
        !self.decider.has_ended() && events.is_none_or(|(replayed, stored)| replayed == stored)
    }

    /// The batch has yet to be [`track`](Self::track)ed.
    pub fn feed(&mut self, completion: Completion, now: i64) -> DecisionBatch {
        match &completion {
            Completion::Task(id, _) => _ = self.tasks.remove(id),
            Completion::Timer(id) => self.forget_timer(id),
            _ => {}
        }
        self.entries += 1;
        let batch = self.decider.feed(completion, now);
        self.note_state(&batch);
        batch
    }

    /// Feeds a completion whose decisions have been carried out already, or will be elsewhere.
    pub fn feed_silently(&mut self, completion: Completion, now: i64) {
        let mut batch = self.feed(completion, now);
        self.track(&mut batch);
    }

    /// Takes a batch's decisions, and gives those that concern more than this execution's memory.
    pub fn track(&mut self, batch: &mut DecisionBatch) -> Vec<Decision> {
        let mut others = Vec::new();
        self.note_state(batch);
        self.last_event = batch.events.last().map(Event::id).or(self.last_event);
        (self.changed_waits).extend(batch.tokens.drain(..).map(Id::from));
        for decision in std::mem::take(&mut batch.decisions) {
            match decision {
                // An offer is stored, so its execution can be parked.
                Decision::ScheduleTask(id, request) if !is_offer(&id) => {
                    self.tasks.insert(id.clone());
                    self.unstarted.push((id, request));
                }
                Decision::CancelTask(ref id) => {
                    self.tasks.remove(id);
                    others.push(decision);
                }
                Decision::StartTimer { id, due, .. } => {
                    self.changed_waits.insert(id.clone());
                    self.timers_started += 1;
                    self.timer_keys
                        .insert(id.clone(), (due, self.timers_started));
                    self.timers.insert((due, self.timers_started), id);
                }
                Decision::CancelTimer(id) => self.forget_timer(&id),
                Decision::Marker(_) => {}
                _ => others.push(decision),
            }
        }
        others
    }

    /// Stores the timers and tokens that have opened or closed.
    pub fn store_waits(&mut self, tables: &Tables, key: Key) -> Result<(), Error> {
        for id in std::mem::take(&mut self.changed_waits) {
            if let Some(due) = self.timer(&id) {
                tables.put_timer(key, &id, due)?;
            } else if let Some(task) = self.decider.token(&id) {
                tables.put_token(key, &id, &task)?;
            } else {
                tables.remove_wait(key, &id)?;
            }
        }
        Ok(())
    }

    pub fn is_costly_to_replay(&self) -> bool {
        self.decider.size().entries > 64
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

    /// When the timer is due, if it is open.
    pub fn timer(&self, id: &Id) -> Option<i64> {
        self.timer_keys.get(id).map(|&(due, _)| due)
    }

    fn note_state(&mut self, batch: &DecisionBatch) {
        if let Some(&Decision::Marker(state)) = batch.decisions.first() {
            self.state = Some(state);
        }
    }

    fn forget_timer(&mut self, id: &Id) {
        if let Some(key) = self.timer_keys.remove(id) {
            self.timers.remove(&key);
            self.changed_waits.insert(id.clone());
        }
    }
}
