//! Any expression that has no direct form: the driver's own code evaluates it, in place, on the JSON
//! of just what it can read.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::body::Body;
use super::view::View;
use crate::emit::expr::Scope;
use crate::emit::tokens::parameter;
use crate::ir::{Condition, Expr, ExprKind, Filter, Path, Root, Step};
use crate::jsonata::ast::{self, Kind, Node};

/// What an expression can read.
#[derive(Default)]
pub struct Reads<'m> {
    input: Option<Keep<'m>>,
    result: Option<Keep<'m>>,
    item: Option<Keep<'m>>,
    variables: BTreeMap<&'m str, Option<Keep<'m>>>,
}

/// The members that are read of a value, or none if all of it is.
#[derive(Default)]
struct Keep<'m>(BTreeMap<&'m str, Option<Self>>);

impl<'m> Reads<'m> {
    pub fn of(expr: &'m Expr) -> Self {
        let mut reads = Self::default();
        reads.expr(expr);
        reads
    }

    pub fn expr(&mut self, expr: &'m Expr) {
        match &expr.kind {
            ExprKind::Array(items) => items.iter().for_each(|it| self.expr(it)),
            ExprKind::Object(members) => members.iter().for_each(|it| self.expr(&it.1)),
            ExprKind::Call(call) => call.arguments.iter().for_each(|it| self.expr(it)),
            ExprKind::Path(path) => self.path(path),
            ExprKind::Jsonata(jsonata) => self.node(&jsonata.expression.root),
            _ => {}
        }
    }

    /// A Choice rule that is made of no others.
    pub fn test(&mut self, test: &'m Condition) {
        match test {
            Condition::Compare {
                variable, operand, ..
            } => {
                self.path(variable);
                self.expr(operand);
            }
            Condition::Matches { variable, .. } | Condition::Is { variable, .. } => {
                self.path(variable);
            }
            Condition::Expr(expr) => self.expr(expr),
            Condition::And(_) | Condition::Or(_) | Condition::Not(_) => {}
        }
    }

    pub fn path(&mut self, path: &'m Path) {
        let names: Vec<_> = path
            .steps
            .iter()
            .map_while(|step| match step {
                Step::Member(name) => Some(name.as_str()),
                _ => None,
            })
            .collect();
        match &path.root {
            Root::Input => keep(&mut self.input, &names),
            Root::Variable(name) => keep(self.variables.entry(name).or_default(), &names),
            Root::Context => self.context(&names),
            Root::Current => {}
        }
        for step in &path.steps {
            if let Step::Filter(filter) = step {
                self.filter(filter);
            }
        }
    }

    fn filter(&mut self, filter: &'m Filter) {
        match filter {
            Filter::And(left, right) | Filter::Or(left, right) => {
                self.filter(left);
                self.filter(right);
            }
            Filter::Not(inner) => self.filter(inner),
            Filter::Exists(path) | Filter::Regex(path, _) => self.path(path),
            Filter::Compare(left, _, right) | Filter::NotEqual(left, right) => {
                self.expr(left);
                self.expr(right);
            }
        }
    }

    fn context(&mut self, names: &[&'m str]) {
        match names {
            ["Map", "Item", "Value", rest @ ..] => keep(&mut self.item, rest),
            [] | ["Map"] | ["Map", "Item"] => keep(&mut self.item, &[]),
            _ => {}
        }
    }

    fn node(&mut self, node: &'m Node) {
        let mut children = node.children();
        let (first, names) = match &node.kind {
            Kind::Path(path) if path.steps[0].stages.is_empty() && !path.steps[0].binds() => {
                (&path.steps[0].node, leading_names(&path.steps[1..]))
            }
            _ => (node, Vec::new()),
        };
        if let Kind::Variable(name) = &first.kind {
            children.retain(|child| !std::ptr::eq(*child, first));
            match (name.as_str(), &names[..]) {
                ("states", ["input", rest @ ..]) => keep(&mut self.input, rest),
                ("states", ["result" | "errorOutput", rest @ ..]) => keep(&mut self.result, rest),
                ("states", ["context", rest @ ..]) => self.context(rest),
                ("states", _) => {
                    for whole in [&mut self.input, &mut self.result, &mut self.item] {
                        keep(whole, &[]);
                    }
                }
                _ => keep(self.variables.entry(name).or_default(), &names),
            }
        }
        for child in children {
            self.node(child);
        }
    }
}

/// The names that a JSONata path follows before it does anything else with what they lead to.
fn leading_names(steps: &[ast::Step]) -> Vec<&str> {
    let mut names = Vec::new();
    for step in steps {
        match &step.node.kind {
            Kind::Name(name) if !step.binds() => names.push(name.as_str()),
            _ => break,
        }
        if !step.stages.is_empty() {
            break;
        }
    }
    names
}

fn keep<'m>(kept: &mut Option<Keep<'m>>, names: &[&'m str]) {
    let is_whole = kept.as_ref().is_some_and(|it| it.0.is_empty());
    match names {
        [name, rest @ ..] if !is_whole => {
            keep(
                kept.get_or_insert_default().0.entry(name).or_default(),
                rest,
            );
        }
        _ => *kept = Some(Keep::default()),
    }
}

impl Keep<'_> {
    fn code(&self) -> TokenStream {
        if self.0.is_empty() {
            return quote!(Keep::ALL);
        }
        let (names, inner) = (self.0.keys(), self.0.values().flatten().map(Self::code));
        quote!(Keep(&[#((#names, #inner)),*]))
    }
}

impl<'u> Body<'_, '_, 'u> {
    /// Code for the value of the code that `write` gives.
    pub fn evaluate(
        &mut self,
        reads: &Reads<'u>,
        input: &View<'u>,
        write: impl FnOnce(&mut Scope<'_, 'u>) -> TokenStream,
    ) -> TokenStream {
        let operands = self.operands(reads, input);
        let code = write(&mut Scope {
            state: self.state(),
            unit: self.typed.unit,
            input: quote!(input),
            result: self.given,
            site: "Template",
        });
        let [cx, input, result] = ["cx", "input", "result"].map(|it| parameter(it, &code));
        quote!(thread.evaluate(#operands, |#cx, #input, #result| Ok(#code))?)
    }

    /// Code of type `Operands`.
    pub fn operands(&mut self, reads: &Reads<'u>, input: &View<'u>) -> TokenStream {
        let result = self.given.map(|_| self.result.clone());
        let roots = [
            (quote!(input), Some(input.clone()), &reads.input),
            (quote!(result), result, &reads.result),
            (quote!(item), self.item.clone(), &reads.item),
        ];
        let mut code = quote!(Operands::default());
        for (method, view, keep) in roots {
            if let (Some(view), Some(keep)) = (view, keep) {
                let json = self.pruned(&view, keep);
                code.extend(quote!(.#method(#json?)));
            }
        }
        for (name, keep) in &reads.variables {
            if let (Some(view), Some(keep)) = (self.document.variables.get(name).cloned(), keep) {
                let (slot, json) = (self.typed.unit.slot(name), self.pruned(&view, keep));
                code.extend(quote!(.variable(#slot, #json)));
            }
        }
        code
    }

    /// Code of type `Option<Value>`.
    fn pruned(&mut self, view: &View<'u>, keep: &Keep<'u>) -> TokenStream {
        let part = self.part(view);
        if keep.0.is_empty() {
            return quote!(#part.value());
        }
        let keep = keep.code();
        quote!(#part.pruned(&#keep))
    }
}
