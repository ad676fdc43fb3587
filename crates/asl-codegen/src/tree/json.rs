//! Strict JSON.

use std::ops::Range;

use jsonc_parser::ast::{self, ObjectPropName};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions};

use super::{MAX_DEPTH, Member, Node, Quoting, Substituted, Text, Value};
use crate::diagnostic::{Code, Report};
use crate::ir::placeholders;

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn parse(input: &Substituted, report: &mut Report) -> Option<Node> {
    match jsonc_parser::parse_to_ast(&input.text, &CollectOptions::default(), &STRICT) {
        Ok(parsed) => match parsed.value {
            Some(value) => return node(value, 0, input, report),
            None => super::empty(report),
        },
        Err(error) => explain(&error, input, report),
    }
    None
}

fn node(value: ast::Value, depth: usize, input: &Substituted, report: &mut Report) -> Option<Node> {
    let span = input.span(range(value.range()));
    let value = match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(literal) => Value::Bool(literal.value),
        ast::Value::NumberLit(literal) => super::number(literal.value, span, report),
        ast::Value::StringLit(literal) => Value::String(string(literal, input, report)),
        _ if depth == MAX_DEPTH => {
            super::too_deep(span, report);
            return None;
        }
        ast::Value::Array(array) => {
            let mut items = Vec::with_capacity(array.elements.len());
            for item in array.elements {
                items.push(node(item, depth + 1, input, report)?);
            }
            Value::Array(items)
        }
        ast::Value::Object(object) => {
            let mut members = Vec::with_capacity(object.properties.len());
            for property in object.properties {
                let key = match property.name {
                    ObjectPropName::String(literal) => string(literal, input, report),
                    ObjectPropName::Word(word) => {
                        let span = input.span(range(word.range));
                        report.add(Code::Syntax, span, "a key needs double quotes");
                        return None;
                    }
                };
                let node = node(property.value, depth + 1, input, report)?;
                members.push(Member { key, node });
            }
            super::object(members, input, report)
        }
    };
    Some(Node::new(span, value))
}

fn string(literal: ast::StringLit, input: &Substituted, report: &mut Report) -> Text {
    let raw = range(literal.range);
    // The parser lets these through, and AWS does not.
    if let Some(index) = input.text[raw.clone()].find(|character| character < ' ') {
        let at = raw.start + index;
        let message = "a JSON string cannot hold a raw line break, tab or control character";
        report.add_with(Code::Syntax, input.span(at..at + 1), message, |it| {
            input.note_substitution(at, it.help("escape it, as in `\\n`, or close the string"))
        });
    }
    input.string(literal.value.into_owned(), raw, Quoting::Double)
}

fn explain(error: &ParseError, input: &Substituted, report: &mut Report) {
    let place = range(error.range());
    let span = input.span(place.clone());
    let mut bare = bare_placeholders(input).peekable();
    if bare
        .peek()
        .is_some_and(|(first, _)| first.start <= place.end)
    {
        for (range, key) in bare {
            input.unfilled(key, input.span(range), report);
        }
        return;
    }
    let (message, help) = match error.kind() {
        ParseErrorKind::NestingDepthExceeded => return super::too_deep(span, report),
        _ if input
            .text
            .get(..2)
            .is_some_and(|start| start.contains('\0')) =>
        {
            (
                "the file looks like UTF-16 without a byte-order mark".to_owned(),
                Some("save it as UTF-8"),
            )
        }
        ParseErrorKind::CommentsNotAllowed | ParseErrorKind::UnterminatedCommentBlock => (
            "JSON does not allow comments".to_owned(),
            Some("use a `Comment` field, or write the definition in YAML"),
        ),
        ParseErrorKind::TrailingCommasNotAllowed => (
            "JSON does not allow a trailing comma".to_owned(),
            Some("remove it"),
        ),
        ParseErrorKind::ExpectedStringObjectProperty => {
            ("a key needs double quotes".to_owned(), None)
        }
        _ if input
            .text
            .get(place.start..)
            .is_some_and(|rest| rest.starts_with(['“', '”'])) =>
        {
            (
                "JSON does not allow typographic quotes".to_owned(),
                Some("use `\"`"),
            )
        }
        kind => (
            format!("invalid JSON: {kind}")
                .to_lowercase()
                .replacen("json", "JSON", 2),
            None,
        ),
    };
    report.add_with(Code::Syntax, span, message, |it| {
        it.help = help.map(str::to_owned);
        input.note_substitution(place.start, it)
    });
}

/// The unfilled placeholders outside strings, with which the text cannot be JSON.
fn bare_placeholders<'a>(input: &'a Substituted) -> impl Iterator<Item = (Range<usize>, &'a str)> {
    let (mut done, mut in_string, mut escaped) = (0, false, false);
    placeholders(&input.text).filter(move |(range, _)| {
        for byte in input.text[done..range.start].bytes() {
            in_string ^= byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
        }
        done = range.start;
        !in_string && !input.options.ignore_placeholders
    })
}

fn range(range: jsonc_parser::common::Range) -> Range<usize> {
    range.start..range.end
}
