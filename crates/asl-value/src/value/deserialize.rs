//! From any serde format to a [`Value`].

use std::fmt;

use ecow::EcoString;
use serde::de::{self, Deserialize, Deserializer, Visitor};

use super::{Repr, Value, ValueInternals};
use crate::error::Error;

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

macro_rules! scalars {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any JSON value")
    }

    scalars!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::NULL)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::NULL)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        Value::deserialize(deserializer)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::array(items.into()))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = access.next_entry::<Value, Value>()? {
            members.push((key.into_key().map_err(de::Error::custom)?, value));
        }
        Ok(Value::object(members.into()))
    }
}

impl Value {
    /// The member name for a map's key.
    pub(crate) fn into_key(self) -> Result<EcoString, Error> {
        match self.0 {
            Repr::String { text, .. } => Ok(text),
            Repr::Bool { .. } | Repr::Int { .. } | Repr::Unsigned { .. } | Repr::Float { .. } => {
                Ok(self.to_json().into())
            }
            _ => Err(Error::new(format_args!(
                "a key must be a string, not {}",
                self.type_name()
            ))),
        }
    }
}
