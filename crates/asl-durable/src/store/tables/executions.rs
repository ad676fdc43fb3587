//! The rows of executions: adding, finding, waking, ending and deleting them.

use rusqlite::{Row, params};

use super::{Key, Tables, bytes, count, decode, text, unreadable};
use crate::engine::{Ending, Id, Record, Stored, Version};
use crate::{Error, ExecutionStatus};

/// The `wake` of an execution that a process has in memory.
pub const HELD: i64 = -1;

/// The `wake` of an execution that its process could not load.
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

pub(super) const HEAD: &str = "key, id, root, started, stopped IS NULL, wake";

pub fn root_of(version: &Version) -> String {
    format!("{}@{}", version.name, version.fingerprint)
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
    /// Adds an execution, unless its id is taken. `began` is given if it is run at once.
    pub fn insert(
        &self,
        record: &mut Record,
        parent: Option<(Key, &Id)>,
        now: i64,
        began: Option<i64>,
    ) -> Result<Option<Key>, Error> {
        if self
            .one("SELECT 1 FROM has_freed_names", [], |_| Ok(()))?
            .is_some()
        {
            record.use_unique_keys();
        }
        let (launch, (parent, effect)) = (record.encode(), parent.unzip());
        let wake = began.map_or(now, |_| HELD);
        let added = self.execute(
            "INSERT INTO executions (id, root, status, started, wake, parent, parent_effect, launch)
             VALUES (?, ?, 'RUNNING', ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            params![record.id, root_of(&record.pin.root), now, wake, parent, effect.map(Id::as_str), launch],
        )?;
        if added == 0 {
            return Ok(None);
        }
        let key = self.connection.last_insert_rowid();
        self.append(key, 0, began, &launch)?;
        Ok(Some(key))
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

    /// The record that an execution was started with.
    pub fn launch(&self, head: &Head) -> Result<Record, Error> {
        self.column("SELECT launch FROM executions WHERE key = ?", head)
    }

    /// For an execution that is not running.
    pub fn ending(&self, head: &Head) -> Result<Ending, Error> {
        self.column("SELECT ending FROM executions WHERE key = ?", head)
    }

    fn column<T: Stored>(&self, query: &str, head: &Head) -> Result<T, Error> {
        self.one(query, [head.key], |row| bytes(row, 0).map(decode))
            .and_then(|found| found.ok_or_else(|| Error::NotFound(head.id.clone()))?)
            .map_err(|error| unreadable(&head.id, error))
    }

    /// The execution with this id, if `parent` started it as `effect` and still waits for it.
    pub fn child(&self, id: &str, parent: Key, effect: &Id) -> Result<Option<Key>, Error> {
        self.one(
            "SELECT key FROM executions WHERE id = ? AND parent = ? AND parent_effect = ?",
            params![id, parent, effect.as_str()],
            |row| row.get(0),
        )
    }

    /// All that `parent` started and waits for.
    pub fn children(&self, parent: Key) -> Result<Vec<Key>, Error> {
        self.all(
            "SELECT key FROM executions WHERE parent = ?",
            [parent],
            |row| row.get(0),
        )
    }

    /// An execution, and all that wait for it, directly or not.
    pub fn with_ancestors(&self, key: Key) -> Result<Vec<Key>, Error> {
        self.all(
            "WITH RECURSIVE found (key) AS (
                 SELECT ?
                 UNION SELECT parent FROM found JOIN executions USING (key) WHERE parent IS NOT NULL
                 UNION SELECT parent FROM found JOIN other_parents ON child = key
             ) SELECT key FROM found",
            [key],
            |row| row.get(0),
        )
    }

    pub fn add_other_parent(&self, child: Key, parent: Key, effect: &Id) -> Result<(), Error> {
        self.execute(
            "INSERT OR IGNORE INTO other_parents VALUES (?, ?, ?)",
            params![child, parent, effect.as_str()],
        )
        .map(drop)
    }

    pub fn remove_other_parent(&self, child: &str, parent: Key, effect: &Id) -> Result<(), Error> {
        self.execute(
            "DELETE FROM other_parents
             WHERE child = (SELECT key FROM executions WHERE id = ?) AND parent = ? AND parent_effect = ?",
            params![child, parent, effect.as_str()],
        )
        .map(drop)
    }

    pub fn set_wake(&self, key: Key, wake: Option<i64>) -> Result<(), Error> {
        self.execute(
            "UPDATE executions SET wake = ?1 WHERE key = ?2 AND stopped IS NULL AND wake IS NOT ?1",
            params![wake, key],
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
        self.execute(
            "UPDATE executions SET status = ?, ending = ?, stopped = ?,
                 state = NULL, wake = NULL, parent = NULL, parent_effect = NULL
             WHERE key = ?",
            params![status, ending.encode(), now, key],
        )?;
        Ok(parents)
    }

    /// Whether the execution had ended, and had left a record to go on from.
    pub fn reopen(&self, key: Key, now: i64) -> Result<bool, Error> {
        let changed = self.execute(
            "UPDATE executions SET status = 'RUNNING', ending = NULL, stopped = NULL, wake = ?, redrives = redrives + 1
             WHERE key = ? AND stopped IS NOT NULL AND EXISTS (SELECT 1 FROM journal WHERE execution = key)",
            [now, key],
        )?;
        if changed > 0 {
            // A redrive uses the same ids again, so it must not get the last run's completions.
            self.clear_inbox(key)?;
        }
        Ok(changed > 0)
    }

    /// What an earlier holder of `root`'s lock had in memory, or had set aside.
    pub fn abandoned(&self, root: &str) -> Result<Vec<Key>, Error> {
        self.all(
            "SELECT key FROM executions WHERE root = ? AND wake < 0",
            [root],
            |row| row.get(0),
        )
    }

    /// The first `limit` executions of `root` to wake, and when each does.
    pub fn wakes(&self, root: &str, until: i64, limit: usize) -> Result<Vec<(Key, i64)>, Error> {
        self.all(
            "SELECT key, wake FROM executions WHERE root = ? AND wake BETWEEN 0 AND ? ORDER BY wake LIMIT ?",
            params![root, until, count(limit)],
            |row| row.try_into(),
        )
    }

    /// Deletes up to `limit` executions that had ended by `time`, and says how many.
    pub fn sweep(&self, time: i64, limit: usize) -> Result<usize, Error> {
        let query = "DELETE FROM executions WHERE key IN (SELECT key FROM executions WHERE stopped <= ? LIMIT ?) RETURNING key";
        let keys: Vec<Key> = self.all(query, [time, count(limit)], |row| row.get(0))?;
        for &key in &keys {
            for table in ["journal", "events", "inbox"] {
                self.execute(&format!("DELETE FROM {table} WHERE execution = ?"), [key])?;
            }
        }
        if !keys.is_empty() {
            self.execute("INSERT OR IGNORE INTO has_freed_names VALUES (1)", [])?;
        }
        Ok(keys.len())
    }
}
