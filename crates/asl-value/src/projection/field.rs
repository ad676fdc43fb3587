//! What `derive(Shape)` does with a field, whichever traits its type has.
//!
//! Each type here dereferences to a more general one. Method resolution takes the first whose bounds
//! hold, and the last has none, so no field's type can fail to compile.

#![expect(
    clippy::unused_self,
    reason = "method resolution chooses by the receiver"
)]

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::build::Build;
use super::copying;
use super::part::{Part, Project, Serialized};

/// Declares types that each dereference to the next.
macro_rules! fallbacks {
    ($(#[$doc:meta])* $last:ident) => {
        $(#[$doc])*
        pub struct $last<T>(PhantomData<fn() -> T>);

        impl<T> $last<T> {
            pub const NEW: Self = Self(PhantomData);
        }
    };
    ($(#[$doc:meta])* $first:ident, $next:ident $(, $rest:ident)*) => {
        $(#[$doc])*
        pub struct $first<T>($next<T>);

        impl<T> $first<T> {
            pub const NEW: Self = Self($next::NEW);
        }

        impl<T> std::ops::Deref for $first<T> {
            type Target = $next<T>;

            #[inline(always)]
            fn deref(&self) -> &$next<T> {
                &self.0
            }
        }

        fallbacks!($next $(, $rest)*);
    };
}
pub(crate) use fallbacks;

fallbacks! {
    /// Stands in for serializing a field of type `T`.
    Writer, SerdeWriter, NoWriter
}

fallbacks! {
    /// Stands in for deserializing a field of type `T`.
    Reader, SerdeReader, NoReader
}

impl<T: Project> Writer<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn part<'a>(&self, field: &'a T) -> Part<'a, 'a> {
        field.part()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn part_mut<'a>(&self, field: &'a mut T) -> Option<&'a mut dyn Project> {
        field.as_mut()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn round_trips(&self, depth: u8) -> bool {
        T::round_trips(depth)
    }

    #[inline]
    pub fn may_be_null(&self) -> bool {
        T::may_be_null()
    }
}

impl<T: Serialize> SerdeWriter<T> {
    #[inline]
    pub fn part<'a>(&self, field: &'a T) -> Part<'a, 'a> {
        Part::Opaque(field)
    }

    #[inline]
    #[expect(clippy::unnecessary_wraps, reason = "its fallback gives `None`")]
    pub fn serialized<'a>(&self, whole: &'a T) -> Option<&'a dyn Serialized> {
        Some(whole)
    }
}

impl<T> NoWriter<T> {
    pub fn part<'a>(&self, _: &'a T) -> Part<'a, 'a> {
        Part::Unknown
    }

    pub fn part_mut<'a>(&self, _: &'a mut T) -> Option<&'a mut dyn Project> {
        None
    }

    pub fn round_trips(&self, _: u8) -> bool {
        false
    }

    pub fn may_be_null(&self) -> bool {
        true
    }

    pub fn serialized<'a>(&self, _: &'a T) -> Option<&'a dyn Serialized> {
        None
    }
}

impl<T: for<'x> Build<'x>> Reader<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn build(&self, from: Part<'_, '_>) -> Option<T> {
        T::build(from)
    }
}

impl<'a, T: Build<'a>> Reader<T> {
    /// For a field that names its struct's lifetime.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lend(&self, from: Part<'a, '_>) -> Option<T> {
        T::build(from)
    }
}

impl<T: Default> Reader<T> {
    #[inline]
    pub fn default(&self) -> Option<T> {
        Some(T::default())
    }
}

impl<T: Deserialize<'static>> SerdeReader<T> {
    #[inline]
    pub fn build(&self, from: Part<'_, '_>) -> Option<T> {
        copying::deserialize(from)
    }

    /// Never by its [`Build`], which is what calls this.
    #[inline]
    pub fn deserialize(&self, from: Part<'_, '_>) -> Option<T> {
        copying::deserialize(from)
    }
}

impl<T> NoReader<T> {
    pub fn build(&self, _: Part<'_, '_>) -> Option<T> {
        None
    }

    pub fn lend(&self, _: Part<'_, '_>) -> Option<T> {
        None
    }

    pub fn default(&self) -> Option<T> {
        None
    }

    pub fn deserialize(&self, _: Part<'_, '_>) -> Option<T> {
        None
    }
}
