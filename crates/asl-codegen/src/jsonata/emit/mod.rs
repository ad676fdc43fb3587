//! Translates an expression to Rust.
//!
//! The code works on `j::Item`s, with `j` for the runtime's `jsonata` module, `run` for the
//! evaluation, and `it` for the context `$`.

mod code;
mod functions;
mod paths;
mod scope;
mod shortcuts;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use self::code::Code;
use self::scope::{Context, Local};
use super::Bindings;
use super::ast::{Kind, Node, Operator, Pair};

/// Code of type `Result<Option<Value>, Error>`.
pub fn expression(root: &Node, bindings: &mut dyn Bindings) -> TokenStream {
    let mut emitter = Emitter::new(bindings);
    if let Some(selection) = emitter.selection(root) {
        return selection;
    }
    let body = emitter.body(root, false);
    let (names, values): (Vec<_>, Vec<_>) = emitter.inputs.into_iter().unzip();
    quote!({
        use rt::jsonata as j;
        j::evaluate(cx, [#(#values),*], |run, [#(#names),*]| #body)
    })
}

/// Code of type `Result<Item, Error>`, for a `run` that the caller has set up.
pub fn within_run(root: &Node, bindings: &mut dyn Bindings) -> TokenStream {
    let mut emitter = Emitter::new(bindings);
    let body = emitter.body(root, false);
    let inputs = emitter
        .inputs
        .iter()
        .map(|(name, value)| quote!(let #name = #value;));
    quote!({
        use rt::jsonata as j;
        #(#inputs)*
        #body
    })
}

struct Emitter<'a> {
    bindings: &'a mut dyn Bindings,
    /// What the expression takes from the workflow, each an `Option<&Value>`.
    inputs: Vec<(Ident, TokenStream)>,
    /// The variables in scope, innermost last.
    locals: Vec<Local>,
    context: Context,
    /// How many names have been made up, which keeps them distinct.
    names: usize,
}

impl<'a> Emitter<'a> {
    fn new(bindings: &'a mut dyn Bindings) -> Self {
        Self {
            bindings,
            inputs: Vec::new(),
            locals: Vec::new(),
            context: Context::Document,
            names: 0,
        }
    }

    /// The value of `node`.
    fn value(&mut self, node: &Node) -> Code {
        let code = self.unsettled(node);
        let may_be_sequence = matches!(
            node.kind,
            Kind::Call(..)
                | Kind::Apply(..)
                | Kind::Wildcard
                | Kind::Descendants
                | Kind::Filter(..)
        );
        match &node.kind {
            Kind::Filter(..) if node.keeps_array => {
                let state = code.owned();
                Code::Fallible(quote!(run.end_as_array(#state)))
            }
            Kind::Filter(_, predicates)
                if predicates.last().and_then(paths::literal_index).is_some() =>
            {
                code
            }
            _ if may_be_sequence && node.keeps_array => code.then(&quote!(keep())),
            _ if may_be_sequence && self.may_give_sequence(node) => code.then(&quote!(settle())),
            _ => code,
        }
    }

    /// The value of `node`, where a sequence of fewer than two items is still a sequence.
    fn unsettled(&mut self, node: &Node) -> Code {
        match &node.kind {
            Kind::Null => Code::Owned(quote!(j::Item::NULL)),
            Kind::Bool(value) => Code::Bool(quote!(#value)),
            Kind::Integer(whole) => {
                let make = if i64::try_from(*whole).is_ok() {
                    quote!(integer)
                } else {
                    quote!(unsigned)
                };
                let whole = Literal::i128_unsuffixed(*whole);
                Code::Owned(quote!(j::#make(#whole)))
            }
            Kind::Float(value) => {
                // A literal's own text would spell out all the zeros of 1e300.
                let value: TokenStream = format!("{value:?}").parse().unwrap_or_default();
                Code::Owned(quote!(j::float(#value)))
            }
            Kind::String(text) => self.string(text),
            Kind::Regex(source) => Code::Fallible(quote!(run.regex({
                static PATTERN: j::Pattern = j::Pattern::new(#source);
                &PATTERN
            }))),
            Kind::Variable(name) => self.variable(name),
            Kind::Context => Code::Borrowed(self.context()),
            Kind::Root => Code::Borrowed(quote!(run.document())),
            Kind::Parent(number) => self.variable(&scope::parent_name(*number)),
            Kind::Name(name) => self.on_context(&quote!(member), &quote!(, #name)),
            Kind::Wildcard => self.on_context(&quote!(wildcard), &quote!()),
            Kind::Descendants => self.on_context(&quote!(descendants), &quote!()),
            Kind::Path(path) => self.path(path, node.keeps_array),
            Kind::Filter(base, predicates) => {
                let base = self.unsettled(base);
                self.filters(base, predicates.iter())
            }
            Kind::Group(base, pairs) => {
                let input = self.unsettled(base).borrowed();
                self.group(&quote!(group), &input, pairs)
            }
            Kind::Negate(operand) => {
                let operand = self.value(operand).borrowed();
                Code::Fallible(quote!(j::negate(#operand)))
            }
            Kind::Binary(operator, left, right) => self.binary(*operator, left, right),
            Kind::Range(first, last) => {
                let (first, last) = (self.value(first).borrowed(), self.value(last).borrowed());
                Code::Fallible(quote!(run.range(#first, #last)))
            }
            Kind::Array(items) => match items.as_slice() {
                [range] if matches!(range.kind, Kind::Range(..)) => self.value(range),
                _ => self.array(&quote!(array), items),
            },
            Kind::Object(pairs) => self.object(pairs),
            Kind::Condition { .. } | Kind::Block(_) => self.branch(node, Self::value),
            Kind::Bind(name, value) => self.bind(name, value),
            Kind::Call(callee, arguments) => self.call(callee, None, arguments, false),
            Kind::Apply(value, function) => self.apply(value, function),
            Kind::Lambda {
                parameters,
                signature,
                body,
            } => self.lambda(parameters, signature.as_deref(), body),
            Kind::Transform {
                pattern,
                update,
                delete,
            } => self.transform(node, [Some(pattern), Some(update), delete.as_deref()]),
            // Their parents translate these.
            Kind::Sort(_) | Kind::Placeholder => Code::undefined(),
        }
    }

    /// A condition or a block, whose possible results `result` translates.
    fn branch(&mut self, node: &Node, result: fn(&mut Self, &Node) -> Code) -> Code {
        match &node.kind {
            Kind::Condition {
                test,
                then,
                otherwise,
            } => {
                let test = self.value(test).test();
                let then = result(self, then).owned();
                let is_chained = matches!(
                    otherwise.as_deref(),
                    Some(Node {
                        kind: Kind::Condition { .. },
                        ..
                    })
                );
                let otherwise = otherwise
                    .as_ref()
                    .map_or_else(Code::undefined, |node| result(self, node))
                    .owned();
                let otherwise = if is_chained {
                    otherwise
                } else {
                    quote!({ #otherwise })
                };
                Code::Compound(quote!(if #test { #then } else #otherwise))
            }
            Kind::Block(statements) => match self.scope(statements, result) {
                (steps, Some(last)) if steps.is_empty() => last,
                (steps, last) => {
                    let last = last.unwrap_or_else(Code::undefined).owned();
                    Code::Compound(quote!({ #steps #last }))
                }
            },
            _ => result(self, node),
        }
    }

    /// A whole expression or the body of a function, as code of type `Result<Item, Error>`.
    fn body(&mut self, node: &Node, is_function: bool) -> TokenStream {
        let result = if is_function { Self::tail } else { Self::value };
        let (steps, last) = self.scope(std::slice::from_ref(node), result);
        code::block(&steps, last.unwrap_or_else(Code::undefined).result())
    }

    fn string(&mut self, text: &str) -> Code {
        let Some(filled) = self.bindings.text(text) else {
            return Code::Owned(quote!(j::text(#text)));
        };
        let name = self.input("text", quote!(Some(&#filled)));
        Code::Owned(quote!(j::variable(#name)))
    }

    fn on_context(&mut self, method: &TokenStream, more: &TokenStream) -> Code {
        let context = self.context();
        Code::Fallible(quote!(run.#method(#context #more)))
    }

    fn binary(&mut self, operator: Operator, left: &Node, right: &Node) -> Code {
        let (function, gives_bool) = match operator {
            Operator::Concatenate => return self.concatenation(left, right),
            Operator::And | Operator::Or => {
                let symbol = if operator == Operator::And {
                    quote!(&&)
                } else {
                    quote!(||)
                };
                let (left, right) = (self.value(left).operand(), self.value(right).operand());
                return Code::Logic(quote!(#left #symbol #right));
            }
            Operator::Add => (quote!(j::add), false),
            Operator::Subtract => (quote!(j::subtract), false),
            Operator::Multiply => (quote!(j::multiply), false),
            Operator::Divide => (quote!(j::divide), false),
            Operator::Remainder => (quote!(j::remainder), false),
            Operator::Less => (quote!(run.less), false),
            Operator::LessOrEqual => (quote!(run.at_most), false),
            Operator::Greater => (quote!(run.greater), false),
            Operator::GreaterOrEqual => (quote!(run.at_least), false),
            Operator::Equal => (quote!(run.equal), true),
            Operator::NotEqual => (quote!(run.unequal), true),
            Operator::In => (quote!(run.is_in), true),
        };
        let (left, right) = (self.value(left).borrowed(), self.value(right).borrowed());
        let call = quote!(#function(#left, #right));
        if gives_bool {
            Code::Bool(quote!(#call?))
        } else {
            Code::Fallible(call)
        }
    }

    /// A run of `&`, which allocates once.
    fn concatenation(&mut self, mut node: &Node, last: &Node) -> Code {
        let mut parts = vec![last];
        while let Kind::Binary(Operator::Concatenate, left, right) = &node.kind {
            parts.push(&**right);
            node = left;
        }
        parts.push(node);
        let parts = parts.into_iter().rev().map(|part| self.value(part).owned());
        Code::Fallible(quote!(run.concatenate(&[#(#parts),*])))
    }

    fn array(&mut self, method: &TokenStream, items: &[Node]) -> Code {
        let parts = items.iter().map(|item| {
            let part = self.value(item).owned();
            if item.is_array_constructor() {
                quote!(run.nested(#part)?)
            } else {
                part
            }
        });
        Code::Fallible(quote!(run.#method(&[#(#parts),*])))
    }

    /// The keys of `pairs`, if they are distinct literals that need no escape.
    fn literal_keys<'n>(&mut self, pairs: &'n [Pair]) -> Option<Vec<&'n str>> {
        let mut seen = std::collections::HashSet::new();
        let is_plain = |key: &str| !key.contains(|next| matches!(next, '"' | '\\' | ..' '));
        let keys = pairs.iter().map(|(key, _)| match &key.kind {
            Kind::String(key)
                if is_plain(key) && seen.insert(key) && self.bindings.text(key).is_none() =>
            {
                Some(key.as_str())
            }
            _ => None,
        });
        keys.collect()
    }

    fn object(&mut self, pairs: &[Pair]) -> Code {
        let Some(keys) = self.literal_keys(pairs) else {
            let method = if self.context == Context::Document {
                quote!(group_one)
            } else {
                quote!(group)
            };
            let context = self.context();
            return self.group(&method, &context, pairs);
        };
        let build = |emitter: &mut Self| {
            let values = pairs.iter().map(|(_, value)| emitter.value(value).owned());
            quote!(run.object(&[#(#keys),*], &[#(#values),*]))
        };
        if self.context == Context::Document {
            return Code::Fallible(build(self));
        }
        let (object, reads_context) = self.with_context(build);
        if !reads_context {
            return Code::Fallible(object);
        }
        let context = self.context();
        Code::Compound(quote!({
            let it = &run.grouped(#context)?;
            #object?
        }))
    }

    fn group(&mut self, method: &TokenStream, input: &TokenStream, pairs: &[Pair]) -> Code {
        let arguments = self.pairs(pairs, None);
        Code::Fallible(quote!(run.#method(#input, #arguments)))
    }
}
