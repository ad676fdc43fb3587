//! Turns a service's reply into a Task's result, or into its error.

use asl_runtime::{TaskError, Value};
use aws_smithy_runtime_api::http::{Response, StatusCode};
use aws_smithy_schema::error_envelope::parse_query_compatible_header;
use aws_smithy_types::body::SdkBody;
use aws_smithy_xml::decode::Document;

use super::request::bag;
use super::{Error, read};
use crate::common::{TaskResult, members, object, with};
use crate::headers;
use crate::model::{Kind, Operation, string};
use crate::transport::body;

/// The codes with which services say that the same request may succeed later.
const TRANSIENT: [&str; 6] = [
    "Throttl",
    "TooManyRequests",
    "RequestLimitExceeded",
    "RequestTimeout",
    "OperationTimeout",
    "ExpiredToken",
];

/// A reply that is no error.
pub struct Reply {
    operation: &'static Operation,
    response: Response,
}

impl Reply {
    pub(super) fn new(
        operation: &'static Operation,
        mut response: Response,
    ) -> Result<Self, Error> {
        if !response.status().is_success() || is_late_error(operation, &response) {
            return Err(error(operation, response));
        }
        let is_xml = operation.speaks("restXml");
        if is_xml && body(&response).is_empty() && operation.output().payload().is_none() {
            // The codec needs a document, though all that the reply has may be in its headers.
            *response.body_mut() = SdkBody::from("<Empty/>");
        }
        Ok(Self {
            operation,
            response,
        })
    }

    pub fn body(&self) -> &[u8] {
        body(&self.response)
    }

    /// The operation's output.
    pub fn output(&self) -> TaskResult {
        let (operation, output) = (self.operation, self.operation.output());
        if output.members.is_empty() {
            return Ok(object([]));
        }
        let bag = bag(operation);
        (operation.protocol)
            .deserialize_response(&self.response, output.schema, &bag)
            .and_then(|mut deserializer| read::structure(operation, output, &mut *deserializer))
            .map_err(|error| {
                let name = string(&operation.description["clientError"]);
                TaskError::new(name, format_args!("The reply cannot be read: {error}"))
            })
    }

    /// The output, with the metadata that some optimized integrations add.
    pub fn result(&self) -> TaskResult {
        Ok(self.with_metadata(self.output()?))
    }

    pub fn with_metadata(&self, result: Value) -> Value {
        if self.operation.description["metadata"] != true {
            return result;
        }
        let all = headers::as_aws_writes_them(self.response.headers());
        let first = members(&all).map(|(name, values)| (name, values[0].clone()));
        let http = object([
            ("AllHttpHeaders", all.clone()),
            ("HttpHeaders", first.collect()),
            ("HttpStatusCode", status(self.response.status())),
        ]);
        let response = object([("RequestId", request_id(&self.response).into())]);
        let result = with(&result, "SdkHttpMetadata", http);
        with(&result, "SdkResponseMetadata", response)
    }
}

pub fn status(code: StatusCode) -> Value {
    u32::from(code.as_u16()).into()
}

/// S3 sends the status of a long copy before it knows how that ends.
fn is_late_error(operation: &Operation, response: &Response) -> bool {
    let payload = operation.output().payload();
    let is_data = payload.is_some_and(|member| !matches!(member.kind, Kind::Structure(_)));
    if operation.service != "S3" || is_data {
        return false;
    }
    Document::try_from(body(response)).is_ok_and(|mut document| {
        (document.root_element()).is_ok_and(|root| root.start_el().matches("Error"))
    })
}

fn request_id(response: &Response) -> &str {
    let ids = ["x-amzn-requestid", "x-amz-request-id"].map(|name| header(response, name));
    ids.into_iter().flatten().next().unwrap_or_default()
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().try_get(name)?.ok()
}

/// Names and words a service's error as Step Functions does.
fn error(operation: &Operation, mut response: Response) -> Error {
    // With this header the codec would give the code that the service had in the query protocol,
    // rather than the name of the error's shape.
    let query_code = parse_query_compatible_header(response.headers()).map(|it| it.0.to_owned());
    response.headers_mut().remove("x-amzn-query-error");
    let parsed = (operation.protocol).parse_error_metadata(&response, &bag(operation));
    let metadata = parsed.unwrap_or_default().build();
    let status = response.status().as_u16();
    let code = match (metadata.code(), operation.name, status) {
        (Some(code), ..) => code,
        // The reply to a HEAD request has no body.
        (None, "HeadObject", 404) => "NoSuchKey",
        (None, "HeadBucket", 404) => "NoSuchBucket",
        (None, ..) => "",
    };
    let wire_code = query_code.as_deref().unwrap_or(code);
    let reason = http::StatusCode::from_u16(status).ok();
    let message = (metadata.message())
        .or(reason.and_then(|it| it.canonical_reason()))
        .unwrap_or_default();
    let id = (metadata.extra("request_id")).unwrap_or_else(|| request_id(&response));
    let description = operation.description;
    let modelled = [code, wire_code].map(|code| description["errors"][code].as_str());
    let name =
        (modelled.into_iter().flatten().next()).unwrap_or(string(&description["otherError"]));
    let details = if operation.is_optimized {
        format!("; Status Code: {status}; Error Code: {wire_code}; Request ID: {id}; Proxy: null")
    } else if let Some(extended) = header(&response, "x-amz-id-2") {
        format!(", Status Code: {status}, Request ID: {id}, Extended Request ID: {extended}")
    } else {
        format!(", Status Code: {status}, Request ID: {id}")
    };
    let service = string(&description["causeService"]);
    Error {
        error: TaskError::new(
            name,
            format_args!("{message} (Service: {service}{details})"),
        ),
        is_transient: status >= 500
            || status == 429
            || TRANSIENT.iter().any(|it| code.contains(it)),
    }
}
