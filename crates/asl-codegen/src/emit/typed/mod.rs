//! The code of a module that is `#[asl(typed)]`, in which data stays in the user's types.
//!
//! Each scope becomes a struct, its *frame*, with a slot for the input and for each result. Each state
//! becomes a few synchronous methods of that, which the runtime's typed thread calls. A method gives
//! `None` where it cannot go on, and the driver then takes the state over.

mod argument;
mod body;
mod condition;
mod fork;
mod frame;
mod general;
mod jsonata;
mod methods;
mod part;
mod perform;
mod routes;
mod slots;
mod snapshot;
mod state;
mod state_enum;
mod template;
mod types;
mod view;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use self::fork::Gather;
use self::part::Parts;
use self::routes::{Arm, Routes, Stop};
use self::slots::{SlotId, Slots, Source};
use self::types::Types;
use self::view::{Document, Holder, View};
use super::table::Unit;
use super::{api, names};
use crate::interface::Interface;
use crate::ir::{ScopeId, StateId};

pub use state_enum::outline;

/// What is known of a typed module while it is written.
pub struct Typed<'a, 'u> {
    unit: &'a mut Unit<'u>,
    types: &'a Types,
    slots: Slots,
    routes: Routes<'u>,
    arms: BTreeMap<(StateId, Function), Vec<Arm>>,
    /// By scope: its module, the local that holds its frame outside that, and its frame's slots.
    modules: Vec<Ident>,
    frame_locals: Vec<Ident>,
    fields: Vec<BTreeSet<SlotId>>,
    /// By the scope of a Map's body.
    gathers: HashMap<ScopeId, Gather>,
    gathered_as_json: BTreeSet<ScopeId>,
    /// No payload is longer than `literal_bytes`, plus all the slots `multiplicity` times.
    literal_bytes: usize,
    multiplicity: usize,
}

/// One of a state's functions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Function {
    /// All of a Pass, a Choice, a Succeed or a Fail, and the start of any other.
    Enter,
    /// Builds a Task's argument.
    Argument,
    /// Counts a Map's items.
    Count,
    /// Takes a result.
    Leave,
    /// Ends a Wait.
    Wake,
    Catch(usize),
    /// In the frame of a branch or an iteration: starts it.
    Begin(ScopeId),
    /// In the frame of an iteration: gives its item as JSON.
    Item,
}

/// The module `typed`, and the enum `State` that shows its top frame.
pub fn emit(unit: &mut Unit<'_>, interface: &Interface) -> TokenStream {
    let declared = Types::new(interface, unit.methods);
    let mut gathered_as_json = BTreeSet::new();
    loop {
        let mut typed = Typed::new(unit, &declared, gathered_as_json.clone());
        typed.visit_all();
        if typed.gathered_as_json == gathered_as_json {
            return typed.finish();
        }
        gathered_as_json = typed.gathered_as_json;
    }
}

impl<'a, 'u> Typed<'a, 'u> {
    fn new(unit: &'a mut Unit<'u>, types: &'a Types, gathered_as_json: BTreeSet<ScopeId>) -> Self {
        let machine = unit.machine;
        let state_names: Vec<_> = machine.states.iter().map(|it| &it.name).collect();
        let mut slots = Slots::new(&state_names);
        let titles = (1..machine.scopes.len()).map(|it| api::describe(machine, ScopeId(it)).0);
        let titles: Vec<_> = ["top".to_owned()].into_iter().chain(titles).collect();
        let modules = names::functions(&titles, "scope", &["types"]);
        let frame_locals = titles.iter().map(|it| slots.free_name(it)).collect();

        let input = slots.get(Source::Input, types.input.clone(), "");
        let mut fields = vec![BTreeSet::new(); machine.scopes.len()];
        fields[ScopeId::TOP.0].insert(input);
        let mut routes = Routes::default();
        let document = Document {
            data: View::whole(Holder::Frame(ScopeId::TOP), input),
            variables: BTreeMap::new(),
            origin: 0,
        };
        routes.arrive(Stop::State(machine[ScopeId::TOP].start), document);
        Self {
            unit,
            types,
            slots,
            routes,
            arms: BTreeMap::new(),
            modules,
            frame_locals,
            fields,
            gathers: HashMap::new(),
            gathered_as_json,
            literal_bytes: 0,
            multiplicity: 1,
        }
    }

    fn finish(&self) -> TokenStream {
        let scopes = (0..self.unit.machine.scopes.len()).map(ScopeId);
        let frames = scopes
            .filter(|&it| self.is_reached(it))
            .map(|it| self.frame_module(it));
        let (state, types) = (self.state_enum(), &self.types.code);
        quote! {
            #[allow(unused_imports, reason = "a workflow may declare no type")]
            use self::typed::types;

            #state

            /// The workflow on the declared types.
            mod typed {
                /// The declared types, by their own names.
                pub mod types {
                    #types
                }

                #(#frames)*
            }
        }
    }

    /// Whether the typed code ever starts the scope.
    fn is_reached(&self, scope: ScopeId) -> bool {
        let owner = self.unit.machine[scope].owner;
        owner.is_none_or(|owner| self.arms.contains_key(&(owner, Function::Begin(scope))))
    }

    fn parts(&self, scope: ScopeId) -> Parts<'_, 'u> {
        Parts { typed: self, scope }
    }

    /// The scopes around `scope`, outermost first.
    fn outer_scopes(&self, scope: ScopeId) -> Vec<ScopeId> {
        let machine = self.unit.machine;
        let around = |scope: &ScopeId| Some(machine[machine[*scope].owner?].scope);
        let mut scopes: Vec<_> = std::iter::successors(around(&scope), around).collect();
        scopes.reverse();
        scopes
    }

    /// A state's index, from inside the module of any scope.
    fn state_id(&self, state: StateId) -> TokenStream {
        let module = self.unit.module(state);
        quote!(states::#module::ID)
    }
}
