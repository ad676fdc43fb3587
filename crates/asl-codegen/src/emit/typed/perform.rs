//! The only async code of a scope: calling handlers, and running the scopes inside it.

use std::collections::HashMap;

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::methods::Method;
use super::{Function, Typed};
use crate::emit::dispatch::ARMS_PER_FUNCTION;
use crate::emit::lints::allow;
use crate::emit::methods::Callee;
use crate::emit::tokens::{parameter, uses};
use crate::emit::types::{Passing, into_task_error};
use crate::ir::{Kind, ScopeId, StateId};

/// A state, and code of type `Result<(), Stop>` for it.
type Arm = (StateId, TokenStream);

/// Statements that set the local `result`, and the `Stop` that gives that to the driver.
struct Work {
    code: TokenStream,
    stop: TokenStream,
}

impl Typed<'_, '_> {
    pub fn perform_impl(&self, scope: ScopeId, methods: &[Method]) -> TokenStream {
        let leaves = methods.iter().filter(|it| it.function == Function::Leave);
        let leaves: HashMap<_, _> = leaves.map(|it| (it.id, it)).collect();
        let (mut calls, mut forks) = (Vec::new(), Vec::new());
        for method in methods {
            let (arms, work) = match method.function {
                Function::Argument => (&mut calls, self.call(method)),
                Function::Count => (&mut forks, self.map(scope, method)),
                Function::Leave => (&mut forks, self.parallel(scope, method.id)),
                _ => continue,
            };
            if let (Some(Work { code, stop }), Some(leave)) = (work, leaves.get(&method.id)) {
                let (keep, leave) = (
                    leave.is_costly.then(|| quote!(thread.keep_draws();)),
                    &leave.call,
                );
                let code = quote! {
                    #code
                    #keep
                    let step = #leave;
                    thread.leave(step).ok_or_else(|| #stop)
                };
                arms.push((method.id, code));
            }
        }

        let bound = if self.unit.methods.methods.is_empty() {
            quote!(Sync)
        } else {
            quote!(Tasks)
        };
        let call = [("caller", quote!(&mut Caller<'_, '_, H, Data, impl Suspend>))];
        let fork = [
            ("handlers", quote!(&Handlers<'_, H, Data>)),
            ("thread", quote!(&mut Thread<'_>)),
        ];
        let (call, call_parts) =
            self.dispatch(scope, "call", &quote!(caller.thread.state), &call, &calls);
        let (fork, fork_parts) = self.dispatch(scope, "fork", &quote!(thread.state), &fork, &forks);
        let (lifetime, outer) = outer_type(scope);
        let parts = call_parts.iter().chain(&fork_parts).map(|(name, rest)| {
            let allow = allow(rest);
            quote!(#allow async fn #name<#lifetime H: #bound> #rest)
        });
        let parts =
            (call_parts.len() + fork_parts.len() > 0).then(|| quote!(impl Frame { #(#parts)* }));
        if call.is_empty() && fork.is_empty() && scope != ScopeId::TOP {
            return quote!(impl<H: #bound> rt::typed::Perform<Outer<'_>, H, Data> for Frame {});
        }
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
        state: &TokenStream,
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
            quote!((&mut self, #outer: #of, #(#parameters),*) -> Result<(), Stop> { #body })
        };
        let matching = |arms: Vec<(TokenStream, TokenStream)>| {
            let ((_, last), others) = arms.split_last()?;
            let others = others
                .iter()
                .map(|(pattern, code)| quote!(#pattern => { #code }));
            Some(if arms.len() == 1 {
                last.clone()
            } else {
                quote!(match #state { #(#others)* _ => { #last } })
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
            rest.map(|rest| {
                let allow = allow(&rest);
                quote!(#[inline] #allow async fn #name #rest)
            })
            .unwrap_or_default(),
            parts,
        )
    }

    fn call(&self, Method { id, call, .. }: &Method) -> Option<Work> {
        let module = self.unit.module(*id);
        let (tasks, handler, error) = match self.unit.methods.callees.get(id)? {
            Callee::Method(index) => {
                let method = &self.unit.methods.methods[*index];
                let borrow = (Passing::of(method) == Passing::Reference).then(|| quote!(&));
                let name = &method.name;
                (
                    quote!(let (tasks, (cx, watch)) = (caller.tasks, caller.split());),
                    quote!(Tasks::#name(tasks, #borrow argument, cx)),
                    into_task_error(method).into_token_stream(),
                )
            }
            Callee::BuiltIn(_) | Callee::Fallback(_) => (
                quote!(let (cx, watch) = caller.split();),
                quote!(rt::call_provided(argument, rt::without_data(cx))),
                TokenStream::new(),
            ),
            Callee::Child(_) | Callee::Itself => return None,
        };
        let thread = uses(call, "thread").then(|| quote!(let thread = &mut *caller.thread;));
        let code = quote! {
            caller.begin(&states::#module::TASK);
            let mut result = {
                #thread
                let argument = #call.ok_or(Stop::Miss)?;
                #tasks
                let handler = ::core::pin::pin!(#handler);
                Slot::new(Timed(handler, watch).await? #error?)
            };
            let thread = &mut *caller.thread;
        };
        Some(Work {
            code,
            stop: quote!(thread.result(result)),
        })
    }

    fn map(&self, scope: ScopeId, Method { id, call, .. }: &Method) -> Option<Work> {
        let Kind::Map(map) = &self.unit.machine[*id].kind else {
            return None;
        };
        let (module, inner) = (&self.modules[map.body.0], self.parts(scope).inner_outer());
        let code = quote! {
            let count = #call.ok_or(Stop::Miss)?;
            let mut result = thread.map::<super::#module::Frame, _, _, _>(count, #inner, handlers, &(&*self, outer)).await?;
        };
        let stop = quote!(Stop::result(result.outputs::<super::#module::Frame, _>(#inner)));
        Some(Work { code, stop })
    }

    fn parallel(&self, scope: ScopeId, id: StateId) -> Option<Work> {
        let Kind::Parallel(branches) = &self.unit.machine[id].kind else {
            return None;
        };
        let (of, inner) = (self.reply_type(id), self.parts(scope).inner_outer());
        let indexes: Vec<_> = (0..branches.len()).map(Literal::usize_unsuffixed).collect();
        let frames = branches.iter().map(|_| quote!(Ended::default()));
        let code = quote! {
            let mut result: #of = (#(#frames,)*);
            thread
                .parallel([#(thread.branch(#indexes, &mut result.#indexes, #inner, handlers)),*])
                .await?;
        };
        let stop = quote!(Stop::result(rt::array([#(result.#indexes.output(#inner)),*])));
        Some(Work { code, stop })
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
