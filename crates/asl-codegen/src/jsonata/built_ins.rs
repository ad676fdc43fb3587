//! The names of the built-in functions.

use heck::ToShoutySnakeCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

const NAMES: &str = "abs append assert average base64decode base64encode boolean ceil clone contains count \
    decodeUrl decodeUrlComponent distinct each encodeUrl encodeUrlComponent error exists \
    filter floor formatBase formatInteger formatNumber fromMillis hash join keys length \
    lookup lowercase map match max merge millis min not now number pad parse parseInteger \
    partition power random range reduce replace reverse round shuffle sift single sort split \
    spread sqrt string substring substringAfter substringBefore sum toMillis trim type \
    uppercase uuid zip";

pub fn names() -> impl Iterator<Item = &'static str> {
    NAMES.split(' ')
}

/// The runtime's static for `$name`, if that is a built-in function.
pub fn path(name: &str) -> Option<TokenStream> {
    names().any(|known| known == name).then(|| {
        let name = format_ident!("{}", name.to_shouty_snake_case());
        quote!(j::#name)
    })
}

/// Whether the function may give a sequence, rather than an array or a single value.
pub fn may_give_sequence(name: &str) -> bool {
    "distinct each filter keys lookup map match range reduce single spread"
        .split(' ')
        .any(|known| known == name)
}
