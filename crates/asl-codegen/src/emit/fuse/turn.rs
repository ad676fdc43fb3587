//! Executes one way round a loop symbolically. Every method gives `None` for what it cannot follow.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::cycle::Visit;
use super::symbol::{Extent, Key, Place, Symbol};
use crate::ir::{
    Comparable, Condition, Expr, ExprKind, Intrinsic, Kind, Machine, Order, Path, PathField, Root,
    Step, TypeTest,
};

/// The most expressions and tests in a turn, and the most symbols in one value.
const MAX_SIZE: usize = 256;

/// What the start of a turn must have at some place.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Present,
    Boolean,
    Object,
    NoArray,
    /// An object with these keys, in this order.
    Keys(Vec<String>),
    /// An array of this length.
    Length(usize),
}

/// What a turn has done so far, and what it has assumed.
pub struct Turn<'m> {
    pub machine: &'m Machine,
    pub data: Symbol,
    /// Those that it has assigned.
    pub variables: BTreeMap<String, Symbol>,
    pub needs: BTreeSet<(Place, Need)>,
    /// The places that must hold integers, each [`loaded`] into a local.
    pub integers: Vec<Place>,
    /// Tests whose outcome no integer's value can change, each kept in an [`invariant`].
    pub invariants: Vec<Condition>,
    /// The values that the limits must admit.
    pub payloads: BTreeSet<Extent>,
    /// The arithmetic and the rules, as code that gives `None` if the turn would go another way.
    pub statements: Vec<TokenStream>,
    /// Whether it uses `States.MathAdd`, which holds all its integers to 32 bits.
    pub is_narrow: bool,
    has_wide_literal: bool,
    size: usize,
}

pub fn loaded(index: usize) -> Ident {
    format_ident!("integer_{index}")
}

pub fn invariant(index: usize) -> Ident {
    format_ident!("test_{index}")
}

