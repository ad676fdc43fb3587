//! JSONata expressions, and what they may read.

use std::ops::Range;

use super::Checker;
use super::variables::ReadBy;
use crate::diagnostic::{Code, suggest};
use crate::ir::{ExprKind, Jsonata, Span};
use crate::jsonata::{self, FreeVariable, Uses};
use crate::tree::Text;

/// What `$states` offers in a field, besides `input` and `context`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ExtraMember {
    None,
    Result,
    ErrorOutput,
}

/// Whether `text` has either delimiter, and so is an expression or a mistake.
pub(super) fn is_delimited(text: &str) -> bool {
    text.starts_with("{%") || text.ends_with("%}")
}

impl Checker<'_, '_> {
    pub(super) fn jsonata(&mut self, text: &Text, extra: ExtraMember) -> Option<ExprKind> {
        let source = self.between_delimiters(text)?;
        let input = self.input;
        let offsets = input.offsets(text);
        let offsets = &offsets["{%".len()..][..=source.len()];
        let offset = |index: usize| offsets[index.min(source.len())];
        let locate = |range: &Range<usize>| input.span(offset(range.start)..offset(range.end));
        let mut left = self.machine.placeholders(source).into_iter();

        let expression = match jsonata::parse(source) {
            Ok(expression) => expression,
            Err(error) => {
                if let Some((range, key)) = left.find(|(it, _)| it.contains(&error.range.start)) {
                    input.unfilled(key, locate(&range), self.report);
                } else {
                    let message = format!("invalid JSONata: {} ({})", error.message, error.code);
                    self.report
                        .add(Code::InvalidJsonata, locate(&error.range), message);
                }
                return None;
            }
        };
        let mut uses = expression.uses();
        uses.string_literals.sort_by_key(|literal| literal.start);
        for (range, key) in left.filter(|(range, key)| is_outside_strings(range, key, &uses)) {
            input.unfilled(key, locate(&range), self.report);
        }
        for range in &uses.document {
            self.reads_document(source.get(range.clone()).unwrap_or_default(), locate(range));
        }
        for variable in uses.variables {
            let span = locate(&variable.range);
            self.reads_variable(variable, span, extra);
        }
        Some(ExprKind::Jsonata(Box::new(Jsonata {
            text: source.to_owned(),
            offsets: offsets.iter().map(|&at| input.span(at..at).start).collect(),
            expression,
        })))
    }

    fn between_delimiters<'t>(&mut self, text: &'t Text) -> Option<&'t str> {
        let message = match text.value.strip_prefix("{%") {
            Some(rest) if rest.ends_with("%}") => return rest.strip_suffix("%}"),
            Some(_) => "the string starts with `{%` but does not end with `%}`",
            None => "the string ends with `%}` but does not start with `{%`",
        };
        self.report
            .add_with(Code::InvalidJsonata, text.span, message, |it| {
                it.help(
                    "an expression fills its whole string, with not even white space outside it",
                )
            });
        None
    }

    fn reads_document(&mut self, written: &str, span: Span) {
        let meant = match written {
            "$" => "$states.input".to_owned(),
            "$$" => "$states.context".to_owned(),
            "states" => "$states".to_owned(),
            name => format!("$states.input.{name}"),
        };
        let message = format!("`{written}` reads the input document, and a state has none");
        self.report
            .add_with(Code::UnavailableData, span, message, |it| {
                it.did_you_mean(Some(meant))
            });
    }

    fn reads_variable(&mut self, variable: FreeVariable, span: Span, extra: ExtraMember) {
        if variable.name != "states" {
            let reader = if variable.is_called {
                ReadBy::Call
            } else {
                ReadBy::Expression
            };
            return self.variables.read(self.scope, variable.name, span, reader);
        }
        let Some(member) = variable.member.as_deref() else {
            return;
        };
        let place = match (member, extra) {
            ("input" | "context", _)
            | ("result", ExtraMember::Result)
            | ("errorOutput", ExtraMember::ErrorOutput) => return,
            ("result", _) => "a Task, Parallel or Map",
            ("errorOutput", _) => "a catcher",
            _ => {
                let message = format!("`$states` has no member `{member}`");
                return self
                    .report
                    .add_with(Code::UndefinedVariable, span, message, |it| {
                        let meant = suggest(member, ["input", "context", "result", "errorOutput"]);
                        it.did_you_mean(meant.map(|member| format!("$states.{member}")))
                    });
            }
        };
        let message = format!("`$states.{member}` does not exist here");
        self.report
            .add_with(Code::UnavailableData, span, message, |it| {
                it.help(format!(
                    "it exists only in the `Output` and `Assign` of {place}"
                ))
            });
    }
}

/// Whether a placeholder in an expression that parses is where it cannot be a setting.
///
/// `${key: value}` is no placeholder but JSONata's grouping.
fn is_outside_strings(placeholder: &Range<usize>, key: &str, uses: &Uses) -> bool {
    let earlier = uses
        .string_literals
        .partition_point(|it| it.start <= placeholder.start);
    let in_string = uses.string_literals[..earlier]
        .last()
        .is_some_and(|it| placeholder.start < it.end);
    !in_string && !key.contains(':')
}
