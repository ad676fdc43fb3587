//! The Tasks that SWF can perform itself, without a handler.

use asl_durable::engine::{Attempt, Completion, Failure, TaskRequest, Work};
use asl_runtime::Value;
use aws_sdk_swf::types::Decision;

use crate::{decision, payload, wire};

/// The longest `name` of a `ScheduleLambdaFunction`.
const NAME_BYTES: usize = 64;
const LONGEST_SECONDS: u32 = 900;

/// The call, if the Task's `Resource` is the ARN of a Lambda function.
pub fn function(id: &str, request: &TaskRequest) -> Option<Result<Decision, Failure>> {
    let attempt = attempt(request)?;
    let arn = attempt.resource.as_str();
    let ["arn", _, "lambda", _, _, "function", name] = arn.splitn(7, ':').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let name = if arn.len() <= NAME_BYTES { arn } else { name };
    if name.len() > NAME_BYTES || name.contains("${") {
        return None;
    }
    let seconds = attempt
        .timeout_seconds
        .unwrap_or(LONGEST_SECONDS)
        .min(LONGEST_SECONDS);
    let input = attempt.input.to_string();
    let checked = payload::check_length("The function's input", &input, "");
    Some(checked.map(|()| decision::lambda(id, name, input, seconds)))
}

/// The workflow id to signal, and with what, if the Task answers a token.
pub fn answer(request: &TaskRequest) -> Option<Result<(String, Completion), Failure>> {
    let Attempt {
        resource, input, ..
    } = attempt(request)?;
    let (_, action) = resource.split_once(":states:::aws-sdk:sfn:sendTask")?;
    let text = |key: &str| input[key].as_str().map(str::to_owned);
    let token = text("TaskToken").unwrap_or_default();
    let execution = wire::workflow_id_of(&token)
        .ok_or_else(|| Failure::named("Sfn.InvalidTokenException", "The token is not valid."));
    let completion = match action {
        "Success" => output(&input["Output"]).map(|output| Completion::Answer(token, Ok(output))),
        "Failure" => Ok(Completion::Answer(
            token,
            Err(Failure::new(text("Error"), text("Cause"))),
        )),
        "Heartbeat" => Ok(Completion::Heartbeat(token)),
        _ => return None,
    };
    Some(execution.and_then(|execution| Ok((execution, completion?))))
}

/// The API takes JSON text, which a definition may also write as JSON.
fn output(given: &Value) -> Result<Value, Failure> {
    let parse = |text: &str| {
        text.parse()
            .map_err(|error| Failure::named("Sfn.InvalidOutputException", error))
    };
    given.as_str().map_or_else(|| Ok(given.clone()), parse)
}

fn attempt(request: &TaskRequest) -> Option<&Attempt> {
    match &request.work {
        Work::Call(attempt) => Some(attempt),
        _ => None,
    }
}
