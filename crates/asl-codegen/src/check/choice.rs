//! Choice rules.

use std::sync::LazyLock;

use super::Checker;
use super::fields::{Field, Fields};
use super::jsonata::ExtraMember;
use super::syntax::PathKind;
use crate::diagnostic::Code;
use crate::ir::{
    Choice, Comparable, Condition, Expr, ExprKind, Language, Order, Rule, StateId, TypeTest,
};

/// How deep `And`, `Or` and `Not` may nest.
const MAX_NESTING: usize = 64;

const TEST: &[&str] = &["Variable", "Comment"];
const TOP_LEVEL: &[&str] = &["Condition", "Next", "Assign", "Output"];

#[derive(Clone, Copy)]
enum Operator {
    And,
    Or,
    Not,
    Compare(Comparable, Order),
    Matches,
    Is(TypeTest),
}

static OPERATORS: LazyLock<Vec<(String, Operator)>> = LazyLock::new(|| {
    let mut operators = Vec::from(
        [
            ("And", Operator::And),
            ("Or", Operator::Or),
            ("Not", Operator::Not),
            ("StringMatches", Operator::Matches),
            ("IsPresent", Operator::Is(TypeTest::Present)),
            ("IsNull", Operator::Is(TypeTest::Null)),
            ("IsString", Operator::Is(TypeTest::String)),
            ("IsNumeric", Operator::Is(TypeTest::Numeric)),
            ("IsBoolean", Operator::Is(TypeTest::Boolean)),
            ("IsTimestamp", Operator::Is(TypeTest::Timestamp)),
        ]
        .map(|(name, operator)| (name.to_owned(), operator)),
    );
    let orders = [
        ("Equals", Order::Equal),
        ("LessThan", Order::Less),
        ("GreaterThan", Order::Greater),
        ("LessThanEquals", Order::LessOrEqual),
        ("GreaterThanEquals", Order::GreaterOrEqual),
    ];
    for (prefix, kind, orders) in [
        ("String", Comparable::String, &orders[..]),
        ("Numeric", Comparable::Numeric, &orders),
        ("Timestamp", Comparable::Timestamp, &orders),
        ("Boolean", Comparable::Boolean, &orders[..1]),
    ] {
        for &(relation, order) in orders {
            for suffix in ["", "Path"] {
                operators.push((
                    format!("{prefix}{relation}{suffix}"),
                    Operator::Compare(kind, order),
                ));
            }
        }
    }
    operators
});

static OPERATOR_NAMES: LazyLock<Vec<&str>> =
    LazyLock::new(|| OPERATORS.iter().map(|(name, _)| name.as_str()).collect());

pub(super) fn is_operator(field: &str) -> bool {
    operator(field).is_some()
}

fn operator(field: &str) -> Option<Operator> {
    OPERATORS
        .iter()
        .find(|(name, _)| name == field)
        .map(|&(_, operator)| operator)
}

impl Checker<'_, '_> {
    pub(super) fn choice(&mut self, id: StateId, fields: &Fields) -> Choice {
        let list = self.required(fields, "Choices");
        let Some((list, items)) = list.and_then(|list| Some((list, self.non_empty_array(list)?)))
        else {
            self.mark_graph_incomplete();
            return Choice { rules: Vec::new() };
        };
        let rules: Vec<Rule> = items
            .iter()
            .filter_map(|item| self.rule(id, list.part(item)))
            .collect();
        if rules.len() < items.len() {
            self.mark_graph_incomplete();
        }
        Choice { rules }
    }

    fn rule(&mut self, state: StateId, field: Field) -> Option<Rule> {
        let fields = self.fields(field, "a Choice rule", &[TEST, TOP_LEVEL, &OPERATOR_NAMES])?;
        let next = self.required(&fields, "Next");
        let next = self.transition(next);
        let mut exit = self.exit(&fields, ExtraMember::None, next);
        exit.output_path = self.machine[state].exit.output_path.clone();
        let comment = self.comment(&fields);
        let condition = match self.language {
            Language::JsonPath => self.condition(&fields, 0)?,
            Language::Jsonata => {
                let field = self.required(&fields, "Condition")?;
                let literal =
                    |checker: &mut Self, field: Field| checker.boolean(field).map(ExprKind::Bool);
                Condition::Expr(self.computable(field, literal)?)
            }
        };
        Some(Rule {
            span: field.node.span,
            comment,
            condition,
            exit,
        })
    }

    fn condition(&mut self, fields: &Fields, depth: usize) -> Option<Condition> {
        let Some(field) = self.only(fields.iter().filter(|it| is_operator(it.name))) else {
            self.missing(
                fields,
                "an operator, such as `StringEquals`, `IsPresent` or `And`",
            );
            return None;
        };
        let operator = operator(field.name)?;
        if matches!(operator, Operator::And | Operator::Or | Operator::Not) {
            self.one_of(fields, &[field.name, "Variable"]);
        }
        match operator {
            Operator::And => self.nested_rules(field, depth).map(Condition::And),
            Operator::Or => self.nested_rules(field, depth).map(Condition::Or),
            Operator::Not => Some(Condition::Not(Box::new(self.nested_rule(field, depth)?))),
            _ => self.test(fields, field, operator),
        }
    }

    fn nested_rules(&mut self, field: Field, depth: usize) -> Option<Vec<Condition>> {
        let items = self.non_empty_array(field)?.iter();
        Some(
            items
                .filter_map(|item| self.nested_rule(field.part(item), depth))
                .collect(),
        )
    }

    fn nested_rule(&mut self, field: Field, depth: usize) -> Option<Condition> {
        if depth == MAX_NESTING {
            let message = format!("Choice rules nest deeper than the limit of {MAX_NESTING}");
            self.report.add(Code::LimitExceeded, field.key, message);
            return None;
        }
        let fields = self.fields(field, "a nested Choice rule", &[TEST, &OPERATOR_NAMES])?;
        self.comment(&fields);
        self.condition(&fields, depth + 1)
    }

    /// `Variable`, and the operator in `field`.
    fn test(&mut self, fields: &Fields, field: Field, operator: Operator) -> Option<Condition> {
        let variable = self
            .required(fields, "Variable")
            .and_then(|it| self.path(it, PathKind::Any));
        Some(match operator {
            Operator::Compare(kind, order) => {
                let operand = self.operand(field, kind)?;
                Condition::Compare {
                    variable: variable?,
                    kind,
                    order,
                    operand,
                }
            }
            Operator::Is(test) => {
                let expected = self.boolean(field)?;
                Condition::Is {
                    variable: variable?,
                    test,
                    expected,
                }
            }
            _ => {
                let pattern = self.string(field)?.value.clone();
                Condition::Matches {
                    variable: variable?,
                    pattern,
                }
            }
        })
    }

    fn operand(&mut self, field: Field, kind: Comparable) -> Option<Expr> {
        let kind = match kind {
            _ if field.name.ends_with("Path") => {
                ExprKind::Path(Box::new(self.path(field, PathKind::Any)?))
            }
            Comparable::String => ExprKind::String(self.string(field)?.value.clone()),
            Comparable::Numeric => ExprKind::Number(self.number(field)?),
            Comparable::Boolean => ExprKind::Bool(self.boolean(field)?),
            Comparable::Timestamp => self.timestamp(field)?,
        };
        let span = field.node.span;
        Some(Expr { span, kind })
    }
}
