//! A `Resource` that names no call, or one that cannot be built in.

use asl_aws_models::{Call, Operation, Optimized, Service, Unknown};

use super::{Findings, offer};
use crate::aws::{BuiltIn, Unidentified, canonical_name};
use crate::diagnostic::{Code, Diagnostic, Level};
use crate::ir::{Integration, Model, Resource, Target};
use crate::options::Options;

const TAKE_BACK: &str = "if it is newer or older than the models, serve it with a `fn` line";

/// Gives what becomes of the Task, for which `findings.model` is wanted.
pub(super) fn check(
    resource: &Resource,
    identified: Result<BuiltIn, Unidentified>,
    options: &Options,
    findings: &mut Findings,
) -> Model {
    let obstacle = match (identified, &resource.target) {
        (Err(Unidentified::Unknown(unknown)), Target::Integration(integration)) => {
            report_unknown(resource, integration, unknown, findings);
            // Beside an error it stays out of the trait, so that no method is missed too.
            let level = findings
                .report
                .level_for(findings.model, Code::UnknownIntegration);
            return match level {
                Level::Deny => findings.model,
                Level::Allow | Level::Warn => Model::Ignored,
            };
        }
        (Ok(built_in), _) => built_in.obstacle(resource),
        (Err(_), _) => Some("its parameters are not those of its service's API"),
    };
    let Some(obstacle) = obstacle.filter(|_| findings.model == Model::BuiltIn) else {
        return findings.model;
    };
    let message = format!("this Task cannot be built in, since {obstacle}");
    (findings.report).add_with(Code::NotBuiltIn, resource.span, message, |it| {
        it.help("it stays a handler; a `fn` line for it says that this is intended")
    });
    if options.checks_integrations {
        Model::Checked
    } else {
        Model::Ignored
    }
}

fn report_unknown(
    resource: &Resource,
    integration: &Integration,
    unknown: Unknown,
    findings: &mut Findings,
) {
    let Integration {
        is_sdk,
        service,
        action,
    } = integration;
    let message = match (unknown, is_sdk) {
        (Unknown::Service, true) => format!("no service is named `{service}`"),
        (Unknown::Service, false) => format!("no optimized integration is named `{service}`"),
        (Unknown::Action, true) => format!("`{service}` has no action `{action}`"),
        (Unknown::Action, false) => {
            format!("the optimized integration `{service}` has no action `{action}`")
        }
    };
    findings.add(Code::UnknownIntegration, resource.span, message, |it| {
        explain(it, integration, unknown)
    });
}

fn explain<'d>(
    diagnostic: &'d mut Diagnostic,
    integration: &Integration,
    unknown: Unknown,
) -> &'d mut Diagnostic {
    let Integration {
        is_sdk,
        service,
        action,
    } = integration;
    // The command line has other names for some services, as do the optimized integrations.
    let known = Service::named(canonical_name(service)).or_else(|| Service::in_botocore(service));
    let in_sdk = known.filter(|it| Call::sdk(it.name(), action).is_ok());
    if let Some(meant) = in_sdk {
        return diagnostic.did_you_mean(Some(format!("aws-sdk:{}:{action}", meant.name())));
    }
    let (name, candidates): (_, Vec<String>) = match (unknown, is_sdk) {
        (Unknown::Service, true) => match known {
            Some(meant) => return diagnostic.did_you_mean(Some(meant.name())),
            None => (
                service,
                Service::all().iter().map(|it| it.name().into()).collect(),
            ),
        },
        (Unknown::Service, false) => {
            let names = Optimized::ALL.iter().map(|it| &it.name);
            (
                service,
                names
                    .chain(Optimized::OTHERS)
                    .map(|&it| it.into())
                    .collect(),
            )
        }
        (Unknown::Action, true) => {
            let operations = known.into_iter().flat_map(Service::operations);
            (action, operations.map(Operation::action).collect())
        }
        (Unknown::Action, false) => {
            let actions = Optimized::named(service).map_or(&["invoke"][..], |it| it.actions);
            (action, actions.iter().map(|&it| it.into()).collect())
        }
    };
    if offer(diagnostic, name, &candidates).label.is_none() {
        diagnostic.help(TAKE_BACK);
    }
    diagnostic
}
