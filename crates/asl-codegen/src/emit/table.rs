//! The static description of a machine, which ties its state functions together.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use super::docs::{doc, plain};
use super::methods::Methods;
use super::{names, state, types};
use crate::Dialect;
use crate::interface::Interface;
use crate::ir::{Language, Machine, ScopeId, StateId};

pub struct Table {
    pub code: TokenStream,
    pub has_settings: bool,
}

/// What the code of every state refers to, and what it turns out to need.
pub struct Unit<'a> {
    pub machine: &'a Machine,
    pub methods: &'a Methods<'a>,
    pub optimized: bool,
    /// Each state's module, by `StateId`.
    modules: Vec<Ident>,
    /// A name has one slot, whichever scopes assign it.
    pub slots: BTreeMap<&'a str, usize>,
    pub settings: BTreeSet<String>,
    /// The runtime's features, spelt with `_`.
    pub features: BTreeSet<&'static str>,
    pub reads_context: bool,
}

impl Unit<'_> {
    /// A state's index, from inside the module of any state.
    pub fn id(&self, state: StateId) -> TokenStream {
        let module = &self.modules[state.0];
        quote!(super::#module::ID)
    }
}

pub fn definition(machine: &Machine, interface: &Interface, methods: &Methods<'_>) -> Table {
    let variables: BTreeSet<&str> = machine
        .scopes
        .iter()
        .flat_map(|scope| &scope.variables)
        .map(String::as_str)
        .collect();
    let state_names: Vec<_> = machine.states.iter().map(|state| &state.name).collect();
    let mut unit = Unit {
        machine,
        methods,
        optimized: !interface.unoptimized,
        modules: names::functions(&state_names, "state", &["rt"]),
        slots: variables.iter().copied().zip(0..).collect(),
        settings: BTreeSet::new(),
        features: BTreeSet::new(),
        reads_context: false,
    };
    let states = states(&mut unit);
    let name = interface.name.unraw().to_string();
    let dialect = if machine.dialect == Dialect::Aws {
        quote!(Aws)
    } else {
        quote!(Spec)
    };
    let fingerprint = machine.fingerprint();
    let timeout = optional(machine.timeout_seconds.map(Literal::u64_unsuffixed));
    let top = &machine[ScopeId::TOP];
    let (start, top_level) = (
        &unit.modules[top.start.0],
        Literal::usize_unsuffixed(top.states.len()),
    );
    let children = (0..methods.children.len()).map(|index| types::child_aliases(index)[2].clone());
    let requirements = unit
        .features
        .iter()
        .map(|feature| format_ident!("__require_{feature}"));
    let Unit {
        settings,
        reads_context,
        ..
    } = &unit;
    let code = quote! {
        #(::asl_runtime::#requirements!();)*

        #[doc(hidden)]
        pub static DEFINITION: rt::Definition = rt::Definition {
            name: #name,
            dialect: rt::Dialect::#dialect,
            fingerprint: #fingerprint,
            timeout_seconds: #timeout,
            start: states::#start::ID,
            states: &states::ALL,
            top_level: #top_level,
            variables: &[#(#variables),*],
            settings: &[#(#settings),*],
            children: &[#(declared::#children),*],
            reads_context: #reads_context,
        };

        #states
    };
    Table {
        code,
        has_settings: !settings.is_empty(),
    }
}

/// The module of each state, and the table of them all.
fn states(unit: &mut Unit<'_>) -> TokenStream {
    let machine = unit.machine;
    let (mut modules, mut entries) = (Vec::new(), Vec::new());
    for (index, &id) in machine
        .scopes
        .iter()
        .flat_map(|scope| &scope.states)
        .enumerate()
    {
        let (state, module, index) = (
            &machine[id],
            unit.modules[id.0].clone(),
            Literal::usize_unsuffixed(index),
        );
        let (items, kind) = state::emit(unit, id, &module);
        let docs = doc(
            &format!("The state \"{}\".", plain(&state.name)),
            state.comment.as_deref(),
        );
        modules.push(quote! {
            #docs
            pub mod #module {
                use super::{Lookup, Value, rt};

                pub const ID: u32 = #index;

                #items
            }
        });
        let (name, jsonata) = (&state.name, state.language == Language::Jsonata);
        entries.push(quote!(rt::State { name: #name, jsonata: #jsonata, kind: #kind }));
    }
    let count = Literal::usize_unsuffixed(entries.len());
    quote! {
        #[allow(
            unused_imports,
            unused_variables,
            clippy::unnecessary_wraps,
            clippy::needless_pass_by_value,
            reason = "state functions have the signatures that the driver calls"
        )]
        #[allow(
            unused_parens,
            unused_braces,
            clippy::cloned_ref_to_slice_refs,
            clippy::complexity,
            clippy::style,
            clippy::approx_constant,
            clippy::eq_op,
            clippy::if_not_else,
            clippy::ifs_same_cond,
            clippy::items_after_statements,
            clippy::match_same_arms,
            clippy::nonminimal_bool,
            clippy::overly_complex_bool_expr,
            clippy::same_functions_in_if_condition,
            clippy::similar_names,
            clippy::unicode_not_nfc,
            reason = "the code follows the definition, however that is written"
        )]
        mod states {
            use ::asl_runtime::__private::{self as rt, Lookup};
            use ::asl_runtime::Value;

            pub static ALL: [rt::State; #count] = [#(#entries),*];

            #(#modules)*
        }
    }
}

/// Stands in for a definition with errors, which is never run.
pub fn empty() -> Table {
    let code = quote! {
        #[doc(hidden)]
        pub static DEFINITION: rt::Definition = rt::Definition::EMPTY;
    };
    Table {
        code,
        has_settings: false,
    }
}

pub fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}
