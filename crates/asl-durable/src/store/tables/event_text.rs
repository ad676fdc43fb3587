//! The text of a row of events.
//!
//! Each line is an event, as the items of a JSON array without its brackets: how many ids back its
//! previous event is, its time, type, position and state, and then the keys and values of its
//! details. A time counts from that of the line before. A position or state that is the same as
//! there is `0`. A string that is among the [`WORDS`] is written as its index, if it is a type or a key.
//!
//! In format 1 a row was one event in AWS's form, and such rows are still read.

use std::fmt::Write;
use std::mem::replace;

use asl_runtime::__private::engine::{
    EventParts, Position, ValueInternals, is_payload, parse_record,
};
use asl_runtime::Value;
use asl_runtime::value::Object;

use super::damaged;
use crate::Error;

/// These are part of the format, so words may only be added, at the end.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "name", "input", "output", "resourceType", "resource", "region", "parameters",
    "timeoutInSeconds", "index", "error", "cause", "heartbeatInSeconds", "assignedVariables",
    "roleArn", "TaskStateEntered", "TaskScheduled", "TaskStarted", "TaskSucceeded",
    "TaskStateExited", "MapIterationStarted", "MapIterationSucceeded", "LambdaFunctionScheduled",
    "LambdaFunctionStarted", "LambdaFunctionSucceeded", "ExecutionStarted", "ExecutionSucceeded",
    "PassStateEntered", "PassStateExited", "ChoiceStateEntered", "ChoiceStateExited",
    "WaitStateEntered", "WaitStateExited", "TaskSubmitted", "TaskFailed",
];

/// An event, as it was read.
pub struct StoredEvent {
    pub id: u64,
    /// These two are `None` for an event of the whole execution, and for one of format 1.
    pub position: Option<String>,
    pub state: Option<String>,
    pub body: Body,
}

pub enum Body {
    Parts(EventParts<String>),
    /// In AWS's form, as format 1 has it.
    Whole(Value),
}

/// Writes the lines of one row.
#[derive(Default)]
pub(super) struct Writer<'a> {
    millis: i64,
    position: Option<&'a Position>,
    state: Option<&'a str>,
}

/// Reads the lines of one row.
#[derive(Default)]
pub(super) struct Reader {
    millis: i64,
    position: Value,
    state: Value,
}

impl<'a> Writer<'a> {
    /// Writes the next line, of an event in a state at `place`, with `payload` for each value that
    /// holds the execution's data.
    pub fn write(
        &mut self,
        parts: &EventParts<&str>,
        place: Option<(&'a Position, &'a str)>,
        out: &mut String,
        mut payload: impl FnMut(&Value, &mut String) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (position, state) = place.unzip();
        Value::from(parts.id - parts.previous_id).write_json(out);
        out.push(',');
        Value::from(parts.millis - replace(&mut self.millis, parts.millis)).write_json(out);
        write_word(&parts.type_name, out);
        match position {
            _ if replace(&mut self.position, position) == position => out.push_str(",0"),
            Some(position) => _ = write!(out, ",\"{position}\""),
            None => out.push_str(",null"),
        }
        out.push(',');
        if replace(&mut self.state, state) == state {
            out.push('0');
        } else {
            Value::from(state).write_json(out);
        }
        for (key, value) in &parts.details {
            write_word(key, out);
            out.push(',');
            if is_payload(key) {
                payload(value, out)?;
            } else {
                value.write_json(out);
            }
        }
        Ok(())
    }
}

impl Reader {
    /// Reads the next line, in which no reference is left.
    pub fn read(&mut self, id: u64, line: &[u8]) -> Result<StoredEvent, Error> {
        let line = str::from_utf8(line).map_err(damaged)?;
        if line.starts_with('{') {
            return Ok(StoredEvent {
                id,
                position: None,
                state: None,
                body: Body::Whole(parse_record(line).map_err(damaged)?),
            });
        }
        let items = parse_record(&["[", line, "]"].concat()).map_err(damaged)?;
        let event = self.read_items(id, items.as_array().unwrap_or_default());
        event.ok_or_else(|| damaged("an event lacks a part"))
    }

    fn read_items(&mut self, id: u64, items: &[Value]) -> Option<StoredEvent> {
        let ([back, elapsed, type_name, position, state], details) = items.split_first_chunk()?;
        self.millis = self.millis.checked_add(elapsed.as_i64()?)?;
        let current = |last: &mut Value, written: &Value| {
            if written.as_u64().is_none() {
                last.clone_from(written);
            }
            last.as_str().map(str::to_owned)
        };
        let member = |pair: &[Value]| Some((spell(&pair[0])?, pair.get(1)?.clone()));
        Some(StoredEvent {
            id,
            position: current(&mut self.position, position),
            state: current(&mut self.state, state),
            body: Body::Parts(EventParts {
                id,
                previous_id: id.checked_sub(back.as_u64()?)?,
                millis: self.millis,
                type_name: spell(type_name)?,
                details: details.chunks(2).map(member).collect::<Option<_>>()?,
            }),
        })
    }
}

impl StoredEvent {
    /// Its parts, unless it is of format 1.
    pub fn parts(&self) -> Option<&EventParts<String>> {
        match &self.body {
            Body::Parts(parts) => Some(parts),
            Body::Whole(_) => None,
        }
    }

    /// The event in AWS's form.
    pub fn into_value(self, has_payloads: bool) -> Value {
        let event = match self.body {
            Body::Parts(parts) => parts.into_value(),
            Body::Whole(event) => event,
        };
        if has_payloads {
            event
        } else {
            without_payloads(&event)
        }
    }
}

/// Drops the payloads from an event's details, with the members that describe them.
fn without_payloads(event: &Value) -> Value {
    let members = event.as_object().into_iter().flat_map(Object::iter);
    let strip = |details: &Object| -> Value {
        let is_kept = |key: &str| !is_payload(key.strip_suffix("Details").unwrap_or(key));
        let kept = details.iter().filter(|(key, _)| is_kept(key));
        kept.map(|(key, value)| (key, value.clone())).collect()
    };
    members
        .map(|(key, value)| (key, value.as_object().map_or_else(|| value.clone(), strip)))
        .collect()
}

fn write_word(text: &str, out: &mut String) {
    out.push(',');
    let index = WORDS.iter().position(|word| *word == text);
    index
        .map_or_else(|| text.into(), Value::from)
        .write_json(out);
}

fn spell(word: &Value) -> Option<String> {
    let listed = || WORDS.get(usize::try_from(word.as_u64()?).ok()?).copied();
    word.as_str().or_else(listed).map(str::to_owned)
}
