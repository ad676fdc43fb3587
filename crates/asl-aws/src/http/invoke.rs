//! `http:invoke`

use asl_runtime::value::View;
use asl_runtime::{TaskError, Value};
use aws_smithy_runtime_api::http::Response;
use http::{HeaderMap, HeaderValue, Method};
use url::Url;

use super::message;
use crate::common::{TaskResult, invalid, members, parse_or_text, required, text};
use crate::connection::{Authorizer, Secrets};
use crate::form::{self, Arrays};
use crate::headers::in_lower_case;
use crate::integration::{Attempt, Performing};
use crate::transport::{Fault, HTTP_BOUNDS, Transport, body};

const MOST_REDIRECTS: usize = 5;

/// What this Task may not set, besides those that neither may.
const RESERVED: [&str; 19] = [
    "a-im",
    "accept-charset",
    "accept-datetime",
    "accept-encoding",
    "cache-control",
    "content-encoding",
    "date",
    "forwarded",
    "from",
    "http2-settings",
    "if-match",
    "if-modified-since",
    "if-none-match",
    "if-range",
    "if-unmodified-since",
    "origin",
    "pragma",
    "referer",
    "warning",
];

/// A request, and those that its redirects lead to.
struct Exchange<'a> {
    transport: &'a Transport,
    connection: &'a Authorizer,
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Option<String>,
    /// The connection's, and each token that has been sent.
    secrets: Secrets,
}

pub fn http(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(async move {
        let input = &attempt.input;
        let settings = input.get("InvocationConfig");
        let arn = required(
            settings.unwrap_or(&input["Authentication"]),
            "ConnectionArn",
        )?;
        let connection = attempt.aws.find_connection(arn).ok_or_else(|| {
            let cause = format!("No connection `{arn}` was set up with `Aws::connection`.");
            TaskError::new("Events.ConnectionResource.ResourceNotFound", cause)
        })?;
        let mut headers = message::headers(input, &RESERVED)?;
        // As AWS does. It is one byte more than a reply may have, so one that was cut is refused.
        (headers.entry("range")).or_insert(HeaderValue::from_static("bytes=0-262144"));
        if input["Transform"]["RequestBodyEncoding"] == "URL_ENCODED" {
            let form = HeaderValue::from_static("application/x-www-form-urlencoded");
            headers.entry("content-type").or_insert(form);
        }
        let mut exchange = Exchange {
            transport: &attempt.aws.transport,
            connection,
            method: message::method(input)?,
            url: url(input, connection)?,
            headers,
            body: request_body(input, connection)?,
            secrets: connection.secrets.clone(),
        };
        let response = tokio::time::timeout(HTTP_BOUNDS.time, exchange.run()).await;
        let response = response.unwrap_or_else(|_| Err(socket(&Fault::TimedOut(HTTP_BOUNDS.time))));
        let secrets = &exchange.secrets;
        let result = response.and_then(|response| result(&response, secrets));
        result.map_err(|error| {
            let cause = error.cause().map(|cause| secrets.redact_text(cause));
            TaskError::from_parts(error.name().map(Into::into), cause)
        })
    })
}

fn socket(fault: &Fault) -> TaskError {
    fault.named("States.Http.Socket")
}

fn url(input: &Value, connection: &Authorizer) -> Result<Url, TaskError> {
    let mut url = Url::parse(required(input, "ApiEndpoint")?)
        .map_err(|error| invalid(format_args!("The `ApiEndpoint` is no URL: {error}.")))?;
    if !connection.prefix.covers(&url) {
        // The prefix is not quoted, since the path of a webhook is its secret.
        let cause = "The `ApiEndpoint` is not under its connection's prefix.";
        return Err(TaskError::new("States.Permissions", cause));
    }
    let query = match input["QueryParameters"].as_str() {
        Some(query) => query.trim_start_matches('?').to_owned(),
        None => form::encode(
            message::optional_object(input, "QueryParameters")?,
            Arrays::Repeat,
        ),
    };
    let joined = join([url.query().unwrap_or_default(), &query]);
    url.set_query(joined.as_deref());
    Ok(url)
}

fn join<'a>(parts: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let parts: Vec<_> = parts.into_iter().filter(|it| !it.is_empty()).collect();
    (!parts.is_empty()).then(|| parts.join("&"))
}

