//! Recognises the idioms that the runtime does in one pass.

use quote::quote;

use super::Emitter;
use super::code::Code;
use super::scope::Context;
use crate::jsonata::ast::{Kind, Node, Operator, Path, Stage, Step};

impl Emitter<'_> {
    /// A call of the built-in function `name`.
    pub(super) fn direct_call(&mut self, name: &str, arguments: &[&Node]) -> Option<Code> {
        let [argument] = arguments else {
            return None;
        };
        match (name, &argument.kind) {
            ("count", _) => Some(self.value(argument).then(&quote!(count()))),
            ("exists", _) => Some(Code::Bool(
                self.value(argument).then(&quote!(exists())).owned(),
            )),
            // Under any other context, a constructor may group.
            ("merge", Kind::Array(parts)) if self.context == Context::Document => {
                let [
                    base,
                    Node {
                        kind: Kind::Object(pairs),
                        ..
                    },
                ] = parts.as_slice()
                else {
                    return None;
                };
                let keys = self
                    .literal_keys(pairs)
                    .filter(|_| !base.is_array_constructor())?;
                let base = self.value(base).borrowed();
                let values = pairs.iter().map(|(_, value)| self.value(value).owned());
                Some(Code::Fallible(
                    quote!(run.merge_into(#base, &[#(#keys),*], &[#(#values),*])),
                ))
            }
            _ => None,
        }
    }

    /// A path that ends in one comparing predicate and then only names.
    pub(super) fn pick(&mut self, steps: &[Step]) -> Option<Code> {
        let at = steps.iter().rposition(|step| step.plain_name().is_none())?;
        let names = plain_names(&steps[at + 1..])?;
        let (base, member, predicate) = match (&steps[at].node.kind, steps[at].stages.as_slice()) {
            (Kind::Name(member), [Stage::Filter(predicate)]) if at > 0 => {
                (None, quote!(Some(#member)), predicate)
            }
            (Kind::Filter(base, predicates), [])
                if at == 0 && predicates.len() == 1 && matches!(base.kind, Kind::Variable(_)) =>
            {
                (Some(base), quote!(None), &predicates[0])
            }
            _ => return None,
        };
        let Kind::Binary(operator, subject, operand) = &predicate.kind else {
            return None;
        };
        let subject = plain_names(plain_steps(subject)?)?;
        let comparison = match operator {
            _ if !is_invariant(operand) => return None,
            Operator::Equal => quote!(Equal),
            Operator::NotEqual => quote!(NotEqual),
            Operator::Less => quote!(Less),
            Operator::LessOrEqual => quote!(LessOrEqual),
            Operator::Greater => quote!(Greater),
            Operator::GreaterOrEqual => quote!(GreaterOrEqual),
            _ => return None,
        };
        let state = match base {
            Some(base) => self.value(base),
            None => self.steps(&steps[..at], false),
        };
        let (state, operand) = (state.borrowed(), self.value(operand).borrowed());
        let test = quote!(j::Test(&[#(#subject),*], j::Comparison::#comparison, #operand));
        Some(Code::Fallible(
            quote!(run.pick(#state, #member, &#test, &[#(#names),*])),
        ))
    }
}

pub fn plain_names(steps: &[Step]) -> Option<Vec<&str>> {
    steps.iter().map(Step::plain_name).collect()
}

/// The steps of a path that has neither `[]` nor a grouping.
fn plain_steps(node: &Node) -> Option<&[Step]> {
    match &node.kind {
        Kind::Path(Path { steps, group: None }) if !node.keeps_array => Some(steps),
        _ => None,
    }
}

/// Whether `node` is a literal or a variable's member, which no context changes and which cannot
/// throw.
fn is_invariant(node: &Node) -> bool {
    match (&node.kind, plain_steps(node)) {
        (
            Kind::Null
            | Kind::Bool(_)
            | Kind::Integer(_)
            | Kind::Float(_)
            | Kind::String(_)
            | Kind::Variable(_),
            _,
        ) => true,
        (_, Some([first, rest @ ..])) => {
            matches!(first.node.kind, Kind::Variable(_))
                && first.stages.is_empty()
                && !first.binds()
                && plain_names(rest).is_some()
        }
        _ => false,
    }
}
