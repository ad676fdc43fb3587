//! JSONata's plain paths, constructors and tests. Everything else has an unknown value, though the
//! paths inside it are still read.

use std::collections::HashSet;

use super::comparisons::Operand;
use super::condition::{Truth, are_equal};
use super::evaluator::{Evaluator, Need, Read};
use super::select::Found;
use super::shape::Member;
use super::tested::Test;
use super::{Kinds, Shape, Step};
use crate::ir::{Jsonata, Span};
use crate::jsonata::ast::{self, Kind, Node, Operator, Pair, Stage};

/// The functions that are commonly given what may be undefined.
const TOLERANT: [&str; 6] = ["append", "boolean", "count", "exists", "not", "type"];

/// `None` is undefined.
type Outcome<'m> = Option<Found<'m>>;

struct Scope<'m> {
    source: &'m Jsonata,
    /// Every name that the expression binds anywhere, and that may so hide a variable or a function.
    locals: HashSet<&'m str>,
}

impl<'m> Scope<'m> {
    /// Where a node is in the definition, and its text.
    fn locate(&self, node: &Node) -> (Span, &'m str) {
        let Jsonata { text, offsets, .. } = self.source;
        let [start, end] = [node.range.start, node.range.end].map(|it| offsets[it.min(text.len())]);
        (
            Span { start, end },
            text.get(node.range.clone()).unwrap_or(text),
        )
    }

    fn operand(&self, node: &Node, value: Option<&Found<'m>>) -> Operand<'m> {
        let (span, text) = self.locate(node);
        let shape = value.map_or(Shape::Unknown, |it| it.shape.clone());
        Operand { span, text, shape }
    }
}

/// Where a node stands.
#[derive(Clone, Copy)]
struct At<'s, 'm> {
    scope: &'s Scope<'m>,
    /// What a bare name is a member of.
    context: &'s Shape<'m>,
    need: Need,
}

impl At<'_, '_> {
    /// For an operand whose absence does not make the whole undefined.
    fn operand(self) -> Self {
        match self.need {
            Need::Required => Self {
                need: Need::Expected,
                ..self
            },
            _ => self,
        }
    }

