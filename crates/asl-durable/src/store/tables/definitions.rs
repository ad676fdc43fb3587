//! The definitions that the store has seen, and how many executions each has.

use std::collections::HashMap;

use asl_runtime::__private::engine::Location;
use rusqlite::{Row, params};

use super::{Head, Key, Tables, root_of, text};
use crate::engine::{Stored, Version};
use crate::{Error, ExecutionStatus};

/// A row of `definitions`.
#[derive(Clone, PartialEq, Eq)]
pub struct DefinitionRow {
    pub version: Version,
    pub first_seen: i64,
    /// The workflow that last served it. See [`root_of`].
    pub root: Option<String>,
    /// The stored form of the policy for new executions, if it is its workflow's current definition.
    pub policy: Option<String>,
    pub dialect: Option<String>,
    /// The region and the account that new executions get.
    pub location: Location,
    pub text: Option<String>,
}

const ROW: &str = "workflow, fingerprint, first_seen, root, policy, dialect, location";

impl DefinitionRow {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let optional = |column| text(row, column).map(|it| Some(it).filter(|it| !it.is_empty()));
        Ok(Self {
            version: version(row)?,
            first_seen: row.get(2)?,
            root: optional(3)?,
            policy: optional(4)?,
            dialect: optional(5)?,
            location: Location::from_value(&optional(6)?.into()).unwrap_or_default(),
            text: optional(7)?,
        })
    }
}

impl Tables {
    /// By workflow, and then the newest first.
    pub fn definitions(&self) -> Result<Vec<DefinitionRow>, Error> {
        let query = format!(
            "SELECT {ROW}, text FROM definitions ORDER BY workflow, first_seen DESC, key DESC"
        );
        self.all(&query, [], DefinitionRow::read)
    }

    /// The newest first.
    pub fn definitions_of(&self, workflow: &str) -> Result<Vec<DefinitionRow>, Error> {
        let query = format!(
            "SELECT {ROW}, text FROM definitions WHERE workflow = ? ORDER BY first_seen DESC, key DESC"
        );
        self.all(&query, [workflow], DefinitionRow::read)
    }

    pub fn definition(&self, version: &Version) -> Result<Option<DefinitionRow>, Error> {
        let query =
            format!("SELECT {ROW}, text FROM definitions WHERE workflow = ? AND fingerprint = ?");
        let params = [&version.name, &version.fingerprint];
        self.one(&query, params, DefinitionRow::read)
    }

    /// The definition that new executions of `workflow` get, without its text.
    pub fn current_definition(&self, workflow: &str) -> Result<Option<DefinitionRow>, Error> {
        let query = format!(
            "SELECT {ROW}, NULL FROM definitions WHERE workflow = ? AND policy IS NOT NULL"
        );
        self.one(&query, [workflow], DefinitionRow::read)
    }

    /// Adds or updates a definition. With a policy it becomes its workflow's current one.
    pub fn put_definition(&self, row: &DefinitionRow) -> Result<(), Error> {
        if row.policy.is_some() {
            self.execute(
                "UPDATE definitions SET policy = NULL WHERE workflow = ? AND policy IS NOT NULL",
                [&row.version.name],
            )?;
        }
        let key = self.definition_key(&row.version, row.first_seen)?;
        let location = row.location.to_value();
        self.execute(
            "UPDATE definitions SET root = ?, policy = ?, dialect = ?, location = ?, text = ?
                WHERE key = ?",
            params![
                row.root,
                row.policy,
                row.dialect,
                location.as_str(),
                row.text,
                key
            ],
        )
        .map(drop)
    }

    /// Adds a row for the version if there is none.
    pub(super) fn definition_key(&self, version: &Version, now: i64) -> Result<i64, Error> {
        if let Some(&key) = self.memo.borrow().definition_keys.get(version) {
            return Ok(key);
        }
        let Version { name, fingerprint } = version;
        let query = "SELECT key FROM definitions WHERE workflow = ? AND fingerprint = ?";
        if let Some(key) = self.one(query, [name, fingerprint], |row| row.get(0))? {
            (self.memo.borrow_mut().definition_keys).insert(version.clone(), key);
            return Ok(key);
        }
        self.execute(
            "INSERT INTO definitions (workflow, fingerprint, first_seen) VALUES (?, ?, ?)",
            params![name, fingerprint, now],
        )?;
        Ok(self.connection.last_insert_rowid())
    }

    /// The definition that an execution is pinned to.
    pub fn version_of(&self, execution: Key) -> Result<Option<Version>, Error> {
        let query = "SELECT workflow, fingerprint FROM definitions
            WHERE key = (SELECT definition FROM executions WHERE key = ?)";
        self.one(query, [execution], version)
    }

    /// The same, if that is a bound child of the workflow that runs it.
    pub fn bound_child(&self, head: &Head) -> Result<Option<Version>, Error> {
        let version = self.version_of(head.key)?;
        Ok(version.filter(|it| root_of(it) != head.root))
    }

    /// By the text of their keys.
    pub(super) fn versions(&self) -> Result<HashMap<String, Version>, Error> {
        let query = "SELECT workflow, fingerprint, CAST(key AS TEXT) FROM definitions";
        let rows = self.all(query, [], |row| Ok((text(row, 2)?, version(row)?)))?;
        Ok(rows.into_iter().collect())
    }

    /// How many executions have each definition and status. This reads only an index.
    pub fn counts(&self) -> Result<Vec<(Version, ExecutionStatus, u64)>, Error> {
        let query = "SELECT workflow, fingerprint, status, executions
            FROM (SELECT definition, status, count(*) AS executions FROM executions GROUP BY 1, 2)
            CROSS JOIN definitions ON key = definition ORDER BY workflow, first_seen DESC";
        let rows = self.all(query, [], |row| {
            let (version, executions) = (version(row)?, row.get::<_, i64>(3)?.cast_unsigned());
            Ok((text(row, 2)?.parse().ok()).map(|status| (version, status, executions)))
        })?;
        Ok(rows.into_iter().flatten().collect())
    }

    /// How many executions of `workflow` are running.
    pub fn running(&self, workflow: &str) -> Result<u32, Error> {
        let query = "SELECT count(*) FROM executions
            WHERE definition IN (SELECT key FROM definitions WHERE workflow = ?) AND status = 'RUNNING'";
        Ok(self.one(query, [workflow], |row| row.get(0))?.unwrap_or(0))
    }

    /// How many executions with `status` have each definition and root.
    pub fn counts_by_root(
        &self,
        status: ExecutionStatus,
    ) -> Result<Vec<(Version, String, u64)>, Error> {
        let query = "SELECT workflow, fingerprint, found.root, executions FROM (
                SELECT definition, root, count(*) AS executions FROM executions
                WHERE definition IN (SELECT key FROM definitions) AND status = ? GROUP BY 1, 2
            ) AS found CROSS JOIN definitions ON key = definition ORDER BY 1, 2, 3";
        self.all(query, [status.to_string()], |row| {
            let executions = row.get::<_, i64>(3)?.cast_unsigned();
            Ok((version(row)?, text(row, 2)?, executions))
        })
    }
}

fn version(row: &Row<'_>) -> rusqlite::Result<Version> {
    Ok(Version {
        name: text(row, 0)?,
        fingerprint: text(row, 1)?,
    })
}
