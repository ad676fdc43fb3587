//! Choice rules.

use super::{Exit, Expr, Path, Span};

#[derive(Clone, Debug)]
pub struct Choice {
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub span: Span,
    pub comment: Option<String>,
    pub condition: Condition,
    pub exit: Exit,
}

#[derive(Clone, Debug)]
pub enum Condition {
    And(Vec<Condition>),
    Or(Vec<Condition>),
    Not(Box<Condition>),
    /// The operand is a literal of that type, or a path.
    Compare {
        variable: Path,
        kind: Comparable,
        order: Order,
        operand: Expr,
    },
    Matches {
        variable: Path,
        pattern: String,
    },
    Is {
        variable: Path,
        test: TypeTest,
        expected: bool,
    },
    /// JSONata's `Condition`: a Boolean or an expression.
    Expr(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparable {
    String,
    Numeric,
    Boolean,
    Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Equal,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeTest {
    Present,
    Null,
    String,
    Numeric,
    Boolean,
    Timestamp,
}
