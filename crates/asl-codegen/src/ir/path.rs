//! JSONPath.

use super::{Expr, Order, Span};

#[derive(Clone, Debug)]
pub struct Path {
    /// As written, for messages.
    pub text: String,
    pub span: Span,
    pub root: Root,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Root {
    /// `$`
    Input,
    /// `$$`
    Context,
    /// `$name`
    Variable(String),
    /// `@`, in a filter.
    Current,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// A function such as `.length()` is a member too, as on AWS.
    Member(String),
    /// A negative index is accepted and never matches, as on AWS.
    Index(i64),
    /// `[(@.length-n)]`
    FromEnd(usize),
    Members(Vec<String>),
    Indexes(Vec<i64>),
    Slice(Option<i64>, Option<i64>),
    Wildcard,
    /// `..`: the value and everything below it, to which the next step applies.
    Descend,
    Filter(Filter),
}

#[derive(Clone, Debug)]
pub enum Filter {
    And(Box<Filter>, Box<Filter>),
    Or(Box<Filter>, Box<Filter>),
    Not(Box<Filter>),
    Exists(Path),
    /// Each side is a literal or a path.
    Compare(Box<Expr>, Order, Box<Expr>),
    /// Not the negation of `==`: both are false for a missing member.
    NotEqual(Box<Expr>, Box<Expr>),
    /// `=~`, with the flags folded into the pattern as `(?i)`.
    Regex(Path, String),
}

impl Path {
    /// Whether it names one value, rather than giving an array of matches.
    pub fn is_definite(&self) -> bool {
        self.steps.iter().all(|step| {
            matches!(
                step,
                Step::Member(_) | Step::Members(_) | Step::Index(_) | Step::FromEnd(_)
            )
        })
    }
}
