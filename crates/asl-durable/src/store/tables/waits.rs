//! The timers and tokens that executions have open.

use rusqlite::{Row, params};

use super::{Key, Tables, text};
use crate::Error;
use crate::engine::{Completion, OpenToken};

/// An open timer or token.
pub struct Wait {
    /// The timer's id, or the token.
    pub id: String,
    /// When the timer fires, or the token's `TimeoutSeconds` run out.
    pub due: Option<i64>,
    /// The state and position of a token's Task.
    pub task: Option<(String, String)>,
}

const OPEN: &str =
    "SELECT id, due, state, position FROM waits WHERE execution = ? AND NOT is_closing";

impl Wait {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let task = (text(row, 2)?, text(row, 3)?);
        Ok(Self {
            id: text(row, 0)?,
            due: row.get(1)?,
            task: Some(task).filter(|(_, position)| !position.is_empty()),
        })
    }
}

impl Tables {
    pub fn waits(&self, key: Key) -> Result<Vec<Wait>, Error> {
        self.all(&format!("{OPEN} AND id != ''"), [key], Wait::read)
    }

    pub fn wait(&self, key: Key, id: &str) -> Result<Option<Wait>, Error> {
        self.one(&format!("{OPEN} AND id = ?"), params![key, id], Wait::read)
    }

    /// False for an execution of format 1, until a process has loaded it.
    pub fn has_known_waits(&self, key: Key) -> Result<bool, Error> {
        Ok(self.wait(key, "")?.is_none())
    }

    pub fn put_timer(&self, key: Key, id: &str, due: i64) -> Result<(), Error> {
        self.execute(
            "INSERT OR REPLACE INTO waits (execution, id, due) VALUES (?, ?, ?)",
            params![key, id, due],
        )
        .map(drop)
    }

    pub fn put_token(&self, key: Key, token: &str, task: &OpenToken) -> Result<(), Error> {
        self.execute(
            "INSERT OR REPLACE INTO waits VALUES (?, ?, ?, ?, ?, 0, ?)",
            params![
                key,
                token,
                task.deadline,
                task.state,
                task.position.as_str(),
                task.is_typed
            ],
        )
        .map(drop)
    }

    /// Shows a token as open until the next run begins, which opens it again. Its deadline and its
    /// type are not known meanwhile.
    pub fn keep_token(&self, key: Key, wait: Wait) -> Result<(), Error> {
        let (state, position) = wait.task.unzip();
        self.execute(
            "INSERT INTO waits VALUES (?, ?, NULL, ?, ?, 0, 1)",
            params![key, wait.id, state, position],
        )
        .map(drop)
    }

    pub fn remove_wait(&self, key: Key, id: &str) -> Result<(), Error> {
        self.execute(
            "DELETE FROM waits WHERE execution = ? AND id = ?",
            params![key, id],
        )
        .map(drop)
    }

    pub fn clear_waits(&self, key: Key) -> Result<(), Error> {
        self.execute("DELETE FROM waits WHERE execution = ?", [key])?;
        self.clear_offers(key)
    }

    /// Marks the waits that a completion in the inbox will close, so that no token is answered twice.
    pub(super) fn note_closing(&self, key: Key, completion: &Completion) -> Result<(), Error> {
        let update = "UPDATE waits SET is_closing = 1 WHERE execution = ?";
        match completion {
            Completion::Answer(token, _) => {
                self.execute(&format!("{update} AND id = ?"), params![key, token])
            }
            Completion::Stop(_) => self.execute(update, [key]),
            _ => Ok(0),
        }
        .map(drop)
    }
}
