//! `max_bytes`, which covers the database and its write-ahead log.
//!
//! SQLite can cap the database, but not the log. So the log is emptied whenever it has taken half
//! of the room that the database leaves.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::Connection;

use super::file::{sql, wait_when_busy};
use crate::Error;
use crate::store::locks::sibling;

/// How long to wait for those who are reading the log.
const READER_PATIENCE: Duration = Duration::from_millis(200);

pub(super) struct SizeLimit {
    bytes: u64,
    page_bytes: u64,
    log: PathBuf,
    /// Whether the log is over the limit, and could not be emptied.
    is_exceeded: bool,
}

impl SizeLimit {
    pub fn set(connection: &mut Connection, path: &Path, bytes: u64) -> Result<Self, Error> {
        let page_bytes = pragma(connection, "PRAGMA page_size")?;
        let kept_for_the_log = (bytes / 64).min(4 << 20);
        let pages = u32::try_from((bytes - kept_for_the_log) / page_bytes).unwrap_or(u32::MAX);
        connection
            .pragma_update(None, "max_page_count", pages.max(1))
            .map_err(sql)?;
        let mut limit = Self {
            bytes,
            page_bytes,
            log: sibling(path, "-wal")?,
            is_exceeded: false,
        };
        limit.trim_log(connection);
        Ok(limit)
    }

    /// An error while nothing more may be written.
    pub fn check(&mut self, connection: &mut Connection) -> Result<(), Error> {
        if self.is_exceeded {
            self.trim_log(connection);
        }
        if self.is_exceeded {
            let fault =
                "database or disk is full: a reader keeps the write-ahead log from being emptied";
            return Err(Error::engine(io::Error::new(
                io::ErrorKind::StorageFull,
                fault,
            )));
        }
        Ok(())
    }

    pub fn trim_log(&mut self, connection: &mut Connection) {
        let pages = pragma(connection, "PRAGMA page_count").unwrap_or(0);
        let room = self.bytes.saturating_sub(pages * self.page_bytes);
        let log_bytes = || self.log.metadata().map_or(0, |log| log.len());
        if log_bytes() > room / 2 {
            // Whatever goes wrong shows in the size of the log.
            _ = connection.busy_timeout(READER_PATIENCE);
            _ = pragma(connection, "PRAGMA wal_checkpoint(TRUNCATE)");
            _ = wait_when_busy(connection);
        }
        self.is_exceeded = log_bytes() > room;
    }
}

fn pragma(connection: &Connection, query: &str) -> Result<u64, Error> {
    let number = connection.query_row(query, [], |row| row.get::<_, u32>(0));
    number.map(u64::from).map_err(sql)
}
