//! The tokens with which clients have redriven executions.

use rusqlite::params;

use super::{Key, Tables};
use crate::Error;

impl Tables {
    /// When the execution was last redriven with `token`.
    pub fn redrive_time(&self, key: Key, token: &str) -> Result<Option<i64>, Error> {
        let query = "SELECT time FROM redrive_tokens WHERE execution = ? AND token = ?";
        self.one(query, params![key, token], |row| row.get(0))
    }

    /// Keeps only the execution's latest `kept` tokens.
    pub fn add_redrive_token(
        &self,
        key: Key,
        token: &str,
        now: i64,
        kept: i64,
    ) -> Result<(), Error> {
        self.execute(
            "INSERT OR REPLACE INTO redrive_tokens VALUES (NULL, ?, ?, ?)",
            params![key, token, now],
        )?;
        self.execute(
            "DELETE FROM redrive_tokens WHERE execution = ?1 AND number NOT IN
             (SELECT number FROM redrive_tokens WHERE execution = ?1 ORDER BY number DESC LIMIT ?2)",
            [key, kept],
        )
        .map(drop)
    }
}
