//! The names under which things appear in SWF. Later releases must read them.

use std::fmt::Write;

use asl_durable::engine::{Record, execution_of};
use asl_runtime::Value;
use aws_sdk_swf::error::BuildError;
use aws_sdk_swf::types::{TaskList, WorkflowExecution, WorkflowType};
use sha2::{Digest, Sha256};

/// The version of every type. A definition's fingerprint is in its executions' input instead,
/// since a domain's types are limited in number.
pub const TYPE_VERSION: &str = "1";
/// The signal that carries a token's answer or heartbeat, a stop or a cancel.
pub const SIGNAL: &str = "asl-completion";
/// The marker that names the top-level state in which an execution waits.
pub const STATE_MARKER: &str = "asl-state";
/// The marker that says why a task or child was not started.
pub const REFUSAL_MARKER: &str = "asl-refused";
/// Begins the id of a timer that only brings about another decision task.
pub const WAKE_UP_TIMER: &str = "asl-alarm-";
/// The tag of a child that outlives its parent.
pub const DETACHED_TAG: &str = "asl-detached";
/// The longest that SWF lets a run last.
pub const YEAR_SECONDS: i64 = 365 * 24 * 3600;

const NAME_BYTES: usize = 256;
const REASON_BYTES: usize = 256;

/// `text`, if SWF takes it as a name or an id. Otherwise what SWF takes of it, made unique by a
/// hash.
pub fn name(text: &str) -> String {
    let is_refused = |c: char| matches!(c, ':' | '/' | '|') || c.is_control();
    let fits = (1..=NAME_BYTES).contains(&text.len());
    if fits && text != "arn" && text.trim() == text && !text.contains(is_refused) {
        return text.to_owned();
    }
    let readable = shorten(text.trim(), NAME_BYTES / 2).replace(is_refused, "_");
    format!("{readable}~{}", digest(text))
}

/// The workflow id that a token claims to be from.
pub fn workflow_id_of(token: &str) -> Option<String> {
    execution_of(token)
        .filter(|id| !id.is_empty())
        .map(|id| name(&id))
}

/// The tag by which a repeat of an execution's start is known.
pub fn start_tag(record: &Record) -> String {
    let given = [&record.input, &record.data, &record.context].map(Value::clone);
    format!(
        "asl-start-{}",
        digest(&Value::from(given.to_vec()).to_string())
    )
}

/// A failure's `reason`, which is for people. The whole error is in its `details`.
pub fn reason(error: Option<&str>) -> Option<String> {
    error.map(|name| shorten(name, REASON_BYTES).to_owned())
}

pub fn digest(text: &str) -> String {
    Sha256::digest(text)
        .iter()
        .fold(String::new(), |mut hex, byte| {
            _ = write!(hex, "{byte:02x}");
            hex
        })
}

pub fn workflow_type(workflow: &str) -> WorkflowType {
    built(
        WorkflowType::builder()
            .name(name(workflow))
            .version(TYPE_VERSION)
            .build(),
    )
}

pub fn execution(workflow_id: &str, run_id: &str) -> WorkflowExecution {
    built(
        WorkflowExecution::builder()
            .workflow_id(workflow_id)
            .run_id(run_id)
            .build(),
    )
}

pub fn task_list(list: &str) -> TaskList {
    built(TaskList::builder().name(list).build())
}

/// The SDK's builders fail only if a required member was never set.
pub fn built<T>(result: Result<T, BuildError>) -> T {
    result.expect("every required member is set")
}

fn shorten(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
