//! A view as code: paths become reads of slots, and templates `Part`s that are made of those.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::Typed;
use super::slots::Type;
use super::view::{Holder, Location, Root, Step, View};
use crate::emit::tokens::parameter;
use crate::ir::{ExprKind, ScopeId};

/// The longest tuple of steps that the runtime takes.
const MAX_STEPS: usize = 6;

/// Writes views in a method of one scope's frame.
#[derive(Clone, Copy)]
pub struct Parts<'a, 'u> {
    pub typed: &'a Typed<'a, 'u>,
    pub scope: ScopeId,
}

impl Parts<'_, '_> {
    /// Code of type `Part`.
    pub fn part(self, view: &View<'_>) -> TokenStream {
        self.part_with(view, &|_| None)
    }

    /// Like [`Self::part`], with the code that `known` gives for any view inside it.
    pub fn part_with<'m>(
        self,
        view: &View<'m>,
        known: &dyn Fn(&View<'m>) -> Option<TokenStream>,
    ) -> TokenStream {
        let inner = |view| known(view).unwrap_or_else(|| self.part_with(view, known));
        match view {
            View::Absent => quote!(Part::Absent),
            View::Literal(literal) => match &literal.expr.kind {
                ExprKind::Null => quote!(Part::Null),
                ExprKind::Bool(flag) => quote!(Part::Bool(#flag)),
                ExprKind::String(text) => quote!(Part::Str(#text)),
                ExprKind::Number(number) if number.is_i64() => {
                    let number = number.as_i64().map(Literal::i64_unsuffixed);
                    quote!(Part::Int(#number))
                }
                ExprKind::Number(number) if number.is_f64() => float(number.as_f64()),
                _ => {
                    let json = &*literal.json;
                    quote!(Part::Value(rt::constant!(#json)))
                }
            },
            View::Str(text) => quote!(Part::Str(#text)),
            View::Part(root, steps) => {
                let (slot, steps) = (self.root(*root), self.steps(steps));
                quote!(#slot.at(#steps))
            }
            View::Scalar(location) => {
                let slot = self.slot(*location);
                if self.typed.slots[location.slot].holds == Type::Integer {
                    quote!(Part::Int(#slot))
                } else {
                    quote!(#slot.part())
                }
            }
            View::Index(scope) => {
                let frame = self.frame(*scope);
                quote!(Part::Unsigned(#frame.index as u64))
            }
            View::Object { members, .. } => {
                let (keys, parts) = (members.iter().map(|it| it.0), members.iter());
                let parts = parts.map(|it| inner(&it.1));
                quote!(Part::Object(&[#((#keys, #parts)),*]))
            }
            View::Array(items) => {
                let items = items.iter().map(inner);
                quote!(Part::Array(&[#(#items),*]))
            }
            View::With(with) => {
                let (base, key, part) = (inner(&with.0), with.1, inner(&with.2));
                quote!(Part::With(&(#base, #key, #part)))
            }
            View::Each(location, scope, element) => {
                let (slot, element) = (self.slot(*location), self.part(element));
                let frame = parameter(&self.typed.frame_locals[scope.0].to_string(), &element);
                quote!(Part::Each(#slot.get()?.len(), &|index, visit| {
                    let #frame = #slot.get()?.get(index)?;
                    visit(#element)
                }))
            }
        }
    }

    /// Code of type `Option<&mut dyn Project>` for a part of a slot.
    pub fn part_mut(self, location: Location, steps: &[Step<'_>]) -> TokenStream {
        let (slot, steps) = (self.slot(location), self.steps(steps));
        quote!(#slot.at_mut(#steps))
    }

    pub fn slot(self, location: Location) -> TokenStream {
        let name: &Ident = &self.typed.slots[location.slot].name;
        match location.holder {
            Holder::Local => quote!(#name),
            Holder::Frame(scope) => {
                let frame = self.frame(scope);
                quote!(#frame.#name)
            }
        }
    }

    /// A frame around this one is in `outer`, and one inside it is a local.
    pub fn frame(self, scope: ScopeId) -> TokenStream {
        if scope == self.scope {
            return quote!(self);
        }
        let outer = self.typed.outer_scopes(self.scope);
        if let Some(depth) = outer.iter().position(|it| *it == scope) {
            let depth = Literal::usize_unsuffixed(depth);
            return quote!(outer.#depth);
        }
        let local = &self.typed.frame_locals[scope.0];
        quote!(#local)
    }

    /// The `outer` of the scopes directly inside this one.
    pub fn inner_outer(self) -> TokenStream {
        let outer = self.typed.outer_scopes(self.scope).into_iter();
        let frames = outer.map(|scope| self.frame(scope));
        quote!((#(#frames,)* &*self,))
    }

    fn root(self, root: Root) -> TokenStream {
        match root {
            Root::Slot(location) => self.slot(location),
            Root::Envelope => quote!(rt::typed::lambda_envelope()),
        }
    }

    fn steps(self, steps: &[Step<'_>]) -> TokenStream {
        let steps = steps.iter().map(|step| match step {
            Step::Member(name) => quote!(#name),
            Step::Index(index) => {
                let index = Literal::u32_unsuffixed(*index);
                quote!(#index)
            }
            Step::Item(scope) => {
                let frame = self.frame(*scope);
                quote!(#frame.index)
            }
            Step::Names(names) => quote!(Names(&[#(#names),*])),
        });
        tuple(steps.collect())
    }
}

fn tuple(mut steps: Vec<TokenStream>) -> TokenStream {
    if steps.len() > MAX_STEPS {
        let rest = tuple(steps.split_off(MAX_STEPS - 1));
        steps.push(rest);
    }
    if let [only] = &steps[..] {
        only.clone()
    } else {
        quote!((#(#steps),*))
    }
}

/// Code of type `Part`.
pub fn float(number: Option<f64>) -> TokenStream {
    // A literal's own text would spell out all the zeros of 1e300.
    let number: TokenStream =
        (format!("{:?}", number.unwrap_or_default()).parse()).unwrap_or_default();
    quote!(Part::Float(#number))
}
