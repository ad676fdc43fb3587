//! `asl executions list`, and the filter that other commands share with it.

use std::collections::BTreeSet;

use asl_durable::{Client, Description, ExecutionStatus};

use crate::args::{Filter, Format, List};
use crate::failure::Failure;
use crate::output;
use crate::store::PAGE;
use crate::table::{self, Table};

/// How many rows a table has, unless `--limit` says.
const ROWS: usize = 100;

/// The members of a description that a list does not fill.
const UNLISTED: [&str; 7] = [
    "active",
    "children",
    "input",
    "last_event",
    "next_wake",
    "result",
    "tokens",
];

pub async fn run(client: &Client, arguments: &List) -> Result<(), Failure> {
    let filter = filter(client, &arguments.filter).await?;
    if arguments.common.format == Format::Json {
        let limit = arguments.limit.unwrap_or(usize::MAX);
        each(client, filter, limit, |it| output::json(&summary(&it))).await?;
        return Ok(());
    }
    let mut table = Table::with_heading(&[
        "ID",
        "STATUS",
        "STATE",
        "STARTED",
        "ENDED",
        "DEFINITION",
        "NOTE",
    ]);
    let (limit, mut rows) = (arguments.limit.unwrap_or(ROWS), 0);
    let has_more = each(client, filter, limit, |it| {
        rows += 1;
        table.add([
            &*it.id,
            &it.status.to_string(),
            state(&it).unwrap_or_default(),
            &table::time(it.started),
            &it.stopped.map(table::time).unwrap_or_default(),
            table::fingerprint(&it.fingerprint),
            note(&it),
        ]);
        Ok(true)
    })
    .await?;
    if rows > 0 {
        output::print(table.render())?;
    }
    if has_more {
        output::note(&format!(
            "These are the newest {rows}; `--limit` shows more."
        ));
    } else if rows == 0 {
        output::note("No execution matches.");
    }
    Ok(())
}

pub async fn filter(client: &Client, arguments: &Filter) -> Result<asl_durable::Filter, Failure> {
    let mut filter = asl_durable::Filter::default().without_payloads();
    if let Some(workflow) = &arguments.workflow {
        filter = filter.workflow(workflow);
    }
    if let Some(status) = arguments.status {
        filter = filter.status(status);
    }
    if let Some(state) = &arguments.state {
        filter = filter.state(state);
    }
    if let Some(start) = &arguments.fingerprint {
        filter = filter.fingerprint(whole_fingerprint(client, start).await?);
    }
    if let Some(parent) = &arguments.parent {
        filter = filter.parent(parent);
    }
    if let Some(time) = arguments.since {
        filter = filter.since(time);
    }
    if let Some(time) = arguments.until {
        filter = filter.until(time);
    }
    Ok(filter)
}

/// Gives at most `limit` executions to `take`, until that gives `false`. Says whether more match.
pub async fn each(
    client: &Client,
    mut filter: asl_durable::Filter,
    mut limit: usize,
    mut take: impl FnMut(Description) -> Result<bool, Failure>,
) -> Result<bool, Failure> {
    while limit > 0 {
        let page = client.list(filter.clone().limit(limit.min(PAGE))).await?;
        for execution in page.executions {
            limit -= 1;
            if !take(execution)? {
                return Ok(true);
            }
        }
        match page.next {
            Some(cursor) => filter = filter.cursor(cursor),
            None => return Ok(false),
        }
    }
    Ok(true)
}

/// The state that it is in, or whose error ended it.
pub fn state(execution: &Description) -> Option<&str> {
    (execution.state.as_deref()).or(execution.error_state.as_deref())
}

fn summary(execution: &Description) -> serde_json::Value {
    let mut summary = serde_json::json!(execution);
    if let Some(members) = summary.as_object_mut() {
        members.retain(|name, _| !UNLISTED.contains(&&**name));
    }
    summary
}

fn note(execution: &Description) -> &'static str {
    if execution.fault.is_some() {
        "damaged"
    } else if execution.status == ExecutionStatus::Running && !execution.is_served {
        "not served"
    } else {
        ""
    }
}

async fn whole_fingerprint(client: &Client, start: &str) -> Result<String, Failure> {
    let known = client
        .definitions()
        .await?
        .into_iter()
        .map(|it| it.fingerprint);
    let start_in_lower_case = start.to_ascii_lowercase();
    let mut found: BTreeSet<_> = known
        .filter(|it| it.starts_with(&start_in_lower_case))
        .collect();
    match (found.pop_first(), found.is_empty()) {
        (Some(only), true) => Ok(only),
        (Some(_), false) => Err(Failure::Refused(format!(
            "several definitions have a fingerprint that starts with `{start}`"
        ))),
        (None, _) => Err(Failure::Refused(format!(
            "no definition has a fingerprint that starts with `{start}`"
        ))),
    }
}
