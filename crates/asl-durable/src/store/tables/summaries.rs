//! What an execution's own row says about it.

use std::collections::HashMap;

use asl_runtime::Value;
use rusqlite::Row;

use super::executions::{HEAD, STATE};
use super::{Head, Key, Tables, text, unreadable};
use crate::engine::Version;
use crate::store::clock::system_time;
use crate::store::description::Description;
use crate::{Error, ExecutionStatus};

impl Tables {
    /// If a row is damaged, its description says so and has what could be read.
    pub fn summaries(
        &self,
        keys: &[Key],
        has_payloads: bool,
    ) -> Result<Vec<(Head, Description)>, Error> {
        let versions = self.versions()?;
        let query = format!("SELECT {HEAD}, status, {STATE}, ended, redrives, redriven, CAST(definition AS TEXT),
                 (SELECT id FROM executions AS other WHERE other.key = executions.started_by),
                 ended IS NOT NULL AND EXISTS (SELECT 1 FROM journal WHERE execution = executions.key)
             FROM executions WHERE key = ?");
        let mut page = Vec::with_capacity(keys.len());
        for key in keys {
            page.extend(self.one(&query, [key], |row| summary(row, &versions))?);
        }
        for (head, description) in page.iter_mut().filter(|_| has_payloads) {
            self.add_payloads(head, description)?;
        }
        Ok(page)
    }

    fn add_payloads(&self, head: &Head, description: &mut Description) -> Result<(), Error> {
        let mut outcomes = vec![self.launch(head).map(|it| description.input = it.input)];
        if !head.is_running {
            outcomes.push(self.ending(head).map(|it| description.result = Some(it)));
        }
        match outcomes.into_iter().find_map(Result::err) {
            Some(damage @ Error::Format(_)) => description.fault = Some(damage),
            Some(error) => return Err(error),
            None => {}
        }
        Ok(())
    }
}

fn summary(
    row: &Row<'_>,
    versions: &HashMap<String, Version>,
) -> rusqlite::Result<(Head, Description)> {
    let head = Head::read(row)?;
    let status = text(row, 6)?.parse().ok();
    let redrive_count = row.get(9).ok();
    let version = versions.get(&text(row, 11)?);
    let workflow = version.map_or_else(|| head.id.split('.').next(), |it| Some(&it.name));
    let workflow = workflow.unwrap_or_default();
    let time = |column| row.get(column).map(|it: Option<i64>| it.map(system_time));
    let is_whole = status.is_some() && redrive_count.is_some() && version.is_some();
    let damage = || unreadable(&head.id, Error::Format("its row is damaged".into()));
    let description = Description {
        id: head.id.clone(),
        workflow: workflow.to_owned(),
        name: (head.id.get(workflow.len() + 1..).unwrap_or_default()).to_owned(),
        fingerprint: version.map(|it| it.fingerprint.clone()).unwrap_or_default(),
        status: status.unwrap_or(if head.is_running {
            ExecutionStatus::Running
        } else {
            ExecutionStatus::Failed
        }),
        state: row.get(7).ok().filter(|_| head.is_running),
        error_state: row.get(7).ok().filter(|_| !head.is_running),
        started: system_time(head.started),
        stopped: time(8)?,
        redrive_count: redrive_count.unwrap_or(0),
        redriven: time(10)?,
        is_redrivable: row.get(13)?,
        is_served: false,
        parent: row.get(12).ok(),
        input: Value::NULL,
        result: None,
        fault: (!is_whole).then(damage),
        active: Vec::new(),
        tokens: Vec::new(),
        next_wake: None,
        children: Vec::new(),
        last_event: 0,
    };
    Ok((head, description))
}
