//! The only async code of a scope: calling handlers, and running the scopes inside it.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::frame::leaving;
use super::methods::Method;
use super::{Function, Typed};
use crate::emit::dispatch::ARMS_PER_FUNCTION;
use crate::emit::tokens::parameter;
use crate::emit::types::{Passing, into_task_error};
use crate::ir::{Kind, ScopeId, StateId};

/// A state, and code of type `Result<Reply, Stop>` for it.
type Arm = (StateId, TokenStream);

impl Typed<'_, '_> {
    pub fn perform_impl(&self, scope: ScopeId, methods: &[Method]) -> TokenStream {
        let (mut calls, mut forks) = (Vec::new(), Vec::new());
        for method in methods {
            match method.function {
                Function::Argument => calls.extend(self.call(method)),
                Function::Count => forks.extend(self.map(scope, method)),
                _ => {}
            }
        }
        forks.extend(leaving(methods).filter_map(|it| self.parallel(scope, it.id)));

        let bound = if self.unit.methods.methods.is_empty() {
            quote!(Sync)
        } else {
            quote!(Tasks)
        };
        let call = [
            ("tasks", quote!(&H)),
            ("cx", quote!(TaskContext<'_, Data>)),
            ("state", quote!(u32)),
        ];
        let fork = [
            ("handlers", quote!(&Handlers<'_, H, Data>)),
            ("thread", quote!(&Thread<'_>)),
            ("state", quote!(u32)),
        ];
        let (call, call_parts) = self.dispatch(scope, "call", &quote!(&mut self), &call, &calls);
        let (fork, fork_parts) = self.dispatch(scope, "fork", &quote!(&self), &fork, &forks);
        let (lifetime, outer) = outer_type(scope);
        let parts = call_parts
            .iter()
            .chain(&fork_parts)
            .map(|(name, rest)| quote!(async fn #name<#lifetime H: #bound> #rest));
        let parts =
            (call_parts.len() + fork_parts.len() > 0).then(|| quote!(impl Frame { #(#parts)* }));
        quote! {
            impl<#lifetime H: #bound> rt::typed::Perform<#outer, H, Data> for Frame {
                #call
                #fork
            }

            #parts
        }
    }

    /// A method of the trait, and the name and the rest of each function that it is split into.
    fn dispatch(
        &self,
        scope: ScopeId,
        name: &str,
        receiver: &TokenStream,
        parameters: &[(&str, TokenStream)],
        arms: &[Arm],
    ) -> (TokenStream, Vec<(proc_macro2::Ident, TokenStream)>) {
        let function = |body: TokenStream| {
            let outer = parameter("outer", &body);
            let parameters = parameters.iter().map(|(name, of)| {
                let name = parameter(name, &body);
                quote!(#name: #of)
            });
            let of = outer_type(scope).1;
            quote!((#receiver, #outer: #of, #(#parameters),*) -> Result<Reply, Stop> { #body })
        };
        let matching = |arms: Vec<(TokenStream, TokenStream)>| {
            let ((_, last), others) = arms.split_last()?;
            let others = others
                .iter()
                .map(|(pattern, code)| quote!(#pattern => { #code }));
            Some(if arms.len() == 1 {
                last.clone()
            } else {
                quote!(match state { #(#others)* _ => { #last } })
            })
        };
        let direct = |arms: &[Arm]| {
            matching(
                arms.iter()
                    .map(|(id, code)| (self.state_id(*id), code.clone()))
                    .collect(),
            )
        };
        let mut parts = Vec::new();
        let body = if arms.len() <= ARMS_PER_FUNCTION {
            direct(arms)
        } else {
            let chunks = arms
                .chunks(ARMS_PER_FUNCTION)
                .enumerate()
                .map(|(number, chunk)| {
                    let part = format_ident!("{name}_{number}");
                    parts.extend(direct(chunk).map(|body| (part.clone(), function(body))));
                    let states = chunk.iter().map(|(id, _)| self.state_id(*id));
                    let arguments = parameters.iter().map(|(name, _)| format_ident!("{name}"));
                    (
                        quote!(#(#states)|*),
                        quote!(self.#part(outer, #(#arguments),*).await),
                    )
                });
            matching(chunks.collect())
        };
        let (name, rest) = (format_ident!("{name}"), body.map(function));
        (
            rest.map(|rest| quote!(#[inline] async fn #name #rest))
                .unwrap_or_default(),
            parts,
        )
    }

    fn call(&self, Method { id, call, .. }: &Method) -> Option<Arm> {
        let method = &self.unit.methods.methods[self.method_of(*id)?];
        let (name, variant, error) = (&method.name, &self.variants[id.0], into_task_error(method));
        let argument = if Passing::of(method) == Passing::Reference {
            quote!(&argument)
        } else {
            quote!(argument)
        };
        let code = quote! {
            let argument = #call.ok_or(Stop::Miss)?;
            let result = Tasks::#name(tasks, #argument, cx).await #error?;
            Ok(Reply::#variant(Slot::new(result)))
        };
        Some((*id, code))
    }

    fn map(&self, scope: ScopeId, Method { id, call, .. }: &Method) -> Option<Arm> {
        let Kind::Map(map) = &self.unit.machine[*id].kind else {
            return None;
        };
        let (module, variant) = (&self.modules[map.body.0], &self.variants[id.0]);
        let inner = self.parts(scope).inner_outer();
        let code = quote! {
            let count = #call.ok_or(Stop::Miss)?;
            let result = thread.map::<super::#module::Frame, _, _, _>(count, #inner, handlers, &(self, outer)).await?;
            Ok(Reply::#variant(result))
        };
        Some((*id, code))
    }

    fn parallel(&self, scope: ScopeId, id: StateId) -> Option<Arm> {
        let Kind::Parallel(branches) = &self.unit.machine[id].kind else {
            return None;
        };
        let (variant, of) = (&self.variants[id.0], self.reply_type(id));
        let inner = self.parts(scope).inner_outer();
        let indexes = (0..branches.len()).map(Literal::usize_unsuffixed);
        let frames = branches.iter().map(|_| quote!(Ended::default()));
        let code = quote! {
            let mut result: #of = (#(#frames,)*);
            thread
                .parallel([#(::core::pin::pin!(thread.branch(#indexes, &mut result.#indexes, #inner, handlers))),*])
                .await?;
            Ok(Reply::#variant(result))
        };
        Some((id, code))
    }
}

/// The lifetime to declare, and the type of `outer`. Rust refuses a lifetime that `()` leaves unused.
fn outer_type(scope: ScopeId) -> (TokenStream, TokenStream) {
    if scope == ScopeId::TOP {
        (quote!(), quote!(()))
    } else {
        (quote!('o,), quote!(Outer<'o>))
    }
}
