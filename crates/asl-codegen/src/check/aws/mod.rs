//! Decides which Tasks are built in, and checks service integrations against the services' models.

mod errors;
mod http;
mod parameters;
mod resource;
mod wanted;
mod written;

use crate::aws::{BuiltIn, Unidentified, canonical_name, runs_function};
use crate::diagnostic::{Code, Diagnostic, Report, suggest};
use crate::emit::methods::Methods;
use crate::interface::Interface;
use crate::ir::{
    Envelope, Expr, ExprKind, Kind, Machine, Model, Resource, Span, State, StateId, Target,
};
use crate::options::Options;
use crate::source::Source;

/// The most names that a message lists.
const MAX_LISTED: usize = 12;

/// Sets the `model` of each Task, but for those that `interface` has a declaration for.
/// Unless the machine has errors already, it then checks the Tasks that have one.
pub(super) fn check(
    machine: &mut Machine,
    source: &Source,
    options: &Options,
    interface: Option<&Interface>,
    report: &mut Report,
) {
    if options.aws.is_empty() && !options.checks_integrations {
        return;
    }
    if !options.aws.is_empty() {
        machine.states.iter_mut().for_each(note_invocation_type);
    }
    let declared = interface.map(|it| Methods::guess(Some(machine), it).declared());
    let declared = declared.unwrap_or_default();
    let is_whole = !report.has_errors();
    for index in (0..machine.states.len()).filter(|&it| !declared.contains(&StateId(it))) {
        let state = &machine.states[index];
        let Kind::Task(task) = &state.kind else {
            continue;
        };
        let identified = BuiltIn::of(&task.resource);
        let wanted = match identified {
            Err(Unidentified::NoService) => continue,
            _ if is_listed(&task.resource, identified, &options.aws) => Model::BuiltIn,
            _ if options.checks_integrations => Model::Checked,
            _ => continue,
        };
        let mut findings = Findings {
            report,
            source,
            model: wanted,
        };
        let model = resource::check(&task.resource, identified, options, &mut findings);
        if let Ok(built_in) = identified
            && model != Model::Ignored
            && is_whole
        {
            findings.model = model;
            parameters::check(built_in, state.parameters.as_ref(), &mut findings);
        }
        if model == Model::BuiltIn {
            make_function_name_a_setting(machine, index);
        }
        if let Kind::Task(task) = &mut machine.states[index].kind {
            task.model = model;
            task.has_invocation_type &= model != Model::BuiltIn;
        }
    }
    if is_whole {
        errors::check(machine, source, report);
    }
}

/// Modules without the setting go on ignoring it, as programs written for the first release expect.
fn note_invocation_type(state: &mut State) {
    let (Kind::Task(task), Some(parameters)) = (&mut state.kind, &state.parameters) else {
        return;
    };
    let ExprKind::Object(members) = &parameters.kind else {
        return;
    };
    let is_default =
        |it: &Expr| matches!(&it.kind, ExprKind::String(it) if it == "RequestResponse");
    task.has_invocation_type = task.envelope == Envelope::Lambda
        && !task.has_token
        && (members.iter()).any(|(key, it)| key == "InvocationType" && !is_default(it));
}

/// Whether the setting `aws` asks for the Task to be built in.
fn is_listed(
    resource: &Resource,
    identified: Result<BuiltIn, Unidentified>,
    services: &[String],
) -> bool {
    let listed = || services.iter().map(|it| canonical_name(it));
    let has = |name| listed().any(|it| it == name);
    match &resource.target {
        _ if runs_function(resource) => has("lambda"),
        Target::Integration(it) => {
            // A misspelt service is listed if the one that was meant is.
            let is_misspelt = || {
                identified == Err(Unidentified::Unknown(asl_aws_models::Unknown::Service))
                    && suggest(&it.service, listed()).is_some()
            };
            has("all") || has(canonical_name(&it.service)) || is_misspelt()
        }
        _ => false,
    }
}

/// A placeholder there only names a method, unless the function is really called.
fn make_function_name_a_setting(machine: &mut Machine, state: usize) {
    let mut parameters = machine.states[state].parameters.take();
    if let Some(Expr {
        kind: ExprKind::Object(members),
        ..
    }) = &mut parameters
        && let Some((_, name)) = members.iter_mut().find(|(key, _)| key == "FunctionName")
        && let ExprKind::String(text) = &name.kind
        && let Some(pieces) = machine.settings_in(text)
    {
        name.kind = ExprKind::Text(pieces);
    }
    machine.states[state].parameters = parameters;
}

/// Reports the mistakes of one Task.
struct Findings<'a, 'r> {
    report: &'a mut Report<'r>,
    source: &'a Source,
    model: Model,
}

impl Findings<'_, '_> {
    /// What is an error in a built-in Task is a warning in one that a handler serves.
    fn add(
        &mut self,
        code: Code,
        span: Span,
        message: String,
        decorate: impl FnOnce(&mut Diagnostic) -> &mut Diagnostic,
    ) {
        let level = self.report.level_for(self.model, code);
        self.report.add_at(level, code, span, message, decorate);
    }
}

/// Suggests one of `candidates` for `name`, or else lists them if they are few.
fn offer<'d>(
    diagnostic: &'d mut Diagnostic,
    name: &str,
    candidates: &[String],
) -> &'d mut Diagnostic {
    match suggest(name, candidates.iter().map(String::as_str)) {
        None if (1..=MAX_LISTED).contains(&candidates.len()) => {
            diagnostic.label(format!("expected `{}`", candidates.join("`, `")))
        }
        meant => diagnostic.did_you_mean(meant),
    }
}
