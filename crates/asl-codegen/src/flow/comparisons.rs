//! Comparisons of a part of a Rust type with a string, which an enum may never be.

use super::assumptions::{Assumptions, keep_common};
use super::evaluator::Evaluator;
use super::questions::{Question, Subject};
use super::sites::Analysis;
use super::tested::Test;
use super::{Kinds, Shape, Step};
use crate::ir::{self, Expr, ExprKind, Filter, Order, Root, Span};

pub struct Comparison<'m> {
    /// The path or expression that gives the value, as written.
    text: &'m str,
    /// Whether the string is a pattern of `StringMatches`.
    is_pattern: bool,
    /// The value and what it was compared with, in each world.
    operands: Vec<[Shape<'m>; 2]>,
    assumptions: Assumptions<'m>,
}

/// One side of a comparison.
pub struct Operand<'m> {
    pub span: Span,
    pub text: &'m str,
    pub shape: Shape<'m>,
}

impl<'m> Operand<'m> {
    pub fn of_path(path: &'m ir::Path, shape: Shape<'m>) -> Self {
        Self {
            span: path.span,
            text: &path.text,
            shape,
        }
    }
}

impl<'m> Evaluator<'_, '_, 'm> {
    /// Notes a test of equality, of which either side may be the string.
    pub fn note_equality(&mut self, left: &Operand<'m>, right: &Operand<'m>) {
        self.note_comparison(left, right, false);
        self.note_comparison(right, left, false);
    }

    pub fn note_comparison(&mut self, value: &Operand<'m>, other: &Operand<'m>, is_pattern: bool) {
        let comparisons = &mut self.solver.analysis.comparisons;
        let comparison = comparisons
            .entry((other.span, self.id))
            .or_insert(Comparison {
                text: value.text,
                is_pattern,
                operands: Vec::new(),
                assumptions: self.world.assumptions.clone(),
            });
        keep_common(&mut comparison.assumptions, &self.world.assumptions);
        let operands = [value.shape.clone(), other.shape.clone()];
        if !comparison.operands.contains(&operands) {
            comparison.operands.push(operands);
        }
    }

    /// Notes the tests in a JSONPath's filter, where `@` is `item`.
    pub fn note_filter(&mut self, filter: &'m Filter, item: &Shape<'m>) {
        match filter {
            Filter::And(left, right) | Filter::Or(left, right) => {
                self.note_filter(left, item);
                self.note_filter(right, item);
            }
            Filter::Not(inner) => self.note_filter(inner, item),
            Filter::Exists(path) | Filter::Regex(path, _) => _ = self.in_item(path, item),
            Filter::Compare(left, Order::Equal, right) | Filter::NotEqual(left, right) => {
                let [left, right] = [left, right].map(|it| self.filter_operand(it, item));
                self.note_equality(&left, &right);
            }
            Filter::Compare(left, _, right) => {
                self.filter_operand(left, item);
                self.filter_operand(right, item);
            }
        }
    }

    fn filter_operand(&mut self, operand: &'m Expr, item: &Shape<'m>) -> Operand<'m> {
        let shape = match &operand.kind {
            ExprKind::Path(path) => self.in_item(path, item),
            ExprKind::String(text) => Shape::String(text),
            _ => Shape::Unknown,
        };
        Operand {
            span: operand.span,
            text: operand.source(),
            shape,
        }
    }

    fn in_item(&mut self, path: &'m ir::Path, item: &Shape<'m>) -> Shape<'m> {
        let steps = Step::of(path);
        let is_plain =
            path.root == Root::Current && path.is_definite() && steps.len() == path.steps.len();
        let found = item.follow(&steps).ok().filter(|_| is_plain);
        let shape = found.map_or(Shape::Unknown, |it| it.shape);
        self.note_test(&shape, Test::NotNull);
        shape
    }
}

/// Asks about each comparison with one string that only a Rust type could make true.
pub fn questions<'m>(analysis: &Analysis<'m>) -> Vec<Question<'m>> {
    let mut questions = Vec::new();
    for (&(span, state), comparison) in &analysis.comparisons {
        let Some([_, literal @ Shape::String(string)]) = comparison.operands.first() else {
            continue;
        };
        let is_unequal = |value: &Shape<'_>| {
            !value.kinds().overlaps(Kinds::STRING)
                || (!comparison.is_pattern && value.text().is_some_and(|it| it != *string))
        };
        let undecided = comparison
            .operands
            .iter()
            .filter(|[value, other]| other != literal || !is_unequal(value));
        let places = undecided
            .map(|[value, other]| value.typed_place().filter(|_| other == literal).cloned());
        let places: Vec<_> = places.collect::<Option<_>>().unwrap_or_default();
        if !places.is_empty() {
            let is_pattern = comparison.is_pattern;
            questions.push(Question {
                state,
                span,
                text: comparison.text,
                assumptions: comparison.assumptions.clone(),
                subject: Subject::Comparison {
                    places,
                    string,
                    is_pattern,
                },
            });
        }
    }
    questions
}
