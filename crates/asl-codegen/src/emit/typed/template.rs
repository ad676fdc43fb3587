//! Paths, payload templates and intrinsic functions, as views.

use proc_macro2::TokenStream;
use quote::quote;

use super::body::{Body, Leaves};
use super::general::Reads;
use super::slots::Type;
use super::view::View;
use crate::ir::{Call, Expr, ExprKind, Intrinsic, Path, Root, Step};

impl<'u> Body<'_, '_, 'u> {
    /// `input` is what `$` stands for, and `name` names what has to be computed.
    pub fn value(
        &mut self,
        expr: &'u Expr,
        input: &View<'u>,
        name: &str,
    ) -> Result<View<'u>, Leaves> {
        if let Some(literal) = View::literal(expr) {
            return Ok(literal);
        }
        let direct = match &expr.kind {
            ExprKind::Array(items) => Some(self.array(items, input, name)?),
            ExprKind::Object(members) => {
                let members = (members.iter())
                    .map(|(key, value)| Ok((key.as_str(), self.value(value, input, key)?)));
                Some(View::object(members.collect::<Result<Vec<_>, _>>()?))
            }
            ExprKind::Path(path) => self.required(path, input)?,
            ExprKind::Call(call) => self.call(call, input, name)?,
            ExprKind::Jsonata(jsonata) => self.jsonata(jsonata, input, name)?,
            _ => None,
        };
        Ok(direct.unwrap_or_else(|| {
            let value = self.evaluate(&Reads::of(expr), input, |it| it.owned(expr, ""));
            self.compute(name, Type::Value, &value)
        }))
    }

    /// An `InputPath` or an `OutputPath`.
    pub fn path(
        &mut self,
        path: &'u Path,
        input: &View<'u>,
        name: &str,
    ) -> Result<View<'u>, Leaves> {
        Ok(self.required(path, input)?.unwrap_or_else(|| {
            let mut reads = Reads::default();
            reads.path(path);
            let found = self.evaluate(&reads, input, |it| {
                let found = it.at("Other").required(path);
                quote!(#found.clone())
            });
            self.compute(name, Type::Value, &found)
        }))
    }

    /// What a path leads to, which may be absent. `None` if only the JSON can tell.
    pub fn find(&self, path: &'u Path, input: &View<'u>) -> Option<View<'u>> {
        let name = |index: usize| match path.steps.get(index) {
            Some(Step::Member(name)) => name.as_str(),
            _ => "",
        };
        let (root, covered) = match (&path.root, [name(0), name(1), name(2)]) {
            (Root::Input, _) => (input.clone(), 0),
            (Root::Variable(name), _) => (self.variable(name), 0),
            (Root::Context, ["Map", "Item", "Value"]) => (self.item.clone()?, 3),
            (Root::Context, ["Map", "Item", "Index"]) if self.item.is_some() => {
                (View::Index(self.scope), 3)
            }
            _ => return None,
        };
        path.steps[covered..]
            .iter()
            .try_fold(root, |view, step| match step {
                Step::Member(name) => Some(view.member(name)),
                Step::Index(index) => view.item(u32::try_from(*index).ok()?),
                _ => None,
            })
    }

    pub fn variable(&self, name: &str) -> View<'u> {
        (self.document.variables.get(name).cloned()).unwrap_or(View::Absent)
    }

    fn required(&mut self, path: &'u Path, input: &View<'u>) -> Result<Option<View<'u>>, Leaves> {
        let found = self.find(path, input);
        found.iter().try_for_each(|view| self.require(view))?;
        Ok(found)
    }

    fn array(
        &mut self,
        items: &'u [Expr],
        input: &View<'u>,
        name: &str,
    ) -> Result<View<'u>, Leaves> {
        let items = items.iter().map(|item| self.value(item, input, name));
        Ok(View::Array(items.collect::<Result<_, _>>()?))
    }

    /// The functions that real workflows use most. `None` for the others.
    fn call(
        &mut self,
        call: &'u Call,
        input: &View<'u>,
        name: &str,
    ) -> Result<Option<View<'u>>, Leaves> {
        let mut parts = |exprs: &'u [Expr]| {
            let parts = exprs.iter().map(|expr| {
                let view = self.value(expr, input, name)?;
                Ok(self.part(&view))
            });
            parts.collect::<Result<Vec<TokenStream>, Leaves>>()
        };
        let (holds, value) = match (call.function, &call.template) {
            (Intrinsic::Array, _) => return self.array(&call.arguments, input, name).map(Some),
            (Intrinsic::MathAdd, _) => {
                let terms = parts(&call.arguments)?;
                (Type::Integer, quote!(rt::typed::math_add(#(#terms),*)?))
            }
            (Intrinsic::ArrayLength, _) => {
                let array = parts(&call.arguments)?;
                (Type::Integer, quote!(rt::typed::array_length(#(#array),*)?))
            }
            (Intrinsic::Format, Some(literals)) if literals.len() == call.arguments.len() => {
                let (mut literals, values) = (parts(literals)?, parts(&call.arguments[1..])?);
                let last = literals.pop();
                (
                    Type::String,
                    quote!(thread.format(&[#(#literals, #values,)* #last])?),
                )
            }
            _ => return Ok(None),
        };
        Ok(Some(self.compute(name, holds, &value)))
    }
}
