//! Finds the text of the definition that a `mod` or `earlier` line gives.

use std::env;
use std::path::{Path, PathBuf};

use asl_codegen::__private::{Definition, Format, Options, Refusal, Source};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, LitStr};

use crate::inline;
use crate::present::{self, Origin};

pub struct Loaded {
    pub source: Source,
    pub origin: Origin,
    /// What must be emitted on account of how the definition was given.
    pub items: TokenStream,
}

/// Gives the errors as tokens, along with what makes rustc try again when a file changes.
pub fn load(definition: &Definition, options: &Options) -> Result<Loaded, TokenStream> {
    let (file, folder) = read(definition).map_err(Error::into_compile_error)?;
    let Loaded {
        source,
        origin,
        mut items,
    } = file;
    let name = source.name().to_owned();
    let loaded = asl_codegen::__private::load(source, &folder, options);
    items.extend(
        loaded
            .files
            .iter()
            .filter(|it| it.is_file())
            .map(|it| dependency(it)),
    );
    // No token stands for a place in another file.
    let span = origin.span();
    let origin_in = |source: &Source| {
        if source.name() == name {
            origin
        } else {
            Origin::String(span)
        }
    };
    match loaded.definitions {
        Ok(source) => {
            let origin = origin_in(&source);
            return Ok(Loaded {
                source,
                origin,
                items,
            });
        }
        Err(Refusal::Invalid(source, diagnostics)) => {
            let origin = origin_in(&source);
            items.extend(
                diagnostics
                    .iter()
                    .map(|it| present::diagnostic(it, &source, &origin)),
            );
        }
        Err(Refusal::NoChoice(message)) => {
            items.extend(Error::new(span, message).into_compile_error());
        }
    }
    Err(items)
}

/// What the line gives, and the folder from which the paths in that start.
fn read(definition: &Definition) -> syn::Result<(Loaded, PathBuf)> {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    match definition {
        Definition::Tokens(group) => {
            let json = inline::to_json(group);
            let loaded = Loaded {
                source: Source::new(group.span().unwrap().file(), json.text, Format::Json)
                    .anchored(json.tokens.anchors()),
                origin: Origin::Tokens(json.tokens),
                items: json.errors,
            };
            Ok((loaded, package))
        }
        Definition::String(literal) => {
            let text = literal.value();
            // Not told by the kind of string, since a Windows path is also written raw.
            if text.trim_start().starts_with('{') {
                Ok((in_string(literal, &text, Format::Json), package))
            } else if text.contains('\n') {
                Ok((in_string(literal, &text, Format::Yaml), package))
            } else {
                let path = package.join(&text);
                Ok((file(literal, &path, &text)?, path.with_file_name("")))
            }
        }
    }
}

fn file(literal: &LitStr, path: &Path, name: &str) -> syn::Result<Loaded> {
    let source = Source::read(path, name).map_err(|error| {
        let hint = "paths are relative to the folder of the crate's Cargo.toml";
        let message = format!("cannot read `{}`: {error}\n= help: {hint}", path.display());
        Error::new(literal.span(), message)
    })?;
    Ok(Loaded {
        source,
        origin: Origin::String(literal.span()),
        items: dependency(path),
    })
}

/// Makes the crate compile again when the file at `path` changes.
fn dependency(path: &Path) -> TokenStream {
    let path = path.to_string_lossy();
    quote!(
        const _: &[::core::primitive::u8] = ::core::include_bytes!(#path);
    )
}

/// The text is padded to its place in the Rust file, so that diagnostics give true positions.
fn in_string(literal: &LitStr, text: &str, format: Format) -> Loaded {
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
