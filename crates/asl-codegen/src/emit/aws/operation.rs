//! Describes an operation: its service, its endpoints, its errors and its shapes.

use std::collections::BTreeMap;

use asl_aws_models::{Call, Endpoint, Operation, Protocol};
use serde_json::{Value, json};

use super::shapes::{self, Description};

pub fn describe(call: Call) -> Value {
    let (operation, service) = (call.operation, call.operation.service());
    let is_json_1_1 = service.protocol() == Protocol::AwsJson1_1;
    let signing_name = (!operation.is_anonymous()).then(|| service.signing_name());
    Description::default()
        .with("name", operation.name())
        .with("service", service.id())
        .with("apiVersion", service.api_version())
        .with("jsonVersion", is_json_1_1.then_some("1.1"))
        .with("targetPrefix", service.target_prefix())
        .with("queryCompatible", service.is_query_compatible())
        .with("signingName", signing_name)
        .with(
            "endpoints",
            operation.endpoints().map(endpoint).collect::<Value>(),
        )
        .with("hostPrefix", operation.host_prefix())
        .with("checksumRequired", operation.requires_checksum())
        .with("checksumHeader", checksum_header(operation))
        .with("optimized", call.optimized.is_some())
        .with("metadata", call.optimized.is_some_and(|it| it.has_metadata))
        .with("errors", errors(call))
        .with("otherError", call.other_error())
        .with("clientError", call.client_error())
        .with("causeService", call.cause_service())
        .with("structures", shapes::structures(call))
        .into()
}

fn endpoint(it: Endpoint) -> Value {
    json!([
        it.regions,
        it.is_fips,
        it.is_dual_stack,
        it.url,
        it.signing_region
    ])
}

/// The header that names the checksum's algorithm.
fn checksum_header(operation: Operation) -> Option<&'static str> {
    let member = operation.input()?.member(operation.checksum_member()?)?;
    member.bindings().location_name()
}

/// A Task's name for each error, by its shape's name and by its code. They are the whole service's,
/// since a model does not list for each operation all that it can raise: `GetObject` lacks
/// `NoSuchBucket`. Where two have one code, the operation's own is meant.
fn errors(call: Call) -> Value {
    let shapes = (call.operation.service().errors()).chain(call.operation.errors());
    let names = shapes.flat_map(|shape| {
        [shape.name(), shape.error_code()].map(|code| (code, call.error_name(shape)))
    });
    names.collect::<BTreeMap<_, _>>().into_iter().collect()
}
