//! Choice rules, whose outcome in a world is true, false or unknown.

use std::cmp::Ordering;

use super::comparisons::Operand;
use super::evaluator::{Evaluator, Need};
use super::sites::Wanted;
use super::{Kinds, Shape};
use crate::ir::{Comparable, Condition, Expr, ExprKind, Kind, Order, Path, TypeTest};

/// `None` is unknown.
pub type Truth = Option<bool>;

/// A Choice with more tests than this is not searched for other tests of the same path.
const MAX_SEARCHED_TESTS: usize = 256;
const MAX_MATCHED_PATHS: usize = 16;

impl<'m> Evaluator<'_, '_, 'm> {
    /// The outcome of a Choice rule.
    ///
    /// It may be unknown although the route has settled all that the rule reads: by a literal, by a
    /// catcher's names, or by a rule of an earlier Choice. Then only one outcome may be possible, and
    /// so neither can be relied on.
    pub fn test(&mut self, condition: &'m Condition) -> Truth {
        self.condition_reads = Some(Vec::new());
        let truth = self.truth_of(condition);
        let reads = self.condition_reads.take().unwrap_or_default();
        let was_matched =
            |path| (self.world.matched.iter()).any(|&(state, it)| it == path && state != self.id);
        let is_settled = reads
            .iter()
            .all(|&(path, is_fixed)| is_fixed || was_matched(path));
        if truth.is_none() && is_settled && !reads.is_empty() {
            let routes = &mut self.solver.analysis.routes;
            self.world.route = routes.mark_unreliable(self.world.route, self.id);
        }
        self.rule_reads = reads.into_iter().map(|(path, _)| path).collect();
        truth
    }

    /// Notes that the rule that was last tested has matched.
    pub fn note_match(&mut self) {
        let matched = std::rc::Rc::make_mut(&mut self.world.matched);
        matched.extend(self.rule_reads.iter().map(|&path| (self.id, path)));
        matched.drain(..matched.len().saturating_sub(MAX_MATCHED_PATHS));
    }

    fn truth_of(&mut self, condition: &'m Condition) -> Truth {
        match condition {
            Condition::And(parts) => self.until(false, parts, Self::truth_of),
            Condition::Or(parts) => self.until(true, parts, Self::truth_of),
            Condition::Not(inner) => self.truth_of(inner).map(|truth| !truth),
            Condition::Compare {
                variable,
                kind,
                order,
                operand,
            } => self.compare(variable, *kind, *order, operand),
            Condition::Matches { variable, pattern } => {
                let value = Operand::of_path(variable, self.compared(variable, Kinds::STRING));
                if !pattern.contains(['\\', '$']) {
                    let pattern = Operand::of_path(variable, Shape::String(pattern));
                    self.note_comparison(&value, &pattern, true);
                }
                (!value.shape.kinds().overlaps(Kinds::STRING)).then_some(false)
            }
            Condition::Is {
                variable,
                test,
                expected,
            } => self.is(variable, *test).map(|truth| truth == *expected),
            Condition::Expr(expr) => match self.of_kind(expr, Kinds::BOOL, "`Condition`") {
                Shape::Bool(truth) => Some(truth),
                _ => None,
            },
        }
    }

    /// Tests `parts` in order until one gives `decisive`.
    pub fn until<T>(
        &mut self,
        decisive: bool,
        parts: impl IntoIterator<Item = T>,
        mut test: impl FnMut(&mut Self, T) -> Truth,
    ) -> Truth {
        let was_conditional = self.is_conditional;
        let mut outcome = Some(!decisive);
        for part in parts {
            let truth = test(self, part);
            if truth == Some(decisive) {
                outcome = truth;
                break;
            }
            if truth.is_none() {
                (outcome, self.is_conditional) = (None, true);
            }
        }
        self.is_conditional = was_conditional;
        outcome
    }

    fn is(&mut self, variable: &'m Path, test: TypeTest) -> Truth {
        let wanted = match test {
            TypeTest::Present => {
                let Some(found) = self.find(variable, Need::Tested) else {
                    return Some(false);
                };
                self.note_tested_place(variable.span.start, &found);
                return found.is_certain.then_some(true);
            }
            test => tested_kinds(test),
        };
        let value = self.path(variable);
        self.tested_places.extend(
            value
                .typed_place()
                .map(|place| (variable.span.start, place.clone())),
        );
        match value.kinds() {
            kinds if !kinds.overlaps(wanted) => Some(false),
            kinds => (kinds == wanted && test != TypeTest::Timestamp).then_some(true),
        }
    }

