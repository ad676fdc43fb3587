//! Fields that hold one plain value, or a way to compute one.

use std::ops::RangeInclusive;

use serde_json::Number;

use super::fields::{Field, Fields};
use super::jsonata::{ExtraMember, is_delimited};
use super::syntax::PathKind;
use super::{Checker, dialect};
use crate::diagnostic::{Code, suggest};
use crate::ir::{Expr, ExprKind, Language, placeholders};
use crate::tree::{Member, Node, Text, Value};

/// The bound on most of the language's seconds and counts.
pub(super) const MAX_SECONDS: u32 = 99_999_999;

impl Checker<'_, '_> {
    /// A string, in which placeholders are plain text.
    pub(super) fn text<'t>(&mut self, field: Field<'t>) -> Option<&'t Text> {
        (field.node.as_text()).or_else(|| self.wrong_type(field, "a string"))
    }

    /// A string that is needed at compile time.
    pub(super) fn string<'t>(&mut self, field: Field<'t>) -> Option<&'t Text> {
        self.text(field).filter(|text| !self.is_unfilled(text))
    }

    pub(super) fn keyword(&mut self, field: Field, words: &[&'static str]) -> Option<&'static str> {
        let given = &*self.string(field)?.value;
        if let Some(word) = words.iter().find(|word| **word == given) {
            return Some(word);
        }
        let meant = suggest(given, words.iter().copied());
        let message = format!("`{}` cannot be `{given}`", field.name);
        self.report
            .add_with(Code::InvalidValue, field.node.span, message, |it| {
                it.did_you_mean(meant)
                    .help(format!("it takes {}", words.join(", ")))
            });
        meant
    }

    pub(super) fn boolean(&mut self, field: Field) -> Option<bool> {
        match field.node.value {
            Value::Bool(value) => Some(value),
            _ => self.wrong_type(field, "`true` or `false`"),
        }
    }

    pub(super) fn number(&mut self, field: Field) -> Option<Number> {
        (self.written_number(field)).or_else(|| self.wrong_type(field, "a number"))
    }

    fn written_number(&self, field: Field) -> Option<Number> {
        match &field.node.value {
            Value::Number(number) => Some(number.clone()),
            Value::String(text) if self.was_placeholder(text) => text.value.trim().parse().ok(),
            _ => None,
        }
    }

    /// A number for which `fits` holds, as `wanted` describes it.
    pub(super) fn number_where(
        &mut self,
        field: Field,
        wanted: &str,
        fits: impl Fn(f64) -> bool,
    ) -> Option<Number> {
        let number = self.number(field)?;
        if number.as_f64().is_some_and(fits) {
            return Some(number);
        }
        self.invalid(field, &format!("must be {wanted}, not {number}"))
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "the number is whole and in range"
    )]
    pub(super) fn integer(&mut self, field: Field, range: RangeInclusive<u32>) -> Option<u32> {
        let (least, most) = range.into_inner();
        let wanted = format!("an integer from {least} to {most}");
        let fits = |it: f64| it.fract() == 0.0 && (least.into()..=most.into()).contains(&it);
        let number = self.number_where(field, &wanted, fits)?;
        let integer = number.as_f64()? as u32;
        if number.is_f64() {
            let what = format!("`{}` with a fraction or an exponent", field.name);
            self.refused_by_aws(field.node.span, &what, &format!("write `{integer}`"));
        }
        Some(integer)
    }

    /// `field`, unless it is a limit of 0, which AWS deploys and which sets no limit here.
    pub(super) fn unless_zero<'t>(&mut self, field: Field<'t>) -> Option<Field<'t>> {
        let is_zero = !field.name.ends_with("Path")
            && self
                .written_number(field)
                .is_some_and(|it| it.as_u64() == Some(0));
        if is_zero && self.follows_aws() {
            self.nonstandard(
                field.node.span,
                format!("`{}` is 0", field.name),
                "it sets no limit",
            );
            return None;
        }
        Some(field)
    }

    /// `field`, unless it is `null`, which AWS deploys and which counts as absent here.
    pub(super) fn unless_null<'t>(&self, field: Field<'t>) -> Option<Field<'t>> {
        let is_null = matches!(field.node.value, Value::Null);
        (!(is_null && self.follows_aws())).then_some(field)
    }

    pub(super) fn timestamp(&mut self, field: Field) -> Option<ExprKind> {
        let mut text = self.string(field)?.value.clone();
        if self.follows_aws() {
            text = dialect::standard_timestamp(&text);
        }
        match asl_timestamp::parse(&text) {
            Some(_) => Some(ExprKind::String(text)),
            None => self.invalid(
                field,
                "must be an RFC 3339 timestamp, such as `2030-01-31T09:00:00Z`",
            ),
        }
    }

    pub(super) fn array<'t>(&mut self, field: Field<'t>) -> Option<&'t [Node]> {
        match &field.node.value {
            Value::Array(items) => Some(items),
            _ => self.wrong_type(field, "an array"),
        }
    }

    pub(super) fn non_empty_array<'t>(&mut self, field: Field<'t>) -> Option<&'t [Node]> {
        match self.array(field)? {
            [] => self.invalid(field, "cannot be empty"),
            items => Some(items),
        }
    }

    /// The members of the object `what`.
    pub(super) fn members<'t>(&mut self, field: Field<'t>, what: &str) -> Option<&'t [Member]> {
        match &field.node.value {
            Value::Object(members) => Some(members),
            _ => self.mismatch(field.node, what, "an object"),
        }
    }

    /// The field `name`, or its `...Path` twin.
    pub(super) fn field_or_path<'t>(
        &mut self,
        fields: &Fields<'t>,
        name: &str,
    ) -> Option<Field<'t>> {
        self.one_of(fields, &[name, &format!("{name}Path")])
    }

    pub(super) fn integer_or_path(
        &mut self,
        fields: &Fields,
        name: &str,
        range: RangeInclusive<u32>,
    ) -> Option<Expr> {
        let field = self.field_or_path(fields, name)?;
        self.computable_integer(field, range)
    }

    pub(super) fn computable_integer(
        &mut self,
        field: Field,
        range: RangeInclusive<u32>,
    ) -> Option<Expr> {
        self.computable(field, |checker, field| {
            Some(ExprKind::Number(checker.integer(field, range)?.into()))
        })
    }

    /// A `...Path` field, an expression, or else what `literal` makes of it.
    pub(super) fn computable(
        &mut self,
        field: Field,
        literal: impl FnOnce(&mut Self, Field) -> Option<ExprKind>,
    ) -> Option<Expr> {
        let kind = match field.node.as_text() {
            _ if field.name.ends_with("Path") => {
                ExprKind::Path(Box::new(self.path(field, PathKind::Reference)?))
            }
            Some(text) if self.language == Language::Jsonata && is_delimited(&text.value) => {
                self.jsonata(text, ExtraMember::None)?
            }
            _ => literal(self, field)?,
        };
        let span = field.node.span;
        Some(Expr { span, kind })
    }

    /// Reports each placeholder in `text`, and says whether there was one.
    pub(super) fn is_unfilled(&mut self, text: &Text) -> bool {
        let placeholders = self.machine.placeholders(&text.value);
        if placeholders.is_empty() {
            return false;
        }
        let offsets = self.input.offsets(text);
        for (range, key) in placeholders {
            let span = self.input.span(offsets[range.start]..offsets[range.end]);
            self.input.unfilled(key, span, self.report);
        }
        true
    }

    pub(super) fn invalid<T>(&mut self, field: Field, complaint: &str) -> Option<T> {
        let message = format!("`{}` {complaint}", field.name);
        self.report
            .add(Code::InvalidValue, field.node.span, message);
        None
    }

    pub(super) fn wrong_type<T>(&mut self, field: Field, wanted: &str) -> Option<T> {
        self.mismatch(field.node, &format!("`{}`", field.name), wanted)
    }

    fn mismatch<T>(&mut self, node: &Node, subject: &str, wanted: &str) -> Option<T> {
        let text = node.as_text();
        if text.is_some_and(|text| self.is_unfilled(text)) {
            return None;
        }
        let is_function = |key| node.get(key).is_some();
        let help = match text.map(|text| &*text.value) {
            Some(text) if is_delimited(text) && self.language == Language::JsonPath => {
                Some("expressions work only where `QueryLanguage` is \"JSONata\"")
            }
            Some(text) if is_delimited(text) => Some("this field cannot be an expression"),
            Some(text) if text.starts_with("$.") => {
                Some("only a field whose name ends in `Path` takes a path")
            }
            Some("true" | "false") => Some("remove the quotes"),
            Some(text) if text.parse::<Number>().is_ok() => Some("remove the quotes"),
            None if ["Ref", "Fn::GetAtt", "Fn::Sub", "Fn::Join"]
                .into_iter()
                .any(is_function) =>
            {
                Some(
                    "read the template that includes this file, or write a `${Key}` in place of the function",
                )
            }
            _ => None,
        };
        let message = format!("{subject} must be {wanted}, not {}", node.describe());
        self.report
            .add_with(Code::WrongType, node.span, message, |it| {
                it.help = help.map(str::to_owned);
                it
            });
        None
    }

    /// Whether `text` is the value of one placeholder and nothing else.
    fn was_placeholder(&self, text: &Text) -> bool {
        let written = self.input.as_written(text);
        written != text.value && is_placeholder(&written)
    }
}

pub(super) fn is_placeholder(text: &str) -> bool {
    placeholders(text).any(|(range, _)| range.len() == text.len())
}
