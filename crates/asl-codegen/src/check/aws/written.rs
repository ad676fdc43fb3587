//! What the text of a Task's parameters says of their value, in either query language.

use crate::ir::{Expr, ExprKind, Intrinsic, Jsonata, Span, placeholders};
use crate::jsonata::ast::{Kind, Node, Operator};

pub(super) struct Written<'m> {
    pub span: Span,
    pub value: Value<'m>,
}

/// A scalar holds `None` if it is computed.
pub(super) enum Value<'m> {
    Unknown,
    Null,
    Bool,
    Number(Option<f64>),
    String(Option<&'m str>),
    Array(Vec<Written<'m>>),
    Object {
        members: Vec<(&'m str, Written<'m>)>,
        /// Whether it may have others, whose names are computed.
        is_open: bool,
    },
    /// The arms of a condition.
    Either(Vec<Written<'m>>),
}

impl<'m> Written<'m> {
    pub fn of(expr: &'m Expr) -> Self {
        let value = match &expr.kind {
            ExprKind::Null => Value::Null,
            ExprKind::Bool(_) => Value::Bool,
            ExprKind::Number(number) => Value::Number(number.as_f64()),
            ExprKind::String(text) => Value::String(Some(text)),
            ExprKind::Text(_) => Value::String(None),
            ExprKind::Array(items) => Value::Array(items.iter().map(Self::of).collect()),
            ExprKind::Object(members) => Value::Object {
                members: (members.iter().map(|(key, it)| (&**key, Self::of(it)))).collect(),
                is_open: false,
            },
            ExprKind::Path(_) => Value::Unknown,
            ExprKind::Call(call) => match call.function {
                Intrinsic::Array => Value::Array(call.arguments.iter().map(Self::of).collect()),
                Intrinsic::Format | Intrinsic::JsonToString | Intrinsic::Uuid => {
                    Value::String(None)
                }
                _ => Value::Unknown,
            },
            ExprKind::Jsonata(jsonata) => Self::node(jsonata, &jsonata.expression.root).value,
        };
        let span = expr.span;
        Self { span, value }
    }

    fn node(source: &'m Jsonata, node: &'m Node) -> Self {
        let part = |node| Self::node(source, node);
        let value = match &node.kind {
            _ if node.keeps_array => Value::Unknown,
            Kind::Null => Value::Null,
            Kind::Bool(_) => Value::Bool,
            Kind::Integer(_) => Value::Number(None),
            Kind::Float(number) => Value::Number(Some(*number)),
            Kind::String(_) | Kind::Binary(Operator::Concatenate, ..) => Value::String(text(node)),
            Kind::Array(nodes) => {
                let mut items = Vec::new();
                for node in nodes {
                    if node.is_array_constructor() {
                        items.push(part(node));
                    } else {
                        part(node).flatten_into(&mut items);
                    }
                }
                Value::Array(items)
            }
            Kind::Object(pairs) => {
                let named = |(key, value): &'m (_, _)| Some((text(key)?, part(value)));
                let members: Vec<_> = pairs.iter().filter_map(named).collect();
                let is_open = members.len() < pairs.len();
                Value::Object { members, is_open }
            }
            Kind::Condition {
                then, otherwise, ..
            } => Value::Either(
                [then]
                    .into_iter()
                    .chain(otherwise)
                    .map(|it| part(it))
                    .collect(),
            ),
            Kind::Block(nodes) => nodes.last().map_or(Value::Unknown, |it| part(it).value),
            _ => Value::Unknown,
        };
        let [start, end] = [node.range.start, node.range.end]
            .map(|offset| source.offsets[offset.min(source.text.len())]);
        let span = Span { start, end };
        Self { span, value }
    }

    /// Adds each item that it may put into a JSONata array, which takes in the items of an array.
    fn flatten_into(self, items: &mut Vec<Self>) {
        match self.value {
            Value::Array(own) => items.extend(own),
            Value::Either(arms) => arms.into_iter().for_each(|it| it.flatten_into(items)),
            _ => items.push(self),
        }
    }
}

impl Value<'_> {
    /// Its kind, for a message.
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Unknown | Self::Either(_) => "a value",
            Self::Null => "null",
            Self::Bool => "a Boolean",
            Self::Number(Some(number)) if number.fract() != 0.0 => "a fraction",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Array(_) => "an array",
            Self::Object { .. } => "an object",
        }
    }
}

fn text(node: &Node) -> Option<&str> {
    match &node.kind {
        Kind::String(text) if placeholders(text).next().is_none() => Some(text),
        _ => None,
    }
}
