//! The objects that the runtime makes, with the further members that AWS may give them.

use super::shape::Member;
use super::{Kinds, Shape};
use crate::ir::Pattern;

const STRING: Shape<'static> = Shape::Scalar(Kinds::STRING);
const NUMBER: Shape<'static> = Shape::Scalar(Kinds::NUMBER);
pub const SDK_METADATA: [&str; 2] = ["SdkHttpMetadata", "SdkResponseMetadata"];

/// What a catcher of these errors can be given: one shape for each name, so that a Choice on
/// `Error` is decided in each.
pub fn error_outputs(errors: &[String]) -> Vec<Shape<'_>> {
    const MAX_NAMES: usize = 4;
    const TEXT: Shape<'static> = Shape::Scalar(Kinds::STRING.or(Kinds::NULL));
    let is_wildcard = |name: &String| {
        matches!(
            &**name,
            "States.ALL" | "States.BranchFailed" | "States.TaskFailed"
        )
    };
    // A missed heartbeat is named `States.Timeout`.
    let name = |name| Some(name).filter(|&name| name != "States.HeartbeatTimeout");
    let names = if errors.iter().any(is_wildcard) {
        vec![TEXT]
    } else if errors.len() > MAX_NAMES {
        vec![Shape::ErrorName(None)]
    } else {
        errors
            .iter()
            .map(|it| Shape::ErrorName(name(&**it)))
            .collect()
    };
    let output = |name| {
        let members = vec![
            Member::certain("Error", name),
            Member::optional("Cause", TEXT),
        ];
        Shape::object(members, None)
    };
    names.into_iter().map(output).collect()
}

pub fn lambda_result(payload: Shape<'_>) -> Shape<'_> {
    let members = [
        ("ExecutedVersion", STRING),
        ("Payload", payload),
        ("StatusCode", NUMBER),
    ];
    at_most(members, &[&SDK_METADATA, &["FunctionError", "LogResult"]])
}

/// The result of `states:startExecution`.
pub fn child_result<'m>(pattern: Pattern) -> Shape<'m> {
    const DESCRIPTION: &[&str] = &[
        "InputDetails",
        "MapRunArn",
        "Name",
        "OutputDetails",
        "RedriveCount",
        "RedriveDate",
        "RedriveStatus",
        "RedriveStatusReason",
        "StateMachineAliasArn",
        "StateMachineArn",
        "StateMachineVersionArn",
        "Status",
        "StopDate",
        "TraceHeader",
    ];
    let started = &["ExecutionArn", "StartDate"];
    let payload = match pattern {
        Pattern::Response => return at_most([], &[started, &SDK_METADATA]),
        Pattern::Sync => STRING,
        Pattern::SyncParsed | Pattern::Token => Shape::Unknown,
    };
    let payloads = [("Input", payload.clone()), ("Output", payload)];
    at_most(payloads, &[started, &SDK_METADATA, DESCRIPTION])
}

/// The context object. The caller of an execution can add sections to it, but cannot change these.
pub fn context<'m>(input: Shape<'m>, has_token: bool, item: Option<Shape<'m>>) -> Shape<'m> {
    let execution = [
        ("Id", STRING),
        ("Input", input),
        ("Name", STRING),
        ("RedriveCount", NUMBER),
        ("RedriveTime", STRING),
        ("RoleArn", STRING),
        ("StartTime", STRING),
    ];
    let state = [
        ("EnteredTime", STRING),
        ("Name", STRING),
        ("RetryCount", NUMBER),
    ];
    let item = item.map(|value| {
        let members = [
            ("Index", NUMBER),
            ("Key", STRING),
            ("Source", STRING),
            ("Value", value),
        ];
        ("Item", at_most(members, &[]))
    });
    let sections = [
        ("Execution", at_most(execution, &[])),
        ("Map", at_most(item, &[])),
        ("State", at_most(state, &[])),
        (
            "StateMachine",
            at_most([("Id", STRING), ("Name", STRING)], &[]),
        ),
        ("Task", at_most(has_token.then_some(("Token", STRING)), &[])),
    ];
    let sections = sections.map(|(name, shape)| Member::optional(name, shape));
    Shape::object(sections.into(), Some(Shape::Unknown))
}

/// An object with no other members than these, of which `opaque` have unknown values.
fn at_most<'m>(
    members: impl IntoIterator<Item = (&'m str, Shape<'m>)>,
    opaque: &[&[&'m str]],
) -> Shape<'m> {
    let opaque = opaque
        .concat()
        .into_iter()
        .map(|name| (name, Shape::Unknown));
    let members = members.into_iter().chain(opaque);
    Shape::object(
        members
            .map(|(name, shape)| Member::optional(name, shape))
            .collect(),
        None,
    )
}
