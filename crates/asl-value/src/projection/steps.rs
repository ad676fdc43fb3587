//! A path into a slot: a name, an index, or a tuple of those.

use super::part::{Part, Project};
use crate::value::Value;

/// A step in the form that the slow way of reading walks.
#[derive(Clone, Copy)]
pub enum Step {
    Member(&'static str),
    Index(usize),
    /// JSONata's names, and the function that follows those left once they meet an array.
    Names(
        &'static [&'static str],
        fn(&Value, &[&str]) -> Option<Value>,
    ),
}

pub trait Steps: Copy {
    /// Gives [`Part::Unknown`] where the way leads through what has no projection.
    fn follow<'a>(self, part: Part<'a, 'a>) -> Part<'a, 'a>;

    fn follow_mut(self, whole: &mut dyn Project) -> Option<&mut dyn Project>;

    fn push_to(self, steps: &mut Vec<Step>);
}

impl Steps for &'static str {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow<'a>(self, part: Part<'a, 'a>) -> Part<'a, 'a> {
        part.member(self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow_mut(self, whole: &mut dyn Project) -> Option<&mut dyn Project> {
        whole.member_mut(self)
    }

    fn push_to(self, steps: &mut Vec<Step>) {
        steps.push(Step::Member(self));
    }
}

impl Steps for usize {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow<'a>(self, part: Part<'a, 'a>) -> Part<'a, 'a> {
        part.item(self)
    }

    fn follow_mut(self, _: &mut dyn Project) -> Option<&mut dyn Project> {
        None
    }

    fn push_to(self, steps: &mut Vec<Step>) {
        steps.push(Step::Index(self));
    }
}

macro_rules! tuples {
    ($(($($step:ident $index:tt)*))*) => {$(
        #[allow(unused_variables, reason = "a path may have no steps")]
        impl<$($step: Steps),*> Steps for ($($step,)*) {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn follow<'a>(self, part: Part<'a, 'a>) -> Part<'a, 'a> {
                $(let part = self.$index.follow(part);)*
                part
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn follow_mut(self, whole: &mut dyn Project) -> Option<&mut dyn Project> {
                $(let whole = self.$index.follow_mut(whole)?;)*
                Some(whole)
            }

            fn push_to(self, steps: &mut Vec<Step>) {
                $(self.$index.push_to(steps);)*
            }
        }
    )*};
}

// Longer paths nest these.
tuples!(() (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));
