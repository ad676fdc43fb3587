//! `apigateway:invoke`

use asl_runtime::value::View;
use asl_runtime::{TaskError, Value};
use http::HeaderValue;

use super::message;
use crate::api::is_label;
use crate::common::{invalid, members, parse_or_text, required, text};
use crate::form::{self, Arrays};
use crate::headers::as_aws_writes_them;
use crate::integration::{Attempt, Performing};
use crate::sign::{Scope, sign};
use crate::transport::{Bounds, Fault, HTTP_BOUNDS, body};

const NO_REPLY: &str = "ApiGateway.SdkClientException";

const BOUNDS: Bounds = Bounds {
    // The most that API Gateway passes on.
    bytes: 10 << 20,
    ..HTTP_BOUNDS
};

pub fn api_gateway(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let (input, transport) = (&attempt.input, &attempt.client.transport);
        let host = required(input, "ApiEndpoint")?;
        let region = region(host)?;
        for key in ["Headers", "QueryParameters"] {
            let mut given = members(message::optional_object(input, key)?);
            if let Some((name, _)) = given.find(|(_, values)| values.as_array().is_none()) {
                return Err(invalid(format_args!("`{key}.{name}` must be an array.")));
            }
        }
        let mut headers = message::headers(input, &[])?;
        // An emulator tells its APIs apart by this header.
        headers.insert("host", HeaderValue::from_str(host).map_err(invalid)?);
        let base = transport.configured_endpoint("Execute API");
        let base = base.unwrap_or_else(|| format!("https://{host}"));
        let url = format!("{}{}", base.trim_end_matches('/'), target(input)?);
        let content = match &input["RequestBody"] {
            given if given.is_null() => None,
            given if text(&input["AllowNullValues"]).eq_ignore_ascii_case("true") => {
                Some(given.to_string())
            }
            given => Some(without_nulls(given).to_string()),
        };
        let content = content.as_deref().map(|it| (it, "application/json"));
        let mut request = message::request(message::method(input)?, &url, headers, content)?;
        match input["AuthType"].as_str() {
            None | Some("NO_AUTH") => {}
            Some("IAM_ROLE" | "RESOURCE_POLICY") => {
                let identity = attempt.client.identity(NO_REPLY).await?;
                let scope = Scope {
                    service: "execute-api",
                    region: Some(region),
                };
                sign(&mut request, &identity, &scope, transport.now())
                    .map_err(|error| Fault::of(&*error).named(NO_REPLY))?;
            }
            Some(_) => {
                return Err(invalid(
                    "The `AuthType` must be NO_AUTH, IAM_ROLE or RESOURCE_POLICY.",
                ));
            }
        }
        let response = transport.send(request, BOUNDS).await;
        let response = response.map_err(|fault| fault.named(NO_REPLY))?;
        if !response.status().is_success() {
            let name = format!("ApiGateway.{}", response.status().as_u16());
            return Err(TaskError::new(
                name,
                String::from_utf8_lossy(body(&response)),
            ));
        }
        let headers = as_aws_writes_them(response.headers());
        Ok(message::result(
            &response,
            headers,
            parse_or_text(body(&response)),
        ))
    })
}

/// The region in the host of an API. Any other host is refused, as it is on AWS, so that data cannot
/// send a signed request elsewhere.
fn region(host: &str) -> Result<&str, TaskError> {
    let labels: Vec<_> = host.split('.').collect();
    match labels[..] {
        [api, "execute-api", region, "amazonaws", "com"]
        | [api, "execute-api", region, "amazonaws", "com", "cn"]
            if is_label(api) && is_label(region) && !region.starts_with("s3") =>
        {
            Ok(region)
        }
        _ => Err(invalid(
            "The `ApiEndpoint` must be like `ID.execute-api.REGION.amazonaws.com`.",
        )),
    }
}

/// `/Stage/Path?QueryParameters`, in which only a slash is not data.
fn target(input: &Value) -> Result<String, TaskError> {
    let mut target = String::new();
    for key in ["Stage", "Path"]
        .into_iter()
        .filter(|key| !input[*key].is_null())
    {
        let given = text(&input[key]);
        let path = given.strip_prefix('/').unwrap_or(&given);
        for segment in path.split('/').filter(|_| !path.is_empty()) {
            if matches!(segment, "." | "..") {
                return Err(invalid(format_args!(
                    "The `{key}` cannot have `{segment}` in it."
                )));
            }
            target = target + "/" + &form::escape(segment);
        }
    }
    if target.is_empty() {
        target.push('/');
    }
    let query = form::encode(&input["QueryParameters"], Arrays::Repeat);
    Ok(if query.is_empty() {
        target
    } else {
        format!("{target}?{query}")
    })
}

fn without_nulls(value: &Value) -> Value {
    match value.view() {
        View::Array(items) => items.iter().map(without_nulls).collect(),
        View::Object(members) => (members.iter().filter(|(_, member)| !member.is_null()))
            .map(|(key, member)| (key, without_nulls(member)))
            .collect(),
        _ => value.clone(),
    }
}
