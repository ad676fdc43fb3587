//! Constants whose evaluation fails if the definition does not agree with the user's types.

use std::fmt::Write;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

use super::methods::{Callee, Methods};
use super::table::optional;
use super::types;
use crate::flow::{
    self, Claim, Kinds, Object, Obligation, Origin, Premise, Shape, Step, Types, Wanted,
};
use crate::interface::Interface;
use crate::ir::Machine;
use crate::source::Source;

/// Data that grows from state to state would make the assertions grow with the square of the
/// machine. So shapes past `SMALL` share one allowance, and are unknown once that is spent.
const SMALL: usize = 32;
const ALLOWANCE: usize = 8192;
const MAX_DEPTH: usize = 12;

struct Writer<'a> {
    machine: &'a Machine,
    methods: &'a Methods<'a>,
    allowance: usize,
}

pub fn emit(
    machine: &Machine,
    source: &Source,
    _: &crate::options::Options,
    interface: &Interface,
    methods: &Methods<'_>,
) -> TokenStream {
    let declared = methods
        .callees
        .iter()
        .filter_map(|(&state, callee)| match *callee {
            Callee::Method(index) if methods.methods[index].types.is_some() => Some((state, index)),
            _ => None,
        });
    let types = Types {
        input: interface.input.is_some(),
        output: interface.output.is_some(),
        methods: declared.collect(),
    };
    if !types.input && !types.output && types.methods.is_empty() {
        return TokenStream::new();
    }
    let mut writer = Writer {
        machine,
        methods,
        allowance: ALLOWANCE,
    };
    let obligations = flow::obligations(machine, &types);
    let places = source.lines_and_columns(obligations.iter().map(|it| it.span.start));
    let assertions = obligations
        .iter()
        .zip(places)
        .map(|(obligation, (line, column))| {
            writer.assertion(obligation, format!("{}:{line}:{column}", source.name()))
        });
    quote! {
        /// Fails to compile if the definition does not agree with the types that derive `Shape`.
        #[allow(unused_imports, reason = "what is needed depends on the definition and the types")]
        mod shapes {
            use ::asl_runtime::__private::shape::{Declared, Fallback, Field, Form, Read, Step, can_be, fits, only_if, reads};

            #(#assertions)*
        }
    }
}

