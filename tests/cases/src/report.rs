//! The result of a run, in the form that `check.py` reads.

use std::time::Duration;

use asl_runtime::{ExecutionError, Value};

use crate::case::Case;
use crate::replay::Replay;

pub type Report = Vec<(&'static str, Value)>;

pub fn line(case: &Case, index: usize, report: Report) -> Value {
    [("name", case.name.as_str().into()), ("run", index.into())]
        .into_iter()
        .chain(report)
        .collect()
}

pub fn without_running(status: &str, reason: &str) -> Report {
    vec![("status", status.into()), ("cause", reason.into())]
}

/// `events` are in the form of `GetExecutionHistory`.
pub fn of_run(
    case: &Case,
    replay: &Replay,
    result: Result<Value, ExecutionError>,
    events: &[Value],
    elapsed: Duration,
) -> Report {
    if let Some(call) = replay.unanswered() {
        return without_running("NO_TASK_ENTRY", &call);
    }
    let mut report = match result {
        Ok(output) => vec![("status", "SUCCEEDED".into()), ("output", output)],
        Err(error) => vec![
            ("status", error.status().to_string().into()),
            ("error", error.name().into()),
            ("cause", error.cause().into()),
        ],
    };
    let entered = events
        .iter()
        .filter_map(|event| event["stateEnteredEventDetails"]["name"].as_str());
    let states = entered
        .filter(|name| case.definition["States"].get(name).is_some())
        .map(Value::from);
    report.extend([
        ("states", states.collect()),
        ("elapsed", elapsed.as_secs_f64().into()),
        ("history", events.iter().map(flatten).collect()),
    ]);
    report
}

/// An event with its details beside its type, and its payloads parsed.
fn flatten(event: &Value) -> Value {
    let parse = |text: &Value| {
        text.as_str()
            .and_then(|text| text.parse().ok())
            .unwrap_or_default()
    };
    let details = members(event)
        .filter(|(key, _)| key.ends_with("EventDetails"))
        .flat_map(|(_, details)| members(details));
    let details = details.map(|(key, value)| match key {
        "input" | "parameters" => ("input", parse(value)),
        "output" => (key, parse(value)),
        "assignedVariables" => (
            key,
            members(value)
                .map(|(name, text)| (name, parse(text)))
                .collect(),
        ),
        _ => (key, value.clone()),
    });
    [("type", event["type"].clone()), ("error", Value::NULL)]
        .into_iter()
        .chain(details)
        .collect()
}

fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value
        .as_object()
        .into_iter()
        .flat_map(asl_runtime::value::Object::iter)
}
