//! What users see of a generated module: its `Tasks` trait and its enums of states.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::docs::{doc, plain};
use super::methods::{Method, Methods};
use super::{names, types};
use crate::interface::Interface;
use crate::ir::{Kind, Machine, Scope, ScopeId};

pub fn module_docs(machine: Option<&Machine>, interface: &Interface) -> TokenStream {
    if interface
        .attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("doc"))
    {
        return TokenStream::new();
    }
    doc(
        "A compiled workflow.",
        machine.and_then(|machine| machine.scopes.first()?.comment.as_deref()),
    )
}

/// The trait `Tasks`, for the module `declared`, where any short name may be the user's.
pub fn tasks(machine: Option<&Machine>, methods: &Methods<'_>) -> TokenStream {
    let declarations = methods.methods.iter().map(|method| {
        let (attributes, docs, signature) = (
            method.attributes,
            method_docs(machine, method),
            signature(method),
        );
        quote!(#docs #(#attributes)* #signature;)
    });
    let forwards: Vec<_> = (methods.methods.iter())
        .map(|method| {
            let (name, signature) = (&method.name, signature(method));
            quote!(#signature { __T::#name(self, input, cx) })
        })
        .collect();
    let unit = methods
        .methods
        .is_empty()
        .then(|| quote!(impl Tasks for () {}));
    quote! {
        /// The handlers of this workflow's Task states.
        #[allow(non_snake_case, clippy::wrong_self_convention, reason = "the names come from the definition")]
        pub trait Tasks: ::core::marker::Send + ::core::marker::Sync {
            #(#declarations)*
        }

        #unit

        impl<__T: Tasks> Tasks for &__T {
            #(#forwards)*
        }

        impl<__T: Tasks> Tasks for ::std::sync::Arc<__T> {
            #(#forwards)*
        }
    }
}

fn signature(method: &Method<'_>) -> TokenStream {
    let name = &method.name;
    let written = |it: &syn::Type| types::from_outside(it.to_token_stream());
    let value = || quote!(super::Value);
    let (input, output) =
        (method.types).map_or_else(|| (value(), value()), |it| (written(it.0), written(it.1)));
    let output = if method.sends_token {
        quote!(())
    } else {
        output
    };
    let error = method.errors.map_or(quote!(super::TaskError), written);
    quote! {
        fn #name(&self, input: #input, cx: super::TaskContext<'_, super::Data>)
            -> impl ::core::future::Future<Output = ::core::result::Result<#output, #error>> + ::core::marker::Send
    }
}

fn method_docs(machine: Option<&Machine>, method: &Method<'_>) -> TokenStream {
    if method
        .attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("doc"))
    {
        return TokenStream::new();
    }
    let states: Vec<_> = machine
        .into_iter()
        .flat_map(|machine| method.states.iter().map(|&state| &machine[state]))
        .collect();
    let names: Vec<_> = states
        .iter()
        .map(|state| format!("\"{}\"", plain(&state.name)))
        .collect();
    let verb = if method.sends_token {
        "Sends off the task token of"
    } else {
        "Handles"
    };
    let names = match &names[..] {
        [] if machine.is_some() => "a Task of an earlier version".to_owned(),
        names => names.join(", "),
    };
    doc(
        &format!("{verb} {names}."),
        states.iter().find_map(|state| state.comment.as_deref()),
    )
}

pub fn skeleton(machine: &Machine, interface: &Interface, methods: &Methods<'_>) -> TokenStream {
    let module = &interface.name;
    let context = interface.data.as_ref().map(|data| quote!(, #data));
    let bodies = methods.methods.iter().map(|method| {
        let (name, docs) = (&method.name, method_docs(Some(machine), method));
        let (input, output) = method.types.map_or((quote!(Value), quote!(Value)), |(input, output)| (input.to_token_stream(), output.to_token_stream()));
        let output = if method.sends_token { quote!(()) } else { output };
        let error = method.errors.map_or(quote!(TaskError), ToTokens::to_token_stream);
        quote! {
            #docs
            async fn #name(&self, input: #input, cx: TaskContext<'_ #context>) -> Result<#output, #error> {
                todo!()
            }
        }
    });
    quote! {
        use asl_runtime::{TaskContext, TaskError, Value};

        struct Handlers;

        impl #module::Tasks for Handlers {
            #(#bodies)*
        }
    }
}

/// An enum for each scope, and `Machine`. A typed module has another `State`, and calls this one
/// `UntypedState`.
pub fn state_enums(
    machine: Option<&Machine>,
    methods: &Methods<'_>,
    is_typed: bool,
    earlier_texts: &TokenStream,
) -> TokenStream {
    let texts = machine.map(|machine| texts(machine, methods, earlier_texts));
    let top = format_ident!("{}", if is_typed { "UntypedState" } else { "State" });
    let marker = |enums: &TokenStream, at_index: &TokenStream| {
        marker(enums, at_index, &top, texts.as_ref(), is_typed)
    };
    let Some(machine) = machine.filter(|machine| {
        machine
            .scopes
            .first()
            .is_some_and(|top| !top.states.is_empty())
    }) else {
        return marker(
            &quote!(
                #[derive(Clone, Debug, PartialEq, Eq)]
                pub enum #top {}

                impl #top {
                    fn name(&self) -> &'static str {
                        match *self {}
                    }
                }
            ),
            &quote!(unreachable!("{index} {input}")),
        );
    };
    let (titles, summaries): (Vec<_>, Vec<_>) = (0..machine.scopes.len())
        .map(|scope| describe(machine, ScopeId(scope)))
        .unzip();
    let mut names = names::types(&titles);
    names[0] = top.clone();
    let enums = (names.into_iter().zip(summaries).zip(&machine.scopes))
        .map(|((name, summary), scope)| state_enum(machine, scope, &name, &summary));
    let variants = variants(machine, &machine[ScopeId::TOP]);
    let patterns = (0..variants.len()).map(|index| {
        if index + 1 == variants.len() {
            quote!(_)
        } else {
            Literal::usize_unsuffixed(index).into_token_stream()
        }
    });
    marker(
        &enums.collect(),
        &quote!(match index { #(#patterns => #top::#variants(input),)* }),
    )
}

/// The function is `#[inline]`, so that the text is compiled only into a program that asks for it.
fn texts(machine: &Machine, methods: &Methods<'_>, earlier: &TokenStream) -> TokenStream {
    let text = &machine.text;
    let children = (0..methods.children.len()).map(|index| types::child_aliases(index)[0].clone());
    quote! {
        #[inline]
        #[allow(clippy::unicode_not_nfc, reason = "the text comes from the definition")]
        fn texts(texts: &mut rt::Texts) {
            texts.push((&DEFINITION, #text));
            #earlier
            #(<declared::#children as ::asl_runtime::Machine>::texts(texts);)*
        }
    }
}

fn marker(
    enums: &TokenStream,
    state_at_index: &TokenStream,
    state: &Ident,
    texts: Option<&TokenStream>,
    is_typed: bool,
) -> TokenStream {
    let is_typed = is_typed.then(|| {
        quote!(
            const IS_TYPED: bool = true;
        )
    });
    quote! {
        #enums

        /// Names this machine in generic code.
        #[derive(Debug)]
        pub struct Machine<I = Input, O = Output, D = Data>(::core::marker::PhantomData<(I, O, D)>);

        impl ::asl_runtime::Machine for Machine {
            type Input = declared::__CheckedInput;
            type Output = declared::__CheckedOutput;
            type Data = Data;
            type State = #state;

            #is_typed

            fn definition() -> &'static rt::Definition {
                &DEFINITION
            }

            #texts

            #[allow(clippy::match_single_binding, clippy::too_many_lines, reason = "a machine may have one state, or many")]
            fn state(index: usize, input: Value) -> #state {
                #state_at_index
            }
        }
    }
}

/// The words of a scope's enum's name, and its summary.
pub fn describe(machine: &Machine, scope: ScopeId) -> (String, String) {
    let Some(owner) = machine[scope].owner.map(|owner| &machine[owner]) else {
        return (
            "State".to_owned(),
            "A top-level state, holding its input.".to_owned(),
        );
    };
    let (title, place) = match &owner.kind {
        Kind::Parallel(branches) => {
            let index = branches
                .iter()
                .position(|&branch| branch == scope)
                .unwrap_or_default();
            (format!("Branch{index}"), format!("branch {index}"))
        }
        _ => ("Iteration".to_owned(), "an iteration".to_owned()),
    };
    (
        format!("{} {title}", owner.name),
        format!(
            "A state in {place} of \"{}\", holding its input.",
            plain(&owner.name)
        ),
    )
}

fn variants(machine: &Machine, scope: &Scope) -> Vec<Ident> {
    names::types(
        &scope
            .states
            .iter()
            .map(|&state| &machine[state].name)
            .collect::<Vec<_>>(),
    )
}

fn state_enum(machine: &Machine, scope: &Scope, name: &Ident, summary: &str) -> TokenStream {
    let variants = variants(machine, scope);
    let states = || scope.states.iter().map(|&state| &machine[state]);
    let names = states().map(|state| &state.name);
    let variant_docs = states().map(|state| {
        doc(
            &format!("The state \"{}\".", plain(&state.name)),
            state.comment.as_deref(),
        )
    });
    let docs = doc(
        summary,
        scope.comment.as_deref().filter(|_| scope.owner.is_some()),
    );
    let input = format_ident!("input");
    quote! {
        #docs
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[allow(non_camel_case_types, clippy::enum_variant_names, reason = "the names come from the definition")]
        pub enum #name {
            #(#variant_docs #variants(Value),)*
        }

        #[allow(clippy::too_many_lines, reason = "a scope may have many states")]
        impl #name {
            /// The state's name in the definition.
            #[must_use]
            pub fn name(&self) -> &'static str {
                match self {
                    #(Self::#variants(_) => #names,)*
                }
            }

            /// The state's input.
            #[must_use]
            pub fn input(&self) -> &Value {
                match self {
                    #(Self::#variants(#input))|* => #input,
                }
            }
        }
    }
}