impl Writer<'_> {
    fn assertion(&mut self, obligation: &Obligation<'_>, mut subject: String) -> TokenStream {
        let Obligation { text, route, .. } = obligation;
        _ = write!(subject, ": in `{}`, ", self.machine[obligation.state].name);
        let route = route
            .as_ref()
            .map(|it| format!(" {it}"))
            .unwrap_or_default();
        let (mut alternatives, mut wanted) = (Vec::new(), None);
        for claim in &obligation.claims {
            alternatives.push(match claim {
                Claim::Exists(place, needed) => {
                    let (root, steps) = (self.origin(place.origin), place.steps.iter().map(step));
                    quote!(Read { root: #root, steps: &[#((#steps, #needed)),*] })
                }
                Claim::Fits(shape, target) => {
                    wanted = Some(*target);
                    self.given(shape)
                }
            });
        }
        let mut alternatives = quote!(&[#(#alternatives),*]);
        if obligation.premises.iter().all(|it| !it.is_empty()) {
            let routes = obligation.premises.iter().map(|it| self.allowed(it));
            alternatives = quote!(only_if(&[#(#routes),*], #alternatives));
        }
        let Some(wanted) = wanted else {
            let verdict = if route.is_empty() {
                "can never match"
            } else {
                "matches nothing"
            };
            _ = write!(subject, "`{text}` {verdict}{route}: ");
            let note = obligation.replaced_by.map(|id| {
                format!(
                    " (`{}` replaced the data with its result)",
                    self.machine[id].name
                )
            });
            let note = note.unwrap_or_default();
            return quote!(const _: () = reads(#subject, #note, #alternatives););
        };
        let (complaint, wanted) = match wanted {
            Wanted::Kinds(kinds, user) if text.is_empty() => {
                (format!("{user} cannot use the data"), of_kinds(kinds))
            }
            Wanted::Kinds(kinds, user) => (format!("{user} cannot use `{text}`"), of_kinds(kinds)),
            Wanted::Argument(index) => {
                let method = &self.methods.methods[index];
                let [input, _] = types::of_method(method);
                let complaint = format!("`{}` cannot take its input", method.name.unraw());
                (complaint, quote!(Declared::<super::#input>::READ))
            }
            Wanted::Output => (
                "the data cannot be the `Output`".to_owned(),
                quote!(Declared::<super::Output>::READ),
            ),
        };
        _ = write!(subject, "{complaint}{route}: ");
        quote!(const _: () = fits(#subject, "", #wanted, #alternatives);)
    }

    /// Code for whether the types allow all of `premises`.
    fn allowed(&self, premises: &[Premise<'_>]) -> TokenStream {
        let each = premises.iter().map(|Premise { place, is_present }| {
            let (root, steps) = (self.origin(place.origin), place.steps.iter().map(step));
            quote!((#root, &[#(#steps),*], #is_present))
        });
        quote!(can_be(&[#(#each),*]))
    }

    fn origin(&self, origin: Origin) -> TokenStream {
        let Origin::Method(index) = origin else {
            return quote!(Declared::<super::Input>::WRITTEN);
        };
        let method = &self.methods.methods[index];
        let [_, output] = types::of_method(method);
        // A callback's output is passed on as it came, once it is found to deserialize.
        if method.sends_token {
            quote!(Declared::<super::#output>::READ)
        } else {
            quote!(Declared::<super::#output>::WRITTEN)
        }
    }

    fn given(&mut self, shape: &Shape<'_>) -> TokenStream {
        if shape.size() > SMALL {
            let Some(left) = self.allowance.checked_sub(shape.size()) else {
                return quote!(&Form::Unknown);
            };
            self.allowance = left;
        }
        self.form(shape, 0)
    }

    /// Code of type `&'static Form`.
    fn form(&self, shape: &Shape<'_>, depth: usize) -> TokenStream {
        let part = |shape| self.form(shape, depth + 1);
        match shape {
            _ if depth > MAX_DEPTH => quote!(&Form::Unknown),
            Shape::Unknown | Shape::Sequence(_) => quote!(&Form::Unknown),
            Shape::String(text) => quote!(&Form::Literal(#text)),
            Shape::Number(number) if number.as_f64().is_some_and(|it| it.fract() != 0.0) => {
                quote!(&Form::Fraction)
            }
            Shape::Scalar(_) | Shape::Bool(_) | Shape::Number(_) => of_kinds(shape.kinds()),
            Shape::Array(item) => {
                let item = part(item);
                quote!(&Form::List(#item))
            }
            Shape::Tuple(tuple) => {
                let items = tuple.items.iter().map(part);
                quote!(&Form::Tuple(&[#(#items),*]))
            }
            Shape::Object(object) => {
                let Object { members, base, .. } = &**object;
                let fields = members.iter().map(|member| {
                    let (name, form, is_optional) =
                        (member.name, part(&member.shape), !member.is_certain);
                    quote!(Field::new(&[#name], #form, #is_optional))
                });
                let base = base.as_ref().map(part);
                quote!(&Form::object(&[#(#fields),*], &[#base]))
            }
            Shape::Typed(place) if place.steps.is_empty() => self.origin(place.origin),
            Shape::Typed(place) => {
                let (root, steps) = (self.origin(place.origin), place.steps.iter().map(step));
                quote!(#root.at(&[#(#steps),*]))
            }
        }
    }
}

fn of_kinds(kinds: Kinds) -> TokenStream {
    let all = [
        (Kinds::NUMBER, quote!(&Form::Number)),
        (Kinds::STRING, quote!(&Form::String)),
        (Kinds::BOOL, quote!(&Form::Bool)),
        (Kinds::ARRAY, quote!(&Form::List(&Form::Unknown))),
        (Kinds::OBJECT, quote!(&Form::Map(&Form::Unknown))),
        (Kinds::NULL, quote!(&Form::Null)),
    ];
    let held = all.into_iter().filter(|(kind, _)| kinds.overlaps(*kind));
    match &held.map(|(_, form)| form).collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        forms => quote!(&Form::OneOf("", &[#(#forms),*])),
    }
}

fn step(step: &Step<'_>) -> TokenStream {
    // No tuple is this long, and the literal must fit the target's `usize`.
    let number = |index: usize| Literal::usize_unsuffixed(index.min(u16::MAX.into()));
    match *step {
        Step::Member(name) => quote!(Step::Member(#name)),
        Step::Field(name) => quote!(Step::Field(#name)),
        Step::Each => quote!(Step::Each),
        Step::Index(index) => {
            let index = number(index);
            quote!(Step::Index(#index))
        }
        Step::Pick(index) => {
            let index = optional(index.map(number));
            quote!(Step::Pick(#index))
        }
    }
}
