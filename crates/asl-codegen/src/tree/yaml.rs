//! YAML 1.2, with its core schema, as far as it maps to JSON.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::{MAX_DEPTH, Member, Node, Quoting, Substituted, Text, Value};
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::ir::Span;
use crate::source::{MAX_DEFINITION_BYTES, too_large};

/// What a node adds to the size of a definition besides its text. It is more than JSON's
/// punctuation, so that a flood of tiny nodes is stopped before it fills memory.
const BYTES_PER_COPIED_NODE: usize = 16;

/// What becomes of CloudFormation's tags and of merge keys, which only deployment templates have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extensions {
    Allowed,
    Refused,
}

pub(super) fn parse(
    input: &Substituted,
    extensions: Extensions,
    report: &mut Report,
) -> Option<Node> {
    let mut reader = Reader {
        events: Parser::new_from_str(&input.text),
        input,
        report,
        anchors: HashMap::new(),
        copied_bytes: 0,
        first_extension: None,
    };
    let Some(first) = reader.next()? else {
        super::empty(reader.report);
        return None;
    };
    let root = reader.node(first, 0)?;
    // This comes last, so that a template with a syntax error is told of that error.
    if let Some(refusal) = reader
        .first_extension
        .take()
        .filter(|_| extensions == Extensions::Refused)
    {
        reader.report.replace_with(refusal);
        return None;
    }
    match reader.next()? {
        // A closing `---` starts a document with nothing in it.
        Some((Event::Scalar { value, .. }, _)) if matches!(&*value, "" | "~") => Some(root),
        Some((_, raw)) => reader.refuse(raw, "the file holds more than one YAML document"),
        None => Some(root),
    }
}

type Spanned<'a> = (Event<'a>, Range<usize>);

struct Reader<'a, 'r> {
    events: Parser<'a, StrInput<'a>>,
    input: &'a Substituted<'a>,
    report: &'a mut Report<'r>,
    anchors: HashMap<usize, Node>,
    /// The size of everything that anchors and aliases have copied.
    copied_bytes: usize,
    /// Why the first tag or merge key cannot stand in a plain definition.
    first_extension: Option<Diagnostic>,
}

