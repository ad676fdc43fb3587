//! The JSON document of a typed workflow, as the compiler sees it.
//!
//! The document is never built. It is a *view*: a tree of templates and literals whose leaves are
//! parts of slots, which hold the user's values. `ResultPath` and the like change only the view.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::slots::SlotId;
use crate::emit::expr::json_of;
use crate::ir::{Expr, ExprKind, ScopeId};

/// At least the length of a number, and of the JSON that `lambda:invoke` puts around a payload.
const SCALAR_BYTES: usize = 24;
const ENVELOPE_BYTES: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum View<'m> {
    Absent,
    Literal(Literal<'m>),
    /// A string literal of JSONata.
    Str(&'m str),
    Part(Root, Vec<Step<'m>>),
    /// A slot that holds a number or a Boolean.
    Scalar(Location),
    /// Of the iteration whose body is this scope.
    Index(ScopeId),
    Object {
        members: Rc<[(&'m str, Self)]>,
        /// Whether a member may turn out to be absent, as in JSONata's constructor.
        may_lack: bool,
    },
    Array(Rc<[Self]>),
    /// An object, or nothing, with a member that a `ResultPath` has set.
    With(Rc<(Self, &'m str, Self)>),
    /// A Map's result: for each frame of the scope that the slot holds, this view of it.
    Each(Location, ScopeId, Rc<Self>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Slot(Location),
    /// The result of `lambda:invoke`, without its payload.
    Envelope,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub holder: Holder,
    pub slot: SlotId,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holder {
    Frame(ScopeId),
    /// A local of the state's function, which stores nothing until nothing more can fail.
    Local,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step<'m> {
    Member(&'m str),
    Index(u32),
    /// The item of the iteration whose body is this scope.
    Item(ScopeId),
    /// JSONata's names, which apply to each item of an array that they meet.
    Names(Vec<&'m str>),
}

#[derive(Clone)]
pub struct Literal<'m> {
    pub expr: &'m Expr,
    pub json: Rc<str>,
}

/// All that a state can read when it is entered by one route.
#[derive(Clone, PartialEq, Eq)]
pub struct Document<'m> {
    pub data: View<'m>,
    pub variables: BTreeMap<&'m str, View<'m>>,
    /// The route by which the Parallel or Map around this scope was entered.
    pub origin: usize,
}

/// What a view adds to the slots that it is made of.
#[derive(Clone, Copy, Default)]
pub struct Size {
    pub nodes: usize,
    pub depth: usize,
    /// At least the length of its keys, literals and punctuation.
    pub bytes: usize,
}

impl PartialEq for Literal<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.json == other.json
    }
}

impl Eq for Literal<'_> {}

impl std::hash::Hash for Literal<'_> {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.json.hash(hasher);
    }
}

impl<'m> View<'m> {
    /// `None` unless `expr` is a literal throughout.
    pub fn literal(expr: &'m Expr) -> Option<Self> {
        let json = json_of(expr)?.into();
        Some(Self::Literal(Literal { expr, json }))
    }

    pub fn whole(holder: Holder, slot: SlotId) -> Self {
        Self::Part(Root::Slot(Location { holder, slot }), Vec::new())
    }

    pub fn object(members: impl Into<Rc<[(&'m str, Self)]>>) -> Self {
        Self::Object {
            members: members.into(),
            may_lack: false,
        }
    }

    /// The slot, if it is all of one.
    pub fn as_whole(&self) -> Option<Location> {
        match self {
            Self::Part(Root::Slot(location), steps) if steps.is_empty() => Some(*location),
            _ => None,
        }
    }

    /// Whether it is an array, as far as the compiler can tell.
    pub fn is_array(&self) -> bool {
        match self {
            Self::Literal(literal) => matches!(literal.expr.kind, ExprKind::Array(_)),
            _ => matches!(self, Self::Array(_) | Self::Each(..)),
        }
    }

    pub fn member(&self, name: &'m str) -> Self {
        let found = match self {
            Self::Part(..) => return self.then(Step::Member(name)),
            Self::With(with) if with.1 == name => return with.2.clone(),
            Self::With(with) => return with.0.member(name),
            Self::Object { members, .. } => {
                (members.iter().find(|it| it.0 == name)).map(|it| it.1.clone())
            }
            Self::Literal(literal) => match &literal.expr.kind {
                ExprKind::Object(members) => {
                    (members.iter().find(|it| it.0 == name)).and_then(|it| Self::literal(&it.1))
                }
                _ => None,
            },
            _ => None,
        };
        found.unwrap_or(Self::Absent)
    }

    /// `None` if only the JSON can tell.
    pub fn item(&self, index: u32) -> Option<Self> {
        let found = match self {
            Self::Part(..) => Some(self.then(Step::Index(index))),
            Self::Each(..) => return None,
            Self::Array(items) => items.get(index as usize).cloned(),
            Self::Literal(literal) => match &literal.expr.kind {
                ExprKind::Array(items) => items.get(index as usize).and_then(Self::literal),
                _ => None,
            },
            _ => None,
        };
        Some(found.unwrap_or(Self::Absent))
    }

    /// Follows JSONata's names. `None` if only the JSON can tell.
    pub fn names(&self, names: &[&'m str]) -> Option<Self> {
        match (self, names) {
            (_, []) => Some(self.clone()),
            (Self::Part(..), _) => Some(self.then(Step::Names(names.to_vec()))),
            (Self::With(with), [name, ..]) if with.1 != *name => with.0.names(names),
            _ if self.is_array() => None,
            (_, [name, rest @ ..]) => self.member(name).names(rest),
        }
    }

    /// Adds a step to a part of a slot.
    pub fn then(&self, step: Step<'m>) -> Self {
        match self {
            Self::Part(root, steps) => Self::Part(*root, [steps, &[step][..]].concat()),
            _ => Self::Absent,
        }
    }

    /// Applies a `ResultPath`, and adds to `holders` the parts that must be objects or absent.
    /// `None` if it cannot apply.
    pub fn place(&self, names: &[&'m str], value: Self, holders: &mut Vec<Self>) -> Option<Self> {
        let [name, rest @ ..] = names else {
            return Some(value);
        };
        if matches!(self, Self::Part(..)) {
            holders.push(self.clone());
        }
        self.set(name, self.member(name).place(rest, value, holders)?)
    }

    /// A member that is there keeps its place, so that a loop comes back to the same view.
    fn set(&self, name: &'m str, value: Self) -> Option<Self> {
        Some(match self {
            Self::Absent => Self::object([(name, value)]),
            Self::Object {
                members,
                may_lack: false,
            } => {
                let mut members = members.to_vec();
                match members.iter_mut().find(|it| it.0 == name) {
                    Some(member) => member.1 = value,
                    None => members.push((name, value)),
                }
                Self::object(members)
            }
            Self::With(with) if with.1 == name => {
                Self::With(Rc::new((with.0.clone(), name, value)))
            }
            Self::With(with) if with.0.has_set(name) => {
                Self::With(Rc::new((with.0.set(name, value)?, with.1, with.2.clone())))
            }
            Self::Literal(literal) if !matches!(literal.expr.kind, ExprKind::Object(_)) => {
                return None;
            }
            Self::Literal(_) | Self::Part(..) | Self::Object { .. } | Self::With(_) => {
                Self::With(Rc::new((self.clone(), name, value)))
            }
            _ => return None,
        })
    }

    fn has_set(&self, name: &str) -> bool {
        matches!(self, Self::With(with) if with.1 == name || with.0.has_set(name))
    }

    fn children(&self) -> Vec<&Self> {
        match self {
            Self::Object { members, .. } => members.iter().map(|it| &it.1).collect(),
            Self::Array(items) => items.iter().collect(),
            Self::With(with) => vec![&with.0, &with.2],
            Self::Each(_, _, element) => vec![element],
            _ => Vec::new(),
        }
    }

    /// Visits each slot that it reads, but for those inside the frames of a Map's result.
    pub fn each_slot(&self, visit: &mut dyn FnMut(Location, &[Step<'m>])) {
        match self {
            Self::Part(Root::Slot(location), steps) => visit(*location, steps),
            Self::Scalar(location) => visit(*location, &[]),
            Self::Each(location, scope, element) => {
                visit(*location, &[]);
                element.each_slot(&mut |inner, steps| {
                    if inner.holder != Holder::Frame(*scope) {
                        visit(inner, steps);
                    }
                });
            }
            _ => (self.children().iter()).for_each(|child| child.each_slot(visit)),
        }
    }

    /// The same view, once its slots have moved.
    pub fn relocate(&self, to: &dyn Fn(Location) -> Location) -> Self {
        match self {
            Self::Part(Root::Slot(location), steps) => {
                Self::Part(Root::Slot(to(*location)), steps.clone())
            }
            Self::Scalar(location) => Self::Scalar(to(*location)),
            Self::Object { members, may_lack } => Self::Object {
                members: members.iter().map(|it| (it.0, it.1.relocate(to))).collect(),
                may_lack: *may_lack,
            },
            Self::Array(items) => Self::Array(items.iter().map(|it| it.relocate(to)).collect()),
            Self::With(it) => Self::With(Rc::new((it.0.relocate(to), it.1, it.2.relocate(to)))),
            Self::Each(location, scope, element) => {
                Self::Each(to(*location), *scope, Rc::new(element.relocate(to)))
            }
            _ => self.clone(),
        }
    }

    pub fn size(&self) -> Size {
        // A byte of text takes at most six in JSON.
        let key = |name: &str| name.len() * 6 + 4;
        let (bytes, depth) = match self {
            Self::Literal(literal) => (literal.json.len(), depth_of(literal.expr)),
            Self::Str(text) => (key(text), 0),
            Self::Part(Root::Envelope, _) => (ENVELOPE_BYTES, 3),
            // JSONata's names may gather an array.
            Self::Part(..) | Self::Absent => (2, 1),
            Self::Scalar(_) | Self::Index(_) => (SCALAR_BYTES, 0),
            Self::Object { members, .. } => {
                (members.iter().map(|it| key(it.0)).sum::<usize>() + 2, 0)
            }
            Self::Array(items) => (items.len() + 2, 0),
            Self::With(with) => (key(with.1), 0),
            Self::Each(..) => (0, 0),
        };
        let own = Size {
            nodes: 1,
            depth,
            bytes,
        };
        let children = self.children().into_iter().map(Self::size);
        children.fold(own, |sum, child| Size {
            nodes: sum.nodes + child.nodes,
            depth: sum.depth.max(child.depth + 1),
            bytes: sum.bytes + child.bytes,
        })
    }

    /// How often the same byte of a slot can occur in it, at most.
    pub fn multiplicity(&self) -> usize {
        let mut paths = Vec::new();
        self.weighed_paths(&mut paths);
        paths.sort();
        // Sorted, each path directly follows those that lead to it.
        let (mut enclosing, mut most) = (Vec::<&Path<'m>>::new(), 1);
        for path in &paths {
            while enclosing.pop_if(|outer| !encloses(outer, path)).is_some() {}
            enclosing.push(path);
            most = most.max(enclosing.len());
        }
        most
    }

    /// The slot of a Map's result is weighed with all that its items show.
    fn weighed_paths(&self, paths: &mut Vec<Path<'m>>) {
        match self {
            Self::Part(Root::Slot(location), steps) => paths.push(Path::new(*location, steps)),
            Self::Each(location, ..) => paths.push(Path::new(*location, &[])),
            _ => (self.children().iter()).for_each(|child| child.weighed_paths(paths)),
        }
    }
}

/// The names that lead to a part of a slot, up to the first array. Parts whose paths differ before
/// either ends have no byte in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Path<'m>(Location, Vec<&'m str>);

impl<'m> Path<'m> {
    pub fn new(location: Location, steps: &[Step<'m>]) -> Self {
        let mut names = Vec::new();
        for step in steps {
            match step {
                Step::Member(name) => names.push(*name),
                Step::Names(more) => names.extend(more),
                Step::Index(_) | Step::Item(_) => break,
            }
        }
        Self(location, names)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        encloses(self, other) || encloses(other, self)
    }
}

fn encloses(outer: &Path<'_>, inner: &Path<'_>) -> bool {
    outer.0 == inner.0 && inner.1.starts_with(&outer.1)
}

fn depth_of(expr: &Expr) -> usize {
    let deepest = match &expr.kind {
        ExprKind::Array(items) => items.iter().map(depth_of).max(),
        ExprKind::Object(members) => members.iter().map(|it| depth_of(&it.1)).max(),
        _ => return 0,
    };
    1 + deepest.unwrap_or(0)
}

impl<'m> Document<'m> {
    pub fn views(&self) -> impl Iterator<Item = &View<'m>> {
        std::iter::once(&self.data).chain(self.variables.values())
    }

    /// The slots that it reads, in order.
    pub fn locations(&self) -> std::collections::BTreeSet<Location> {
        let mut locations = std::collections::BTreeSet::new();
        for view in self.views() {
            view.each_slot(&mut |location, _| _ = locations.insert(location));
        }
        locations
    }

    pub fn relocate(&self, to: &dyn Fn(Location) -> Location) -> Self {
        let variables = self.variables.iter();
        Self {
            data: self.data.relocate(to),
            variables: variables
                .map(|(name, it)| (*name, it.relocate(to)))
                .collect(),
            origin: self.origin,
        }
    }
}
