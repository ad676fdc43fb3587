//! The different documents with which a state can be entered, and the code that tells them apart.
//!
//! A frame's field `route` says which one it holds. A state's function is written once for each, and
//! those that come out the same share their code, so most functions never look at it.

use std::collections::{BTreeMap, HashMap, VecDeque};

use proc_macro2::{Group, Ident, Literal, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::view::Document;
use crate::ir::{ScopeId, StateId};

/// Further routes to a state hold their document as JSON.
const MAX_ROUTES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stop {
    State(StateId),
    End(ScopeId),
}

#[derive(Default)]
pub struct Routes<'m> {
    documents: HashMap<Stop, Vec<Document<'m>>>,
    /// The routes to states whose functions have yet to be written.
    pub unvisited: VecDeque<(StateId, usize)>,
}

/// A function's code for one route.
pub struct Arm {
    pub route: usize,
    pub code: TokenStream,
    /// The stop and the route that each marker in the code stands for.
    pub jumps: Vec<(Stop, usize)>,
}

impl<'m> Routes<'m> {
    pub fn to(&self, stop: Stop) -> &[Document<'m>] {
        self.documents.get(&stop).map_or(&[], Vec::as_slice)
    }

    pub fn has_room(&self, stop: Stop, document: &Document<'m>) -> bool {
        self.to(stop).len() < MAX_ROUTES || self.to(stop).contains(document)
    }

    pub fn arrive(&mut self, stop: Stop, document: Document<'m>) -> usize {
        let documents = self.documents.entry(stop).or_default();
        if let Some(route) = documents.iter().position(|known| *known == document) {
            return route;
        }
        if let Stop::State(state) = stop {
            self.unvisited.push_back((state, documents.len()));
        }
        documents.push(document);
        documents.len() - 1
    }

    /// The body of a function, given its arms. `route` is the code for the route that it was entered
    /// by, and `is_own` says whether that is `self.route`.
    pub fn join(&self, arms: &[Arm], route: &TokenStream, is_own: bool) -> TokenStream {
        let key = |arm: &Arm| {
            let stops: Vec<_> = arm.jumps.iter().map(|it| it.0).collect();
            (arm.code.to_string(), stops)
        };
        // With one arm, the field was not set on the way in.
        let is_set = is_own && arms.len() > 1;
        let bodies = group(arms, key).into_iter().map(|group| {
            let jumps = (0..group[0].jumps.len()).map(|jump| {
                let targets = group.iter().map(|arm| (arm.route, arm.jumps[jump].1));
                let is_needed = self.to(group[0].jumps[jump].0).len() > 1;
                let is_kept = is_set && targets.clone().all(|(from, to)| from == to);
                let code = (is_needed && !is_kept).then(|| {
                    let targets = targets.map(|(from, to)| (pattern(from), pattern(to)));
                    let value = select(route, targets);
                    quote!(self.route = #value;)
                });
                (marker(jump), code.unwrap_or_default())
            });
            let code = substitute(group[0].code.clone(), &jumps.collect());
            let routes = group.iter().map(|arm| pattern(arm.route));
            (quote!(#(#routes)|*), code)
        });
        select(route, bodies)
    }
}

/// Stands for the statement that sets the route, which depends on the other arms.
pub fn marker(jump: usize) -> Ident {
    format_ident!("__jump_{jump}")
}

pub fn pattern(route: usize) -> TokenStream {
    let route = Literal::usize_unsuffixed(route);
    quote!(#route)
}

/// Code that matches `scrutinee`, which one of the patterns is sure to match. Arms with the same code
/// are merged, and the arm with the most patterns comes last, as `_`.
pub fn select(
    scrutinee: &TokenStream,
    arms: impl IntoIterator<Item = (TokenStream, TokenStream)>,
) -> TokenStream {
    let arms: Vec<_> = arms.into_iter().collect();
    let mut groups = group(&arms, |arm| arm.1.to_string());
    let Some(largest) = (0..groups.len()).max_by_key(|&index| groups[index].len()) else {
        return quote!(None);
    };
    let last = &groups.remove(largest)[0].1;
    if groups.is_empty() {
        return last.clone();
    }
    let arms = groups.iter().map(|group| {
        let (patterns, code) = (group.iter().map(|arm| &arm.0), &group[0].1);
        quote!(#(#patterns)|* => { #code })
    });
    quote!(match #scrutinee { #(#arms)* _ => { #last } })
}

/// In the order of each group's first member.
fn group<T, K: Ord>(items: &[T], key: impl Fn(&T) -> K) -> Vec<Vec<&T>> {
    if items.len() == 1 {
        return vec![items.iter().collect()];
    }
    let (mut positions, mut groups) = (BTreeMap::new(), Vec::<Vec<&T>>::new());
    for item in items {
        let position = *positions.entry(key(item)).or_insert(groups.len());
        groups.resize_with(positions.len(), Vec::new);
        groups[position].push(item);
    }
    groups
}

fn substitute(code: TokenStream, markers: &HashMap<Ident, TokenStream>) -> TokenStream {
    let tokens = code.into_iter().map(|token| match token {
        TokenTree::Ident(word) if markers.contains_key(&word) => markers[&word].clone(),
        TokenTree::Group(group) if group.delimiter() == proc_macro2::Delimiter::Brace => {
            let inner = substitute(group.stream(), markers);
            TokenTree::from(Group::new(group.delimiter(), inner)).into()
        }
        token => token.into(),
    });
    tokens.collect()
}
