//! `Retry` and `Catch`.

use super::Checker;
use super::fields::{Field, Fields};
use super::jsonata::ExtraMember;
use super::literal::MAX_SECONDS;
use crate::diagnostic::{Code, suggest};
use crate::ir::{Catcher, Retrier, Span};

const RETRIER: &[&str] = &[
    "ErrorEquals",
    "IntervalSeconds",
    "MaxAttempts",
    "BackoffRate",
    "MaxDelaySeconds",
    "JitterStrategy",
    "Comment",
];
const CATCHER: &[&str] = &[
    "ErrorEquals",
    "Next",
    "ResultPath",
    "Output",
    "Assign",
    "Comment",
];

/// A leap year.
const MAX_DELAY_SECONDS: u32 = 31_622_400;

/// What may follow `States.` in the name of an error, besides `Http.` and more.
const RESERVED_ERRORS: [&str; 17] = [
    "ALL",
    "BranchFailed",
    "DataLimitExceeded",
    "ExceedToleratedFailureThreshold",
    "HeartbeatTimeout",
    "IntrinsicFailure",
    "ItemReaderFailed",
    "NoChoiceMatched",
    "ParameterPathFailure",
    "Permissions",
    "QueryEvaluationError",
    "ReferencePathConflict",
    "ResultPathMatchFailure",
    "ResultWriterFailed",
    "Runtime",
    "TaskFailed",
    "Timeout",
];

impl Checker<'_, '_> {
    pub(super) fn retriers(&mut self, state: &Fields) -> Vec<Retrier> {
        self.each(state.get("Retry"), Self::retrier)
    }

    pub(super) fn catchers(&mut self, state: &Fields) -> Vec<Catcher> {
        self.each(state.get("Catch"), Self::catcher)
    }

    pub(super) fn error_name(&mut self, name: &str, span: Span) {
        let Some(rest) = name.strip_prefix("States.") else {
            return;
        };
        if RESERVED_ERRORS.contains(&rest) || rest.starts_with("Http.") {
            return;
        }
        let message = format!("the language has no error named `{name}`");
        self.report
            .add_with(Code::ReservedErrorName, span, message, |it| {
                let (meant, help) = match rest {
                    "OutputMatchFailure" => (
                        Some("ResultPathMatchFailure"),
                        "only the 2016 specification had this name",
                    ),
                    _ => (
                        suggest(rest, RESERVED_ERRORS),
                        "names that start with `States.` are reserved",
                    ),
                };
                it.did_you_mean(meant.map(|rest| format!("States.{rest}")))
                    .help(help)
            });
    }

    /// Checks each element of `list`, telling `check` whether it is the last.
    fn each<T>(
        &mut self,
        list: Option<Field>,
        check: fn(&mut Self, Field, bool) -> Option<T>,
    ) -> Vec<T> {
        let Some(list) = list else {
            return Vec::new();
        };
        let items = self.array(list);
        let checked: Vec<T> = (items.unwrap_or_default().iter().enumerate())
            .filter_map(|(index, item)| {
                check(
                    self,
                    list.part(item),
                    items.is_some_and(|it| index + 1 == it.len()),
                )
            })
            .collect();
        if items.is_none_or(|items| checked.len() < items.len()) {
            self.mark_graph_incomplete();
        }
        checked
    }

    fn retrier(&mut self, field: Field, is_last: bool) -> Option<Retrier> {
        let fields = self.fields(field, "a retrier", &[RETRIER])?;
        self.comment(&fields);
        let mut integer = |name, range| self.integer(fields.get(name)?, range);
        let interval_seconds = integer("IntervalSeconds", 0..=MAX_SECONDS).unwrap_or(1);
        let max_attempts = integer("MaxAttempts", 0..=MAX_SECONDS).unwrap_or(3);
        let max_delay_seconds = integer("MaxDelaySeconds", 1..=MAX_DELAY_SECONDS);
        if let Some(interval) = fields
            .get("IntervalSeconds")
            .filter(|_| interval_seconds == 0)
        {
            let message = "`IntervalSeconds` must be at least 1";
            self.report
                .add(Code::ZeroInterval, interval.node.span, message);
        }
        let backoff_rate = (fields.get("BackoffRate")).and_then(|it| {
            self.number_where(it, "at least 1", |rate| rate >= 1.0)?
                .as_f64()
        });
        let jitter = fields
            .get("JitterStrategy")
            .and_then(|it| self.keyword(it, &["FULL", "NONE"]));
        let (errors, error_spans) = self.error_equals(&fields, is_last).unwrap_or_default();
        Some(Retrier {
            span: field.node.span,
            errors,
            error_spans,
            interval_seconds,
            max_attempts,
            backoff_rate: backoff_rate.unwrap_or(2.0),
            max_delay_seconds,
            full_jitter: jitter == Some("FULL"),
        })
    }

    fn catcher(&mut self, field: Field, is_last: bool) -> Option<Catcher> {
        let fields = self.fields(field, "a catcher", &[CATCHER])?;
        let next = self.required(&fields, "Next");
        let next = self.transition(next);
        let (errors, error_spans) = self.error_equals(&fields, is_last).unwrap_or_default();
        Some(Catcher {
            span: field.node.span,
            comment: self.comment(&fields),
            errors,
            error_spans,
            exit: self.exit(&fields, ExtraMember::ErrorOutput, next),
        })
    }

    fn error_equals(&mut self, fields: &Fields, is_last: bool) -> Option<(Vec<String>, Vec<Span>)> {
        let field = self.required(fields, "ErrorEquals")?;
        let items = self.non_empty_array(field)?;
        let names = items.iter().filter_map(|item| {
            let name = &self.string(field.part(item))?.value;
            self.error_name(name, item.span);
            if name == "States.ALL" && (items.len() > 1 || !is_last) {
                let rule = if items.len() > 1 {
                    "stand alone"
                } else {
                    "come last"
                };
                let message = format!("`States.ALL` matches every error, so it must {rule}");
                self.report.add(Code::MisplacedWildcard, item.span, message);
            }
            Some((name.clone(), item.span))
        });
        Some(names.collect())
    }
}
