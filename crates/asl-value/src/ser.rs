//! From any serde type to a [`Value`], and from a [`Value`] to any serde format.

use ecow::EcoString;
use serde::ser::{self, Serialize, Serializer};

use crate::error::Error;
use crate::slice_builder::SliceBuilder;
use crate::value::{MAX_DEPTH, Measure, Member, Object, Repr, Value, ValueInternals};

/// Converts any serde type to a value, as `serde_json` would write it.
pub fn to_value<T: Serialize + ?Sized>(value: &T) -> Result<Value, Error> {
    value.serialize(Builder { depth: 0 })
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Repr::Null { .. } => serializer.serialize_unit(),
            Repr::Bool { value, .. } => serializer.serialize_bool(*value),
            Repr::Int { value, .. } => serializer.serialize_i64(*value),
            Repr::Unsigned { value, .. } => serializer.serialize_u64(*value),
            Repr::Float { value, .. } => serializer.serialize_f64(*value),
            Repr::String { text, .. } => serializer.serialize_str(text),
            Repr::Array { items, .. } => serializer.collect_seq(items.iter()),
            Repr::Object { members, .. } => members.serialize(serializer),
        }
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

#[derive(Clone, Copy)]
struct Builder {
    depth: usize,
}

/// An array or object under construction, to be wrapped in `{variant: ...}` if it has one.
struct Parts<T> {
    made: SliceBuilder<T>,
    /// A map's key, until its value comes.
    key: Option<EcoString>,
    measure: Measure,
    inner: Builder,
    variant: Option<&'static str>,
}

impl Builder {
    #[inline]
    fn open<T: Default>(
        self,
        length: usize,
        variant: Option<&'static str>,
    ) -> Result<Parts<T>, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::new(format_args!(
                "nesting deeper than {MAX_DEPTH} levels"
            )));
        }
        Ok(Parts {
            made: SliceBuilder::with_capacity(length),
            key: None,
            measure: Measure::new(),
            inner: Self {
                depth: self.depth + 1,
            },
            variant,
        })
    }
}

#[inline]
fn tagged(variant: Option<&'static str>, value: Value) -> Value {
    match variant {
        Some(variant) => Value::from_iter([(variant, value)]),
        None => value,
    }
}

macro_rules! scalars {
    ($wide:ty: $($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<Value, Error> {
            <$wide>::try_from(value).map(Value::from).map_err(Error::new)
        }
    )*};
}

impl Serializer for Builder {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Parts<Value>;
    type SerializeTuple = Parts<Value>;
    type SerializeTupleStruct = Parts<Value>;
    type SerializeTupleVariant = Parts<Value>;
    type SerializeMap = Parts<Member>;
    type SerializeStruct = Parts<Member>;
    type SerializeStructVariant = Parts<Member>;

    scalars!(i64: serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128));
    scalars!(u64: serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128));
    scalars!(Value: serialize_bool(bool) serialize_f64(f64) serialize_str(&str));

    fn serialize_f32(self, value: f32) -> Result<Value, Error> {
        // By way of its text, so that 0.1 does not become 0.10000000149011612.
        Ok(zmij::Buffer::new().format(value).parse::<f64>().ok().into())
    }

    fn serialize_char(self, value: char) -> Result<Value, Error> {
        Ok(Value::string(value.into()))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Value, Error> {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Result<Value, Error> {
        Ok(Value::NULL)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value, Error> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<Value, Error> {
        Ok(Value::NULL)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Value, Error> {
        Ok(Value::NULL)
    }

    fn serialize_unit_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
    ) -> Result<Value, Error> {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<Value, Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Value, Error> {
        let mut object = self.open(1, None)?;
        object.member(variant, value)?;
        Ok(object.finish())
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Parts<Value>, Error> {
        self.open(length.unwrap_or(0), None)
    }

    fn serialize_tuple(self, length: usize) -> Result<Parts<Value>, Error> {
        self.open(length, None)
    }

    fn serialize_tuple_struct(self, _: &'static str, length: usize) -> Result<Parts<Value>, Error> {
        self.open(length, None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        length: usize,
    ) -> Result<Parts<Value>, Error> {
        self.open(length, Some(variant))
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Parts<Member>, Error> {
        self.open(length.unwrap_or(0), None)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, length: usize) -> Result<Parts<Member>, Error> {
        self.open(length, None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        length: usize,
    ) -> Result<Parts<Member>, Error> {
        self.open(length, Some(variant))
    }
}

macro_rules! arrays {
    ($($trait:ident::$method:ident)*) => {$(
        impl ser::$trait for Parts<Value> {
            type Ok = Value;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
                let item = item.serialize(self.inner).map_err(|error| error.in_item(self.made.len()))?;
                self.measure.part(&item);
                self.made.push(item);
                Ok(())
            }

            fn end(self) -> Result<Value, Error> {
                Ok(tagged(self.variant, self.measure.array(self.made.finish())))
            }
        }
    )*};
}

arrays!(SerializeSeq::serialize_element SerializeTuple::serialize_element);
arrays!(SerializeTupleStruct::serialize_field SerializeTupleVariant::serialize_field);

impl Parts<Member> {
    #[expect(
        clippy::inline_always,
        reason = "a field's name is then measured at compile time"
    )]
    #[inline(always)]
    fn member<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Result<(), Error> {
        self.measure.key(key);
        self.measured_member(key.into(), value)
    }

    fn measured_member<T: Serialize + ?Sized>(
        &mut self,
        key: EcoString,
        value: &T,
    ) -> Result<(), Error> {
        let value = value
            .serialize(self.inner)
            .map_err(|error| error.in_member(&key))?;
        self.measure.part(&value);
        self.made.push((key, value));
        Ok(())
    }

    #[inline]
    fn finish(self) -> Value {
        tagged(
            self.variant,
            self.measure.checked_object(self.made.finish()),
        )
    }
}

macro_rules! structs {
    ($($trait:ident)*) => {$(
        impl ser::$trait for Parts<Member> {
            type Ok = Value;
            type Error = Error;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<(), Error> {
                self.member(key, value)
            }

            #[inline]
            fn end(self) -> Result<Value, Error> {
                Ok(self.finish())
            }
        }
    )*};
}

structs!(SerializeStruct SerializeStructVariant);

impl ser::SerializeMap for Parts<Member> {
    type Ok = Value;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.key = Some(key.serialize(self.inner)?.into_key()?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let key = self
            .key
            .take()
            .ok_or_else(|| Error::new("a value without a key"))?;
        self.member(&key, value)
    }

    fn end(self) -> Result<Value, Error> {
        Ok(self.finish())
    }
}
