//! Finds the text of the definition that the `mod` line gives.

use std::env;
use std::path::Path;

use asl_codegen::__private::{Declared, Definition, Format, Source};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, LitStr};

use crate::inline::{self, Places};

pub struct Loaded {
    pub source: Source,
    pub origin: Origin,
    /// What must be emitted on account of how the definition was given.
    pub items: TokenStream,
}

/// What a diagnostic can point at.
pub enum Origin {
    /// Only the string that holds the path or the text.
    String(Span),
    Tokens(Places),
}

pub fn load(declared: &Declared) -> syn::Result<Loaded> {
    match &declared.definition {
        Some(Definition::Tokens(group)) => {
            let json = inline::to_json(group);
            Ok(Loaded {
                source: Source::new(group.span().unwrap().file(), json.text, Format::Json)
                    .anchored(json.places.anchors()),
                origin: Origin::Tokens(json.places),
                items: json.errors,
            })
        }
        Some(Definition::String(literal)) => {
            let text = literal.value();
            // Not told by the kind of string, since a Windows path is also written raw.
            if text.trim_start().starts_with('{') {
                Ok(embedded(literal, &text, Format::Json))
            } else if text.contains('\n') {
                Ok(embedded(literal, &text, Format::Yaml))
            } else {
                file(literal, &text)
            }
        }
        None => Err(Error::new(
            declared.interface.name.span(),
            "expected a definition after the name, as in `= \"order.asl.json\"`",
        )),
    }
}

fn file(literal: &LitStr, name: &str) -> syn::Result<Loaded> {
    let path = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(name);
    let source = Source::read(&path, name).map_err(|error| {
        let hint = "paths are relative to the folder of the crate's Cargo.toml";
        let message = format!("cannot read `{}`: {error}\n= help: {hint}", path.display());
        Error::new(literal.span(), message)
    })?;
    // Makes the file a dependency, so that an edit compiles the crate again.
    let path = path.to_string_lossy();
    Ok(Loaded {
        source,
        origin: Origin::String(literal.span()),
        items: quote!(
            const _: &[::core::primitive::u8] = ::core::include_bytes!(#path);
        ),
    })
}

/// The text is padded to its place in the Rust file, so that diagnostics give true positions.
fn embedded(literal: &LitStr, text: &str, format: Format) -> Loaded {
    let span = literal.span().unwrap();
    let opening = literal.token().to_string().find('"').unwrap_or(0);
    // Spaces before the first line would change what YAML means.
    let indent = if format == Format::Json {
        span.column() + opening
    } else {
        0
    };
    let padded = "\n".repeat(span.line().saturating_sub(1)) + &" ".repeat(indent) + text;
    Loaded {
        source: Source::new(span.file(), padded, format),
        origin: Origin::String(literal.span()),
        items: TokenStream::new(),
    }
}
