//! The declared handlers, as the test kit needs them. Without that feature the macro gives nothing.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::methods::Methods;
use super::types::{self, Passing};

pub fn emit(methods: &Methods<'_>) -> TokenStream {
    let children = (0..methods.children.len()).map(|index| types::child_aliases(index)[0].clone());
    let declared = methods
        .methods
        .iter()
        .enumerate()
        .filter(|(_, method)| method.types.is_some());
    let rows = declared.map(|(index, method)| {
        let (index, name) = (Literal::usize_unsuffixed(index), &method.name);
        let [input, output] = types::of_method(method);
        // The mock of such a method gives what the callback does, which may be any error.
        let errors = if method.sends_token {
            quote!(TaskError)
        } else {
            types::error_of(method)
        };
        let borrow = (Passing::of(method) == Passing::Reference).then(|| quote!(&));
        quote!(#index #name(#borrow #input = [#borrow] #input) -> #output, #errors;)
    });
    quote!(::asl_runtime::__test_support! { [#(declared::#children),*] #(#rows)* })
}
