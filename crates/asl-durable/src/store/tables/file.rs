//! Opening the file, and making or checking its schema.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::format_1;
use crate::Error;
use crate::store::locks::{Locks, sibling};

/// The version of the schema, which is the file's `user_version`.
pub(super) const FORMAT: i64 = 2;

pub(super) const SCHEMA: &str = include_str!("schema.sql");

/// `ASLD`.
const APPLICATION_ID: u32 = 0x4153_4c44;

/// About how many milliseconds to wait for another process's transaction.
const BUSY_MILLIS: i32 = 30_000;

/// Opens a file to serve it. A missing or empty one is made a store, and format 1 is migrated.
pub(super) fn open(path: &Path) -> Result<(Connection, Locks), Error> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
    let mut connection = connect(path, flags)?;
    format_of(&connection)?;

    let locks = Locks::beside(path)?;
    // SQLite does not wait for others while it changes the journal mode.
    let _opening = locks.take_for_opening()?;
    (connection.execute_batch("PRAGMA journal_mode = WAL")).map_err(sql)?;
    upgrade(&mut connection)?;
    Ok((connection, locks))
}

/// Opens a store that exists, and leaves it as it is. Also tells whether it has format 1.
pub(super) fn open_existing(path: &Path, is_read_only: bool) -> Result<(Connection, bool), Error> {
    // Where there is no log, SQLite makes one even for a reader, and only a connection that may
    // write deletes it again. Where there is one, that connection would copy it into the file.
    let flags = if sibling(path, "-wal")?.exists() && is_read_only {
        OpenFlags::SQLITE_OPEN_READ_ONLY
    } else {
        OpenFlags::SQLITE_OPEN_READ_WRITE
    };
    let connection = connect(path, flags)?;
    let format = format_of(&connection)?;
    match format {
        None => return Err(Error::Format("it is empty, and so is no store".into())),
        Some(1) => format_1::create_views(&connection).map_err(sql)?,
        Some(_) => {}
    }
    Ok((connection, format == Some(1)))
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection, Error> {
    // An absolute path is never taken for `:memory:` or a URI.
    let path = std::path::absolute(path).map_err(Error::engine)?;
    let flags = flags | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags).map_err(sql)?;
    wait_when_busy(&mut connection)?;
    connection.set_prepared_statement_cache_capacity(128);
    connection
        .execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        .map_err(sql)?;
    Ok(connection)
}

/// Brings the file to the present format, in one transaction.
pub(super) fn upgrade(connection: &mut Connection) -> Result<(), Error> {
    if format_of(connection)? == Some(FORMAT) {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate);
    let transaction = transaction.map_err(sql)?;
    let upgraded = match format_of(&transaction)? {
        None => transaction.execute_batch(&format!(
            "{SCHEMA} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
        )),
        Some(1) => format_1::migrate(&transaction),
        Some(_) => Ok(()),
    };
    upgraded.and_then(|()| transaction.commit()).map_err(sql)
}

/// SQLite's own handler backs off to 100 ms, and then seldom finds the gap between the transactions
/// of a busy process. This one tries every millisecond.
pub(super) fn wait_when_busy(connection: &mut Connection) -> Result<(), Error> {
    let wait = |tries| {
        std::thread::sleep(Duration::from_millis(1));
        tries < BUSY_MILLIS
    };
    connection.busy_handler(Some(wait)).map_err(sql)
}

/// `None` if the file is empty. An error unless it is that, or a store that this release reads.
pub(super) fn format_of(connection: &Connection) -> Result<Option<i64>, Error> {
    let query = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM main.sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    let marks: (i64, i64, bool) = connection
        .prepare_cached(query)
        .and_then(|mut query| query.query_row([], |row| row.try_into()))
        .map_err(sql)?;
    match marks {
        (0, 0, false) => Ok(None),
        (id, format, _) if id != i64::from(APPLICATION_ID) || format < 1 => {
            Err(Error::Format("it is another program's database".into()))
        }
        (_, format, _) if format > FORMAT => Err(Error::Format(format!(
            "a newer release wrote it in format {format}, and this one reads format {FORMAT}"
        ))),
        (_, format, _) => Ok(Some(format)),
    }
}

/// This is no `From`, which would make `rusqlite`'s version part of the public API.
pub(super) fn sql(error: rusqlite::Error) -> Error {
    use rusqlite::Error::{IntegralValueOutOfRange, InvalidColumnType};

    match (error.sqlite_error_code(), &error) {
        (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _) => {
            Error::Format(format!("the file is damaged, or is no store ({error})"))
        }
        (_, IntegralValueOutOfRange(..) | InvalidColumnType(..)) => {
            Error::Format(format!("a stored row is damaged ({error})"))
        }
        _ => Error::engine(error),
    }
}
