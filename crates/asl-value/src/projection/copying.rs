//! Deserializes a part without lending from it.
//!
//! `derive(Shape)` cannot ask whether a field's type is `DeserializeOwned`: `&'static str` passes
//! for that in method resolution, and then fails the borrow check. It asks for
//! `Deserialize<'static>` instead, which any value can serve by copying.

use serde::de::{Deserialize, Deserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::part::Part;
use crate::de::copy_from_value;
use crate::error::Error;

#[inline(never)]
pub(crate) fn deserialize<T: Deserialize<'static>>(from: Part<'_, '_>) -> Option<T> {
    match from {
        // As serde does, a missing member is `None` to an `Option`, and an error to all else.
        Part::Absent => T::deserialize(Missing).ok(),
        _ => copy_from_value(&from.value()?).ok(),
    }
}

struct Missing;

impl<'de> Deserializer<'de> for Missing {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(serde::de::Error::custom("there is no such value"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_none()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
