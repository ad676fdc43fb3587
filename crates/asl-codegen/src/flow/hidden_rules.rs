//! Choice rules, retriers and catchers that an earlier one always beats.

use std::collections::HashMap;

use super::Shape;
use super::condition::{holds, numeric_order};
use crate::diagnostic::{Code, Report};
use crate::ir::{Choice, Condition, Expr, ExprKind, Kind, Machine, Order, Span, TypeTest};

/// Rules are compared in pairs, so each gets only this many comparisons of tests.
const COMPARISONS_PER_RULE: usize = 256;

/// What Lambda itself raises, as opposed to the function.
const LAMBDA_ERRORS: &str = "Lambda.";

pub fn report(machine: &Machine, report: &mut Report<'_>) {
    for state in &machine.states {
        if let Kind::Choice(choice) = &state.kind {
            rules(choice, report);
        }
        error_handlers(
            "retrier",
            state.retry.iter().map(|it| (it.span, &it.errors[..])),
            report,
        );
        error_handlers(
            "catcher",
            state.catch.iter().map(|it| (it.span, &it.errors[..])),
            report,
        );
        for retrier in &state.retry {
            if retrier
                .errors
                .iter()
                .all(|it| it.starts_with(LAMBDA_ERRORS))
            {
                let message = "this retrier names only errors of the Lambda service";
                report.add_with(Code::LambdaOnlyRetrier, retrier.span, message, |it| {
                    it.help("a Rust handler raises none of them by itself; name the errors that yours does")
                });
            }
        }
    }
}

fn rules(choice: &Choice, report: &mut Report<'_>) {
    for (index, rule) in choice.rules.iter().enumerate() {
        let mut budget = COMPARISONS_PER_RULE;
        let mut earlier = choice.rules[..index].iter().take(COMPARISONS_PER_RULE);
        if let Some(earlier) =
            earlier.find(|it| implies(&rule.condition, &it.condition, &mut budget))
        {
            report.add_with(
                Code::HiddenRule,
                rule.span,
                "this rule is never chosen",
                |it| it.secondary(earlier.span, "this matches whenever it would"),
            );
        }
    }
}

fn error_handlers<'m>(
    what: &str,
    all: impl Iterator<Item = (Span, &'m [String])>,
    report: &mut Report<'_>,
) {
    let mut taken: HashMap<&str, Span> = HashMap::new();
    for (span, errors) in all {
        let first_match = |name: &String| {
            let wider = match &**name {
                "States.HeartbeatTimeout" => Some("States.Timeout"),
                name if name.starts_with("States.") => None,
                _ => Some("States.TaskFailed"),
            };
            taken.get(&**name).or_else(|| taken.get(wider?)).copied()
        };
        let all_earlier: Option<Vec<_>> = errors.iter().map(first_match).collect();
        if let Some(&earlier) = all_earlier.as_deref().and_then(<[_]>::first) {
            report.add_with(
                Code::HiddenRule,
                span,
                format!("this {what} is never used"),
                |it| it.secondary(earlier, format!("this matches `{}` first", errors[0])),
            );
        }
        for name in errors {
            taken.entry(name).or_insert(span);
        }
    }
}

/// Whether `wide` is sure to hold if `narrow` does.
fn implies(narrow: &Condition, wide: &Condition, budget: &mut usize) -> bool {
    let Some(left) = budget.checked_sub(1) else {
        return false;
    };
    *budget = left;
    match (narrow, wide) {
        (
            _,
            Condition::Expr(Expr {
                kind: ExprKind::Bool(true),
                ..
            }),
        ) => true,
        (Condition::Or(parts), _) => parts.iter().all(|it| implies(it, wide, budget)),
        (_, Condition::And(parts)) => parts.iter().all(|it| implies(narrow, it, budget)),
        (Condition::And(parts), _) => parts.iter().take(left).any(|it| implies(it, wide, budget)),
        (_, Condition::Or(parts)) => parts
            .iter()
            .take(left)
            .any(|it| implies(narrow, it, budget)),
        (Condition::Not(narrow), Condition::Not(wide)) => implies(wide, narrow, budget),
        _ => test_implies(narrow, wide),
    }
}

fn test_implies(narrow: &Condition, wide: &Condition) -> bool {
    use Condition::{Compare, Is, Matches};
    if let (Condition::Expr(narrow), Condition::Expr(wide)) = (narrow, wide) {
        let text = narrow.source();
        let varies = ["$millis", "$now", "$random", "$shuffle", "$uuid"];
        return !text.is_empty()
            && text == wide.source()
            && !varies.iter().any(|it| text.contains(it));
    }
    let [Some(variable), Some(other)] = [narrow, wide].map(|test| match test {
        Compare { variable, .. } | Matches { variable, .. } | Is { variable, .. } => {
            Some(&variable.text)
        }
        _ => None,
    }) else {
        return false;
    };
    variable == other
        && match (narrow, wide) {
            (
                Is { test, expected, .. },
                Is {
                    test: wide,
                    expected: wanted,
                    ..
                },
            ) => (test, expected) == (wide, wanted),
            (_, Is { test, expected, .. }) => *test == TypeTest::Present && *expected,
            (Matches { pattern, .. }, Matches { pattern: wide, .. }) => {
                pattern == wide || wide == "*"
            }
            (
                Compare {
                    kind,
                    order,
                    operand,
                    ..
                },
                Compare {
                    kind: wide_kind,
                    order: wide_order,
                    operand: bound,
                    ..
                },
            ) => kind == wide_kind && range_implies((*order, operand), (*wide_order, bound)),
            _ => false,
        }
}

fn range_implies((order, operand): (Order, &Expr), (wide, bound): (Order, &Expr)) -> bool {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let ordering = match (&operand.kind, &bound.kind) {
        (ExprKind::Number(left), ExprKind::Number(right)) => {
            numeric_order(&Shape::Number(left), &Shape::Number(right))
        }
        (ExprKind::String(left), ExprKind::String(right)) => (left == right).then_some(Equal),
        (ExprKind::Bool(left), ExprKind::Bool(right)) => (left == right).then_some(Equal),
        (ExprKind::Path(left), ExprKind::Path(right)) => (left.text == right.text).then_some(Equal),
        _ => None,
    };
    // Each side of `operand` that the narrow test admits must lie where the wide one holds.
    ordering.is_some_and(|ordering| {
        let mut sides = [Less, Equal, Greater]
            .into_iter()
            .filter(|&side| holds(order, side));
        sides.all(|side| match (side, ordering) {
            (Equal, _) => holds(wide, ordering),
            (_, Equal) => holds(wide, side),
            _ => side == ordering && holds(wide, side),
        })
    })
}
