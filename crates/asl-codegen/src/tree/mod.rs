//! A definition as a tree of JSON values that remember where they were written.

mod canonical;
mod json;
mod offsets;
mod substitute;
mod yaml;

use std::collections::HashMap;
use std::ops::Range;

pub(crate) use canonical::canonical;
pub(crate) use substitute::{Substituted, unfilled};

use crate::diagnostic::{Code, Report};
use crate::ir::Span;
use crate::source::Format;

/// How deep arrays and objects may nest in a whole definition. Every later phase recurses.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub span: Span,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    Number(serde_json::Number),
    String(Text),
    Array(Vec<Node>),
    /// Keys are distinct.
    Object(Vec<Member>),
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub key: Text,
    pub node: Node,
}

/// A string, with what it takes to find each of its characters in the file.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub value: String,
    pub span: Span,
    /// Its place after substitution, quotes included.
    raw: Range<usize>,
    quoting: Quoting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Quoting {
    None,
    Single,
    Double,
}

/// Gives no tree if a mistake leaves the shape of the definition in doubt.
pub(crate) fn parse(input: &Substituted, report: &mut Report) -> Option<Node> {
    match input.source.format() {
        Format::Json => json::parse(input, report),
        Format::Yaml => yaml::parse(input, report),
    }
}

impl Node {
    /// The member under `key`, if this is an object that has one.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Object(members) = &self.value else {
            return None;
        };
        let member = members.iter().find(|member| member.key.value == key)?;
        Some(&member.node)
    }

    pub fn as_text(&self) -> Option<&Text> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// Its type, with an article.
    pub fn describe(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a Boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "a string",
            Value::Array(_) => "an array",
            Value::Object(_) => "an object",
        }
    }
}

/// Keeps the first member under each key, and reports the others.
fn object(mut members: Vec<Member>, report: &mut Report) -> Value {
    let mut seen = HashMap::new();
    members.retain(|Member { key, .. }| {
        let Some(&first) = seen.get(&key.value) else {
            seen.insert(key.value.clone(), key.span);
            return true;
        };
        let message = format!("the key `{}` appears twice", key.value);
        report.add_with(Code::DuplicateKey, key.span, message, |it| {
            it.secondary(first, "first used here")
        });
        false
    });
    Value::Object(members)
}

/// Reads a number in JSON's syntax.
fn number(digits: &str, span: Span, report: &mut Report) -> Value {
    Value::Number(digits.parse().unwrap_or_else(|_| {
        let message = format!("`{digits}` is not a number that JSON can hold");
        report.add(Code::Syntax, span, message);
        1.into()
    }))
}

fn too_deep(span: Span, report: &mut Report) {
    let message = format!("the definition nests deeper than the limit of {MAX_DEPTH} levels");
    report.add(Code::LimitExceeded, span, message);
}

fn empty(report: &mut Report) {
    report.add(Code::Syntax, Span::default(), "the definition is empty");
}
