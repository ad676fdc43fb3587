//! A Task's parameters, against what its call takes.

use super::wanted::{Parameter, Type, Wanted};
use super::written::{Value, Written};
use super::{Findings, MAX_LISTED, http, offer};
use crate::aws::BuiltIn;
use crate::diagnostic::{Code, suggest};
use crate::ir::{Expr, Span, placeholders};

/// Without `parameters` the call gets the state's input, of which nothing is known here.
pub(super) fn check(built_in: BuiltIn, parameters: Option<&Expr>, findings: &mut Findings) {
    let (name, wanted) = match built_in {
        BuiltIn::Function(_) => return,
        BuiltIn::Http => ("http:invoke".to_owned(), Parameter::fixed(http::HTTP)),
        BuiltIn::ApiGateway => (
            "apigateway:invoke".to_owned(),
            Parameter::fixed(http::API_GATEWAY),
        ),
        BuiltIn::Api(call) => {
            let (input, action) = (call.operation.input(), call.operation.action());
            let modelled = input.map(|it| Parameter::modelled(call.family(), it));
            let mut wanted = modelled.unwrap_or_default();
            if call.optimized.is_some() && action == "invokeModel" {
                wanted.extend(Parameter::fixed(http::INVOKE_MODEL));
            }
            (action, wanted)
        }
    };
    let Some(written) = parameters.map(Written::of) else {
        return;
    };
    findings.against(&name, &written, &Wanted::Object(wanted));
    if built_in == BuiltIn::Http {
        findings.connection(&written);
    }
}

impl Findings<'_, '_> {
    /// `name` is that of the member which holds `written`, or else of the call.
    fn value(&mut self, name: &str, written: &Written<'_>, of: Type) {
        match &written.value {
            Value::Unknown | Value::Null => {}
            Value::Either(arms) => arms.iter().for_each(|arm| self.value(name, arm, of)),
            value => self.against(name, written, &of.read(value)),
        }
    }

    fn against(&mut self, name: &str, written: &Written<'_>, wanted: &Wanted) {
        match (&written.value, wanted) {
            (Value::Either(arms), _) => arms.iter().for_each(|it| self.against(name, it, wanted)),
            (Value::Number(_) | Value::Bool, Wanted::Text | Wanted::Name(_))
                if self.is_substituted(written.span) => {}
            (value, _) if !wanted.takes(value) => self.mismatch(name, written, wanted),
            (Value::String(Some(text)), Wanted::Name(values)) => {
                self.keyword(name, written.span, text, values);
            }
            (Value::String(Some(text)), Wanted::OneOf(values)) if !values.contains(text) => {
                let message = format!("`{text}` is no value of `{name}`");
                let values: Vec<_> = values.iter().map(|&it| it.to_owned()).collect();
                self.add(Code::MismatchedParameter, written.span, message, |it| {
                    offer(it, text, &values)
                });
            }
            (Value::Array(items), Wanted::Array(of)) => {
                let name = format!("{name}[*]");
                for item in items {
                    self.value(&name, item, *of);
                }
            }
            (Value::Object { members, .. }, Wanted::Map(of)) => {
                for (key, value) in members {
                    self.value(key, value, *of);
                }
            }
            (Value::Object { members, is_open }, Wanted::Object(parameters)) => {
                let meant = self.members(name, members, parameters);
                if !is_open {
                    self.missing(name, written.span, members, parameters, &meant);
                }
            }
            _ => {}
        }
    }

    /// Gives the parameters that misspelt members seem to stand for.
    fn members<'p>(
        &mut self,
        owner: &str,
        members: &[(&str, Written<'_>)],
        parameters: &'p [Parameter],
    ) -> Vec<&'p str> {
        let names = || parameters.iter().map(|it| it.name.as_str());
        let mut meant = Vec::new();
        for (key, value) in members {
            if let Some(parameter) = parameters.iter().find(|it| it.is_named(key)) {
                self.value(key, value, parameter.of);
                continue;
            }
            if !self.report.is_full() {
                meant.extend(suggest(key, names()));
            }
            let span = self.source.key_before(value.span, key);
            let message = format!("`{owner}` has no parameter `{key}`");
            self.add(Code::UnknownParameter, span, message, |it| {
                offer(it, key, &names().map(str::to_owned).collect::<Vec<_>>())
            });
        }
        meant
    }

    fn missing(
        &mut self,
        owner: &str,
        span: Span,
        members: &[(&str, Written<'_>)],
        parameters: &[Parameter],
        meant: &[&str],
    ) {
        // A null stands for a member that is absent.
        let is_given = |parameter: &Parameter| {
            let mut given = members
                .iter()
                .filter(|it| !matches!(it.1.value, Value::Null));
            meant.contains(&&*parameter.name) || given.any(|(key, _)| parameter.is_named(key))
        };
        let missing = parameters
            .iter()
            .filter(|it| it.is_required && !is_given(it));
        let missing: Vec<_> = missing.map(|it| it.name.as_str()).collect();
        if !missing.is_empty() {
            let message = format!("`{owner}` needs `{}`", missing.join("` and `"));
            self.add(Code::MissingParameter, span, message, |it| it);
        }
    }

    /// An unquoted placeholder in YAML is still meant as a string if its value looks like a number.
    fn is_substituted(&self, span: Span) -> bool {
        let (_, text) = self.source.excerpt(span.start, span.end);
        placeholders(text).next().is_some()
    }

    fn mismatch(&mut self, name: &str, written: &Written<'_>, wanted: &Wanted) {
        let (needs, gets) = (wanted.describe(), written.value.describe());
        let message = format!("`{name}` takes {needs}, but gets {gets}");
        self.add(
            Code::MismatchedParameter,
            written.span,
            message,
            |it| match (wanted, &written.value) {
                (Wanted::Text | Wanted::Name(_), Value::Number(_) | Value::Bool) => {
                    it.help("put it in quotes")
                }
                (Wanted::Array(_), _) => it.help("put it in brackets"),
                (Wanted::Object(parameters), _) if (1..=MAX_LISTED).contains(&parameters.len()) => {
                    let names: Vec<_> = parameters.iter().map(|it| it.name.as_str()).collect();
                    it.help(format!("its members are `{}`", names.join("`, `")))
                }
                _ => it,
            },
        );
    }

    /// Services gain values, and some ignore their case, so this is only ever a warning.
    fn keyword(&mut self, name: &str, span: Span, text: &str, values: &[&str]) {
        if values.is_empty() || values.iter().any(|it| it.eq_ignore_ascii_case(text)) {
            return;
        }
        let message = format!("`{text}` is no known value of `{name}`");
        self.report
            .add_with(Code::UnlistedValue, span, message, |it| {
                let values: Vec<_> = values.iter().map(|&it| it.to_owned()).collect();
                offer(it, text, &values)
            });
    }

    fn connection(&mut self, written: &Written<'_>) {
        let [current, older] = http::CONNECTION_FIELDS;
        if let Value::Object {
            members,
            is_open: false,
        } = &written.value
            && !(members.iter()).any(|(key, _)| suggest(key, [current, older]).is_some())
        {
            let message = format!("`http:invoke` needs `{current}`, with a `ConnectionArn`");
            self.add(Code::MissingParameter, written.span, message, |it| it);
        }
    }
}
