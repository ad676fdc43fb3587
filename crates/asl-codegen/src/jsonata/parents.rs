//! Finds the step whose context each `%` stands for.

use std::ops::Range;

use super::ast::{Kind, Node, Pair, Stage, Step};
use super::{SyntaxError, steps};

/// A `%` whose step has not been found yet.
struct Search {
    parent: usize,
    /// How many more steps that go down a level it has to undo.
    levels: usize,
    range: Range<usize>,
}

type Searches = Result<Vec<Search>, SyntaxError>;

pub fn resolve(root: &mut Node) -> Result<(), SyntaxError> {
    visit(root)?
        .first()
        .map_or(Ok(()), |search| Err(search.failure()))
}

/// Gives the searches that go on outside `node`. Those in a function, a grouping or an operand of
/// `~>` end there, and their `%` is undefined.
fn visit(node: &mut Node) -> Searches {
    let range = node.range.clone();
    match &mut node.kind {
        &mut Kind::Parent(parent) => Ok(vec![Search {
            parent,
            levels: 1,
            range,
        }]),
        Kind::Path(path) => {
            let mut open = Vec::new();
            for position in 0..path.steps.len() {
                let steps = &mut path.steps[..=position];
                for search in visit(&mut steps[position].node)? {
                    open.extend(search.through(&mut steps[..position])?);
                }
                let predicates =
                    steps[position]
                        .stages
                        .iter_mut()
                        .filter_map(|stage| match stage {
                            Stage::Filter(predicate) => Some(predicate),
                            Stage::Index(_) => None,
                        });
                for search in visit_all(predicates)? {
                    open.extend(search.through(steps)?);
                }
            }
            visit_all(both(path.group.as_deref_mut().unwrap_or_default()))?;
            Ok(open)
        }
        Kind::Filter(base, predicates) => {
            let mut open = visit(base)?;
            let searches = visit_all(predicates)?;
            if !searches.is_empty() {
                *node = steps::path_of(steps::take(node));
            }
            for search in searches {
                open.extend(search.within(node)?);
            }
            Ok(open)
        }
        Kind::Group(base, pairs) => visit_all(both(pairs)).and_then(|_| visit(base)),
        Kind::Call(callee, arguments) => visit(callee).and_then(|_| visit_all(arguments)),
        Kind::Sort(terms) => visit_all(terms.iter_mut().map(|term| &mut term.key)),
        Kind::Negate(only) | Kind::Bind(_, only) => visit(only),
        Kind::Binary(_, left, right) | Kind::Range(left, right) => visit_all([&mut **left, right]),
        Kind::Array(nodes) | Kind::Block(nodes) => visit_all(nodes),
        Kind::Object(pairs) => visit_all(both(pairs)),
        Kind::Condition {
            test,
            then,
            otherwise,
        } => visit_all(
            [&mut **test, then]
                .into_iter()
                .chain(otherwise.as_deref_mut()),
        ),
        Kind::Apply(left, right) => visit_all([&mut **left, right]).map(|_| Vec::new()),
        Kind::Lambda { body, .. } => visit(body).map(|_| Vec::new()),
        Kind::Transform {
            pattern,
            update,
            delete,
        } => {
            let parts = [&mut **pattern, update]
                .into_iter()
                .chain(delete.as_deref_mut());
            visit_all(parts).map(|_| Vec::new())
        }
        _ => Ok(Vec::new()),
    }
}

fn visit_all<'a>(nodes: impl IntoIterator<Item = &'a mut Node>) -> Searches {
    let mut open = Vec::new();
    for node in nodes {
        open.extend(visit(node)?);
    }
    Ok(open)
}

fn both(pairs: &mut [Pair]) -> impl Iterator<Item = &mut Node> {
    pairs.iter_mut().flat_map(|(key, value)| [key, value])
}

impl Search {
    /// Walks back through `steps`, and gives itself if they are not enough.
    fn through(mut self, steps: &mut [Step]) -> Result<Option<Self>, SyntaxError> {
        for position in (0..steps.len()).rev() {
            // Steps with `@` leave the context alone, so a run of them counts once.
            if position > 0
                && steps[position - 1..=position]
                    .iter()
                    .all(|step| step.focus.is_some())
            {
                continue;
            }
            let step = &mut steps[position];
            if let Kind::Name(_) | Kind::Wildcard = step.node.kind {
                self.levels -= 1;
                if self.levels == 0 {
                    step.parents.push(self.parent);
                    return Ok(None);
                }
            } else if let Some(search) = self.within(&mut step.node)? {
                self = search;
            } else {
                step.exports_parents = true;
                return Ok(None);
            }
        }
        Ok(Some(self))
    }

    fn within(mut self, node: &mut Node) -> Result<Option<Self>, SyntaxError> {
        if let Kind::Wildcard | Kind::Filter(..) = node.kind {
            *node = steps::path_of(steps::take(node));
        }
        match &mut node.kind {
            Kind::Parent(_) => {
                self.levels += 1;
                Ok(Some(self))
            }
            Kind::Path(path) if path.group.is_none() => self.through(&mut path.steps),
            Kind::Block(statements) => match statements.last_mut() {
                Some(last) => self.within(last),
                None => Ok(Some(self)),
            },
            _ => Err(self.failure()),
        }
    }

    fn failure(&self) -> SyntaxError {
        let message = "no earlier step of the path gives this `%` a parent";
        SyntaxError::new("S0217", message, self.range.clone())
    }
}
