//! What a route assumes of the user's types.
//!
//! Only rustc can tell whether a type has a member that a Choice asks for. So both ways are
//! followed, and what is seen on each counts only if the type allows that way.

use std::rc::Rc;

use super::Place;
use super::evaluator::Evaluator;
use super::tested::Test;
use crate::ir::{Condition, Expr, ExprKind, TypeTest};
use crate::jsonata::ast::{Kind, Node, Operator};

/// Each is written into every assertion on its route, so their number is limited.
const MAX_ASSUMPTIONS: usize = 16;

#[derive(Clone, PartialEq, Eq)]
pub struct Assumption<'m> {
    pub place: Rc<Place<'m>>,
    pub is_present: bool,
}

pub type Assumptions<'m> = Rc<Vec<Assumption<'m>>>;

/// The places whose presence or type a rule has tested, each by the offset of its path.
pub type TestedPlaces<'m> = Vec<(usize, Rc<Place<'m>>)>;

/// Keeps of `assumptions` what also holds on another route. Whether that changed them.
pub fn keep_common<'m>(assumptions: &mut Assumptions<'m>, other: &[Assumption<'m>]) -> bool {
    let changes = !assumptions.iter().all(|it| other.contains(it));
    if changes {
        Rc::make_mut(assumptions).retain(|it| other.contains(it));
    }
    changes
}

impl<'m> Evaluator<'_, '_, 'm> {
    /// Notes what follows if `condition`, whose test left `tested_places`, has this `outcome`.
    pub fn assume(
        &mut self,
        condition: &Condition,
        outcome: bool,
        tested_places: &TestedPlaces<'m>,
    ) {
        if outcome {
            self.note_match();
        }
        self.assume_part(condition, outcome, tested_places);
    }

    fn assume_part(
        &mut self,
        condition: &Condition,
        outcome: bool,
        tested_places: &TestedPlaces<'m>,
    ) {
        match (condition, outcome) {
            _ if tested_places.is_empty() => {}
            (Condition::And(parts), true) | (Condition::Or(parts), false) => {
                for part in parts {
                    self.assume_part(part, outcome, tested_places);
                }
            }
            (Condition::Not(inner), _) => self.assume_part(inner, !outcome, tested_places),
            (
                Condition::Is {
                    variable,
                    test: TypeTest::Present,
                    expected,
                },
                _,
            ) => {
                self.assume_presence(variable.span.start, outcome == *expected, tested_places);
            }
            (
                Condition::Is {
                    variable,
                    test: TypeTest::Null,
                    expected,
                },
                _,
            ) if outcome == *expected => {
                self.assume_null(variable.span.start, tested_places);
            }
            (
                Condition::Expr(Expr {
                    kind: ExprKind::Jsonata(jsonata),
                    ..
                }),
                _,
            ) => {
                self.assume_node(&jsonata.expression.root, outcome, tested_places);
            }
            _ => {}
        }
    }

    fn assume_node(&mut self, node: &Node, outcome: bool, tested_places: &TestedPlaces<'m>) {
        match (&node.kind, outcome) {
            (Kind::Binary(Operator::And, left, right), true)
            | (Kind::Binary(Operator::Or, left, right), false) => {
                self.assume_node(left, outcome, tested_places);
                self.assume_node(right, outcome, tested_places);
            }
            (Kind::Binary(Operator::Equal, left, right), true)
            | (Kind::Binary(Operator::NotEqual, left, right), false)
                if matches!(right.kind, Kind::Null) =>
            {
                self.assume_null(left.range.start, tested_places);
            }
            (Kind::Binary(Operator::Equal, left, right), _) => {
                if let Kind::Bool(expected) = right.kind {
                    self.assume_node(left, outcome == expected, tested_places);
                }
            }
            (Kind::Block(nodes), _) if nodes.len() == 1 => {
                self.assume_node(&nodes[0], outcome, tested_places);
            }
            (Kind::Call(callee, arguments), _) => match (&callee.kind, &arguments[..]) {
                (Kind::Variable(name), [value]) if name == "not" => {
                    self.assume_node(value, !outcome, tested_places);
                }
                (Kind::Variable(name), [value]) if name == "exists" => {
                    self.assume_presence(value.range.start, outcome, tested_places);
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn assume_null(&mut self, offset: usize, tested_places: &TestedPlaces<'m>) {
        if let Some((_, place)) = tested_places.iter().find(|(start, _)| *start == offset) {
            self.world.tested.remove(place, Test::NotNull);
        }
    }

    fn assume_presence(
        &mut self,
        offset: usize,
        is_present: bool,
        tested_places: &TestedPlaces<'m>,
    ) {
        let Some((_, place)) = tested_places.iter().find(|(start, _)| *start == offset) else {
            return;
        };
        if !is_present {
            self.world.tested.remove(place, Test::Present);
        }
        let assumption = Assumption {
            place: place.clone(),
            is_present,
        };
        let assumptions = &mut self.world.assumptions;
        if assumptions.len() < MAX_ASSUMPTIONS && !assumptions.contains(&assumption) {
            Rc::make_mut(assumptions).push(assumption);
        }
    }
}
