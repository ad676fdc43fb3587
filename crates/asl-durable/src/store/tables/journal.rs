//! What happens to an execution: its journal, its inbox and its events.

use asl_runtime::__private::engine::EventParts;
use asl_runtime::{Event, Value};
use rusqlite::{Row, params};

use super::file::sql;
use super::{Key, SET_ASIDE, Tables, bytes, count, decode, text, unreadable};
use crate::Error;
use crate::engine::{Completion, Record, Stored};

/// A row of the journal or the inbox.
#[derive(PartialEq, Eq)]
pub struct Entry {
    pub number: i64,
    /// `None` for the record of a run that has not begun.
    pub time: Option<i64>,
    pub bytes: Vec<u8>,
}

impl Entry {
    pub fn record(&self) -> Result<Record, Error> {
        decode(&self.bytes)
    }

    /// The completion, and its time.
    pub fn completion(&self) -> Result<(Completion, i64), Error> {
        let untimed = || Error::Format("a stored completion has lost its time".into());
        Ok((decode(&self.bytes)?, self.time.ok_or_else(untimed)?))
    }

    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            number: row.get(0)?,
            time: row.get(1)?,
            bytes: bytes(row, 2)?.to_vec(),
        })
    }
}

pub fn missing_entries() -> Error {
    Error::Format("entries of its journal are missing".into())
}

impl Tables {
    /// The entries from number `first` on.
    pub fn journal(&self, key: Key, first: i64) -> Result<Vec<Entry>, Error> {
        self.all(
            "SELECT number, time, entry FROM journal WHERE execution = ? AND number >= ? ORDER BY number",
            [key, first],
            Entry::read,
        )
    }

    /// An error unless the journal's entries are numbered from 0, without a gap.
    pub fn check_journal(&self, key: Key) -> Result<(), Error> {
        let is_whole = self.one(
            "SELECT count(*) IS max(number) + 1 FROM journal WHERE execution = ? AND number >= 0",
            [key],
            |row| row.get(0),
        )?;
        match is_whole {
            Some(true) => Ok(()),
            _ => Err(missing_entries()),
        }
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

    /// Puts a completion in the inbox, and gives its number there.
    pub fn post(&self, key: Key, time: i64, completion: &Completion) -> Result<i64, Error> {
        self.execute(
            "INSERT INTO inbox VALUES (NULL, ?, ?, ?)",
            params![key, time, completion.encode()],
        )?;
        Ok(self.connection.last_insert_rowid())
    }

    /// An execution's inbox entries from number `first` on.
    pub fn inbox(&self, key: Key, first: i64) -> Result<Vec<Entry>, Error> {
        self.all(
            "SELECT number, time, entry FROM inbox WHERE execution = ? AND number >= ? ORDER BY number",
            [key, first],
            Entry::read,
        )
    }

    /// Each execution with inbox entries, unless it is set aside: its key, its root and the number
    /// of its first entry.
    pub fn unread_inboxes(&self) -> Result<Vec<(Key, String, i64)>, Error> {
        self.all(
            "SELECT execution, root, min(number) FROM inbox CROSS JOIN executions ON key = execution
             WHERE wake IS NOT ? GROUP BY execution",
            [SET_ASIDE],
            |row| Ok((row.get(0)?, text(row, 1)?, row.get(2)?)),
        )
    }

    pub fn clear_inbox(&self, key: Key) -> Result<(), Error> {
        self.execute("DELETE FROM inbox WHERE execution = ?", [key])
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
                .execute(params![
                    key,
                    event.id().cast_signed(),
                    EventParts::of(event).into_value().to_string()
                ])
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

    /// The id of the latest event that is kept.
    pub fn last_event(&self, key: Key) -> Result<Option<u64>, Error> {
        self.one(
            "SELECT id FROM events WHERE execution = ? ORDER BY id DESC LIMIT 1",
            [key],
            |row| row.get(0).map(i64::cast_unsigned),
        )
    }

    pub fn history(&self, id: &str, after: u64, limit: usize) -> Result<Vec<Value>, Error> {
        let head = self
            .find(id)?
            .ok_or_else(|| Error::NotFound(id.to_owned()))?;
        let events = self.all(
            "SELECT event FROM events WHERE execution = ? AND id > ? ORDER BY id LIMIT ?",
            [head.key, count(after), count(limit)],
            |row| bytes(row, 0).map(decode),
        );
        events
            .and_then(|events| events.into_iter().collect())
            .map_err(|error| unreadable(id, error))
    }
}
