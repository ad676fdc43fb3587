//! What a call takes in one place of its parameters, whether a model says so or `http.rs`.

use asl_aws_models::{Family, Kind, Member, Shape};

use super::http::{Field, Form};
use super::written::Value;

/// The ends of the names of members that never hold JSON text.
const NAME_SUFFIXES: [&str; 9] = [
    "arn",
    "bucket",
    "expression",
    "id",
    "identifier",
    "key",
    "name",
    "uri",
    "url",
];

/// A type, which is read only when a value is checked against it, since models are recursive.
#[derive(Clone, Copy)]
pub(super) enum Type {
    Model(Family, Member),
    Fixed(Form),
}

pub(super) enum Wanted {
    Any,
    Bool,
    Integer,
    Number,
    Timestamp,
    /// A string, for which an array or an object stands as its JSON text.
    Text,
    /// A string that names something, with the values that it is known to have.
    Name(Vec<&'static str>),
    /// One of these strings exactly, since the Task fails with any other.
    OneOf(&'static [&'static str]),
    Array(Type),
    Map(Type),
    Object(Vec<Parameter>),
}

pub(super) struct Parameter {
    /// As a Task writes it.
    pub name: String,
    pub is_required: bool,
    pub of: Type,
}

impl Type {
    pub fn read(self, value: &Value<'_>) -> Wanted {
        match self {
            Self::Model(family, member) => modelled(family, member, value),
            Self::Fixed(Form::Any) => Wanted::Any,
            Self::Fixed(Form::Bool) => Wanted::Bool,
            Self::Fixed(Form::Name) => Wanted::Name(Vec::new()),
            Self::Fixed(Form::OneOf(values)) => Wanted::OneOf(values),
            Self::Fixed(Form::Array(&item)) => Wanted::Array(Self::Fixed(item)),
            Self::Fixed(Form::Map(&value)) => Wanted::Map(Self::Fixed(value)),
            Self::Fixed(Form::Object(fields)) => Wanted::Object(Parameter::fixed(fields)),
        }
    }
}

fn modelled(family: Family, member: Member, value: &Value<'_>) -> Wanted {
    let shape = member.shape();
    // The optimized integration with DynamoDB takes a bare string for `{"S": ...}`.
    let is_shorthand = family == Family::Optimized
        && shape.name() == "AttributeValue"
        && matches!(value, Value::String(_));
    match shape.kind() {
        _ if is_shorthand => Wanted::Any,
        Kind::Structure | Kind::Union => Wanted::Object(Parameter::modelled(family, shape)),
        Kind::Document | Kind::Blob => Wanted::Any,
        Kind::List { item } => Wanted::Array(Type::Model(family, item)),
        Kind::Map { value, .. } => Wanted::Map(Type::Model(family, value)),
        Kind::String => {
            let name = member.name().to_lowercase();
            let values: Vec<_> = shape.values().collect();
            if values.is_empty() && !NAME_SUFFIXES.iter().any(|it| name.ends_with(it)) {
                Wanted::Text
            } else {
                Wanted::Name(values)
            }
        }
        Kind::Boolean => Wanted::Bool,
        Kind::Integer | Kind::Long => Wanted::Integer,
        Kind::Float | Kind::Double => Wanted::Number,
        Kind::Timestamp => Wanted::Timestamp,
    }
}

impl Wanted {
    /// Whether a value of this kind will do, whatever its parts are. Numbers and Booleans may be
    /// given as text.
    pub fn takes(&self, value: &Value<'_>) -> bool {
        match (self, value) {
            (Self::Bool, Value::String(Some(text))) => matches!(*text, "true" | "false"),
            (Self::Timestamp, Value::String(Some(text))) => asl_timestamp::parse(text).is_some(),
            (Self::Integer, Value::Number(Some(number))) => number.fract() == 0.0,
            (Self::Integer, Value::String(Some(text))) => text.parse::<i64>().is_ok(),
            (Self::Number, Value::String(Some(text))) => text.parse::<f64>().is_ok(),
            (Self::Any, _)
            | (_, Value::Unknown | Value::Null)
            | (Self::Bool, Value::Bool | Value::String(_))
            | (
                Self::Integer | Self::Number | Self::Timestamp,
                Value::Number(_) | Value::String(_),
            )
            | (Self::Text | Self::Name(_) | Self::OneOf(_), Value::String(_))
            | (Self::Text | Self::Array(_), Value::Array(_))
            | (Self::Text | Self::Map(_) | Self::Object(_), Value::Object { .. }) => true,
            _ => false,
        }
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Self::Any => "any value",
            Self::Bool => "a Boolean",
            Self::Integer => "a whole number",
            Self::Number => "a number",
            Self::Timestamp => "a timestamp such as `2030-01-31T09:00:00Z`",
            Self::Text | Self::Name(_) | Self::OneOf(_) => "a string",
            Self::Array(_) => "an array",
            Self::Map(_) | Self::Object(_) => "an object",
        }
    }
}

impl Parameter {
    pub fn modelled(family: Family, structure: Shape) -> Vec<Self> {
        let parameter = |member: Member| Self {
            name: family.member_name(member.name()),
            is_required: member.is_required() && !member.is_idempotency_token(),
            of: Type::Model(family, member),
        };
        structure.members().map(parameter).collect()
    }

    pub fn fixed(fields: &[Field]) -> Vec<Self> {
        let parameter = |field: &Field| Self {
            name: field.name.to_owned(),
            is_required: field.is_required,
            of: Type::Fixed(field.form),
        };
        fields.iter().map(parameter).collect()
    }

    pub fn is_named(&self, key: &str) -> bool {
        match self.of {
            Type::Model(family, member) => family.accepts(member.name(), key),
            Type::Fixed(_) => self.name == key,
        }
    }
}