    fn tested(self) -> Self {
        Self {
            need: Need::Tested,
            ..self
        }
    }
}

impl<'m> Evaluator<'_, '_, 'm> {
    pub fn jsonata(&mut self, source: &'m Jsonata) -> Shape<'m> {
        let root = &source.expression.root;
        let mut locals = HashSet::new();
        collect_locals(root, &mut locals);
        let at = At {
            scope: &Scope { source, locals },
            context: &Shape::Unknown,
            need: Need::Required,
        };
        self.node(root, at)
            .map_or(Shape::Unknown, |found| found.shape)
    }

    fn node(&mut self, node: &'m Node, at: At<'_, 'm>) -> Outcome<'m> {
        let certain = |shape| Some(Found::certain(shape));
        let outcome = match &node.kind {
            Kind::Null => certain(Shape::Scalar(Kinds::NULL)),
            Kind::Bool(value) => certain(Shape::Bool(*value)),
            Kind::Integer(_) | Kind::Float(_) => certain(Shape::Scalar(Kinds::NUMBER)),
            Kind::String(_) => {
                certain(literal(node).map_or(Shape::Scalar(Kinds::STRING), Shape::String))
            }
            Kind::Variable(_) | Kind::Filter(..) => self.chain(node, node, &[], at),
            Kind::Path(path) if path.group.is_none() => {
                self.chain(node, &path.steps[0].node, &path.steps, at)
            }
            Kind::Object(pairs) => certain(self.constructor(pairs, at.operand())),
            Kind::Binary(operator, left, right) => self.binary(*operator, [left, right], at),
            Kind::Condition {
                test,
                then,
                otherwise,
            } => self.conditional(test, then, otherwise.as_deref(), at),
            Kind::Block(nodes) => {
                let (last, earlier) = nodes.split_last()?;
                for node in earlier {
                    self.node(node, at.operand());
                }
                self.node(last, at)
            }
            Kind::Call(callee, arguments) => self.function(callee, arguments, at),
            // An array drops what is undefined, as in `[maybe, fallback][0]`.
            Kind::Array(_) => {
                self.opaque(node.children(), at.tested());
                certain(Shape::array(Shape::Unknown))
            }
            // These pass their operand on to something that may test it.
            Kind::Bind(..) | Kind::Apply(..) => self.opaque(node.children(), at.tested()),
            _ => {
                let context = &Shape::Unknown;
                self.opaque(
                    node.children(),
                    At {
                        context,
                        ..at.operand()
                    },
                )
            }
        };
        if node.keeps_array { unknown() } else { outcome }
    }

    fn opaque(&mut self, nodes: impl IntoIterator<Item = &'m Node>, at: At<'_, 'm>) -> Outcome<'m> {
        for node in nodes {
            self.node(node, at);
        }
        unknown()
    }

    /// A path or a filtered value, `whole`, that starts with `head`, which is also the first of
    /// `steps` if there are any.
    fn chain(
        &mut self,
        whole: &'m Node,
        head: &'m Node,
        steps: &'m [ast::Step],
        at: At<'_, 'm>,
    ) -> Outcome<'m> {
        let (start, predicates) = match &head.kind {
            Kind::Filter(start, predicates) => (&**start, &predicates[..]),
            _ => (head, &[][..]),
        };
        let (span, text) = at.scope.locate(whole);
        let mut read = Read {
            span,
            text,
            root: Shape::Unknown,
            steps: Vec::new(),
            is_of_input: false,
        };
        let skipped = self.start(&mut read, start, steps, at);
        for predicate in predicates {
            self.predicate(&mut read, predicate, at);
        }
        let mut is_plain = !steps.iter().any(|step| step.node.keeps_array);
        let mut rest = steps.iter().enumerate().skip(skipped).peekable();
        while let Some((position, step)) = rest.next_if(|(position, step)| {
            !step.binds() && (*position == skipped || matches!(step.node.kind, Kind::Name(_)))
        }) {
            if let (Kind::Name(name), true) = (&step.node.kind, position > skipped) {
                read.steps.push(Step::Field(name));
            }
            for predicate in step.predicates() {
                self.predicate(&mut read, predicate, at);
            }
        }
        let mut context = item_of(&read);
        for (position, step) in rest {
            is_plain = false;
            if position > skipped {
                self.node(
                    &step.node,
                    At {
                        context: &context,
                        ..at.operand()
                    },
                );
            }
            context = Shape::Unknown;
            self.opaque(
                step.predicates(),
                At {
                    context: &context,
                    ..at.operand()
                },
            );
        }
        let found = self.follow(&read, at.need);
        if let (Ok(found), Need::Tested) = (&found, at.need) {
            self.note_test(&found.shape, Test::NotNull);
        }
        if found.is_err() && at.need == Need::Tested {
            self.guard(&read.steps[found.as_ref().err()?.position..]);
        }
        if is_plain { found.ok() } else { unknown() }
    }

    /// Gives `read` its root, and says how many of `steps` that takes besides the first.
    fn start(
        &mut self,
        read: &mut Read<'m>,
        start: &'m Node,
        steps: &'m [ast::Step],
        at: At<'_, 'm>,
    ) -> usize {
        match &start.kind {
            Kind::Variable(name) if at.scope.locals.contains(&**name) => {}
            Kind::Variable(name) if name == "states" => {
                let [first, second, ..] = steps else { return 0 };
                let Kind::Name(member) = &second.node.kind else {
                    return 0;
                };
                if first.binds()
                    || !first.stages.is_empty()
                    || !matches!(first.node.kind, Kind::Variable(_))
                {
                    return 0;
                }
                read.is_of_input = member == "input";
                read.root = match (&**member, &self.result) {
                    ("input", _) => self.input.clone(),
                    ("context", _) => self.context(),
                    (_, Some((name, result))) if name == member => result.clone(),
                    _ => Shape::Unknown,
                };
                return 1;
            }
            Kind::Variable(name) => {
                read.root = self.variables(name);
                read.steps.push(Step::Member(name));
            }
            Kind::Name(name) => {
                read.root = at.context.clone();
                read.steps.push(Step::Field(name));
            }
            _ => {
                let found = self.node(start, at.operand()).filter(|it| it.is_certain);
                read.root = found.map_or(Shape::Unknown, |it| it.shape);
            }
        }
        0
    }

    fn predicate(&mut self, read: &mut Read<'m>, predicate: &'m Node, at: At<'_, 'm>) {
        let index = if let Kind::Integer(index) = predicate.kind {
            usize::try_from(index).ok()
        } else {
            self.truth(
                predicate,
                At {
                    context: &item_of(read),
                    ..at.operand()
                },
                true,
            );
            None
        };
        read.steps.push(Step::Pick(index));
    }

    fn constructor(&mut self, pairs: &'m [Pair], at: At<'_, 'm>) -> Shape<'m> {
        let (mut members, mut is_plain) = (Vec::new(), true);
        let mut names = HashSet::new();
        for (key, value) in pairs {
            self.node(key, at);
            // A member whose value is undefined is left out. The read answers for that.
            let found = self
                .node(value, at)
                .unwrap_or(Found::perhaps(Shape::Unknown));
            match literal(key).filter(|name| names.insert(*name)) {
                Some(name) => members.push(Member {
                    name,
                    shape: found.shape,
                    is_certain: found.is_certain,
                    span: Some(at.scope.locate(value).0),
                }),
                None => is_plain = false,
            }
        }
        Shape::object(members, (!is_plain).then_some(Shape::Unknown))
    }

    fn binary(
        &mut self,
        operator: Operator,
        operands: [&'m Node; 2],
        at: At<'_, 'm>,
    ) -> Outcome<'m> {
        let boolean = |truth: Truth| {
            Some(Found::certain(
                truth.map_or(Shape::Scalar(Kinds::BOOL), Shape::Bool),
            ))
        };
        let (kinds, at) = match operator {
            Operator::And | Operator::Or => {
                let test = |this: &mut Self, node| this.truth(node, at.operand(), false);
                return boolean(self.until(operator == Operator::Or, operands, test));
            }
            Operator::Equal | Operator::NotEqual => {
                let asks_for_null = operands.iter().any(|it| matches!(it.kind, Kind::Null));
                let at = if asks_for_null {
                    at.tested()
                } else {
                    at.operand()
                };
                let values = operands.map(|it| self.node(it, at));
                let [left, right] =
                    [0, 1].map(|it| at.scope.operand(operands[it], values[it].as_ref()));
                self.note_equality(&left, &right);
                if let Some(found) = values[0].as_ref().filter(|_| asks_for_null) {
                    self.note_tested_place(operands[0].range.start, found);
                }
                // Both operators are false for what is undefined.
                return boolean(match values {
                    [Some(left), Some(right)] => are_equal(&left.shape, &right.shape)
                        .map(|are_equal| are_equal == (operator == Operator::Equal))
                        .filter(|&truth| !truth || (left.is_certain && right.is_certain)),
                    _ => None,
                });
            }
            Operator::In => return boolean(self.membership(operands, at.operand())),
            Operator::Add
            | Operator::Subtract
            | Operator::Multiply
            | Operator::Divide
            | Operator::Remainder => (Kinds::NUMBER, at),
            Operator::Concatenate => (Kinds::STRING, at.operand()),
            _ => (Kinds::BOOL, at.operand()),
        };
        self.opaque(operands, at);
        Some(Found::perhaps(Shape::Scalar(kinds)))
    }

    /// `value in list`, which compares the value with each item.
    fn membership(&mut self, [value, list]: [&'m Node; 2], at: At<'_, 'm>) -> Truth {
        let found = self.node(value, at);
        let value = at.scope.operand(value, found.as_ref());
        let (items, at) = match &list.kind {
            Kind::Array(items) if !list.keeps_array => (&items[..], at.tested()),
            _ => (std::slice::from_ref(list), at),
        };
        let mut matches = Vec::new();
        for item in items {
            let item = at.scope.operand(item, self.node(item, at).as_ref());
            self.note_equality(&value, &item);
            matches.push(are_equal(&value.shape, &item.shape));
        }
        let is_among = matches
            .into_iter()
            .collect::<Option<Vec<_>>>()?
            .contains(&true);
        found.is_some_and(|it| it.is_certain).then_some(is_among)
    }

    /// A value cast to a Boolean. A path that stands alone as a test may be a test of presence.
    fn truth(&mut self, node: &'m Node, at: At<'_, 'm>, stands_alone: bool) -> Truth {
        let tests_presence = stands_alone && matches!(node.kind, Kind::Path(_) | Kind::Variable(_));
        let is_outermost = self.condition_reads.is_none();
        self.condition_reads.get_or_insert_default();
        let found = self.node(node, if tests_presence { at.tested() } else { at });
        self.condition_reads.take_if(|_| is_outermost);
        let found = found?;
        match found.shape {
            Shape::Bool(truth) if found.is_certain || !truth => Some(truth),
            _ => None,
        }
    }

    fn conditional(
        &mut self,
        test: &'m Node,
        then: &'m Node,
        otherwise: Option<&'m Node>,
        at: At<'_, 'm>,
    ) -> Outcome<'m> {
        match self.truth(test, at.operand(), true) {
            Some(true) => return self.node(then, at),
            Some(false) => return self.node(otherwise?, at),
            None => {}
        }
        let was_conditional = std::mem::replace(&mut self.is_conditional, true);
        let arms = [Some(then), otherwise].map(|arm| self.node(arm?, at));
        self.is_conditional = was_conditional;
        let shapes: Vec<_> = arms.into_iter().flatten().map(|it| it.shape).collect();
        Some(Found::perhaps(Shape::any_of(&shapes)))
    }

    fn function(&mut self, callee: &'m Node, arguments: &'m [Node], at: At<'_, 'm>) -> Outcome<'m> {
        let machine = self.solver.analysis.machine;
        let name = match &callee.kind {
            Kind::Variable(name)
                if !at.scope.locals.contains(&**name)
                    && !machine.can_read(self.state.scope, name) =>
            {
                &**name
            }
            // The user's own function may test its arguments.
            _ => return self.opaque(arguments, at.tested()),
        };
        if arguments
            .iter()
            .any(|it| matches!(it.kind, Kind::Placeholder))
        {
            return self.opaque(arguments, at.tested());
        }
        let boolean = Shape::Scalar(Kinds::BOOL);
        match (name, arguments) {
            ("exists", [value]) => {
                let (guards, tested) = (self.world.guards.clone(), self.world.tested.clone());
                let Some(found) = self.node(value, at.tested()) else {
                    // The outcome is known, so nothing needs excusing.
                    self.world.guards = guards;
                    return Some(Found::certain(Shape::Bool(false)));
                };
                // `null` exists too.
                self.world.tested = tested;
                self.note_test(&found.shape, Test::Present);
                self.note_tested_place(value.range.start, &found);
                Some(Found::certain(if found.is_certain {
                    Shape::Bool(true)
                } else {
                    boolean
                }))
            }
            ("not", [value]) => Some(match self.node(value, at.tested()) {
                Some(Found {
                    shape: Shape::Bool(truth),
                    is_certain: true,
                    ..
                }) => Found::certain(Shape::Bool(!truth)),
                _ => Found::perhaps(boolean),
            }),
            (
                "merge",
                [
                    Node {
                        kind: Kind::Array(objects),
                        ..
                    },
                ],
            ) => {
                let mut merged: Option<Shape<'m>> = None;
                for object in objects {
                    let Some(found) = self.node(object, at.operand()) else {
                        continue;
                    };
                    merged = Some(match (merged, found.shape) {
                        (None, shape @ Shape::Typed(_)) => shape,
                        (earlier, shape) => {
                            let shape = if found.is_certain {
                                shape
                            } else {
                                shape.join(&Shape::record([]))
                            };
                            earlier.map_or(shape.clone(), |it| it.merge(&shape))
                        }
                    });
                }
                let merged = merged.filter(|it| matches!(it, Shape::Object(_)));
                Some(Found::perhaps(merged.unwrap_or(Shape::Unknown)))
            }
            _ => {
                self.opaque(
                    arguments,
                    if TOLERANT.contains(&name) {
                        at.tested()
                    } else {
                        at.operand()
                    },
                );
                Some(Found::perhaps(result_of(name)))
            }
        }
    }
}

#[expect(
    clippy::unnecessary_wraps,
    reason = "it makes the `Outcome` that callers return"
)]
fn unknown<'m>() -> Outcome<'m> {
    Some(Found::perhaps(Shape::Unknown))
}

/// The context of a predicate or a step that comes after `read`.
fn item_of<'m>(read: &Read<'m>) -> Shape<'m> {
    let found = read.root.follow(&read.steps).ok();
    found.map_or(Shape::Unknown, |it| Shape::sequence(it.shape))
}

