//! From a [`Value`] to any serde type.

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Unexpected, Visitor};
use serde::forward_to_deserialize_any;

use crate::error::Error;
use crate::value::{Member, ObjectInternals, Repr, Value, ValueInternals};

/// Converts a value to any serde type. An error names the path of the part that does not fit.
pub fn from_value<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T, Error> {
    T::deserialize(value)
}

/// Like [`from_value`], but `T` cannot borrow from the value, whatever lifetime it asks for.
pub(crate) fn copy_from_value<'de, T: Deserialize<'de>>(value: &Value) -> Result<T, Error> {
    T::deserialize(Reader(value, Copied))
}

/// How the strings of a value that lives for `'v` reach a type that may borrow for `'de`.
trait Strings<'v, 'de>: Copy {
    fn of(text: &'v str) -> impl Deserializer<'de, Error = Error>;
}

#[derive(Clone, Copy)]
struct Borrowed;

#[derive(Clone, Copy)]
struct Copied;

impl<'de> Strings<'de, 'de> for Borrowed {
    #[inline]
    fn of(text: &'de str) -> impl Deserializer<'de, Error = Error> {
        BorrowedStrDeserializer::new(text)
    }
}

impl<'v, 'de> Strings<'v, 'de> for Copied {
    fn of(text: &'v str) -> impl Deserializer<'de, Error = Error> {
        StrDeserializer::new(text)
    }
}

macro_rules! borrowing {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, Error> {
            Reader(self, Borrowed).$method($($name,)* visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &'de Value {
    type Error = Error;

    borrowing! {
        deserialize_any() deserialize_option() deserialize_ignored_any()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_newtype_struct(name: &'static str)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map
        struct identifier
    }
}

struct Reader<'v, S>(&'v Value, S);

/// JSON does not tell `2.0` from `2`, so either fills an integer.
macro_rules! integers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.0.as_integer().or_else(|| self.0.as_i64()) {
                Some(value) => visitor.visit_i64(value),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'v, 'de, S: Strings<'v, 'de>> Deserializer<'de> for Reader<'v, S> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.0.0 {
            Repr::Null { .. } => visitor.visit_unit(),
            Repr::Bool { value, .. } => visitor.visit_bool(*value),
            Repr::Int { value, .. } => match u64::try_from(*value) {
                Ok(value) => visitor.visit_u64(value),
                Err(_) => visitor.visit_i64(*value),
            },
            Repr::Unsigned { value, .. } => visitor.visit_u64(*value),
            Repr::Float { value, .. } => visitor.visit_f64(*value),
            Repr::String { text, .. } => S::of(text).deserialize_any(visitor),
            Repr::Array { items, .. } => {
                let mut access = Items {
                    all: items,
                    next: 0,
                    strings: self.1,
                };
                let result = visitor.visit_seq(&mut access)?;
                if access.next < items.len() {
                    return Err(de::Error::invalid_length(items.len(), &"fewer items"));
                }
                Ok(result)
            }
            Repr::Object { members, .. } => visitor.visit_map(Members(members.as_slice(), self.1)),
        }
    }

    #[inline]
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
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match &self.0.0 {
            Repr::String { text, .. } => S::of(text).deserialize_enum(name, variants, visitor),
            Repr::Object { members, .. } if members.len() == 1 => visitor.visit_enum(
                MapAccessDeserializer::new(Members(members.as_slice(), self.1)),
            ),
            _ => Err(de::Error::invalid_type(
                Unexpected::Other(self.0.type_name()),
                &visitor,
            )),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);

    forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map
        struct identifier
    }
}

struct Items<'v, S> {
    all: &'v [Value],
    next: usize,
    strings: S,
}

impl<'v, 'de, S: Strings<'v, 'de>> de::SeqAccess<'de> for Items<'v, S> {
    type Error = Error;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        let index = self.next;
        let Some(item) = self.all.get(index) else {
            return Ok(None);
        };
        self.next += 1;
        seed.deserialize(Reader(item, self.strings))
            .map(Some)
            .map_err(|error| error.in_item(index))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.all.len() - self.next)
    }
}

/// The members whose values have not been read.
struct Members<'v, S>(&'v [Member], S);

impl<'v, 'de, S: Strings<'v, 'de>> de::MapAccess<'de> for Members<'v, S> {
    type Error = Error;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Error> {
        self.0
            .first()
            .map(|(key, _)| seed.deserialize(Key(key, self.1)))
            .transpose()
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let (key, value) = self
            .0
            .split_off_first()
            .ok_or_else(|| Error::new("no more members"))?;
        seed.deserialize(Reader(value, self.1))
            .map_err(|error| error.in_member(key))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

/// A member's name, which also serves maps keyed by numbers, Booleans or enums.
struct Key<'v, S>(&'v str, S);

macro_rules! parsed_keys {
    ($visit:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.0.parse() {
                Ok(value) => visitor.$visit(value),
                Err(_) => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'v, 'de, S: Strings<'v, 'de>> Deserializer<'de> for Key<'v, S> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        S::of(self.0).deserialize_any(visitor)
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
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        S::of(self.0).deserialize_enum(name, variants, visitor)
    }

    parsed_keys!(visit_i64: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    parsed_keys!(visit_u64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    parsed_keys!(visit_bool: deserialize_bool);

    forward_to_deserialize_any! {
        f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map
        struct identifier ignored_any
    }
}
