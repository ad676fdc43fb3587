//! The rows of executions: adding, finding, waking, ending and deleting them.

use rusqlite::{Row, params};

use super::large_values::Lifetime;
use super::{Key, Tables, bytes, count, decode, text, unreadable};
use crate::engine::{Ending, Id, Record, Stored, Version};
use crate::{Error, ExecutionStatus};

/// The `due` of an execution that a process has in memory.
pub const HELD: i64 = -1;

/// The `due` of an execution that its process could not load.
pub const SET_ASIDE: i64 = -2;

/// The small columns of an execution's row.
pub struct Head {
    pub key: Key,
    pub id: String,
    /// The served workflow that runs it. See [`root_of`].
    pub root: String,
    pub started: i64,
    pub is_running: bool,
    pub wake: Option<i64>,
}

pub(super) const HEAD: &str = "key, id, root, started, ended IS NULL, due";

/// An execution's state. While it is in memory the journal has that, which saves rewriting its row
/// in every commit.
pub(super) const STATE: &str = "coalesce(CASE WHEN due < 0 THEN (
        SELECT state FROM journal WHERE execution = executions.key ORDER BY number DESC LIMIT 1
    ) END, state)";

pub fn root_of(version: &Version) -> String {
    [&version.name, "@", &version.fingerprint].concat()
}

impl Head {
    pub fn is_set_aside(&self) -> bool {
        self.wake == Some(SET_ASIDE)
    }

    pub(super) fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            key: row.get(0)?,
            id: text(row, 1)?,
            root: text(row, 2)?,
            started: row.get(3)?,
            is_running: row.get(4)?,
            wake: row.get(5)?,
        })
    }
}

impl Tables {
    /// Adds an execution whose id is free. `parent` starts it, and has an id for it if it waits for
    /// it. `began` is given if it is run at once.
    pub fn insert(
        &self,
        record: &mut Record,
        parent: Option<(Key, Option<&Id>)>,
        now: i64,
        began: Option<i64>,
    ) -> Result<Key, Error> {
        let (key, has_deletions) = self.next_key()?;
        if has_deletions {
            record.use_unique_keys();
        }
        let launch = self.encode(key, record, Lifetime::Execution)?;
        let started_by = parent.map(|(parent, _)| parent);
        let effect = parent.and_then(|(_, effect)| effect.map(Id::as_str));
        self.execute(
            "INSERT INTO executions (key, id, definition, root, status, started, due, started_by, parent, parent_effect, launch)
             VALUES (?, ?, ?, ?, 'RUNNING', ?, ?, ?, ?, ?, ?)",
            params![
                key,
                record.id,
                self.definition_key(&record.pin.machine, now)?,
                root_of(&record.pin.root),
                now,
                began.map_or(now, |_| HELD),
                started_by,
                effect.and(started_by),
                effect,
                launch
            ],
        )?;
        self.begin_journal(key, began, &launch)?;
        Ok(key)
    }

    /// A key that no execution has had, and whether any has been deleted.
    fn next_key(&self) -> Result<(Key, bool), Error> {
        let known = self.memo.borrow().last_key;
        let (last, has_deletions) = if let Some(known) = known {
            known
        } else {
            let highest = self.one(
                "SELECT (SELECT max(key) FROM executions), (SELECT max(highest_key) FROM deletions)",
                [],
                |row| <(Option<Key>, Option<Key>)>::try_from(row),
            )?;
            let (stored, deleted) = highest.unwrap_or_default();
            (stored.max(deleted).unwrap_or(0), deleted.is_some())
        };
        let next = (last.saturating_add(1), has_deletions);
        self.memo.borrow_mut().last_key = Some(next);
        Ok(next)
    }

    /// Replaces the record that an execution was started with, and pins it as that is.
    pub fn set_launch(&self, key: Key, launch: &Record, now: i64) -> Result<(), Error> {
        self.execute(
            "UPDATE executions SET definition = ?, root = ?, launch = ? WHERE key = ?",
            params![
                self.definition_key(&launch.pin.machine, now)?,
                root_of(&launch.pin.root),
                self.encode(key, launch, Lifetime::Execution)?,
                key
            ],
        )
        .map(drop)
    }

    pub fn head(&self, key: Key) -> Result<Option<Head>, Error> {
        self.one(
            &format!("SELECT {HEAD} FROM executions WHERE key = ?"),
            [key],
            Head::read,
        )
    }

    pub fn find(&self, id: &str) -> Result<Option<Head>, Error> {
        self.one(
            &format!("SELECT {HEAD} FROM executions WHERE id = ?"),
            [id],
            Head::read,
        )
    }

