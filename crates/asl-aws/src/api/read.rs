//! Takes a Task's result from a codec.

use asl_runtime::Value;
use aws_smithy_schema::serde::{SerdeError, ShapeDeserializer};
use aws_smithy_types::date_time::Format;
use aws_smithy_types::{Document, Number, base64};

use crate::model::{Kind, Member, Operation, Structure};

pub fn structure(
    operation: &Operation,
    structure: &Structure,
    deserializer: &mut dyn ShapeDeserializer,
) -> Result<Value, SerdeError> {
    let mut found = vec![None; structure.members.len()];
    deserializer.read_struct(structure.schema, &mut |schema, deserializer| {
        // A member that is newer than the model has no index.
        if let Some(index) = schema.member_index() {
            found[index] = Some(read(operation, &structure.members[index], deserializer)?);
        }
        Ok(())
    })?;
    let members = structure.members.iter().zip(found);
    let members = members.filter_map(|(member, value)| {
        Some((member.key, value.or_else(|| absent(operation, member))?))
    });
    Ok(members.collect())
}

/// What stands for a member that the reply lacks.
fn absent(operation: &Operation, member: &Member) -> Option<Value> {
    match member.kind {
        Kind::Blob if member.is("payload") => Some("".into()),
        Kind::List(_) if operation.is_optimized_for("ECS") => Some(Vec::new().into()),
        _ => None,
    }
}

fn read(
    operation: &Operation,
    member: &Member,
    deserializer: &mut dyn ShapeDeserializer,
) -> Result<Value, SerdeError> {
    let schema = member.schema;
    Ok(match &member.kind {
        Kind::Boolean => deserializer.read_boolean(schema)?.into(),
        Kind::Integer if member.is("status") => deserializer.read_integer(schema)?.into(),
        Kind::Integer => deserializer.read_long(schema)?.into(),
        Kind::Float => deserializer.read_double(schema)?.into(),
        Kind::String => deserializer.read_string(schema)?.into(),
        Kind::Blob => {
            let blob = deserializer.read_blob(schema)?;
            match str::from_utf8(blob.as_ref()) {
                Ok(text) if !operation.is_optimized_for("DynamoDB") => text.into(),
                _ => base64::encode(blob).into(),
            }
        }
        Kind::Timestamp => {
            let time = deserializer.read_timestamp(schema)?;
            // Seconds come as a float, whose fraction may fall just short of its millisecond.
            let millis = i64::try_from((time.as_nanos() + 500_000).div_euclid(1_000_000)).ok();
            let value = if operation.is_optimized {
                millis.map(Value::from)
            } else {
                let time = millis.map(aws_smithy_types::DateTime::from_millis);
                (time.and_then(|time| time.fmt(Format::DateTime).ok())).map(Value::from)
            };
            value.ok_or_else(|| SerdeError::custom("a timestamp is out of range"))?
        }
        Kind::Document => document(deserializer.read_document(schema)?),
        Kind::List(element) => {
            let mut items = Vec::new();
            deserializer.read_list(schema, &mut |deserializer| {
                items.push(nullable(operation, element, deserializer)?);
                Ok(())
            })?;
            items.into()
        }
        Kind::Map(element) => {
            let mut entries = Vec::new();
            deserializer.read_map(schema, &mut |key, deserializer| {
                entries.push((key, nullable(operation, element, deserializer)?));
                Ok(())
            })?;
            entries.into_iter().collect()
        }
        Kind::Structure(index) => {
            structure(operation, &operation.structures[*index], deserializer)?
        }
    })
}

fn nullable(
    operation: &Operation,
    element: &Member,
    deserializer: &mut dyn ShapeDeserializer,
) -> Result<Value, SerdeError> {
    if deserializer.is_null() {
        deserializer.read_null().map(|()| Value::NULL)
    } else {
        read(operation, element, deserializer)
    }
}

fn document(source: Document) -> Value {
    match source {
        Document::Null => Value::NULL,
        Document::Bool(boolean) => boolean.into(),
        Document::Number(Number::PosInt(number)) => number.into(),
        Document::Number(Number::NegInt(number)) => number.into(),
        Document::Number(Number::Float(number)) => number.into(),
        Document::String(text) => text.into(),
        Document::Array(items) => items.into_iter().map(document).collect(),
        Document::Object(members) => {
            // Their order is lost by now, and a hash map's would differ between runs.
            let sorted: std::collections::BTreeMap<_, _> = members.into_iter().collect();
            (sorted.into_iter().map(|(key, it)| (key, document(it)))).collect()
        }
    }
}
