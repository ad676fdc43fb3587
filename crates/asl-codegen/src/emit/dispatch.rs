//! The async `match` through which the driver reaches typed handlers.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::methods::{Method, Methods};
use super::table::Table;
use super::types::{self, Passing};
use crate::interface::Interface;

/// rustc's cost for an async function grows faster than its number of awaits.
pub const ARMS_PER_FUNCTION: usize = 32;

pub fn impls(interface: &Interface, methods: &Methods<'_>, table: &Table) -> TokenStream {
    // A machine that declares no `Data` can be the child of one that does.
    let (generics, data, own_context) = match interface.data {
        Some(_) => (quote!(H), quote!(Data), None),
        None => (
            quote!(H, D: Send + Sync + 'static),
            quote!(D),
            Some(quote!(let cx = rt::without_data(cx);)),
        ),
    };
    let children: Vec<_> = (0..methods.children.len())
        .map(types::child_aliases)
        .collect();
    let own = if methods.methods.is_empty() && !children.is_empty() {
        quote!(Send + Sync)
    } else {
        quote!(Tasks)
    };
    let lasting = (methods.starts_workflows() || table.sends_events).then(|| quote!(+ 'static));
    let bounds = |data: &TokenStream| {
        let dispatchers = children.iter().map(|[_, dispatcher, _]| dispatcher);
        quote!(H: #own #lasting, #(declared::#dispatchers: rt::Dispatch<H, #data>,)*)
    };
    let (dispatch_bounds, machine_bounds) = (bounds(&data), bounds(&quote!(Data)));
    let detach = lasting
        .is_some()
        .then(|| quote!(const SPAWNABLE: Option<rt::Spawnable<Self, H, #data>> = Some(rt::Spawnable::NEW);));
    let to_children = children.iter().map(|[_, dispatcher, definition]| {
        quote! {
            if rt::belongs_to(cx, declared::#definition) {
                return <declared::#dispatcher as rt::Dispatch<H, #data>>::call(tasks, input, cx).await;
            }
        }
    });
    let (body, functions) = route(&methods.methods);
    let machines = children.iter().map(|[machine, ..]| machine);
    // `for<'a>` keeps a bound that does not hold from being an error here.
    let no_settings = (!table.has_settings && methods.provided.is_empty()).then(|| quote!(impl rt::NoSettings for Machine where #(for<'a> declared::#machines: rt::NoSettings,)* {}));
    let typed =
        (table.has_typed_code).then(|| quote!(rt::typed::launch_with!(typed::top::Frame, H);));
    quote! {
        #no_settings

        impl<H> ::asl_runtime::HandledBy<H> for Machine where #machine_bounds {
            type Dispatch = Dispatcher;

            #typed
        }

        #[doc(hidden)]
        #[derive(Debug)]
        pub struct Dispatcher;

        #[allow(unused_variables, clippy::match_single_binding, clippy::single_match_else, clippy::too_many_lines, reason = "there may be many methods, or none")]
        impl<#generics> rt::Dispatch<H, #data> for Dispatcher where #dispatch_bounds {
            #detach

            async fn call<'a>(tasks: &'a H, input: Value, cx: TaskContext<'a, #data>) -> Result<Value, TaskError> {
                #(#to_children)*
                #own_context
                #body
            }
        }

        #functions
    }
}

/// A `match` on the method, and the functions that it calls if it would be too long.
fn route(methods: &[Method<'_>]) -> (TokenStream, TokenStream) {
    let matching =
        |arms: TokenStream| quote!(match rt::method(cx) { #arms _ => Err(rt::no_method()), });
    let arms: Vec<_> = methods.iter().enumerate().map(arm).collect();
    if arms.len() <= ARMS_PER_FUNCTION {
        return (matching(arms.into_iter().collect()), TokenStream::new());
    }
    let (mut outer, mut functions) = (TokenStream::new(), TokenStream::new());
    for (chunk, arms) in arms.chunks(ARMS_PER_FUNCTION).enumerate() {
        let first = chunk * ARMS_PER_FUNCTION;
        let (name, body) = (
            format_ident!("call_from_{first}"),
            matching(arms.iter().cloned().collect()),
        );
        let (first, end) = (
            Literal::usize_unsuffixed(first),
            Literal::usize_unsuffixed(first + ARMS_PER_FUNCTION),
        );
        outer.extend(quote!(#first..#end => #name(tasks, input, cx).await,));
        functions.extend(quote! {
            #[allow(clippy::too_many_lines, reason = "it has many methods")]
            async fn #name(tasks: &impl Tasks, input: Value, cx: TaskContext<'_, Data>) -> Result<Value, TaskError> {
                #body
            }
        });
    }
    (matching(outer), functions)
}

fn arm((index, method): (usize, &Method<'_>)) -> TokenStream {
    let (index, name) = (Literal::usize_unsuffixed(index), &method.name);
    let into_task_error = types::into_task_error(method);
    // The types are named, so that one that lacks a serde trait causes no second error here.
    let [input, output] = types::of_method(method);
    let argument = match Passing::of(method) {
        Passing::Owned => quote!(rt::argument::<#input, _>(input, cx)?),
        Passing::Borrowing => quote!(rt::borrowing_argument::<#input<'_>, _>(&input, cx)?),
        Passing::Reference => quote!(&rt::argument::<#input, _>(input, cx)?),
    };
    // By its path, so that a method named like one of the reference's own, such as `clone`, is found.
    let call = quote!(Tasks::#name(tasks, #argument, cx).await #into_task_error);
    if method.sends_token {
        quote!(#index => #call.map(|()| rt::deferred(cx)),)
    } else {
        quote!(#index => #call.and_then(|output| rt::result::<#output, _>(output, cx)),)
    }
}
