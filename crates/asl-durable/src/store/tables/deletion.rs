//! Deleting executions, with all that belongs to them.

use super::{Key, Tables, count};
use crate::Error;

/// The tables whose rows are deleted with their `execution`.
const DEPENDENT_TABLES: &[&str] = &[
    "journal",
    "events",
    "inbox",
    "waits",
    "large_values",
    "moves",
    "refused_answers",
    "offers",
    "redrive_tokens",
];

/// The rows that have ended by a time, up to a limit.
const EXPIRED: &str = "SELECT key FROM executions INDEXED BY executions_by_change
    WHERE definition IN (SELECT key FROM definitions) AND status IN ('SUCCEEDED', 'FAILED', 'TIMED_OUT', 'ABORTED')
        AND coalesce(ended, redriven) IS NOT NULL AND coalesce(ended, redriven) <= ? AND ended IS NOT NULL LIMIT ?";

impl Tables {
    /// Up to `limit` executions that had ended by `time`.
    pub fn expired(&self, time: i64, limit: usize) -> Result<Vec<Key>, Error> {
        self.all(EXPIRED, [time, count(limit)], |row| row.get(0))
    }

    pub fn delete(&self, keys: &[Key]) -> Result<(), Error> {
        for &key in keys {
            self.execute("DELETE FROM executions WHERE key = ?", [key])?;
            for table in DEPENDENT_TABLES {
                self.execute(&format!("DELETE FROM {table} WHERE execution = ?"), [key])?;
            }
        }
        if let Some(highest) = keys.iter().max() {
            self.memo.borrow_mut().last_key = None;
            self.execute("INSERT OR IGNORE INTO deletions VALUES (?)", [highest])?;
            self.execute(
                "DELETE FROM deletions WHERE highest_key < (SELECT max(highest_key) FROM deletions)",
                [],
            )?;
        }
        Ok(())
    }
}
