//! Which executions have work to do, and parking those that have none.

use std::time::{Duration, Instant};

use super::{BATCH, Scheduler};
use crate::Error;
use crate::store::live::Live;
use crate::store::tables::{HELD, Key};

/// How long a transaction goes on with one kind of work that can wait for the next. This decides
/// only what shares a commit, and never what an execution does.
pub(super) const TIME_SLICE: Duration = Duration::from_millis(25);

/// An execution that is costly to replay is not parked at once, or a wide Map would be replayed for
/// each of its callbacks. It stays this many milliseconds for each entry of its history, which keeps
/// replays a small, fixed share of the time.
const LINGER_PER_ENTRY: i64 = 100;

/// Why executions have work to do.
#[derive(Clone, Copy)]
pub enum Due {
    /// They have entries in the inbox.
    Inbox,
    /// They are in memory, and their alarm has rung.
    InMemory,
    /// They are parked or have not begun, and their time has come.
    InFile,
}

impl Scheduler {
    /// When there is next something to do.
    pub fn next_due(&self) -> Option<i64> {
        let is_ready = |key: &Key| !self.stalled.contains_key(key);
        let inbox = self.unread.keys().any(is_ready).then_some(self.now);
        let alarm = self.alarms.keys().next().map(|&(time, _)| time);
        let reload = self.to_reload.iter().any(is_ready).then_some(self.now);
        let wake = reload.or(self.next_wake).filter(|_| self.free_slots() > 0);
        let sweep = self.options.retention.and(Some(self.next_sweep));
        let sweep = sweep.filter(|&time| time <= self.now);
        [inbox, alarm, wake, sweep].into_iter().flatten().min()
    }

    /// Whether anything is due. This only reads, so an idle store never takes the write lock.
    pub fn has_work(&mut self) -> Result<bool, Error> {
        self.notice_other_processes()?;
        self.find_next_wake()?;
        self.expired(1)?;
        Ok(self.next_due().is_some_and(|time| time <= self.now))
    }

    /// Those who have waited longest come first.
    pub fn due(&self, reason: Due) -> Result<Vec<Key>, Error> {
        let is_ready = |key: &Key| !self.stalled.contains_key(key);
        Ok(match reason {
            Due::Inbox => {
                let mut keys: Vec<_> = self.unread.keys().copied().filter(is_ready).collect();
                keys.sort_unstable_by_key(|key| self.unread[key]);
                keys
            }
            Due::InMemory => {
                let ringing = self.alarms.range(..=(self.now, u64::MAX));
                ringing.map(|(_, &key)| key).collect()
            }
            Due::InFile => {
                let limit = self.free_slots().min(BATCH);
                let mut parked = Vec::new();
                if self.next_wake.is_some_and(|time| time <= self.now) {
                    parked = self.first_wakes(self.now, limit)?;
                }
                let reloads = self.to_reload.iter().copied().filter(is_ready);
                let parked = parked.into_iter().map(|(key, _)| key);
                reloads.chain(parked).take(limit).collect()
            }
        })
    }

    /// Wakes as many as one time slice allows.
    pub fn wake_all(&mut self, reason: Due) -> Result<(), Error> {
        let began = Instant::now();
        for key in self.due(reason)? {
            self.wake(key)?;
            if began.elapsed() > TIME_SLICE {
                break;
            }
        }
        Ok(())
    }

    /// Loads an execution, and gives it its inbox and the timers that are due.
    pub fn wake(&mut self, key: Key) -> Result<(), Error> {
        self.to_reload.remove(&key);
        if let Some(live) = self.live.get_mut(&key)
            && let Some(alarm) = live.alarm.take_if(|(time, _)| *time <= self.now)
        {
            self.alarms.remove(&alarm);
            if self.transaction.touched.insert(key) {
                self.transaction.idle.insert(key);
            }
        }
        self.load(key, None)?;
        self.fire_timers(key, self.now)?;
        self.deliver_queued()
    }

    /// How many more executions may be brought into memory.
    pub(super) fn free_slots(&self) -> usize {
        if self.is_draining {
            return 0;
        }
        let active = self.live.len() - self.lingering.len();
        self.options.active.saturating_sub(active)
    }

    pub(super) fn expect_wake(&mut self, time: i64) {
        self.next_wake = Some(self.next_wake.map_or(time, |next| next.min(time)));
    }

    /// Ends a transaction: hands out the new tasks, and parks the executions that have none.
    pub(super) fn settle(&mut self) -> Result<(), Error> {
        for key in self.transaction.touched.iter().copied().collect::<Vec<_>>() {
            self.settle_one(key)?;
        }
        self.find_next_wake()
    }

    fn find_next_wake(&mut self) -> Result<(), Error> {
        if self.next_wake.is_some_and(|time| time <= self.now) {
            let first = self.first_wakes(i64::MAX, 1)?;
            self.next_wake = first.first().map(|&(_, time)| time);
        }
        Ok(())
    }

    fn settle_one(&mut self, key: Key) -> Result<(), Error> {
        let Some(live) = self.live.get_mut(&key) else {
            return Ok(());
        };
        let tasks = live.take_unstarted().map(|(id, task)| (key, id, task));
        self.transaction.commit.scheduled.extend(tasks);
        live.store_waits(&self.tables, key)?;
        self.lingering.remove(&key);
        let mut time = live.next_timer();
        if !live.has_tasks() && time.is_none_or(|time| time > self.now) {
            if !live.is_costly_to_replay() || self.transaction.idle.contains(&key) {
                return self.park(key, time);
            }
            self.lingering.insert(key);
            let entries = live.decider.size().entries.try_into().unwrap_or(i64::MAX);
            let until = self
                .now
                .saturating_add(LINGER_PER_ENTRY.saturating_mul(entries));
            time = Some(time.map_or(until, |time| time.min(until)));
        }
        // After the first entry, the journal has the state.
        if let Some(state) = live.state.filter(|_| live.entries == 1) {
            self.tables.set_state(key, state)?;
        }
        if !std::mem::replace(&mut live.is_held, true) {
            self.tables.set_wake(key, Some(HELD))?;
        }
        self.alarms_set += 1;
        let alarm = time.map(|time| (time, self.alarms_set));
        if let Some(old) = std::mem::replace(&mut live.alarm, alarm) {
            self.alarms.remove(&old);
        }
        self.alarms.extend(alarm.map(|alarm| (alarm, key)));
        Ok(())
    }

    fn park(&mut self, key: Key, wake: Option<i64>) -> Result<(), Error> {
        let state = self.unload(key).and_then(|live| live.state);
        self.report_unload(key);
        if let Some(time) = wake {
            self.expect_wake(time);
        }
        self.tables.park(key, wake, state)
    }

    pub(super) fn unload(&mut self, key: Key) -> Option<Live> {
        let live = self.live.remove(&key)?;
        self.lingering.remove(&key);
        if let Some(alarm) = live.alarm {
            self.alarms.remove(&alarm);
        }
        Some(live)
    }

    /// At least the first `limit` of this process's executions to wake by the time `until`.
    fn first_wakes(&self, until: i64, limit: usize) -> Result<Vec<(Key, i64)>, Error> {
        let mut wakes = Vec::new();
        for root in self.roots.keys().filter(|root| self.owns(root)) {
            wakes.extend(self.tables.wakes(root, until, limit + self.stalled.len())?);
        }
        wakes.retain(|(key, _)| !self.stalled.contains_key(key));
        wakes.sort_unstable_by_key(|&(key, time)| (time, key));
        Ok(wakes)
    }
}
