//! Paths, predicates, sorts and groupings.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::Emitter;
use super::code::{self, Code};
use super::scope::{Context, Place, parent_name};
use super::shortcuts::plain_names;
use crate::jsonata::ast::{Kind, Node, Pair, Path, SortTerm, Stage, Step};

/// The variables that the steps of a path have bound so far, with their numbers.
type Bound = Vec<(String, usize)>;

impl Emitter<'_> {
    /// A whole expression of the form `$variable.a.b`, which needs no run.
    pub(super) fn selection(&mut self, root: &Node) -> Option<TokenStream> {
        let (first, names) = match &root.kind {
            Kind::Path(Path { steps, group: None })
                if steps[0].stages.is_empty() && !steps[0].binds() =>
            {
                (&steps[0].node, plain_names(&steps[1..])?)
            }
            _ => (root, Vec::new()),
        };
        let (variable, covered) = match &first.kind {
            _ if root.keeps_array => return None,
            Kind::Variable(name) if name == "states" => self.bindings.states(&names),
            Kind::Variable(name) if crate::jsonata::built_ins::path(name).is_none() => {
                (self.bindings.variable(name)?, 0)
            }
            _ => return None,
        };
        let names = &names[covered..];
        Some(quote!(rt::jsonata::select(cx, #variable, &[#(#names),*])))
    }

    pub(super) fn path(&mut self, path: &Path, keeps_array: bool) -> Code {
        // On anything but a name, `@` has no effect until something follows it.
        if let ([only], None) = (path.steps.as_slice(), &path.group)
            && only.focus.is_some()
            && only.stages.is_empty()
            && !matches!(only.node.kind, Kind::Name(_))
        {
            return self.value(&only.node);
        }
        let state = if path.steps.iter().any(Step::binds) {
            let mut bound = Bound::new();
            let stream = self.stream(&path.steps, &mut bound);
            if let Some(pairs) = &path.group {
                let arguments = self.pairs(pairs, Some(&bound));
                return Code::Fallible(quote!(#stream.group(#arguments)));
            }
            Code::Fallible(quote!(#stream.contexts()))
        } else if path.group.is_none() && !keeps_array {
            return self
                .pick(&path.steps)
                .unwrap_or_else(|| self.steps(&path.steps, true));
        } else {
            self.steps(&path.steps, false)
        };
        match &path.group {
            Some(pairs) => self.group(&quote!(group), &state.borrowed(), pairs),
            None if keeps_array => {
                let state = state.owned();
                Code::Fallible(quote!(run.end_as_array(#state)))
            }
            None => state.then(&quote!(end())),
        }
    }

    pub(super) fn filters<'n>(
        &mut self,
        input: Code,
        predicates: impl Iterator<Item = &'n Node>,
    ) -> Code {
        predicates.fold(input, |input, predicate| {
            if let Some(index) = literal_index(predicate) {
                return input.then(&quote!(index(#index)));
            }
            let input = input.borrowed();
            let predicate = self.step_closure(|emitter| emitter.value(predicate));
            Code::Fallible(quote!(run.filter(#input, #predicate)))
        })
    }

    /// A closure that gets a context.
    pub(super) fn step_closure(
        &mut self,
        translate: impl FnOnce(&mut Self) -> Code,
    ) -> TokenStream {
        let result = self.with_context(translate).0.result();
        quote!(&mut |it| #result)
    }

    /// The arguments that describe a grouping: how many pairs it has, their keys and their values.
    pub(super) fn pairs(&mut self, pairs: &[Pair], bound: Option<&Bound>) -> TokenStream {
        let count = Literal::usize_unsuffixed(pairs.len());
        let keys = self.numbered(pairs.iter().map(|(key, _)| key).collect(), bound);
        let values = self.numbered(pairs.iter().map(|(_, value)| value).collect(), bound);
        quote!(#count, #keys, #values)
    }

    /// The state after `steps`, which bind nothing, or the result if the path `ends` there.
    pub(super) fn steps(&mut self, steps: &[Step], ends: bool) -> Code {
        let (mut state, mut rest) = self.start(steps);
        while let [step, after @ ..] = rest {
            let names: Vec<_> = rest.iter().map_while(Step::plain_name).collect();
            let input = state.borrowed();
            if ends && names.len() == rest.len() {
                return Code::Fallible(quote!(run.path(#input, &[#(#names),*])));
            }
            (state, rest) = if !names.is_empty() {
                (
                    Code::Fallible(quote!(run.names(#input, &[#(#names),*]))),
                    &rest[names.len()..],
                )
            } else if let Kind::Sort(terms) = &step.node.kind {
                let terms = self.terms(terms, None);
                (
                    self.filters(
                        Code::Fallible(quote!(run.sort(#input, #terms))),
                        step.predicates(),
                    ),
                    after,
                )
            } else {
                let step = self.step_closure(|emitter| emitter.step(step, true));
                (Code::Fallible(quote!(run.step(#input, #step))), after)
            };
        }
        if ends {
            state.then(&quote!(end()))
        } else {
            state
        }
    }

    /// The state after the first few of `steps`, and the others.
    fn start<'s>(&mut self, steps: &'s [Step]) -> (Code, &'s [Step]) {
        let first = &steps[0];
        let is_states = matches!(&first.node.kind, Kind::Variable(name) if name == "states");
        if is_states && first.stages.is_empty() && self.local("states").is_none() {
            // The last of the names may have predicates.
            let mut names: Vec<_> = steps[1..].iter().map_while(Step::plain_name).collect();
            if let Some(Kind::Name(name)) = steps.get(1 + names.len()).map(|step| &step.node.kind) {
                names.push(name);
            }
            let (value, covered) = self.bindings.states(&names);
            let input = self.input(names[..covered].last().unwrap_or(&"states"), value);
            let state = self.filters(
                Code::Owned(quote!(j::variable(#input))),
                steps[covered].predicates(),
            );
            return (state, &steps[covered + 1..]);
        }
        if self.is_evaluated_once(first) {
            (self.step(first, false), &steps[1..])
        } else if first.plain_name().is_some() {
            (Code::Borrowed(self.context()), steps)
        } else {
            let (context, step) = (
                self.context(),
                self.step_closure(|emitter| emitter.step(first, true)),
            );
            (
                Code::Fallible(quote!(run.first_step(#context, #step))),
                &steps[1..],
            )
        }
    }

    /// Whether a first step ignores that its context is an array.
    fn is_evaluated_once(&self, first: &Step) -> bool {
        let base = if let Kind::Filter(base, _) | Kind::Group(base, _) = &first.node.kind {
            base
        } else {
            &first.node
        };
        self.context == Context::Document
            || matches!(
                base.kind,
                Kind::Variable(_) | Kind::Context | Kind::Root | Kind::Array(_)
            )
    }

    /// One step for one context.
    fn step(&mut self, step: &Step, is_mapped: bool) -> Code {
        let value = match &step.node.kind {
            Kind::Array(items) if is_mapped => self.array(&quote!(array_step), items),
            _ => self.value(&step.node),
        };
        self.filters(value, step.predicates())
    }

    /// Code of type `Stream` for steps of which some bind variables.
    fn stream(&mut self, steps: &[Step], bound: &mut Bound) -> TokenStream {
        let (plain, binding) = steps.split_at(steps.iter().position(Step::binds).unwrap_or(0));
        let mut stream = if plain.is_empty() {
            let context = self.context();
            if self.is_evaluated_once(&steps[0]) {
                quote!(run.stream_from(#context))
            } else {
                quote!(run.stream(#context)?)
            }
        } else {
            let state = self.steps(plain, false).borrowed();
            quote!(run.stream(#state)?)
        };
        for step in binding {
            stream.extend(self.stream_step(step, bound));
            for stage in &step.stages {
                stream.extend(match stage {
                    Stage::Index(name) => {
                        let number = self.number(name, bound);
                        quote!(.number(#number))
                    }
                    Stage::Filter(predicate) if let Some(index) = literal_index(predicate) => {
                        quote!(.index(#index))
                    }
                    Stage::Filter(predicate) => {
                        let predicate = self.tuple_closure(bound, &quote!(), |emitter| {
                            emitter.value(predicate).result()
                        });
                        quote!(.filter(#predicate)?)
                    }
                });
            }
        }
        stream
    }

    fn stream_step(&mut self, step: &Step, bound: &mut Bound) -> TokenStream {
        if let Kind::Sort(terms) = &step.node.kind {
            let terms = self.terms(terms, Some(bound));
            let number = step.index.iter().map(|name| self.number(name, bound));
            return quote!(.sort(#terms)? #(.number(#number))*);
        }
        if step.exports_parents {
            let mut inner = Bound::new();
            let closure = self.tuple_closure(bound, &quote!(), |emitter| {
                emitter.exported(&step.node, &mut inner)
            });
            bound.extend(inner);
            return quote!(.join(#closure)?);
        }
        let closure = self.tuple_closure(bound, &quote!(), |emitter| {
            emitter.value(&step.node).result()
        });
        let focus = step.focus.iter().map(|name| (quote!(Focus), name.clone()));
        let index = step.index.iter().map(|name| (quote!(Index), name.clone()));
        let parents = step
            .parents
            .iter()
            .map(|&parent| (quote!(Parent), parent_name(parent)));
        let bindings = focus.chain(index).chain(parents).map(|(kind, name)| {
            let number = self.number(&name, bound);
            quote!(j::Binding::#kind(#number))
        });
        quote!(.step(&[#(#bindings),*], #closure)?)
    }

    /// Code of type `Result<Stream, Error>` for the path that `node` ends in.
    fn exported(&mut self, node: &Node, bound: &mut Bound) -> TokenStream {
        match &node.kind {
            Kind::Path(path) => {
                let stream = self.stream(&path.steps, bound);
                quote!(Ok(#stream))
            }
            Kind::Block(statements) => {
                let (statements, last) = self.scope(statements, |emitter, last| {
                    let mut bound = Bound::new();
                    (emitter.exported(last, &mut bound), bound)
                });
                let (stream, inner) = last.unwrap_or_default();
                bound.extend(inner);
                code::block(&statements, stream)
            }
            _ => {
                let state = self.value(node).borrowed();
                quote!(run.stream(#state))
            }
        }
    }

    /// Gives a variable of a tuple its number.
    fn number(&mut self, name: &str, bound: &mut Bound) -> Literal {
        self.names += 1;
        bound.push((name.to_owned(), self.names));
        Literal::usize_unsuffixed(self.names)
    }

    /// A closure that gets a tuple and any `more` parameters.
    fn tuple_closure(
        &mut self,
        bound: &Bound,
        more: &TokenStream,
        translate: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        let (outer, tuple) = (self.locals.len(), self.fresh("tuple"));
        for (name, number) in bound {
            self.declare(name, Place::Tuple(tuple.clone(), *number));
        }
        let (result, reads_context) = self.with_context(translate);
        self.locals.truncate(outer);
        let context = if reads_context {
            quote!(let it = #tuple.context();)
        } else {
            quote!()
        };
        let body = code::block(&context, result);
        quote!(&mut |#tuple #more| #body)
    }

    /// The arguments that describe a sort.
    fn terms(&mut self, terms: &[SortTerm], bound: Option<&Bound>) -> TokenStream {
        let directions = terms.iter().map(|term| {
            if term.is_descending {
                quote!(Descending)
            } else {
                quote!(Ascending)
            }
        });
        let keys = self.numbered(terms.iter().map(|term| &term.key).collect(), bound);
        quote!(&[#(j::Direction::#directions),*], #keys)
    }

    /// A closure that gets a context, or a tuple, and the number of the node to evaluate.
    fn numbered(&mut self, nodes: Vec<&Node>, bound: Option<&Bound>) -> TokenStream {
        let choose = |emitter: &mut Self| {
            let mut results: Vec<_> = nodes
                .into_iter()
                .map(|node| emitter.value(node).result())
                .collect();
            let last = results.pop().unwrap_or_else(|| Code::undefined().result());
            let numbers = (0..results.len()).map(Literal::usize_unsuffixed);
            if results.is_empty() {
                last
            } else {
                quote!(match number { #(#numbers => #results,)* _ => #last })
            }
        };
        if let Some(bound) = bound {
            return self.tuple_closure(bound, &quote!(, number), choose);
        }
        let body = self.with_context(choose).0;
        quote!(&mut |it, number| #body)
    }
}

/// The index that a predicate is, if it is a literal number.
#[expect(
    clippy::cast_possible_truncation,
    reason = "an index out of range stays so"
)]
pub fn literal_index(predicate: &Node) -> Option<Literal> {
    Some(Literal::i64_unsuffixed(match predicate.kind {
        Kind::Integer(index) => index.try_into().unwrap_or(i64::MAX),
        Kind::Float(index) => index.floor() as i64,
        _ => return None,
    }))
}
