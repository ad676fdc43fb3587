//! The static description of a machine, which ties its state functions together.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use super::built_in::Calls;
use super::docs::{doc, plain};
use super::methods::Methods;
pub use super::tokens::optional;
use super::tokens::{calls, uses};
use super::{names, state, typed, types};
use crate::Dialect;
use crate::interface::Interface;
use crate::ir::{Kind, Language, Machine, ScopeId, StateId};

pub struct Table {
    pub code: TokenStream,
    pub has_settings: bool,
    pub has_typed_code: bool,
    /// Whether a method may be left running, as a function that is sent an event is.
    pub sends_events: bool,
    /// The statements of `Machine::texts` for earlier versions.
    pub earlier_texts: TokenStream,
}

/// What the code of every state refers to, and what it turns out to need.
pub struct Unit<'a> {
    pub machine: &'a Machine,
    pub methods: &'a Methods<'a>,
    /// Each state's module, by `StateId`.
    modules: Vec<Ident>,
    pub variables: BTreeMap<&'a str, Variable>,
    pub settings: BTreeSet<String>,
    pub calls: Calls,
    /// The runtime's features, spelt with `_`.
    pub features: BTreeSet<&'static str>,
    pub reads_context: bool,
    pub reads_execution_input: bool,
}

/// A name has one slot, whichever scopes assign it.
pub struct Variable {
    /// Without a prefix or a change of case it may be a keyword.
    pub name: String,
    /// The constant that holds its slot's number.
    constant: Ident,
}

impl Unit<'_> {
    /// A variable's slot, from inside the module of any state.
    pub fn slot(&self, variable: &str) -> TokenStream {
        let constant = &self.variables[variable].constant;
        quote!(variables::#constant)
    }

    pub fn module(&self, state: StateId) -> &Ident {
        &self.modules[state.0]
    }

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
        modules: names::functions(&state_names, "state", &["rt", "variables"]),
        variables: name_variables(&variables),
        settings: BTreeSet::new(),
        calls: Calls::default(),
        features: BTreeSet::new(),
        reads_context: false,
        reads_execution_input: false,
    };
    let states = states(&mut unit);
    let typed = interface.typed.then(|| typed::emit(&mut unit, interface));
    let name = interface.workflow_name.clone();
    let name = name.unwrap_or_else(|| interface.name.unraw().to_string());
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
    let earlier = (0..interface.earlier.len()).map(earlier_module);
    let requirements = unit
        .features
        .iter()
        .map(|feature| format_ident!("__require_{feature}"));
    let Unit {
        settings,
        reads_context,
        ..
    } = &unit;
    let built_in = unit.calls.module();
    let code = quote! {
        #(::asl_runtime::#requirements!();)*

        #[doc(hidden)]
        #[allow(clippy::unreadable_literal, reason = "the timeout comes from the definition")]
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
            earlier: &[#(&#earlier::DEFINITION),*],
            reads_context: #reads_context,
        };

        #typed
        #states
        #built_in
    };
    Table {
        code,
        has_settings: !settings.is_empty(),
        has_typed_code: interface.typed,
        sends_events: (machine.states.iter())
            .any(|state| matches!(&state.kind, Kind::Task(task) if task.has_invocation_type)),
        earlier_texts: TokenStream::new(),
    }
}

/// The module that holds the table of an earlier version.
pub fn earlier_module(index: usize) -> Ident {
    format_ident!("earlier_{index}")
}

fn name_variables<'a>(variables: &BTreeSet<&'a str>) -> BTreeMap<&'a str, Variable> {
    let written: Vec<_> = variables.iter().copied().collect();
    let named = names::functions(&written, "variable", &[]).into_iter();
    let named = named.zip(names::constants(&written, "VARIABLE"));
    let named = named.map(|(name, constant)| Variable {
        name: name.to_string(),
        constant,
    });
    written.iter().copied().zip(named).collect()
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
        let imports = imports(&items);
        modules.push(quote! {
            #docs
            pub mod #module {
                #imports

                pub const ID: u32 = #index;

                #items
            }
        });
        let (name, jsonata) = (&state.name, state.language == Language::Jsonata);
        entries.push(quote!(rt::State { name: #name, jsonata: #jsonata, kind: #kind }));
    }
    let slots = unit.variables.values().enumerate().map(|(slot, variable)| {
        let (constant, slot) = (&variable.constant, Literal::usize_unsuffixed(slot));
        quote!(pub const #constant: usize = #slot;)
    });
    let count = Literal::usize_unsuffixed(entries.len());
    let (entries, slots) = (quote!(#(#entries),*), quote!(#(#slots)*));
    let allow_names = (!unit.variables.keys().all(|name| name.is_ascii())).then(
        || quote!(#[allow(non_upper_case_globals, reason = "the names come from the definition")]),
    );
    let allow_text = (!machine.states.iter().all(|state| state.name.is_ascii()))
        .then(|| quote!(#[allow(non_snake_case, clippy::unicode_not_nfc, reason = "the names come from the definition")]));
    quote! {
        #allow_text
        mod states {
            use ::asl_runtime::__private as rt;
            use ::asl_runtime::Value;

            /// The slot of each variable.
            #allow_names
            pub mod variables {
                #slots
            }

            pub static ALL: [rt::State; #count] = [#entries];

            #(#modules)*
        }
    }
}

/// What a state's module takes from the one around it.
fn imports(items: &TokenStream) -> TokenStream {
    let variables = uses(items, "variables").then(|| quote!(variables));
    let lookup = calls(items, &["member", "item", "item_from_end", "members"]).then(|| {
        let allow = (uses(items, "jsonata") || uses(items, "Matches")).then(
            || quote!(#[allow(unused_imports, reason = "other types have methods of the same names")]),
        );
        quote!(#allow use super::rt::Lookup;)
    });
    quote!(use super::{Value, rt, #variables}; #lookup)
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
        has_typed_code: false,
        sends_events: false,
        earlier_texts: TokenStream::new(),
    }
}
