//! `aws-sdk:sfn:sendTask*`. These answer the workflow's own `Callbacks`, and make no request, since
//! AWS does not know the tokens.

use std::fmt::Display;

use asl_runtime::__private::callbacks;
use asl_runtime::{CallbackError, TaskError, Value};

use crate::common::{TaskResult, object, text};
use crate::integration::{Attempt, Performing};

pub fn send_task_success(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let token = token(&attempt.input)?;
        let output: Value = match &attempt.input["Output"] {
            given if given.is_null() => return Err(error("Sfn", "The `Output` is missing.")),
            given => (text(given).parse()).map_err(|fault| error("InvalidOutput", fault))?,
        };
        conclude(callbacks(attempt.cx).succeed(token, output).await)
    })
}

pub fn send_task_failure(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let part = |key: &str| {
            let given = &attempt.input[key];
            (!given.is_null()).then(|| text(given).into_owned())
        };
        let failure = TaskError::from_parts(part("Error"), part("Cause"));
        let token = token(&attempt.input)?;
        conclude(callbacks(attempt.cx).fail(token, failure).await)
    })
}

pub fn send_task_heartbeat(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let token = token(&attempt.input)?;
        conclude(callbacks(attempt.cx).heartbeat(token).await)
    })
}

/// Every engine's tokens are 32 hexadecimal digits and then some base64url. AWS tells a token that
/// it cannot have made from one whose Task has ended.
fn token(input: &Value) -> Result<&str, TaskError> {
    let is_well_formed = |token: &&str| {
        token
            .as_bytes()
            .split_at_checked(32)
            .is_some_and(|(secret, rest)| {
                secret.iter().all(u8::is_ascii_hexdigit)
                    && !rest.is_empty()
                    && (rest.iter()).all(|it| it.is_ascii_alphanumeric() || b"-_".contains(it))
            })
    };
    (input["TaskToken"].as_str().filter(is_well_formed))
        .ok_or_else(|| error("InvalidToken", "No Task can have this token."))
}

fn conclude(answered: Result<(), CallbackError>) -> TaskResult {
    match answered {
        Ok(()) => Ok(object([])),
        Err(fault @ CallbackError::UnknownToken) => Err(error("TaskTimedOut", fault)),
        Err(fault) => Err(error(
            "Sfn",
            TaskError::from(fault).cause().unwrap_or_default(),
        )),
    }
}

fn error(name: &str, cause: impl Display) -> TaskError {
    TaskError::new(format!("Sfn.{name}Exception"), cause)
}
