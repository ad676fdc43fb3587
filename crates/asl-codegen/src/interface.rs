//! The Rust side of a workflow: what the user declared about its module.

use proc_macro2::Span;
use syn::{Attribute, Ident, LitStr, Path, Type, Visibility};

use crate::ir::Machine;

pub struct Interface {
    /// Passed through to the module.
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    /// Its name in ARNs and stores, where that is not the module's. `asl serve` uses a file's stem.
    pub workflow_name: Option<String>,
    pub input: Option<Type>,
    pub output: Option<Type>,
    pub data: Option<Type>,
    pub declarations: Vec<Declaration>,
    /// For a definition written as tokens: the offset of each in its text, and its span, in order.
    pub token_spans: Vec<(usize, Span)>,
    /// Whether its data stays in the declared types.
    pub typed: bool,
    /// Whether the Tasks that have no declaration go to the builder's untyped handler.
    pub fallback: bool,
    /// The definitions that its `earlier` lines give, once a front end has read them.
    pub earlier: Vec<Machine>,
}

/// A `fn` or `workflow` line.
pub struct Declaration {
    /// Passed through to the method.
    pub attributes: Vec<Attribute>,
    pub name: Ident,
    /// The Tasks that it serves. With none, those whose target has its name.
    pub selectors: Vec<Selector>,
    pub binding: Binding,
    /// The enum that `#[errors(...)]` names.
    pub errors: Option<Type>,
}

pub enum Selector {
    /// `#[state = "..."]`
    State(LitStr),
    /// `#[resource = "..."]`
    Resource(LitStr),
}

pub enum Binding {
    /// `fn name(Input) -> Output;`
    Method { input: Box<Type>, output: Box<Type> },
    /// `workflow name = path;`, where the path names a generated module or is `self`.
    Workflow(Path),
}
