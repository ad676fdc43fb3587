//! Fields that hold any JSON, with paths, calls or expressions inside it.

use std::collections::HashMap;

use super::Checker;
use super::fields::Field;
use super::jsonata::{ExtraMember, is_delimited};
use super::syntax::{Parser, PathKind, function_name};
use crate::diagnostic::Code;
use crate::ir::{Expr, ExprKind, Language, Span};
use crate::tree::{Member, Text, Value};

/// How deep arrays and objects may nest in one field.
const MAX_DEPTH: usize = 128;

/// What is evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Nothing,
    /// The values of keys that end in `.$`.
    Paths,
    /// Strings within `{% %}`.
    Expressions(ExtraMember),
}

impl Checker<'_, '_> {
    /// A payload template or, in a JSONata state, any JSON with expressions.
    pub(super) fn template(&mut self, field: Field, extra: ExtraMember) -> Expr {
        let mode = match self.language {
            Language::JsonPath => Mode::Paths,
            Language::Jsonata => Mode::Expressions(extra),
        };
        self.value(field, mode, 0)
    }

    /// A template that must give an object.
    pub(super) fn object_template(&mut self, field: Field) -> Option<Expr> {
        self.computable(field, |checker, field| {
            checker.members(field, &format!("`{}`", field.name))?;
            Some(checker.template(field, ExtraMember::None).kind)
        })
    }

    /// A string with settings, or an expression.
    pub(super) fn string_template(&mut self, field: Field) -> Option<ExprKind> {
        let text = self.text(field)?;
        match self.language {
            Language::JsonPath => self.leaf(text, Mode::Nothing),
            Language::Jsonata => self.leaf(text, Mode::Expressions(ExtraMember::None)),
        }
    }

    /// JSON that is taken as it is, but for its settings.
    pub(super) fn constant(&mut self, field: Field) -> Expr {
        self.value(field, Mode::Nothing, 0)
    }

    fn value(&mut self, field: Field, mode: Mode, depth: usize) -> Expr {
        let span = field.node.span;
        let kind = match &field.node.value {
            Value::Null => ExprKind::Null,
            Value::Bool(value) => ExprKind::Bool(*value),
            Value::Number(number) => ExprKind::Number(number.clone()),
            Value::String(text) => self.leaf(text, mode).unwrap_or(ExprKind::Null),
            _ if depth == MAX_DEPTH => {
                let message =
                    format!("the value nests deeper than the limit of {MAX_DEPTH} levels");
                self.report.add(Code::LimitExceeded, span, message);
                ExprKind::Null
            }
            Value::Array(items) => {
                let items = items
                    .iter()
                    .map(|item| self.value(field.part(item), mode, depth + 1));
                ExprKind::Array(items.collect())
            }
            Value::Object(members) => self.object(members, mode, depth + 1),
        };
        Expr { span, kind }
    }

    fn object(&mut self, members: &[Member], mode: Mode, depth: usize) -> ExprKind {
        let mut seen = HashMap::new();
        let mut object = Vec::with_capacity(members.len());
        for member @ Member { key, node } in members {
            self.is_unfilled(key);
            let field = Field::of(member);
            let stripped = key.value.strip_suffix(".$").filter(|_| mode == Mode::Paths);
            let value = if stripped.is_some() {
                let stand_in = Expr {
                    span: node.span,
                    kind: ExprKind::Null,
                };
                self.path_or_call(field, PathKind::Any).unwrap_or(stand_in)
            } else {
                self.warn_if_unevaluated(field, mode);
                self.value(field, mode, depth)
            };
            let name = stripped.unwrap_or(&key.value);
            if let Some(first) = seen.insert(name, key.span) {
                let message = format!("`{name}` and `{name}.$` are the same key");
                self.report
                    .add_with(Code::DuplicateKey, key.span, message, |it| {
                        it.secondary(first, "first used here")
                    });
            } else {
                object.push((name.to_owned(), value));
            }
        }
        ExprKind::Object(object)
    }

    fn leaf(&mut self, text: &Text, mode: Mode) -> Option<ExprKind> {
        if let Mode::Expressions(extra) = mode
            && is_delimited(&text.value)
        {
            return self.jsonata(text, extra);
        }
        Some(match self.machine.settings_in(&text.value) {
            Some(pieces) => ExprKind::Text(pieces),
            None => ExprKind::String(text.value.clone()),
        })
    }

    fn warn_if_unevaluated(&mut self, field: Field, mode: Mode) {
        let Some(text) = field.node.as_text() else {
            return;
        };
        let (name, value) = (field.name, &*text.value);
        let is_wrapped = value.trim().starts_with("{%") && value.trim().ends_with("%}");
        let help = match mode {
            // Such a key hands the path itself to the Task.
            Mode::Paths if name.to_lowercase().ends_with("path") => return,
            Mode::Paths if looks_evaluated(value) => {
                format!("to evaluate it, name the key `{name}.$`")
            }
            Mode::Paths if is_wrapped => {
                "to evaluate it, set `QueryLanguage` to \"JSONata\"".to_owned()
            }
            Mode::Nothing if name.ends_with(".$") && looks_evaluated(value) => {
                "`Result` is never evaluated: use `Parameters`".to_owned()
            }
            Mode::Expressions(_) if is_delimited(value) => return,
            Mode::Expressions(_) if is_wrapped => {
                "to evaluate it, remove the space around `{% %}`".to_owned()
            }
            Mode::Expressions(_) if value.starts_with("$states.") => {
                "to evaluate it, put it within `{% %}`".to_owned()
            }
            Mode::Expressions(_) if name.ends_with(".$") && looks_evaluated(value) => {
                "`.$` means nothing in a JSONata state: write an expression within `{% %}`"
                    .to_owned()
            }
            _ => return,
        };
        let message = format!("the value of `{name}` is plain text");
        (self.report).add_with(Code::UnevaluatedExpression, text.span, message, |it| {
            it.help(help)
        });
    }
}

/// Whether `text` is a path with at least one step, or starts as a call does.
fn looks_evaluated(text: &str) -> bool {
    let is_path = || {
        Parser::new(text, &|_| Span::default(), true)
            .whole_path(PathKind::Any)
            .is_ok()
    };
    function_name(text).is_some()
        || (text.starts_with("$.") || text.starts_with("$$.")) && is_path()
}
