//! The projections of the standard library's types.

use std::any::Any;
use std::borrow::Cow;

use super::part::{Part, Project, round_trips};
use crate::value::Value;

macro_rules! scalars {
    ($($($type:ty),+ => |$it:ident| $part:expr;)*) => {$($(
        impl Project for $type {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[allow(clippy::cast_lossless, reason = "`usize` and `isize` have no `From`")]
            fn part(&self) -> Part<'_, '_> {
                let $it = self;
                $part
            }

            #[inline]
            fn round_trips(_: u8) -> bool {
                true
            }
        }
    )+)*};
}

scalars! {
    bool => |it| Part::Bool(*it);
    i8, i16, i32, isize => |it| Part::Int(*it as i64);
    i64 => |it| Part::Int(*it);
    u8, u16, u32, usize => |it| Part::Unsigned(*it as u64);
    u64 => |it| Part::Unsigned(*it);
    // A slot holds no NaN and no infinity.
    f64 => |it| Part::Float(*it);
    &'static str, Cow<'static, str> => |it| Part::Str(it);
}

impl Project for Value {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part(&self) -> Part<'_, '_> {
        Part::Value(self)
    }

    #[inline]
    fn round_trips(_: u8) -> bool {
        true
    }

    #[inline]
    fn may_be_null() -> bool {
        true
    }
}

impl Project for () {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part(&self) -> Part<'_, '_> {
        Part::Null
    }

    #[inline]
    fn round_trips(_: u8) -> bool {
        true
    }

    #[inline]
    fn may_be_null() -> bool {
        true
    }
}

impl Project for String {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part(&self) -> Part<'_, '_> {
        Part::String(self)
    }

    #[inline]
    fn round_trips(_: u8) -> bool {
        true
    }

    #[inline]
    fn as_mut(&mut self) -> Option<&mut dyn Project> {
        Some(self)
    }

    #[inline]
    fn is_movable(&self) -> bool {
        true
    }

    #[inline]
    fn swap(&mut self, other: &mut dyn Any) {
        swap(self, other);
    }
}

impl<T: Project> Project for Vec<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part(&self) -> Part<'_, '_> {
        Part::List(self)
    }

    #[inline]
    fn round_trips(depth: u8) -> bool {
        T::round_trips(depth)
    }

    #[inline]
    fn as_mut(&mut self) -> Option<&mut dyn Project> {
        Some(self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn item(&self, index: usize) -> Part<'_, '_> {
        match self.get(index) {
            Some(item) => item.part(),
            None => Part::Absent,
        }
    }

    #[inline]
    fn len(&self) -> usize {
        Vec::len(self)
    }

    #[inline]
    fn is_movable(&self) -> bool {
        round_trips::<T>()
    }

    #[inline]
    fn swap(&mut self, other: &mut dyn Any) {
        if self.is_movable() {
            swap(self, other);
        }
    }
}

impl<T: Project> Project for Option<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part(&self) -> Part<'_, '_> {
        match self {
            Some(inner) => inner.part(),
            None => Part::Null,
        }
    }

    /// `Some(None)` would come back as `None`.
    #[inline]
    fn round_trips(depth: u8) -> bool {
        T::round_trips(depth) && !T::may_be_null()
    }

    #[inline]
    fn may_be_null() -> bool {
        true
    }

    #[inline]
    fn as_mut(&mut self) -> Option<&mut dyn Project> {
        Project::as_mut(Option::as_mut(self)?)
    }
}

impl<T: Project> Project for Box<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part(&self) -> Part<'_, '_> {
        T::part(self)
    }

    #[inline]
    fn round_trips(depth: u8) -> bool {
        T::round_trips(depth)
    }

    #[inline]
    fn may_be_null() -> bool {
        T::may_be_null()
    }

    #[inline]
    fn as_mut(&mut self) -> Option<&mut dyn Project> {
        T::as_mut(self)
    }
}

#[inline]
fn swap<T: Any>(this: &mut T, other: &mut dyn Any) {
    if let Some(other) = other.downcast_mut() {
        std::mem::swap(this, other);
    }
}
