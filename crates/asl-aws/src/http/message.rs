//! What the requests and the results of both Tasks have in common.

use asl_runtime::{TaskError, Value};
use aws_smithy_runtime_api::http::{Request, Response};
use aws_smithy_types::body::SdkBody;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};

use crate::api::status;
use crate::common::{invalid, members, object, required, text};
use crate::transport::USER_AGENT;

const METHODS: [Method; 7] = [
    Method::GET,
    Method::POST,
    Method::PUT,
    Method::DELETE,
    Method::PATCH,
    Method::OPTIONS,
    Method::HEAD,
];

/// The headers that route or frame a request, and those that AWS keeps for itself. One that ends in
/// a hyphen stands for all that start with it.
const RESERVED: [&str; 17] = [
    "authorization",
    "connection",
    "content-length",
    "content-md5",
    "expect",
    "host",
    "max-forwards",
    "proxy-authorization",
    "server",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "via",
    "x-amz-",
    "x-amzn-",
    "x-forwarded-",
];

pub fn method(parameters: &Value) -> Result<Method, TaskError> {
    let name = required(parameters, "Method")?;
    (METHODS.into_iter().find(|method| method == name))
        .ok_or_else(|| invalid(format_args!("The `Method` must be one of {METHODS:?}.")))
}

/// A parameter that must be an object, if it is given.
pub fn optional_object<'a>(parameters: &'a Value, key: &str) -> Result<&'a Value, TaskError> {
    let value = &parameters[key];
    (value.is_null() || value.as_object().is_some())
        .then_some(value)
        .ok_or_else(|| invalid(format_args!("The parameter `{key}` must be an object.")))
}

/// A Task's `Headers`, each a value or an array of them. `reserved` are more names that it may not use.
pub fn headers(parameters: &Value, reserved: &[&str]) -> Result<HeaderMap, TaskError> {
    let mut headers = HeaderMap::new();
    for (key, given) in members(optional_object(parameters, "Headers")?) {
        let wrong = |fault| invalid(format_args!("The header {key:?} {fault}."));
        let name = HeaderName::try_from(key).map_err(|_| wrong("has no valid name"))?;
        let is_named =
            |it: &&str| name == *it || (it.ends_with('-') && name.as_str().starts_with(it));
        if RESERVED.iter().chain(reserved).any(is_named) {
            return Err(wrong("cannot be set by a Task"));
        }
        let values = given.as_array().unwrap_or(std::slice::from_ref(given));
        for value in values.iter().filter(|value| !value.is_null()) {
            let value = HeaderValue::from_str(&text(value));
            let value =
                value.map_err(|_| wrong("has a line break or another control character"))?;
            (headers.try_append(&name, value)).map_err(|_| wrong("is one too many"))?;
        }
    }
    let agent = HeaderValue::from_static(USER_AGENT);
    headers.entry("user-agent").or_insert(agent);
    Ok(headers)
}

/// `content_type` applies unless the headers have one. The error does not quote the URL, which may
/// hold a secret.
pub fn request(
    method: Method,
    url: &str,
    mut headers: HeaderMap,
    body: Option<(&str, &'static str)>,
) -> Result<Request, TaskError> {
    if let Some((_, content_type)) = body {
        let content_type = HeaderValue::from_static(content_type);
        headers.entry("content-type").or_insert(content_type);
    }
    let text = body.map_or("", |(text, _)| text);
    if body.is_some() || [Method::POST, Method::PUT, Method::PATCH].contains(&method) {
        headers.insert("content-length", text.len().into());
    }
    let mut request = http::Request::new(SdkBody::from(text));
    *request.method_mut() = method;
    *request.headers_mut() = headers;
    *request.uri_mut() =
        (url.parse()).map_err(|error| invalid(format_args!("The URL is not valid: {error}.")))?;
    Request::try_from(request).map_err(invalid)
}

pub fn result(response: &Response, headers: Value, body: Value) -> Value {
    let code = StatusCode::from_u16(response.status().as_u16()).ok();
    let reason = code.and_then(|code| code.canonical_reason());
    object([
        ("Headers", headers),
        ("ResponseBody", body),
        ("StatusCode", status(response.status())),
        ("StatusText", reason.unwrap_or_default().into()),
    ])
}
