//! Answers and heartbeats for task tokens.

use asl_durable::engine::is_token;
use asl_runtime::{CallbackError, TaskError, Value};

use super::arguments::{Arguments, CAUSE, ERROR, OUTPUT, TASK_TOKEN};
use super::paging::invalid_token;
use super::{Api, Reply, object, unavailable};
use crate::refusal::Refusal;

impl Api {
    pub(super) async fn send_success(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[TASK_TOKEN, OUTPUT])?;
        let token = token(arguments)?;
        let output: Value = arguments.text(OUTPUT).parse().map_err(invalid_output)?;
        reply(self.app.client.callbacks().succeed(token, output).await)
    }

    pub(super) async fn send_failure(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[TASK_TOKEN, ERROR, CAUSE])?;
        let [name, cause] = [ERROR, CAUSE].map(|it| arguments.optional(it).map(str::to_owned));
        let error = TaskError::from_parts(name, cause);
        reply(
            self.app
                .client
                .callbacks()
                .fail(token(arguments)?, error)
                .await,
        )
    }

    pub(super) async fn send_heartbeat(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[TASK_TOKEN])?;
        reply(
            self.app
                .client
                .callbacks()
                .heartbeat(token(arguments)?)
                .await,
        )
    }
}

fn token(arguments: &Arguments) -> Result<&str, Refusal> {
    let token = arguments.text(TASK_TOKEN);
    is_token(token).then_some(token).ok_or_else(invalid_token)
}

fn reply(result: Result<(), CallbackError>) -> Reply {
    match result {
        Ok(()) => Ok(object([])),
        Err(CallbackError::UnknownToken) => Err(Refusal::new(
            "TaskTimedOut",
            "Task Timed Out: 'Provided task does not exist anymore'",
        )),
        Err(CallbackError::InvalidOutput(error)) => Err(invalid_output(error)),
        Err(CallbackError::WrongType(fault)) => Err(invalid_output(fault)),
        Err(CallbackError::Engine(error)) => match error.downcast::<asl_durable::Error>() {
            Ok(error) => Err((*error).into()),
            Err(error) => Err(unavailable(error.to_string())),
        },
        Err(error) => Err(unavailable(error.to_string())),
    }
}

fn invalid_output(error: impl std::fmt::Display) -> Refusal {
    Refusal::new("InvalidOutput", format!("Invalid Output: '{error}'"))
}
