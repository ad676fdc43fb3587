//! The store's SQL, which nothing outside this module knows.
//!
//! Text is read as bytes, so that a damaged value is an error of its own execution and not of the
//! query that met it.

mod activities;
mod definitions;
mod deletion;
mod event_text;
mod events;
mod executions;
mod families;
mod file;
mod format_1;
mod journal;
mod large_values;
mod listing;
mod redrive_tokens;
mod repairs;
mod size;
mod summaries;
mod waits;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Params, Row};

pub(super) use self::activities::OfferRow;
pub(super) use self::definitions::DefinitionRow;
pub(super) use self::event_text::StoredEvent;
pub(super) use self::executions::{HELD, Head, SET_ASIDE, root_of};
pub(super) use self::journal::{Entry, missing_entries};
pub(super) use self::repairs::MoveRow;
pub(super) use self::waits::Wait;

use self::file::sql;
use self::large_values::Written;
use self::size::SizeLimit;
use super::locks::Locks;
use crate::Error;
use crate::engine::{Stored, Version};

/// The number of an execution's row.
pub(super) type Key = i64;

pub(super) struct Tables {
    connection: Connection,
    size_limit: Option<SizeLimit>,
    /// Whether the file is read through the views of [`format_1`], and cannot be written.
    is_format_1: bool,
    memo: RefCell<Memo>,
}

/// What the transaction that is under way need not look up again.
#[derive(Default)]
struct Memo {
    large_values: Written,
    /// The highest key that an execution has had, and whether any has been deleted.
    last_key: Option<(Key, bool)>,
    definition_keys: HashMap<Version, i64>,
}

impl Tables {
    /// Opens a store, or makes one of a missing or empty file. Any other file is left as it is.
    pub fn open(path: &Path, max_bytes: Option<u64>) -> Result<(Self, Locks), Error> {
        let open = || {
            let (mut connection, locks) = file::open(path)?;
            let size_limit = max_bytes.map(|bytes| SizeLimit::set(&mut connection, path, bytes));
            Ok((Self::new(connection, size_limit.transpose()?, false), locks))
        };
        open().map_err(|error| cannot_open(path, error))
    }

    /// Opens a store without making, migrating or locking anything.
    pub fn open_existing(path: &Path, is_read_only: bool) -> Result<(Self, Locks), Error> {
        let open = || {
            let (connection, is_format_1) = file::open_existing(path, is_read_only)?;
            Ok((
                Self::new(connection, None, is_format_1),
                Locks::beside(path)?,
            ))
        };
        open().map_err(|error| cannot_open(path, error))
    }

    fn new(connection: Connection, size_limit: Option<SizeLimit>, is_format_1: bool) -> Self {
        Self {
            connection,
            size_limit,
            is_format_1,
            memo: RefCell::default(),
        }
    }

    pub fn is_format_1(&self) -> bool {
        self.is_format_1
    }

    pub fn migrate(&mut self) -> Result<(), Error> {
        file::upgrade(&mut self.connection)?;
        self.follow_format()
    }

    /// Notices that the file has been migrated. If a newer release did that, it is an error.
    pub fn follow_format(&mut self) -> Result<(), Error> {
        if file::format_of(&self.connection)? != Some(1) && self.is_format_1 {
            format_1::drop_views(&self.connection).map_err(sql)?;
            self.is_format_1 = false;
        }
        Ok(())
    }

    pub fn begin(&mut self) -> Result<(), Error> {
        if let Some(limit) = &mut self.size_limit {
            limit.check(&mut self.connection)?;
        }
        self.execute("BEGIN IMMEDIATE", []).map(drop)
    }

    /// Makes the reads until [`roll_back`](Self::roll_back) see one state of the file.
    pub fn begin_reading(&mut self) -> Result<(), Error> {
        self.execute("BEGIN", [])?;
        if self.is_format_1 && file::format_of(&self.connection)? != Some(1) {
            // The views must go outside the transaction, whose end would bring them back.
            self.roll_back();
            self.follow_format()?;
            self.execute("BEGIN", [])?;
        }
        Ok(())
    }

    pub fn commit(&mut self) -> Result<(), Error> {
        self.execute("COMMIT", [])?;
        self.memo.take();
        self.trim_log();
        Ok(())
    }

    pub fn roll_back(&self) {
        self.memo.take();
        // It fails where SQLite has already rolled back by itself.
        _ = self.execute("ROLLBACK", []);
    }

    /// Keeps the write-ahead log within the size limit, after a transaction has written to it.
    pub fn trim_log(&mut self) {
        if let Some(limit) = &mut self.size_limit {
            limit.trim_log(&mut self.connection);
        }
    }

    /// Changes whenever another connection commits.
    pub fn data_version(&self) -> Result<Option<i64>, Error> {
        self.one("PRAGMA data_version", [], |row| row.get(0))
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

fn cannot_open(path: &Path, error: Error) -> Error {
    error.context(format!("cannot open {}", path.display()))
}

/// Says which execution an error of [`Stored::decode`] is about.
pub(super) fn unreadable(id: &str, error: Error) -> Error {
    match error {
        Error::Format(_) => error.context(format!("cannot read the execution `{id}`")),
        error => error,
    }
}

fn decode<T: Stored>(bytes: &[u8]) -> Result<T, Error> {
    T::decode(str::from_utf8(bytes).map_err(damaged)?)
}

fn damaged(fault: impl std::fmt::Display) -> Error {
    Error::Format(format!("a stored entry is damaged: {fault}"))
}

/// A text column. `NULL` is empty.
fn bytes<'a>(row: &'a Row<'_>, column: usize) -> rusqlite::Result<&'a [u8]> {
    Ok(row.get_ref(column)?.as_bytes().unwrap_or_default())
}

fn text(row: &Row<'_>, column: usize) -> rusqlite::Result<String> {
    Ok(String::from_utf8_lossy(bytes(row, column)?).into_owned())
}

fn count(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
