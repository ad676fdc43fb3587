//! Reading a file of format 1 as it is, and migrating it.

use rusqlite::{Connection, params};

use super::bytes;
use super::file::{FORMAT, SCHEMA};
use super::journal::checksum;

const VIEWS: &str = include_str!("format_1.sql");

/// Frees the names of format 2, and extends the tables that stay in place.
const BEFORE_THE_SCHEMA: &str = "
    ALTER TABLE executions RENAME TO executions_1;
    DROP TABLE IF EXISTS has_freed_names;
    ALTER TABLE journal ADD COLUMN checksum INTEGER;
    ALTER TABLE journal ADD COLUMN state TEXT;
    ALTER TABLE inbox ADD COLUMN checksum INTEGER;
    ALTER TABLE events ADD COLUMN first_kept INTEGER;";

const COPY: &str = "
    INSERT INTO main.definitions (workflow, fingerprint, first_seen, root)
    SELECT workflow, fingerprint, min(first_seen), root FROM temp.definitions GROUP BY 1, 2;
    INSERT INTO main.executions
    SELECT old.key, id, (
        SELECT key FROM main.definitions
        WHERE workflow = substr(old.definition, 1, instr(old.definition, '@') - 1)
            AND fingerprint = substr(old.definition, instr(old.definition, '@') + 1)
    ), root, status, state, started, ended, redriven, redrives, due, started_by, parent, parent_effect, ending, launch
    FROM temp.executions AS old;
    INSERT INTO main.waits SELECT * FROM temp.waits;
    INSERT INTO deletions SELECT seq FROM sqlite_sequence
    WHERE name = 'executions_1' AND seq > (SELECT count(*) FROM executions_1);";

/// Makes the connection's queries for format 2 read the file of format 1.
pub(super) fn create_views(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(VIEWS)
}

pub(super) fn drop_views(connection: &Connection) -> rusqlite::Result<()> {
    for view in
        "definitions executions journal inbox events waits activities current_children".split(' ')
    {
        connection.execute_batch(&format!("DROP VIEW IF EXISTS temp.{view}"))?;
    }
    Ok(())
}

/// Call it in a transaction. Entries and events keep their text, which format 2 reads too.
pub(super) fn migrate(connection: &Connection) -> rusqlite::Result<()> {
    drop_views(connection)?;
    connection.execute_batch(BEFORE_THE_SCHEMA)?;
    connection.execute_batch(SCHEMA)?;
    connection.execute_batch(&VIEWS.replace("main.executions", "executions_1"))?;
    connection.execute_batch(COPY)?;
    drop_views(connection)?;
    for table in ["journal", "inbox"] {
        add_checksums(connection, table)?;
    }
    connection.execute_batch(&format!(
        "DROP TABLE executions_1; PRAGMA user_version = {FORMAT}"
    ))
}

fn add_checksums(connection: &Connection, table: &str) -> rusqlite::Result<()> {
    let mut select = connection.prepare(&format!(
        "SELECT execution, number, time, entry FROM {table}"
    ))?;
    let rows = select.query_map([], |row| {
        let (key, number): (i64, i64) = (row.get(0)?, row.get(1)?);
        let counted = if table == "inbox" { 0 } else { number };
        Ok((
            key,
            number,
            checksum(key, counted, row.get(2)?, bytes(row, 3)?),
        ))
    })?;
    let rows: Vec<_> = rows.collect::<Result<_, _>>()?;
    let mut update = connection.prepare(&format!(
        "UPDATE {table} SET checksum = ? WHERE execution = ? AND number = ?"
    ))?;
    for (key, number, checksum) in rows {
        update.execute(params![checksum, key, number])?;
    }
    Ok(())
}
