//! The places that ask something of the data, and what each saw in each world.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::comparisons::Comparison;
use super::premise::{Premises, weaken};
use super::route::{Route, Routes};
use super::select::Miss;
use super::solve::Replacement;
use super::tested::Tested;
use super::{Kinds, Place, Shape};
use crate::ir::{Machine, Span, StateId};

/// All that the analysis learns.
pub struct Findings<'m> {
    pub machine: &'m Machine,
    pub routes: Routes,
    pub sites: BTreeMap<Key, Site<'m>>,
    /// By the span of the operand that may be a literal.
    pub comparisons: BTreeMap<(Span, StateId), Comparison<'m>>,
}

/// A YAML alias repeats spans in other states, and one expression can meet several demands.
pub type Key = (Span, StateId, u8);

pub struct Site<'m> {
    pub state: StateId,
    pub span: Span,
    /// The path or expression, as written. Empty for a template.
    pub text: &'m str,
    pub demand: Demand,
    pub sightings: Vec<Sighting<'m>>,
}

#[derive(Clone, Copy)]
pub enum Demand {
    /// That a path matches.
    Match,
    Value(Wanted),
}

#[derive(Clone, Copy)]
pub enum Wanted {
    /// By the field or function that is named.
    Kinds(Kinds, &'static str),
    /// The input of the method with this index.
    Argument(usize),
    Output,
}

#[derive(Clone)]
pub struct Sighting<'m> {
    pub seen: Seen<'m>,
    pub route: Route,
    pub premises: Premises<'m>,
    pub tested: Tested<'m>,
    /// Whether the state fails if the demand is not met, with no test before it that may avoid it.
    pub is_fatal: bool,
    /// Present if what was read is the state's data.
    pub replacement: Option<Replacement<'m>>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Seen<'m> {
    /// A match, or at least a possible one.
    Match,
    Miss(Miss<'m>),
    /// A path into a Rust type, with whether each step has to exist.
    Place(Rc<Place<'m>>, Vec<bool>),
    Value(Shape<'m>),
}

impl<'m> Site<'m> {
    /// The first sighting of each thing seen, with only what holds on all the routes that see it.
    pub fn distinct(&self) -> Vec<Sighting<'m>> {
        let mut distinct: Vec<Sighting<'m>> = Vec::new();
        for sighting in &self.sightings {
            if let Some(first) = distinct.iter_mut().find(|it| it.seen == sighting.seen) {
                weaken(&mut first.premises, &sighting.premises);
                first.tested.intersect(&sighting.tested);
            } else {
                distinct.push(sighting.clone());
            }
        }
        distinct
    }
}

impl<'m> Findings<'m> {
    pub fn note(
        &mut self,
        state: StateId,
        (span, text): (Span, &'m str),
        demand: Demand,
        sighting: Sighting<'m>,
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
            sightings: Vec::new(),
        });
        site.sightings.push(sighting);
    }

    /// Names the route of `suspect`, if an execution can be trusted to take it and then to fail.
    /// It is judged against the route among `others` that it left last.
    pub fn credible_route<'s>(
        &self,
        suspect: &Sighting<'m>,
        others: impl Iterator<Item = &'s Sighting<'m>>,
    ) -> Option<String>
    where
        'm: 's,
    {
        if !suspect.is_fatal {
            return None;
        }
        let partings = others.filter_map(|other| self.routes.parting(suspect.route, other.route));
        let nearest = partings.max_by_key(|parting| (parting.at, !parting.is_credible()))?;
        nearest
            .is_credible()
            .then(|| nearest.describe(self.machine))
    }
}
