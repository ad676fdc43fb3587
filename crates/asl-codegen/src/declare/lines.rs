//! The `type`, `fn` and `workflow` lines.

use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Attribute, Error, Expr, Ident, LitStr, ReturnType, Token, Type, parse_quote};

use crate::interface::{Binding, Declaration, Interface, Selector};

syn::custom_keyword!(workflow);

/// Adds one line, with its `;`, to `interface`.
pub(super) fn parse(input: ParseStream, interface: &mut Interface) -> syn::Result<()> {
    let attributes = input.call(Attribute::parse_outer)?;
    if input.peek(Token![type]) {
        type_line(input, &attributes, interface)?;
    } else {
        let (name, binding) = binding(input)?;
        let declaration = declaration(attributes, name, binding)?;
        interface.declarations.push(declaration);
    }
    input.parse::<Token![;]>().map(drop)
}

fn type_line(
    input: ParseStream,
    attributes: &[Attribute],
    interface: &mut Interface,
) -> syn::Result<()> {
    input.parse::<Token![type]>()?;
    let name: Ident = input.parse()?;
    let slot = match name.to_string().as_str() {
        "Input" => &mut interface.input,
        "Output" => &mut interface.output,
        "Data" => &mut interface.data,
        _ => {
            return Err(Error::new(
                name.span(),
                "expected `Input`, `Output` or `Data`",
            ));
        }
    };
    if slot.is_some() {
        return Err(Error::new(
            name.span(),
            format!("`{name}` is declared twice"),
        ));
    }
    input.parse::<Token![=]>()?;
    *slot = Some(input.parse()?);
    match attributes.iter().find(|it| !it.path().is_ident("doc")) {
        Some(attribute) => Err(Error::new_spanned(
            attribute,
            "a `type` line takes no attributes",
        )),
        None => Ok(()),
    }
}

fn binding(input: ParseStream) -> syn::Result<(Ident, Binding)> {
    if input.parse::<Option<Token![fn]>>()?.is_some() {
        Ok((input.parse()?, signature(input)?))
    } else if input.parse::<Option<workflow>>()?.is_some() {
        let name = input.parse()?;
        input.parse::<Token![=]>()?;
        Ok((name, Binding::Workflow(input.parse()?)))
    } else if input.peek(Token![async]) {
        Err(input.error("every handler is async: write `fn name(Input) -> Output;`"))
    } else if input.peek(Token![mod]) || input.peek2(Token![mod]) {
        Err(input.error("each workflow is declared on its own"))
    } else {
        Err(input.error("expected `type`, `fn`, `workflow` or `earlier`"))
    }
}

fn signature(input: ParseStream) -> syn::Result<Binding> {
    let parameters;
    let parentheses = syn::parenthesized!(parameters in input);
    let not_one = || {
        let message = "declare one parameter, the Task's input; `&self` and the context are added";
        Error::new(parentheses.span.join(), message)
    };
    if parameters.is_empty() || parameters.peek(Token![self]) || parameters.peek2(Token![self]) {
        return Err(not_one());
    }
    // `a::B` starts like `a: B`.
    if parameters.peek2(Token![:]) && !parameters.peek2(Token![::]) {
        parameters.call(Ident::parse_any)?;
        parameters.parse::<Token![:]>()?;
    }
    let parameter: Box<Type> = parameters.parse()?;
    parameters.parse::<Option<Token![,]>>()?;
    if !parameters.is_empty() {
        return Err(not_one());
    }
    let output = match input.parse()? {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, output) => output,
    };
    Ok(Binding::Method {
        input: parameter,
        output,
    })
}

fn declaration(written: Vec<Attribute>, name: Ident, binding: Binding) -> syn::Result<Declaration> {
    let mut attributes = Vec::new();
    let mut selectors = Vec::new();
    let mut errors = None;
    for attribute in written {
        if attribute.path().is_ident("state") {
            selectors.push(Selector::State(string_value(&attribute)?));
        } else if attribute.path().is_ident("resource") {
            selectors.push(Selector::Resource(string_value(&attribute)?));
        } else if attribute.path().is_ident("errors") {
            let is_repeated = errors.replace(attribute.parse_args()?).is_some();
            if is_repeated || matches!(binding, Binding::Workflow(_)) {
                let message = "`#[errors(...)]` goes once above a `fn` line";
                return Err(Error::new_spanned(attribute, message));
            }
        } else if attribute.path().is_ident("asl") {
            return Err(Error::new_spanned(
                attribute,
                "settings go above the `mod` line",
            ));
        } else {
            attributes.push(attribute);
        }
    }
    Ok(Declaration {
        attributes,
        name,
        selectors,
        binding,
        errors,
    })
}

fn string_value(attribute: &Attribute) -> syn::Result<LitStr> {
    let value: &Expr = &attribute.meta.require_name_value()?.value;
    syn::parse2(quote::quote!(#value))
}