impl<'a> Reader<'a, '_> {
    /// The next event of a node, or `Some(None)` at the end of the file.
    #[expect(
        clippy::option_option,
        reason = "here `None` always means a reported mistake"
    )]
    fn next(&mut self) -> Option<Option<Spanned<'a>>> {
        while let Some(event) = self.events.next_event() {
            match event {
                Ok((event, span))
                    if event.is_node()
                        || matches!(
                            event,
                            Event::SequenceEnd { .. } | Event::MappingEnd { .. }
                        ) =>
                {
                    return Some(Some((event, span.byte_range().unwrap_or_default())));
                }
                Ok(_) => {}
                Err(error) => return self.explain(&error),
            }
        }
        Some(None)
    }

    fn node(&mut self, (event, mut raw): Spanned<'a>, depth: usize) -> Option<Node> {
        if let Some(id) = event.alias_id() {
            let Some(anchored) = self.anchors.get(&id) else {
                return self.refuse(raw, "an alias cannot stand inside its own anchor");
            };
            let copy = anchored.clone();
            self.count_copy(&copy, self.input.span(raw), depth)?;
            return Some(copy);
        }
        let tag = event.tag().filter(|tag| tag.is_custom());
        let function = tag.map(|tag| self.function(tag, raw.clone()));
        let anchor = event.anchor_id();
        let mut spelling = None;
        let value = match event {
            Event::Scalar {
                value, style, tag, ..
            } => {
                let is_string = !matches!(style, ScalarStyle::Plain { .. })
                    || function.is_some()
                    || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let text = self.input.string(value.into(), raw.clone(), quoting(style));
                match (!is_string).then(|| plain(&text.value, text.span, self.report)) {
                    Some(Some(value)) => {
                        let was_filled = self.input.as_written(&text) != text.value;
                        spelling = was_filled.then(|| Box::new(text));
                        value
                    }
                    _ => Value::String(text),
                }
            }
            _ if depth == MAX_DEPTH => {
                super::too_deep(self.input.span(raw), self.report);
                return None;
            }
            Event::SequenceStart { .. } => self.sequence(&mut raw, depth + 1)?,
            _ => self.mapping(&mut raw, depth + 1)?,
        };
        let span = self.input.span(raw);
        let mut node = Node {
            span,
            value,
            spelling,
        };
        if let Some(key) = function {
            node = Node::new(span, Value::Object(vec![Member { key, node }]));
        }
        if let Some(id) = anchor {
            self.count_copy(&node, span, depth)?;
            self.anchors.insert(id, node.clone());
        }
        Some(node)
    }

    fn sequence(&mut self, raw: &mut Range<usize>, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        while let Some(item) = self.next_inside(raw)? {
            items.push(self.node(item, depth)?);
        }
        Some(Value::Array(items))
    }

    fn mapping(&mut self, raw: &mut Range<usize>, depth: usize) -> Option<Value> {
        let (mut members, mut merged) = (Vec::new(), Vec::new());
        while let Some((event, place)) = self.next_inside(raw)? {
            let anchor = event.anchor_id();
            let key = match event {
                Event::Scalar {
                    value,
                    style: ScalarStyle::Plain { .. },
                    ..
                } if value == "<<" => {
                    merged.extend(self.merge(place, depth)?);
                    continue;
                }
                // A key is always a string in JSON, so `1:` and `null:` keep their spelling.
                Event::Scalar { value, style, .. } => {
                    self.input.string(value.into(), place, quoting(style))
                }
                event => {
                    let Value::String(text) = self.node((event, place.clone()), depth)?.value
                    else {
                        let message = "a key must be a string: if this is `{{ }}`, quote it";
                        return self.refuse(place, message);
                    };
                    text
                }
            };
            if let Some(id) = anchor {
                let (span, value) = (key.span, Value::String(key.clone()));
                self.anchors.insert(id, Node::new(span, value));
            }
            let value = self.next()??;
            let node = self.node(value, depth)?;
            members.push(Member { key, node });
        }
        if !merged.is_empty() {
            // The mapping's own keys win, and then those that were merged first.
            let mut keys: HashSet<_> = members.iter().map(|it| it.key.value.clone()).collect();
            members.extend(
                merged
                    .into_iter()
                    .filter(|it| keys.insert(it.key.value.clone())),
            );
        }
        Some(super::object(members, self.input, self.report))
    }

    /// The members that the merge key at `raw` brings in, from one mapping or a list of them.
    fn merge(&mut self, raw: Range<usize>, depth: usize) -> Option<Vec<Member>> {
        let message = "YAML 1.2 has no merge key: write the fields out, or quote `<<`";
        let span = self.input.span(raw.clone());
        (self.first_extension).get_or_insert_with(|| Diagnostic::new(Code::Syntax, span, message));
        let value = self.next()??;
        let node = self.node(value, depth)?;
        let mappings = match node.value {
            Value::Array(items) => items,
            _ => vec![node],
        };
        let mut merged = Vec::new();
        for mapping in mappings {
            let Value::Object(members) = mapping.value else {
                return self.refuse(raw, "a merge key takes a mapping, or a list of them");
            };
            merged.extend(members);
        }
        Some(merged)
    }

    /// The long name of the CloudFormation function that `tag` is short for.
    fn function(&mut self, tag: &Tag, raw: Range<usize>) -> Text {
        let span = self.input.span(raw.clone());
        self.first_extension.get_or_insert_with(|| {
            let message = format!(
                "the YAML tag `{}` has no meaning in a definition",
                tag.original()
            );
            let mut refusal = Diagnostic::new(Code::NotADefinition, span, message);
            refusal.help("if a deployment template includes this file, read that template instead");
            refusal
        });
        let name = match tag.suffix() {
            name @ ("Ref" | "Condition") => name.to_owned(),
            name => format!("Fn::{name}"),
        };
        self.input.string(name, raw.start..raw.start, Quoting::None)
    }

    /// As `next`, but stops at the end of the collection at `raw`, which it extends that far.
    #[expect(clippy::option_option, reason = "as for `next`")]
    fn next_inside(&mut self, raw: &mut Range<usize>) -> Option<Option<Spanned<'a>>> {
        let (event, place) = self.next()??;
        raw.end = place.end;
        Some(event.is_node().then_some((event, place)))
    }

    /// Holds a copy of `node` at `depth` to the limits, as if it had been written out.
    fn count_copy(&mut self, node: &Node, span: Span, depth: usize) -> Option<()> {
        let (bytes, height) = measure(node);
        self.copied_bytes += bytes;
        if depth + height > MAX_DEPTH {
            super::too_deep(span, self.report);
            return None;
        }
        if self.input.text.len() + self.copied_bytes > MAX_DEFINITION_BYTES {
            let message = format!("with its aliases expanded, {}", too_large());
            self.report.add(Code::LimitExceeded, span, message);
            return None;
        }
        Some(())
    }

    fn explain<T>(&mut self, error: &ScanError) -> Option<T> {
        let at = error.marker().byte_offset().unwrap_or_default();
        if matches!(
            error.kind(),
            granit_parser::ErrorKind::RecursionLimitExceeded
        ) {
            super::too_deep(self.input.span(at..at), self.report);
            return None;
        }
        let (before, after) = self
            .input
            .text
            .split_at(self.input.text.floor_char_boundary(at));
        if after.starts_with("```") {
            return self.refuse(at..at + 3, "this is a Markdown code fence: remove it");
        }
        // Text that is copied from a web page often has these, and they look like spaces.
        let last_lines = before
            .rmatch_indices('\n')
            .nth(1)
            .map_or(0, |(start, _)| start);
        let line_end = before.len() + after.find('\n').unwrap_or(after.len());
        if let Some(index) = self.input.text[last_lines..line_end].find('\u{a0}') {
            let start = last_lines + index;
            return self.refuse(
                start..start + 2,
                "YAML does not take a no-break space for a space",
            );
        }
        if before.ends_with('{') && after.starts_with('%') {
            return self.refuse(at - 1..at + 1, "in YAML, a JSONata expression needs quotes");
        }
        self.refuse(at..at, &format!("invalid YAML: {}", error.info()))
    }

    fn refuse<T>(&mut self, raw: Range<usize>, message: &str) -> Option<T> {
        let (input, at) = (self.input, raw.start);
        (self.report).add_with(Code::Syntax, input.span(raw), message, |it| {
            input.note_substitution(at, it)
        });
        None
    }
}

