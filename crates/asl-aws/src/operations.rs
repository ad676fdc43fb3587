//! The Tasks that make one call, and how some of them differ from their service's API.

use asl_runtime::__private::machine_arn;
use asl_runtime::{TaskError, Value};

use crate::api::Reply;
use crate::common::{
    invalid, items, object, parse_or_text, required, text, with, with_default, without,
};
use crate::integration::{Attempt, Performing};

/// Any that does not differ.
pub fn operation(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move { attempt.call(&attempt.input).await?.result() })
}

/// `aws-sdk:s3:putObject` stores the JSON text of its `Body`, even of a string.
pub fn put_object(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let mut input = attempt.input.clone();
        if !input["Body"].is_null() {
            input = with(&input, "Body", input["Body"].to_string());
            input = with_default(&input, "ContentType", "text/plain; charset=UTF-8");
        }
        attempt.call(&input).await?.result()
    })
}

/// `lambda:invoke`
pub fn invoke_function(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let payload = attempt.input.get("Payload").unwrap_or(&attempt.input);
        let (reply, output) = invoke(&attempt, &attempt.input, payload).await?;
        Ok(reply.with_metadata(output))
    })
}

/// A Task whose `Resource` is a function's ARN.
pub fn function(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let resource = attempt.cx.resource();
        let name = resource.strip_suffix(".waitForTaskToken");
        let input = object([("FunctionName", name.unwrap_or(resource).into())]);
        let (_, output) = invoke(&attempt, &input, &attempt.input).await?;
        Ok(output["Payload"].clone())
    })
}

async fn invoke(
    attempt: &Attempt<'_>,
    input: &Value,
    payload: &Value,
) -> Result<(Reply, Value), TaskError> {
    let input = with(input, "Payload", payload.to_string());
    let reply = attempt.call(&input).await?;
    let (output, payload) = (reply.output()?, parse_or_text(reply.body()));
    if output["FunctionError"].is_null() {
        return Ok((reply, with(&output, "Payload", payload)));
    }
    let name = payload["errorType"].as_str().unwrap_or("Lambda.Unknown");
    Err(TaskError::new(name, String::from_utf8_lossy(reply.body())))
}

/// `events:putEvents`
pub fn put_events(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let own = [machine_arn(attempt.cx), attempt.cx.execution_arn()].map(Value::from);
        // What has the wrong type is left for the codec to report.
        let extend = |entry: &Value| match (entry.as_object(), &entry["Resources"]) {
            (Some(_), given) if given.is_null() || given.as_array().is_some() => {
                with(entry, "Resources", [items(given), &own].concat())
            }
            _ => entry.clone(),
        };
        let mut input = attempt.input.clone();
        if let Some(entries) = attempt.input["Entries"].as_array() {
            input = with(
                &input,
                "Entries",
                entries.iter().map(extend).collect::<Value>(),
            );
        }
        let result = attempt.call(&input).await?.result()?;
        match result["FailedEntryCount"].as_u64() {
            Some(1..) => Err(TaskError::new("EventBridge.FailedEntry", result)),
            _ => Ok(result),
        }
    })
}

/// `ecs:runTask`, without `.sync`.
pub fn run_task(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let result = attempt.call(&attempt.input).await?.result()?;
        if attempt.waits_for_token() {
            check_placement(&result)?;
        }
        Ok(result)
    })
}

/// ECS answers with success even if it could not place the task.
pub(crate) fn check_placement(output: &Value) -> Result<(), TaskError> {
    match items(&output["Failures"]) {
        [] => Ok(()),
        _ => Err(TaskError::new("AmazonECS.Unknown", &output["Failures"])),
    }
}

/// `glue:startJobRun`, without `.sync`.
pub fn start_job_run(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let result = attempt.call(&attempt.input).await?.result()?;
        Ok(with(&result, "JobName", attempt.input["JobName"].clone()))
    })
}

/// `bedrock:invokeModel`, whose bodies may pass through S3.
pub fn invoke_model(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let (client, given) = (&attempt.client, &attempt.input);
        let s3 = |name| attempt.operations.of("S3", name);
        let (source, target) = (s3_object(given, "Input")?, s3_object(given, "Output")?);
        let body = match (source, &given["Body"]) {
            (Some(_), body) if !body.is_null() => {
                return Err(invalid("Give either `Body` or `Input`, but not both."));
            }
            (Some(source), _) => Some(client.call(s3("GetObject"), &source).await?.body().to_vec()),
            (None, body) => (!body.is_null()).then(|| text(body).into_owned().into_bytes()),
        };
        let input = without(given, &["Body", "Input", "Output"]);
        let input = with_default(&input, "ContentType", "application/json");
        let reply = (client.call_with(attempt.operations.own(), &input, body)).await?;
        let content_type = reply.output()?["ContentType"].clone();
        let body = match target {
            Some(target) => {
                let target = with(&target, "ContentType", content_type.clone());
                (client.call_with(s3("PutObject"), &target, Some(reply.body().to_vec()))).await?;
                given["Output"]["S3Uri"].clone()
            }
            None => parse_or_text(reply.body()),
        };
        Ok(object([("Body", body), ("ContentType", content_type)]))
    })
}

/// The `Bucket` and the `Key` of the `S3Uri` under `key`, if that parameter is given.
fn s3_object(parameters: &Value, key: &str) -> Result<Option<Value>, TaskError> {
    if parameters[key].is_null() {
        return Ok(None);
    }
    let uri = required(&parameters[key], "S3Uri")?;
    let (bucket, name) =
        (uri.strip_prefix("s3://").and_then(|it| it.split_once('/'))).ok_or_else(|| {
            invalid(format_args!(
                "`{key}.S3Uri` must be like `s3://bucket/key`."
            ))
        })?;
    Ok(Some(object([
        ("Bucket", bucket.into()),
        ("Key", name.into()),
    ])))
}
