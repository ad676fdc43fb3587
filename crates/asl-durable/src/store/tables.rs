//! All the SQL.

use std::time::{Duration, SystemTime};

use asl_runtime::__private::engine::event_json;
use asl_runtime::{Event, Value};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::file::sql;
use super::{Description, Filter};
use crate::Error;
use crate::ExecutionStatus;
use crate::engine::{Completion, Ending, Id, Record, Stored, Version};

/// An execution's row.
pub(super) type Key = i64;

/// The `wake` of an execution that its process has in memory, or cannot load.
pub(super) const HELD: i64 = -1;

pub(super) struct Tables {
    connection: Connection,
    /// How many rows have been written, and in how many transactions.
    pub writes: (u64, u64),
}

/// What is needed to decide what to do with an execution.
pub(super) struct Head {
    pub key: Key,
    pub root: String,
    pub is_running: bool,
    pub is_held: bool,
}

/// What a run is replayed from, and checked against.
pub(super) struct Journal {
    /// With their times. Empty unless the execution is running.
    pub entries: Vec<(Option<i64>, String)>,
    pub last_event: Option<u64>,
}

/// A completion for an execution, and its time.
pub(super) type Letter = (Key, i64, String);

const DESCRIBE: &str = "SELECT state, started, stopped, redrives, ending, launch FROM executions";

pub(super) fn root_of(version: &Version) -> String {
    format!("{}@{}", version.name, version.fingerprint)
}

impl Tables {
    pub fn new(connection: Connection) -> Self {
        Self {
            connection,
            writes: (0, 0),
        }
    }

    pub fn begin(&self) -> Result<(), Error> {
        self.execute("BEGIN IMMEDIATE", []).map(drop)
    }

    pub fn commit(&mut self) -> Result<(), Error> {
        self.execute("COMMIT", [])?;
        let (rows, (before, commits)) = (self.connection.total_changes(), self.writes);
        self.writes = (rows, commits + u64::from(rows > before));
        Ok(())
    }

    pub fn roll_back(&self) {
        // It fails where SQLite has already rolled back by itself.
        _ = self.execute("ROLLBACK", []);
    }

    /// Changes whenever another connection commits.
    pub fn data_version(&self) -> Result<Option<i64>, Error> {
        self.one("PRAGMA data_version", [], |row| row.get(0))
    }

