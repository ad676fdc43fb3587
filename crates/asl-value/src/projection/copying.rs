//! A deserializer that lends nothing.
//!
//! `derive(Shape)` cannot ask whether a field's type is `DeserializeOwned`: `&'static str` passes
//! for that in method resolution, and then fails the borrow check. It asks for
//! `Deserialize<'static>` instead, which this deserializer serves from any value.

use std::str::FromStr;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserialize, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::part::Part;
use crate::error::Error;
use crate::value::{Value, View};

#[inline(never)]
pub(crate) fn deserialize<T: Deserialize<'static>>(from: Part<'_, '_>) -> Option<T> {
    match from {
        // As serde does, a missing member is `None` to an `Option`, and an error to all else.
        Part::Absent => T::deserialize(Missing).ok(),
        _ => T::deserialize(Copying(&from.value()?)).ok(),
    }
}

#[derive(Clone, Copy)]
struct Copying<'v>(&'v Value);

/// A member's name, which may stand for a number, a Boolean, an enum or a newtype.
#[derive(Clone, Copy)]
struct Key<'v>(&'v str);

struct Missing;

/// Methods that visit what `$convert` gives, and else whatever there is.
macro_rules! converting {
    ($visit:ident($convert:expr): $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match $convert(self.0) {
                Some(converted) => visitor.$visit(converted),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

fn parse<T: FromStr>(key: &str) -> Option<T> {
    key.parse().ok()
}

impl IntoDeserializer<'_, Error> for Key<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl IntoDeserializer<'_, Error> for Copying<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Copying<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match (self.0.view(), Part::scalar(self.0)) {
            (View::Bool(flag), _) => visitor.visit_bool(flag),
            (View::String(text), _) => visitor.visit_str(text),
            (View::Array(items), _) => {
                SeqDeserializer::new(items.iter().map(Copying)).deserialize_any(visitor)
            }
            (View::Object(members), _) => {
                let members = members
                    .iter()
                    .map(|(key, value)| (Key(key), Copying(value)));
                MapDeserializer::new(members).deserialize_any(visitor)
            }
            (_, Some(Part::Int(number))) => match number.try_into() {
                Ok(unsigned) => visitor.visit_u64(unsigned),
                Err(_) => visitor.visit_i64(number),
            },
            (_, Some(Part::Unsigned(number))) => visitor.visit_u64(number),
            (_, Some(Part::Float(number))) => visitor.visit_f64(number),
            _ => visitor.visit_unit(),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.0.view() {
            View::String(text) => visitor.visit_enum(text.into_deserializer()),
            View::Object(members) if members.len() == 1 => {
                let members = members
                    .iter()
                    .map(|(key, value)| (Key(key), Copying(value)));
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(members)))
            }
            _ => Missing.deserialize_any(visitor),
        }
    }

    converting!(visit_i64(Value::as_i64): deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    converting!(visit_i64(Value::as_i64): deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);

    forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map
        struct identifier ignored_any
    }
}

impl<'de> Deserializer<'de> for Key<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.0)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    converting!(visit_i64(parse): deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    converting!(visit_u64(parse): deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    converting!(visit_bool(parse): deserialize_bool);

    forward_to_deserialize_any! {
        f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map
        struct identifier ignored_any
    }
}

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
