//! The part of JSONata that a turn can follow: plain paths, integer arithmetic, comparisons,
//! object constructors and `$merge`.

use proc_macro2::TokenStream;
use quote::quote;

use super::symbol::{Key, Members, Symbol};
use super::turn::{Need, Turn};
use crate::ir::{Comparable, Condition, Expr, ExprKind, Order, ScopeId, Span, placeholders};
use crate::jsonata::ast::{Kind, Node, Operator, Pair, Path, Step};

impl Turn<'_> {
    pub fn jsonata(&mut self, node: &Node, input: &Symbol) -> Option<Symbol> {
        match self.enter(node)? {
            Kind::Null => Some(literal(ExprKind::Null)),
            Kind::Bool(value) => Some(literal(ExprKind::Bool(*value))),
            Kind::Integer(value) => Some(whole(i64::try_from(*value).ok()?)),
            Kind::String(text) => Some(literal(ExprKind::String(plain(text)?))),
            Kind::Variable(name) => self.members(name, &[], input),
            Kind::Path(path) => self.path(path, input),
            Kind::Negate(only) => {
                let only = self.jsonata(only, input)?;
                self.arithmetic("sub", whole(0), only)
            }
            Kind::Binary(operator, left, right) => {
                let method = match operator {
                    Operator::Add => "add",
                    Operator::Subtract => "sub",
                    Operator::Multiply => "mul",
                    Operator::Remainder => "rem",
                    _ => return None,
                };
                let (left, right) = (self.jsonata(left, input)?, self.jsonata(right, input)?);
                self.arithmetic(method, left, right)
            }
            Kind::Object(pairs) => self.object(pairs, input).map(Symbol::Object),
            Kind::Call(function, arguments) => self.call(function, arguments, input),
            _ => None,
        }
    }

    /// Code of type `bool`, for an expression that gives a Boolean.
    pub fn jsonata_test(&mut self, node: &Node, input: &Symbol) -> Option<TokenStream> {
        let Kind::Binary(operator, left, right) = self.enter(node)? else {
            let flag = self.jsonata(node, input)?;
            self.need(&flag, Need::Boolean);
            return self.equals(flag, literal(ExprKind::Bool(true)));
        };
        if let Operator::And | Operator::Or = operator {
            let left = self.jsonata_test(left, input)?;
            let right = self.jsonata_test(right, input)?;
            return Some(if *operator == Operator::And {
                quote!((#left && #right))
            } else {
                quote!((#left || #right))
            });
        }
        let (left, right) = (self.jsonata(left, input)?, self.jsonata(right, input)?);
        let order = match operator {
            Operator::Equal => return self.equals(left, right),
            Operator::NotEqual => return self.equals(left, right).map(|test| quote!(!#test)),
            Operator::Less => Order::Less,
            Operator::LessOrEqual => Order::LessOrEqual,
            Operator::Greater => Order::Greater,
            Operator::GreaterOrEqual => Order::GreaterOrEqual,
            _ => return None,
        };
        self.compare(left, order, right)
    }

    /// What a node is, inside any parentheses.
    fn enter<'n>(&mut self, node: &'n Node) -> Option<&'n Kind> {
        self.grow()?;
        match &node.kind {
            _ if node.keeps_array => None,
            Kind::Block(nodes) if nodes.len() == 1 => self.enter(&nodes[0]),
            kind => Some(kind),
        }
    }

    fn equals(&mut self, left: Symbol, right: Symbol) -> Option<TokenStream> {
        let (Symbol::Old(place), Symbol::Literal(operand)) = (&left, &right) else {
            return self.compare(left, Order::Equal, right);
        };
        let kind = match operand.kind {
            ExprKind::String(_) => Comparable::String,
            ExprKind::Bool(_) => Comparable::Boolean,
            _ => return self.compare(left, Order::Equal, right),
        };
        Some(self.hoist(Condition::Compare {
            variable: place.path(),
            kind,
            order: Order::Equal,
            operand: operand.clone(),
        }))
    }

    fn path(&mut self, path: &Path, input: &Symbol) -> Option<Symbol> {
        let (first, rest) = path.steps.split_first()?;
        let Kind::Variable(name) = &first.node.kind else {
            return None;
        };
        let keeps_array = path.steps.iter().any(|step| step.node.keeps_array);
        if path.group.is_some() || keeps_array || !first.stages.is_empty() || first.binds() {
            return None;
        }
        let names: Option<Vec<_>> = rest.iter().map(Step::plain_name).collect();
        self.members(name, &names?, input)
    }

    /// `$variable.name.name`. A path that meets an array may flatten it, and is not followed.
    fn members(&mut self, variable: &str, names: &[&str], input: &Symbol) -> Option<Symbol> {
        let (root, rest) = match (variable, names) {
            ("states", ["input", rest @ ..]) => (input.clone(), rest),
            _ if self.is_assigned(variable) => (self.variable(variable), names),
            _ => return None,
        };
        let member = |symbol: Symbol, name: &&str| symbol.part(Key::Member((*name).to_owned()));
        let symbol = rest.iter().try_fold(root, member)?;
        self.need(&symbol, Need::NoArray);
        (!matches!(symbol, Symbol::Array(_))).then_some(symbol)
    }

    fn is_assigned(&self, variable: &str) -> bool {
        let variables = &self.machine[ScopeId::TOP].variables;
        variables.iter().any(|name| name == variable)
    }

    fn object(&mut self, pairs: &[Pair], input: &Symbol) -> Option<Members> {
        let mut members = Members::new();
        for (key, value) in pairs {
            let Kind::String(key) = self.enter(key)? else {
                return None;
            };
            if members.iter().any(|(known, _)| known == key) {
                return None;
            }
            members.push((plain(key)?, self.jsonata(value, input)?));
        }
        Some(members)
    }

    /// `$merge([object, {...}])`
    fn call(&mut self, function: &Node, arguments: &[Node], input: &Symbol) -> Option<Symbol> {
        let (Kind::Variable(name), [argument]) = (self.enter(function)?, arguments) else {
            return None;
        };
        let Kind::Array(objects) = self.enter(argument)? else {
            return None;
        };
        let ([base, patch], "merge", false) = (&objects[..], &**name, self.is_assigned(name))
        else {
            return None;
        };
        let (base, patch) = (self.jsonata(base, input)?, self.jsonata(patch, input)?);
        let patch = match patch {
            Symbol::Object(members) if !members.is_empty() => members,
            _ => return None,
        };
        (patch.into_iter()).try_fold(base, |base, (name, value)| {
            self.place(base, &[&name], value)
        })
    }
}

fn literal(kind: ExprKind) -> Symbol {
    Symbol::Literal(Expr {
        span: Span::default(),
        kind,
    })
}

fn whole(value: i64) -> Symbol {
    literal(ExprKind::Number(value.into()))
}

/// A string literal, unless it may hold a setting.
fn plain(text: &str) -> Option<String> {
    placeholders(text).next().is_none().then(|| text.to_owned())
}
