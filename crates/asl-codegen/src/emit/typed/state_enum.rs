//! The enum `State` of a typed module, whose variants borrow the values that a state's data holds.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Typed;
use super::routes::Stop;
use super::slots::{SlotId, Source, Type};
use crate::emit::docs::{doc, plain};
use crate::emit::names;
use crate::ir::{Machine, ScopeId, StateId};

/// The enum without fields, to stand beside errors so that they cause no others.
pub fn outline(machine: Option<&Machine>) -> TokenStream {
    let has_states = |machine: &&Machine| !machine.scopes.is_empty();
    declare(machine.filter(has_states), |_| TokenStream::new())
}

impl Typed<'_, '_> {
    pub fn state_enum(&self) -> TokenStream {
        declare(Some(self.unit.machine), |id| {
            let fields = self.shown(id).into_iter().map(|(slot, is_certain)| {
                let slot = &self.slots[slot];
                let summary = match slot.source {
                    Source::Result(state) => format!(
                        "The result of \"{}\".",
                        plain(&self.unit.machine[state].name)
                    ),
                    _ => "The execution's input.".to_owned(),
                };
                let (docs, name, of) =
                    (doc(&summary, None), &slot.name, self.type_name(&slot.holds));
                let of = if is_certain {
                    quote!(&'a #of)
                } else {
                    quote!(Option<&'a #of>)
                };
                quote!(#docs #name: #of,)
            });
            fields.collect()
        })
    }

    /// Code of type `Option<State>` for the state whose index is `index`.
    pub fn current_state(&self) -> TokenStream {
        let machine = self.unit.machine;
        let arms = machine[ScopeId::TOP].states.iter().zip(variants(machine));
        let arms = arms.map(|(&id, variant)| {
            let fields = self.shown(id).into_iter().map(|(slot, is_certain)| {
                let (name, unwrap) = (&self.slots[slot].name, is_certain.then(|| quote!(?)));
                quote!(#name: self.#name.get() #unwrap)
            });
            let state = self.state_id(id);
            quote!(#state => State::#variant { #(#fields),* },)
        });
        quote!(Some(match index { #(#arms)* _ => return None }))
    }

    /// The input and the results that the state can read a part of, and whether it can on every route.
    fn shown(&self, id: StateId) -> Vec<(SlotId, bool)> {
        let documents = self.routes.to(Stop::State(id));
        let mut counts = BTreeMap::new();
        for location in documents.iter().flat_map(super::view::Document::locations) {
            *counts.entry(location.slot).or_insert(0) += 1;
        }
        let counts = counts.into_iter().filter(|(slot, _)| {
            let slot = &self.slots[*slot];
            matches!(slot.source, Source::Input | Source::Result(_)) && !holds_frames(&slot.holds)
        });
        counts
            .map(|(slot, count)| (slot, count == documents.len()))
            .collect()
    }
}

fn holds_frames(of: &Type) -> bool {
    matches!(of, Type::Frames(_)) || matches!(of, Type::List(item) if holds_frames(item))
}

/// The names of the top-level states' variants, and then that of `Untyped`.
fn variants(machine: &Machine) -> Vec<Ident> {
    let names = machine[ScopeId::TOP]
        .states
        .iter()
        .map(|&id| machine[id].name.as_str());
    names::types(&names.chain(["Untyped"]).collect::<Vec<_>>())
}

fn declare(machine: Option<&Machine>, fields: impl Fn(StateId) -> TokenStream) -> TokenStream {
    let mut variants = machine.map_or_else(|| names::types(&["Untyped"]), variants);
    let untyped = variants.pop();
    let states = machine
        .into_iter()
        .flat_map(|it| it[ScopeId::TOP].states.iter().map(move |&id| (id, &it[id])));
    let (mut declarations, mut names) = (Vec::new(), Vec::new());
    for ((id, state), variant) in states.zip(&variants) {
        let docs = doc(
            &format!("The state \"{}\".", plain(&state.name)),
            state.comment.as_deref(),
        );
        let (fields, name) = (fields(id), &state.name);
        declarations.push(quote!(#docs #[non_exhaustive] #variant { #fields },));
        names.push(quote!(Self::#variant { .. } => #name,));
    }
    quote! {
        /// A top-level state, with the input and the results that its data is made of.
        #[derive(Clone, Copy)]
        #[allow(non_camel_case_types, non_snake_case, clippy::enum_variant_names, reason = "the names come from the definition")]
        pub enum State<'a> {
            #(#declarations)*
            /// Any state, once the execution has left the typed code.
            #untyped(&'a UntypedState),
        }

        #[allow(clippy::too_many_lines, reason = "a machine may have many states")]
        impl State<'_> {
            /// The state's name in the definition.
            #[must_use]
            pub fn name(&self) -> &'static str {
                match self {
                    #(#names)*
                    Self::#untyped(state) => state.name(),
                }
            }
        }

        /// Only its name, since the declared types need not be `Debug`.
        impl ::core::fmt::Debug for State<'_> {
            fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                formatter.write_str(self.name())
            }
        }

        impl ::asl_runtime::TypedMachine for Machine {
            type TypedState<'a> = State<'a>;

            fn untyped(state: &UntypedState) -> State<'_> {
                State::#untyped(state)
            }
        }
    }
}
