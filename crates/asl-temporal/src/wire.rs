//! How executions look in Temporal's messages. Later releases must read these forms.

use std::fmt::Display;

use asl_durable::Error;
use asl_durable::engine::{Ending, Failure, Record, Stored, ended};
use asl_runtime::{ExecutionError, Status, Value};
use temporalio_common::protos::temporal::api::common::v1::{Payload, Payloads};
use temporalio_common::protos::temporal::api::failure::v1::failure::FailureInfo;
use temporalio_common::protos::temporal::api::failure::v1::{self as api, ApplicationFailureInfo};

/// The signal that carries a token's answer or heartbeat, a stop or a cancel.
pub const SIGNAL: &str = "asl-completion";
/// The query that tells whether a token is awaited. Given the answer too, it gives text in place of
/// `true` if that has the wrong type.
pub const AWAITS: &str = "asl-awaits";
/// The memo that names the top-level state in which an execution last waited.
pub const STATE: &str = "asl-state";

/// A server's default limit of 2 MiB, less room for what surrounds the JSON. It is not asked of
/// the server, since a replay must come to the same decisions.
const MAX_BYTES: usize = (2 << 20) - (8 << 10);

/// A server's default limit on a workflow id.
pub const MAX_ID_BYTES: usize = 1000;

/// A failure's message is for people. The whole error is in its details.
const MESSAGE_CHARS: usize = 500;

pub fn payload(value: &impl Stored) -> Payload {
    Payload {
        metadata: [("encoding".to_owned(), b"json/plain".to_vec())].into(),
        data: value.encode().into_bytes(),
        ..Payload::default()
    }
}

/// Like [`payload`], but fails if it is over Temporal's limit. `what` names it in the cause.
pub fn checked_payload(what: &str, value: &impl Stored) -> Result<Payload, Failure> {
    let payload = payload(value);
    check_size(what, payload.data.len()).map(|()| payload)
}

pub fn read<T: Stored>(payload: Option<&Payload>) -> Result<T, Error> {
    let payload = payload.ok_or_else(|| Error::Format("a payload is missing".into()))?;
    T::decode(text(payload).map_err(|error| Error::Format(error.to_string()))?)
}

/// The input as plain JSON, for Temporal's tools to show, and then the rest of the record.
pub fn arguments(mut record: Record) -> Result<Vec<Payload>, Failure> {
    let input = payload(&std::mem::take(&mut record.input));
    let rest = payload(&record);
    check_size("The execution's data", input.data.len() + rest.data.len())?;
    Ok(vec![input, rest])
}

/// The record that [`arguments`] wrote. `None` if another client started the workflow.
pub fn record(arguments: &[Payload]) -> Result<Option<Record>, Error> {
    let [input, rest] = arguments else {
        return Ok(None);
    };
    if !read::<Value>(Some(rest)).is_ok_and(|rest| rest.get("format").is_some()) {
        return Ok(None);
    }
    Ok(Some(Record {
        input: read(Some(input))?,
        ..read(Some(rest))?
    }))
}

/// The input that another client gave. As on AWS, none is `{}`.
pub fn plain_input(arguments: &[Payload]) -> Result<Value, Failure> {
    let invalid = |fault: &dyn Display| {
        let cause = format_args!("The workflow takes one argument, in JSON: {fault}");
        Failure::named("Rust.InvalidInput", cause)
    };
    match arguments {
        [] => Ok(Value::from_iter::<[(&str, Value); 0]>([])),
        [input] => {
            let text = text(input).map_err(|error| invalid(&error))?;
            text.parse().map_err(|error| invalid(&error))
        }
        _ => Err(invalid(&format_args!("it got {}", arguments.len()))),
    }
}

/// An ASL error, which Temporal must not retry.
pub fn failure(name: Option<&str>, message: &str, details: Payload) -> api::Failure {
    let shorten = |text: &str| text.chars().take(MESSAGE_CHARS).collect();
    api::Failure {
        message: shorten(message),
        failure_info: Some(FailureInfo::ApplicationFailureInfo(
            ApplicationFailureInfo {
                r#type: shorten(name.unwrap_or_default()),
                non_retryable: true,
                details: Some(list([details])),
                ..ApplicationFailureInfo::default()
            },
        )),
        ..api::Failure::default()
    }
}

/// A fault of this worker, after which Temporal offers the work again.
pub fn retryable_failure(reason: impl Display) -> api::Failure {
    api::Failure::application_failure(reason.to_string(), false)
}

/// What [`failure`] or a cancellation left in the chain of causes.
pub fn details<T: Stored>(failure: &api::Failure) -> Option<T> {
    causes(failure).find_map(|failure| match failure.failure_info.as_ref()? {
        FailureInfo::ApplicationFailureInfo(info) => first(info.details.as_ref()).ok(),
        FailureInfo::CanceledFailureInfo(info) => first(info.details.as_ref()).ok(),
        _ => None,
    })
}

pub fn first<T: Stored>(payloads: Option<&Payloads>) -> Result<T, Error> {
    read(payloads.and_then(|list| list.payloads.first()))
}

/// The error of a workflow that ended itself, or that the server ended.
pub fn execution_error(failure: &api::Failure) -> ExecutionError {
    details(failure).unwrap_or_else(|| {
        let root = root_cause(failure);
        let status = match root.failure_info {
            Some(FailureInfo::TimeoutFailureInfo(_)) => Status::TimedOut,
            Some(FailureInfo::TerminatedFailureInfo(_) | FailureInfo::CanceledFailureInfo(_)) => {
                Status::Aborted
            }
            _ => Status::Failed,
        };
        ended(status, nameless_failure(&root.message))
    })
}

pub fn root_cause(failure: &api::Failure) -> &api::Failure {
    causes(failure).last().unwrap_or(failure)
}

pub fn ending(result: Result<Value, Error>) -> Ending {
    result.map_err(|error| ended(Status::Failed, Failure::named("States.Runtime", error)))
}

/// A reason that came from Temporal, which has no error names.
pub fn nameless_failure(reason: &str) -> Failure {
    Failure::new(None, (!reason.is_empty()).then(|| reason.to_owned()))
}

pub fn list(payloads: impl Into<Vec<Payload>>) -> Payloads {
    Payloads {
        payloads: payloads.into(),
    }
}

fn text(payload: &Payload) -> Result<&str, std::str::Utf8Error> {
    str::from_utf8(&payload.data)
}

fn causes(failure: &api::Failure) -> impl Iterator<Item = &api::Failure> {
    std::iter::successors(Some(failure), |failure| failure.cause.as_deref())
}

fn check_size(what: &str, bytes: usize) -> Result<(), Failure> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    Err(Failure::named(
        "States.DataLimitExceeded",
        format_args!(
            "{what} takes {bytes} bytes, but Temporal carries at most {MAX_BYTES}. Keep large \
             data in a store, and pass its key."
        ),
    ))
}
