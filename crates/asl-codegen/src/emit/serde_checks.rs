//! One check of each declared type for the serde traits that the workflow needs of it.
//!
//! Generated code names a declared type through an alias that depends on its check. If the check
//! fails, rustc takes the alias for an error that it has reported, and says nothing of its uses.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Serialize,
    Deserialize,
    /// Of a type with a lifetime.
    DeserializeBorrowed,
}

#[derive(Default)]
pub struct SerdeChecks {
    /// By the text of the type: its position in `checks`.
    positions: BTreeMap<String, usize>,
    checks: Vec<(TokenStream, BTreeSet<Need>)>,
}

impl SerdeChecks {
    /// A type that is `aliased` if the type `checked` has what it needs, here and elsewhere. The two
    /// differ at most in how they write lifetimes.
    pub fn require(
        &mut self,
        checked: &TokenStream,
        aliased: &TokenStream,
        need: Need,
    ) -> TokenStream {
        let position = *self
            .positions
            .entry(checked.to_string())
            .or_insert_with(|| {
                self.checks.push((checked.clone(), BTreeSet::new()));
                self.checks.len() - 1
            });
        self.checks[position].1.insert(need);
        let constant = constant(position);
        quote!(<#aliased as ::asl_runtime::__private::shape::IfChecked<#constant>>::Type)
    }

    /// The constants that make the checks.
    pub fn items(&self) -> TokenStream {
        let items = self.checks.iter().enumerate().map(|(position, (checked, needs))| {
            let constant = constant(position);
            let functions = needs.iter().map(|need| match need {
                Need::Serialize => quote!(needs_serialize),
                Need::Deserialize => quote!(needs_deserialize),
                Need::DeserializeBorrowed => quote!(needs_borrowing_deserialize),
            });
            quote!(pub const #constant: ::core::primitive::bool = #(::asl_runtime::__private::shape::#functions::<#checked>())&&*;)
        });
        items.collect()
    }
}

fn constant(position: usize) -> Ident {
    format_ident!("__CHECK_{position}")
}
