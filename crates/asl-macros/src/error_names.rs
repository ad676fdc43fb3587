//! `#[derive(ErrorNames)]`: an enum whose variants are the names of a handler's errors.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, LitStr, Variant};

use crate::hints::Hints;

pub fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let Data::Enum(data) = &input.data else {
        let message = "`ErrorNames` is for an enum, with a variant for each error name";
        return Err(Error::new(input.ident.span(), message));
    };
    let names: Vec<_> = data
        .variants
        .iter()
        .map(name_of)
        .collect::<Result<_, _>>()?;
    let variants = data.variants.iter().map(|variant| &variant.ident);
    let (name, text) = (&input.ident, input.ident.unraw().to_string());
    let mut hints = Hints::new(input);
    let all_names = hints.all_names(&text, &names.iter().collect::<Vec<_>>());
    let labels: Vec<_> = (names.iter())
        .map(|name| hints.label(&[name], &all_names))
        .collect();
    let hints = hints.items();
    let (parameters, arguments, conditions) = input.generics.split_for_impl();
    Ok(quote! {
        const _: () = {
            use ::asl_runtime::__private::shape as __shape;

            #[automatically_derived]
            impl #parameters ::asl_runtime::ErrorNames for #name #arguments #conditions {
                const NAMES: &'static __shape::Form = &__shape::Form::OneOf(#text, &[#(#labels),*]);

                fn into_task_error(self) -> ::asl_runtime::TaskError {
                    use __shape::{CauseOfDisplay as _, CauseOfError as _, NoCause as _};
                    let _cause = (&&&__shape::Cause(&self)).text();
                    match self {
                        #(Self::#variants { .. } => ::asl_runtime::TaskError::new(#names, _cause),)*
                    }
                }
            }

            #hints
        };
    })
}

fn name_of(variant: &Variant) -> syn::Result<String> {
    let mut attributes = variant.attrs.iter();
    let Some(attribute) = attributes.find(|it| it.path().is_ident("error_name")) else {
        return Ok(variant.ident.unraw().to_string());
    };
    let value = &attribute.meta.require_name_value()?.value;
    syn::parse2(quote!(#value)).map(|name: LitStr| name.value())
}
