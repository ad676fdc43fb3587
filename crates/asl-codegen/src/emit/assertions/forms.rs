//! Shapes, and places in the user's types, as code for the runtime's `Form`.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;

use crate::emit::methods::Methods;
use crate::emit::table::optional;
use crate::emit::types;
use crate::flow::{Assumption, Kinds, Object, Origin, Place, Shape, Step};

/// Data that grows from state to state would make the assertions grow with the square of the
/// machine. So shapes past `SMALL` share one allowance, and are unknown once that is spent.
const SMALL: usize = 32;
const ALLOWANCE: usize = 8192;
const MAX_DEPTH: usize = 12;

pub struct Forms<'a> {
    pub methods: &'a Methods<'a>,
    allowance: usize,
}

impl<'a> Forms<'a> {
    pub fn new(methods: &'a Methods<'a>) -> Self {
        Self {
            methods,
            allowance: ALLOWANCE,
        }
    }

    /// Code for a `Read` of `place`, given whether each step has to match.
    pub fn read(&self, place: &Place<'_>, needed: impl IntoIterator<Item = bool>) -> TokenStream {
        read(&self.origin(place.origin), &place.steps, needed)
    }

    /// What the method with this index takes, or else the `Output`.
    pub fn wanted(&self, method: Option<usize>) -> TokenStream {
        let Some(index) = method else {
            return quote!(OUTPUT);
        };
        self.constant(index, "TAKES").into_token_stream()
    }

    /// Code of type `&[Assumption]`.
    pub fn assumptions(&self, assumptions: &[Assumption<'_>]) -> TokenStream {
        let each = assumptions.iter().map(|Assumption { place, is_present }| {
            let (root, steps) = (self.origin(place.origin), place.steps.iter().map(step));
            quote!((#root, &[#(#steps),*], #is_present))
        });
        quote!(&[#(#each),*])
    }

    fn origin(&self, origin: Origin) -> TokenStream {
        match origin {
            Origin::Input => quote!(INPUT),
            Origin::Method(index) => self.constant(index, "GIVES").into_token_stream(),
        }
    }

    pub fn errors(&self, method: usize) -> Ident {
        self.constant(method, "RAISES")
    }

    /// The constants that the rest of the code names: the forms of the declared types.
    pub fn declared(&self) -> TokenStream {
        let methods = self.methods.methods.iter().enumerate();
        let methods = methods
            .filter(|(_, it)| it.types.is_some())
            .map(|(index, method)| {
                let [takes, gives] = ["TAKES", "GIVES"].map(|it| self.constant(index, it));
                let [input, output] = types::of_method(method);
                // A callback's output is passed on as it came, once it is found to deserialize.
                let side = if method.sends_token {
                    quote!(READ)
                } else {
                    quote!(WRITTEN)
                };
                let errors = method.errors.map(|_| {
                    let (name, errors) = (self.errors(index), types::error_of(method));
                    quote!(const #name: &Form = DeclaredErrors::<super::#errors>::NAMES;)
                });
                quote! {
                    const #takes: &Form = Declared::<super::#input>::READ;
                    const #gives: &Form = Declared::<super::#output>::#side;
                    #errors
                }
            });
        quote! {
            const INPUT: &Form = Declared::<super::Input>::WRITTEN;
            const OUTPUT: &Form = Declared::<super::Output>::READ;
            #(#methods)*
        }
    }

    /// The index keeps apart the methods whose names differ only in case.
    fn constant(&self, method: usize, verb: &str) -> Ident {
        let name = self.methods.methods[method].name.unraw().to_string();
        let name = name
            .to_ascii_uppercase()
            .replace(|it: char| !it.is_ascii(), "");
        format_ident!("{verb}_{method}_{name}")
    }

    pub fn given(&mut self, shape: &Shape<'_>) -> TokenStream {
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
            Shape::Unknown | Shape::Sequence(_) | Shape::Reply(_) => quote!(&Form::Unknown),
            Shape::String(text) => quote!(&Form::Literal(#text)),
            // Its name is known only to decide Choice rules.
            Shape::ErrorName(_) => of_kinds(Kinds::STRING.or(Kinds::NULL)),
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

pub fn read(
    root: &TokenStream,
    steps: &[Step<'_>],
    needed: impl IntoIterator<Item = bool>,
) -> TokenStream {
    let steps = steps
        .iter()
        .map(step)
        .zip(needed)
        .map(|(step, is_needed)| quote!((#step, #is_needed)));
    quote!(Read { root: #root, steps: &[#(#steps),*] })
}

pub fn of_kinds(kinds: Kinds) -> TokenStream {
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
