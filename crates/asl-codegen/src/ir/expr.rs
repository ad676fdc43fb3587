//! Anything that gives a value: literals, templates, paths, intrinsic calls and JSONata.

use std::ops::Range;

use super::{Path, Span};
use crate::jsonata::Expression;

#[derive(Clone, Debug)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Null,
    Bool(bool),
    Number(serde_json::Number),
    String(String),
    /// A string literal with at least one setting in it.
    Text(Vec<Piece>),
    Array(Vec<Expr>),
    /// Keys are distinct, and have lost their `.$`.
    Object(Vec<(String, Expr)>),
    Path(Box<Path>),
    Call(Call),
    Jsonata(Box<Jsonata>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Literal(String),
    /// The key of a `${Key}` that is set when the `Workflow` is built.
    Setting(String),
}

#[derive(Clone, Debug)]
pub struct Jsonata {
    /// The text between `{%` and `%}`, to which the expression's offsets refer.
    pub text: String,
    /// Where each byte of `text`, and its end, lie in the definition.
    pub offsets: Vec<usize>,
    pub expression: Expression,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// As written, for messages.
    pub text: String,
    pub function: Intrinsic,
    /// String literals are unescaped. The number of arguments is one that `function` takes.
    pub arguments: Vec<Expr>,
    /// For `Format` with a literal template: its text around each unescaped `{}`, as `String`s
    /// and `Text`s. `None` if a `{` is left open, which fails when run.
    pub template: Option<Vec<Expr>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Array,
    ArrayContains,
    ArrayGetItem,
    ArrayLength,
    ArrayPartition,
    ArrayRange,
    ArrayUnique,
    Base64Decode,
    Base64Encode,
    Format,
    Hash,
    JsonMerge,
    JsonToString,
    MathAdd,
    MathRandom,
    StringSplit,
    StringToJson,
    Uuid,
}

impl Expr {
    /// The path, call or expression that computes it, for messages. Empty for anything else.
    pub fn source(&self) -> &str {
        match &self.kind {
            ExprKind::Path(path) => &path.text,
            ExprKind::Call(call) => &call.text,
            ExprKind::Jsonata(jsonata) => jsonata.text.trim(),
            _ => "",
        }
    }
}

impl Piece {
    /// Cuts `text` at its placeholders. Keys are trimmed, and `${}` is plain text.
    pub fn split(text: &str) -> Vec<Self> {
        Self::split_at(text, placeholders(text))
    }

    pub(super) fn split_at<'t>(
        text: &str,
        placeholders: impl IntoIterator<Item = (Range<usize>, &'t str)>,
    ) -> Vec<Self> {
        let mut pieces = Vec::new();
        let mut done = 0;
        for (range, key) in placeholders {
            if done < range.start {
                pieces.push(Self::Literal(text[done..range.start].to_owned()));
            }
            pieces.push(Self::Setting(key.to_owned()));
            done = range.end;
        }
        if done < text.len() {
            pieces.push(Self::Literal(text[done..].to_owned()));
        }
        pieces
    }
}

/// As it was written.
impl std::fmt::Display for Piece {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Literal(text) => formatter.write_str(text),
            Self::Setting(key) => write!(formatter, "${{{key}}}"),
        }
    }
}

/// The place and key of each `${Key}` in `text`.
pub fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices("${").filter_map(|(start, _)| {
        let rest = &text[start + 2..];
        let length = rest.find(['{', '}', '"', '\'', '\n'])?;
        let key = rest[..length].trim();
        (rest[length..].starts_with('}') && !key.is_empty())
            .then_some((start..start + length + 3, key))
    })
}
