//! From a checked machine to Rust. Only the user's declarations can make it fail.

mod api;
mod assertions;
#[cfg(feature = "aws")]
mod aws;
mod built_in;
mod condition;
mod dispatch;
mod docs;
mod earlier;
mod exit;
mod expr;
mod lints;
mod map;
pub(crate) mod methods;
pub(crate) mod names;
mod path;
mod serde_checks;
mod state;
mod table;
mod test_support;
mod tokens;
mod typed;
mod types;

use proc_macro2::TokenStream;
use quote::quote;

use self::methods::Methods;
use crate::interface::Interface;
use crate::ir::Machine;
use crate::options::Options;
use crate::source::Source;

/// The whole module for a machine.
pub fn module(
    machine: &Machine,
    source: &Source,
    options: &Options,
    interface: &Interface,
) -> syn::Result<TokenStream> {
    let all = Methods::bind(machine, interface)?;
    let methods = earlier::methods_of(&all, machine, 0);
    let mut table = table::definition(machine, interface, &methods);
    earlier::add_to(&mut table, machine, interface, &all);
    let assertions = assertions::emit(machine, source, options, interface, &methods);
    table.code.extend(assertions);
    Ok(wrap(Some(machine), interface, &methods, table))
}

/// The module without its states, to stand beside errors so that they cause no others.
pub fn outline(machine: Option<&Machine>, interface: &Interface) -> TokenStream {
    let mut methods = Methods::guess(machine, interface);
    if let Some(machine) = machine {
        methods = earlier::methods_of(&methods, machine, 0);
    }
    let mut table = table::empty();
    table
        .code
        .extend(interface.typed.then(|| typed::outline(machine)));
    wrap(machine, interface, &methods, table)
}

/// An `impl Tasks` to fill in.
pub fn handlers(machine: &Machine, interface: &Interface) -> syn::Result<TokenStream> {
    let all = Methods::bind(machine, interface)?;
    let methods = earlier::methods_of(&all, machine, 0);
    Ok(api::skeleton(machine, interface, &methods))
}

fn wrap(
    machine: Option<&Machine>,
    interface: &Interface,
    methods: &Methods<'_>,
    table: table::Table,
) -> TokenStream {
    let Interface {
        attributes,
        visibility,
        name,
        ..
    } = interface;
    let docs = api::module_docs(machine, interface);
    let test_support = test_support::emit(methods);
    let types = types::aliases(interface, methods, &api::tasks(machine, methods));
    let states = api::state_enums(machine, methods, interface.typed, &table.earlier_texts);
    let dispatch = dispatch::impls(interface, methods, &table);
    let code = table.code;
    quote! {
        #docs
        #(#attributes)*
        #[allow(dead_code, unreachable_pub, reason = "a program may use only part of a workflow's API")]
        #[allow(private_interfaces, private_bounds, reason = "the declared types may be private")]
        #visibility mod #name {
            use ::asl_runtime::{__private as rt, TaskContext, TaskError, Value};

            #types
            #states
            #dispatch
            #code
            #test_support
        }
    }
}
