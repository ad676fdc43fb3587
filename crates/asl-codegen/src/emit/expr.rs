//! Templates become constructors, intrinsics calls, and literals constants.

use heck::ToSnakeCase;
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::table::{Unit, optional};
use crate::ir::{Call, Expr, ExprKind, Intrinsic, Piece, State};
use crate::jsonata::Bindings;

/// The longest string that a `Value` holds without allocating.
const INLINE_BYTES: usize = 15;

/// Writes the expressions of one place in a state.
pub struct Scope<'a, 'u> {
    pub unit: &'a mut Unit<'u>,
    pub state: &'u State,
    /// Code of type `&Value` for JSONPath's `$`, or JSONata's `$states.input`.
    pub input: TokenStream,
    /// The member of `$states` that the local `result` holds, where there is one.
    pub result: Option<&'static str>,
    /// The variant of `rt::Site` for a path that misses.
    pub site: &'static str,
}

impl<'u> Scope<'_, 'u> {
    pub fn reading(&mut self, input: TokenStream) -> Scope<'_, 'u> {
        Scope {
            unit: self.unit,
            input,
            ..*self
        }
    }

    pub fn at(&mut self, site: &'static str) -> Scope<'_, 'u> {
        Scope {
            unit: self.unit,
            input: self.input.clone(),
            site,
            ..*self
        }
    }

    /// Code of type `Value`. `field` says where the expression is, for JSONata's errors.
    pub fn owned(&mut self, expr: &Expr, field: &str) -> TokenStream {
        if let Some(constant) = constant(expr) {
            return quote!(#constant.clone());
        }
        match &expr.kind {
            ExprKind::Null => quote!(Value::NULL),
            ExprKind::Bool(value) => quote!(Value::from(#value)),
            ExprKind::Number(number) => {
                let literal = match (number.as_i64(), number.as_u64()) {
                    (Some(value), _) => Literal::i64_suffixed(value),
                    (_, Some(value)) => Literal::u64_suffixed(value),
                    _ => Literal::f64_suffixed(number.as_f64().unwrap_or_default()),
                };
                quote!(Value::from(#literal))
            }
            ExprKind::String(text) => quote!(Value::from(#text)),
            ExprKind::Text(pieces) => self.pieces(pieces),
            ExprKind::Array(items) => self.array(items, field),
            ExprKind::Object(members) => self.object(members, field),
            ExprKind::Path(_) => {
                let value = self.borrowed(expr, field);
                quote!(#value.clone())
            }
            ExprKind::Call(call) => self.at("Intrinsic").call(call),
            ExprKind::Jsonata(jsonata) => {
                self.unit.features.insert("jsonata");
                let (code, source) = (jsonata.expression.emit(self), jsonata.text.trim());
                quote!(cx.evaluated(#code, #field, #source)?)
            }
        }
    }

    /// Code of type `&Value`, which may borrow from a temporary.
    pub fn borrowed(&mut self, expr: &Expr, field: &str) -> TokenStream {
        if let ExprKind::Path(path) = &expr.kind {
            return self.required(path);
        }
        constant(expr).unwrap_or_else(|| {
            let value = self.owned(expr, field);
            quote!(&#value)
        })
    }

    fn array(&mut self, items: &[Expr], field: &str) -> TokenStream {
        let items = items
            .iter()
            .enumerate()
            .map(|(index, item)| self.owned(item, &format!("{field}[{index}]")));
        quote!(rt::array([#(#items),*]))
    }

    fn object(&mut self, members: &[(String, Expr)], field: &str) -> TokenStream {
        let keys = members.iter().map(|(key, _)| key);
        let values = members
            .iter()
            .map(|(key, value)| self.owned(value, &format!("{field}/{key}")));
        if members
            .iter()
            .all(|(key, _)| quoted(key).len() == key.len() + 2)
        {
            quote!(rt::object([#((rt::key(#keys), #values)),*]))
        } else {
            quote!([#((#keys, #values)),*].into_iter().collect::<Value>())
        }
    }

    fn pieces(&mut self, pieces: &[Piece]) -> TokenStream {
        let pieces = pieces.iter().map(|piece| match piece {
            Piece::Literal(text) => quote!(#text),
            Piece::Setting(key) => {
                self.unit.settings.insert(key.clone());
                quote!(cx.setting(#key))
            }
        });
        quote!(rt::text(&[#(#pieces),*]))
    }

    fn call(
        &mut self,
        Call {
            text,
            function,
            arguments,
            template,
        }: &Call,
    ) -> TokenStream {
        match function {
            Intrinsic::Array => return self.array(arguments, ""),
            Intrinsic::Uuid => return quote!(rt::intrinsic::uuid(cx)),
            Intrinsic::Hash => _ = self.unit.features.insert("hashes"),
            _ => {}
        }
        let name = format_ident!("{}", format!("{function:?}").to_snake_case());
        let is_literal =
            |first: &Expr| matches!(first.kind, ExprKind::String(_) | ExprKind::Text(_));
        let mut all = |exprs: &[Expr]| {
            exprs
                .iter()
                .map(|expr| self.borrowed(expr, ""))
                .collect::<Vec<_>>()
        };
        let values = all(arguments);
        let call = match (function, template, &values[..]) {
            (Intrinsic::Format, Some(literals), [_, values @ ..]) => {
                let literals = all(literals);
                quote!(format(cx, &[#(#literals),*], &[#(#values),*]))
            }
            (Intrinsic::Format, None, _) if arguments.first().is_some_and(is_literal) => {
                quote!(open_brace())
            }
            (Intrinsic::Format, None, [template, values @ ..]) => {
                quote!(format_computed(cx, #template, &[#(#values),*]))
            }
            (Intrinsic::MathRandom, _, [low, high, seed @ ..]) => {
                let seed = optional(seed.first());
                quote!(math_random(cx, #low, #high, #seed))
            }
            (Intrinsic::ArrayGetItem | Intrinsic::ArrayLength | Intrinsic::MathAdd, ..) => {
                quote!(#name(#(#values),*))
            }
            _ => quote!(#name(cx, #(#values),*)),
        };
        quote!(cx.called(rt::intrinsic::#call, #text)?)
    }

    /// Code of type `Option<&Value>` for a variable, if a scope that this one can see assigns it.
    pub fn workflow_variable(&self, name: &str) -> Option<TokenStream> {
        self.unit.machine.can_read(self.state.scope, name).then(|| {
            let slot = self.unit.slot(name);
            quote!(cx.variable(#slot))
        })
    }
}

impl Bindings for Scope<'_, '_> {
    fn variable(&mut self, name: &str) -> Option<TokenStream> {
        self.workflow_variable(name)
    }

    fn states(&mut self, members: &[&str]) -> (TokenStream, usize) {
        let input = self.input.clone();
        match members {
            ["input", ..] => (quote!(Some(#input)), 1),
            ["context", rest @ ..] => {
                let (code, covered) = self.context(rest);
                (code, covered + 1)
            }
            [member, ..] if Some(*member) == self.result => (quote!(Some(&result)), 1),
            [_, ..] => (quote!(None::<&Value>), 1),
            [] => {
                self.unit.reads_context = true;
                self.unit.reads_execution_input = true;
                let result = self
                    .result
                    .map(|name| quote!((rt::key(#name), result.clone())));
                (
                    quote!(Some(&rt::object([(rt::key("input"), Value::clone(#input)), (rt::key("context"), cx.context()), #result]))),
                    0,
                )
            }
        }
    }

    fn text(&mut self, literal: &str) -> Option<TokenStream> {
        let pieces = self.unit.machine.settings_in(literal)?;
        Some(self.pieces(&pieces))
    }
}

/// Code of type `&'static Value`, for a literal that would otherwise be allocated at every use.
fn constant(expr: &Expr) -> Option<TokenStream> {
    let allocates = match &expr.kind {
        ExprKind::String(text) => text.len() > INLINE_BYTES,
        kind => matches!(kind, ExprKind::Array(_) | ExprKind::Object(_)),
    };
    let json = allocates.then(|| json_of(expr))??;
    Some(quote!(rt::constant!(#json)))
}

/// `None` unless `expr` is a literal throughout.
pub fn json_of(expr: &Expr) -> Option<String> {
    let mut json = String::new();
    write_json(expr, &mut json).map(|()| json)
}

fn write_json(expr: &Expr, out: &mut String) -> Option<()> {
    let comma = |index| if index > 0 { "," } else { "" };
    match &expr.kind {
        ExprKind::Null => *out += "null",
        ExprKind::Bool(value) => *out += &value.to_string(),
        ExprKind::Number(number) => *out += &number.to_string(),
        ExprKind::String(text) => *out += &quoted(text),
        ExprKind::Array(items) => {
            *out += "[";
            for (index, item) in items.iter().enumerate() {
                *out += comma(index);
                write_json(item, out)?;
            }
            *out += "]";
        }
        ExprKind::Object(members) => {
            *out += "{";
            for (index, (key, value)) in members.iter().enumerate() {
                out.extend([comma(index), &quoted(key), ":"]);
                write_json(value, out)?;
            }
            *out += "}";
        }
        ExprKind::Text(_) | ExprKind::Path(_) | ExprKind::Call(_) | ExprKind::Jsonata(_) => {
            return None;
        }
    }
    Some(())
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