    fn compare(
        &mut self,
        variable: &'m Path,
        comparable: Comparable,
        order: Order,
        operand: &'m Expr,
    ) -> Truth {
        let kinds = kinds_of(comparable);
        let left = self.compared(variable, kinds);
        let right = match &operand.kind {
            ExprKind::Path(path) => self.compared(path, kinds),
            _ => self.value(operand),
        };
        if (comparable, order) == (Comparable::String, Order::Equal) {
            let other = Operand {
                span: operand.span,
                text: operand.source(),
                shape: right.clone(),
            };
            self.note_equality(&Operand::of_path(variable, left.clone()), &other);
        }
        if !left.kinds().overlaps(kinds) || !right.kinds().overlaps(kinds) {
            return Some(false);
        }
        match (comparable, order) {
            (Comparable::Timestamp, _) => None,
            (_, Order::Equal) => are_equal(&left, &right),
            _ => Some(holds(order, numeric_order(&left, &right)?)),
        }
    }

    /// A value of the wrong kind only makes a comparison false, which a Choice may count on.
    fn compared(&mut self, path: &'m Path, kinds: Kinds) -> Shape<'m> {
        let value = self.path(path);
        let is_suspect = matches!(value, Shape::Typed(_)) || !value.kinds().overlaps(kinds);
        let is_excused = is_suspect && self.expects_other_kinds(path, kinds);
        let was_conditional = std::mem::replace(&mut self.is_conditional, true);
        let shown = if is_excused {
            Shape::Unknown
        } else {
            value.clone()
        };
        self.want(
            (path.span, &path.text),
            Wanted::Kinds(kinds, "the comparison"),
            shown,
        );
        self.is_conditional = was_conditional;
        value
    }

    /// Whether this Choice also tests `path` for its type, or as another kind of value.
    fn expects_other_kinds(&self, path: &Path, kinds: Kinds) -> bool {
        let Kind::Choice(choice) = &self.state.kind else {
            return false;
        };
        let rules = choice.rules.iter().take(MAX_SEARCHED_TESTS + 1);
        let mut pending: Vec<_> = rules.map(|rule| &rule.condition).collect();
        for _ in 0..MAX_SEARCHED_TESTS {
            let (variable, differs) = match pending.pop() {
                None => return false,
                Some(Condition::And(parts) | Condition::Or(parts)) => {
                    pending.extend(parts.iter().take(MAX_SEARCHED_TESTS));
                    continue;
                }
                Some(Condition::Not(inner)) => {
                    pending.push(inner);
                    continue;
                }
                Some(Condition::Expr(_)) => continue,
                Some(Condition::Compare { variable, kind, .. }) => {
                    (variable, kinds_of(*kind) != kinds)
                }
                Some(Condition::Matches { variable, .. }) => (variable, kinds != Kinds::STRING),
                Some(Condition::Is { variable, test, .. }) => (
                    variable,
                    !matches!(test, TypeTest::Present | TypeTest::Null),
                ),
            };
            if differs && variable.text == path.text {
                return true;
            }
        }
        true
    }
}

/// Whether two values are equal, if both are literals.
pub fn are_equal(left: &Shape<'_>, right: &Shape<'_>) -> Truth {
    match (left, right) {
        (Shape::Bool(left), Shape::Bool(right)) => Some(left == right),
        (Shape::Number(_), _) => numeric_order(left, right).map(Ordering::is_eq),
        _ => Some(left.text()? == right.text()?),
    }
}

pub fn holds(order: Order, ordering: Ordering) -> bool {
    match order {
        Order::Equal => ordering.is_eq(),
        Order::Less => ordering.is_lt(),
        Order::Greater => ordering.is_gt(),
        Order::LessOrEqual => ordering.is_le(),
        Order::GreaterOrEqual => ordering.is_ge(),
    }
}

/// The order of two literals, if a float holds each exactly.
pub fn numeric_order(left: &Shape<'_>, right: &Shape<'_>) -> Option<Ordering> {
    let exact = |shape: &Shape<'_>| match shape {
        Shape::Number(number) => number.as_f64().filter(|it| it.abs() < 2_f64.powi(53)),
        _ => None,
    };
    exact(left)?.partial_cmp(&exact(right)?)
}

fn kinds_of(comparable: Comparable) -> Kinds {
    match comparable {
        Comparable::String | Comparable::Timestamp => Kinds::STRING,
        Comparable::Numeric => Kinds::NUMBER,
        Comparable::Boolean => Kinds::BOOL,
    }
}

fn tested_kinds(test: TypeTest) -> Kinds {
    match test {
        TypeTest::Present => Kinds::ANY,
        TypeTest::Null => Kinds::NULL,
        TypeTest::String | TypeTest::Timestamp => Kinds::STRING,
        TypeTest::Numeric => Kinds::NUMBER,
        TypeTest::Boolean => Kinds::BOOL,
    }
}
