//! A definition written as tokens: its JSON text, and the way back from that text to the tokens.

use std::ops::Range;

use proc_macro2::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};
use syn::{Error, Lit};

pub struct Json {
    pub text: String,
    pub tokens: TokenMap,
    /// For literals that are Rust but not JSON. The text has their values instead.
    pub errors: TokenStream,
}

/// The bytes that each token became, in order.
pub struct TokenMap(Vec<(Range<usize>, Span)>);

pub fn to_json(group: &Group) -> Json {
    let mut json = Json {
        text: String::new(),
        tokens: TokenMap(Vec::new()),
        errors: TokenStream::new(),
    };
    json.group(group);
    json
}

impl TokenMap {
    /// The offset of each token, with its line and column.
    pub fn anchors(&self) -> Vec<(usize, usize, usize)> {
        let anchor = |(range, span): &(Range<usize>, Span)| {
            (range.start, span.unwrap().line(), span.unwrap().column())
        };
        self.0.iter().map(anchor).collect()
    }

    /// The offset of each token, with its span.
    pub fn spans(&self) -> Vec<(usize, Span)> {
        let spans = self.0.iter().map(|(range, span)| (range.start, *span));
        spans.collect()
    }

    /// The token at a byte of the text, or the last before it.
    pub fn at(&self, offset: usize) -> &(Range<usize>, Span) {
        let after = self.0.partition_point(|(range, _)| range.start <= offset);
        &self.0[after.saturating_sub(1)]
    }
}

impl Json {
    fn group(&mut self, group: &Group) {
        let (open, close) = match group.delimiter() {
            Delimiter::Brace => ("{", "}"),
            Delimiter::Bracket => ("[", "]"),
            Delimiter::Parenthesis => ("(", ")"),
            // Around a fragment that a `macro_rules!` has passed on.
            Delimiter::None => ("", ""),
        };
        self.push(open, group.span_open());
        for token in group.stream() {
            match &token {
                TokenTree::Group(group) => self.group(group),
                TokenTree::Literal(literal) => self.literal(literal),
                TokenTree::Ident(_) | TokenTree::Punct(_) => {
                    self.push(&token.to_string(), token.span());
                }
            }
        }
        self.push(close, group.span_close());
    }

    fn literal(&mut self, literal: &Literal) {
        let written = literal.to_string();
        let text = match Lit::new(literal.clone()) {
            Lit::Str(string) if string.suffix().is_empty() => {
                serde_json::Value::from(string.value()).to_string()
            }
            Lit::Int(number) => self.number(literal, number.base10_digits()),
            Lit::Float(number) => self.number(literal, number.base10_digits()),
            _ => written,
        };
        self.push(&text, literal.span());
    }

    fn number(&mut self, literal: &Literal, digits: &str) -> String {
        let written = literal.to_string();
        let is_json = |text: &str| serde_json::from_str::<serde_json::Number>(text).is_ok();
        let value = digits.parse::<f64>().unwrap_or(f64::INFINITY);
        // A number that is too large is the checker's to report.
        if is_json(&written) || value.is_infinite() {
            return written;
        }
        let fixed = if is_json(digits) {
            digits.to_owned()
        } else {
            value.to_string()
        };
        let message = format!("[syntax] `{written}` is not a JSON number\n= help: write `{fixed}`");
        self.errors
            .extend(Error::new(literal.span(), message).into_compile_error());
        fixed
    }

    /// Only words are kept apart, so that `-1` and `${Key}` stay whole.
    fn push(&mut self, text: &str, span: Span) {
        if text.is_empty() {
            return;
        }
        if self.text.ends_with(char::is_alphanumeric) && text.starts_with(char::is_alphanumeric) {
            self.text.push(' ');
        }
        let start = self.text.len();
        self.text += text;
        self.tokens.0.push((start..self.text.len(), span));
    }
}
