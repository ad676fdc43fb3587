//! Calls, and the functions that an expression makes.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::Emitter;
use super::code::{self, Code};
use super::scope::Context;
use crate::jsonata::ast::{Kind, Node};
use crate::jsonata::built_ins;
use crate::jsonata::signature::{Count, Parameter};

/// What a step or a predicate weighs, for the library's frames around its closure.
const CLOSURE_WEIGHT: usize = 8;

impl Emitter<'_> {
    /// `first` is the left side of a `~>`.
    pub(super) fn call(
        &mut self,
        callee: &Node,
        first: Option<&Node>,
        arguments: &[Node],
        is_tail: bool,
    ) -> Code {
        if is_partial(arguments) {
            let function = self.callee(callee, "T1007").owned();
            let arguments = arguments.iter().map(|argument| {
                if matches!(argument.kind, Kind::Placeholder) {
                    return quote!(None);
                }
                let argument = self.value(argument).owned();
                quote!(Some(#argument))
            });
            return Code::Fallible(quote!(run.partial(#function, &[#(#arguments),*])));
        }
        let built_in = self.built_in(callee);
        let arguments: Vec<_> = first.into_iter().chain(arguments).collect();
        if let (Some(_), Kind::Variable(name)) = (&built_in, &callee.kind)
            && let Some(code) = self.direct_call(name, &arguments)
        {
            return code;
        }
        let function = self.callee(callee, "T1005");
        let arguments: Vec<_> = arguments
            .iter()
            .map(|argument| self.value(argument).owned())
            .collect();
        let context = self.context();
        let rest = quote!(#context, &[#(#arguments),*]);
        match built_in {
            Some(function) => Code::Fallible(quote!(run.invoke(&#function, #rest))),
            None if is_tail => function.then(&quote!(tail_call(#rest))),
            None => {
                let function = function.borrowed();
                Code::Fallible(quote!(run.call(#function, #rest)))
            }
        }
    }

    /// `value ~> function`
    pub(super) fn apply(&mut self, value: &Node, function: &Node) -> Code {
        // JSONata ignores a predicate on such a call; here it filters the result.
        let (call, predicates) = match &function.kind {
            Kind::Filter(base, predicates) => (&**base, predicates.as_slice()),
            _ => (function, [].as_slice()),
        };
        match &call.kind {
            Kind::Call(callee, arguments) if !is_partial(arguments) => {
                let result = self.call(callee, Some(value), arguments, false);
                self.filters(result, predicates.iter())
            }
            _ => {
                let (value, function) = (self.value(value).owned(), self.value(function).owned());
                Code::Fallible(quote!(run.pipe(#value, #function)))
            }
        }
    }

    /// The value of a node that ends a function. As in JSONata, a call's sequence is left as it is.
    pub(super) fn tail(&mut self, node: &Node) -> Code {
        match &node.kind {
            Kind::Call(callee, arguments) => self.call(callee, None, arguments, true),
            Kind::Condition { .. } | Kind::Block(_) => self.branch(node, Self::tail),
            _ => self.value(node),
        }
    }

    pub(super) fn may_give_sequence(&mut self, node: &Node) -> bool {
        let Kind::Call(callee, _) = &node.kind else {
            return true;
        };
        self.built_in(callee).is_none()
            || matches!(&callee.kind, Kind::Variable(name) if built_ins::may_give_sequence(name))
    }

    pub(super) fn lambda(
        &mut self,
        parameters: &[String],
        signature: Option<&[Parameter]>,
        body: &Node,
    ) -> Code {
        let signature = signature.map_or(quote!(None), |signature| {
            let parameters = signature.iter().map(parameter);
            quote!(Some(const { &[#(#parameters),*] }))
        });
        self.closure(body, parameters.len(), &signature, |emitter| {
            let mut statements = TokenStream::new();
            for (position, name) in parameters.iter().enumerate() {
                let position = Literal::usize_unsuffixed(position);
                statements.extend(emitter.define(name, &quote!(&arguments.get(#position))));
            }
            (statements, emitter.body(body, true))
        })
    }

    /// `parts` are its pattern, its update and what it deletes.
    pub(super) fn transform(&mut self, node: &Node, parts: [Option<&Node>; 3]) -> Code {
        self.closure(node, 1, &quote!(Some(j::Parameter::TRANSFORM)), |emitter| {
            let parts = parts.map(|part| {
                emitter.step_closure(|emitter| {
                    part.map_or_else(Code::undefined, |part| emitter.value(part))
                })
            });
            (
                quote!(),
                quote!(run.transform(&arguments.get(0), #(#parts),*)),
            )
        })
    }

    /// A function, where `translate` gives the statements and the result for `body`.
    fn closure(
        &mut self,
        body: &Node,
        arity: usize,
        signature: &TokenStream,
        translate: impl FnOnce(&mut Self) -> (TokenStream, TokenStream),
    ) -> Code {
        let outer = self.locals.len();
        let mut captures = self.capture(body);
        let ((mut statements, result), reads_context) = if self.context == Context::Document {
            (translate(self), false)
        } else {
            self.with_context(translate)
        };
        self.locals.truncate(outer);
        if reads_context {
            let context = self.context();
            captures.extend(quote!(let context = run.slot(#context.clone())?;));
            statements.extend(quote!(let it = &run.load(context);));
        }
        let [arity, weight] = [arity, arity + weight(body)].map(Literal::usize_unsuffixed);
        let body = code::block(&statements, result);
        let lambda = quote!(run.lambda(#arity, #weight, #signature, ::std::boxed::Box::new(move |run, arguments| #body)));
        if captures.is_empty() {
            Code::Fallible(lambda)
        } else {
            Code::Compound(quote!({ #captures #lambda? }))
        }
    }

    /// A bare name that finds nothing, where a variable has that name, fails with `code`.
    fn callee(&mut self, callee: &Node, code: &str) -> Code {
        let function = self.value(callee);
        let name = if let Kind::Path(path) = &callee.kind {
            path.steps[0].plain_name()
        } else {
            None
        };
        match name.filter(|name| self.local(name).is_some() || built_ins::path(name).is_some()) {
            Some(name) => Code::Fallible(function.then(&quote!(or_suggest(#code, #name))).owned()),
            None => function,
        }
    }
}

fn is_partial(arguments: &[Node]) -> bool {
    arguments
        .iter()
        .any(|argument| matches!(argument.kind, Kind::Placeholder))
}

/// A measure of the stack and the work that evaluating `node` takes.
fn weight(node: &Node) -> usize {
    let closures = match &node.kind {
        Kind::Path(path) => {
            let steps = path.steps.iter().filter(|step| step.plain_name().is_none());
            steps.map(|step| 1 + step.stages.len()).sum::<usize>()
                + 2 * usize::from(path.group.is_some())
        }
        Kind::Filter(..) | Kind::Call(..) | Kind::Apply(..) => 1,
        Kind::Group(..) | Kind::Object(_) | Kind::Transform { .. } => 2,
        Kind::Sort(_) => 4,
        _ => 0,
    };
    1 + closures * CLOSURE_WEIGHT + node.children().into_iter().map(weight).sum::<usize>()
}

fn parameter(parameter: &Parameter) -> TokenStream {
    let types = match parameter.item_type.map(String::from) {
        Some(letter) => quote!(array_of(#letter)),
        None if parameter.is_array => quote!(ARRAY),
        None => {
            let letters = &parameter.types;
            quote!(of(#letters))
        }
    };
    let count = match parameter.count {
        Count::One => quote!(),
        Count::Optional => quote!(.optional()),
        Count::OrContext => quote!(.or_context()),
        Count::Many => quote!(.many()),
    };
    quote!(j::Parameter::#types #count)
}
