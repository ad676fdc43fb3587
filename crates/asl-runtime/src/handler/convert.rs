//! Turns a Task's input into its method's argument, and that method's result into the Task's.

use std::any::{Any, TypeId, type_name};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Source, TaskContext};
use crate::budget::BYTES_PER_UNIT;
use crate::failure::{INVALID_INPUT, INVALID_OUTPUT};
use crate::{TaskError, Value, envelope, value};

/// A method's argument.
#[inline]
pub fn argument<T: DeserializeOwned + 'static, D>(
    input: Value,
    cx: TaskContext<'_, D>,
) -> Result<T, TaskError> {
    let payload = if is_lambda(cx.attempt) {
        envelope::lambda_payload(&input).clone()
    } else {
        input
    };
    charge_conversion::<T>(&payload, cx.attempt);
    decode(payload).map_err(|error| invalid_input(cx.attempt, type_name::<T>(), &error))
}

/// A method's argument that has a lifetime.
#[inline]
pub fn borrowing_argument<'a, T: Deserialize<'a>, D>(
    input: &'a Value,
    cx: TaskContext<'_, D>,
) -> Result<T, TaskError> {
    let payload = if is_lambda(cx.attempt) {
        envelope::lambda_payload(input)
    } else {
        input
    };
    charge_conversion::<()>(payload, cx.attempt);
    value::from_value(payload).map_err(|error| invalid_input(cx.attempt, type_name::<T>(), &error))
}

/// The Task's result, given its method's.
#[inline]
pub fn result<T: Serialize + 'static, D>(
    output: T,
    cx: TaskContext<'_, D>,
) -> Result<Value, TaskError> {
    let output = encode(output).map_err(|error| {
        type_mismatch(
            INVALID_OUTPUT,
            cx.attempt,
            "result is no JSON from",
            type_name::<T>(),
            &error,
        )
    })?;
    charge_conversion::<T>(&output, cx.attempt);
    Ok(if is_lambda(cx.attempt) {
        envelope::lambda_result(output)
    } else {
        output
    })
}

/// Whether a callback's output is a `T`.
pub fn fits<T: DeserializeOwned>(output: &Value) -> Result<(), (&'static str, value::Error)> {
    value::from_value::<T>(output)
        .map(drop)
        .map_err(|error| (type_name::<T>(), error))
}

/// Pays for turning `payload` into a `T`, or back.
#[inline]
fn charge_conversion<T: 'static>(payload: &Value, attempt: Source<'_>) {
    if TypeId::of::<T>() != TypeId::of::<Value>() {
        let budget = &attempt.execution().budget;
        budget.charge(payload.json_len() / BYTES_PER_UNIT);
    }
}

#[inline]
fn is_lambda(attempt: Source<'_>) -> bool {
    attempt
        .task()
        .is_some_and(|task| task.service.is_lambda_invoke())
}

#[cold]
fn invalid_input(attempt: Source<'_>, rust_type: &str, error: &value::Error) -> TaskError {
    type_mismatch(INVALID_INPUT, attempt, "input is no", rust_type, error)
}

#[cold]
fn type_mismatch(
    name: &str,
    attempt: Source<'_>,
    what: &str,
    rust_type: &str,
    error: &value::Error,
) -> TaskError {
    TaskError::new(
        name,
        format_args!(
            "In the state '{}', the task's {what} `{rust_type}`: {error}",
            attempt.state().name
        ),
    )
}

/// Like `from_value`, but a `Value` is moved rather than rebuilt.
#[inline]
pub(crate) fn decode<T: DeserializeOwned + 'static>(value: Value) -> Result<T, value::Error> {
    cast(value).or_else(|value| value::from_value(&value))
}

/// Like `to_value`, but a `Value` is moved rather than rebuilt.
#[inline]
pub(crate) fn encode<T: Serialize + 'static>(value: T) -> Result<Value, value::Error> {
    cast(value).or_else(|value| value::to_value(&value))
}

/// Succeeds if the two are one type, which the optimiser knows.
#[inline]
fn cast<T: 'static, U: 'static>(value: T) -> Result<U, T> {
    let mut slot = Some(value);
    let cast = (&mut slot as &mut dyn Any)
        .downcast_mut()
        .and_then(Option::take);
    cast.ok_or_else(|| slot.expect("only a cast takes the value"))
}
