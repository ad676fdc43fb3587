//! Descriptions of executions, one at a time or by the page.

use std::time::{Duration, SystemTime};

use asl_runtime::Value;
use rusqlite::{Row, params};

use super::executions::HEAD;
use super::{Head, Tables, count, text, unreadable};
use crate::store::description::{Description, Filter};
use crate::{Error, ExecutionStatus};

/// The columns after those of a [`Head`]. The last is text with the fingerprint after its first
/// `@`. Only a bound child needs its launch record for that, whose pin comes before its payloads.
const SUMMARY: &str = "status, state, stopped, redrives,
    CASE WHEN instr(root, substr(id, 1, instr(id, '.') - 1) || '@') = 1 THEN root ELSE substr(launch, 1, 1000) END";

impl Tables {
    /// If its row is damaged, the description says so and has what could be read.
    pub fn describe(&self, id: &str) -> Result<(Head, Description), Error> {
        let query = format!("SELECT {HEAD}, {SUMMARY} FROM executions WHERE id = ?");
        let found = self.one(&query, [id], summary)?;
        let (head, mut description) = found.ok_or_else(|| Error::NotFound(id.to_owned()))?;
        self.add_payloads(&head, &mut description)?;
        Ok((head, description))
    }

    pub fn list(&self, filter: &Filter) -> Result<Vec<(Head, Description)>, Error> {
        // A workflow's ids begin with its name and `.`, and `/` is the next character. A blob
        // sorts after all text.
        let (from, to) = filter
            .workflow
            .as_ref()
            .map(|name| (format!("{name}."), format!("{name}/")))
            .unzip();
        let query = format!(
            "SELECT {HEAD}, {SUMMARY} FROM executions
             WHERE id >= max(coalesce(?1, ''), ?2) AND id != ?2 AND id < coalesce(?3, x'')
                 AND status = coalesce(?4, status) ORDER BY id LIMIT ?5"
        );
        let status = filter.status.map(|status| status.to_string());
        let params = params![from, filter.after, to, status, count(filter.limit)];
        let mut page = self.all(&query, params, summary)?;
        for (head, description) in page.iter_mut().filter(|_| filter.has_payloads) {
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

fn summary(row: &Row<'_>) -> rusqlite::Result<(Head, Description)> {
    use ExecutionStatus::{Aborted, Failed, Running, Succeeded, TimedOut};

    let head = Head::read(row)?;
    let (status, pin) = (text(row, 6)?, text(row, 10)?);
    let status = [Running, Succeeded, Failed, TimedOut, Aborted]
        .into_iter()
        .find(|known| known.to_string() == status);
    let redrive_count = row.get(9).ok();
    let (workflow, name) = head.id.split_once('.').unwrap_or_default();
    let (_, fingerprint) = pin.split_once('@').unwrap_or_default();
    let time = |millis: i64| SystemTime::UNIX_EPOCH + Duration::from_millis(millis.unsigned_abs());
    let damage = || unreadable(&head.id, Error::Format("its row is damaged".into()));
    let description = Description {
        id: head.id.clone(),
        workflow: workflow.to_owned(),
        name: name.to_owned(),
        fingerprint: fingerprint
            .chars()
            .take_while(char::is_ascii_alphanumeric)
            .collect(),
        status: status.unwrap_or(if head.is_running { Running } else { Failed }),
        state: row.get(7).unwrap_or_default(),
        started: time(head.started),
        stopped: row.get::<_, Option<i64>>(8)?.map(time),
        redrive_count: redrive_count.unwrap_or(0),
        input: Value::NULL,
        result: None,
        fault: status.and(redrive_count).is_none().then(damage),
    };
    Ok((head, description))
}
