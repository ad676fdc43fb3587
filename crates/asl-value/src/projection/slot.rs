//! Where a typed workflow keeps one value.

use std::any::{Any, type_name};

use serde::Serialize;

use super::cache::Cache;
use super::part::{Part, Project};
use super::steps::Steps;
use super::verify::verify;
use super::weigh::{self, Room};
use crate::value::Value;

/// The input, a result or a computed value, while the workflow's data holds a part of it.
pub struct Slot<T> {
    value: Option<T>,
    /// How much [`Room`] it has taken.
    weight: usize,
    cache: Cache,
}

impl<T> Default for Slot<T> {
    #[inline]
    fn default() -> Self {
        Self {
            value: None,
            weight: 0,
            cache: Cache::default(),
        }
    }
}

impl<T> Slot<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self {
            value: Some(value),
            weight: 0,
            cache: Cache::default(),
        }
    }

    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.value.as_ref()
    }

    #[inline]
    pub fn take(&mut self) -> Option<T> {
        self.value.take()
    }

    #[inline]
    pub fn weight(&self) -> usize {
        self.weight
    }

    /// Notes the room that was taken for it.
    #[inline]
    pub fn set_weight(&mut self, weight: usize) {
        self.weight = weight;
    }

    /// Takes over what `new` holds, and gives back the room of what it held. `new` is then fit only
    /// to be dropped.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn replace(&mut self, new: &mut Self, room: &mut Room) {
        room.release(self.weight);
        (self.value, self.weight) = (new.value.take(), std::mem::take(&mut new.weight));
        std::mem::swap(&mut self.cache, &mut new.cache);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn clear(&mut self, room: &mut Room) {
        room.release(self.weight);
        *self = Self::default();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read<'a>(&'a self, root: Part<'a, 'a>, steps: impl Steps) -> Part<'a, 'a> {
        #[cold]
        #[inline(never)]
        fn slowly<'a>(cache: &'a Cache, root: Part<'a, 'a>, steps: impl Steps) -> Part<'a, 'a> {
            let mut list = Vec::new();
            steps.push_to(&mut list);
            cache.read(root, &list)
        }
        match steps.follow(root) {
            Part::Unknown | Part::Opaque(_) => slowly(&self.cache, root, steps),
            part => part,
        }
    }
}

impl<T: Serialize + 'static> Slot<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn weigh(&mut self, room: &mut Room) -> Option<()> {
        let value = self.value.as_ref()?;
        self.weight = match (value as &dyn Any).downcast_ref::<Value>() {
            Some(json) => room.take(weigh::of_value(json)?)?,
            None => room.take_estimate(|precision| weigh::weight(value, precision))?,
        };
        Some(())
    }
}

impl<T: Project + Serialize> Slot<T> {
    /// Takes room for the value, which must happen before it is read. `None` if it may not fit, or
    /// holds what JSON cannot.
    ///
    /// # Panics
    ///
    /// In a debug build, if the type's `Serialize` does not write what its fields hold.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn admit(&mut self, room: &mut Room) -> Option<()> {
        self.weigh(room)?;
        if cfg!(debug_assertions) {
            let value = self.value.as_ref()?;
            verify(value.part(), Part::Opaque(value), type_name::<T>());
        }
        Some(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at(&self, steps: impl Steps) -> Part<'_, '_> {
        match &self.value {
            Some(value) => self.read(value.part(), steps),
            None => Part::Absent,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at_mut(&mut self, steps: impl Steps) -> Option<&mut dyn Project> {
        steps.follow_mut(Project::as_mut(self.value.as_mut()?)?)
    }
}

/// The methods of a [`Slot`] whose type has no projection. Method resolution finds these only where
/// the slot's own do not apply.
pub trait Unprojected {
    fn admit(&mut self, room: &mut Room) -> Option<()>;

    fn at(&self, steps: impl Steps) -> Part<'_, '_>;

    fn at_mut(&mut self, _: impl Steps) -> Option<&mut dyn Project> {
        None
    }
}

impl<T: Serialize + 'static> Unprojected for Slot<T> {
    fn admit(&mut self, room: &mut Room) -> Option<()> {
        self.weigh(room)
    }

    fn at(&self, steps: impl Steps) -> Part<'_, '_> {
        (self.value.as_ref()).map_or(Part::Absent, |value| self.read(Part::Opaque(value), steps))
    }
}

impl Room {
    /// Takes room for all of a part, and gives how much.
    pub fn take_for(&mut self, part: Part<'_, '_>) -> Option<usize> {
        self.take_estimate(|precision| part.weight(precision))
    }
}
