//! A state's functions as methods of its frame, and the `match` arms that call them.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::fork::Gather;
use super::slots::Source;
use super::{Function, Typed};
use crate::emit::docs::{doc, plain};
use crate::emit::lints::allow_in_function;
use crate::emit::tokens::{calls, parameter, uses};
use crate::emit::types::Passing;
use crate::ir::{Kind, ScopeId, StateId};

/// The methods of a thread that look at its state, or whose work depends on the size of the data.
const COSTLY: [&str; 9] = [
    "compute_amount",
    "delay",
    "concatenate",
    "equal",
    "evaluate",
    "hold",
    "json",
    "truth",
    "unequal",
];

/// A method, and the code that calls it from a method of a trait.
pub struct Method {
    pub id: StateId,
    pub function: Function,
    pub definition: TokenStream,
    pub call: TokenStream,
    /// Whether it calls one of [`COSTLY`].
    pub is_costly: bool,
}

impl Typed<'_, '_> {
    /// Those of the scope's own states, in the order written.
    pub fn methods(&self, scope: ScopeId) -> Vec<Method> {
        let states = self.unit.machine[scope].states.iter();
        let functions = states.flat_map(|&id| {
            let own = (id, Function::Enter)..(id, Function::Begin(ScopeId::TOP));
            self.arms.range(own).map(|(key, _)| *key)
        });
        functions
            .map(|(id, function)| self.method(id, function))
            .collect()
    }

    /// The body of a function, for all routes. `scope` is whose frame `self` is.
    pub fn body(&self, id: StateId, function: Function, scope: ScopeId) -> TokenStream {
        let own = self.unit.machine[id].scope;
        let frame = self.parts(scope).frame(own);
        let arms = self
            .arms
            .get(&(id, function))
            .map_or(&[][..], Vec::as_slice);
        self.routes.join(arms, &quote!(#frame.route), own == scope)
    }

    /// The type of what a Task, a Parallel or a Map hands to its method `leave`.
    pub fn reply_type(&self, id: StateId) -> TokenStream {
        match &self.unit.machine[id].kind {
            Kind::Parallel(branches) => {
                let modules = branches.iter().map(|it| &self.modules[it.0]);
                quote!((#(Ended<super::#modules::Frame>,)*))
            }
            Kind::Map(map) => {
                let list = self.type_name(&self.gather(map.body).holds(map.body));
                quote!(Ended<Slot<#list>>)
            }
            _ => {
                let result = self.type_name(self.result_type(id));
                quote!(Slot<#result>)
            }
        }
    }

    pub fn gather(&self, scope: ScopeId) -> &Gather {
        self.gathers.get(&scope).unwrap_or(&Gather::Json)
    }

    fn method(&self, id: StateId, function: Function) -> Method {
        let state = &self.unit.machine[id];
        let body = self.body(id, function, state.scope);
        let stem = self.unit.module(id).to_string();
        let name: Ident = match function {
            Function::Argument => format_ident!("argument_of_{stem}"),
            Function::Count => format_ident!("count_{stem}"),
            Function::Leave | Function::Wake => format_ident!("leave_{stem}"),
            Function::Catch(index) => format_ident!(
                "catch_{}_{stem}",
                Literal::usize_unsuffixed(index).to_string()
            ),
            _ => format_ident!("enter_{stem}"),
        };
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        let argument = (function == Function::Argument).then(|| self.argument_type(id));
        let lends = argument
            .as_ref()
            .is_some_and(|it| it.passing != Passing::Owned);
        let lifetime = if lends { quote!('a) } else { quote!('_) };
        for (name, of) in [
            ("outer", quote!(Outer<#lifetime>)),
            ("thread", quote!(&mut Thread<'_>)),
        ] {
            if uses(&body, name) {
                let name = format_ident!("{name}");
                parameters.push(quote!(#name: #of));
                arguments.push(quote!(#name));
            }
        }
        let given = match (function, &state.kind) {
            (Function::Leave, Kind::Task(_)) => {
                Some((self.slots.name_of(&Source::Result(id)), self.reply_type(id)))
            }
            (Function::Leave, _) => Some(("result".to_owned(), self.reply_type(id))),
            (Function::Catch(index), _) => {
                let error = Source::Error(state.catch[index].exit.next);
                Some((self.slots.name_of(&error), quote!(Slot<Value>)))
            }
            _ => None,
        };
        if let Some((name, of)) = given {
            let name = parameter(&name, &body);
            parameters.push(quote!(#name: &mut #of));
            let borrow = (function == Function::Leave).then(|| quote!(&mut));
            arguments.push(quote!(#borrow result));
        }

        let (receiver, output) = match (&argument, function) {
            (Some(it), _) if it.passing == Passing::Reference => {
                let of = &it.name;
                (
                    quote!(<'a>(&'a self, #(#parameters),*)),
                    quote!(Lent<'a, #of>),
                )
            }
            (Some(_), _) if lends => {
                let of = self.method_of(id).map(|it| self.argument_alias(it));
                (quote!(<'a>(&'a self, #(#parameters),*)), quote!(#of<'a>))
            }
            (Some(it), _) => (quote!((&mut self, #(#parameters),*)), it.name.clone()),
            (_, Function::Count) => (quote!((&self, #(#parameters),*)), quote!(usize)),
            _ => (quote!((&mut self, #(#parameters),*)), quote!(Step)),
        };
        let docs = (function == Function::Enter).then(|| {
            doc(
                &format!("The state \"{}\".", plain(&state.name)),
                state.comment.as_deref(),
            )
        });
        let allow = allow_in_function(&receiver, &body);
        Method {
            id,
            function,
            is_costly: calls(&body, &COSTLY),
            definition: quote!(#docs #[inline] #allow fn #name #receiver -> Option<#output> { #body }),
            call: quote!(self.#name(#(#arguments),*)),
        }
    }
}