fn request_body(input: &Value, connection: &Authorizer) -> Result<Option<String>, TaskError> {
    let (given, added) = (&input["RequestBody"], &connection.body);
    let has_added = members(added).next().is_some();
    let body: Value = match given.view() {
        View::Null if !has_added => return Ok(None),
        View::Null | View::Object(_) => {
            let kept = members(given).filter(|(key, _)| added.get(key).is_none());
            let all = kept.chain(members(added));
            all.map(|(key, value)| (key, value.clone())).collect()
        }
        _ if has_added => {
            return Err(invalid(
                "The connection adds to `RequestBody`, so that must be an object.",
            ));
        }
        _ => given.clone(),
    };
    let transform = &input["Transform"];
    match transform["RequestBodyEncoding"].as_str() {
        Some("URL_ENCODED") if body.as_object().is_some() => {}
        None | Some("NONE" | "URL_ENCODED") => return Ok(Some(text(&body).into_owned())),
        Some(_) => {
            return Err(invalid(
                "The `RequestBodyEncoding` must be NONE or URL_ENCODED.",
            ));
        }
    }
    let arrays = match transform["RequestEncodingOptions"]["ArrayFormat"].as_str() {
        None | Some("INDICES") => Arrays::Indices,
        Some("REPEAT") => Arrays::Repeat,
        Some("COMMAS") => Arrays::Commas,
        Some("BRACKETS") => Arrays::Brackets,
        Some(_) => {
            return Err(invalid(
                "The `ArrayFormat` must be INDICES, REPEAT, COMMAS or BRACKETS.",
            ));
        }
    };
    Ok(Some(form::encode(&body, arrays)))
}

impl Exchange<'_> {
    /// Follows redirects as far as they stay under the connection's prefix.
    async fn run(&mut self) -> Result<Response, TaskError> {
        let mut response = self.send_authorized().await?;
        for _ in 0..MOST_REDIRECTS {
            let status = response.status().as_u16();
            let location = response.headers().try_get("location").and_then(Result::ok);
            let target = location.and_then(|location| self.url.join(location).ok());
            match target.filter(|url| self.connection.prefix.covers(url)) {
                Some(url) if matches!(status, 301..=303 | 307 | 308) => self.url = url,
                _ => break,
            }
            let is_get = match status {
                301 | 302 => self.method == Method::POST,
                303 => self.method != Method::HEAD,
                _ => false,
            };
            if is_get {
                (self.method, self.body) = (Method::GET, None);
                self.headers.remove("content-type");
            }
            response = self.send_authorized().await?;
        }
        Ok(response)
    }

    /// An OAuth token that is refused is replaced once.
    async fn send_authorized(&mut self) -> Result<Response, TaskError> {
        match self.send().await? {
            (response, Some(token)) if response.status().as_u16() == 401 => {
                self.connection.forget(&token).await;
                Ok(self.send().await?.0)
            }
            (response, _) => Ok(response),
        }
    }

    async fn send(&mut self) -> Result<(Response, Option<String>), TaskError> {
        let (connection, mut headers) = (self.connection, self.headers.clone());
        let token = connection.authorize(self.transport, &mut headers).await?;
        self.secrets.add(token.as_deref().unwrap_or_default());

        let is_replaced = |pair: &str| {
            let mut pairs = url::form_urlencoded::parse(pair.as_bytes());
            pairs.any(|(name, _)| connection.query.get(&name).is_some())
        };
        let own = self.url.query().unwrap_or_default().split('&');
        let added = form::encode(&connection.query, Arrays::Repeat);
        let mut url = self.url.clone();
        url.set_query(join(own.filter(|it| !is_replaced(it)).chain([&*added])).as_deref());
        url.set_fragment(None);

        let body = (self.body.as_deref()).map(|body| (body, "application/json; charset=UTF-8"));
        let request = message::request(self.method.clone(), url.as_str(), headers, body)?;
        let response = self.transport.send(request, HTTP_BOUNDS).await;
        Ok((response.map_err(|fault| socket(&fault))?, token))
    }
}

fn result(response: &Response, secrets: &Secrets) -> TaskResult {
    let parsed = parse_or_text(body(response));
    let redacted = secrets.redact(&parsed);
    if !response.status().is_success() {
        // JSON has more ways to write a secret than can be looked for in its text.
        let cause = if redacted == parsed {
            String::from_utf8_lossy(body(response))
        } else {
            text(&redacted)
        };
        let name = format!("States.Http.StatusCode.{}", response.status().as_u16());
        return Err(TaskError::new(name, cause));
    }
    let kind = (response.headers().try_get("content-type")).and_then(Result::ok);
    let kind = kind.unwrap_or_default().to_ascii_lowercase();
    let binary = ["application/octet-stream", "audio/", "image/", "video/"];
    if binary.iter().any(|it| kind.starts_with(it)) || str::from_utf8(body(response)).is_err() {
        return Err(invalid("The reply is not UTF-8 text."));
    }
    let headers = secrets.redact(&in_lower_case(response.headers()));
    Ok(message::result(response, headers, redacted))
}