impl<'m> Turn<'m> {
    pub fn execute(machine: &'m Machine, cycle: &[Visit<'_>]) -> Option<Self> {
        let mut turn = Self {
            machine,
            data: Symbol::Old(Place::default()),
            variables: BTreeMap::new(),
            needs: BTreeSet::new(),
            integers: Vec::new(),
            invariants: Vec::new(),
            payloads: BTreeSet::new(),
            statements: Vec::new(),
            is_narrow: false,
            has_wide_literal: false,
            size: 0,
        };
        cycle.iter().try_for_each(|visit| turn.visit(visit))?;
        (!(turn.is_narrow && turn.has_wide_literal)).then_some(turn)
    }

    /// The local for the integer at `place`.
    pub fn load(&mut self, place: &Place) -> Ident {
        let known = self.integers.iter().position(|known| known == place);
        loaded(known.unwrap_or_else(|| {
            self.integers.push(place.clone());
            self.integers.len() - 1
        }))
    }

    /// The local for a symbol that must be an integer.
    pub fn integer(&mut self, symbol: Symbol) -> Option<Ident> {
        match symbol {
            Symbol::Old(place) => Some(self.load(&place)),
            Symbol::Integer(local) => Some(local),
            Symbol::Literal(Expr {
                kind: ExprKind::Number(number),
                ..
            }) => {
                let value = number.as_i64()?;
                self.has_wide_literal |= i32::try_from(value).is_err();
                let value = Literal::i64_unsuffixed(value);
                Some(self.bind(&quote!(#value)))
            }
            _ => None,
        }
    }

    /// Applies one of the `checked_` methods of integers.
    pub fn arithmetic(&mut self, method: &str, left: Symbol, right: Symbol) -> Option<Symbol> {
        let (left, right) = (self.integer(left)?, self.integer(right)?);
        let method = format_ident!("checked_{method}");
        Some(Symbol::Integer(self.bind(&quote!(#left.#method(#right)?))))
    }

    pub fn compare(&mut self, left: Symbol, order: Order, right: Symbol) -> Option<TokenStream> {
        let (left, right) = (self.integer(left)?, self.integer(right)?);
        Some(match order {
            Order::Equal => quote!((#left == #right)),
            Order::Less => quote!((#left < #right)),
            Order::Greater => quote!((#left > #right)),
            Order::LessOrEqual => quote!((#left <= #right)),
            Order::GreaterOrEqual => quote!((#left >= #right)),
        })
    }

    pub fn hoist(&mut self, test: Condition) -> TokenStream {
        let local = invariant(self.invariants.len());
        self.invariants.push(test);
        quote!(#local)
    }

    pub fn variable(&self, name: &str) -> Symbol {
        let assigned = self.variables.get(name).cloned();
        assigned.unwrap_or_else(|| Symbol::Old(Place::of_variable(name)))
    }

    /// Requires something of a symbol, where that is not known until the run.
    pub fn need(&mut self, symbol: &Symbol, need: Need) {
        if let Symbol::Old(place) = symbol {
            self.needs.insert((place.clone(), need));
        }
    }

    /// `target`, with `value` at the end of the members `names`.
    pub fn place(&mut self, target: Symbol, names: &[&str], value: Symbol) -> Option<Symbol> {
        let Some((&name, rest)) = names.split_first() else {
            return Some(value);
        };
        self.need(&target, Need::Object);
        let (base, mut members) = match target {
            Symbol::Old(place) => (Some(place), Vec::new()),
            Symbol::Patched(place, members) => (Some(place), members),
            Symbol::Object(members) => (None, members),
            _ => return None,
        };
        if let Some((_, member)) = members.iter_mut().find(|(known, _)| known == name) {
            *member = self.place(member.clone(), rest, value)?;
        } else {
            let old = base.as_ref().map(|base| Symbol::Old(base.member(name)));
            let member = old.unwrap_or(Symbol::Object(Vec::new()));
            members.push((name.to_owned(), self.place(member, rest, value)?));
        }
        Some(match base {
            Some(base) => Symbol::Patched(base, members),
            None => Symbol::Object(members),
        })
    }

    /// Counts one expression or test against the size of a turn.
    pub fn grow(&mut self) -> Option<()> {
        self.size += 1;
        (self.size <= MAX_SIZE).then_some(())
    }

    fn bind(&mut self, value: &TokenStream) -> Ident {
        let local = format_ident!("value_{}", self.statements.len());
        self.statements.push(quote!(let #local: Integer = #value;));
        local
    }

    fn visit(&mut self, visit: &Visit<'_>) -> Option<()> {
        let Visit { state, exit, .. } = *visit;
        let raw = self.data.clone();
        let input = self.select(&state.input_path, raw.clone())?;
        let (result, placed) = match &state.kind {
            Kind::Choice(choice) => {
                for (index, rule) in choice.rules.iter().enumerate().take(visit.rules_passed + 1) {
                    let test = self.condition(&rule.condition, &input)?;
                    let not = (index < visit.rules_passed).then(|| quote!(!));
                    self.statements
                        .push(quote!(rt::fuse::require(#not #test)?;));
                }
                (input.clone(), input)
            }
            Kind::Pass(result) => {
                let result = match result.as_ref().or(state.parameters.as_ref()) {
                    Some(template) => self.value(template, &input)?,
                    None => input,
                };
                (result.clone(), self.merge(&exit.result_path, raw, result)?)
            }
            _ => return None,
        };
        // In JSONata, where no field above applies, `result` is still the state's input.
        let mut assigned = Vec::new();
        for assignment in &exit.assign {
            let value = self.value(&assignment.value, &result)?;
            assigned.push((assignment.name.clone(), self.admit(value)?));
        }
        let output = match &exit.output {
            Some(output) => self.value(output, &result)?,
            None => self.select(&exit.output_path, placed)?,
        };
        self.data = self.admit(output)?;
        self.variables.extend(assigned);
        Some(())
    }

    fn admit(&mut self, payload: Symbol) -> Option<Symbol> {
        let extent = payload.extent();
        (extent.symbols <= MAX_SIZE).then(|| self.payloads.insert(extent))?;
        Some(payload)
    }

    /// `InputPath` or `OutputPath`.
    fn select(&mut self, field: &PathField, data: Symbol) -> Option<Symbol> {
        match field {
            PathField::Whole => Some(data),
            PathField::Null => Some(Symbol::Object(Vec::new())),
            PathField::Path(path) => self.read(path, &data),
        }
    }

    /// `ResultPath`.
    fn merge(&mut self, field: &PathField, raw: Symbol, result: Symbol) -> Option<Symbol> {
        let steps = match field {
            PathField::Whole => return Some(result),
            PathField::Null => return Some(raw),
            PathField::Path(path) => &path.steps,
        };
        let names = steps.iter().map(|step| match step {
            Step::Member(name) => Some(name.as_str()),
            _ => None,
        });
        self.place(raw, &names.collect::<Option<Vec<_>>>()?, result)
    }

    fn find(&self, path: &Path, input: &Symbol) -> Option<Symbol> {
        let root = match &path.root {
            Root::Input => input.clone(),
            Root::Variable(name) => self.variable(name),
            Root::Context | Root::Current => return None,
        };
        (path.steps.iter()).try_fold(root, |symbol, step| symbol.part(Key::of(step)?))
    }

    fn read(&mut self, path: &Path, input: &Symbol) -> Option<Symbol> {
        let symbol = self.find(path, input)?;
        self.need(&symbol, Need::Present);
        Some(symbol)
    }

    fn value(&mut self, expr: &Expr, input: &Symbol) -> Option<Symbol> {
        self.grow()?;
        let mut all = |exprs: &[Expr]| -> Option<Vec<Symbol>> {
            exprs.iter().map(|expr| self.value(expr, input)).collect()
        };
        match &expr.kind {
            ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::String(_) => {
                Some(Symbol::Literal(expr.clone()))
            }
            ExprKind::Array(items) => all(items).map(Symbol::Array),
            ExprKind::Object(members) => (members.iter())
                .map(|(key, value)| Some((key.clone(), self.value(value, input)?)))
                .collect::<Option<_>>()
                .map(Symbol::Object),
            ExprKind::Path(path) => self.read(path, input),
            ExprKind::Call(call) if call.function == Intrinsic::Array => {
                all(&call.arguments).map(Symbol::Array)
            }
            ExprKind::Call(call) if call.function == Intrinsic::MathAdd => {
                let [left, right] = all(&call.arguments)?.try_into().ok()?;
                self.is_narrow = true;
                self.arithmetic("add", left, right)
            }
            ExprKind::Jsonata(jsonata) => {
                let value = self.jsonata(&jsonata.expression.root, input)?;
                self.admit(value)
            }
            ExprKind::Text(_) | ExprKind::Call(_) => None,
        }
    }

    /// Code of type `bool`. It needs what any of its parts needs, though a run might not reach all.
    fn condition(&mut self, condition: &Condition, input: &Symbol) -> Option<TokenStream> {
        self.grow()?;
        let mut all = |parts: &[Condition]| -> Option<Vec<TokenStream>> {
            parts
                .iter()
                .map(|part| self.condition(part, input))
                .collect()
        };
        match condition {
            Condition::And(parts) => all(parts).map(|parts| quote!((#(#parts)&&*))),
            Condition::Or(parts) => all(parts).map(|parts| quote!((#(#parts)||*))),
            Condition::Not(inner) => self.condition(inner, input).map(|inner| quote!(!#inner)),
            Condition::Compare {
                variable,
                kind: Comparable::Numeric,
                order,
                operand,
            } => {
                let (left, right) = (self.read(variable, input)?, self.value(operand, input)?);
                self.compare(left, *order, right)
            }
            Condition::Expr(expr) => match &expr.kind {
                ExprKind::Bool(value) => Some(quote!(#value)),
                ExprKind::Jsonata(jsonata) => self.jsonata_test(&jsonata.expression.root, input),
                _ => None,
            },
            _ => self.invariant_test(condition.clone(), input),
        }
    }

    /// A test of a type, a string or a Boolean, with its paths moved to the start of the turn.
    fn invariant_test(&mut self, mut test: Condition, input: &Symbol) -> Option<TokenStream> {
        let may_miss = matches!(
            test,
            Condition::Is {
                test: TypeTest::Present,
                ..
            }
        );
        let paths = match &mut test {
            Condition::Compare {
                variable, operand, ..
            } => match &mut operand.kind {
                ExprKind::Path(operand) => vec![variable, operand],
                _ => vec![variable],
            },
            Condition::Matches { variable, .. } | Condition::Is { variable, .. } => vec![variable],
            _ => return None,
        };
        for path in paths {
            let Symbol::Old(place) = self.find(path, input)? else {
                return None;
            };
            // A Choice has rules of its own for `$`.
            if place == Place::default() || (path.root == Root::Input && path.steps.is_empty()) {
                return None;
            }
            *path = place.path();
            if !may_miss {
                self.needs.insert((place, Need::Present));
            }
        }
        Some(self.hoist(test))
    }
}
