//! Advice that a derive prepares about a type, for a workflow's checks to show if they need it.
//!
//! A constant can put an error's text together, but the text of a warning has to stand in the
//! source. So each hint is the note of a deprecated field, in a struct that a check finds by a key.
//! The other half is in `asl-runtime`'s `shape/warning.rs`.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::DeriveInput;

pub struct Hints {
    first_key: u64,
    texts: Vec<String>,
}

impl Hints {
    /// Keys must differ between all the types of a program, so they are made from where the derive
    /// was expanded. Only a span's debug text tells two expansions of one `macro_rules!` apart.
    pub fn new(input: &DeriveInput) -> Self {
        let mut hasher = DefaultHasher::new();
        let package = ["CARGO_CRATE_NAME", "CARGO_PKG_VERSION"].map(env::var_os);
        let expansion = format!("{:?}", Span::call_site());
        (package, &input.ident, expansion).hash(&mut hasher);
        // The key 0 means no hint, and the keys of this type count up from here.
        let first_key = (hasher.finish() >> 1) + 1;
        Self {
            first_key,
            texts: Vec::new(),
        }
    }

    /// Code of type `Hint`.
    pub fn add(&mut self, text: String) -> TokenStream {
        let known = self.texts.iter().position(|it| *it == text);
        let key = self.first_key + known.unwrap_or(self.texts.len()) as u64;
        let hint = quote!(__shape::Hint { text: #text, key: #key });
        self.texts.extend(known.is_none().then_some(text));
        hint
    }

    /// Code of type `&'static Form` for the names of one variant, of which the first is its own.
    pub fn label(&mut self, names: &[&String], all_names: &TokenStream) -> TokenStream {
        let suggestion = self.did_you_mean(names[0]);
        quote! {
            &__shape::Form::Label(__shape::Label {
                names: &[#(#names),*],
                suggestion: #suggestion,
                all_names: #all_names,
            })
        }
    }

    pub fn did_you_mean(&mut self, name: &str) -> TokenStream {
        self.add(format!("did you mean `{name}`?"))
    }

    /// The hint that lists the names of an enum's variants.
    pub fn all_names(&mut self, of: &str, names: &[&String]) -> TokenStream {
        const MAX_LISTED: usize = 16;
        let listed = names.iter().take(MAX_LISTED).map(|it| format!("`{it}`"));
        let mut text = format!("`{of}` has {}", listed.collect::<Vec<_>>().join(", "));
        if names.len() > MAX_LISTED {
            text += " and more";
        }
        self.add(text)
    }

    /// What must stand beside the code that [`Self::add`] gave.
    pub fn items(&self) -> TokenStream {
        let items = (self.first_key..).zip(&self.texts).enumerate();
        let items = items.map(|(index, (key, text))| {
            let name = format_ident!("__Hint{index}");
            quote! {
                pub struct #name {
                    #[deprecated = #text]
                    pub asl_help: (),
                }

                impl __shape::Selects<#name> for __shape::Key<#key> {}
            }
        });
        items.collect()
    }
}
