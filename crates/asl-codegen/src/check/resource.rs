//! Parses a Task's `Resource`, and decides what the Task calls.

use std::collections::{HashMap, HashSet};

use super::literal::is_placeholder;
use crate::ir::{
    CalleeId, Envelope, Integration, Kind, Machine, Name, Pattern, Piece, Resource, Span, Target,
    split_outside_placeholders,
};
use crate::source::Embedded;

pub(super) fn parse(text: String, written: String, span: Span) -> Resource {
    let (arn, pattern) = split_pattern(&text);
    Resource {
        target: target(arn),
        pattern,
        text,
        written,
        span,
    }
}

/// `parameter` gives one of the Task's parameters as written, if that is a constant string.
pub(super) fn callee(
    resource: &Resource,
    parameter: impl Fn(&str) -> Option<String>,
) -> (CalleeId, Envelope) {
    let (named, envelope) = match &resource.target {
        Target::Integration(it) if !it.is_sdk => match (&*it.service, &*it.action) {
            ("lambda", "invoke") => match parameter("FunctionName") {
                Some(it) => (
                    Some(CalleeId::Function(name("function", &it))),
                    Envelope::Lambda,
                ),
                None => (None, Envelope::None),
            },
            ("states", "startExecution") => (
                parameter("StateMachineArn").map(|it| CalleeId::Machine(name("stateMachine", &it))),
                Envelope::Execution,
            ),
            _ => (None, Envelope::None),
        },
        _ => (None, Envelope::None),
    };
    let (written, _) = split_pattern(&resource.written);
    let callee = named.unwrap_or_else(|| match target(written) {
        Target::Function(name) => CalleeId::Function(name),
        Target::Activity(name) => CalleeId::Activity(name),
        Target::Integration(Integration {
            service, action, ..
        }) => CalleeId::Action { service, action },
        // The same placeholder may be a `FunctionName` elsewhere.
        Target::Other if is_placeholder(written) => CalleeId::Function(name("function", written)),
        Target::Other => CalleeId::Other(written.to_owned()),
    });
    (callee, envelope)
}

/// Forgets the location of each callee whose name is in only one, so that a function that is called
/// both by its ARN and by its name gets one method.
pub(super) fn drop_needless_locations(machine: &mut Machine) {
    let mut located = Vec::new();
    let mut locations: HashMap<_, HashSet<String>> = HashMap::new();
    for state in &mut machine.states {
        let Kind::Task(task) = &mut state.kind else {
            continue;
        };
        if let Some(location) = name_of(&mut task.callee).and_then(|it| it.location.take()) {
            let key = (task.callee.clone(), task.sends_token());
            (locations.entry(key.clone()).or_default()).insert(location.clone());
            located.push((&mut task.callee, key, location));
        }
    }
    for (callee, key, location) in located {
        if let Some(name) = name_of(callee).filter(|_| locations[&key].len() > 1) {
            name.location = Some(location);
        }
    }
}

/// Names a callee after the resource of a deployment template, however the Task refers to that:
/// `Ref: Charge`, `Fn::GetAtt: Charge.Arn` and `shop-dev-Charge` are one function.
pub(super) fn name_after_resource(callee: &mut CalleeId, template: &Embedded) {
    const ATTRIBUTES: [&str; 5] = [
        ".Arn}",
        ".Alias}",
        ".AliasArn}",
        ".FunctionArn}",
        ".Version}",
    ];
    let is_function = matches!(callee, CalleeId::Function(_));
    let Some(Name { name, .. }) = name_of(callee) else {
        return;
    };
    let mut prefixes = template.function_prefixes.iter().filter(|_| is_function);
    if let Some(key) = prefixes.find_map(|it| name.strip_prefix(it)) {
        *name = if key.contains("${") {
            key.to_owned()
        } else {
            format!("${{{key}}}")
        };
    } else if let Some(resource) = ATTRIBUTES.iter().find_map(|it| name.strip_suffix(it))
        && is_placeholder(name)
    {
        *name = format!("{resource}}}");
    }
}

fn name_of(callee: &mut CalleeId) -> Option<&mut Name> {
    match callee {
        CalleeId::Function(name) | CalleeId::Activity(name) | CalleeId::Machine(name) => Some(name),
        CalleeId::Action { .. } | CalleeId::Other(_) => None,
    }
}

fn split_pattern(resource: &str) -> (&str, Pattern) {
    let strip = |pattern: Pattern| Some((resource.strip_suffix(pattern.suffix())?, pattern));
    let found = Pattern::ALL.into_iter().find_map(strip);
    found.unwrap_or((resource, Pattern::Response))
}

fn target(arn: &str) -> Target {
    let segments = split_outside_placeholders(arn, &[':']);
    let (is_sdk, service, action) = match &segments[..] {
        ["arn", _, "lambda", _, _, "function", _, ..] => {
            return Target::Function(name("function", arn));
        }
        ["arn", _, "states", _, _, "activity", _] => {
            return Target::Activity(name("activity", arn));
        }
        ["arn", _, "states", _, _, "aws-sdk", service, action @ ..] if !action.is_empty() => {
            (true, service, action)
        }
        ["arn", _, "states", _, _, service, action @ ..] if !action.is_empty() => {
            (false, service, action)
        }
        _ => return Target::Other,
    };
    Target::Integration(Integration {
        is_sdk,
        service: (*service).to_owned(),
        action: action.join(":"),
    })
}

/// Reads an ARN, whole or partial, in which the name follows `marker`; or a bare name. Either may
/// end in a version or an alias.
fn name(marker: &str, text: &str) -> Name {
    let (name, location) = match split_outside_placeholders(text, &[':'])[..] {
        [.., region, account, found, name] | [.., region, account, found, name, _]
            if found == marker =>
        {
            let location = format!("{region}:{account}");
            let is_written_out =
                !region.is_empty() && !account.is_empty() && !location.contains("${");
            (name, is_written_out.then_some(location))
        }
        [_, found, name] | [_, found, name, _] if found == marker => (name, None),
        [name, _] => (name, None),
        _ => (text, None),
    };
    let name = match &Piece::split(name)[..] {
        [setting @ Piece::Setting(_)] => setting.to_string(),
        _ => name.to_owned(),
    };
    Name { name, location }
}
