//! `asl executions answer`.

use asl_durable::{Client, Error};
use asl_runtime::TaskError;

use crate::args::{Answer, Format};
use crate::failure::Failure;
use crate::store::{self, Mode};
use crate::{input, output};

pub fn run(arguments: &Answer) -> Result<(), Failure> {
    let output = arguments.output.as_deref();
    let output = output.map(|it| input::json("--output", it)).transpose()?;
    store::with(&arguments.common.store, Mode::Write, async |client| {
        let token = token(client, &arguments.token).await?;
        let callbacks = client.callbacks();
        let (outcome, answered) = match (output, arguments.error.clone()) {
            (Some(output), _) => ("succeeded", callbacks.succeed(&token, output).await),
            (None, None) => ("had a heartbeat", callbacks.heartbeat(&token).await),
            (None, name) => {
                let error = TaskError::from_parts(name, arguments.cause.clone());
                ("failed", callbacks.fail(&token, error).await)
            }
        };
        answered.map_err(|error| Failure::Refused(error.to_string()))?;
        match arguments.common.format {
            Format::Table => output::print(format!("The Task {outcome}.\n")),
            Format::Json => {
                output::json(&serde_json::json!({ "token": token, "outcome": outcome })).map(drop)
            }
        }
    })
}

async fn token(client: &Client, token_or_id: &str) -> Result<String, Failure> {
    let execution = match client.describe(token_or_id).await {
        Err(Error::NotFound(_)) => return Ok(token_or_id.to_owned()),
        described => described?,
    };
    match &execution.tokens[..] {
        [only] => Ok(only.token.clone()),
        [] => Err(Failure::Refused(format!(
            "`{token_or_id}` waits for no token"
        ))),
        several => Err(Failure::Refused(format!(
            "`{token_or_id}` waits for {} tokens; give one of those that `asl executions show` lists",
            several.len()
        ))),
    }
}
