//! One transaction: whatever has happened is fed to the deciders, and what they decide is stored.
//!
//! This is synchronous. Nothing that it decides is acted on until it has committed.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::fs::File;
use std::sync::Arc;

use super::builder::Options;
use super::file::Locks;
use super::live::Live;
use super::tables::{HELD, Key, Tables, root_of};
use crate::Error;
use crate::engine::{
    Completion, Decision, DecisionBatch, Ending, Failure, Id, Record, Registry, Served, Stored,
    TaskRequest, TaskResult,
};

/// The most executions that one transaction wakes, or deletes.
const BATCH: usize = 512;

/// An execution with a journal of more entries than this is not parked at once, since a wide Map
/// would be replayed for each of its callbacks.
const SHORT_JOURNAL: usize = 64;

/// How long it then stays for each entry, in milliseconds. That keeps replays a fixed, tiny share
/// of the time.
const LINGER_PER_ENTRY: i64 = 100;

/// The longest pause between two sweeps for old executions, in milliseconds.
const SWEEP_PERIOD: i64 = 60_000;

pub(super) struct Scheduler {
    pub tables: Tables,
    pub registry: Arc<Registry>,
    pub options: Options,
    pub locks: Locks,
    /// The served definitions, each with its lock if this process runs it.
    roots: HashMap<String, Option<File>>,
    /// Whether the file may show executions as held that are not in memory.
    must_release: bool,
    data_version: Option<i64>,
    pub live: HashMap<Key, Live>,
    /// Those in memory that wait to be parked. They take no room from their children.
    lingering: HashSet<Key>,
    alarms: BTreeSet<(i64, Key)>,
    /// No parked execution wakes before this.
    next_wake: Option<i64>,
    next_sweep: i64,
    /// Whether to leave parked executions alone.
    pub is_draining: bool,

    // These last for one transaction.
    pub now: i64,
    pub effects: Effects,
    touched: BTreeSet<Key>,
    /// Those whose alarm rang with no timer due.
    idle: HashSet<Key>,
    /// Completions that executions have caused for each other.
    pub queue: VecDeque<(Key, Completion)>,
}

/// What to do once a transaction has committed.
#[derive(Default)]
pub(super) struct Effects {
    pub cancelled: Vec<(Key, Id)>,
    pub scheduled: Vec<(Key, Id, Box<TaskRequest>)>,
    pub steps: Vec<(Served, DecisionBatch)>,
    /// By execution id.
    pub ended: Vec<(String, Ending)>,
    /// Whether what is being awaited may have changed in ways that `ended` does not show.
    pub is_stale: bool,
}

impl Scheduler {
    pub fn new(tables: Tables, locks: Locks, registry: Arc<Registry>, options: Options) -> Self {
        Self {
            roots: registry
                .served()
                .map(|served| (root_of(&served.pin().root), None))
                .collect(),
            tables,
            registry,
            options,
            locks,
            must_release: false,
            data_version: None,
            live: HashMap::new(),
            lingering: HashSet::new(),
            alarms: BTreeSet::new(),
            next_wake: None,
            next_sweep: 0,
            is_draining: false,
            now: 0,
            effects: Effects::default(),
            touched: BTreeSet::new(),
            idle: HashSet::new(),
            queue: VecDeque::new(),
        }
    }

