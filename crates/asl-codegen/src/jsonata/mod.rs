//! JSONata: its parser, and its translation to Rust.

pub(crate) mod ast;
mod built_ins;
mod emit;
mod lexer;
mod parents;
mod parser;
mod regex;
mod signature;
mod steps;
#[cfg(test)]
mod tests;
mod uses;

use std::ops::Range;

use proc_macro2::TokenStream;

/// A parsed expression.
#[derive(Clone, Debug)]
pub struct Expression {
    pub(crate) root: ast::Node,
}

/// A mistake in an expression. The range is in bytes of its text.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    /// JSONata's own code, such as `S0201`.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// Where it is.
    pub range: Range<usize>,
}

/// What an expression takes from its surroundings, for the checker to judge.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// Each `$name` that the expression does not bind itself, built-in functions included.
    pub variables: Vec<FreeVariable>,
    /// Each `$$`, and each `$` or bare name that reads the input document, which ASL lacks.
    pub document: Vec<Range<usize>>,
    pub string_literals: Vec<Range<usize>>,
}

#[derive(Clone, Debug)]
pub struct FreeVariable {
    pub name: String,
    pub range: Range<usize>,
    pub is_called: bool,
    /// The name that directly follows it, as `result` does in `$states.result`.
    pub member: Option<String>,
}

/// How generated code reaches what lies outside an expression.
///
/// That code also has `rt` (`asl_runtime::__private`) and `Value` in scope, and a reference `cx`
/// that coerces to `&dyn rt::Entropy`.
pub trait Bindings {
    /// Code of type `Option<&Value>` for `$name`, or `None` if it is no workflow variable. It may
    /// borrow from a temporary.
    fn variable(&mut self, name: &str) -> Option<TokenStream>;

    /// Code of type `Option<&Value>` for a leading part of `$states` followed by `members`, and
    /// how many of them it covers. It may borrow from a temporary.
    fn states(&mut self, members: &[&str]) -> (TokenStream, usize);

    /// Code of type `Value` for a string literal, if it holds settings.
    fn text(&mut self, literal: &str) -> Option<TokenStream>;
}

/// Parses the text between `{%` and `%}`, or gives its first mistake.
pub fn parse(text: &str) -> Result<Expression, SyntaxError> {
    parser::parse(text).map(|root| Expression { root })
}

/// The names of the built-in functions, without their `$`.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    built_ins::names()
}

impl Expression {
    pub fn uses(&self) -> Uses {
        uses::find(&self.root)
    }

    /// Code of type `Result<Option<Value>, rt::jsonata::Error>`, where `None` is undefined.
    pub fn emit(&self, bindings: &mut dyn Bindings) -> TokenStream {
        emit::expression(&self.root, bindings)
    }

    /// For test suites: code of type `rt::jsonata::Result<rt::jsonata::Item>` that uses a `run` in
    /// scope, which may have an input document.
    pub fn emit_within_run(&self, bindings: &mut dyn Bindings) -> TokenStream {
        emit::within_run(&self.root, bindings)
    }
}

impl SyntaxError {
    fn new(code: &'static str, message: impl Into<String>, range: Range<usize>) -> Self {
        Self {
            code,
            message: message.into(),
            range,
        }
    }
}
