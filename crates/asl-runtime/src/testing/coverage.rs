//! Which parts of a definition no run reached.

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Mutex;

use super::Outcome;
use crate::definition::{Kind, State, Via};
use crate::history::Details;
use crate::sync::lock;
use crate::{Event, EventKind, Machine};

/// What several runs reached of the machine `M`. Displayed, it is a report of what they missed.
///
/// It can be a `static`, shared by tests that run at once.
pub struct Coverage<M> {
    reached: Mutex<BTreeSet<Gap>>,
    machine: PhantomData<fn() -> M>,
}

/// A part of a definition that no run reached. Each has its state's name; indexes count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Gap {
    /// A state that was never entered.
    State(&'static str),
    /// One of a Choice's `Choices` that was never taken.
    Rule(&'static str, usize),
    /// A Choice's `Default` that was never taken.
    Default(&'static str),
    /// One of a state's `Catch` that never caught.
    Catcher(&'static str, usize),
}

impl<M: Machine> Coverage<M> {
    /// Nothing reached yet.
    pub const fn new() -> Self {
        Self {
            reached: Mutex::new(BTreeSet::new()),
            machine: PhantomData,
        }
    }

    /// Adds a run of `M`, or of a workflow that starts `M` as a child.
    pub fn add<N: Machine>(&self, outcome: &Outcome<N>) {
        let own = outcome
            .events()
            .filter(|event| event.definition.is(M::definition()));
        lock(&self.reached).extend(own.filter_map(reached_by));
    }

    /// What no run reached, state by state.
    pub fn gaps(&self) -> Vec<Gap> {
        let reached = lock(&self.reached);
        Self::parts()
            .filter(|part| !reached.contains(part))
            .collect()
    }

    /// Fails the test, with the report, unless every part was reached.
    ///
    /// # Panics
    ///
    /// If there are [`gaps`](Self::gaps).
    #[track_caller]
    pub fn assert_complete(&self) {
        assert!(self.gaps().is_empty(), "{self}");
    }

    fn parts() -> impl Iterator<Item = Gap> {
        M::definition().states.iter().flat_map(parts_of)
    }
}

fn parts_of(state: &State) -> Vec<Gap> {
    let name = state.name;
    let mut parts = vec![Gap::State(name)];
    if let Kind::Choice {
        rules, has_default, ..
    } = state.kind
    {
        parts.extend((0..rules as usize).map(|index| Gap::Rule(name, index)));
        parts.extend(has_default.then_some(Gap::Default(name)));
    }
    let catchers = state.work().map_or(0, |work| work.catch.len());
    parts.extend((0..catchers).map(|index| Gap::Catcher(name, index)));
    parts
}

fn reached_by(event: &Event) -> Option<Gap> {
    let name = event.state.name;
    let Details::Exited { via, .. } = event.details else {
        return (event.kind == EventKind::StateEntered).then_some(Gap::State(name));
    };
    match via {
        Via::Rule(index) => Some(Gap::Rule(name, index as usize)),
        Via::Catcher(index) => Some(Gap::Catcher(name, index as usize)),
        Via::Exit => matches!(event.state.kind, Kind::Choice { .. }).then_some(Gap::Default(name)),
    }
}

impl<M: Machine> Default for Coverage<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M: Machine> FromIterator<Outcome<M>> for Coverage<M> {
    fn from_iter<I: IntoIterator<Item = Outcome<M>>>(outcomes: I) -> Self {
        let coverage = Self::new();
        for outcome in outcomes {
            coverage.add(&outcome);
        }
        coverage
    }
}

impl<M: Machine> fmt::Display for Coverage<M> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (gaps, all) = (self.gaps(), Self::parts().count());
        write!(
            formatter,
            "`{}`: reached {} of {all} states, rules and catchers",
            M::definition().name,
            all - gaps.len()
        )?;
        gaps.iter()
            .try_for_each(|gap| write!(formatter, "\n  missed {gap}"))
    }
}

impl<M: Machine> fmt::Debug for Coverage<M> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Coverage")
            .field("gaps", &self.gaps())
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::State(name) => write!(formatter, "the state `{name}`"),
            Self::Rule(name, index) => write!(formatter, "Choices[{index}] of `{name}`"),
            Self::Default(name) => write!(formatter, "Default of `{name}`"),
            Self::Catcher(name, index) => write!(formatter, "Catch[{index}] of `{name}`"),
        }
    }
}
