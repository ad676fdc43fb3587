//! How `.`, `[...]`, `{...}`, `^(...)`, `@` and `#` extend what is on their left.

use std::mem;
use std::ops::Range;

use super::SyntaxError;
use super::ast::{Kind, Node, Pair, Path, Stage, Step};

type Outcome = Result<(), SyntaxError>;

/// `node`, made a path if it is none. Its predicates become those of the step.
pub fn path_of(node: Node) -> Node {
    let (range, keeps_array, height) = (node.range.clone(), node.keeps_array, node.height + 1);
    let step = match node.kind {
        Kind::Path(_) => return node,
        Kind::Filter(base, predicates) => Step {
            stages: predicates.into_iter().map(Stage::Filter).collect(),
            ..Step::new(*base)
        },
        _ => Step::new(node),
    };
    let kind = Kind::Path(Path {
        steps: vec![step],
        group: None,
    });
    Node {
        kind,
        range,
        keeps_array,
        height,
    }
}

/// Moves a node out of its place.
pub fn take(node: &mut Node) -> Node {
    let range = node.range.clone();
    mem::replace(node, Node::new(Kind::Null, range))
}

pub fn join(left: &mut Node, right: Node) -> Outcome {
    let right = path_of(right);
    let Kind::Path(Path { steps, .. }) = right.kind else {
        return Ok(());
    };
    // Only the step before the dot and those after it are new to being steps.
    let known = append(left, steps).saturating_sub(1);
    left.keeps_array |= right.keeps_array;
    let Kind::Path(path) = &mut left.kind else {
        return Ok(());
    };
    for step in &mut path.steps[known..] {
        if matches!(&step.node.kind, Kind::Filter(base, _) if is_literal(base)) {
            let Kind::Path(mut only) = path_of(take(&mut step.node)).kind else {
                continue;
            };
            *step = only.steps.swap_remove(0);
        }
        match &mut step.node {
            Node {
                kind: Kind::String(name),
                ..
            } => step.node.kind = Kind::Name(mem::take(name)),
            literal if is_literal(literal) => {
                let message = "a literal cannot be a step of a path; put a name in backticks";
                return Err(SyntaxError::new("S0213", message, literal.range.clone()));
            }
            _ => {}
        }
    }
    Ok(())
}

pub fn sort(left: &mut Node, terms: Node) {
    append(left, vec![Step::new(terms)]);
}

pub fn filter(left: &mut Node, predicate: Node, bracket: Range<usize>) -> Outcome {
    let height = left.height.max(predicate.height) + 1;
    if let Some(step) = last_step(left) {
        step.stages.push(Stage::Filter(predicate));
    } else if let Kind::Filter(_, predicates) = &mut left.kind {
        predicates.push(predicate);
    } else if let Kind::Group(..) = left.kind {
        return Err(SyntaxError::new(
            "S0209",
            "a predicate cannot follow a grouping",
            bracket,
        ));
    } else {
        let base = take(left);
        left.keeps_array = base.keeps_array;
        left.kind = Kind::Filter(Box::new(base), vec![predicate]);
    }
    left.height = height;
    Ok(())
}

pub fn group(left: &mut Node, pairs: Vec<Pair>, brace: Range<usize>) -> Outcome {
    let heights = pairs
        .iter()
        .map(|(key, value)| key.height.max(value.height));
    let height = heights.fold(left.height, usize::max) + 1;
    match &mut left.kind {
        Kind::Group(..) | Kind::Path(Path { group: Some(_), .. }) => {
            return Err(SyntaxError::new(
                "S0210",
                "a step can have only one grouping",
                brace,
            ));
        }
        Kind::Path(path) => path.group = Some(pairs),
        _ => left.kind = Kind::Group(Box::new(take(left)), pairs),
    }
    left.height = height;
    Ok(())
}

pub fn focus(left: &mut Node, name: String, at: Range<usize>) -> Outcome {
    *left = path_of(take(left));
    match last_step(left) {
        Some(step) if !step.stages.is_empty() => {
            return Err(SyntaxError::new(
                "S0215",
                "`@` must come before a step's predicates",
                at,
            ));
        }
        Some(step) if !matches!(step.node.kind, Kind::Sort(_)) => step.focus = Some(name),
        _ => return Err(SyntaxError::new("S0216", "`@` must come before a sort", at)),
    }
    Ok(())
}

pub fn index(left: &mut Node, name: String) {
    *left = path_of(take(left));
    left.height += 1;
    match last_step(left) {
        Some(step) if step.stages.is_empty() => step.index = Some(name),
        Some(step) => step.stages.push(Stage::Index(name)),
        None => {}
    }
}

/// Adds steps to `left`, and gives the number that it had.
fn append(left: &mut Node, steps: Vec<Step>) -> usize {
    if !matches!(left.kind, Kind::Path(_)) {
        let first = take(left);
        (left.keeps_array, left.height) = (first.keeps_array, first.height + 1);
        left.kind = Kind::Path(Path {
            steps: vec![Step::new(first)],
            group: None,
        });
    }
    // Each step becomes a call around those before it, except that a run of names is one call.
    for step in steps.iter().filter(|step| step.plain_name().is_none()) {
        let heights = step.predicates().map(|predicate| predicate.height);
        left.height = heights.fold(left.height.max(step.node.height), usize::max) + 1;
    }
    let Kind::Path(path) = &mut left.kind else {
        return 0;
    };
    let known = path.steps.len();
    path.steps.extend(steps);
    known
}

fn last_step(node: &mut Node) -> Option<&mut Step> {
    match &mut node.kind {
        Kind::Path(path) => path.steps.last_mut(),
        _ => None,
    }
}

fn is_literal(node: &Node) -> bool {
    use Kind::{Bool, Float, Integer, Null, String};
    matches!(
        node.kind,
        Null | Bool(_) | Integer(_) | Float(_) | String(_)
    )
}
