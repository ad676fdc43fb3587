//! The user's types, resolved where the user wrote them rather than in the generated module.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;

use super::methods::{Method, Methods};
use crate::interface::Interface;

/// `Input`, `Output`, `Data`, `Workflow`, and the module `declared`, in which only the user's own
/// names are in scope.
pub fn aliases(interface: &Interface, methods: &Methods<'_>) -> TokenStream {
    let mut declared = TokenStream::new();
    let mut alias = |name: Ident, written: &dyn ToTokens| {
        let written = from_outside(written.to_token_stream());
        declared.extend(quote!(pub type #name = #written;));
        quote!(declared::#name)
    };
    let mut or_default = |name: &str, written: &Option<syn::Type>, default| {
        written
            .as_ref()
            .map_or(default, |written| alias(format_ident!("__{name}"), written))
    };
    let input = or_default("Input", &interface.input, quote!(Value));
    let output = or_default("Output", &interface.output, quote!(Value));
    let data = or_default("Data", &interface.data, quote!(()));
    for method in &methods.methods {
        if let Some((input, output)) = method.types {
            alias(method_alias(method, "input"), input);
            alias(method_alias(method, "output"), output);
        }
        if let Some(errors) = method.errors {
            alias(method_alias(method, "errors"), errors);
        }
    }
    for (index, module) in methods.children.iter().enumerate() {
        let [machine, dispatcher, definition] = child_aliases(index);
        let module = from_outside(module.to_token_stream());
        declared.extend(quote! {
            pub type #machine = #module::Machine;
            pub type #dispatcher = #module::Dispatcher;
            pub const #definition: &::asl_runtime::__private::Definition = &#module::DEFINITION;
        });
    }
    quote! {
        #[allow(unused_imports, clippy::wildcard_imports, reason = "declared types resolve outside this module")]
        mod declared {
            use super::super::*;

            #declared
        }

        /// What an execution takes.
        pub type Input = #input;
        /// What an execution gives.
        pub type Output = #output;
        /// What an execution carries for its handlers.
        pub type Data = #data;
        /// This machine with the handlers `H`.
        pub type Workflow<H> = ::asl_runtime::Workflow<Machine, H>;
    }
}

/// A method's input and output, as the generated module names them.
pub fn of_method(method: &Method<'_>) -> [TokenStream; 2] {
    ["input", "output"].map(|side| {
        let alias = method_alias(method, side);
        if method.types.is_some() {
            quote!(declared::#alias)
        } else {
            quote!(Value)
        }
    })
}

/// The error of a method's `Result`, as the generated module names it.
pub fn error_of(method: &Method<'_>) -> TokenStream {
    let alias = method_alias(method, "errors");
    (method.errors).map_or_else(|| quote!(TaskError), |_| quote!(declared::#alias))
}

/// What follows a method's `Result` to make its error a `TaskError`, if it is not one.
pub fn into_task_error(method: &Method<'_>) -> Option<TokenStream> {
    (method.errors).map(|_| quote!(.map_err(::asl_runtime::ErrorNames::into_task_error)))
}

/// The names in `declared` of a bound module's `Machine`, `Dispatcher` and `DEFINITION`.
pub fn child_aliases(index: usize) -> [Ident; 3] {
    ["Machine", "Dispatcher", "DEFINITION"].map(|item| format_ident!("__{item}_{index}"))
}

fn method_alias(method: &Method<'_>, side: &str) -> Ident {
    format_ident!("__{}_{side}", method.name.unraw().to_string())
}

/// Makes paths that start with `self` or `super` work from two modules further in.
fn from_outside(tokens: TokenStream) -> TokenStream {
    let mut rewritten = TokenStream::new();
    let mut colons = 0;
    for token in tokens {
        let continues_path = colons == 2;
        colons = if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
            colons + 1
        } else {
            0
        };
        rewritten.extend(match token {
            TokenTree::Ident(word) if word == "self" && !continues_path => quote!(super::super),
            TokenTree::Ident(word) if word == "super" && !continues_path => {
                quote!(super::super::#word)
            }
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), from_outside(group.stream()));
                inner.set_span(group.span());
                inner.into_token_stream()
            }
            token => token.into(),
        });
    }
    rewritten
}