    /// Like [`find`](Self::find), with [`Error::NotFound`] if there is none.
    pub fn require(&self, id: &str) -> Result<Head, Error> {
        self.find(id)?.ok_or_else(|| Error::NotFound(id.to_owned()))
    }

    /// The record that an execution was started with.
    pub fn launch(&self, head: &Head) -> Result<Record, Error> {
        self.column("SELECT launch FROM executions WHERE key = ?", head)
    }

    /// For an execution that is not running.
    pub fn ending(&self, head: &Head) -> Result<Ending, Error> {
        self.column("SELECT ending FROM executions WHERE key = ?", head)
    }

    fn column<T: Stored>(&self, query: &str, head: &Head) -> Result<T, Error> {
        self.one(query, [head.key], |row| bytes(row, 0).map(<[u8]>::to_vec))
            .and_then(|found| found.ok_or_else(|| Error::NotFound(head.id.clone())))
            .and_then(|stored| decode(&self.expand(head.key, stored)?))
            .map_err(|error| unreadable(&head.id, error))
    }

    pub fn set_wake(&self, key: Key, wake: Option<i64>) -> Result<(), Error> {
        self.execute(
            "UPDATE executions SET due = ?1 WHERE key = ?2 AND ended IS NULL AND due IS NOT ?1",
            params![wake, key],
        )
        .map(drop)
    }

    /// Notes that an execution has left memory.
    pub fn park(&self, key: Key, wake: Option<i64>, state: Option<&str>) -> Result<(), Error> {
        self.execute(
            "UPDATE executions SET due = ?1, state = ?2 WHERE key = ?3 AND (due, state) IS NOT (?1, ?2)",
            params![wake, state, key],
        )
        .map(drop)
    }

    pub fn set_state(&self, key: Key, state: &str) -> Result<(), Error> {
        self.execute(
            "UPDATE executions SET state = ? WHERE key = ?",
            params![state, key],
        )
        .map(drop)
    }

    /// Records how an execution ended. Gives the parents that wait for that, each with its id for
    /// the child.
    pub fn close(&self, key: Key, ending: &Ending, now: i64) -> Result<Vec<(Key, Id)>, Error> {
        let parents = self.all(
            "SELECT parent, parent_effect FROM executions WHERE key = ?1 AND parent IS NOT NULL
             UNION ALL SELECT parent, parent_effect FROM other_parents WHERE child = ?1",
            [key],
            |row| Ok((row.get(0)?, text(row, 1)?.into())),
        )?;
        if !parents.is_empty() {
            self.execute("DELETE FROM other_parents WHERE child = ?", [key])?;
        }
        let status = ExecutionStatus::of(Some(ending)).to_string();
        let state = ending.as_ref().err().and_then(|error| error.state());
        self.execute(
            "UPDATE executions SET status = ?, ending = ?, ended = ?,
                 state = ?, due = NULL, parent = NULL, parent_effect = NULL
             WHERE key = ?",
            params![
                status,
                self.encode(key, ending, Lifetime::Run)?,
                now,
                state,
                key
            ],
        )?;
        Ok(parents)
    }

    /// Whether the execution had ended, and had left a record to go on from.
    pub fn reopen(&self, key: Key, now: i64) -> Result<bool, Error> {
        let changed = self.execute(
            "UPDATE executions SET status = 'RUNNING', ending = NULL, ended = NULL, state = NULL,
                 due = ?1, redriven = ?1, redrives = redrives + 1
             WHERE key = ?2 AND ended IS NOT NULL AND EXISTS (SELECT 1 FROM journal WHERE execution = key)",
            [now, key],
        )?;
        if changed > 0 {
            // A redrive uses the same ids again, so it must not get the last run's completions.
            self.clear_inbox(key)?;
        }
        Ok(changed > 0)
    }

    /// What an earlier holder of `root`'s lock had in memory, or had set aside, and the
    /// executions whose waits are not known yet.
    pub fn abandoned(&self, root: &str) -> Result<Vec<Key>, Error> {
        self.all(
            "SELECT key FROM executions WHERE root = ?1 AND due < 0
             UNION SELECT key FROM waits CROSS JOIN executions ON key = execution WHERE waits.id = '' AND root = ?1",
            [root],
            |row| row.get(0),
        )
    }

    /// The first `limit` executions of `root` to wake, and when each does.
    pub fn wakes(&self, root: &str, until: i64, limit: usize) -> Result<Vec<(Key, i64)>, Error> {
        self.all(
            "SELECT key, due FROM executions WHERE root = ? AND due BETWEEN 0 AND ? ORDER BY due LIMIT ?",
            params![root, until, count(limit)],
            |row| row.try_into(),
        )
    }
}
