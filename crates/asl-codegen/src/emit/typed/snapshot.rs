//! The data and the variables of a frame as JSON, for when the driver takes over.

use std::collections::{BTreeSet, HashMap};

use proc_macro2::TokenStream;
use quote::quote;

use super::Typed;
use super::routes::{Stop, pattern, select};
use super::view::{Document, View};
use crate::emit::lints::allow;
use crate::emit::tokens::parameter;
use crate::ir::ScopeId;

/// A document, the state that it is the input of, and its route unless that state has no other.
struct Entry<'a, 'm> {
    document: &'a Document<'m>,
    state: TokenStream,
    route: Option<usize>,
}

impl Entry<'_, '_> {
    fn pattern(&self) -> TokenStream {
        let (state, route) = (&self.state, self.route.map_or(quote!(_), pattern));
        quote!((#state, #route))
    }
}

impl<'u> Typed<'_, 'u> {
    /// The last methods of the scope's trait.
    pub fn snapshot(&self, scope: ScopeId) -> TokenStream {
        let states = self.unit.machine[scope].states.iter();
        let stops = states.map(|&id| (Stop::State(id), self.state_id(id)));
        let entries = stops
            .chain([(Stop::End(scope), quote!(END))])
            .flat_map(|(stop, state)| {
                let documents = self.routes.to(stop);
                documents
                    .iter()
                    .enumerate()
                    .map(move |(route, document)| Entry {
                        document,
                        state: state.clone(),
                        route: (documents.len() > 1).then_some(route),
                    })
            });
        let entries: Vec<_> = entries.collect();
        let (data, variables) = (self.data(scope, &entries), self.variables(scope, &entries));
        let [outer, state, route] = ["outer", "state", "route"].map(|it| parameter(it, &data));
        let variables = variables.map(|body| {
            let [outer, state, route] = ["outer", "state", "route"].map(|it| parameter(it, &body));
            let allow = allow(&body);
            quote! {
                #allow
                fn variable_on(&self, #outer: Outer<'o>, #state: u32, #route: u16, slot: usize) -> Option<Value> {
                    #body
                }
            }
        });
        let allow = allow(&data);
        quote! {
            fn route(&self) -> u16 {
                self.route
            }

            #allow
            fn data_on(&self, #outer: Outer<'o>, #state: u32, #route: u16) -> Option<Value> {
                #data
            }

            #variables
        }
    }

    /// Data that adds a member to another state's is built on that, so the code grows only linearly.
    fn data(&self, scope: ScopeId, entries: &[Entry<'_, 'u>]) -> TokenStream {
        let mut known = HashMap::new();
        for entry in entries
            .iter()
            .filter(|it| matches!(it.document.data, View::With(_)))
        {
            known.entry(&entry.document.data).or_insert(entry);
        }
        let earlier = |view: &View<'u>| {
            let Entry { state, route, .. } = known.get(view)?;
            let route = pattern(route.unwrap_or(0));
            Some(quote!(Part::Value(&self.data_on(outer, #state, #route)?)))
        };
        let arms = entries.iter().map(|entry| {
            let part = self.parts(scope).part_with(&entry.document.data, &earlier);
            (entry.pattern(), quote!(#part.value()))
        });
        select(&quote!((state, route)), arms)
    }

    fn variables(&self, scope: ScopeId, entries: &[Entry<'_, 'u>]) -> Option<TokenStream> {
        let names = entries
            .iter()
            .flat_map(|it| it.document.variables.keys())
            .collect::<BTreeSet<_>>();
        let arms = names.iter().map(|name| {
            let arms = entries.iter().map(|entry| {
                let part =
                    (entry.document.variables.get(*name)).map(|it| self.parts(scope).part(it));
                (
                    entry.pattern(),
                    part.map_or(quote!(None), |part| quote!(#part.value())),
                )
            });
            let (slot, value) = (self.unit.slot(name), select(&quote!((state, route)), arms));
            quote!(#slot => #value,)
        });
        (!names.is_empty()).then(|| quote!(match slot { #(#arms)* _ => None }))
    }
}
