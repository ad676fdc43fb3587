//! Moving an execution to its workflow's current definition.
//!
//! A move rewrites the execution in the file, whoever runs it. That process learns of it from the
//! table `moves` at the start of its next transaction, before it writes anything.

use std::collections::HashSet;

use super::plan::Plan;
use crate::Error;
use crate::engine::Version;
use crate::store::scheduler::{Scheduler, Verdict};
use crate::store::tables::{Key, MoveRow, root_of};
use crate::store::{Move, Moved};

/// What a process knows of the moves in the file.
#[derive(Default)]
pub struct Moves {
    /// The number of the latest that it has seen.
    last_seen: Option<i64>,
    /// Those that it has made itself since then.
    own: HashSet<MoveRow>,
    /// The executions whose handlers are from before their move, and have yet to be dropped.
    outdated: HashSet<Key>,
}

impl Scheduler {
    pub fn try_move(&self, id: &str, options: &Move) -> Result<Moved, Error> {
        self.plan(id, options).map(|plan| plan.moved)
    }

    pub fn move_to_current(&mut self, id: &str, options: &Move) -> Verdict<Moved> {
        let Plan {
            head,
            moved,
            records,
            kept_token,
        } = match self.plan(id, options) {
            Ok(plan) => plan,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let (key, Some((launch, record))) = (head.key, records) else {
            return Ok(Ok(moved));
        };
        self.tables.set_launch(key, &launch, self.now)?;
        let kept = kept_token.map(|token| self.tables.wait(key, &token));
        let kept = kept.transpose()?.flatten();
        self.tables.restart_journal(key, Some(&record), None)?;
        kept.map_or(Ok(()), |wait| self.tables.keep_token(key, wait))?;
        self.tables.stop_sharing_children(key)?;
        if head.is_running {
            self.transaction.touched.insert(key);
            self.forget_run(key);
            self.moves.own.insert(self.tables.add_move(key, self.now)?);
            self.tables.set_wake(key, Some(self.now))?;
            self.tables.set_state(key, &moved.state)?;
            self.expect_wake(self.now);
            if let Some(first) = self.tables.inbox(key, i64::MIN)?.first()
                && self.owns(&root_of(&launch.pin.root))
            {
                self.unread.insert(key, first.number);
            }
            for child in self.tables.children(key)? {
                self.queue_stop(child);
            }
        }
        Ok(Ok(moved))
    }

    /// Lets go of the executions that other processes have moved.
    pub(in crate::store::scheduler) fn notice_moves(&mut self) -> Result<(), Error> {
        let rows = self.tables.moves_after(self.moves.last_seen)?;
        for row in &rows {
            let key = row.execution;
            let is_here = self.live.contains_key(&key)
                || self.stalled.contains_key(&key)
                || self.to_reload.contains(&key);
            if is_here && !self.moves.own.contains(row) {
                self.forget_run(key);
                // It may have been moved again, to a definition that is run here.
                self.to_reload.insert(key);
            }
        }
        self.moves.own.clear();
        let last = rows.last().map(|row| row.number);
        self.moves.last_seen = last.or(self.moves.last_seen).or(Some(0));
        Ok(())
    }

    /// Whether the results of an execution's handlers are for a run that a move has ended.
    pub fn is_outdated(&self, key: Key) -> bool {
        self.moves.outdated.contains(&key)
    }

    /// The caller must drop the handlers of these, before it starts those of any new commit.
    pub fn take_outdated(&mut self) -> HashSet<Key> {
        std::mem::take(&mut self.moves.outdated)
    }

    /// Records which version of each bound child the current definitions start.
    pub(in crate::store::scheduler) fn record_children(&mut self) -> Result<(), Error> {
        for served in self.registry.clone().served() {
            let name = served.definition.name;
            if self.registry.current(name) != Some(served.pin()) {
                continue;
            }
            let family = served.definition.family().into_iter().skip(1);
            let children: HashSet<_> = family.map(Version::of).collect();
            if children != self.tables.current_children(name)? {
                self.transact(|it| it.tables.set_current_children(name, &children))?;
            }
        }
        Ok(())
    }

    fn forget_run(&mut self, key: Key) {
        self.unload(key);
        self.unstall(key);
        self.moves.outdated.insert(key);
        for commit in &mut self.commits {
            commit.scheduled.retain(|(other, ..)| *other != key);
        }
    }
}
