//! The user's types, resolved where the user wrote them rather than in the generated module.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Lifetime, Type, TypeSlice};

use super::methods::{Method, Methods};
use super::serde_checks::{Need, SerdeChecks};
use crate::interface::Interface;

/// How a method takes its argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Owned,
    /// As a type that has a lifetime, such as `Charge<'_>`.
    Borrowing,
    /// As `&T`.
    Reference,
}

impl Passing {
    pub fn of(method: &Method<'_>) -> Self {
        method
            .types
            .map_or(Self::Owned, |(argument, _)| built(argument).1)
    }
}

/// The type that is built for an argument, with `'a` for each lifetime that is left out.
pub fn built(argument: &Type) -> (TokenStream, Passing) {
    let is_elided = |it: &Option<Lifetime>| it.as_ref().is_none_or(|it| it.ident == "_");
    match argument {
        // A type that came through `macro_rules!` has an invisible group around it.
        Type::Group(group) => built(&group.elem),
        Type::Reference(it) if it.mutability.is_none() && is_elided(&it.lifetime) => {
            let owned = match &*it.elem {
                Type::Slice(TypeSlice { elem, .. }) => quote!(::std::vec::Vec<#elem>),
                other if other.to_token_stream().to_string() == "str" => {
                    quote!(::std::string::String)
                }
                other => other.to_token_stream(),
            };
            (owned, Passing::Reference)
        }
        _ => {
            let mut passing = Passing::Owned;
            (
                name_lifetimes(argument.to_token_stream(), &mut passing),
                passing,
            )
        }
    }
}

fn name_lifetimes(tokens: TokenStream, passing: &mut Passing) -> TokenStream {
    let is = |token: Option<&TokenTree>, mark| matches!(token, Some(TokenTree::Punct(it)) if it.as_char() == mark);
    let (tokens, mut named) = (Vec::from_iter(tokens), TokenStream::new());
    let mut signature_end = 0;
    for (index, token) in tokens.iter().enumerate() {
        signature_end = signature_end.max(index + signature_length(&tokens[index..]));
        let follows_quote = index > 0 && is(tokens.get(index - 1), '\'');
        match token {
            _ if index < signature_end => named.extend([token.clone()]),
            TokenTree::Ident(word) if follows_quote && word == "_" => {
                *passing = Passing::Borrowing;
                named.extend([TokenTree::from(Ident::new("a", Span::call_site()))]);
            }
            _ if is(Some(token), '&') && !is(tokens.get(index + 1), '\'') => {
                *passing = Passing::Borrowing;
                named.extend(quote!(&'a));
            }
            TokenTree::Group(group) => {
                let mut inner =
                    Group::new(group.delimiter(), name_lifetimes(group.stream(), passing));
                inner.set_span(group.span());
                named.extend([TokenTree::from(inner)]);
            }
            _ => named.extend([token.clone()]),
        }
    }
    named
}

/// How many tokens at the start are a signature, as in `Fn(&str) -> &str`. The lifetimes that it leaves
/// out are its own.
fn signature_length(tokens: &[TokenTree]) -> usize {
    let [TokenTree::Ident(word), TokenTree::Group(_), ..] = tokens else {
        return 0;
    };
    if !(word == "fn" || word == "Fn" || word == "FnMut" || word == "FnOnce") {
        return 0;
    }
    let (mut depth, mut last) = (0, ' ');
    let end = tokens.iter().position(|token| {
        let mark = match token {
            TokenTree::Punct(it) => it.as_char(),
            _ => ' ',
        };
        match (std::mem::replace(&mut last, mark), mark) {
            ('-', '>') => {}
            (_, ',' | '+' | '>') if depth == 0 => return true,
            (_, '<') => depth += 1,
            (_, '>') => depth -= 1,
            _ => {}
        }
        false
    });
    end.unwrap_or(tokens.len())
}

/// `Input`, `Output`, `Data`, `Workflow`, and the module `declared`, in which only the user's own
/// names are in scope. That holds `tasks`, so that its signatures show the types as they were written.
pub fn aliases(interface: &Interface, methods: &Methods<'_>, tasks: &TokenStream) -> TokenStream {
    let mut declared = checked_aliases(interface, methods);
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
        #[allow(non_camel_case_types, reason = "the aliases are named after methods")]
        mod declared {
            use super::super::*;

            #tasks
            #declared
        }

        pub use declared::Tasks;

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

/// The aliases through which generated code names the types that serde has to handle.
fn checked_aliases(interface: &Interface, methods: &Methods<'_>) -> TokenStream {
    let (mut checks, mut aliases) = (SerdeChecks::default(), TokenStream::new());
    let sides = [
        (quote!(__CheckedInput), &interface.input, Need::Serialize),
        (
            quote!(__CheckedOutput),
            &interface.output,
            Need::Deserialize,
        ),
    ];
    for (name, written, need) in sides {
        let written = written
            .as_ref()
            .map(|it| from_outside(it.to_token_stream()));
        let checked = written.map_or(quote!(super::Value), |it| checks.require(&it, &it, need));
        aliases.extend(quote!(pub type #name = #checked;));
    }
    for method in &methods.methods {
        let Some((argument, output)) = method.types else {
            continue;
        };
        let (input, passing) = built(argument);
        let [argument, input, output] =
            [argument.to_token_stream(), input, output.to_token_stream()].map(from_outside);
        let (lifetime, input) = match passing {
            Passing::Borrowing => (
                Some(quote!(<'a>)),
                checks.require(&argument, &input, Need::DeserializeBorrowed),
            ),
            _ => (None, checks.require(&input, &input, Need::Deserialize)),
        };
        // The output of a method that sends a token comes from the callback.
        let need = if method.sends_token {
            Need::Deserialize
        } else {
            Need::Serialize
        };
        let output = checks.require(&output, &output, need);
        let [input_name, output_name] = ["input", "output"].map(|it| method_alias(method, it));
        aliases.extend(quote! {
            pub type #input_name #lifetime = #input;
            pub type #output_name = #output;
        });
    }
    aliases.extend(checks.items());
    aliases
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

/// The error type of a method, as the generated module names it.
pub fn error_of(method: &Method<'_>) -> TokenStream {
    let alias = method_alias(method, "errors");
    (method.errors).map_or(quote!(TaskError), |_| quote!(declared::#alias))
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

/// Makes a type mean in `declared` what it meant two modules further out, where it was written.
pub fn from_outside(tokens: TokenStream) -> TokenStream {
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
            TokenTree::Ident(word) if (word == "super" || word == "Tasks") && !continues_path => {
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