    /// Adds an execution, unless its id is taken. `began` is given if it is run at once.
    pub fn insert(
        &self,
        record: &Record,
        parent: Option<(Key, &Id)>,
        now: i64,
        began: Option<i64>,
    ) -> Result<Option<Key>, Error> {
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

    pub fn head(&self, id: &str) -> Result<Option<Head>, Error> {
        self.one(
            "SELECT key, root, stopped IS NULL, wake IS -1 FROM executions WHERE id = ?",
            [id],
            |row| {
                Ok(Head {
                    key: row.get(0)?,
                    root: row.get(1)?,
                    is_running: row.get(2)?,
                    is_held: row.get(3)?,
                })
            },
        )
    }

    /// The execution with this id, if `parent` started it as `effect` and still waits for it.
    pub fn child(&self, id: &str, parent: Key, effect: &Id) -> Result<Option<Key>, Error> {
        self.one(
            "SELECT key FROM executions WHERE id = ? AND parent = ? AND parent_effect = ?",
            params![id, parent, effect.as_str()],
            |row| row.get(0),
        )
    }

    /// The ids of all that `parent` waits for. This reads the whole table.
    pub fn children(&self, parent: Key) -> Result<Vec<String>, Error> {
        self.all(
            "SELECT id FROM executions WHERE parent = ?",
            [parent],
            |row| row.get(0),
        )
    }

    pub fn launch(&self, id: &str) -> Result<Record, Error> {
        let text: Option<String> =
            self.one("SELECT launch FROM executions WHERE id = ?", [id], |row| {
                row.get(0)
            })?;
        Record::decode(&text.ok_or_else(|| Error::NotFound(id.to_owned()))?)
    }

    /// `None` while it runs.
    pub fn ending(&self, id: &str) -> Result<Option<Ending>, Error> {
        let text: Option<Option<String>> =
            self.one("SELECT ending FROM executions WHERE id = ?", [id], |row| {
                row.get(0)
            })?;
        text.ok_or_else(|| Error::NotFound(id.to_owned()))?
            .as_deref()
            .map(Stored::decode)
            .transpose()
    }

    pub fn journal(&self, key: Key) -> Result<Journal, Error> {
        let entries = self.all(
            "SELECT time, entry FROM journal JOIN executions ON key = execution
             WHERE execution = ? AND stopped IS NULL ORDER BY number",
            [key],
            |row| row.try_into(),
        )?;
        let last_event = self.one(
            "SELECT id FROM events WHERE execution = ? ORDER BY id DESC LIMIT 1",
            [key],
            |row| row.get(0).map(i64::cast_unsigned),
        )?;
        Ok(Journal {
            entries,
            last_event,
        })
    }

    pub fn append(
        &self,
        key: Key,
        number: i64,
        time: Option<i64>,
        entry: &str,
    ) -> Result<(), Error> {
        self.execute(
            "INSERT INTO journal VALUES (?, ?, ?, ?)",
            params![key, number, time, entry],
        )
        .map(drop)
    }

    /// Empties the journal, and gives it the record of the next run if there is one.
    pub fn restart_journal(
        &self,
        key: Key,
        record: Option<&Record>,
        began: Option<i64>,
    ) -> Result<(), Error> {
        self.execute("DELETE FROM journal WHERE execution = ?", [key])?;
        record.map_or(Ok(()), |record| {
            self.append(key, 0, began, &record.encode())
        })
    }

    pub fn note_beginning(&self, key: Key, now: i64) -> Result<(), Error> {
        self.execute(
            "UPDATE journal SET time = ? WHERE execution = ? AND number = 0",
            [now, key],
        )
        .map(drop)
    }

    /// Adds events, and drops those that are more than `kept` behind them.
    pub fn add_events(&self, key: Key, events: &[Event], kept: u64) -> Result<(), Error> {
        let Some(last) = events.last() else {
            return Ok(());
        };
        let dropped = last.id().saturating_sub(kept);
        let mut insert = self
            .connection
            .prepare_cached("INSERT INTO events VALUES (?, ?, ?)")
            .map_err(sql)?;
        for event in events.iter().filter(|event| event.id() > dropped) {
            insert
                .execute(params![key, event.id().cast_signed(), event_json(event)])
                .map_err(sql)?;
        }
        if dropped > 0 {
            self.execute(
                "DELETE FROM events WHERE execution = ? AND id <= ?",
                [key, dropped.cast_signed()],
            )?;
        }
        Ok(())
    }

    pub fn set_wake(&self, key: Key, wake: Option<i64>) -> Result<(), Error> {
        self.execute(
            "UPDATE executions SET wake = ? WHERE key = ? AND stopped IS NULL",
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

    /// Records how an execution ended, and gives the parent that waits for that.
    pub fn close(
        &self,
        key: Key,
        ending: &Ending,
        now: i64,
    ) -> Result<Option<(Key, String)>, Error> {
        let parent = self.one(
            "SELECT parent, parent_effect FROM executions WHERE key = ? AND parent IS NOT NULL",
            [key],
            |row| row.try_into(),
        )?;
        self.execute(
            "UPDATE executions SET status = ?, ending = ?, stopped = ?,
                 state = NULL, wake = NULL, parent = NULL, parent_effect = NULL
             WHERE key = ?",
            params![
                ExecutionStatus::of(Some(ending)).to_string(),
                ending.encode(),
                now,
                key
            ],
        )?;
        Ok(parent)
    }

    /// Whether the execution had ended, and had left a record to go on from.
    pub fn reopen(&self, key: Key, now: i64) -> Result<bool, Error> {
        let changed = self.execute(
            "UPDATE executions SET status = 'RUNNING', ending = NULL, stopped = NULL, wake = ?, redrives = redrives + 1
             WHERE key = ? AND stopped IS NOT NULL AND EXISTS (SELECT 1 FROM journal WHERE execution = key)",
            [now, key],
        )?;
        Ok(changed > 0)
    }

    /// Makes due what an earlier owner of `root` had in memory.
    pub fn release(&self, root: &str) -> Result<(), Error> {
        self.execute(
            "UPDATE executions SET wake = 0 WHERE root = ? AND wake = ?",
            params![root, HELD],
        )
        .map(drop)
    }

    /// The first `limit` executions of `root` to wake, and when each does.
    pub fn wakes(&self, root: &str, until: i64, limit: usize) -> Result<Vec<(Key, i64)>, Error> {
        self.all(
            "SELECT key, wake FROM executions WHERE root = ? AND wake BETWEEN 0 AND ? ORDER BY wake LIMIT ?",
            params![root, until, count(limit)],
            |row| row.try_into(),
        )
    }

    pub fn post(&self, key: Key, now: i64, completion: &Completion) -> Result<(), Error> {
        self.execute(
            "INSERT INTO inbox VALUES (NULL, ?, ?, ?)",
            params![key, now, completion.encode()],
        )
        .map(drop)
    }

    pub fn letters_to(&self, key: Key) -> Result<Vec<Letter>, Error> {
        let query = "SELECT execution, time, entry FROM inbox WHERE execution = ? ORDER BY number";
        self.all(query, [key], |row| row.try_into())
    }

    pub fn take_letters(&self, root: &str) -> Result<Vec<Letter>, Error> {
        let condition = "WHERE (SELECT root FROM executions WHERE key = execution) = ?";
        let query = format!("SELECT execution, time, entry FROM inbox {condition} ORDER BY number");
        let letters = self.all(&query, [root], |row| row.try_into())?;
        if !letters.is_empty() {
            self.execute(&format!("DELETE FROM inbox {condition}"), [root])?;
        }
        Ok(letters)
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
        Ok(keys.len())
    }

    pub fn describe(&self, id: &str) -> Result<Description, Error> {
        self.one(&format!("{DESCRIBE} WHERE id = ?"), [id], description)?
            .ok_or_else(|| Error::NotFound(id.to_owned()))?
    }

    pub fn list(&self, filter: &Filter) -> Result<Vec<Description>, Error> {
        // A workflow's ids begin with its name and `.`, and `/` is the next character. A blob
        // sorts after all text.
        let (from, to) = filter
            .workflow
            .as_ref()
            .map(|name| (format!("{name}."), format!("{name}/")))
            .unzip();
        let query = format!(
            "{DESCRIBE} WHERE id >= max(coalesce(?1, ''), ?2) AND id != ?2 AND id < coalesce(?3, x'')
                 AND status = coalesce(?4, status) ORDER BY id LIMIT ?5"
        );
        let status = filter.status.map(|status| status.to_string());
        let found = self.all(
            &query,
            params![from, filter.after, to, status, count(filter.limit)],
            description,
        )?;
        found.into_iter().collect()
    }

    pub fn history(&self, id: &str, after: u64, limit: usize) -> Result<Vec<Value>, Error> {
        let head = self
            .head(id)?
            .ok_or_else(|| Error::NotFound(id.to_owned()))?;
        let texts: Vec<String> = self.all(
            "SELECT event FROM events WHERE execution = ? AND id > ? ORDER BY id LIMIT ?",
            [head.key, count(after), count(limit)],
            |row| row.get(0),
        )?;
        texts.iter().map(|text| Value::decode(text)).collect()
    }

    fn execute(&self, statement: &str, params: impl Params) -> Result<usize, Error> {
        let statement = self.connection.prepare_cached(statement);
        statement
            .and_then(|mut statement| statement.execute(params))
            .map_err(sql)
    }

    fn one<T>(
        &self,
        query: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>, Error> {
        let query = self.connection.prepare_cached(query);
        query
            .and_then(|mut query| query.query_row(params, read))
            .optional()
            .map_err(sql)
    }

    fn all<T>(
        &self,
        query: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let query = self.connection.prepare_cached(query);
        query
            .and_then(|mut query| query.query_map(params, read)?.collect())
            .map_err(sql)
    }
}

fn count(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn description(row: &Row<'_>) -> rusqlite::Result<Result<Description, Error>> {
    let (state, started, stopped, redrive_count, ending, launch): (
        _,
        i64,
        Option<i64>,
        _,
        Option<String>,
        String,
    ) = row.try_into()?;
    let time = |millis: i64| SystemTime::UNIX_EPOCH + Duration::from_millis(millis.unsigned_abs());
    Ok(Record::decode(&launch).and_then(|launch| {
        let result = ending.as_deref().map(Stored::decode).transpose()?;
        Ok(Description {
            id: launch.id,
            workflow: launch.pin.machine.name,
            name: launch.name,
            fingerprint: launch.pin.machine.fingerprint,
            status: ExecutionStatus::of(result.as_ref()),
            state,
            started: time(started),
            stopped: stopped.map(time),
            redrive_count,
            input: launch.input,
            result,
        })
    }))
}
