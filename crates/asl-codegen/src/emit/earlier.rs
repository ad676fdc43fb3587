//! Earlier versions of a definition. Each is only a table of states, whose Tasks call the methods of
//! the module's one `Tasks`.

use quote::quote;

use super::methods::Methods;
use super::table::{self, Table};
use crate::interface::Interface;
use crate::ir::{Machine, StateId};

/// All the methods, as `version` sees them. Its states begin at `first` among those of all versions.
pub fn methods_of<'a>(all: &Methods<'a>, version: &Machine, first: usize) -> Methods<'a> {
    let own = |state: &StateId| {
        let index = state.0.checked_sub(first)?;
        (index < version.states.len()).then_some(StateId(index))
    };
    let mut methods = all.clone();
    methods.callees = (all.callees.iter())
        .filter_map(|(state, &callee)| Some((own(state)?, callee)))
        .collect();
    for method in &mut methods.methods {
        method.states = method.states.iter().filter_map(own).collect();
    }
    methods
}

/// Adds a module for each earlier version to the table of `machine`.
pub fn add_to(current: &mut Table, machine: &Machine, interface: &Interface, all: &Methods<'_>) {
    let untyped = Interface {
        workflow_name: interface.workflow_name.clone(),
        ..Interface::named(interface.name.clone())
    };
    let mut first = machine.states.len();
    for (index, version) in interface.earlier.iter().enumerate() {
        let Table {
            code, has_settings, ..
        } = table::definition(version, &untyped, &methods_of(all, version, first));
        first += version.states.len();
        current.has_settings |= has_settings;
        let (module, text) = (table::earlier_module(index), &version.text);
        (current.earlier_texts).extend(quote!(texts.push((&#module::DEFINITION, #text));));
        current.code.extend(quote! {
            #[allow(unused_imports, reason = "a version may use no declared type")]
            mod #module {
                use super::{Value, declared, rt};

                #code
            }
        });
    }
}
