//! Small helpers for writing Rust.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

/// `name`, after an underscore if `code` does not use it.
pub fn parameter(name: &str, code: &TokenStream) -> Ident {
    format_ident!("{}{name}", if uses(code, name) { "" } else { "_" })
}

/// Whether `name` occurs in `code`, other than as a field or a method.
pub fn uses(code: &TokenStream, name: &str) -> bool {
    has_word(code, &|word, follows_dot| !follows_dot && word == name)
}

/// Whether `code` calls one of these methods.
pub fn calls(code: &TokenStream, methods: &[&str]) -> bool {
    has_word(code, &|word, follows_dot| {
        follows_dot && methods.iter().any(|method| word == method)
    })
}

fn has_word(code: &TokenStream, test: &dyn Fn(&Ident, bool) -> bool) -> bool {
    let mut follows_dot = false;
    code.clone().into_iter().any(|token| {
        let is_dot = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '.');
        let follows_dot = std::mem::replace(&mut follows_dot, is_dot);
        match token {
            TokenTree::Ident(word) => test(&word, follows_dot),
            TokenTree::Group(group) => has_word(&group.stream(), test),
            _ => false,
        }
    })
}
