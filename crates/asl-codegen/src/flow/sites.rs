//! The paths and fields that require something of the data, and what each found in each world.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::assumptions::{Assumptions, keep_common};
use super::comparisons::Comparison;
use super::route::{Route, Routes};
use super::select::Miss;
use super::solve::Replacement;
use super::tested::Tested;
use super::{Kinds, Place, Shape};
use crate::ir::{Machine, Span, StateId};

/// All that the analysis learns.
pub struct Analysis<'m> {
    pub machine: &'m Machine,
    pub routes: Routes,
    pub sites: BTreeMap<Key, Site<'m>>,
    /// By the span of the operand that may be a literal.
    pub comparisons: BTreeMap<(Span, StateId), Comparison<'m>>,
}

/// A span, a state and a kind of demand. The span is not enough, since a YAML alias repeats spans in
/// other states, and one expression can be under several demands.
pub type Key = (Span, StateId, u8);

pub struct Site<'m> {
    pub state: StateId,
    pub span: Span,
    /// The path or expression, as written. Empty for a template.
    pub text: &'m str,
    pub demand: Demand,
    pub observations: Vec<Observation<'m>>,
}

#[derive(Clone, Copy)]
pub enum Demand {
    /// That a path matches.
    Match,
    Value(Wanted),
}

#[derive(Clone, Copy)]
pub enum Wanted {
    /// One of these kinds, for the field or function that is named.
    Kinds(Kinds, &'static str),
    /// The input of the method with this index.
    Argument(usize),
    Output,
}

#[derive(Clone)]
pub struct Observation<'m> {
    pub observed: Observed<'m>,
    pub route: Route,
    pub assumptions: Assumptions<'m>,
    pub tested: Tested<'m>,
    /// Whether the state fails if the demand is not met, with no test before it that may avoid it.
    pub is_fatal: bool,
    /// Present if what was read is the state's data.
    pub replacement: Option<Replacement<'m>>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Observed<'m> {
    /// A match, or at least a possible one.
    Match,
    Miss(Miss<'m>),
    /// A path into a Rust type, with whether each step has to exist.
    Place(Rc<Place<'m>>, Vec<bool>),
    Value(Shape<'m>),
}

impl<'m> Site<'m> {
    /// The first observation of each thing seen, with only what holds on all the routes that see it.
    pub fn distinct(&self) -> Vec<Observation<'m>> {
        let mut distinct: Vec<Observation<'m>> = Vec::new();
        for observation in &self.observations {
            if let Some(first) = distinct
                .iter_mut()
                .find(|it| it.observed == observation.observed)
            {
                keep_common(&mut first.assumptions, &observation.assumptions);
                first.tested.intersect(&observation.tested);
            } else {
                distinct.push(observation.clone());
            }
        }
        distinct
    }
}

impl<'m> Analysis<'m> {
    pub fn note(
        &mut self,
        state: StateId,
        (span, text): (Span, &'m str),
        demand: Demand,
        observation: Observation<'m>,
    ) {
        let class = match demand {
            Demand::Match => 0,
            Demand::Value(Wanted::Kinds(..)) => 1,
            Demand::Value(Wanted::Argument(_)) => 2,
            Demand::Value(Wanted::Output) => 3,
        };
        let site = self.sites.entry((span, state, class)).or_insert(Site {
            state,
            span,
            text,
            demand,
            observations: Vec::new(),
        });
        site.observations.push(observation);
    }

    /// Names the route of `suspect`, if an execution can be trusted to take it and then to fail.
    /// It is compared with the route among `others` from which it diverged last.
    pub fn reliable_route<'s>(
        &self,
        suspect: &Observation<'m>,
        others: impl Iterator<Item = &'s Observation<'m>>,
    ) -> Option<String>
    where
        'm: 's,
    {
        if !suspect.is_fatal {
            return None;
        }
        let divergences =
            others.filter_map(|other| self.routes.divergence(suspect.route, other.route));
        let nearest =
            divergences.max_by_key(|divergence| (divergence.at, !divergence.is_reliable()))?;
        nearest
            .is_reliable()
            .then(|| nearest.describe(self.machine))
    }
}
