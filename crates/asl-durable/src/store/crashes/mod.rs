//! Finds a handler that aborts the process each time that it is called.
//!
//! Nothing is done until a process has died with handlers running. While the next one calls those
//! again, it keeps a [`Watch`]. After an abort, each call that was under way gets a turn to run
//! alone, and only one that is alone in an abort is blamed for it.

mod watch;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::{Notify, watch as gate};
use tokio::time::timeout;

use self::watch::{Call, Watch};
use super::tables::{Key, root_of};
use crate::engine::{BoxFuture, Failure, Id, Pin, TaskResult};

/// A turn lasts twice as long as the call had run at the abort, within these bounds.
const SHORTEST_TURN: Duration = Duration::from_millis(250);
const LONGEST_TURN: Duration = Duration::from_mins(10);

/// How long a turn waits for its execution to be loaded, or for its Task's failure to be stored.
const PATIENCE: Duration = Duration::from_secs(5);

/// What the last holder of a definition's lock left behind.
pub struct Takeover {
    root: String,
    folder: PathBuf,
    /// The executions that it had in memory.
    abandoned: Vec<Key>,
    calls: Vec<Call>,
}

#[derive(Default)]
pub struct Crashes {
    limit: u32,
    /// By root.
    folders: HashMap<String, PathBuf>,
    /// The executions whose next calls are ones that a death cut short.
    abandoned: HashSet<Key>,
    /// Those of them that call in the commit at hand.
    cut_short: HashSet<Key>,
    suspects: HashMap<(Key, Id), Suspect>,
    /// It lasts as long as the calls that were cut short.
    watch: Weak<Watch>,
    /// Closed while turns are given.
    gate: Option<gate::Receiver<()>>,
}

/// Makes a handler's call wait for its turn and keeps it on record, or fails it.
pub struct Guard {
    key: Key,
    id: Id,
    suspect: Suspect,
    folder: PathBuf,
    gate: Option<gate::Receiver<()>>,
    watch: Weak<Watch>,
    /// Only a call that was cut short keeps the watch going.
    _kept: Option<Arc<Watch>>,
}

#[derive(Clone)]
struct Suspect {
    crashes: u32,
    is_blamed: bool,
    turn: Option<Arc<Turn>>,
}

#[derive(Default)]
struct Turn {
    length: Duration,
    given: Notify,
    begun: Notify,
    ended: Notify,
}

impl Takeover {
    /// Reads, and removes, what was noted in `folder`.
    pub fn read(root: &str, folder: PathBuf, abandoned: Vec<Key>) -> Self {
        Self {
            root: root.to_owned(),
            calls: watch::take_calls(&folder),
            folder,
            abandoned,
        }
    }
}

impl Crashes {
    pub fn new(limit: u32) -> Self {
        Self {
            limit,
            ..Self::default()
        }
    }

    /// Comes before the first call for the definitions that were taken over.
    pub fn take_over(&mut self, takeovers: Vec<Takeover>) {
        let mut calls = Vec::new();
        for takeover in takeovers {
            self.folders.insert(takeover.root, takeover.folder);
            self.abandoned.extend(takeover.abandoned);
            calls.extend(takeover.calls);
        }
        let is_alone = calls.len() == 1;
        // The youngest goes first. Any that has its turn before the culprit is then older at the next
        // abort, and so comes after it.
        calls.sort_by_key(|call| Reverse(call.called));
        let mut turns = Vec::new();
        for call in calls
            .into_iter()
            .filter(|it| self.abandoned.contains(&it.key))
        {
            let crashes = call
                .crashes
                .saturating_add(call.age_at_abort.is_some().into());
            let is_blamed = call.age_at_abort.is_some() && is_alone && crashes >= self.limit;
            let turn = call.age_at_abort.map(|age| {
                let length = age.saturating_mul(2).clamp(SHORTEST_TURN, LONGEST_TURN);
                Arc::new(Turn {
                    length: if is_blamed { PATIENCE } else { length },
                    ..Turn::default()
                })
            });
            turns.extend(turn.clone());
            (self.suspects).insert(
                (call.key, call.id),
                Suspect {
                    crashes,
                    is_blamed,
                    turn,
                },
            );
        }
        if !turns.is_empty() {
            let (closed, gate) = gate::channel(());
            self.gate = Some(gate);
            tokio::spawn(give_turns(turns, closed));
        }
    }

    /// Comes before the calls of each commit, with the execution of each. If any was cut short, this
    /// gives the watch, to hold until all have their guards.
    #[must_use]
    pub fn begin_commit(&mut self, calling: impl Iterator<Item = Key>) -> Option<Arc<Watch>> {
        self.gate.take_if(|gate| gate.has_changed().is_err());
        self.cut_short.clear();
        if !self.abandoned.is_empty() {
            (self.cut_short).extend(calling.filter(|key| self.abandoned.remove(key)));
        }
        if self.cut_short.is_empty() {
            return None;
        }
        let watch = self.watch.upgrade().unwrap_or_default();
        self.watch = Arc::downgrade(&watch);
        Some(watch)
    }

    /// `None` if the call can simply be made.
    pub fn guard(&mut self, key: Key, id: &Id, pin: &Pin) -> Option<Guard> {
        let is_cut_short = self.cut_short.contains(&key);
        if self.gate.is_none() && self.watch.strong_count() == 0 {
            return None;
        }
        let known = self
            .suspects
            .get(&(key, id.clone()))
            .filter(|_| is_cut_short);
        let suspect = known.cloned().unwrap_or(Suspect {
            // The cause of the first death is not known, since nothing watched it.
            crashes: is_cut_short.into(),
            is_blamed: false,
            turn: None,
        });
        Some(Guard {
            key,
            id: id.clone(),
            suspect,
            folder: self.folders.get(&root_of(&pin.root))?.clone(),
            gate: self.gate.clone(),
            watch: self.watch.clone(),
            _kept: self.watch.upgrade().filter(|_| is_cut_short),
        })
    }

    /// The task's result is stored, or the task is no longer wanted.
    pub fn note_closed(&mut self, key: Key, id: &Id) {
        if !self.suspects.is_empty()
            && let Some(turn) = (self.suspects.remove(&(key, id.clone()))).and_then(|it| it.turn)
        {
            turn.begun.notify_one();
            turn.ended.notify_one();
        }
    }
}

impl Guard {
    pub async fn around(mut self, work: BoxFuture<'static, TaskResult>) -> TaskResult {
        if let Some(turn) = &self.suspect.turn {
            turn.given.notified().await;
            turn.begun.notify_one();
        } else if let Some(gate) = &mut self.gate {
            _ = gate.changed().await;
        }
        let crashes = self.suspect.crashes;
        if self.suspect.is_blamed {
            let cause = format!("The process crashed {crashes} times while this handler ran.");
            return TaskResult::Failed(Failure::named("Rust.Crashed", cause));
        }
        let note = |watch: Arc<Watch>| watch.note(&self.folder, self.key, &self.id, crashes);
        let _noted = self.watch.upgrade().and_then(note);
        work.await
    }
}

/// The gate opens when `_closed` is dropped.
async fn give_turns(turns: Vec<Arc<Turn>>, _closed: gate::Sender<()>) {
    for turn in turns {
        turn.given.notify_one();
        if timeout(PATIENCE, turn.begun.notified()).await.is_ok() {
            _ = timeout(turn.length, turn.ended.notified()).await;
        }
    }
}
