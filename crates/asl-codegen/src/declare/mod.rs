//! The syntax in which a workflow's module is declared, in `asl!` and in `Config::declare`.

mod earlier;
mod lines;
mod settings;

pub use earlier::Earlier;
pub use settings::{add_service, dialect_named, set_level};

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Ident, LitStr, Token, Visibility, token};

use crate::interface::Interface;
use crate::options::Options;

/// A `mod` line and the lines that follow it.
pub struct Declared {
    pub interface: Interface,
    pub options: Options,
    /// What follows `=`, which a build script may leave out.
    pub definition: Option<Definition>,
    pub earlier: Vec<Earlier>,
}

pub enum Definition {
    /// A path, or the definition's text.
    String(LitStr),
    /// JSON, written as Rust tokens.
    Tokens(Group),
}

/// An error with the line that has it, for where tokens have no places to point at.
pub struct LineError {
    pub error: syn::Error,
    pub line: TokenStream,
}

/// Reads each line on its own, so that one mistake hides no other. Settings apply on top of
/// `options`. Gives no module only if the `mod` line itself cannot be read.
pub fn parse_declared(tokens: TokenStream, options: Options) -> (Option<Declared>, Vec<LineError>) {
    let mut lines = split_lines(tokens).into_iter();
    let mut mistakes = Vec::new();
    let line = lines.next().unwrap_or_default();
    let (interface, definition) = match module_line.parse2(line.clone()) {
        Ok(parsed) => parsed,
        Err(error) => return (None, vec![LineError { error, line }]),
    };
    let mut declared = Declared {
        interface,
        options,
        definition,
        earlier: Vec::new(),
    };
    let attributes = &mut declared.interface.attributes;
    let settings: Vec<_> = attributes
        .extract_if(.., |attribute| attribute.path().is_ident("asl"))
        .collect();
    for attribute in settings {
        let errors = settings::apply(&attribute, &mut declared);
        mistakes.extend(errors.into_iter().map(|error| LineError {
            error,
            line: quote!(#attribute),
        }));
    }
    for line in lines {
        let parser = |input: ParseStream| {
            if earlier::is_next(input) {
                earlier::parse(input, &mut declared)
            } else {
                lines::parse(input, &mut declared.interface)
            }
        };
        if let Err(error) = parser.parse2(line.clone()) {
            mistakes.push(LineError { error, line });
        }
    }
    (Some(declared), mistakes)
}

impl Interface {
    /// `pub mod name`, with nothing declared.
    pub fn named(name: Ident) -> Self {
        Self {
            attributes: Vec::new(),
            visibility: Visibility::Public(token::Pub::default()),
            name,
            workflow_name: None,
            input: None,
            output: None,
            data: None,
            declarations: Vec::new(),
            token_spans: Vec::new(),
            typed: false,
            fallback: false,
            earlier: Vec::new(),
        }
    }
}

/// Cuts after each `;`, supplying the last if it is missing.
fn split_lines(tokens: TokenStream) -> Vec<TokenStream> {
    let is_end = |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == ';');
    let tokens: Vec<_> = tokens.into_iter().collect();
    let lines = tokens.split_inclusive(is_end).map(|line| {
        let end = (!line.last().is_some_and(is_end)).then(|| quote!(;));
        quote!(#(#line)* #end)
    });
    lines.collect()
}

fn module_line(input: ParseStream) -> syn::Result<(Interface, Option<Definition>)> {
    let attributes = input.call(Attribute::parse_outer)?;
    let visibility = input.parse()?;
    if input.parse::<Option<Token![mod]>>()?.is_none() {
        return Err(input.error("expected a module first, as in `mod order = \"order.asl.json\";`"));
    }
    let interface = Interface {
        attributes,
        visibility,
        ..Interface::named(input.parse()?)
    };
    let definition = if input.peek(Token![;]) {
        None
    } else {
        input.parse::<Token![=]>()?;
        Some(definition(input)?)
    };
    input.parse::<Token![;]>()?;
    Ok((interface, definition))
}

fn definition(input: ParseStream) -> syn::Result<Definition> {
    if input.peek(LitStr) {
        input.parse().map(Definition::String)
    } else if input.peek(token::Brace) {
        input.parse().map(Definition::Tokens)
    } else {
        Err(input.error("expected a path in quotes, or a definition in braces or in a raw string"))
    }
}
