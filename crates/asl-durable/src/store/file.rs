//! Opening the file, and the locks that say which process runs what.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::Error;
use crate::engine::FORMAT;

/// `ASLD`.
const APPLICATION_ID: u32 = 0x4153_4c44;

/// How long to wait for another process's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// A folder of empty files, one for each workflow definition. Whoever has locked one runs that
/// definition's executions. The system lets go when a process dies, and never while it lives.
pub(super) struct Locks(PathBuf);

#[derive(Debug)]
struct FileError(PathBuf, Box<dyn std::error::Error + Send + Sync>);

/// Opens a store, or makes one of a missing or empty file. Any other file is left as it is.
pub(super) fn open(path: &Path, max_bytes: Option<u64>) -> Result<(Connection, Locks), Error> {
    try_open(path, max_bytes).map_err(|error| match error {
        Error::Format(fault) => Error::Format(format!("cannot open {}: {fault}", path.display())),
        error => Error::Engine(Arc::new(FileError(path.to_owned(), error.into()))),
    })
}

fn try_open(path: &Path, max_bytes: Option<u64>) -> Result<(Connection, Locks), Error> {
    // An absolute path is never taken for `:memory:` or a URI.
    let path = std::path::absolute(path).map_err(engine)?;
    let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_URI);
    let connection = Connection::open_with_flags(&path, flags).map_err(sql)?;
    connection.busy_timeout(BUSY_TIMEOUT).map_err(sql)?;
    connection.set_prepared_statement_cache_capacity(64);
    is_empty(&connection)?;

    let mut folder = fs::canonicalize(&path).map_err(engine)?.into_os_string();
    folder.push("-locks");
    let locks = Locks(folder.into());
    fs::create_dir_all(&locks.0).map_err(engine)?;
    // SQLite does not wait for others while it changes the journal mode.
    let opening = locks.file("open")?;
    opening.lock().map_err(engine)?;
    connection
        .execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON",
        )
        .map_err(sql)?;
    if is_empty(&connection)? {
        let schema = include_str!("schema.sql");
        let marks =
            format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};");
        connection
            .execute_batch(&format!("BEGIN IMMEDIATE; {schema} {marks} COMMIT"))
            .map_err(sql)?;
    }
    if let Some(bytes) = max_bytes {
        let page: u32 = connection
            .pragma_query_value(None, "page_size", |row| row.get(0))
            .map_err(sql)?;
        let pages = u32::try_from(bytes / u64::from(page)).unwrap_or(u32::MAX);
        connection
            .pragma_update(None, "max_page_count", pages.max(1))
            .map_err(sql)?;
    }
    Ok((connection, locks))
}

/// An error unless the file is empty or a store that this release reads.
fn is_empty(connection: &Connection) -> Result<bool, Error> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    let marks: (i64, i64, i64) = connection
        .query_row(query, [], |row| row.try_into())
        .map_err(sql)?;
    match marks {
        (0, 0, 0) => Ok(true),
        (id, ..) if id != i64::from(APPLICATION_ID) => {
            Err(Error::Format("it is another program's database".into()))
        }
        (_, format, _) if format > i64::from(FORMAT) => Err(Error::Format(format!(
            "a newer release wrote it in format {format}, and this one reads format {FORMAT}"
        ))),
        _ => Ok(false),
    }
}

impl Locks {
    /// The lock on `root`, held until it is dropped, unless another has it.
    pub fn try_take(&self, root: &str) -> Result<Option<File>, Error> {
        let file = self.file(root)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(engine(error)),
        }
    }

    fn file(&self, name: &str) -> Result<File, Error> {
        let name = name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
        let mut options = File::options();
        options
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.0.join(name))
            .map_err(engine)
    }
}

/// This is no `From`, which would make `rusqlite`'s version part of the public API.
pub(super) fn sql(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            Error::Format(format!("the file is damaged, or is no store ({error})"))
        }
        _ => Error::Engine(Arc::new(error)),
    }
}

pub(super) fn engine(error: io::Error) -> Error {
    Error::Engine(Arc::new(error))
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot open {}: {}", self.0.display(), self.1)
    }
}

impl std::error::Error for FileError {}
