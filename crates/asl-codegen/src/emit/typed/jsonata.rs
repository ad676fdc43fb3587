//! JSONata's paths, object constructors, conditionals, comparisons and arithmetic, on parts.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::body::{Body, Leaves};
use super::part::float;
use super::slots::Type;
use super::view::View;
use crate::ir::Jsonata;
use crate::jsonata::ast::{Kind, Node, Operator, Path, Stage, Step};
use crate::jsonata::function_names;

/// An expression in one of the forms that need no JSON.
enum Form<'u> {
    View(View<'u>),
    Object(Vec<(&'u str, Self)>),
    /// Code of type `Part` for a number, a Boolean, `null` or nothing.
    Scalar(TokenStream),
    /// Code of type `String`.
    Text(TokenStream),
    /// Code of type `Option<Value>`.
    Json(TokenStream),
}

impl<'u> Body<'_, '_, 'u> {
    /// `None` if the expression has another form.
    pub fn jsonata(
        &mut self,
        jsonata: &'u Jsonata,
        input: &View<'u>,
        name: &str,
    ) -> Result<Option<View<'u>>, Leaves> {
        let Some(form) = self.form(&jsonata.expression.root, input) else {
            return Ok(None);
        };
        let view = self.view_of(form, name);
        self.require(&view).map(|()| Some(view))
    }

    fn view_of(&mut self, form: Form<'u>, name: &str) -> View<'u> {
        match form {
            Form::View(view) => view,
            Form::Object(members) => View::Object {
                members: (members.into_iter())
                    .map(|(key, form)| (key, self.view_of(form, key)))
                    .collect(),
                may_lack: true,
            },
            Form::Scalar(part) => self.compute(name, Type::Scalar, &quote!(Scalar::of(#part)?)),
            Form::Json(json) => self.compute_if_any(name, &json),
            Form::Text(text) => self.compute(name, Type::String, &text),
        }
    }

    fn form(&mut self, node: &'u Node, input: &View<'u>) -> Option<Form<'u>> {
        if let Some(view) = self.selection(node, input) {
            return Some(Form::View(view));
        }
        match &node.kind {
            _ if node.keeps_array => None,
            Kind::Block(inner) if inner.len() == 1 => self.form(&inner[0], input),
            Kind::Object(pairs) => {
                let mut members: Vec<(&str, _)> = Vec::new();
                for (key, value) in pairs {
                    let key = self.text(key)?;
                    members.iter().all(|it| it.0 != key).then_some(())?;
                    members.push((key, self.form(value, input)?));
                }
                Some(Form::Object(members))
            }
            Kind::Condition {
                test,
                then,
                otherwise,
            } => {
                let (test, then) = (self.scalar(test, input)?, self.scalar(then, input)?);
                let otherwise = if let Some(otherwise) = otherwise {
                    self.scalar(otherwise, input)?
                } else {
                    quote!(Part::Absent)
                };
                let [then, otherwise] = [then, otherwise].map(|it| quote!(#it.value()));
                Some(Form::Json(
                    quote!(if thread.truth(#test)? { #then } else { #otherwise }),
                ))
            }
            Kind::String(_) => self.text(node).map(|text| Form::View(View::Str(text))),
            Kind::Binary(Operator::Concatenate, ..) => {
                let (mut pieces, mut rest) = (Vec::new(), node);
                while let Kind::Binary(Operator::Concatenate, left, right) = &rest.kind {
                    pieces.push(self.scalar(right, input)?);
                    rest = left;
                }
                pieces.push(self.scalar(rest, input)?);
                pieces.reverse();
                Some(Form::Text(quote!(thread.concatenate(&[#(#pieces),*])?)))
            }
            _ => self.scalar(node, input).map(Form::Scalar),
        }
    }

    /// Code of type `Part` for an operand.
    pub fn scalar(&mut self, node: &'u Node, input: &View<'u>) -> Option<TokenStream> {
        if let Some(view) = self.selection(node, input) {
            return Some(self.part(&view));
        }
        let mut operand = |node| self.scalar(node, input);
        Some(match &node.kind {
            _ if node.keeps_array => return None,
            Kind::Null => quote!(Part::Null),
            Kind::Bool(flag) => quote!(Part::Bool(#flag)),
            Kind::Integer(number) => {
                let number = Literal::i64_unsuffixed(i64::try_from(*number).ok()?);
                quote!(Part::Int(#number))
            }
            Kind::Float(number) if number.fract() != 0.0 => float(Some(*number)),
            Kind::String(_) => {
                let text = self.text(node)?;
                quote!(Part::Str(#text))
            }
            Kind::Block(inner) if inner.len() == 1 => operand(&inner[0])?,
            Kind::Binary(operator, left, right) => {
                let (left, right) = (operand(left)?, operand(right)?);
                let function = match operator {
                    Operator::And => {
                        return Some(
                            quote!(Part::Bool(thread.truth(#left)? && thread.truth(#right)?)),
                        );
                    }
                    Operator::Or => {
                        return Some(
                            quote!(Part::Bool(thread.truth(#left)? || thread.truth(#right)?)),
                        );
                    }
                    Operator::Add => quote!(add),
                    Operator::Subtract => quote!(subtract),
                    Operator::Multiply => quote!(multiply),
                    Operator::Divide => quote!(divide),
                    Operator::Remainder => quote!(remainder),
                    Operator::Equal => quote!(equal),
                    Operator::NotEqual => quote!(unequal),
                    Operator::Less => quote!(less),
                    Operator::LessOrEqual => quote!(at_most),
                    Operator::Greater => quote!(greater),
                    Operator::GreaterOrEqual => quote!(at_least),
                    Operator::In | Operator::Concatenate => return None,
                };
                quote!(thread.#function(#left, #right)?)
            }
            Kind::Call(callee, arguments) => {
                let (Kind::Variable(name), [argument]) = (&callee.kind, &arguments[..]) else {
                    return None;
                };
                let argument = operand(argument)?;
                match name.as_str() {
                    _ if self.is_variable(name) => return None,
                    "exists" => quote!(Part::Bool(#argument.is_present())),
                    "count" => quote!(rt::typed::count(#argument)),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// A variable, perhaps an index into it where it is a Parallel's result, and then names.
    fn selection(&self, node: &'u Node, input: &View<'u>) -> Option<View<'u>> {
        let (first, mut steps): (_, &[Step]) = match &node.kind {
            _ if node.keeps_array => return None,
            Kind::Path(Path { steps, group: None }) if steps[0].stages.is_empty() => {
                (!steps[0].binds()).then(|| (&steps[0].node, &steps[1..]))?
            }
            _ => (node, &[]),
        };
        let (variable, mut indexes) = match &first.kind {
            _ if first.keeps_array => return None,
            Kind::Filter(base, predicates) => (&**base, Vec::from_iter(predicates)),
            _ => (first, Vec::new()),
        };
        let mut view = match &variable.kind {
            _ if variable.keeps_array => return None,
            Kind::Variable(name) if name == "states" && indexes.is_empty() => {
                let (view, covered) = self.states(steps, input)?;
                let last = &steps[covered - 1];
                last.stages
                    .iter()
                    .all(|it| matches!(it, Stage::Filter(_)))
                    .then_some(())?;
                (indexes, steps) = (last.predicates().collect(), &steps[covered..]);
                view
            }
            // Until it is assigned, a variable that is named like a function is that function.
            Kind::Variable(name)
                if self.is_variable(name) && function_names().all(|it| it != name) =>
            {
                self.variable(name)
            }
            _ => return None,
        };
        match (&view, &indexes[..]) {
            (_, []) => {}
            (
                View::Array(_),
                [
                    Node {
                        kind: Kind::Integer(index),
                        ..
                    },
                ],
            ) => {
                view = view.item(u32::try_from(*index).ok()?)?;
            }
            _ => return None,
        }
        let names = steps
            .iter()
            .map(|it| it.plain_name().filter(|_| !it.node.keeps_array));
        view.names(&names.collect::<Option<Vec<_>>>()?)
    }

    /// The member of `$states` that the first steps name, and how many they are.
    fn states(&self, steps: &'u [Step], input: &View<'u>) -> Option<(View<'u>, usize)> {
        let name = |index: usize| match steps.get(index) {
            Some(step) if step.binds() || step.node.keeps_array => None,
            Some(Step {
                node:
                    Node {
                        kind: Kind::Name(name),
                        ..
                    },
                ..
            }) => Some(name.as_str()),
            _ => None,
        };
        let leading: Vec<_> = steps.iter().take(3).map_while(Step::plain_name).collect();
        match (name(0)?, &leading[..], name(3)) {
            ("input", ..) => Some((input.clone(), 1)),
            (member, ..) if Some(member) == self.given => Some((self.result.clone(), 1)),
            (_, ["context", "Map", "Item"], Some("Value")) => Some((self.item.clone()?, 4)),
            (_, ["context", "Map", "Item"], Some("Index")) if self.item.is_some() => {
                Some((View::Index(self.scope), 4))
            }
            _ => None,
        }
    }

    /// Whether `$name` is a workflow's variable.
    fn is_variable(&self, name: &str) -> bool {
        self.typed.unit.machine.can_read(self.state().scope, name)
    }

    /// A string literal without settings.
    fn text(&self, node: &'u Node) -> Option<&'u str> {
        let Kind::String(text) = &node.kind else {
            return None;
        };
        let has_settings = self.typed.unit.machine.settings_in(text).is_some();
        (!has_settings && !node.keeps_array).then_some(text)
    }
}
