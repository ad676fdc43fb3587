//! What happens to an execution: its journal and its inbox.

use rusqlite::params;

use super::large_values::Lifetime;
use super::{Key, SET_ASIDE, Tables, bytes, damaged, decode, text};
use crate::Error;
use crate::engine::{Completion, Record, Stored};

/// The stored text of an entry.
const ENTRY: &str = "CASE WHEN number = 0 AND entry = ''
    THEN (SELECT launch FROM executions WHERE key = execution) ELSE entry END";

/// A row of the journal or the inbox.
#[derive(PartialEq, Eq)]
pub struct Entry {
    pub number: i64,
    /// `None` for the record of a run that has not begun.
    pub time: Option<i64>,
    /// Its JSON text, or what is wrong with it.
    pub content: Result<Vec<u8>, String>,
}

impl Entry {
    pub fn record(&self) -> Result<Record, Error> {
        self.decode()
    }

    /// The completion, and its time.
    pub fn completion(&self) -> Result<(Completion, i64), Error> {
        let untimed = || Error::Format("a stored completion has lost its time".into());
        Ok((self.decode()?, self.time.ok_or_else(untimed)?))
    }

    fn decode<T: Stored>(&self) -> Result<T, Error> {
        decode(
            self.content
                .as_ref()
                .map_err(|fault| Error::Format(fault.clone()))?,
        )
    }
}

/// The CRC-32 of an entry's execution, number and time, as little-endian numbers, and its stored text.
/// An entry of the inbox counts as number 0, since SQLite gives it its own.
pub(super) fn checksum(key: Key, number: i64, time: Option<i64>, entry: &[u8]) -> i64 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&key.to_le_bytes());
    hasher.update(&number.to_le_bytes());
    hasher.update(&time.unwrap_or(i64::MIN).to_le_bytes());
    hasher.update(entry);
    hasher.finalize().into()
}

pub fn missing_entries() -> Error {
    Error::Format("entries of its journal are missing".into())
}

impl Tables {
    /// The entries from number `first` on.
    pub fn journal(&self, key: Key, first: i64) -> Result<Vec<Entry>, Error> {
        self.entries("journal", key, first)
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
        entry: &impl Stored,
    ) -> Result<(), Error> {
        self.append_text(key, number, time, &self.encode_entry(key, entry)?, None)
    }

    pub fn encode_entry(&self, key: Key, entry: &impl Stored) -> Result<String, Error> {
        self.encode(key, entry, Lifetime::Run)
    }

    /// `state` is the top-level state that the entry led to.
    pub fn append_text(
        &self,
        key: Key,
        number: i64,
        time: Option<i64>,
        entry: &str,
        state: Option<&str>,
    ) -> Result<(), Error> {
        let checksum = checksum(key, number, time, entry.as_bytes());
        self.execute(
            "INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)",
            params![key, number, time, entry, checksum, state],
        )
        .map(drop)
    }

    /// Makes an execution's `launch`, which has this text, the record of its first run.
    pub(super) fn begin_journal(
        &self,
        key: Key,
        began: Option<i64>,
        launch: &str,
    ) -> Result<(), Error> {
        self.execute(
            "INSERT INTO journal VALUES (?, 0, ?, '', ?, NULL)",
            params![key, began, checksum(key, 0, began, launch.as_bytes())],
        )
        .map(drop)
    }

    /// Ends the current run, and gives the journal the record of the next if there is one.
    pub fn restart_journal(
        &self,
        key: Key,
        record: Option<&Record>,
        began: Option<i64>,
    ) -> Result<(), Error> {
        self.execute("DELETE FROM journal WHERE execution = ?", [key])?;
        self.clear_waits(key)?;
        self.release_large_values(key)?;
        record.map_or(Ok(()), |record| self.append(key, 0, began, record))
    }

    /// Whether the run that the journal has the record of has begun.
    pub fn has_begun(&self, key: Key) -> Result<bool, Error> {
        let query = "SELECT 1 FROM journal WHERE execution = ? AND number = 0 AND time IS NULL";
        Ok(self.one(query, [key], |_| Ok(()))?.is_none())
    }

    pub fn note_beginning(&self, key: Key, now: i64) -> Result<(), Error> {
        let checksum = self.one(
            &format!("SELECT {ENTRY} FROM journal WHERE execution = ? AND number = 0"),
            [key],
            |row| Ok(checksum(key, 0, Some(now), bytes(row, 0)?)),
        )?;
        self.execute(
            "UPDATE journal SET time = ?, checksum = ? WHERE execution = ? AND number = 0",
            params![now, checksum, key],
        )
        .map(drop)
    }

    /// Puts a completion in the inbox, and gives its number there.
    pub fn post(&self, key: Key, time: i64, completion: &Completion) -> Result<i64, Error> {
        self.note_closing(key, completion)?;
        let entry = completion.encode();
        self.execute(
            "INSERT INTO inbox VALUES (NULL, ?, ?, ?, ?)",
            params![
                key,
                time,
                entry,
                checksum(key, 0, Some(time), entry.as_bytes())
            ],
        )?;
        Ok(self.connection.last_insert_rowid())
    }

    /// An execution's inbox entries from number `first` on.
    pub fn inbox(&self, key: Key, first: i64) -> Result<Vec<Entry>, Error> {
        self.entries("inbox", key, first)
    }

    /// Each execution with inbox entries, unless it is set aside: its key, its root and the number
    /// of its first entry.
    pub fn unread_inboxes(&self) -> Result<Vec<(Key, String, i64)>, Error> {
        self.all(
            "SELECT execution, root, min(number) FROM inbox CROSS JOIN executions ON key = execution
             WHERE due IS NOT ? GROUP BY execution",
            [SET_ASIDE],
            |row| Ok((row.get(0)?, text(row, 1)?, row.get(2)?)),
        )
    }

    pub fn clear_inbox(&self, key: Key) -> Result<(), Error> {
        self.execute("DELETE FROM inbox WHERE execution = ?", [key])
            .map(drop)
    }

    /// An entry without a checksum is of format 1, or was repaired by hand.
    fn entries(&self, table: &str, key: Key, first: i64) -> Result<Vec<Entry>, Error> {
        let query = format!(
            "SELECT number, time, {ENTRY}, checksum FROM {table} WHERE execution = ? AND number >= ? ORDER BY number"
        );
        let rows = self.all(&query, [key, first], |row| {
            let (time, stored) = (row.get(1)?, bytes(row, 2)?);
            let number = if table == "inbox" { 0 } else { row.get(0)? };
            let expected: Option<i64> = row.get(3)?;
            let is_intact = expected.is_none_or(|it| it == checksum(key, number, time, stored));
            Ok((row.get(0)?, time, is_intact.then(|| stored.to_vec())))
        })?;
        let entry = |(number, time, stored): (i64, _, Option<_>)| {
            let mismatch = || {
                damaged(format_args!(
                    "entry {number} of its {table} fails its checksum"
                ))
            };
            let content = match stored
                .ok_or_else(mismatch)
                .and_then(|it| self.expand(key, it))
            {
                Ok(text) => Ok(text),
                Err(Error::Format(fault)) => Err(fault),
                Err(error) => return Err(error),
            };
            Ok(Entry {
                number,
                time,
                content,
            })
        };
        rows.into_iter().map(entry).collect()
    }
}
