//! Makes the unsigned request for an operation.

use asl_runtime::{TaskError, Value};
use aws_smithy_runtime_api::client::orchestrator::Metadata;
use aws_smithy_runtime_api::http::Request;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::config_bag::ConfigBag;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::write::Parameters;
use super::{Error, checksum, endpoint};
use crate::common::{invalid, object, text, with};
use crate::model::{Kind, Operation, string};
use crate::transport::{Transport, USER_AGENT};

/// Besides all that is not ASCII.
const NOT_IN_A_URL: &AsciiSet = &CONTROLS.add(b' ');

/// Gives the request, and the region to sign it for. `payload` is its body, for an operation whose
/// body is bytes.
pub fn build(
    transport: &Transport,
    operation: &Operation,
    parameters: &Value,
    payload: Option<Vec<u8>>,
) -> Result<(Request, Option<String>), Error> {
    let unsendable = |reason: String| Error::unsendable(operation, reason);
    if parameters.as_object().is_none() {
        return Err(invalid("The Task's parameters must be an object.").into());
    }
    let parameters = &complete(operation, parameters);
    check_labels(operation, parameters).map_err(unsendable)?;
    let mut request = serialize(operation, parameters)?;
    if let Some(payload) = payload {
        (request.headers_mut()).insert("content-length", payload.len().to_string());
        *request.body_mut() = SdkBody::from(payload);
    }
    add_headers(operation, &mut request);
    tighten_lists(operation, &mut request);
    let config = &transport.config;
    checksum::add(operation, config, &mut request).map_err(unsendable)?;

    let region = (config.region()).ok_or_else(|| unsendable("no region is configured".into()))?;
    let settings = endpoint::Settings {
        region: region.as_ref(),
        is_fips: config.use_fips().unwrap_or(false),
        is_dual_stack: config.use_dual_stack().unwrap_or(false),
        configured: transport.configured_endpoint(operation.service),
    };
    let endpoint = endpoint::resolve(operation, &settings, parameters, request.uri());
    let endpoint = endpoint.map_err(unsendable)?;
    (request.set_uri(endpoint.url))
        .map_err(|error| unsendable(format!("its URL is not valid: {error}")))?;
    Ok((request, endpoint.signing_region))
}

/// Where the codecs of awsJson and query find the operation's name.
pub fn bag(operation: &Operation) -> ConfigBag {
    let mut bag = ConfigBag::base();
    (bag.interceptor_state()).store_put(Metadata::new(operation.name, operation.service));
    bag
}

/// What the SDKs do to the parameters before they are written.
fn complete(operation: &Operation, parameters: &Value) -> Value {
    let mut parameters = parameters.clone();
    for member in &operation.input().members {
        match member.find(&parameters).map(Value::as_str) {
            None if member.is("payload")
                && matches!(member.kind, Kind::Structure(_))
                && operation.speaks("restJson1") =>
            {
                parameters = with(&parameters, member.key, object([]));
            }
            // S3 wants it encoded already, so only what a header cannot carry is encoded here.
            Some(Some(source)) if operation.service == "S3" && member.key == "CopySource" => {
                let source = utf8_percent_encode(source, NOT_IN_A_URL).to_string();
                parameters = with(&parameters, member.key, source);
            }
            // Its replies have ids such as `/hostedzone/Z1`, and its requests only the last part.
            Some(Some(id)) if operation.service == "Route 53" && member.key.ends_with("Id") => {
                let kinds = ["/change/", "/delegationset/", "/hostedzone/"];
                if let Some(id) = kinds.iter().find_map(|kind| id.strip_prefix(kind)) {
                    parameters = with(&parameters, member.key, id);
                }
            }
            _ => {}
        }
    }
    parameters
}

/// Checks the parameters that go into the path, which the service could not report as missing.
fn check_labels(operation: &Operation, parameters: &Value) -> Result<(), String> {
    for member in operation.input().members.iter().filter(|it| it.is("label")) {
        let label = member.find(parameters).map(text).unwrap_or_default();
        let is_object_key = operation.service == "S3" && member.key == "Key";
        if label.is_empty() || (matches!(&*label, "." | "..") && !is_object_key) {
            return Err(format!("the parameter `{}` names nothing", member.key));
        }
    }
    Ok(())
}

fn serialize(operation: &Operation, value: &Value) -> Result<Request, TaskError> {
    let structure = operation.input();
    let parameters = Parameters {
        operation,
        structure,
        value,
        path: None,
    };
    (operation.protocol)
        .serialize_request(&parameters, structure.schema, "", &bag(operation))
        .map_err(invalid)
}

/// The codecs put a space after each comma of a list in a header. botocore does not, and some
/// servers take the space as part of the next item.
fn tighten_lists(operation: &Operation, request: &mut Request) {
    let lists = (operation.input().members.iter()).filter(|it| matches!(it.kind, Kind::List(_)));
    for name in lists.filter_map(|it| it.description["header"].as_str()) {
        // An item that has a comma of its own is in quotes.
        if let Some(list) = request.headers().get(name).filter(|it| !it.contains('"')) {
            let list = list.replace(", ", ",");
            request.headers_mut().insert(name, list);
        }
    }
}

fn add_headers(operation: &Operation, request: &mut Request) {
    let has_body = matches!(request.method(), "POST" | "PUT" | "PATCH");
    let headers = request.headers_mut();
    let mut add = |name: &'static str, value: &'static str| {
        if !headers.contains_key(name) {
            headers.insert(name, value);
        }
    };
    add("user-agent", USER_AGENT);
    if has_body {
        // The codecs leave it out for an empty body, which S3 then refuses.
        add("content-length", "0");
    }
    if operation.description["queryCompatible"] == true {
        add("x-amzn-query-mode", "true");
    }
    match operation.service {
        "API Gateway" => add("accept", "application/json"),
        "Glacier" => add(
            "x-amz-glacier-version",
            string(&operation.description["apiVersion"]),
        ),
        _ => {}
    }
}
