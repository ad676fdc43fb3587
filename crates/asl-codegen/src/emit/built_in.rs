//! The module `built_in`, which has a function for each distinct call of a built-in Task.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::ir::Task;

/// The code of each call's description, which Tasks share.
#[derive(Default)]
pub struct Calls(Vec<(String, TokenStream)>);

impl Calls {
    /// The static that makes the Task's call, from inside the module of any state.
    pub fn add(&mut self, task: &Task) -> TokenStream {
        let code = integration(task);
        let text = code.to_string();
        let known = self.0.iter().position(|(it, _)| *it == text);
        let index = known.unwrap_or_else(|| {
            self.0.push((text, code));
            self.0.len() - 1
        });
        let name = format_ident!("CALL_{index}");
        quote!(super::super::built_in::#name)
    }

    pub fn module(&self) -> Option<TokenStream> {
        let statics = self.0.iter().enumerate().map(|(index, (_, code))| {
            let name = format_ident!("CALL_{index}");
            quote! {
                pub static #name: ::asl_runtime::__private::BuiltIn = |input, cx| {
                    static INTEGRATION: ::asl_aws::__private::Integration = #code;
                    ::asl_aws::__private::call(&INTEGRATION, input, cx)
                };
            }
        });
        (!self.0.is_empty()).then(|| quote!(mod built_in { #(#statics)* }))
    }
}

#[cfg(feature = "aws")]
fn integration(task: &Task) -> TokenStream {
    let built_in = crate::aws::BuiltIn::of(&task.resource).ok();
    let has_credentials = task.credentials.is_some();
    let code =
        built_in.map(|it| super::aws::integration(&it, task.resource.pattern, has_credentials));
    code.unwrap_or_default()
}

/// Without the feature the setting is refused, so no Task is built in.
#[cfg(not(feature = "aws"))]
fn integration(_: &Task) -> TokenStream {
    TokenStream::new()
}
