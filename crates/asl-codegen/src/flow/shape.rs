//! What is known of a JSON value.

use std::rc::Rc;

use super::reply::Reply;
use super::{Kinds, Step};
use crate::ir::Span;

/// Past these a shape forgets its largest parts, so that operations on it stay cheap however a
/// machine nests or doubles its data.
const MAX_SIZE: usize = 1024;
const MAX_PARTS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape<'m> {
    Unknown,
    /// Never an array or an object.
    Scalar(Kinds),
    Bool(bool),
    Number(&'m serde_json::Number),
    String(&'m str),
    /// The name of an error that a catcher lists, or `None` if it is unclear which.
    ErrorName(Option<&'m str>),
    /// Any number of these.
    Array(Rc<Self>),
    Tuple(Rc<Tuple<'m>>),
    Object(Rc<Object<'m>>),
    /// What JSONata gives for a path through an array: one of these, or an array of them.
    Sequence(Rc<Self>),
    /// Whatever a Rust type has there.
    Typed(Rc<Place<'m>>),
    /// An object in the result of a service integration.
    Reply(Reply),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Tuple<'m> {
    size: usize,
    pub items: Vec<Shape<'m>>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Object<'m> {
    size: usize,
    /// Sorted by name.
    pub members: Vec<Member<'m>>,
    /// The `Unknown` or `Typed` value that `members` were written over. Without one, there are no
    /// other members.
    pub base: Option<Shape<'m>>,
}

#[derive(Clone, Debug, Eq)]
pub struct Member<'m> {
    pub name: &'m str,
    pub shape: Shape<'m>,
    pub is_certain: bool,
    /// Of its value, if a template or a constructor wrote it.
    pub span: Option<Span>,
}

/// Where a member was written makes no difference to the data.
impl PartialEq for Member<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.name, &self.shape, self.is_certain) == (other.name, &other.shape, other.is_certain)
    }
}

/// A part of a value that has a Rust type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place<'m> {
    pub origin: Origin,
    pub steps: Vec<Step<'m>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Input,
    /// The output of the method with this index.
    Method(usize),
}

impl<'m> Shape<'m> {
    pub fn typed(origin: Origin) -> Self {
        let steps = Vec::new();
        Self::Typed(Rc::new(Place { origin, steps }))
    }

    pub fn array(item: Self) -> Self {
        Self::Array(Rc::new(item.within(MAX_SIZE - 1)))
    }

    pub fn sequence(item: Self) -> Self {
        match item {
            Self::Unknown | Self::Sequence(_) => item,
            item => Self::Sequence(Rc::new(item.within(MAX_SIZE - 1))),
        }
    }

    pub fn tuple(mut items: Vec<Self>) -> Self {
        if items.len() > MAX_PARTS {
            return Self::array(Self::any_of(&items));
        }
        let size = prune(&mut items, |item| item);
        Self::Tuple(Rc::new(Tuple { size, items }))
    }

    /// The names of `members` are distinct.
    pub fn object(mut members: Vec<Member<'m>>, mut base: Option<Self>) -> Self {
        if members.len() > MAX_PARTS {
            (members, base) = (Vec::new(), Some(Self::Unknown));
        }
        members.sort_by_key(|member| member.name);
        Self::sorted_object(members, base)
    }

    /// An object with exactly these members.
    pub fn record(members: impl IntoIterator<Item = (&'m str, Self)>) -> Self {
        let members = members.into_iter();
        let members = members.map(|(name, shape)| Member::certain(name, shape));
        Self::object(members.collect(), None)
    }

    /// The narrowest shape that covers each of `shapes`.
    pub fn any_of(shapes: &[Self]) -> Self {
        let joined = shapes.iter().cloned().reduce(|all, next| all.join(&next));
        joined.unwrap_or(Self::Unknown)
    }

    pub fn kinds(&self) -> Kinds {
        match self {
            Self::Unknown | Self::Sequence(_) | Self::Typed(_) => Kinds::ANY,
            Self::Scalar(kinds) => *kinds,
            Self::Bool(_) => Kinds::BOOL,
            Self::Number(_) => Kinds::NUMBER,
            Self::String(_) | Self::ErrorName(_) => Kinds::STRING,
            Self::Array(_) | Self::Tuple(_) => Kinds::ARRAY,
            Self::Object(_) | Self::Reply(_) => Kinds::OBJECT,
        }
    }

    /// The string that it is known to be.
    pub fn text(&self) -> Option<&'m str> {
        match *self {
            Self::String(text) => Some(text),
            Self::ErrorName(name) => name,
            _ => None,
        }
    }

    /// The part of a Rust type that it is or, as JSONata's sequence, holds.
    pub fn typed_place(&self) -> Option<&Rc<Place<'m>>> {
        match self {
            Self::Sequence(item) => item.typed_place(),
            Self::Typed(place) => Some(place),
            _ => None,
        }
    }

    /// How many values it describes, counting itself.
    pub fn size(&self) -> usize {
        match self {
            Self::Array(item) | Self::Sequence(item) => 1 + item.size(),
            Self::Tuple(tuple) => tuple.size,
            Self::Object(object) => object.size,
            _ => 1,
        }
    }

    /// The narrowest shape that covers both.
    pub fn join(&self, other: &Self) -> Self {
        if self == other {
            return self.clone();
        }
        match (self, other) {
            (Self::Object(left), Self::Object(right)) => left.join(right),
            (Self::Reply(reply), object @ Self::Object(_))
            | (object @ Self::Object(_), Self::Reply(reply)) => object.join(&reply.expand()),
            (Self::Object(object), typed) | (typed, Self::Object(object))
                if matches!(typed, Self::Typed(_)) && object.base.as_ref() == Some(typed) =>
            {
                object.join(&Object::over(Some(typed.clone())))
            }
            (Self::Tuple(left), Self::Tuple(right)) if left.items.len() == right.items.len() => {
                let pairs = left.items.iter().zip(&right.items);
                Self::tuple(pairs.map(|(left, right)| left.join(right)).collect())
            }
            (Self::Array(_) | Self::Tuple(_), Self::Array(_) | Self::Tuple(_)) => {
                Self::array(Self::any_of(&[self.items(), other.items()].concat()))
            }
            _ => match self.kinds().or(other.kinds()) {
                kinds if kinds.overlaps(Kinds::CONTAINER) => Self::Unknown,
                kinds => Self::Scalar(kinds),
            },
        }
    }

    /// This object with a member set. If it is no object the write fails, and nothing is known.
    pub fn with(&self, member: Member<'m>) -> Self {
        let (mut members, base) = match self {
            Self::Object(object) if object.members.len() < MAX_PARTS => {
                (object.members.clone(), object.base.clone())
            }
            Self::Reply(reply) => return reply.expand().with(member),
            Self::Typed(_) => (Vec::new(), Some(self.clone())),
            _ => (Vec::new(), Some(Self::Unknown)),
        };
        match members.binary_search_by_key(&member.name, |it| it.name) {
            Ok(position) => members[position] = member,
            Err(position) => members.insert(position, member),
        }
        Self::sorted_object(members, base)
    }

    /// The shallow merge of two objects.
    pub fn merge(&self, later: &Self) -> Self {
        match later {
            Self::Reply(later) => self.merge(&later.expand()),
            Self::Object(later) if later.base.is_none() => {
                (later.members.iter()).fold(self.clone(), |merged, member| {
                    let earlier = merged.select(Step::Member(member.name));
                    let shape = match earlier.filter(|_| !member.is_certain) {
                        Some(earlier) => member.shape.join(&earlier.shape),
                        None => member.shape.clone(),
                    };
                    merged.with(Member { shape, ..*member })
                })
            }
            _ => Self::object(Vec::new(), Some(Self::Unknown)),
        }
    }

    /// What an array can hold.
    pub(super) fn items(&self) -> &[Self] {
        match self {
            Self::Array(item) => std::slice::from_ref(item),
            Self::Tuple(tuple) => &tuple.items,
            _ => &[],
        }
    }

    fn sorted_object(mut members: Vec<Member<'m>>, base: Option<Self>) -> Self {
        let size = prune(&mut members, |member| &mut member.shape);
        Self::Object(Rc::new(Object {
            size,
            members,
            base,
        }))
    }

    fn within(self, size: usize) -> Self {
        if self.size() > size {
            Self::Unknown
        } else {
            self
        }
    }
}

