//! The module of one scope: its frame, and the traits through which the runtime drives that.

use std::collections::HashMap;

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::fork::Gather;
use super::methods::Method;
use super::routes::{Stop, pattern, select};
use super::view::View;
use super::{Function, Typed};
use crate::emit::docs::{doc, plain};
use crate::emit::lints::allow;
use crate::emit::tokens::parameter;
use crate::emit::types::Passing;
use crate::ir::{Kind, ScopeId, StateId};

/// A thread finds its state among so many by comparing it with each.
const STATES_PER_ARM: usize = 16;

impl Typed<'_, '_> {
    pub fn frame_module(&self, scope: ScopeId) -> TokenStream {
        let machine = self.unit.machine;
        let methods = self.methods(scope);
        let definitions: TokenStream = methods.iter().map(|it| it.definition.clone()).collect();
        let outer = self
            .outer_scopes(scope)
            .into_iter()
            .map(|it| &self.modules[it.0]);
        let frame = self.frame_struct(scope);
        let is_costly = methods
            .iter()
            .any(|it| it.is_costly && !matches!(machine[it.id].kind, Kind::Fail { .. }));
        let scope_impl = self.scope_impl(scope, &methods, is_costly);
        let role = match machine[scope]
            .owner
            .map(|owner| (owner, &machine[owner].kind))
        {
            None => self.top_impl(),
            Some((owner, Kind::Map(_))) => self.iteration_impl(scope, owner),
            Some(_) => TokenStream::new(),
        };
        let perform = self.perform_impl(scope, &methods);
        let code = quote! {
            #frame

            /// The frames around this one, outermost first.
            type Outer<'a> = (#(&'a super::#outer::Frame,)*);

            impl Frame {
                #definitions
            }

            #role
            #perform
            #scope_impl
        };
        let docs = match machine[scope].owner {
            None => doc("The top-level states.", None),
            Some(owner) => doc(
                &format!("States inside \"{}\".", plain(&machine[owner].name)),
                None,
            ),
        };
        let name = &self.modules[scope.0];
        quote! {
            #docs
            pub mod #name {
                #[allow(unused_imports, clippy::wildcard_imports, reason = "what is needed depends on the definition")]
                use ::asl_runtime::{Value, __private::{self as rt, Lookup, typed::*}};

                #[allow(unused_imports, reason = "what is needed depends on the definition")]
                use super::super::{Data, Machine, State, Tasks, states::{self, variables}, typed::types};

                #code
            }
        }
    }

    fn frame_struct(&self, scope: ScopeId) -> TokenStream {
        let machine = self.unit.machine;
        let is_iteration =
            (machine[scope].owner).is_some_and(|it| matches!(machine[it].kind, Kind::Map(_)));
        let index = is_iteration.then(|| quote!(pub index: usize,));
        let fields = self.fields[scope.0].iter().map(|&slot| {
            let slot = &self.slots[slot];
            let (name, of) = (&slot.name, self.type_name(&slot.holds));
            if slot.holds.is_scalar() {
                quote!(pub #name: #of,)
            } else {
                quote!(pub #name: Slot<#of>,)
            }
        });
        quote! {
            /// The values that the data and the variables are made of.
            #[derive(Default)]
            #[allow(non_snake_case, clippy::struct_excessive_bools, clippy::struct_field_names, reason = "the fields follow the definition")]
            pub(in super::super) struct Frame {
                /// Which way the current state was reached, where that decides what its data holds.
                pub route: u16,
                #index
                #(#fields)*
            }
        }
    }

    fn scope_impl(&self, scope: ScopeId, methods: &[Method], is_costly: bool) -> TokenStream {
        let machine = self.unit.machine;
        let (mut wakes, mut catches) = (Vec::new(), Vec::new());
        for Method {
            id, function, call, ..
        } in methods
        {
            let state = self.state_id(*id);
            match function {
                Function::Wake => wakes.push(quote!(#state => #call,)),
                Function::Catch(index) => {
                    let index = Literal::usize_unsuffixed(*index);
                    catches.push(quote!((#state, #index) => #call,));
                }
                _ => {}
            }
        }

        let method = |name: &str, more: TokenStream, output: TokenStream, body: TokenStream| {
            let (name, outer, thread) = (
                format_ident!("{name}"),
                parameter("outer", &body),
                parameter("thread", &body),
            );
            let allow = allow(&body);
            quote!(#[inline] #allow fn #name(&mut self, #outer: Outer<'o>, #thread: &mut Thread<'_>, #more) -> #output { #body })
        };
        let by = |name, more, scrutinee: TokenStream, arms: &[TokenStream], rest| {
            let body = quote!(match #scrutinee { #(#arms)* #rest });
            (!arms.is_empty()).then(|| method(name, more, quote!(Option<Step>), body))
        };
        let rest = || quote!(_ => None,);
        let enter = method(
            "enter",
            quote!(at: &mut Cursor),
            quote!(ControlFlow<Option<Step>>),
            self.entries(scope, methods),
        );
        let wake = by("wake", quote!(), quote!(thread.state), &wakes, rest());
        let more = quote!(catcher: usize, result: &mut Slot<Value>);
        let catch = by(
            "catch",
            more,
            quote!((thread.state, catcher)),
            &catches,
            rest(),
        );
        let begin = if let Some(owner) = machine[scope].owner {
            self.body(owner, Function::Begin(scope), scope)
        } else {
            quote!(self.input.admit(&mut thread.room))
        };
        let begin = method("begin", quote!(), quote!(Option<()>), begin);
        let (start, snapshot) = (self.state_id(machine[scope].start), self.snapshot(scope));
        let reads_context = self.unit.reads_context;
        quote! {
            impl<'o> rt::typed::Scope<Outer<'o>> for Frame {
                const START: u32 = #start;
                const IS_COSTLY: bool = #is_costly;
                const READS_CONTEXT: bool = #reads_context;

                #begin
                #enter
                #wake
                #catch
                #snapshot
            }
        }
    }

    /// The body of `enter`. Unlike the arms of a `match`, one `if` can lead straight into the next.
    fn entries(&self, scope: ScopeId, methods: &[Method]) -> TokenStream {
        let entries = methods.iter().filter(|it| it.function == Function::Enter);
        let entries: HashMap<_, _> = entries.map(|it| (it.id, it)).collect();
        let mut states = self.unit.machine[scope].states.clone();
        states.sort();
        let chunks = states.chunks(STATES_PER_ARM).map(|chunk| {
            let code = chunk.iter().map(|id| {
                let follow = match entries.get(id) {
                    Some(Method {
                        call,
                        is_costly: true,
                        ..
                    }) => quote!(follow_costly(thread, |thread| #call)),
                    Some(Method { call, .. }) => quote!(follow(#call)),
                    None => quote!(follow(None)),
                };
                let state = self.state_id(*id);
                quote!(if at.enters(#state, thread) { at.#follow?; })
            });
            (
                self.state_id(chunk[chunk.len() - 1]),
                code.collect::<TokenStream>(),
            )
        });
        let mut chunks: Vec<_> = chunks.collect();
        let mut body = chunks.pop().map(|(_, code)| code).unwrap_or_default();
        if !chunks.is_empty() {
            let arms = chunks
                .iter()
                .map(|(last, code)| quote!(..=#last => { #code }));
            body = quote!(match at.state { #(#arms)* _ => { #body } });
        }
        quote!(#body ControlFlow::Continue(()))
    }

    /// Code that is `write` of the output, by whichever route the scope has ended.
    fn by_ending(&self, scope: ScopeId, write: impl Fn(&View<'_>) -> TokenStream) -> TokenStream {
        let endings = self.routes.to(Stop::End(scope)).iter().enumerate();
        let arms = endings.map(|(route, it)| (pattern(route), write(&it.data)));
        select(&quote!(self.route), arms)
    }

    fn top_impl(&self) -> TokenStream {
        let (input, output) = (
            self.type_name(&self.types.input),
            self.type_name(&self.types.output),
        );
        let parts = self.parts(ScopeId::TOP);
        let build = self.by_ending(ScopeId::TOP, |view| {
            parts.build(view, (&output, Passing::Owned), &|_| true)
        });
        let [literal_bytes, multiplicity] =
            [self.literal_bytes, self.multiplicity].map(Literal::usize_unsuffixed);
        let (state, reads_input) = (self.current_state(), self.unit.reads_execution_input);
        let index = parameter("index", &state);
        let [in_output, in_state] = [&build, &state].map(allow);
        quote! {
            impl rt::typed::Top for Frame {
                type Machine = Machine;

                const LITERAL_BYTES: usize = #literal_bytes;
                const MULTIPLICITY: usize = #multiplicity;
                const READS_EXECUTION_INPUT: bool = #reads_input;

                #[inline]
                fn input(&mut self) -> &mut Slot<#input> {
                    &mut self.input
                }

                #[inline]
                #in_output
                fn output(&mut self) -> Option<#output> {
                    #build
                }

                #in_state
                fn state(&self, #index: u32) -> Option<State<'_>> {
                    #state
                }
            }
        }
    }

    fn iteration_impl(&self, scope: ScopeId, owner: StateId) -> TokenStream {
        let parts = self.parts(scope);
        let (of, output, json) = match self.gather(scope) {
            Gather::Slot(holds) => {
                let take = self.by_ending(scope, |view| {
                    let slot = view.as_whole().map(|it| parts.slot(it));
                    quote!(#slot.take())
                });
                (
                    self.type_name(holds),
                    take,
                    quote!(Part::Opaque(output).value()),
                )
            }
            Gather::Frame => (
                quote!(Self),
                quote!(Some(::core::mem::take(self))),
                quote!(rt::typed::Scope::data(output, outer, END)),
            ),
            Gather::Json => (
                quote!(Value),
                quote!(rt::typed::Scope::data(self, outer, END)),
                quote!(Some(output.clone())),
            ),
        };
        let item = self.body(owner, Function::Item, scope);
        let outer = [&output, &json, &item].map(|it| parameter("outer", it));
        let [for_output, for_json, for_item] = &outer;
        let [in_output, in_item] = [&output, &item].map(allow);
        quote! {
            impl<'o> rt::typed::Iteration<Outer<'o>> for Frame {
                type Output = #of;

                #[inline]
                fn set_index(&mut self, index: usize) {
                    self.index = index;
                }

                #[inline]
                #in_output
                fn output(&mut self, #for_output: Outer<'o>) -> Option<#of> {
                    #output
                }

                fn output_as_json(output: &#of, #for_json: Outer<'o>) -> Option<Value> {
                    #json
                }

                #in_item
                fn item_as_json(&self, #for_item: Outer<'o>) -> Option<Value> {
                    #item
                }
            }
        }
    }
}
