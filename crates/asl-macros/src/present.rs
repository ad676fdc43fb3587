//! Diagnostics as tokens that make rustc show them.

use std::fmt::Write;

use asl_codegen::__private::{Diagnostic, Source};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::inline::TokenMap;

/// How much of a string is quoted to show where in it a mistake is.
const QUOTED_CHARACTERS: usize = 30;

/// What a diagnostic can point at.
pub enum Origin {
    /// Only the string that holds the path or the text.
    String(Span),
    Tokens(TokenMap),
}

impl Origin {
    /// Where the definition starts.
    pub fn span(&self) -> Span {
        match self {
            Self::String(span) => *span,
            Self::Tokens(tokens) => tokens.at(0).1,
        }
    }
}

pub fn diagnostic(diagnostic: &Diagnostic, source: &Source, origin: &Origin) -> TokenStream {
    let (message, first, last) = match origin {
        Origin::String(span) => {
            // rustc supplies the `error:` or `warning:`.
            let rendered = diagnostic.render(source, false);
            let text = rendered.split_once("]: ").map_or(&*rendered, |it| it.1);
            (text.to_owned(), *span, *span)
        }
        Origin::Tokens(tokens) => {
            let span = diagnostic.span;
            let last = tokens.at(span.end.saturating_sub(1).max(span.start)).1;
            let message = with_notes(diagnostic, source, tokens);
            (message, tokens.at(span.start).1, last)
        }
    };
    let message = format!("[{}] {message}", diagnostic.code.name());
    if diagnostic.is_error() {
        let ends = [first, last].map(|span| Ident::new("_", span));
        syn::Error::new_spanned(quote!(#(#ends)*), message).into_compile_error()
    } else {
        warning(&message, first)
    }
}

/// The message and all that a snippet would have shown, since rustc takes only a place and a text.
fn with_notes(diagnostic: &Diagnostic, source: &Source, tokens: &TokenMap) -> String {
    let mut message = diagnostic.message.clone();
    let mut add = |kind: &str, text: &str| {
        let _ = write!(message, "\n= {kind}: {text}");
    };
    let (token, _) = tokens.at(diagnostic.span.start);
    let is_deep_in_token = diagnostic.span.start > token.start + 1;
    if is_deep_in_token && let Some(rest) = source.text().get(diagnostic.span.start..token.end - 1)
    {
        let rest: String = rest.chars().take(QUOTED_CHARACTERS).collect();
        match rest.as_str() {
            "" => add("note", "at the end of the string"),
            rest => add("note", &format!("at `{rest}`")),
        }
    }
    if let Some(label) = &diagnostic.label {
        add("note", label);
    }
    for (span, label) in &diagnostic.secondary {
        let line = tokens.at(span.start).1.unwrap().line();
        add("note", &format!("line {line}: {label}"));
    }
    if let Some(help) = &diagnostic.help {
        add("help", help);
    }
    message
}

/// On stable Rust, a macro can warn only by using something deprecated.
fn warning(message: &str, span: Span) -> TokenStream {
    let name = quote_spanned!(span=> ASL_WARNING);
    quote! {
        const _: () = {
            #[deprecated(note = #message)]
            const #name: () = ();
            #name
        };
    }
}