    /// Records the outcomes, runs `requests` and whatever is due, and commits. After an error
    /// nothing has changed in the file, and executions will be loaded from it again.
    pub fn transact(
        &mut self,
        now: i64,
        outcomes: impl Iterator<Item = (Key, Id, TaskResult)>,
        requests: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<Effects, Error> {
        self.now = now;
        let result = (|| {
            self.tables.begin()?;
            let has_failed = self.must_release;
            self.look_around()?;
            let record = |this: &mut Self| {
                outcomes.into_iter().try_for_each(|(key, id, outcome)| {
                    this.deliver(key, Completion::Task(id, outcome), now)
                })
            };
            // On a full disk, a stop gets rid of an outcome that does not fit.
            if has_failed {
                requests(self).and_then(|()| record(self))?;
            } else {
                record(self).and_then(|()| requests(self))?;
            }
            self.wake()?;
            while let Some((key, completion)) = self.queue.pop_front() {
                self.deliver(key, completion, now)?;
            }
            self.settle()?;
            self.sweep()?;
            self.tables.commit()
        })();
        let effects = std::mem::take(&mut self.effects);
        self.idle.clear();
        if result.is_err() {
            self.tables.roll_back();
            self.live.clear();
            self.alarms.clear();
            self.touched.clear();
            self.queue.clear();
            self.lingering.clear();
            self.must_release = true;
            self.make_space();
        }
        result.map(|()| effects)
    }

    /// Sweeps in a transaction of its own, since the disk may be too full for any other.
    fn make_space(&mut self) {
        if self.options.retention.is_none() {
            return;
        }
        self.next_sweep = 0;
        let swept = self.tables.begin().and_then(|()| self.sweep());
        if swept.and_then(|()| self.tables.commit()).is_err() {
            self.tables.roll_back();
        }
    }

    /// When there is next something to do.
    pub fn next_due(&self) -> Option<i64> {
        let alarm = self.alarms.first().map(|&(time, _)| time);
        let wake = self.next_wake.filter(|_| self.room() > 0);
        let sweep = self
            .options
            .retention
            .and(Some(self.next_sweep))
            .filter(|&time| time <= self.now);
        [alarm, wake, sweep].into_iter().flatten().min()
    }

    pub fn serves(&self, root: &str) -> bool {
        self.roots.contains_key(root)
    }

    pub fn owns(&self, root: &str) -> bool {
        self.roots.get(root).is_some_and(Option::is_some)
    }

    /// How many more executions may be brought into memory.
    pub fn room(&self) -> usize {
        if self.is_draining {
            0
        } else {
            self.options
                .active
                .saturating_sub(self.live.len() - self.lingering.len())
        }
    }

    pub fn expect_wake(&mut self, time: i64) {
        self.next_wake = Some(self.next_wake.map_or(time, |next| next.min(time)));
    }

    /// Takes over from processes that are gone, and reads what others have written.
    fn look_around(&mut self) -> Result<(), Error> {
        for (root, lock) in self
            .roots
            .iter_mut()
            .filter(|(_, lock)| lock.is_none() && !self.is_draining)
        {
            *lock = self.locks.try_take(root)?;
            if lock.is_some() {
                self.tables.release(root)?;
                self.data_version = None;
            }
        }
        if std::mem::take(&mut self.must_release) {
            self.owned()
                .iter()
                .try_for_each(|root| self.tables.release(root))?;
            self.data_version = None;
        }
        let version = self.tables.data_version()?;
        if std::mem::replace(&mut self.data_version, version) == version {
            return Ok(());
        }
        self.effects.is_stale = true;
        self.expect_wake(0);
        for root in self.owned() {
            for (key, time, entry) in self.tables.take_letters(&root)? {
                if let Ok(completion) = Completion::decode(&entry) {
                    self.deliver(key, completion, time)?;
                }
            }
        }
        Ok(())
    }

    fn owned(&self) -> Vec<String> {
        self.roots
            .keys()
            .filter(|root| self.owns(root))
            .cloned()
            .collect()
    }

    /// Fires the timers that are due, in memory and in the file.
    fn wake(&mut self) -> Result<(), Error> {
        let now = self.now;
        let ringing: Vec<_> = self.alarms.range(..=(now, Key::MAX)).copied().collect();
        for (time, key) in ringing {
            self.alarms.remove(&(time, key));
            if self.touched.insert(key) {
                self.idle.insert(key);
            }
            self.fire_timers(key, now)?;
        }
        if self.next_wake.is_none_or(|wake| wake > now) {
            return Ok(());
        }
        self.next_wake = None;
        for root in self.owned() {
            for (key, _) in self.tables.wakes(&root, now, self.room().min(BATCH))? {
                _ = self.load(key)?;
                self.fire_timers(key, now)?;
            }
            for (_, wake) in self.tables.wakes(&root, i64::MAX, 1)? {
                self.expect_wake(wake);
            }
        }
        Ok(())
    }

    /// Brings an execution into memory, if it is running. The inner error is the execution's own:
    /// it is then set aside, with all that it has recorded, until the store is next opened.
    pub fn load(&mut self, key: Key) -> Result<Result<(), Error>, Error> {
        if self.live.contains_key(&key) {
            return Ok(Ok(()));
        }
        match Live::replay(&self.registry, &self.tables.journal(key)?, self.now) {
            Ok(Some((live, first))) => {
                self.live.insert(key, live);
                self.touched.insert(key);
                if let Some(step) = first {
                    self.tables.note_beginning(key, self.now)?;
                    self.carry_out(key, step)?;
                }
            }
            Ok(None) => self.tables.set_wake(key, None)?,
            Err(error) => {
                self.tables.set_wake(key, Some(HELD))?;
                self.effects.is_stale = true;
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }

    /// Begins a run whose record is in the journal with the present time.
    pub fn begin(&mut self, key: Key, record: Record, is_held: bool) -> Result<(), Error> {
        let (mut live, step) = Live::begin(&self.registry, record, self.now)?;
        live.is_held = is_held;
        self.live.insert(key, live);
        self.carry_out(key, step)
    }

    /// Gives an execution a completion, after the timers that were due before it.
    fn deliver(&mut self, key: Key, completion: Completion, time: i64) -> Result<(), Error> {
        if self.load(key)?.is_err() {
            // It waits for a process that can use it.
            return self.tables.post(key, time, &completion);
        }
        self.fire_timers(key, time)?;
        self.feed(key, completion, time)
    }

    pub fn fire_timers(&mut self, key: Key, time: i64) -> Result<(), Error> {
        for id in self
            .live
            .get(&key)
            .map(|live| live.due_timers(time))
            .unwrap_or_default()
        {
            if self.live.get(&key).is_some_and(|live| live.has_timer(&id)) {
                self.feed(key, Completion::Timer(id), time)?;
            }
        }
        Ok(())
    }

    pub fn feed(&mut self, key: Key, completion: Completion, time: i64) -> Result<(), Error> {
        let Some(live) = self.live.get_mut(&key) else {
            return Ok(());
        };
        self.tables
            .append(key, live.entries, Some(time), &completion.encode())?;
        let step = live.feed(completion, time);
        self.idle.remove(&key);
        self.carry_out(key, step)?;
        if self.options.always_reloads
            && let Some(live) = self.forget(key)
        {
            live.state
                .map_or(Ok(()), |state| self.tables.set_state(key, state))?;
            self.load(key)??;
        }
        Ok(())
    }

    fn carry_out(&mut self, key: Key, mut step: DecisionBatch) -> Result<(), Error> {
        let Some(live) = self.live.get_mut(&key) else {
            return Ok(());
        };
        self.touched.insert(key);
        let decisions = live.track(&mut step);
        self.tables
            .add_events(key, &step.events, self.options.kept_events)?;
        let origin = live.decider.served();
        if !(origin.workflow.observers().is_empty() && self.options.observers.is_empty()) {
            self.effects.steps.push((origin.clone(), step));
        }
        for decision in decisions {
            match decision {
                Decision::CancelTask(id) => self.effects.cancelled.push((key, id)),
                Decision::StartChild {
                    id,
                    record,
                    awaited,
                } => self.start_child(key, id, &record, awaited)?,
                Decision::CancelChild { id, execution } => {
                    // If its start was refused, the name is another's.
                    if let Some(child) = self.tables.child(&execution, key, &id)? {
                        self.queue
                            .push_back((child, Completion::Stop(Failure::new(None, None))));
                    }
                }
                Decision::Close(ending) => {
                    let Some(mut live) = self.forget(key) else {
                        break;
                    };
                    self.tables.restart_journal(
                        key,
                        live.decider.take_redrive().as_deref(),
                        None,
                    )?;
                    self.close(key, live.decider.record().id.clone(), ending)?;
                }
                Decision::Continue(record) => {
                    let is_held = self.forget(key).is_some_and(|live| live.is_held);
                    self.tables
                        .restart_journal(key, Some(&record), Some(self.now))?;
                    self.begin(key, *record, is_held)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn start_child(
        &mut self,
        parent: Key,
        id: Id,
        record: &Record,
        awaited: bool,
    ) -> Result<(), Error> {
        let added = self
            .tables
            .insert(record, awaited.then_some((parent, &id)), self.now, None)?;
        self.expect_wake(self.now);
        match added {
            None => self
                .queue
                .push_back((parent, Completion::name_taken(id, &record.id))),
            Some(_) if awaited => {}
            Some(_) => self.queue.push_back((parent, Completion::ChildStarted(id))),
        }
        Ok(())
    }

    pub fn close(&mut self, key: Key, id: String, ending: Ending) -> Result<(), Error> {
        if let Some((parent, effect)) = self.tables.close(key, &ending, self.now)? {
            self.queue.push_back((
                parent,
                Completion::ChildEnded(effect.into(), ending.clone()),
            ));
        }
        self.effects.ended.push((id, ending));
        Ok(())
    }

    /// Hands out the new tasks, and parks the executions that have none.
    fn settle(&mut self) -> Result<(), Error> {
        for key in std::mem::take(&mut self.touched) {
            let Some(live) = self.live.get_mut(&key) else {
                continue;
            };
            self.effects.scheduled.extend(
                live.take_unstarted()
                    .map(|(id, request)| (key, id, request)),
            );
            if let Some(state) = live.state.take() {
                self.tables.set_state(key, state)?;
            }
            self.lingering.remove(&key);
            let (mut alarm, entries) = (live.next_timer(), live.decider.size().entries);
            if !live.has_tasks() && alarm.is_none_or(|time| time > self.now) {
                if entries <= SHORT_JOURNAL || self.idle.contains(&key) {
                    self.forget(key);
                    self.park(key, alarm)?;
                    continue;
                }
                self.lingering.insert(key);
                let linger =
                    LINGER_PER_ENTRY.saturating_mul(entries.try_into().unwrap_or(i64::MAX));
                alarm = Some(
                    alarm
                        .unwrap_or(i64::MAX)
                        .min(self.now.saturating_add(linger)),
                );
            }
            if !std::mem::replace(&mut live.is_held, true) {
                self.tables.set_wake(key, Some(HELD))?;
            }
            if let Some(old) = std::mem::replace(&mut live.alarm, alarm) {
                self.alarms.remove(&(old, key));
            }
            self.alarms.extend(alarm.map(|time| (time, key)));
        }
        Ok(())
    }

    fn park(&mut self, key: Key, wake: Option<i64>) -> Result<(), Error> {
        if let Some(time) = wake {
            self.expect_wake(time);
        }
        self.tables.set_wake(key, wake)
    }

    fn forget(&mut self, key: Key) -> Option<Live> {
        let live = self.live.remove(&key)?;
        self.lingering.remove(&key);
        if let Some(time) = live.alarm {
            self.alarms.remove(&(time, key));
        }
        Some(live)
    }

    fn sweep(&mut self) -> Result<(), Error> {
        if let Some(retention) = self
            .options
            .retention
            .filter(|_| self.next_sweep <= self.now)
            && self
                .tables
                .sweep(self.now.saturating_sub(retention), BATCH)?
                < BATCH
        {
            self.next_sweep = self.now + retention.clamp(1, SWEEP_PERIOD);
        }
        Ok(())
    }
}
