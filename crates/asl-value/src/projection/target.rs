//! Builds a handler's argument or a workflow's output, by the best way that its type has.

#![expect(
    clippy::unused_self,
    reason = "method resolution chooses by the receiver"
)]

use std::any::{Any, type_name};
use std::marker::PhantomData;
use std::ops::Deref;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::build::{Build, by_serde};
use super::copying;
use super::field::fallbacks;
use super::part::{Part, Project, round_trips};
use super::slot::Slot;
use crate::de::from_value;

fallbacks! {
    /// Builds a `T`, through serde if it has no [`Build`].
    Target, SerdeTarget
}

/// What an argument of type `&T` points to.
pub enum Lent<'a, T> {
    Borrowed(&'a T),
    Built(T),
}

impl<T> Deref for Lent<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Borrowed(value) => value,
            Self::Built(value) => value,
        }
    }
}

impl<T: for<'x> Build<'x> + DeserializeOwned> Target<T> {
    /// # Panics
    ///
    /// In a debug build, if the type's `Deserialize` refuses what its fields take.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn build(&self, from: Part<'_, '_>) -> Option<T> {
        let Some(built) = T::build(from) else {
            return by_serde(from);
        };
        debug_assert!(
            by_serde::<T>(from).is_some(),
            "`{}`, or a type in it, derives `Shape` but has a `Deserialize` of its own, which a \
             typed workflow would bypass; remove `Shape` from that type",
            type_name::<T>()
        );
        Some(built)
    }

    /// An empty stand-in for `part`, if [`Self::move_in`] is going to fill the member `name`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn unless_moved<'a, 't>(&self, name: &str, part: Part<'a, 't>) -> Part<'a, 't> {
        let (source, empty): (&dyn Project, _) = match part {
            Part::String(text) => (text, Part::Str("")),
            Part::List(items) => (items, Part::Array(&[])),
            _ => return part,
        };
        let has_its_type = T::field_type(name) == Some((source as &dyn Any).type_id());
        if has_its_type && source.is_movable() {
            empty
        } else {
            part
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn move_in(&self, built: &mut T, name: &str, source: Option<&mut dyn Project>) {
        if let (Some(source), Some(field)) = (source, built.field_mut(name)) {
            source.swap(field);
        }
    }
}

impl<T: Project + for<'x> Build<'x> + DeserializeOwned> Target<T> {
    /// For an argument of type `&T`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn borrow<'a>(&self, from: Part<'a, '_>) -> Option<Lent<'a, T>> {
        match from.same() {
            Some(same) => Some(Lent::Borrowed(same)),
            None => self.build(from).map(Lent::Built),
        }
    }
}

impl<T: Project> Target<T> {
    /// Moves the slot's whole value, if it is a `T` that a trip through JSON would not change.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take<S: 'static>(&self, slot: &mut Slot<S>) -> Option<T> {
        let same: &mut Slot<T> = (slot as &mut dyn Any).downcast_mut()?;
        round_trips::<T>().then(|| same.take())?
    }
}

impl<'a, T: Build<'a> + Deserialize<'a>> Target<T> {
    /// For an argument that has a lifetime.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lend(&self, from: Part<'a, '_>) -> Option<T> {
        match (T::build(from), from) {
            (None, Part::Value(value)) => from_value(value).ok(),
            (built, _) => built,
        }
    }
}

impl<T: DeserializeOwned> SerdeTarget<T> {
    pub fn build(&self, from: Part<'_, '_>) -> Option<T> {
        by_serde(from)
    }

    pub fn borrow<'a>(&self, from: Part<'a, '_>) -> Option<Lent<'a, T>> {
        by_serde(from).map(Lent::Built)
    }
}

impl<T: Deserialize<'static>> SerdeTarget<T> {
    pub fn lend(&self, from: Part<'_, '_>) -> Option<T> {
        copying::deserialize(from)
    }
}

impl<T> SerdeTarget<T> {
    pub fn unless_moved<'a, 't>(&self, _: &str, part: Part<'a, 't>) -> Part<'a, 't> {
        part
    }

    pub fn move_in(&self, _: &mut T, _: &str, _: Option<&mut dyn Project>) {}

    pub fn take<S>(&self, _: &mut Slot<S>) -> Option<T> {
        None
    }
}
