//! Recording the definitions that are served, and telling who serves what.

use std::collections::{BTreeSet, HashMap};

use asl_runtime::__private::Dialect;

use super::Scheduler;
use crate::engine::{Pin, Registry, Stored, Version};
use crate::store::catalog::{Count, StoredDefinition, Unserved};
use crate::store::clock::system_time;
use crate::store::tables::{DefinitionRow, Head, root_of};
use crate::{Error, ExecutionStatus};

/// Each dialect, by its stored name.
pub(super) const DIALECTS: [(&str, Dialect); 2] = [("spec", Dialect::Spec), ("aws", Dialect::Aws)];

impl Scheduler {
    /// Stores the definitions that this process serves. If they are known, it takes no write lock.
    pub fn record_definitions(&mut self) -> Result<(), Error> {
        let mut rows: HashMap<Version, (Option<DefinitionRow>, DefinitionRow)> = HashMap::new();
        for served in self.registry.served() {
            let pin = served.pin();
            let stored = self.tables.definition(&pin.machine)?;
            let current = self.registry.current(&pin.machine.name);
            let text = served.workflow.text(served.definition).map(str::to_owned);
            let dialect = DIALECTS.iter().find(|it| it.1 == served.definition.dialect);
            let row = DefinitionRow {
                first_seen: stored.as_ref().map_or(self.now, |it| it.first_seen),
                root: Some(root_of(&pin.root)),
                policy: match current {
                    Some(current) if current.machine == pin.machine => {
                        Some(self.options.policy.encode())
                    }
                    Some(_) => None,
                    // It is only a child here, and another process may serve it by itself.
                    None => stored.as_ref().and_then(|it| it.policy.clone()),
                },
                dialect: dialect.map(|(name, _)| (*name).to_owned()),
                location: served.workflow.location().clone(),
                text: text.or_else(|| stored.as_ref()?.text.clone()),
                version: pin.machine.clone(),
            };
            // Of several that serve it, one that is on record already is as good as any.
            let root = |row: &DefinitionRow| row.root.clone();
            let is_on_record = stored.as_ref().is_some_and(|it| root(it) == root(&row));
            if is_on_record || !rows.contains_key(&pin.machine) {
                rows.insert(pin.machine, (stored, row));
            }
        }
        let changed = rows
            .into_values()
            .filter(|(old, new)| old.as_ref() != Some(new));
        let mut changed: Vec<_> = changed.map(|(_, row)| row).collect();
        if changed.is_empty() {
            return Ok(());
        }
        // The current one gets the highest key, and so counts as the newest.
        changed.sort_by_key(|row| (row.policy.is_some(), root_of(&row.version)));
        Ok(self.transact(|it| {
            changed
                .iter()
                .try_for_each(|row| it.tables.put_definition(row))
        })?)
    }

    pub fn definitions(&self) -> Result<Vec<StoredDefinition>, Error> {
        let rows = self.tables.definitions()?.into_iter();
        rows.map(|row| self.stored_definition(row)).collect()
    }

    pub fn definitions_of(&self, workflow: &str) -> Result<Vec<StoredDefinition>, Error> {
        let rows = self.tables.definitions_of(workflow)?.into_iter();
        rows.map(|row| self.stored_definition(row)).collect()
    }

    pub fn definition(&self, version: &Version) -> Result<Option<StoredDefinition>, Error> {
        let row = self.tables.definition(version)?;
        row.map(|row| self.stored_definition(row)).transpose()
    }

    pub fn counts(&self) -> Result<Vec<Count>, Error> {
        let count = |(version, status, executions): (Version, _, _)| Count {
            workflow: version.name,
            fingerprint: version.fingerprint,
            status,
            executions,
        };
        Ok(self.tables.counts()?.into_iter().map(count).collect())
    }

    pub fn unserved(&self) -> Result<Vec<Unserved>, Error> {
        let mut unserved = Vec::new();
        for (version, root, executions) in self.tables.counts_by_root(ExecutionStatus::Running)? {
            // This process takes over once another lets go, such as one of an earlier release.
            let is_here = |pin: Pin| pin.machine == version && root_of(&pin.root) == root;
            let is_next = self.registry.served().any(|it| is_here(it.pin()));
            if !is_next && !self.is_served(&version, &root)? {
                unserved.push(Unserved {
                    bound_to: Some(root).filter(|root| *root != root_of(&version)),
                    workflow: version.name,
                    fingerprint: version.fingerprint,
                    executions,
                });
            }
        }
        Ok(unserved)
    }

    pub fn pins(&self, status: ExecutionStatus) -> Result<Vec<(Pin, u64)>, Error> {
        let pin = |(machine, root, executions): (Version, String, u64)| {
            let root = Pin::from_value(&root.into())?.root;
            Some((Pin { machine, root }, executions))
        };
        let counts = self.tables.counts_by_root(status)?;
        Ok(counts.into_iter().filter_map(pin).collect())
    }

    /// Whether this or any other process serves `machine`, which is `root` or a child bound to that.
    pub(super) fn is_served(&self, machine: &Version, root: &str) -> Result<bool, Error> {
        // A root without `@` is damaged, and no process has its lock.
        if !root.contains('@') {
            return Ok(false);
        }
        // A root's fingerprint does not cover its children, so each of those has a lock too. The
        // release that wrote format 1 takes none for them.
        if root_of(machine) == root || self.tables.is_format_1() {
            return Ok(self.serves(root) || self.locks.is_held(root)?);
        }
        self.locks.is_held(&child_lock(root, machine))
    }

    pub(super) fn is_execution_served(&self, head: &Head) -> Result<bool, Error> {
        let machine = self.tables.version_of(head.key)?;
        machine.map_or(Ok(false), |it| self.is_served(&it, &head.root))
    }

    fn stored_definition(&self, row: DefinitionRow) -> Result<StoredDefinition, Error> {
        let is_served = self.is_served(&row.version, &root_of(&row.version))?
            || self.is_served(&row.version, row.root.as_deref().unwrap_or_default())?;
        Ok(StoredDefinition {
            arn: row.location.machine_id(&row.version.name),
            workflow: row.version.name,
            fingerprint: row.version.fingerprint,
            dialect: row.dialect,
            text: row.text,
            first_seen: system_time(row.first_seen),
            is_current: row.policy.is_some(),
            is_served,
        })
    }
}

/// The names of the locks of the children that `registry` serves under `root`.
pub(super) fn child_locks(registry: &Registry, root: &str) -> BTreeSet<String> {
    let pins = registry.served().map(|served| served.pin());
    pins.filter(|pin| pin.machine != pin.root && root_of(&pin.root) == root)
        .map(|pin| child_lock(root, &pin.machine))
        .collect()
}

fn child_lock(root: &str, child: &Version) -> String {
    format!("{root}/{}", root_of(child))
}
