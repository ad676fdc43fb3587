//! What moves and refused answers leave for other processes to read.

use std::collections::HashSet;

use rusqlite::params;

use super::{Key, Tables, text};
use crate::Error;
use crate::engine::Version;

#[derive(PartialEq, Eq, Hash)]
pub struct MoveRow {
    pub number: i64,
    pub execution: Key,
    /// A number is used again if its transaction is rolled back.
    time: i64,
}

impl Tables {
    pub fn add_move(&self, execution: Key, time: i64) -> Result<MoveRow, Error> {
        self.execute(
            "INSERT OR REPLACE INTO moves VALUES (NULL, ?, ?)",
            [execution, time],
        )?;
        let number = self.connection.last_insert_rowid();
        Ok(MoveRow {
            number,
            execution,
            time,
        })
    }

    /// The moves after the one with this number, or else only the latest.
    pub fn moves_after(&self, number: Option<i64>) -> Result<Vec<MoveRow>, Error> {
        self.all(
            "SELECT number, execution, time FROM moves
             WHERE number > coalesce(?, (SELECT max(number) - 1 FROM moves)) ORDER BY number",
            [number],
            |row| {
                let (number, execution, time) = row.try_into()?;
                Ok(MoveRow {
                    number,
                    execution,
                    time,
                })
            },
        )
    }

    /// The versions that the current definition of `workflow` can start.
    pub fn current_children(&self, workflow: &str) -> Result<HashSet<Version>, Error> {
        let query = "SELECT child, fingerprint FROM current_children WHERE workflow = ?";
        let children = self.all(query, [workflow], |row| {
            let (name, fingerprint) = (text(row, 0)?, text(row, 1)?);
            Ok(Version { name, fingerprint })
        })?;
        Ok(children.into_iter().collect())
    }

    pub fn set_current_children(
        &self,
        workflow: &str,
        children: &HashSet<Version>,
    ) -> Result<(), Error> {
        self.execute(
            "DELETE FROM current_children WHERE workflow = ?",
            [workflow],
        )?;
        for Version { name, fingerprint } in children {
            self.execute(
                "INSERT INTO current_children VALUES (?, ?, ?)",
                [workflow, name, fingerprint],
            )?;
        }
        Ok(())
    }

    /// Whether the inbox has an answer to `token` that may yet be refused for its type.
    pub fn is_answer_unchecked(&self, key: Key, token: &str) -> Result<bool, Error> {
        let query =
            "SELECT 1 FROM waits WHERE execution = ? AND id = ? AND is_closing AND is_typed";
        Ok(self.one(query, params![key, token], |_| Ok(()))?.is_some())
    }

    /// Why the last answer to `token` that went through the inbox was refused, if it was.
    pub fn refusal(&self, key: Key, token: &str) -> Result<Option<String>, Error> {
        let query = "SELECT fault FROM refused_answers WHERE execution = ? AND token = ?";
        self.one(query, params![key, token], |row| text(row, 0))
    }

    pub fn set_refusal(&self, key: Key, token: &str, fault: Option<&str>) -> Result<(), Error> {
        match fault {
            Some(fault) => self.execute(
                "INSERT OR REPLACE INTO refused_answers VALUES (?, ?, ?)",
                params![key, token, fault],
            ),
            None => self.execute(
                "DELETE FROM refused_answers WHERE execution = ? AND token = ?",
                params![key, token],
            ),
        }
        .map(drop)
    }
}