impl<'m> Object<'m> {
    pub fn member(&self, name: &str) -> Option<&Member<'m>> {
        let position = self.members.binary_search_by_key(&name, |it| it.name);
        Some(&self.members[position.ok()?])
    }

    fn over(base: Option<Shape<'m>>) -> Self {
        Self {
            size: 1,
            members: Vec::new(),
            base,
        }
    }

    fn join(&self, other: &Self) -> Shape<'m> {
        let lone = |member: &Member<'m>, without: &Self| Member {
            shape: without
                .base
                .as_ref()
                .map_or(member.shape.clone(), |_| Shape::Unknown),
            is_certain: false,
            ..*member
        };
        let mut members = Vec::new();
        let mut theirs = other.members.iter().peekable();
        for own in &self.members {
            while let Some(earlier) = theirs.next_if(|it| it.name < own.name) {
                members.push(lone(earlier, self));
            }
            members.push(match theirs.next_if(|it| it.name == own.name) {
                Some(twin) => Member {
                    shape: own.shape.join(&twin.shape),
                    is_certain: own.is_certain && twin.is_certain,
                    ..*own
                },
                None => lone(own, other),
            });
        }
        members.extend(theirs.map(|later| lone(later, self)));
        if self.base == other.base {
            Shape::object(members, self.base.clone())
        } else {
            Shape::object(members, Some(Shape::Unknown))
        }
    }
}

impl<'m> Member<'m> {
    pub fn certain(name: &'m str, shape: Shape<'m>) -> Self {
        Self {
            name,
            shape,
            is_certain: true,
            span: None,
        }
    }

    pub fn optional(name: &'m str, shape: Shape<'m>) -> Self {
        Self {
            is_certain: false,
            ..Self::certain(name, shape)
        }
    }
}

/// Gives the size of the whole. While that is too large, it forgets the parts that are larger than
/// an equal share of the limit.
fn prune<'m, T>(parts: &mut [T], shape: fn(&mut T) -> &mut Shape<'m>) -> usize {
    let mut size = 1 + parts.iter_mut().map(|it| shape(it).size()).sum::<usize>();
    let quota = (MAX_SIZE - 1) / parts.len().max(1);
    for part in parts {
        if size <= MAX_SIZE {
            break;
        }
        let part = shape(part);
        if part.size() > quota {
            size -= part.size() - 1;
            *part = Shape::Unknown;
        }
    }
    size
}
