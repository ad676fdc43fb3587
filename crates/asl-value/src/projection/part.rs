//! A piece of the JSON document, wherever it really lies.

use std::any::Any;

use serde::Serialize;

use super::weigh::{self, Precision};
use crate::ser::to_value;
use crate::value::{Number, NumberRepr, Value, ValueInternals, View};

/// `'a` is how long the user's values live, and `'t` how long a template's parts do.
///
/// It owns nothing, so that the optimiser has no destructor to keep.
#[derive(Clone, Copy)]
pub enum Part<'a, 't> {
    Absent,
    /// Only the `Serialize` of what holds it can tell.
    Unknown,
    Null,
    Bool(bool),
    Int(i64),
    Unsigned(u64),
    Float(f64),
    Str(&'a str),
    /// Unlike a `Str`, it can be moved.
    String(&'a String),
    Struct(&'a dyn Project),
    List(&'a dyn Project),
    Value(&'a Value),
    /// Known only through its own `Serialize`.
    Opaque(&'a dyn Serialized),
    /// A template. Members that are absent are left out.
    Object(&'t [(&'static str, Self)]),
    Array(&'t [Self]),
    /// An object, or nothing, with a member that a `ResultPath` has set.
    With(&'t (Self, &'static str, Self)),
    /// An array of so many items, each of which the function gives to a callback.
    Each(usize, &'t dyn Fn(usize, Visit<'a, '_>) -> Option<()>),
}

pub type Visit<'a, 'v> = &'v mut dyn FnMut(Part<'a, '_>) -> Option<()>;

/// A type whose JSON can be read off its fields.
#[expect(clippy::len_without_is_empty, reason = "it is no collection")]
pub trait Project: Any {
    fn part(&self) -> Part<'_, '_>;

    /// Whether writing it as JSON and reading that back gives the same value. `depth` falls at each
    /// struct, so that a recursive type ends with `false`.
    fn round_trips(depth: u8) -> bool
    where
        Self: Sized;

    fn may_be_null() -> bool
    where
        Self: Sized,
    {
        false
    }

    /// What [`part`](Self::part) shows, if that is a `String`, a `Struct` or a `List`.
    fn as_mut(&mut self) -> Option<&mut dyn Project> {
        None
    }

    fn member(&self, _name: &str) -> Part<'_, '_> {
        Part::Absent
    }

    fn member_mut(&mut self, _name: &str) -> Option<&mut dyn Project> {
        None
    }

    fn member_names(&self) -> &'static [&'static str] {
        &[]
    }

    fn item(&self, _index: usize) -> Part<'_, '_> {
        Part::Absent
    }

    fn len(&self) -> usize {
        0
    }

    fn serialized(&self) -> Option<&dyn Serialized> {
        None
    }

    /// Whether [`swap`](Self::swap) works.
    fn is_movable(&self) -> bool {
        false
    }

    /// Does nothing unless `other` has its type.
    fn swap(&mut self, _other: &mut dyn Any) {}
}

/// What is needed of `Serialize`, as an object.
pub trait Serialized {
    fn value(&self) -> Option<Value>;

    fn weight(&self, precision: Precision) -> Option<usize>;
}

impl<T: Serialize> Serialized for T {
    fn value(&self) -> Option<Value> {
        to_value(self).ok()
    }

    fn weight(&self, precision: Precision) -> Option<usize> {
        weigh::weight(self, precision)
    }
}

/// The members of an object that an expression can read, and what it can read of each. With no
/// members listed, it can read all.
pub struct Keep(pub &'static [(&'static str, Self)]);

impl Keep {
    pub const ALL: Self = Self(&[]);
}

impl<'a> Part<'a, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn member(self, name: &str) -> Self {
        match self {
            Self::Struct(fields) => fields.member(name),
            Self::Value(value) => value.get(name).map_or(Self::Absent, Self::Value),
            Self::Object(members) => {
                // Without an early exit, the loop is unrolled and its comparisons are folded.
                let mut found = Self::Absent;
                for (key, part) in members {
                    if *key == name {
                        found = *part;
                    }
                }
                found
            }
            Self::With(with) => Self::member_of(with, name),
            Self::Unknown | Self::Opaque(_) => Self::Unknown,
            _ => Self::Absent,
        }
    }

    #[inline]
    fn member_of((base, key, part): &(Self, &'static str, Self), name: &str) -> Self {
        if *key == name {
            *part
        } else {
            base.member(name)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn item(self, index: usize) -> Self {
        match self {
            Self::List(items) => items.item(index),
            Self::Value(value) => (value.as_array().and_then(|items| items.get(index)))
                .map_or(Self::Absent, Self::Value),
            Self::Array(items) => items.get(index).copied().unwrap_or(Self::Absent),
            Self::Unknown | Self::Opaque(_) | Self::Each(..) => Self::Unknown,
            _ => Self::Absent,
        }
    }

    /// How many items it has, if it is an array.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn count(self) -> Option<usize> {
        match self {
            Self::List(items) => Some(items.len()),
            Self::Value(value) => value.as_array().map(<[_]>::len),
            Self::Array(items) => Some(items.len()),
            Self::Each(count, _) => Some(count),
            _ => None,
        }
    }

    /// Visits the items of an array.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn each(self, mut visit: impl FnMut(Part<'a, '_>) -> Option<()>) -> Option<()> {
        for index in 0..self.count()? {
            match self {
                Self::Each(_, item) => item(index, &mut visit)?,
                _ => visit(self.item(index))?,
            }
        }
        Some(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn found(self) -> Option<Self> {
        self.is_present().then_some(self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_present(self) -> bool {
        !matches!(self, Self::Absent)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_object(self) -> bool {
        match self {
            Self::Struct(_) | Self::Object(_) | Self::With(_) => true,
            Self::Value(value) => value.as_object().is_some(),
            _ => false,
        }
    }

    /// Requires that a `ResultPath` can set a member of it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn takes_members(self) -> Option<()> {
        (self.is_object() || !self.is_present()).then_some(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_null(self) -> bool {
        match self {
            Self::Value(value) => value.is_null(),
            _ => matches!(self, Self::Null),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn as_bool(self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(flag),
            Self::Value(value) => value.as_bool(),
            _ => None,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Self::Str(text) => Some(text),
            Self::String(text) => Some(text),
            Self::Value(value) => value.as_str(),
            _ => None,
        }
    }

    /// The number, if it has no fraction or exponent and fits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn as_integer(self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(number),
            Self::Unsigned(number) => number.try_into().ok(),
            Self::Value(value) => value.as_integer(),
            _ => None,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn as_number(self) -> Option<Number> {
        match self {
            Self::Int(number) => Some(NumberRepr::Int(number).number()),
            Self::Unsigned(number) => {
                let small = number.try_into().map(NumberRepr::Int);
                Some(small.unwrap_or(NumberRepr::Unsigned(number)).number())
            }
            Self::Float(number) => Some(NumberRepr::Float(number).number()),
            Self::Value(value) => value.as_number(),
            _ => None,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn number(number: Number) -> Self {
        match NumberRepr::of(number) {
            NumberRepr::Int(number) => Self::Int(number),
            NumberRepr::Unsigned(number) => Self::Unsigned(number),
            NumberRepr::Float(number) => Self::Float(number),
        }
    }

    /// The user's own value, if it is a `T` that a trip through JSON would not change.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn same<T: Project>(self) -> Option<&'a T> {
        let any: &dyn Any = match self {
            Self::String(text) => text,
            Self::Value(value) => value,
            Self::Struct(whole) | Self::List(whole) => whole,
            _ => return None,
        };
        any.downcast_ref().filter(|_| round_trips::<T>())
    }

    /// Its JSON, unless it is absent.
    pub fn value(self) -> Option<Value> {
        Some(match self {
            Self::Absent | Self::Unknown => return None,
            Self::Null => Value::NULL,
            Self::Bool(flag) => flag.into(),
            Self::Int(number) => number.into(),
            Self::Unsigned(number) => number.into(),
            Self::Float(number) => number.into(),
            Self::Str(text) => text.into(),
            Self::String(text) => text.into(),
            Self::Value(value) => value.clone(),
            Self::Struct(fields) => fields.serialized()?.value()?,
            Self::Opaque(opaque) => opaque.value()?,
            Self::Object(members) => {
                let present = members.iter().filter(|(_, part)| part.is_present());
                let members = present.map(|(key, part)| Some((key, part.value()?)));
                members.collect::<Option<_>>()?
            }
            Self::With((Self::Absent, key, part)) => Value::from_iter([(key, part.value()?)]),
            Self::With((base, key, part)) => {
                let mut object = base.value()?;
                object.insert(key, part.value()?);
                object
            }
            Self::List(_) | Self::Array(_) | Self::Each(..) => {
                let mut items = Vec::with_capacity(self.count()?);
                self.each(|item| item.value().map(|item| items.push(item)))?;
                items.into()
            }
        })
    }

    /// Its JSON, with at least the members that `keep` lists.
    pub fn pruned(self, keep: &Keep) -> Option<Value> {
        if keep.0.is_empty() || !self.is_object() || matches!(self, Self::Value(_)) {
            return self.value();
        }
        let mut members = Vec::with_capacity(keep.0.len());
        for (name, inner) in keep.0 {
            match self.member(name) {
                Self::Absent => {}
                Self::Unknown => return self.value(),
                part => members.push((name, part.pruned(inner)?)),
            }
        }
        Some(members.into_iter().collect())
    }

    /// An upper bound on the length of its JSON.
    pub(crate) fn weight(self, precision: Precision) -> Option<usize> {
        let member = |key: &str, part: Self| {
            Some(weigh::weight(key, Precision::Exact)? + part.weight(precision)? + 2)
        };
        match self {
            Self::Unknown => None,
            Self::Absent => Some(2),
            Self::Null | Self::Bool(_) => Some(5),
            Self::Int(number) => number.weight(precision),
            Self::Unsigned(number) => number.weight(precision),
            Self::Float(number) => number.weight(precision),
            Self::Str(text) => text.weight(precision),
            Self::String(text) => text.weight(precision),
            Self::Value(value) => Some(value.json_len()),
            Self::Struct(fields) => fields.serialized()?.weight(precision),
            Self::Opaque(opaque) => opaque.weight(precision),
            Self::Object(members) => {
                (members.iter()).try_fold(2, |sum, (key, part)| Some(sum + member(key, *part)?))
            }
            Self::With((base, key, part)) => Some(base.weight(precision)? + member(key, *part)?),
            Self::List(_) | Self::Array(_) | Self::Each(..) => {
                let mut sum = 2;
                self.each(|item| item.weight(precision).map(|weight| sum += weight + 1))?;
                Some(sum)
            }
        }
    }

    /// A scalar that borrows nothing.
    pub fn scalar(value: &Value) -> Option<Self> {
        match value.view() {
            View::Null => Some(Self::Null),
            View::Bool(flag) => Some(Self::Bool(flag)),
            View::Number(number) => Some(Self::number(number)),
            _ => None,
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn round_trips<T: Project>() -> bool {
    T::round_trips(8)
}
