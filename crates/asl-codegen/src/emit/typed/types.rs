//! The declared types, under names that say what they are.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::Typed;
use super::slots::Type;
use crate::emit::methods::{Callee, Methods};
use crate::emit::names;
use crate::emit::types::{Passing, built, of_method};
use crate::interface::Interface;
use crate::ir::StateId;

pub struct Types {
    /// The items of the module `types`.
    pub code: TokenStream,
    pub input: Type,
    pub output: Type,
    /// By method.
    pub results: Vec<Type>,
    arguments: Vec<(Type, Passing)>,
}

pub struct Argument {
    /// Of what is built. A lifetime in it is `'_`.
    pub name: TokenStream,
    pub passing: Passing,
}

/// A type as it was written, and its alias in the generated module.
struct Written {
    tokens: TokenStream,
    alias: TokenStream,
    has_lifetime: bool,
}

impl Types {
    pub fn new(interface: &Interface, methods: &Methods<'_>) -> Self {
        let mut all: Vec<Written> = Vec::new();
        let mut positions = std::collections::HashMap::new();
        let mut add = |written: Option<TokenStream>, alias, passing| {
            let tokens = written?;
            Some(*positions.entry(tokens.to_string()).or_insert_with(|| {
                let has_lifetime = passing == Passing::Borrowing;
                all.push(Written {
                    tokens,
                    alias,
                    has_lifetime,
                });
                all.len() - 1
            }))
        };
        let tokens = |it: Option<&syn::Type>| it.map(ToTokens::to_token_stream);
        let input = add(
            tokens(interface.input.as_ref()),
            quote!(declared::__CheckedInput),
            Passing::Owned,
        );
        let output = add(
            tokens(interface.output.as_ref()),
            quote!(declared::__CheckedOutput),
            Passing::Owned,
        );
        let sides: Vec<_> = methods
            .methods
            .iter()
            .map(|method| {
                let ([argument, result], passing) = (of_method(method), Passing::of(method));
                let argument = add(method.types.map(|it| built(it.0).0), argument, passing);
                (
                    (argument, passing),
                    add(tokens(method.types.map(|it| it.1)), result, Passing::Owned),
                )
            })
            .collect();

        let words: Vec<_> = all.iter().map(|it| words(it.tokens.clone())).collect();
        let names = names::types(&words);
        let of = |position: Option<usize>| {
            position.map_or(Type::Value, |it| Type::Declared(names[it].clone()))
        };
        let code = all.iter().zip(&names).map(|(written, name)| {
            let (alias, lifetime) = (&written.alias, written.has_lifetime.then(|| quote!(<'a>)));
            quote!(pub type #name #lifetime = super::super::#alias #lifetime;)
        });
        Self {
            code: code.collect(),
            input: of(input),
            output: of(output),
            results: sides.iter().map(|it| of(it.1)).collect(),
            arguments: sides
                .iter()
                .map(|((it, passing), _)| (of(*it), *passing))
                .collect(),
        }
    }
}

/// `Vec<shop::Item>` gives `Vec Item`.
fn words(tokens: TokenStream) -> String {
    let tokens = Vec::from_iter(tokens);
    let is = |token: Option<&TokenTree>, wanted| matches!(token, Some(TokenTree::Punct(it)) if it.as_char() == wanted);
    let words = tokens.iter().enumerate().map(|(index, token)| match token {
        _ if is(tokens.get(index + 1), ':') || is(tokens.get(index.wrapping_sub(1)), '\'') => {
            String::new()
        }
        TokenTree::Ident(word) => word.to_string(),
        TokenTree::Group(group) if group.stream().is_empty() => "Unit".to_owned(),
        TokenTree::Group(group) => words(group.stream()),
        _ => String::new(),
    });
    words
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

impl Typed<'_, '_> {
    /// As the module of any scope names it.
    pub fn type_name(&self, of: &Type) -> TokenStream {
        match of {
            Type::Declared(name) => quote!(types::#name),
            Type::Value | Type::MaybeValue => quote!(Value),
            Type::String => quote!(String),
            Type::List(item) => {
                let item = self.type_name(item);
                quote!(Vec<#item>)
            }
            Type::Frames(scope) => {
                let module: &Ident = &self.modules[scope.0];
                quote!(Vec<super::#module::Frame>)
            }
            Type::Integer => quote!(i64),
            Type::Scalar => quote!(Scalar),
        }
    }

    /// The index of the method that a Task calls.
    pub fn method_of(&self, id: StateId) -> Option<usize> {
        match self.unit.methods.callees.get(&id)? {
            Callee::Method(index) => Some(*index),
            _ => None,
        }
    }

    /// What a state's work gives, which is a `Value` unless a method says otherwise.
    pub fn result_type(&self, id: StateId) -> &Type {
        (self.method_of(id)).map_or(&Type::Value, |it| &self.types.results[it])
    }

    /// The type of a method's argument, without its lifetime.
    pub fn argument_alias(&self, method: usize) -> TokenStream {
        self.type_name(&self.types.arguments[method].0)
    }

    pub fn argument_type(&self, id: StateId) -> Argument {
        let (of, passing) = (self.method_of(id)).map_or((&Type::Value, Passing::Owned), |it| {
            (&self.types.arguments[it].0, self.types.arguments[it].1)
        });
        let (name, lifetime) = (
            self.type_name(of),
            (passing == Passing::Borrowing).then(|| quote!(<'_>)),
        );
        Argument {
            name: quote!(#name #lifetime),
            passing,
        }
    }
}
