//! The Task state.

use super::fields::{Field, Fields};
use super::jsonata::is_delimited;
use super::literal::MAX_SECONDS;
use super::{Checker, dialect, resource};
use crate::diagnostic::Code;
use crate::ir::{
    Envelope, Expr, ExprKind, Integration, Language, Model, Pattern, Resource, StateId, Target,
    Task,
};
use crate::tree::Text;

pub(super) const FIELDS: &[&str] = &[
    "Resource",
    "Arguments",
    "TimeoutSeconds",
    "TimeoutSecondsPath",
    "HeartbeatSeconds",
    "HeartbeatSecondsPath",
    "Credentials",
];

impl Checker<'_, '_> {
    pub(super) fn task(&mut self, id: StateId, fields: &Fields) -> Option<Task> {
        let timeout_seconds = self.integer_or_path(fields, "TimeoutSeconds", 1..=MAX_SECONDS);
        let heartbeat_seconds = self.integer_or_path(fields, "HeartbeatSeconds", 1..=MAX_SECONDS);
        if let (Some(timeout), Some(heartbeat)) = (&timeout_seconds, &heartbeat_seconds) {
            self.heartbeat_within_timeout(heartbeat, timeout);
        }
        let credentials = fields
            .get("Credentials")
            .and_then(|it| self.credentials(it));

        let field = self.required(fields, "Resource")?;
        let text = self.resource(field)?;
        let resource = resource::parse(text.value.clone(), self.input.as_written(text), text.span);
        self.resource_deploys(&resource, fields);
        let (mut callee, envelope) =
            resource::callee(&resource, |name| self.written_parameter(fields, name));
        if let Some(template) = self.input.source.embedded() {
            resource::name_after_resource(&mut callee, template);
        }
        if envelope == Envelope::Lambda {
            self.keep_function_name_as_text(id, fields);
        }
        let parameters = self.machine.states[id.0].parameters.as_ref();
        let has_token = match resource.pattern {
            Pattern::Response => false,
            Pattern::Sync | Pattern::SyncParsed => parameters.is_some_and(may_read_token),
            Pattern::Token => true,
        };
        Some(Task {
            resource,
            callee,
            envelope,
            has_token,
            timeout_seconds,
            heartbeat_seconds,
            credentials,
            model: Model::Ignored,
            has_invocation_type: false,
        })
    }

    pub(super) fn resource<'t>(&mut self, field: Field<'t>) -> Option<&'t Text> {
        let text = self.text(field)?;
        if text.value.trim().is_empty() {
            return self.invalid(field, "cannot be empty");
        }
        if is_delimited(&text.value) {
            return self.invalid(field, "cannot be an expression");
        }
        Some(text)
    }

    /// Warns of a call that AWS would refuse.
    fn resource_deploys(&mut self, resource: &Resource, fields: &Fields) {
        match (&resource.target, fields.get("Credentials")) {
            (Target::Activity(_), Some(field)) => {
                self.refused_by_aws(field.key, "`Credentials` on an activity", "remove it");
            }
            (Target::Integration(integration), _) => {
                if dialect::lacks_pattern(integration, resource.pattern) {
                    let Integration {
                        service, action, ..
                    } = integration;
                    let what = format!("`{}` on `{service}:{action}`", resource.pattern.suffix());
                    self.refused_by_aws(
                        resource.span,
                        &what,
                        "this integration has no such pattern",
                    );
                }
                let name = match self.language {
                    Language::JsonPath => "Parameters",
                    Language::Jsonata => "Arguments",
                };
                if fields.get(name).is_none() {
                    let what = format!("a service integration without `{name}`");
                    self.refused_by_aws(
                        resource.span,
                        &what,
                        "add the call's parameters, or `{}` if it has none",
                    );
                }
            }
            _ => {}
        }
    }

    fn heartbeat_within_timeout(&mut self, heartbeat: &Expr, timeout: &Expr) {
        if let (ExprKind::Number(beat), ExprKind::Number(limit)) = (&heartbeat.kind, &timeout.kind)
            && beat.as_u64() >= limit.as_u64()
        {
            if self.follows_aws() {
                let message = "`HeartbeatSeconds` is not less than `TimeoutSeconds`";
                return self.nonstandard(heartbeat.span, message, "the timeout comes first");
            }
            let message = "`HeartbeatSeconds` must be less than `TimeoutSeconds`";
            self.report
                .add_with(Code::InvalidValue, heartbeat.span, message, |it| {
                    it.secondary(timeout.span, "the timeout")
                });
        }
    }

    fn credentials(&mut self, field: Field) -> Option<Expr> {
        let credentials = self.object_template(field)?;
        if let ExprKind::Object(members) = &credentials.kind
            && !members.iter().any(|(key, _)| key == "RoleArn")
        {
            self.report.add(
                Code::MissingRoleArn,
                field.key,
                "on AWS, `Credentials` needs `RoleArn`",
            );
        }
        Some(credentials)
    }

    /// A parameter before substitution, if it is a constant string.
    fn written_parameter(&self, fields: &Fields, name: &str) -> Option<String> {
        let text = parameter_text(fields, name)?;
        let is_computed = self.language == Language::Jsonata && is_delimited(&text.value);
        (!is_computed).then(|| self.input.as_written(text))
    }

    /// A placeholder in `FunctionName` only names the method, so it must not become a setting.
    fn keep_function_name_as_text(&mut self, id: StateId, fields: &Fields) {
        if let Some(Expr {
            kind: ExprKind::Object(members),
            ..
        }) = &mut self.machine.states[id.0].parameters
            && let Some((_, value)) = members.iter_mut().find(|(key, _)| key == "FunctionName")
            && let Some(text) = parameter_text(fields, "FunctionName")
        {
            value.kind = ExprKind::String(text.value.clone());
        }
    }
}

/// Whether a `.sync` Task's parameters seem to pass its token on, judged by their text. A false
/// positive only makes a token that nothing answers, and hides the result's shape from the lints.
fn may_read_token(template: &Expr) -> bool {
    match &template.kind {
        ExprKind::Array(items) => items.iter().any(may_read_token),
        ExprKind::Object(members) => members.iter().any(|(_, value)| may_read_token(value)),
        _ => ["$$", "$states.context"].iter().any(|context| {
            let rest = template.source().split_once(context).unwrap_or_default().1;
            rest.contains("Task") && rest.contains("Token")
        }),
    }
}

fn parameter_text<'t>(fields: &Fields<'t>, name: &str) -> Option<&'t Text> {
    let parameters = fields.get("Parameters").or(fields.get("Arguments"))?;
    parameters.node.get(name)?.as_text()
}
