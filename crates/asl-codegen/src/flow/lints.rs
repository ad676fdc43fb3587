//! The reads and values that the definition alone shows to be wrong.

use super::select::Miss;
use super::sites::{Analysis, Demand, Observation, Observed, Site, Wanted};
use super::{Kinds, Shape};
use crate::diagnostic::{Code, Diagnostic, Report, suggest};
use crate::ir::Model;

const MAX_LISTED_MEMBERS: usize = 12;

pub fn report(analysis: &Analysis<'_>, report: &mut Report<'_>) {
    for site in analysis.sites.values() {
        let is_wrong = |observation: &&Observation<'_>| match (&observation.observed, site.demand) {
            (Observed::Value(shape), Demand::Value(Wanted::Kinds(kinds, _))) => {
                !shape.kinds().overlaps(kinds)
            }
            (observed, _) => matches!(observed, Observed::Miss(_)),
        };
        let (wrong, right): (Vec<_>, Vec<_>) = site.observations.iter().partition(is_wrong);
        let blamed = if right.is_empty() {
            // The one that got furthest is the most likely to show a misspelling.
            let progress = |it: &&Observation<'_>| match &it.observed {
                Observed::Miss(miss) => miss.position,
                _ => 0,
            };
            wrong
                .into_iter()
                .rev()
                .max_by_key(progress)
                .map(|it| (it, None))
        } else {
            wrong.into_iter().find_map(|it| {
                let route = analysis.reliable_route(it, right.iter().copied())?;
                Some((it, Some(route)))
            })
        };
        let Some((observation, route)) = blamed else {
            continue;
        };
        match (&observation.observed, site.demand) {
            (Observed::Miss(miss), _) => {
                unmatched(analysis, site, observation, miss, route, report);
            }
            (Observed::Value(shape), Demand::Value(Wanted::Kinds(kinds, user))) => {
                mismatched(site, shape, (kinds, user), route, report);
            }
            _ => {}
        }
    }
}

fn unmatched(
    analysis: &Analysis<'_>,
    site: &Site<'_>,
    observation: &Observation<'_>,
    miss: &Miss<'_>,
    route: Option<String>,
    report: &mut Report<'_>,
) {
    let (machine, text) = (analysis.machine, site.text);
    let state = &machine[site.state].name;
    let (code, message) = match route {
        None => (
            Code::UnmatchedPath,
            format!("in `{state}`, `{text}` can never match"),
        ),
        Some(route) => (
            Code::UnmatchedOnRoute,
            format!("in `{state}`, `{text}` matches nothing {route}"),
        ),
    };
    let model = match miss.searched() {
        Shape::Reply(reply) if code == Code::UnmatchedPath => reply.model(),
        _ => Model::Ignored,
    };
    report.add_at(
        report.level_for(model, code),
        code,
        site.span,
        message,
        |it| {
            let is_misspelt = explain(it, text, miss);
            if let Some(replacement) = observation
                .replacement
                .as_ref()
                .filter(|_| miss.position == 0)
            {
                let blamed = &machine[replacement.state];
                let label = format!("this replaced the data with {}", replacement.by);
                it.secondary(blamed.span, label);
                let was_there = replacement.before.select(miss.step).is_some();
                if let Some(remedy) = replacement.remedy.filter(|_| was_there && !is_misspelt) {
                    it.help(format!("to keep the input of `{}`, {remedy}", blamed.name));
                }
            }
            it
        },
    );
}

/// Says what was there instead, and whether that suggests a misspelling.
fn explain(diagnostic: &mut Diagnostic, text: &str, miss: &Miss<'_>) -> bool {
    let within = match miss.searched() {
        Shape::Reply(reply) => &reply.expand(),
        shape => shape,
    };
    let label = match (within, miss.step.name()) {
        (Shape::Object(_), Some(name)) if miss.position == 0 && is_variable(text, name) => {
            format!("`${name}` has not been assigned yet")
        }
        (Shape::Object(_), Some("Token")) if text.contains("Task.Token") => {
            "only a `.waitForTaskToken` or `.sync` Task has a token".to_owned()
        }
        (Shape::Object(_), Some("Item")) if text.contains("Map.Item") => {
            "only an `ItemSelector` can read the item from the context".to_owned()
        }
        (Shape::Object(object), Some(name)) => {
            let names: Vec<_> = object.members.iter().map(|member| member.name).collect();
            diagnostic.label(format!("no `{name}` in {}", listing(&names)));
            let meant = suggest(name, names);
            if let Some(meant) = meant {
                diagnostic.help(format!("did you mean `{meant}`?"));
            }
            return meant.is_some();
        }
        (shape, Some(name)) => format!("looks for `{name}` in {}", shape.kinds()),
        (Shape::Tuple(tuple), None) => format!("the array's length is {}", tuple.items.len()),
        (shape, None) => format!("looks for an item in {}", shape.kinds()),
    };
    diagnostic.label(label);
    false
}

fn is_variable(text: &str, name: &str) -> bool {
    let rest = text.strip_prefix('$').and_then(|it| it.strip_prefix(name));
    rest.is_some_and(|rest| !rest.starts_with(unicode_ident::is_xid_continue))
}

fn listing(names: &[&str]) -> String {
    let shown = names[..names.len().min(MAX_LISTED_MEMBERS)].join("`, `");
    match names.len() {
        0 => "an empty object".to_owned(),
        1..=MAX_LISTED_MEMBERS => format!("an object with `{shown}`"),
        count => format!(
            "an object with `{shown}` and {} more",
            count - MAX_LISTED_MEMBERS
        ),
    }
}

fn mismatched(
    site: &Site<'_>,
    shape: &Shape<'_>,
    (kinds, user): (Kinds, &str),
    route: Option<String>,
    report: &mut Report<'_>,
) {
    let route = route.map(|route| format!(" {route}")).unwrap_or_default();
    let message = format!("{user} needs {kinds}, but gets {}{route}", shape.kinds());
    report.add(Code::MismatchedType, site.span, message);
}
