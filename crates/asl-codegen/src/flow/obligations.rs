//! What must hold of the user's types, for rustc to check.

use std::rc::Rc;

use super::assumptions::Assumptions;
use super::sites::{Analysis, Demand, Observation, Observed, Site, Wanted};
use super::{Place, Shape};
use crate::ir::{Span, StateId};

/// An assertion about one place in the definition. At least one of its claims must hold.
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
    /// For each claim, what its route assumes. Nothing is asserted if the types rule out every route.
    pub assumptions: Vec<Assumptions<'m>>,
}

pub enum Claim<'m> {
    /// With whether each step has to exist.
    Exists(Rc<Place<'m>>, Vec<bool>),
    Fits(Shape<'m>, Wanted),
}

pub fn obligations<'m>(analysis: &Analysis<'m>) -> Vec<Obligation<'m>> {
    let sites = analysis.sites.values();
    sites.flat_map(|site| of_site(analysis, site)).collect()
}

/// Each route that can be trusted to occur gets an obligation of its own. If there is no such route,
/// one obligation says that the site works on at least one route.
fn of_site<'m>(analysis: &Analysis<'m>, site: &Site<'m>) -> Vec<Obligation<'m>> {
    let mut distinct = site.distinct();
    let obligation = |observation: &Observation<'m>, route, claims, assumptions| Obligation {
        state: site.state,
        span: site.span,
        text: site.text,
        route,
        replaced_by: (observation.replacement.as_ref())
            .filter(|it| it.remedy.is_some())
            .map(|it| it.state),
        claims,
        assumptions,
    };
    let mut obligations = Vec::new();
    for observation in &distinct {
        let others = site
            .observations
            .iter()
            .filter(|it| it.observed != observation.observed);
        if let Some(claim) = claim(site, observation)
            && let Some(route) = analysis.reliable_route(observation, others)
        {
            obligations.push(obligation(
                observation,
                Some(route),
                vec![claim],
                vec![observation.assumptions.clone()],
            ));
        }
    }
    if obligations.is_empty() {
        distinct.retain(|it| !matches!(it.observed, Observed::Miss(_)));
        let claims: Option<Vec<_>> = distinct.iter().map(|it| claim(site, it)).collect();
        if let (Some(claims), Some(first)) = (claims, distinct.first()) {
            let assumptions = distinct.iter().map(|it| it.assumptions.clone()).collect();
            obligations.push(obligation(first, None, claims, assumptions));
        }
    }
    obligations
}

/// `None` if the outcome depends on no Rust type.
fn claim<'m>(site: &Site<'m>, observation: &Observation<'m>) -> Option<Claim<'m>> {
    let wanted = match site.demand {
        Demand::Match => None,
        Demand::Value(wanted) => Some(wanted),
    };
    match (&observation.observed, wanted) {
        (Observed::Place(place, needed), _) if needed.contains(&true) => {
            Some(Claim::Exists(Rc::clone(place), needed.clone()))
        }
        (Observed::Value(shape @ Shape::Typed(_)), Some(wanted)) => {
            Some(Claim::Fits(shape.clone(), wanted))
        }
        (Observed::Value(Shape::Unknown), _) | (_, Some(Wanted::Kinds(..))) => None,
        (Observed::Value(shape), Some(wanted)) => Some(Claim::Fits(shape.clone(), wanted)),
        _ => None,
    }
}