/// The text of a string literal, unless a setting may change it.
fn literal(node: &Node) -> Option<&str> {
    match &node.kind {
        Kind::String(text) if !text.contains("${") => Some(text),
        _ => None,
    }
}

fn result_of<'m>(function: &str) -> Shape<'m> {
    match function {
        "abs" | "average" | "ceil" | "count" | "floor" | "length" | "max" | "millis" | "min"
        | "number" | "random" | "round" | "sum" | "toMillis" => Shape::Scalar(Kinds::NUMBER),
        "fromMillis" | "join" | "lowercase" | "now" | "replace" | "string" | "substring"
        | "trim" | "type" | "uppercase" | "uuid" => Shape::Scalar(Kinds::STRING),
        "boolean" | "contains" => Shape::Scalar(Kinds::BOOL),
        _ => Shape::Unknown,
    }
}

fn collect_locals<'m>(node: &'m Node, locals: &mut HashSet<&'m str>) {
    match &node.kind {
        Kind::Bind(name, _) => _ = locals.insert(name),
        Kind::Lambda { parameters, .. } => locals.extend(parameters.iter().map(String::as_str)),
        Kind::Path(path) => {
            for step in &path.steps {
                let later = step.stages.iter().filter_map(|stage| match stage {
                    Stage::Index(name) => Some(name),
                    Stage::Filter(_) => None,
                });
                let names = step.focus.iter().chain(&step.index).chain(later);
                locals.extend(names.map(String::as_str));
            }
        }
        _ => {}
    }
    for child in node.children() {
        collect_locals(child, locals);
    }
}
