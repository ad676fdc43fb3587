//! What must hold of the user's types, for rustc to check.

use std::rc::Rc;

use super::premise::Premises;
use super::sites::{Demand, Findings, Seen, Sighting, Site, Wanted};
use super::{Place, Shape};
use crate::ir::{Span, StateId};

/// At least one of its claims must hold.
pub struct Obligation<'m> {
    pub state: StateId,
    pub span: Span,
    /// The path or expression, as written. Empty for a template.
    pub text: &'m str,
    /// Present if it concerns one route only.
    pub route: Option<String>,
    /// The state whose result has taken the place of the data that is read.
    pub replaced_by: Option<StateId>,
    pub claims: Vec<Claim<'m>>,
    /// Those of each claim. It is void unless the types allow one of them.
    pub premises: Vec<Premises<'m>>,
}

pub enum Claim<'m> {
    /// With whether each step has to exist.
    Exists(Rc<Place<'m>>, Vec<bool>),
    Fits(Shape<'m>, Wanted),
}

pub fn obligations<'m>(findings: &Findings<'m>) -> Vec<Obligation<'m>> {
    let sites = findings.sites.values();
    sites.flat_map(|site| of_site(findings, site)).collect()
}

/// A route that can be trusted to occur answers for itself. The others only must not all fail.
fn of_site<'m>(findings: &Findings<'m>, site: &Site<'m>) -> Vec<Obligation<'m>> {
    let mut distinct = site.distinct();
    let oblige = |sighting: &Sighting<'m>, route, claims, premises| Obligation {
        state: site.state,
        span: site.span,
        text: site.text,
        route,
        replaced_by: (sighting.replacement.as_ref())
            .filter(|it| it.remedy.is_some())
            .map(|it| it.state),
        claims,
        premises,
    };
    let mut obligations = Vec::new();
    for sighting in &distinct {
        let others = site.sightings.iter().filter(|it| it.seen != sighting.seen);
        if let Some(claim) = claim(site, sighting)
            && let Some(route) = findings.credible_route(sighting, others)
        {
            obligations.push(oblige(
                sighting,
                Some(route),
                vec![claim],
                vec![sighting.premises.clone()],
            ));
        }
    }
    if obligations.is_empty() {
        distinct.retain(|it| !matches!(it.seen, Seen::Miss(_)));
        let claims: Option<Vec<_>> = distinct.iter().map(|it| claim(site, it)).collect();
        if let (Some(claims), Some(first)) = (claims, distinct.first()) {
            let premises = distinct.iter().map(|it| it.premises.clone()).collect();
            obligations.push(oblige(first, None, claims, premises));
        }
    }
    obligations
}

/// `None` if no type has a say.
fn claim<'m>(site: &Site<'m>, sighting: &Sighting<'m>) -> Option<Claim<'m>> {
    let wanted = match site.demand {
        Demand::Match => None,
        Demand::Value(wanted) => Some(wanted),
    };
    match (&sighting.seen, wanted) {
        (Seen::Place(place, needed), _) if needed.contains(&true) => {
            Some(Claim::Exists(Rc::clone(place), needed.clone()))
        }
        (Seen::Value(shape @ Shape::Typed(_)), Some(wanted)) => {
            Some(Claim::Fits(shape.clone(), wanted))
        }
        (Seen::Value(Shape::Unknown), _) | (_, Some(Wanted::Kinds(..))) => None,
        (Seen::Value(shape), Some(wanted)) => Some(Claim::Fits(shape.clone(), wanted)),
        _ => None,
    }
}
