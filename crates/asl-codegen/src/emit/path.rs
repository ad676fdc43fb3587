//! Paths become field accesses.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::condition::ordering_test;
use super::expr::Scope;
use super::table::optional;
use crate::ir::{Expr, ExprKind, Filter, Path, Root, Step};

impl Scope<'_, '_> {
    /// Code of type `&Value` that fails if the path matches nothing.
    pub fn required(&mut self, path: &Path) -> TokenStream {
        if path.root == Root::Input && path.steps.is_empty() && self.site != "Choice" {
            let input = &self.input;
            return quote!((#input));
        }
        let (found, site, text) = (
            self.lookup(path),
            format_ident!("{}", self.site),
            &path.text,
        );
        quote!(cx.found(#found, rt::Site::#site, #text)?)
    }

    /// Code of type `Option<&Value>`, which may borrow from a temporary.
    pub fn lookup(&mut self, path: &Path) -> TokenStream {
        let input = &self.input;
        let (root, covered) = match &path.root {
            Root::Input if path.steps.is_empty() && self.site == "Choice" => {
                (quote!(cx.whole_input(#input)), 0)
            }
            Root::Input => (quote!(Some(#input)), 0),
            Root::Current => (quote!(Some(item)), 0),
            Root::Variable(name) => (
                self.workflow_variable(name)
                    .unwrap_or_else(|| quote!(None::<&Value>)),
                0,
            ),
            Root::Context => {
                let leading = path.steps.iter().map_while(|step| {
                    if let Step::Member(name) = step {
                        Some(name.as_str())
                    } else {
                        None
                    }
                });
                self.context(&leading.collect::<Vec<_>>())
            }
        };
        let steps = &path.steps[covered..];
        let calls: Vec<_> = (0..steps.len())
            .map(|index| self.step(&steps[index], steps[..index].last()))
            .collect();
        if path.is_definite() {
            let borrows = steps
                .iter()
                .map(|step| matches!(step, Step::Members(_)).then(|| quote!(.as_ref())));
            let mut calls: Vec<_> = calls
                .iter()
                .zip(borrows)
                .map(|(call, borrow)| quote!(.#call #borrow))
                .collect();
            if let (Some(&Step::Index(position @ 0..)), "Template") = (steps.last(), self.site) {
                calls.pop();
                let position = index(position);
                return quote!(cx.template_item(#root #(#calls)*, #position));
            }
            return quote!(#root #(#calls)*);
        }
        // Below a missing member a slice is empty, but on a root that is no array it fails.
        let guard = matches!(path.steps[0], Step::Slice(..))
            .then(|| quote!(.filter(|root| root.as_array().is_some())));
        quote!(#root #guard .map(|root| rt::Matches::of(root) #(.#calls)* .into_array(cx)).as_ref())
    }

    /// Code of type `Option<&Value>` for a leading part of `members` in the context object, and how
    /// many of them it covers.
    pub fn context(&mut self, members: &[&str]) -> (TokenStream, usize) {
        let (code, covered) = match members {
            ["Map", "Item", "Value", ..] => return (quote!(cx.item_value()), 3),
            ["Map", "Item", "Index", ..] => return (quote!(cx.item_index().as_ref()), 3),
            ["Task", "Token", ..] => return (quote!(cx.task_token().as_ref()), 2),
            ["Execution", "Input", ..] => (quote!(cx.execution_input()), 2),
            [name, ..] => (quote!(cx.section(#name).as_ref()), 1),
            [] => (quote!(Some(&cx.context())), 0),
        };
        self.unit.reads_context = true;
        self.unit.reads_execution_input |=
            matches!(members, [] | ["Execution"] | ["Execution", "Input", ..]);
        (code, covered)
    }

    fn step(&mut self, step: &Step, previous: Option<&Step>) -> TokenStream {
        match step {
            Step::Member(name) => quote!(member(#name)),
            Step::Members(names) => quote!(members(&[#(#names),*])),
            Step::Index(position) => {
                let position = index(*position);
                quote!(item(#position))
            }
            Step::Indexes(positions) => {
                let positions = positions.iter().copied().map(index);
                quote!(items(&[#(#positions),*]))
            }
            Step::FromEnd(count) => quote!(item_from_end(#count)),
            Step::Slice(start, end) => {
                let [start, end] =
                    [start, end].map(|bound| optional(bound.map(Literal::i64_unsuffixed)));
                quote!(slice(#start, #end))
            }
            Step::Wildcard => quote!(wildcard()),
            Step::Descend => quote!(descend()),
            Step::Filter(filter) => {
                let test = self.at("Other").filter(filter);
                if matches!(previous, Some(Step::Descend)) {
                    quote!(filter_descendants(&|item| #test))
                } else {
                    quote!(filter(&|item| #test))
                }
            }
        }
    }

    fn filter(&mut self, filter: &Filter) -> TokenStream {
        match filter {
            Filter::And(left, right) | Filter::Or(left, right) => {
                let operator = if matches!(filter, Filter::And(..)) {
                    quote!(&&)
                } else {
                    quote!(||)
                };
                let (left, right) = (self.filter(left), self.filter(right));
                quote!((#left #operator #right))
            }
            Filter::Not(inner) => {
                let inner = self.filter(inner);
                quote!(!#inner)
            }
            Filter::Exists(path) => {
                let found = self.lookup(path);
                if path.is_definite() {
                    quote!(#found.is_some_and(|value| !value.is_null()))
                } else {
                    quote!(#found.and_then(Value::as_array).is_some_and(|all| !all.is_empty()))
                }
            }
            Filter::Compare(left, order, right) => {
                let (comparison, test) = (self.comparison(left, right), ordering_test(*order));
                quote!(#comparison.flatten().is_some_and(#test))
            }
            Filter::NotEqual(left, right) => {
                let comparison = self.comparison(left, right);
                quote!(#comparison.is_some_and(|order| order != Some(rt::Ordering::Equal)))
            }
            Filter::Regex(path, pattern) => {
                self.unit.features.insert("regex");
                let found = self.lookup(path);
                quote!(({ static PATTERN: rt::Regex = rt::Regex::new(#pattern); &PATTERN }).matches(#found))
            }
        }
    }

    fn comparison(&mut self, left: &Expr, right: &Expr) -> TokenStream {
        let [left, right] = [left, right].map(|side| match &side.kind {
            ExprKind::Path(path) => self.lookup(path),
            _ => optional(Some(self.borrowed(side, ""))),
        });
        quote!(rt::compare_loosely(#left, #right))
    }
}

/// A `ResultPath`'s steps, which the checker has found to be definite.
pub fn reference(path: &Path) -> TokenStream {
    let steps = path.steps.iter().map(|step| match step {
        Step::Member(name) => quote!(rt::PathStep::Member(#name)),
        Step::FromEnd(count) => quote!(rt::PathStep::ItemFromEnd(#count)),
        step => {
            let position = index(if let Step::Index(position) = step {
                *position
            } else {
                -1
            });
            quote!(rt::PathStep::Item(#position))
        }
    });
    quote!(&[#(#steps),*])
}

/// An index that is negative, or past what any array holds, never matches.
fn index(position: i64) -> TokenStream {
    u32::try_from(position)
        .map(Literal::u32_unsuffixed)
        .map_or_else(|_| quote!(usize::MAX), |position| quote!(#position))
}
