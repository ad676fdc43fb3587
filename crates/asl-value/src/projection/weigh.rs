//! An upper bound on the length of a value's JSON, from its own `Serialize`.
//!
//! There is no bound for what `to_value` would refuse or change: an error, NaN, a huge integer, a
//! bad key or deep nesting. So no later read of the value can meet those.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};

use crate::ser::to_value;
use crate::value::{MAX_DEPTH, Value, ValueInternals, View, quoted_len};

/// The other half of the limit is for the levels that a definition's templates add.
const MAX_VALUE_DEPTH: usize = MAX_DEPTH / 2;
const FLOAT_BYTES: usize = 24;

/// How many more bytes of JSON a workflow's slots may hold, with no payload over its limit.
#[derive(Clone, Copy)]
pub struct Room(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// Looks at no text and no digits, so most of it is worked out at compile time.
    Rough,
    /// Too high only by a comma for each container, a digit for an integer, and for floats.
    Exact,
}

impl Room {
    #[inline]
    pub fn new(bytes: usize) -> Self {
        Self(bytes)
    }

    #[inline]
    pub fn take(&mut self, bytes: usize) -> Option<usize> {
        self.0 = self.0.checked_sub(bytes)?;
        Some(bytes)
    }

    #[inline]
    pub(crate) fn release(&mut self, bytes: usize) {
        self.0 += bytes;
    }

