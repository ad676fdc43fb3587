//! Variables and the context.
//!
//! A variable is a Rust variable where that behaves the same. One that is bound in the middle of a
//! statement, or that a function captures, lives in a slot of the run.

use std::collections::BTreeSet;
use std::mem;

use heck::ToSnakeCase;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::Emitter;
use super::code::Code;
use crate::jsonata::ast::{Kind, Node};
use crate::jsonata::built_ins;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    /// The input document, which is one item even if it is an array.
    Document,
    /// `it`, which no code has read so far.
    Unread,
    Read,
}

#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub place: Place,
}

#[derive(Clone)]
pub enum Place {
    /// An `&Item`.
    Rust(Ident),
    Slot(Ident),
    /// A numbered variable of the named tuple.
    Tuple(Ident, usize),
}

/// The name under which a `%` is in scope. No variable can have it.
pub fn parent_name(number: usize) -> String {
    format!("%{number}")
}

impl Emitter<'_> {
    /// An `&Item` for `$`.
    pub(super) fn context(&mut self) -> TokenStream {
        if self.context == Context::Document {
            return quote!(run.document());
        }
        self.context = Context::Read;
        quote!(it)
    }

    /// Translates code that has an `it` of its own, and says whether it reads it.
    pub(super) fn with_context<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let outer = mem::replace(&mut self.context, Context::Unread);
        let code = translate(self);
        (
            code,
            mem::replace(&mut self.context, outer) == Context::Read,
        )
    }

    /// A new identifier that recalls `name`.
    pub(super) fn fresh(&mut self, name: &str) -> Ident {
        let stem = name.to_snake_case();
        let is_usable = stem.is_ascii() && stem.starts_with(char::is_alphabetic);
        self.names += 1;
        format_ident!(
            "{}_{}",
            if is_usable { &stem } else { "variable" },
            self.names
        )
    }

    /// The name by which the expression knows `value`, which comes from the workflow.
    pub(super) fn input(&mut self, name: &str, value: TokenStream) -> Ident {
        let text = value.to_string();
        if let Some((known, _)) = self
            .inputs
            .iter()
            .find(|(_, known)| known.to_string() == text)
        {
            return known.clone();
        }
        let name = self.fresh(name);
        self.inputs.push((name.clone(), value));
        name
    }

    pub(super) fn local(&self, name: &str) -> Option<&Place> {
        self.locals
            .iter()
            .rfind(|local| local.name == name)
            .map(|local| &local.place)
    }

    pub(super) fn declare(&mut self, name: &str, place: Place) {
        self.locals.push(Local {
            name: name.to_owned(),
            place,
        });
    }

    /// `let`, for a variable that is not bound again before its scope ends.
    pub(super) fn define(&mut self, name: &str, value: &TokenStream) -> TokenStream {
        let variable = self.fresh(name);
        self.declare(name, Place::Rust(variable.clone()));
        quote!(let #variable = #value;)
    }

    pub(super) fn variable(&mut self, name: &str) -> Code {
        match self.local(name) {
            Some(Place::Rust(variable)) => return Code::Borrowed(quote!(#variable)),
            Some(Place::Slot(slot)) => return Code::Owned(quote!(run.load(#slot))),
            Some(Place::Tuple(tuple, number)) => {
                let number = Literal::usize_unsuffixed(*number);
                return Code::Owned(quote!(#tuple.get(#number)));
            }
            None => {}
        }
        let value = if name == "states" {
            Some(self.bindings.states(&[]).0)
        } else {
            self.bindings.variable(name)
        };
        Code::Owned(
            match (
                value.map(|value| self.input(name, value)),
                built_ins::path(name),
            ) {
                (Some(input), Some(function)) => quote!(#function.unless(#input)),
                (Some(input), None) => quote!(j::variable(#input)),
                (None, Some(function)) => quote!(j::Item::BuiltIn(&#function)),
                (None, None) => return Code::undefined(),
            },
        )
    }

    /// The built-in function that `node` names, if nothing can hide it.
    pub(super) fn built_in(&mut self, node: &Node) -> Option<TokenStream> {
        let Kind::Variable(name) = &node.kind else {
            return None;
        };
        built_ins::path(name)
            .filter(|_| self.local(name).is_none() && self.bindings.variable(name).is_none())
    }

    /// The statements of a scope, and its last expression as `result` translates it.
    pub(super) fn scope<T>(
        &mut self,
        statements: &[Node],
        result: fn(&mut Self, &Node) -> T,
    ) -> (TokenStream, Option<T>) {
        let outer = self.locals.len();
        let mut code = TokenStream::new();
        let slots = needing_slots(statements);
        for name in &slots {
            // Until it is bound, the name means what it does outside.
            let initial = self.variable(name).owned();
            code.extend(self.new_slot(name, &initial));
        }
        let last = statements.split_last().map(|(last, earlier)| {
            for statement in earlier {
                code.extend(match &statement.kind {
                    Kind::Bind(name, value) if !slots.contains(name.as_str()) => {
                        let value = self.value(value).borrowed();
                        self.define(name, &value)
                    }
                    _ => {
                        let value = self.value(statement).owned();
                        quote!(drop(#value);)
                    }
                });
            }
            result(self, last)
        });
        self.locals.truncate(outer);
        (code, last)
    }

    pub(super) fn bind(&mut self, name: &str, value: &Node) -> Code {
        let value = self.value(value).owned();
        match self.local(name) {
            Some(Place::Slot(slot)) => Code::Owned(quote!(run.store(#slot, #value))),
            _ => Code::Compound(value),
        }
    }

    /// Moves the variables that `function` reads into slots, until the caller drops them from scope.
    pub(super) fn capture(&mut self, function: &Node) -> TokenStream {
        let names: BTreeSet<String> = self.locals.iter().map(|local| local.name.clone()).collect();
        let mut code = TokenStream::new();
        for name in names {
            if !matches!(self.local(&name), Some(Place::Slot(_))) && reads(function, &name) {
                let value = self.variable(&name).owned();
                code.extend(self.new_slot(&name, &value));
            }
        }
        code
    }

    fn new_slot(&mut self, name: &str, value: &TokenStream) -> TokenStream {
        let slot = self.fresh(name);
        self.declare(name, Place::Slot(slot.clone()));
        quote!(let #slot = run.slot(#value)?;)
    }
}

/// Whether `node` may read the variable, as a scope that binds it does to start with.
fn reads(node: &Node, name: &str) -> bool {
    node.contains(
        &|node| matches!(&node.kind, Kind::Variable(read) | Kind::Bind(read, _) if read == name),
    )
}

/// The variables of a scope that cannot be a series of `let`s.
fn needing_slots(statements: &[Node]) -> BTreeSet<&str> {
    let mut slots = BTreeSet::new();
    let mut functions = Vec::new();
    for (position, statement) in statements.iter().enumerate() {
        collect_functions(statement, &mut functions);
        match &statement.kind {
            Kind::Bind(name, value) if position + 1 < statements.len() => {
                slots.extend(value.bindings());
                // A function that exists by now must see this binding too.
                if functions.iter().any(|function| reads(function, name)) {
                    slots.insert(name.as_str());
                }
            }
            _ => slots.extend(statement.bindings()),
        }
    }
    slots
}

fn collect_functions<'n>(node: &'n Node, functions: &mut Vec<&'n Node>) {
    if matches!(node.kind, Kind::Lambda { .. } | Kind::Transform { .. }) {
        return functions.push(node);
    }
    for child in node.children() {
        collect_functions(child, functions);
    }
}
