//! Loops of Pass and Choice states become native loops over integers in locals.
//!
//! One way round a loop is executed symbolically. If all that it can change is integers at fixed
//! places, the Choice at its head gets a function that checks the data's shape, loads the integers,
//! repeats the turn for as long as every rule goes the same way and nothing can fail, and stores
//! them. The ordinary code then carries on: it leaves the loop, raises the error or, where the
//! shape was not yet right, takes the turn that makes it so.

mod cycle;
mod effect;
mod jsonata;
mod symbol;
mod turn;

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use self::effect::Effect;
use self::symbol::{Extent, Place};
use self::turn::{Need, Turn};
use super::expr::Scope;
use super::path;
use super::state::Module;
use super::table::optional;
use crate::ir::{ScopeId, StateId};

/// The most ways round that get a function at one Choice. Each is tried on every visit.
const MAX_WAYS: usize = 4;

/// The longest text of a 64-bit integer.
const INTEGER_BYTES: usize = 20;

/// Adds a function for each loop that the Choice `head` heads, and gives the code that calls them.
pub fn loops(module: &mut Module<'_, '_>, head: StateId) -> Option<TokenStream> {
    let Module { scope, items } = module;
    let machine = scope.unit.machine;
    // A faster branch or iteration could overtake a sibling, and change which of them fails first.
    if !scope.unit.optimized || scope.state.scope != ScopeId::TOP {
        return None;
    }
    let cycles = cycle::through(machine, head);
    let bodies = cycles.iter().filter_map(|cycle| {
        let mut turn = Turn::execute(machine, cycle)?;
        let effect = Effect::of(&mut turn)?;
        Some(body(scope, &turn, &effect, cycle.len()))
    });
    let mut names = Vec::new();
    for (index, body) in bodies.take(MAX_WAYS).enumerate() {
        let name = format_ident!("skip_turns_{index}");
        items.extend(quote! {
            /// Takes whole turns of a loop through this state at once.
            fn #name(cx: &mut rt::Cx<'_>, data: &mut Value) -> Option<()> {
                #body
            }
        });
        names.push(name);
    }
    (!names.is_empty()).then(|| quote!(if cx.may_fuse() { #(#names(cx, data);)* }))
}

fn body(scope: &mut Scope<'_, '_>, turn: &Turn<'_>, effect: &Effect, states: usize) -> TokenStream {
    let width = if turn.is_narrow {
        quote!(i32)
    } else {
        quote!(i64)
    };
    let mut code = quote!(type Integer = #width;);
    for (index, place) in turn.integers.iter().enumerate() {
        let (local, found) = (turn::loaded(index), scope.lookup(&place.path()));
        code.extend(quote!(let #local: Integer = rt::fuse::integer(#found)?;));
    }
    for (place, need) in &turn.needs {
        // Loading an integer has shown that it is there.
        if *need != Need::Present || !turn.integers.contains(place) {
            code.extend(guard(scope, place, need));
        }
    }
    for (place, source) in &effect.settled {
        let value = value(scope, place);
        let source = match source {
            effect::Source::Place(source) => self::value(scope, source),
            effect::Source::Literal(literal) => scope.borrowed(literal, ""),
        };
        code.extend(quote!(rt::fuse::require(rt::fuse::same(#value, #source))?;));
    }
    for payload in &turn.payloads {
        code.extend(room(scope, payload, effect.changes.len()));
    }
    for (index, test) in turn.invariants.iter().enumerate() {
        let (local, test) = (
            turn::invariant(index),
            scope.at("Choice").condition(test, ""),
        );
        code.extend(quote!(let #local = (|| Ok::<_, rt::Failure>(#test))().ok()?;));
    }

    let locals: Vec<_> = effect.changes.iter().map(|change| &change.local).collect();
    let next = effect.changes.iter().map(|change| &change.next);
    let (states, statements) = (Literal::usize_unsuffixed(states), &turn.statements);
    code.extend(quote! {
        #(let mut #locals = #locals;)*
        cx.repeat(#states, || {
            #(#statements)*
            [#(#locals),*] = [#(#next),*];
            Some(())
        })?;
    });
    for effect::Change { place, local, .. } in &effect.changes {
        let slot = place.variable.as_deref().map(|name| scope.unit.slots[name]);
        let slot = optional(slot.map(Literal::usize_unsuffixed));
        let steps = path::reference(&place.path());
        code.extend(quote!(cx.store(data, #slot, #steps, i64::from(#local));));
    }
    quote!(#code Some(()))
}

fn guard(scope: &mut Scope<'_, '_>, place: &Place, need: &Need) -> TokenStream {
    let value = value(scope, place);
    let test = match need {
        Need::Present => return quote!(#value;),
        Need::Boolean => quote!(#value.as_bool().is_some()),
        Need::Object => quote!(#value.as_object().is_some()),
        Need::NoArray => quote!(#value.as_array().is_none()),
        Need::Keys(keys) => quote!(rt::fuse::has_keys(#value, &[#(#keys),*])),
        Need::Length(length) => quote!(#value.as_array()?.len() == #length),
    };
    quote!(rt::fuse::require(#test)?;)
}

/// Each part may hold all the integers that change, and each of those may reach its full length.
fn room(scope: &mut Scope<'_, '_>, payload: &Extent, changes: usize) -> TokenStream {
    let bytes = payload.bytes + payload.parts.len() * changes * INTEGER_BYTES;
    let [bytes, levels] = [bytes, payload.levels].map(Literal::usize_unsuffixed);
    let parts = payload.parts.iter().map(|part| value(scope, part));
    quote!(rt::fuse::require(cx.has_room(#bytes, #levels, &[#(#parts),*]))?;)
}

/// Code of type `&Value`, which gives up if nothing is at `place`.
fn value(scope: &mut Scope<'_, '_>, place: &Place) -> TokenStream {
    let found = scope.lookup(&place.path());
    quote!(#found?)
}
