//! Gives a Task's parameters to a codec, as the types that the model has for them.

use std::fmt;

use asl_runtime::Value;
use asl_runtime::value::View;
use aws_smithy_schema::serde::{SerdeError, SerializableStruct, ShapeSerializer};
use aws_smithy_schema::{Schema, prelude};
use aws_smithy_types::date_time::Format;
use aws_smithy_types::{Blob, DateTime, Document, Number, base64};

use crate::common::{members, object, text};
use crate::model::{Kind, Member, Operation, Structure};

pub struct Parameters<'a> {
    pub operation: &'a Operation,
    pub structure: &'a Structure,
    /// An object.
    pub value: &'a Value,
    pub path: Option<&'a Path<'a>>,
}

/// Where a value is among the parameters, for messages.
pub struct Path<'a>(Option<&'a Path<'a>>, &'a dyn fmt::Display);

impl SerializableStruct for Parameters<'_> {
    fn schema(&self) -> &Schema<'_> {
        self.structure.schema
    }

    fn serialize_members(&self, serializer: &mut dyn ShapeSerializer) -> Result<(), SerdeError> {
        let known = &self.structure.members;
        let is_known = |key: &str| known.iter().flat_map(Member::spellings).any(|it| it == key);
        if let Some((key, _)) = members(self.value).find(|(key, _)| !is_known(key)) {
            let (operation, path) = (self.operation.name, Path(self.path, &key));
            let message = format!("`{operation}` has no parameter `{path}`.");
            return Err(SerdeError::custom(message));
        }
        for member in known {
            if let Some(value) = member.find(self.value) {
                let path = Path(self.path, &member.key);
                write(self.operation, member, value, &path, serializer)?;
            }
        }
        Ok(())
    }
}

fn write(
    operation: &Operation,
    member: &Member,
    value: &Value,
    path: &Path<'_>,
    serializer: &mut dyn ShapeSerializer,
) -> Result<(), SerdeError> {
    // The JSON codec would write the name of a member that is the whole body.
    let is_json_body = member.is("payload") && operation.speaks("restJson1");
    let schema = match member.kind {
        Kind::Structure(index) if is_json_body => operation.structures[index].schema,
        Kind::Document if is_json_body => &prelude::DOCUMENT,
        _ => member.schema,
    };
    let wrong = |wanted| SerdeError::custom(format!("The parameter `{path}` must be {wanted}."));
    // Definitions write booleans and numbers as strings too.
    let scalar = || {
        (value
            .as_str()
            .and_then(|it| it.to_ascii_lowercase().parse().ok()))
        .unwrap_or(value.clone())
    };
    let is_dynamodb = operation.is_optimized_for("DynamoDB");
    match &member.kind {
        Kind::String => serializer.write_string(schema, &text(value)),
        Kind::Boolean => {
            let boolean = scalar().as_bool().ok_or_else(|| wrong("a boolean"))?;
            serializer.write_boolean(schema, boolean)
        }
        Kind::Integer => {
            let integer = scalar().as_i64().ok_or_else(|| wrong("an integer"))?;
            serializer.write_long(schema, integer)
        }
        Kind::Float => {
            let number = scalar().as_f64().ok_or_else(|| wrong("a number"))?;
            serializer.write_double(schema, number)
        }
        Kind::Blob if is_dynamodb => {
            let bytes = base64::decode(text(value)).map_err(|_| wrong("base64 text"))?;
            serializer.write_blob(schema, Blob::new(bytes))
        }
        Kind::Blob => serializer.write_blob(schema, Blob::new(text(value).into_owned())),
        Kind::Timestamp => {
            let time = timestamp(value, operation.is_optimized);
            serializer.write_timestamp(schema, &time.ok_or_else(|| wrong("a timestamp"))?)
        }
        Kind::Document => serializer.write_document(schema, &document(value)),
        Kind::List(element) => {
            let items = value.as_array().ok_or_else(|| wrong("an array"))?;
            serializer.write_list(schema, &|serializer| {
                let mut present = items.iter().enumerate().filter(|(_, it)| !it.is_null());
                present.try_for_each(|(index, item)| {
                    write(
                        operation,
                        element,
                        item,
                        &Path(Some(path), &index),
                        serializer,
                    )
                })
            })
        }
        Kind::Map(element) => {
            let entries = value.as_object().ok_or_else(|| wrong("an object"))?;
            serializer.write_map(schema, &|serializer| {
                let mut present = entries.iter().filter(|(_, it)| !it.is_null());
                present.try_for_each(|(key, item)| {
                    serializer.write_string(schema.key().unwrap_or(&prelude::STRING), key)?;
                    write(
                        operation,
                        element,
                        item,
                        &Path(Some(path), &key),
                        serializer,
                    )
                })
            })
        }
        Kind::Structure(index) => {
            let structure = &operation.structures[*index];
            let is_attribute = structure.members.iter().any(|member| member.key == "S");
            let value = &match value.view() {
                View::Object(_) => value.clone(),
                View::String(_) if is_dynamodb && is_attribute => object([("S", value.clone())]),
                _ => return Err(wrong("an object")),
            };
            let parameters = Parameters {
                operation,
                structure,
                value,
                path: Some(path),
            };
            serializer.write_struct(schema, &parameters)
        }
    }
}

/// RFC 3339 text, or a time since the Unix epoch: in milliseconds where results have those, and
/// otherwise in seconds.
fn timestamp(value: &Value, is_optimized: bool) -> Option<DateTime> {
    match value.as_str() {
        Some(text) => DateTime::from_str(text, Format::DateTimeWithOffset).ok(),
        None if is_optimized => value.as_i64().map(DateTime::from_millis),
        None => (value.as_f64().filter(|it| it.abs() < 1e15)).map(DateTime::from_secs_f64),
    }
}

fn document(value: &Value) -> Document {
    match value.view() {
        View::Null => Document::Null,
        View::Bool(boolean) => Document::Bool(boolean),
        View::Number(number) => Document::Number(
            (number.as_u64().map(Number::PosInt))
                .or(number.as_i64().map(Number::NegInt))
                .unwrap_or(Number::Float(number.as_f64())),
        ),
        View::String(text) => Document::String(text.to_owned()),
        View::Array(items) => Document::Array(items.iter().map(document).collect()),
        View::Object(members) => {
            let members = members.iter();
            Document::Object(
                members
                    .map(|(key, it)| (key.into(), document(it)))
                    .collect(),
            )
        }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(parent) = self.0 {
            write!(formatter, "{parent}.")?;
        }
        self.1.fmt(formatter)
    }
}
