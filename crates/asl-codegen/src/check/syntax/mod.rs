//! The two small languages inside the strings of a JSONPath state: paths and intrinsic calls.

mod filter;
mod intrinsic;
mod path;
mod regex;

use std::collections::BTreeMap;
use std::ops::Range;

pub(super) use intrinsic::function_name;
pub(super) use path::{PathKind, is_variable_name};

use crate::diagnostic::Code;
use crate::ir::{Expr, ExprKind, Span};

/// Reads one string.
pub(super) struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// Finds a range of `text` in the file.
    locate: &'a dyn Fn(Range<usize>) -> Span,
    /// Whether a backslash in a path makes the next character literal.
    escapes: bool,
    /// How many tests and groups the filters of the current path have.
    filter_size: usize,
    /// The end and key of each placeholder that no string literal has taken, by its start.
    pub placeholders: BTreeMap<usize, (usize, &'a str)>,
    /// Each variable read.
    pub variables: Vec<(String, Span)>,
    /// The mistakes that do not stop the string from being read.
    pub warnings: Vec<SyntaxError>,
}

pub(super) struct SyntaxError {
    pub code: Code,
    pub range: Range<usize>,
    pub message: String,
    pub label: Option<String>,
}

pub(super) type Parsed<T> = Result<T, SyntaxError>;

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, locate: &'a dyn Fn(Range<usize>) -> Span, escapes: bool) -> Self {
        Self {
            text,
            at: 0,
            locate,
            escapes,
            filter_size: 0,
            placeholders: BTreeMap::new(),
            variables: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn bump(&mut self) -> Option<char> {
        let character = self.peek()?;
        self.at += character.len_utf8();
        Some(character)
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    /// As `eat`, after any white space.
    fn eat_token(&mut self, token: &str) -> bool {
        self.skip_spaces();
        self.eat(token)
    }

    fn eat_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|it| !wanted(it)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn skip_spaces(&mut self) {
        self.eat_while(char::is_whitespace);
    }

    fn expr(&self, start: usize, kind: ExprKind) -> Expr {
        let span = (self.locate)(start..self.at);
        Expr { span, kind }
    }

    /// Says that the next character is not what the grammar wants.
    fn expected(&self, code: Code, wanted: &str) -> SyntaxError {
        let (length, found) = match self.peek() {
            Some(' ') => (1, "a space".to_owned()),
            Some(character) => (character.len_utf8(), format!("`{character}`")),
            None => (0, "the end of the string".to_owned()),
        };
        let message = format!("expected {wanted}, found {found}");
        SyntaxError::new(code, self.at..self.at + length, message)
    }
}

impl SyntaxError {
    fn new(code: Code, range: Range<usize>, message: impl Into<String>) -> Self {
        Self {
            code,
            range,
            message: message.into(),
            label: None,
        }
    }

    fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }
}

/// The number, Boolean or null that `word` spells.
fn constant(word: &str) -> Option<ExprKind> {
    match word {
        "null" => Some(ExprKind::Null),
        "true" | "false" => Some(ExprKind::Bool(word == "true")),
        _ => word.parse().ok().map(ExprKind::Number),
    }
}
