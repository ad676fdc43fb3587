//! `asl executions show`.

use asl_durable::{Client, Description, ExecutionStatus};

use super::list;
use crate::args::{Format, Show};
use crate::failure::Failure;
use crate::output;
use crate::table::{self, Table};

/// The most rows of states, tokens or children that are shown. A wide Map has thousands.
const ROWS: usize = 20;

pub async fn run(client: &Client, arguments: &Show) -> Result<(), Failure> {
    let execution = client.describe(&arguments.id).await?;
    if arguments.common.format == Format::Json {
        return output::json(&execution).map(drop);
    }
    let states = execution.active.iter().map(|it| {
        let error = it.last_error.as_ref();
        let error = error.map(|it| table::error(it.error.as_deref(), it.cause.as_deref()));
        vec![
            it.state.clone(),
            it.position.clone(),
            table::time(it.entered),
            it.attempt.to_string(),
            it.wake.map(table::time).unwrap_or_default(),
            table::excerpt(&error.unwrap_or_default()),
        ]
    });
    let tokens = execution.tokens.iter();
    let tokens = tokens.map(|it| vec![it.state.clone(), it.position.clone(), it.token.clone()]);
    let children = execution.children.iter().map(|it| vec![it.clone()]);
    let sections = [
        Some(facts(&execution).render()),
        section(
            &[
                "STATE",
                "POSITION",
                "ENTERED",
                "ATTEMPT",
                "WAKES",
                "LAST ERROR",
            ],
            states,
        ),
        section(&["WAITING", "POSITION", "TOKEN"], tokens),
        section(&["CHILD"], children),
    ];
    output::print(
        sections
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

fn facts(execution: &Description) -> Table {
    let is_running = execution.status == ExecutionStatus::Running;
    let served = if execution.is_served {
        "yes"
    } else if is_running {
        "no: it waits until a process serves this definition, or it is moved"
    } else {
        "no"
    };
    let result = execution.result.as_ref();
    let output = result.and_then(|it| it.as_ref().ok());
    let error = result.and_then(|it| it.as_ref().err());
    let redriven = |time| format!("{}, {} in all", table::time(time), execution.redrive_count);
    let facts = [
        ("Id", Some(execution.id.clone())),
        ("Status", Some(execution.status.to_string())),
        ("Damaged", execution.fault.as_ref().map(ToString::to_string)),
        ("State", list::state(execution).map(str::to_owned)),
        ("Error", error.and_then(|it| it.name()).map(str::to_owned)),
        ("Cause", error.and_then(|it| it.cause()).map(str::to_owned)),
        ("Workflow", Some(execution.workflow.clone())),
        ("Definition", Some(execution.fingerprint.clone())),
        ("Served", Some(served.to_owned())),
        ("Parent", execution.parent.clone()),
        ("Started", Some(table::time(execution.started))),
        ("Redriven", execution.redriven.map(redriven)),
        ("Ended", execution.stopped.map(table::time)),
        ("Next wake", execution.next_wake.map(table::time)),
        ("Input", Some(table::excerpt(&execution.input.to_string()))),
        ("Output", output.map(|it| table::excerpt(&it.to_string()))),
    ];
    let mut table = Table::default();
    for (name, value) in facts {
        if let Some(value) = value {
            table.add([name, &value]);
        }
    }
    table
}

fn section(heading: &[&str], rows: impl ExactSizeIterator<Item = Vec<String>>) -> Option<String> {
    let count = rows.len();
    let mut table = Table::with_heading(heading);
    rows.take(ROWS).for_each(|row| table.add(row));
    match count {
        0 => None,
        1..=ROWS => Some(table.render()),
        _ => Some(format!(
            "{}… and more, which `--format json` lists\n",
            table.render()
        )),
    }
}
