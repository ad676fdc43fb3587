//! Constants that make rustc check the definition against the user's types.

mod errors;
mod forms;
mod lints;
mod location;

use proc_macro2::TokenStream;
use quote::quote;

use self::forms::Forms;
use self::location::Locator;
use super::methods::{Callee, Methods};
use crate::flow::{self, Types};
use crate::interface::Interface;
use crate::ir::Machine;
use crate::options::Options;
use crate::source::Source;

pub fn emit(
    machine: &Machine,
    source: &Source,
    options: &Options,
    interface: &Interface,
    methods: &Methods<'_>,
) -> TokenStream {
    let types = declared_types(interface, methods);
    if !types.input && !types.output && types.methods.is_empty() {
        return TokenStream::new();
    }
    let (obligations, mut questions) = flow::type_checks(machine, &types);
    for question in &mut questions {
        question.span = lints::span_of(question, source);
    }
    let spans = obligations.iter().map(|it| it.span);
    let locator = Locator::new(
        source,
        interface,
        spans.chain(questions.iter().map(|it| it.span)),
    );
    let mut forms = Forms::new(methods);
    let errors = errors::emit(machine, &obligations, &mut forms, &locator);
    let writer = lints::Writer {
        machine,
        options,
        interface,
        forms: &forms,
        locator: &locator,
    };
    let lints = writer.emit(&questions);
    let declared = forms.declared();
    quote! {
        /// Fails to compile, or warns, if the definition does not agree with the types that derive `Shape`.
        #[allow(unused_imports, clippy::wildcard_imports, reason = "what is needed depends on the definition and the types")]
        #[allow(long_running_const_eval, reason = "the checks bound their own work")]
        mod shapes {
            use ::asl_runtime::__private::shape::*;

            #declared
            #errors
            #lints
        }
    }
}

fn declared_types(interface: &Interface, methods: &Methods<'_>) -> Types {
    let typed_tasks = (methods.callees.iter()).filter_map(|(&state, callee)| match *callee {
        Callee::Method(index) if methods.methods[index].types.is_some() => Some((state, index)),
        _ => None,
    });
    let indexes = 0..methods.methods.len();
    Types {
        input: interface.input.is_some(),
        output: interface.output.is_some(),
        methods: typed_tasks.collect(),
        errors: indexes
            .filter(|&it| methods.methods[it].errors.is_some())
            .collect(),
    }
}
