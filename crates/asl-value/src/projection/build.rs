//! Builds a value from parts, as its `Deserialize` would from their JSON.

use std::any::{Any, TypeId};
use std::borrow::Cow;

use serde::de::DeserializeOwned;

use super::part::{Part, Project};
use crate::de::from_value;
use crate::value::Value;

/// A type that can be built from parts, and may borrow from them for `'a`.
pub trait Build<'a>: Sized {
    fn build(from: Part<'a, '_>) -> Option<Self>;

    /// The type of the field that the member `name` fills, if [`Self::field_mut`] gives that.
    fn field_type(_name: &str) -> Option<TypeId> {
        None
    }

    fn field_mut(&mut self, _name: &str) -> Option<&mut dyn Any> {
        None
    }
}

/// The driver's conversion, for one piece.
#[inline(never)]
pub(crate) fn by_serde<T: DeserializeOwned>(from: Part<'_, '_>) -> Option<T> {
    from_value(&from.value()?).ok()
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Build<'_> for $type {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn build(from: Part<'_, '_>) -> Option<Self> {
                match from {
                    Part::Int(number) => number.try_into().ok(),
                    Part::Unsigned(number) => number.try_into().ok(),
                    _ => by_serde(from),
                }
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl Build<'_> for f64 {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build(from: Part<'_, '_>) -> Option<Self> {
        match from.as_number() {
            Some(number) => Some(number.as_f64()),
            None => by_serde(from),
        }
    }
}

impl Build<'_> for bool {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build(from: Part<'_, '_>) -> Option<Self> {
        match from {
            Part::Bool(flag) => Some(flag),
            _ => by_serde(from),
        }
    }
}

impl Build<'_> for String {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build(from: Part<'_, '_>) -> Option<Self> {
        match from.as_str() {
            Some(text) => Some(text.to_owned()),
            None => by_serde(from),
        }
    }
}

impl Build<'_> for Value {
    #[inline]
    fn build(from: Part<'_, '_>) -> Option<Self> {
        from.value()
    }
}

impl<'a> Build<'a> for &'a str {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build(from: Part<'a, '_>) -> Option<Self> {
        from.as_str()
    }
}

impl<'a> Build<'a> for Cow<'a, str> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build(from: Part<'a, '_>) -> Option<Self> {
        match from.as_str() {
            Some(text) => Some(Cow::Borrowed(text)),
            None => by_serde(from).map(Cow::Owned),
        }
    }
}

impl<'a, T: Project + Clone + for<'x> Build<'x>> Build<'a> for Cow<'a, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build(from: Part<'a, '_>) -> Option<Self> {
        match from.same() {
            Some(same) => Some(Cow::Borrowed(same)),
            None => T::build(from).map(Cow::Owned),
        }
    }
}

impl<'a, T: Project + Clone + for<'x> Build<'x>> Build<'a> for Cow<'a, [T]> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build(from: Part<'a, '_>) -> Option<Self> {
        match from.same::<Vec<T>>() {
            Some(same) => Some(Cow::Borrowed(same)),
            None => Vec::build(from).map(Cow::Owned),
        }
    }
}

impl<'a, T: Build<'a>> Build<'a> for Box<T> {
    #[inline]
    fn build(from: Part<'a, '_>) -> Option<Self> {
        T::build(from).map(Self::new)
    }
}

impl<'a, T: Build<'a>> Build<'a> for Option<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build(from: Part<'a, '_>) -> Option<Self> {
        let is_null = match from {
            Part::Absent => true,
            Part::Opaque(opaque) => opaque.value()?.is_null(),
            _ => from.is_null(),
        };
        if is_null {
            Some(None)
        } else {
            T::build(from).map(Some)
        }
    }
}

impl<'a, T: Build<'a>> Build<'a> for Vec<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build(from: Part<'a, '_>) -> Option<Self> {
        let mut items = Self::with_capacity(from.count()?);
        from.each(|item| T::build(item).map(|item| items.push(item)))?;
        Some(items)
    }
}

/// For the result of a Parallel.
macro_rules! tuples {
    ($($count:literal: $($item:ident $index:tt)*;)*) => {$(
        impl<'a, $($item: Build<'a>),*> Build<'a> for ($($item,)*) {
            #[inline]
            fn build(from: Part<'a, '_>) -> Option<Self> {
                (from.count()? == $count).then_some(())?;
                Some(($($item::build(from.item($index))?,)*))
            }
        }
    )*};
}

tuples! {
    2: T 0 U 1;
    3: T 0 U 1 V 2;
    4: T 0 U 1 V 2 W 3;
}
