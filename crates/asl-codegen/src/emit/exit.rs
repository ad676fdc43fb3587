//! A state's data operations, carried out on `Value`s.
//!
//! The registers are the locals `data`, which is a `&mut Value`, `input` and `result`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::expr::Scope;
use super::path;
use crate::lower::{Exit, Operand, Operation, Register, Source};

impl Scope<'_, '_> {
    /// Statements that turn `data` into the state's output.
    pub fn exit(&mut self, exit: &Exit<'_>) -> TokenStream {
        self.result = exit.given;
        let operations = exit.operations.iter().map(|it| self.operation(it));
        let code = operations.collect();
        self.result = None;
        code
    }

    /// The `Result` with which a state function takes this exit.
    pub fn next(&self, exit: &Exit<'_>) -> TokenStream {
        exit.next.map(|next| self.unit.id(next)).map_or_else(
            || quote!(Ok(rt::Next::END)),
            |next| quote!(Ok(rt::Next::to(#next))),
        )
    }

    /// Code of type `Value`, where `$` is what this scope reads rather than the operand's register.
    pub fn source(&mut self, operand: &Operand<'_>) -> TokenStream {
        match operand.source {
            Source::Whole => {
                let input = &self.input;
                quote!(Value::clone(#input))
            }
            Source::EmptyObject => quote!(rt::object([])),
            Source::Path(path) => {
                let value = self.at("Other").required(path);
                quote!(#value.clone())
            }
            Source::Template(expr) => self.at("Template").owned(expr, &operand.field),
        }
    }

    /// Code of type `Value`. It takes `input` or `result` where it is all of one.
    pub fn operand(&mut self, operand: &Operand<'_>) -> TokenStream {
        match (operand.source, operand.reads) {
            (Source::Whole, Register::Data) => quote!(data.clone()),
            (Source::Whole, Register::Input) => quote!(input),
            (Source::Whole, Register::Result) => quote!(result),
            (_, register) => self.reading(borrowed(register)).source(operand),
        }
    }

    fn operation(&mut self, operation: &Operation<'_>) -> TokenStream {
        match operation {
            Operation::Set(register, operand) => {
                let value = self.operand(operand);
                match (register, operand.source, operand.reads) {
                    (Register::Data, ..) => quote!(*data = #value;),
                    (Register::Input, ..) => quote!(let input = #value;),
                    // While `input` shares a part of `data`, a write into that part would copy it.
                    (Register::Result, Source::Template(_), Register::Input) => {
                        quote!(let result = #value; drop(input);)
                    }
                    (Register::Result, ..) => quote!(let result = #value;),
                }
            }
            Operation::Place(path) => {
                let (steps, text) = (path::reference(path), &path.text);
                quote!(cx.place(data, #steps, result, #text)?;)
            }
            Operation::Assign(name, operand) => {
                let local = format_ident!("new_{}", self.unit.variables[name].name);
                let value = self.operand(operand);
                quote!(let #local = #value;)
            }
            Operation::Store(name) => {
                let local = format_ident!("new_{}", self.unit.variables[name].name);
                let slot = self.unit.slot(name);
                quote!(cx.assign(#slot, #local)?;)
            }
        }
    }
}

/// Code of type `&Value`.
pub fn borrowed(register: Register) -> TokenStream {
    match register {
        Register::Data => quote!(&*data),
        Register::Input => quote!(&input),
        Register::Result => quote!(&result),
    }
}
