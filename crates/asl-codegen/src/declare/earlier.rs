//! The `earlier` line, which names a definition that stored executions may still be running.

use syn::parse::ParseStream;
use syn::{Attribute, Error, Token};

use super::{Declared, Definition, definition, settings};
use crate::diagnostic::{Code, Level};
use crate::interface::Interface;
use crate::options::Options;

syn::custom_keyword!(earlier);

/// An `earlier` line.
pub struct Earlier {
    pub definition: Definition,
    /// The module's settings, with the line's own on top.
    pub options: Options,
}

pub(super) fn is_next(input: ParseStream) -> bool {
    let ahead = input.fork();
    ahead.call(Attribute::parse_outer).is_ok() && ahead.peek(earlier)
}

/// Adds the line, with its `;`, to `declared`.
pub(super) fn parse(input: ParseStream, declared: &mut Declared) -> syn::Result<()> {
    let mut own = Declared {
        interface: Interface::named(declared.interface.name.clone()),
        options: declared.options.clone(),
        definition: None,
        earlier: Vec::new(),
    };
    for attribute in input.call(Attribute::parse_outer)? {
        if attribute.path().is_ident("asl") {
            if let Some(error) = settings::apply(&attribute, &mut own).into_iter().next() {
                return Err(error);
            }
        } else if !attribute.path().is_ident("doc") {
            let message = "an `earlier` line takes only `#[asl(...)]`";
            return Err(Error::new_spanned(attribute, message));
        }
    }
    input.parse::<earlier>()?;
    let definition = definition(input)?;
    input.parse::<Token![;]>()?;
    // No lint can be acted on, since any edit changes the fingerprint.
    let options = Options {
        levels: Code::all().map(|code| (code, Level::Allow)).collect(),
        ..own.options
    };
    declared.earlier.push(Earlier {
        definition,
        options,
    });
    Ok(())
}