/// The value of an unquoted scalar, unless it is a string.
fn plain(text: &str, span: Span, report: &mut Report) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let digits = match text {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Value::Null),
        "true" | "True" | "TRUE" => return Some(Value::Bool(true)),
        "false" | "False" | "FALSE" => return Some(Value::Bool(false)),
        // Numbers in YAML, which `number` refuses.
        ".nan" | ".NaN" | ".NAN" => text.to_owned(),
        _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") => text.to_owned(),
        _ if !unsigned.starts_with(|it: char| it.is_ascii_digit() || it == '.') => return None,
        _ => match text.split_at_checked(2) {
            Some(("0x", digits)) => u64::from_str_radix(digits, 16).ok()?.to_string(),
            Some(("0o", digits)) => u64::from_str_radix(digits, 8).ok()?.to_string(),
            _ => match text.parse::<i128>() {
                Ok(integer) => integer.to_string(),
                Err(_) => format!("{:?}", text.parse::<f64>().ok()?),
            },
        },
    };
    Some(super::number(&digits, span, report))
}

fn quoting(style: ScalarStyle) -> Quoting {
    match style {
        ScalarStyle::SingleQuoted { .. } => Quoting::Single,
        ScalarStyle::DoubleQuoted { .. } => Quoting::Double,
        _ => Quoting::None,
    }
}

/// A node's size in bytes, and how many levels it nests.
pub(super) fn measure(node: &Node) -> (usize, usize) {
    let add = |(bytes, height): (usize, usize), child| {
        let (child_bytes, child_height) = measure(child);
        (bytes + child_bytes, height.max(child_height + 1))
    };
    match &node.value {
        Value::String(text) => (BYTES_PER_COPIED_NODE + text.raw.len(), 0),
        Value::Array(items) => items.iter().fold((BYTES_PER_COPIED_NODE, 1), add),
        Value::Object(members) => {
            let keys: usize = members.iter().map(|member| member.key.raw.len()).sum();
            let values = members.iter().map(|member| &member.node);
            values.fold((BYTES_PER_COPIED_NODE + keys, 1), add)
        }
        _ => (BYTES_PER_COPIED_NODE, 0),
    }
}
