//! Which executions wait for which.

use rusqlite::params;

use super::{Key, Tables};
use crate::Error;
use crate::engine::Id;

impl Tables {
    /// The execution with this id, if `parent` started it as `effect` and still waits for it.
    pub fn child(&self, id: &str, parent: Key, effect: &Id) -> Result<Option<Key>, Error> {
        self.one(
            "SELECT key FROM executions WHERE id = ? AND parent = ? AND parent_effect = ?",
            params![id, parent, effect.as_str()],
            |row| row.get(0),
        )
    }

    /// All that `parent` started and waits for.
    pub fn children(&self, parent: Key) -> Result<Vec<Key>, Error> {
        self.all(
            "SELECT key FROM executions WHERE started_by = ?1 AND parent = ?1",
            [parent],
            |row| row.get(0),
        )
    }

    /// An execution, and all that wait for it, directly or not.
    pub fn with_ancestors(&self, key: Key) -> Result<Vec<Key>, Error> {
        self.all(
            "WITH RECURSIVE found (key) AS (
                 SELECT ?
                 UNION SELECT parent FROM found JOIN executions USING (key) WHERE parent IS NOT NULL
                 UNION SELECT parent FROM found JOIN other_parents ON child = key
             ) SELECT key FROM found",
            [key],
            |row| row.get(0),
        )
    }

    pub fn add_other_parent(&self, child: Key, parent: Key, effect: &Id) -> Result<(), Error> {
        self.execute(
            "INSERT OR IGNORE INTO other_parents VALUES (?, ?, ?)",
            params![child, parent, effect.as_str()],
        )
        .map(drop)
    }

    /// Forgets that `parent` waits for any child that another execution started.
    pub fn stop_sharing_children(&self, parent: Key) -> Result<(), Error> {
        self.execute("DELETE FROM other_parents WHERE parent = ?", [parent])
            .map(drop)
    }

    pub fn remove_other_parent(&self, child: &str, parent: Key, effect: &Id) -> Result<(), Error> {
        self.execute(
            "DELETE FROM other_parents
             WHERE child = (SELECT key FROM executions WHERE id = ?) AND parent = ? AND parent_effect = ?",
            params![child, parent, effect.as_str()],
        )
        .map(drop)
    }
}
