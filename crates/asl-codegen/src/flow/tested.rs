//! Which members of the user's types a route has tested, so that an `Option` among them is excused.
//!
//! Any test counts, whatever its outcome, unless a Choice rule plainly found the member missing or
//! `null`. So a mistake may be missed, but no guard is.

use std::rc::Rc;

use super::{Origin, Place};

/// A route that has tested more counts as having tested everything.
const MAX_TESTS: usize = 96;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Test {
    Present,
    NotNull,
    /// A condition has read its value.
    Compared,
}

/// Members go by their names, and a type as a whole by the empty one.
#[derive(Clone, Default)]
pub struct Tested<'m> {
    tests: Rc<Vec<(Origin, &'m str, Test)>>,
    is_everything: bool,
}

impl<'m> Tested<'m> {
    /// Notes a test of `place`, which implies the weaker ones, and that the way to it is there.
    pub fn add(&mut self, place: &Place<'m>, test: Test) {
        let mut names = names(place).collect::<Vec<_>>();
        let last = names.pop().unwrap_or_default();
        let implied = [Test::Present, Test::NotNull, Test::Compared];
        let on_the_way = names
            .into_iter()
            .flat_map(|name| [(name, Test::Present), (name, Test::NotNull)]);
        let at_the_end = implied[..=test as usize].iter().map(|&test| (last, test));
        for (name, test) in on_the_way.chain(at_the_end) {
            let entry = (place.origin, name, test);
            if !self.is_everything && !self.tests.contains(&entry) {
                Rc::make_mut(&mut self.tests).push(entry);
                self.is_everything = self.tests.len() > MAX_TESTS;
            }
        }
    }

    /// Notes that `place` has failed a test.
    pub fn remove(&mut self, place: &Place<'m>, test: Test) {
        let name = names(place).last().unwrap_or_default();
        Rc::make_mut(&mut self.tests)
            .retain(|it| (it.0, it.1) != (place.origin, name) || (it.2 as usize) < test as usize);
    }

    /// Keeps what another route has tested too. Whether that changed anything.
    pub fn intersect(&mut self, other: &Self) -> bool {
        let is_shared = |test: &_| other.is_everything || other.tests.contains(test);
        if self.is_everything && !other.is_everything {
            self.clone_from(other);
        } else if self.tests.iter().all(is_shared) {
            return false;
        } else {
            Rc::make_mut(&mut self.tests).retain(is_shared);
        }
        true
    }

    /// The members of one type that have had `test`.
    pub fn names(&self, origin: Origin, test: Test) -> impl Iterator<Item = &'m str> {
        let tests = self.tests.iter();
        tests
            .filter(move |it| (it.0, it.2) == (origin, test))
            .map(|it| it.1)
    }

    /// Whether a test of another member may stand for one of `place`. That goes for a flag that is
    /// named after it, such as `hasCoupon`, and for any part of a handler's result, whose status
    /// commonly says which fields it has.
    pub fn may_imply(&self, place: &Place<'m>) -> bool {
        let own = || names(place).filter(|name| !name.is_empty());
        let mut others = self
            .names(place.origin, Test::Compared)
            .filter(|&other| names(place).all(|name| name != other));
        self.is_everything
            || others.any(|other| {
                place.origin != Origin::Input
                    || own().any(|name| other.to_lowercase().contains(&name.to_lowercase()))
            })
    }
}

fn names<'m>(place: &Place<'m>) -> impl Iterator<Item = &'m str> {
    let members = place.steps.iter().filter_map(|step| step.name());
    std::iter::once("").chain(members)
}