    /// A rough weight is used only while it is small, so that it cannot crowd out later values.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn take_estimate(
        &mut self,
        weigh: impl Fn(Precision) -> Option<usize>,
    ) -> Option<usize> {
        #[cold]
        #[inline(never)]
        fn exactly(weigh: impl Fn(Precision) -> Option<usize>) -> Option<usize> {
            weigh(Precision::Exact)
        }
        let rough = weigh(Precision::Rough)?;
        if rough <= self.0 / 8 {
            self.0 -= rough;
            return Some(rough);
        }
        self.take(exactly(weigh)?)
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn weight<T: Serialize + ?Sized>(value: &T, precision: Precision) -> Option<usize> {
    match precision {
        Precision::Rough => value.serialize(Scale::<false> { depth: 0 }).ok(),
        Precision::Exact => value.serialize(Scale::<true> { depth: 0 }).ok(),
    }
}

#[inline]
pub(crate) fn of_value(value: &Value) -> Option<usize> {
    (value.depth() <= MAX_VALUE_DEPTH).then(|| value.json_len())
}

#[derive(Clone, Copy)]
struct Scale<const EXACT: bool> {
    depth: usize,
}

/// An array or an object that is being weighed.
struct Sum<const EXACT: bool> {
    bytes: usize,
    inner: Scale<EXACT>,
}

#[derive(Debug)]
struct Unbounded;

type Weight = Result<usize, Unbounded>;
type Name = &'static str;

impl<const EXACT: bool> Scale<EXACT> {
    /// A byte of text takes at most six, as in `\u0000`.
    #[inline]
    fn text(text: &str) -> usize {
        if EXACT {
            quoted_len(text)
        } else {
            text.len() * 6 + 2
        }
    }

    #[inline]
    fn integer(number: impl TryInto<i128>) -> Weight {
        let number: i128 = number.try_into().or(Err(Unbounded))?;
        let digits = u64::try_from(number.unsigned_abs()).or(Err(Unbounded))?;
        Ok(if EXACT {
            // A bit is a little less than 5/16 of a decimal digit.
            (u64::BITS - digits.leading_zeros()) as usize * 5 / 16 + 1 + usize::from(number < 0)
        } else {
            20
        })
    }

    /// An enum's variant puts its content in an object of one member.
    #[inline]
    fn open(self, variant: Option<Name>) -> Result<Sum<EXACT>, Unbounded> {
        let depth = self.depth + 1 + usize::from(variant.is_some());
        let sum = Sum {
            bytes: 2 + variant.map_or(0, |name| Self::text(name) + 3),
            inner: Self { depth },
        };
        (depth <= MAX_VALUE_DEPTH).then_some(sum).ok_or(Unbounded)
    }
}

macro_rules! scalars {
    ($($method:ident($($name:tt: $type:ty),*) => $weight:expr;)*) => {$(
        #[inline]
        fn $method(self, $($name: $type),*) -> Weight {
            $weight
        }
    )*};
}

macro_rules! containers {
    ($($method:ident($($name:tt: $type:ty),*) => $variant:expr;)*) => {$(
        #[inline]
        fn $method(self, $($name: $type),*) -> Result<Sum<EXACT>, Unbounded> {
            self.open($variant)
        }
    )*};
}

impl<const EXACT: bool> Serializer for Scale<EXACT> {
    type Ok = usize;
    type Error = Unbounded;
    type SerializeSeq = Sum<EXACT>;
    type SerializeTuple = Sum<EXACT>;
    type SerializeTupleStruct = Sum<EXACT>;
    type SerializeTupleVariant = Sum<EXACT>;
    type SerializeMap = Sum<EXACT>;
    type SerializeStruct = Sum<EXACT>;
    type SerializeStructVariant = Sum<EXACT>;

    scalars! {
        serialize_bool(_: bool) => Ok(5);
        serialize_i64(number: i64) => Self::integer(number);
        serialize_i8(number: i8) => Self::integer(number);
        serialize_i16(number: i16) => Self::integer(number);
        serialize_i32(number: i32) => Self::integer(number);
        serialize_i128(number: i128) => Self::integer(i64::try_from(number).or(Err(Unbounded))?);
        serialize_u8(number: u8) => Self::integer(number);
        serialize_u16(number: u16) => Self::integer(number);
        serialize_u32(number: u32) => Self::integer(number);
        serialize_u64(number: u64) => Self::integer(number);
        serialize_u128(number: u128) => Self::integer(number);
        serialize_f32(number: f32) => number.is_finite().then_some(FLOAT_BYTES).ok_or(Unbounded);
        serialize_f64(number: f64) => number.is_finite().then_some(FLOAT_BYTES).ok_or(Unbounded);
        serialize_char(_: char) => Ok(8);
        serialize_str(text: &str) => Ok(Self::text(text));
        serialize_none() => Ok(4);
        serialize_unit() => Ok(4);
        serialize_unit_struct(_: Name) => Ok(4);
        serialize_unit_variant(_: Name, _: u32, variant: Name) => Ok(Self::text(variant));
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Weight {
        Ok(self.open(None)?.bytes + bytes.len() * 4)
    }

    containers! {
        serialize_seq(_: Option<usize>) => None;
        serialize_tuple(_: usize) => None;
        serialize_tuple_struct(_: Name, _: usize) => None;
        serialize_tuple_variant(_: Name, _: u32, variant: Name, _: usize) => Some(variant);
        serialize_map(_: Option<usize>) => None;
        serialize_struct(_: Name, _: usize) => None;
        serialize_struct_variant(_: Name, _: u32, variant: Name, _: usize) => Some(variant);
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Weight {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Weight {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Weight {
        let mut sum = self.open(Some(variant))?;
        sum.add(0, value).map(|()| sum.bytes)
    }
}

impl<const EXACT: bool> Sum<EXACT> {
    /// Adds `value`, a comma and `more` bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<T: Serialize + ?Sized>(&mut self, more: usize, value: &T) -> Result<(), Unbounded> {
        self.bytes += more + 1 + value.serialize(self.inner)?;
        Ok(())
    }
}

macro_rules! sums {
    ($($trait:ident::$method:ident($($key:ident)?))*) => {$(
        impl<const EXACT: bool> ser::$trait for Sum<EXACT> {
            type Ok = usize;
            type Error = Unbounded;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), Unbounded> {
                self.add(0 $(+ Scale::<EXACT>::text($key) + 1)?, value)
            }

            #[inline]
            fn end(self) -> Weight {
                Ok(self.bytes)
            }
        }
    )*};
}

sums! {
    SerializeSeq::serialize_element() SerializeTuple::serialize_element()
    SerializeTupleStruct::serialize_field() SerializeTupleVariant::serialize_field()
    SerializeStruct::serialize_field(key) SerializeStructVariant::serialize_field(key)
}

impl<const EXACT: bool> ser::SerializeMap for Sum<EXACT> {
    type Ok = usize;
    type Error = Unbounded;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Unbounded> {
        match to_value(key).or(Err(Unbounded))?.view() {
            View::String(_) => self.add(0, key),
            // These gain quotes.
            View::Number(_) | View::Bool(_) => self.add(2, key),
            _ => Err(Unbounded),
        }
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Unbounded> {
        self.add(0, value)
    }

    fn end(self) -> Weight {
        Ok(self.bytes)
    }
}

impl fmt::Display for Unbounded {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the value has no JSON of its own")
    }
}

impl std::error::Error for Unbounded {}

impl ser::Error for Unbounded {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}
