//! The code of a subexpression, in whichever form is shortest, and conversions between the forms.

use proc_macro2::TokenStream;
use quote::quote;

pub enum Code {
    /// An `Item`.
    Owned(TokenStream),
    /// An `Item` from a block or an `if`, which a method call cannot follow.
    Compound(TokenStream),
    /// An `&Item`.
    Borrowed(TokenStream),
    /// A `Result<Item, Error>`.
    Fallible(TokenStream),
    /// A `bool`.
    Bool(TokenStream),
    /// A `bool` from `&&` or `||`.
    Logic(TokenStream),
}

impl Code {
    pub fn undefined() -> Self {
        Self::Owned(quote!(j::Item::Undefined))
    }

    pub fn owned(self) -> TokenStream {
        match self {
            Self::Owned(item) | Self::Compound(item) => item,
            Self::Borrowed(item) => quote!(#item.clone()),
            Self::Fallible(result) => quote!(#result?),
            Self::Bool(value) | Self::Logic(value) => quote!(j::Item::Bool(#value)),
        }
    }

    pub fn borrowed(self) -> TokenStream {
        if let Self::Borrowed(item) = self {
            return item;
        }
        let item = self.owned();
        quote!(&#item)
    }

    pub fn result(self) -> TokenStream {
        if let Self::Fallible(result) = self {
            return result;
        }
        let item = self.owned();
        quote!(Ok(#item))
    }

    /// A `bool`.
    pub fn test(self) -> TokenStream {
        if let Self::Bool(value) | Self::Logic(value) = self {
            return value;
        }
        let item = self.borrowed();
        quote!(run.truth(#item)?)
    }

    /// A `bool` that can stand beside `&&` or `||`.
    pub fn operand(self) -> TokenStream {
        match self {
            Self::Logic(value) => quote!((#value)),
            _ => self.test(),
        }
    }

    /// Calls a method of the item.
    pub fn then(self, call: &TokenStream) -> Self {
        let item = match self {
            Self::Compound(item) => quote!((#item)),
            _ => self.owned(),
        };
        Self::Owned(quote!(#item.#call))
    }
}

/// `last`, after any `statements`.
pub fn block(statements: &TokenStream, last: TokenStream) -> TokenStream {
    if statements.is_empty() {
        last
    } else {
        quote!({ #statements #last })
    }
}
