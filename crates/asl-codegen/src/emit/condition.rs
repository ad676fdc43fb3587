//! Choice rules become `if`s.

use proc_macro2::TokenStream;
use quote::quote;

use super::expr::Scope;
use crate::ir::{Comparable, Condition, Expr, ExprKind, Order, Path, Root, TypeTest};

impl Scope<'_, '_> {
    /// Code of type `bool`.
    pub fn condition(&mut self, condition: &Condition, field: &str) -> TokenStream {
        logic(condition, &mut |test| self.test(test, field))
    }

    /// A rule that is made of no others.
    fn test(&mut self, condition: &Condition, field: &str) -> TokenStream {
        match condition {
            Condition::And(_) | Condition::Or(_) | Condition::Not(_) => {
                self.condition(condition, field)
            }
            Condition::Compare {
                variable,
                kind,
                order,
                operand,
            } => self.compare(variable, *kind, *order, operand),
            Condition::Matches { variable, pattern } => {
                let value = self.required(variable);
                if let Some(literals) = literals(pattern) {
                    quote!(rt::choice::matches(#value, &[#(#literals),*]))
                } else {
                    quote!(cx.dangling_backslash(#pattern)?)
                }
            }
            Condition::Is {
                variable,
                test,
                expected,
            } => {
                let value = if *test == TypeTest::Present {
                    self.lookup(variable)
                } else {
                    self.required(variable)
                };
                let test = match test {
                    TypeTest::Present if variable.root == Root::Input => {
                        let (input, text) = (&self.input, &variable.text);
                        quote!(cx.found(cx.whole_input(#input), rt::Site::Choice, #text).and(Ok(#value.is_some()))?)
                    }
                    TypeTest::Present => quote!(#value.is_some()),
                    TypeTest::Null => quote!(#value.is_null()),
                    TypeTest::String => quote!(#value.as_str().is_some()),
                    TypeTest::Numeric => quote!(#value.as_number().is_some()),
                    TypeTest::Boolean => quote!(#value.as_bool().is_some()),
                    TypeTest::Timestamp => quote!(rt::choice::is_timestamp(#value)),
                };
                if *expected { test } else { quote!(!#test) }
            }
            Condition::Expr(Expr {
                kind: ExprKind::Bool(value),
                ..
            }) => quote!(#value),
            Condition::Expr(expr) => {
                let (value, source) = (self.borrowed(expr, field), expr.source());
                quote!(cx.condition(#value, #field, #source)?)
            }
        }
    }

    fn compare(
        &mut self,
        variable: &Path,
        kind: Comparable,
        order: Order,
        operand: &Expr,
    ) -> TokenStream {
        let value = self.required(variable);
        let function = match (kind, order, &operand.kind) {
            (Comparable::String, Order::Equal, ExprKind::String(text)) => {
                return quote!(#value.as_str() == Some(#text));
            }
            (Comparable::Boolean, Order::Equal, ExprKind::Bool(flag)) => {
                return quote!(#value.as_bool() == Some(#flag));
            }
            (Comparable::String, ..) => quote!(strings),
            (Comparable::Numeric, ..) => quote!(numbers),
            (Comparable::Boolean, ..) => quote!(booleans),
            (Comparable::Timestamp, ..) => quote!(timestamps),
        };
        let (operand, test) = (self.borrowed(operand, ""), ordering_test(order));
        quote!(rt::choice::#function(#value, #operand).is_some_and(#test))
    }
}

/// Code of type `bool` for `And`, `Or` and `Not`, around the code that `test` gives for other rules.
pub fn logic<'m>(
    condition: &'m Condition,
    test: &mut dyn FnMut(&'m Condition) -> TokenStream,
) -> TokenStream {
    match condition {
        Condition::And(parts) | Condition::Or(parts) => {
            let is_and = matches!(condition, Condition::And(_));
            let parts: Vec<_> = parts.iter().map(|part| logic(part, test)).collect();
            balanced(&parts, &if is_and { quote!(&&) } else { quote!(||) })
        }
        Condition::Not(inner) => {
            let inner = logic(inner, test);
            quote!(!(#inner))
        }
        _ => test(condition),
    }
}

/// Joins `parts` in order, as a tree that stays shallow for rustc however many they are.
fn balanced(parts: &[TokenStream], operator: &TokenStream) -> TokenStream {
    match parts {
        [only] => only.clone(),
        [first, rest @ ..] if rest.len() < 16 => quote!((#first #(#operator #rest)*)),
        [] => quote!(true),
        _ => {
            let (left, right) = parts.split_at(parts.len() / 2);
            balanced(
                &[balanced(left, operator), balanced(right, operator)],
                operator,
            )
        }
    }
}

pub fn ordering_test(order: Order) -> TokenStream {
    match order {
        Order::Equal => quote!(rt::Ordering::is_eq),
        Order::Less => quote!(rt::Ordering::is_lt),
        Order::Greater => quote!(rt::Ordering::is_gt),
        Order::LessOrEqual => quote!(rt::Ordering::is_le),
        Order::GreaterOrEqual => quote!(rt::Ordering::is_ge),
    }
}

/// The text around each `*` of a `StringMatches` pattern, or `None` if it ends in a lone backslash.
fn literals(pattern: &str) -> Option<Vec<String>> {
    let (mut literals, mut literal) = (Vec::new(), String::new());
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '*' => literals.push(std::mem::take(&mut literal)),
            '\\' if characters.peek().is_none() => return None,
            '\\' => literal.push(
                characters
                    .next_if(|next| matches!(next, '*' | '\\'))
                    .unwrap_or('\\'),
            ),
            _ => literal.push(character),
        }
    }
    literals.push(literal);
    Some(literals)
}
