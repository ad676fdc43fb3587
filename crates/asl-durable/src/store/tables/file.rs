//! Opening the file, and making or checking its schema.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::Error;
use crate::engine::FORMAT;
use crate::store::locks::Locks;

/// `ASLD`.
const APPLICATION_ID: u32 = 0x4153_4c44;

/// About how many milliseconds to wait for another process's transaction.
const BUSY_MILLIS: i32 = 30_000;

pub(super) fn open(path: &Path) -> Result<(Connection, Locks), Error> {
    // An absolute path is never taken for `:memory:` or a URI.
    let path = std::path::absolute(path).map_err(Error::engine)?;
    let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_URI);
    let mut connection = Connection::open_with_flags(&path, flags).map_err(sql)?;
    wait_when_busy(&mut connection)?;
    connection.set_prepared_statement_cache_capacity(64);
    is_empty(&connection)?;

    let locks = Locks::beside(&path)?;
    // SQLite does not wait for others while it changes the journal mode.
    let _opening = locks.take("open")?;
    connection
        .execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON",
        )
        .map_err(sql)?;
    let mut missing = String::new();
    if is_empty(&connection)? {
        let schema = include_str!("schema.sql");
        missing = format!(
            "{schema} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
        );
    }
    let query = "SELECT count(*) = 0 FROM sqlite_schema WHERE name = 'other_parents'";
    if connection
        .query_row(query, [], |row| row.get(0))
        .map_err(sql)?
    {
        let additions = include_str!("additions.sql");
        connection
            .execute_batch(&format!("BEGIN IMMEDIATE; {missing} {additions} COMMIT"))
            .map_err(sql)?;
    }
    Ok((connection, locks))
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
