//! Choice rules, as tests of parts.

use proc_macro2::TokenStream;
use quote::quote;

use super::body::Body;
use super::general::Reads;
use super::view::View;
use crate::emit::condition::{logic, ordering_test};
use crate::ir::{Comparable, Condition, Expr, ExprKind, Order, Path, Root, TypeTest};

impl<'u> Body<'_, '_, 'u> {
    /// Code of type `bool`.
    pub fn condition(&mut self, condition: &'u Condition, input: &View<'u>) -> TokenStream {
        logic(condition, &mut |test| {
            self.test(test, input).unwrap_or_else(|| {
                let mut reads = Reads::default();
                reads.test(test);
                self.evaluate(&reads, input, |it| it.at("Choice").condition(test, ""))
            })
        })
    }

    /// The commonest tests. `None` for the others.
    fn test(&mut self, test: &'u Condition, input: &View<'u>) -> Option<TokenStream> {
        match test {
            Condition::Compare {
                variable,
                kind,
                order,
                operand,
            } => {
                let left = self.found(variable, input)?;
                let function = match (kind, order, &operand.kind) {
                    (Comparable::String, Order::Equal, ExprKind::String(wanted)) => {
                        return Some(quote!(#left.as_str() == Some(#wanted)));
                    }
                    (Comparable::Boolean, Order::Equal, ExprKind::Bool(flag)) => {
                        return Some(quote!(#left.as_bool() == Some(#flag)));
                    }
                    (Comparable::String, ..) => quote!(compare_strings),
                    (Comparable::Numeric, ..) => quote!(compare_numbers),
                    (Comparable::Boolean | Comparable::Timestamp, ..) => return None,
                };
                let (right, holds) = (self.compared(operand, input)?, ordering_test(*order));
                Some(quote!(rt::typed::#function(#left, #right).is_some_and(#holds)))
            }
            Condition::Is {
                variable,
                test,
                expected,
            } => {
                let part = self.found(variable, input)?;
                let test = match test {
                    TypeTest::Present => self.is_present(variable, input)?,
                    TypeTest::Null => quote!(#part.is_null()),
                    TypeTest::String => quote!(#part.as_str().is_some()),
                    TypeTest::Numeric => quote!(#part.as_number().is_some()),
                    TypeTest::Boolean => quote!(#part.as_bool().is_some()),
                    TypeTest::Timestamp => return None,
                };
                Some(if *expected { test } else { quote!(!#test) })
            }
            Condition::Expr(expr) => match &expr.kind {
                ExprKind::Bool(flag) => Some(quote!(#flag)),
                ExprKind::Jsonata(jsonata) => {
                    let part = self.scalar(&jsonata.expression.root, input)?;
                    Some(quote!(#part.as_bool()?))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn compared(&mut self, operand: &'u Expr, input: &View<'u>) -> Option<TokenStream> {
        match &operand.kind {
            ExprKind::Path(path) => self.found(path, input),
            _ => Some(self.part(&View::literal(operand)?)),
        }
    }

    /// Code of type `Part`, for a path that has to match.
    fn found(&mut self, path: &'u Path, input: &View<'u>) -> Option<TokenStream> {
        let part = self.part(&self.find(path, input)?);
        Some(if path.root == Root::Input && path.steps.is_empty() {
            quote!(thread.whole_input(#part)?)
        } else {
            quote!(#part.found()?)
        })
    }

    fn is_present(&mut self, path: &'u Path, input: &View<'u>) -> Option<TokenStream> {
        let part = self.part(&self.find(path, input)?);
        let is_container = matches!(input, View::Object { .. } | View::With(_) | View::Array(_));
        if path.root != Root::Input || is_container {
            return Some(quote!(#part.is_present()));
        }
        let whole = self.part(input);
        Some(quote!(thread.whole_input(#whole).and(Some(#part))?.is_present()))
    }
}
