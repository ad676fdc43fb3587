//! The names in `Retry` and `Catch`, against the errors that the calls under them can raise.

use std::collections::HashSet;

use asl_aws_models::{Call, Service};

use super::Findings;
use crate::aws::BuiltIn;
use crate::diagnostic::{Code, Diagnostic, Report, suggest};
use crate::ir::{ExprKind, Kind, Machine, Model, State, StateId, Task};
use crate::source::Source;

/// Stands for the error of each HTTP status.
const GATEWAY_STATUS: &str = "ApiGateway.500";

/// What can fail in a state.
#[derive(Default)]
struct Sources<'m> {
    calls: Vec<(Call, Model)>,
    /// What else it raises: whole names, and prefixes that end in a dot.
    names: HashSet<&'m str>,
    has_models: bool,
    /// Whether a handler or a Fail state can give an error any name.
    has_others: bool,
    /// Whether a callback can. It is not expected to pass for the service that sent its token.
    has_callbacks: bool,
}

pub(super) fn check(machine: &Machine, source: &Source, report: &mut Report) {
    for (index, state) in machine.states.iter().enumerate() {
        if state.listed_errors().next().is_none() {
            continue;
        }
        let mut sources = Sources::default();
        for id in machine.states_within(StateId(index)) {
            sources.add(&machine[id]);
        }
        for (span, name) in state.listed_errors() {
            if !sources.has_models || sources.can_raise(name) {
                continue;
            }
            let imitated = sources.imitated_by(name);
            let model = match imitated {
                // An error that was meant to be handled would not be.
                Some((_, model)) if !sources.has_others => model,
                None if sources.has_others || sources.has_callbacks => continue,
                _ => Model::Checked,
            };
            let message = format!("`{}` cannot fail with `{name}`", state.name);
            let mut findings = Findings {
                report,
                source,
                model,
            };
            findings.add(Code::ImpossibleError, span, message, |it| {
                explain(it, name, imitated.map(|it| it.0), &sources)
            });
        }
    }
}

impl<'m> Sources<'m> {
    fn add(&mut self, state: &'m State) {
        match &state.kind {
            Kind::Task(task) => self.add_task(task),
            Kind::Fail {
                error: Some(error), ..
            } => match &error.kind {
                ExprKind::String(name) => _ = self.names.insert(name),
                _ => self.has_others = true,
            },
            _ => {}
        }
    }

    fn add_task(&mut self, task: &Task) {
        self.has_callbacks |= task.has_token;
        let modelled = (task.model != Model::Ignored).then(|| BuiltIn::of(&task.resource).ok());
        let extra: &[&str] = match modelled.flatten() {
            Some(BuiltIn::Http) => &["Events."],
            Some(BuiltIn::ApiGateway) => &[GATEWAY_STATUS, "ApiGateway.SdkClientException"],
            Some(BuiltIn::Api(call) | BuiltIn::Function(call)) => {
                if !self.calls.contains(&(call, task.model)) {
                    self.calls.push((call, task.model));
                }
                match call.optimized.map(|it| it.name) {
                    Some("bedrock") => &["S3."],
                    Some("ecs") => &["AmazonECS.Unknown"],
                    Some("events") => &["EventBridge.FailedEntry"],
                    Some("lambda") => {
                        // A function fails with names of its own too, as a handler does.
                        self.has_others = true;
                        &["Lambda.Unknown", "Lambda.ClientExecutionTimeoutException"]
                    }
                    _ => &[],
                }
            }
            None => return self.has_others = true,
        };
        self.has_models = true;
        self.names.extend(extra);
    }

    fn can_raise(&self, name: &str) -> bool {
        let prefix = name.split_inclusive('.').next().unwrap_or(name);
        let raises = |call: Call| {
            prefix.strip_suffix('.') == Some(call.error_prefix())
                && errors_of(call).any(|it| it == name)
        };
        let status = name
            .strip_prefix("ApiGateway.")
            .and_then(|it| it.parse().ok());
        matches!(prefix, "States." | "Rust.")
            || (matches!(status, Some(100..=599_u16)) && self.names.contains(GATEWAY_STATUS))
            || self.names.contains(name)
            || self.names.contains(prefix)
            || self.calls.iter().any(|&(call, _)| raises(call))
    }

    /// The call that `name` seems to be meant for: by its prefix, or as an error without one.
    fn imitated_by(&self, name: &str) -> Option<(Call, Model)> {
        self.calls.iter().copied().find(|&(call, _)| {
            let prefixes = [call.error_prefix(), call.operation.service().error_prefix()];
            match name.split_once('.') {
                Some((prefix, _)) => suggest(prefix, prefixes)
                    .is_some_and(|it| it.len() > 3 || it.eq_ignore_ascii_case(prefix)),
                None => !self.has_callbacks && !self.has_others && meant(call, name).is_some(),
            }
        })
    }
}

/// The operation's own errors first. A service may also send those that it lists for others.
fn errors_of(call: Call) -> impl Iterator<Item = String> {
    // Finding those reads every shape, so it waits until they are needed.
    let of_service = std::iter::once(call.operation.service()).flat_map(Service::errors);
    let modelled = call.operation.errors().chain(of_service);
    [call.other_error(), call.client_error()]
        .into_iter()
        .chain(modelled.map(move |it| call.error_name(it)))
}

/// The error of `call` that `name` is most likely a misspelling of.
fn meant(call: Call, name: &str) -> Option<String> {
    // The common parts would make any two names look alike.
    fn stem(name: &str) -> &str {
        let name = name.split_once('.').map_or(name, |it| it.1);
        name.strip_suffix("Exception").unwrap_or(name)
    }
    let errors: Vec<_> = errors_of(call).collect();
    let found = suggest(stem(name), errors.iter().map(|it| stem(it)))?;
    errors.iter().find(|it| stem(it) == found).cloned()
}

fn explain<'d>(
    diagnostic: &'d mut Diagnostic,
    name: &str,
    imitated: Option<Call>,
    sources: &Sources<'_>,
) -> &'d mut Diagnostic {
    match (imitated, &sources.calls[..]) {
        (Some(call), _) => match meant(call, name) {
            Some(meant) => diagnostic.did_you_mean(Some(meant)),
            None => diagnostic.help(format!(
                "an error that the service's model does not list is named `{}`",
                call.other_error()
            )),
        },
        (None, [(call, _)]) => {
            diagnostic.help(format!("its errors start with `{}.`", call.error_prefix()))
        }
        (None, _) => diagnostic,
    }
}
