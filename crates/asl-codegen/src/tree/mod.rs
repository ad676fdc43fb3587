//! A definition as a tree of JSON values that remember where they were written.

mod canonical;
mod compact;
mod foreign;
mod json;
mod offsets;
mod substitute;
mod yaml;

use std::collections::HashMap;
use std::ops::Range;

pub(crate) use canonical::canonical;
pub(crate) use compact::compact;
pub(crate) use offsets::align;
pub(crate) use substitute::Substituted;

use crate::diagnostic::{Code, Diagnostic, Report};
use crate::ir::Span;
use crate::options::Options;
use crate::source::{Format, Source};

/// How deep arrays and objects may nest in a whole definition. Every later phase recurses.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub span: Span,
    pub value: Value,
    /// The text of an unquoted YAML scalar that only substitution made a number or a Boolean. It is
    /// still a string where a field wants one.
    spelling: Option<Box<Text>>,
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
    let root = match input.format {
        Format::Json => json::parse(input, report),
        Format::Yaml => yaml::parse(input, yaml::Extensions::Refused, report),
    };
    // Much that is no YAML at all reads as one long string.
    let failures: Vec<_> = match &root {
        None => report.error_spans().collect(),
        Some(root) => root.as_text().map(|it| it.span).into_iter().collect(),
    };
    match foreign::recognise(input.source, &failures) {
        Some(explanation) => {
            report.replace_with(explanation);
            None
        }
        None => root,
    }
}

/// Reads a file as it is written, with the tags and merge keys of a deployment template.
pub(crate) fn parse_template(source: &Source) -> (Option<Node>, Vec<Diagnostic>) {
    let options = Options::default();
    let mut report = options.report();
    let root =
        Substituted::new(source, &options, &mut report).and_then(|input| match input.format {
            Format::Json => json::parse(&input, &mut report),
            Format::Yaml => yaml::parse(&input, yaml::Extensions::Allowed, &mut report),
        });
    (root, report.finish())
}

/// About how many bytes a copy of `node` takes.
pub(crate) fn size(node: &Node) -> usize {
    yaml::measure(node).0
}

impl Node {
    fn new(span: Span, value: Value) -> Self {
        Self {
            span,
            value,
            spelling: None,
        }
    }

    /// The member under `key`, if this is an object that has one.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let member = self.members().iter().find(|it| it.key.value == key)?;
        Some(&member.node)
    }

    /// Its members, of which only an object has any.
    pub fn members(&self) -> &[Member] {
        match &self.value {
            Value::Object(members) => members,
            _ => &[],
        }
    }

    /// Its items, of which only an array has any.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::Array(items) => items,
            _ => &[],
        }
    }

    pub fn as_text(&self) -> Option<&Text> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => self.spelling.as_deref(),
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

/// Keeps the last member under each key, as JSON readers do, and reports the repeats.
fn object(written: Vec<Member>, input: &Substituted, report: &mut Report) -> Value {
    let mut places = HashMap::new();
    let mut members: Vec<Member> = Vec::with_capacity(written.len());
    for member in written {
        let key = &member.key;
        let place = *places.entry(key.value.clone()).or_insert(members.len());
        let Some(earlier) = members.get_mut(place) else {
            members.push(member);
            continue;
        };
        let (code, message) = if input.as_written(key) == input.as_written(&earlier.key) {
            (
                Code::DuplicateKey,
                format!("the key `{}` appears twice", key.value),
            )
        } else {
            (
                Code::CollidingKeys,
                format!("after substitution, two keys are `{}`", key.value),
            )
        };
        report.add_with(code, key.span, message, |it| {
            it.secondary(earlier.key.span, "also used here")
        });
        *earlier = member;
    }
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
