//! Paths applied to shapes.

use std::rc::Rc;

use super::shape::Member;
use super::{Kinds, Place, Shape};
use crate::diagnostic::suggest;
use crate::ir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'m> {
    Member(&'m str),
    Index(usize),
    /// Any of the items of an array, or of the values of an object.
    Each,
    /// JSONata's member, which is also looked for in each item of an array.
    Field(&'m str),
    /// JSONata's predicate, with its index if it is one. A value that is no array counts as one item.
    Pick(Option<usize>),
}

#[derive(Clone)]
pub struct Found<'m> {
    pub shape: Shape<'m>,
    pub is_certain: bool,
    /// How many of the last steps went into a Rust type, which may yet lack them.
    pub typed_steps: usize,
}

/// Where a path left a shape.
#[derive(Clone, PartialEq, Eq)]
pub struct Miss<'m> {
    /// The index of `step` in the path.
    pub position: usize,
    pub step: Step<'m>,
    pub within: Shape<'m>,
}

impl<'m> Miss<'m> {
    /// What lacked the step. JSONata looks for a member in the items of an array.
    pub fn searched(&self) -> &Shape<'m> {
        let mut within = &self.within;
        while let (Step::Field(_), Shape::Array(item) | Shape::Sequence(item)) = (self.step, within)
        {
            within = item;
        }
        within
    }

    /// Whether it looked in a service's result, for nearly the name of a member.
    pub fn misspells_reply(&self) -> bool {
        let (Shape::Reply(reply), Some(name)) = (self.searched(), self.step.name()) else {
            return false;
        };
        let Shape::Object(object) = reply.expand() else {
            return false;
        };
        suggest(name, object.members.iter().map(|it| it.name)).is_some()
    }
}

impl<'m> Step<'m> {
    /// The leading steps of a JSONPath that a shape can follow.
    pub(super) fn of(path: &'m ir::Path) -> Vec<Self> {
        let steps = path.steps.iter().map_while(|step| match step {
            ir::Step::Member(name) => Some(Self::Member(name)),
            ir::Step::Index(index) => Some(Self::Index(usize::try_from(*index).ok()?)),
            ir::Step::Members(_) | ir::Step::Descend => None,
            ir::Step::FromEnd(_)
            | ir::Step::Indexes(_)
            | ir::Step::Slice(..)
            | ir::Step::Wildcard
            | ir::Step::Filter(_) => Some(Self::Each),
        });
        steps.collect()
    }

    pub fn name(self) -> Option<&'m str> {
        match self {
            Self::Member(name) | Self::Field(name) => Some(name),
            _ => None,
        }
    }
}

impl<'m> Found<'m> {
    pub fn certain(shape: Shape<'m>) -> Self {
        Self {
            is_certain: true,
            ..Self::perhaps(shape)
        }
    }

    pub fn perhaps(shape: Shape<'m>) -> Self {
        Self {
            shape,
            is_certain: false,
            typed_steps: 0,
        }
    }

    /// The place that the last steps led to, if only a Rust type can say whether it exists.
    pub fn place(&self) -> Option<&Rc<Place<'m>>> {
        self.shape.typed_place().filter(|_| self.typed_steps > 0)
    }

    fn in_sequence(self) -> Self {
        Self {
            shape: Shape::sequence(self.shape),
            is_certain: false,
            ..self
        }
    }
}

impl<'m> Shape<'m> {
    pub(super) fn follow(&self, steps: &[Step<'m>]) -> Result<Found<'m>, Miss<'m>> {
        let mut found = Found::certain(self.clone());
        for (position, &step) in steps.iter().enumerate() {
            let Some(next) = found.shape.select(step) else {
                return Err(Miss {
                    position,
                    step,
                    within: found.shape,
                });
            };
            // A member that was written over a typed value starts the count afresh.
            let continues = next.typed_steps > 0 && found.place().is_some();
            found = Found {
                is_certain: found.is_certain && next.is_certain,
                typed_steps: next.typed_steps + if continues { found.typed_steps } else { 0 },
                shape: next.shape,
            };
        }
        Ok(found)
    }

    /// `None` if the step cannot match.
    pub(super) fn select(&self, step: Step<'m>) -> Option<Found<'m>> {
        let unknown = Some(Found::perhaps(Self::Unknown));
        match (self, step) {
            (Self::Typed(place), _) => {
                let mut place = Place::clone(place);
                place.steps.push(step);
                Some(Found {
                    typed_steps: 1,
                    ..Found::perhaps(Self::Typed(Rc::new(place)))
                })
            }
            (Self::Reply(reply), _) => match (reply.any_value(), step) {
                (_, Step::Pick(_)) => Some(Found::perhaps(self.clone())),
                (Some(value), Step::Member(_) | Step::Field(_)) => Some(Found::perhaps(value)),
                _ => reply.expand().select(step),
            },
            (Self::Object(object), Step::Member(name) | Step::Field(name)) => {
                match object.member(name) {
                    Some(member) => Some(Found {
                        is_certain: member.is_certain,
                        ..Found::perhaps(member.shape.clone())
                    }),
                    None => object.base.as_ref()?.select(step),
                }
            }
            (Self::Tuple(tuple), Step::Index(index)) => {
                tuple.items.get(index).cloned().map(Found::certain)
            }
            (Self::Tuple(tuple), Step::Pick(Some(index))) => tuple.items.get(index).map(picked),
            (Self::Array(item), Step::Pick(Some(_))) => Some(picked(item)),
            (Self::Array(_) | Self::Tuple(_), _) => {
                let item = Self::any_of(self.items());
                match step {
                    Step::Member(_) => None,
                    Step::Index(_) | Step::Each => Some(Found::perhaps(item)),
                    Step::Field(_) => item.select(step).map(Found::in_sequence),
                    Step::Pick(_) => Some(Found::perhaps(item).in_sequence()),
                }
            }
            (Self::Sequence(item), Step::Field(_)) => item.select(step).map(Found::in_sequence),
            (Self::Sequence(item), Step::Pick(_)) => {
                item.select(Step::Pick(None)).map(Found::in_sequence)
            }
            (Self::Unknown | Self::Sequence(_), _) | (Self::Object(_), Step::Each) => unknown,
            (_, Step::Pick(_)) => Some(Found::perhaps(self.clone())),
            _ => None,
        }
    }

    /// What a `ResultPath` makes of this.
    pub(super) fn place(&self, steps: &'m [ir::Step], result: Self) -> Self {
        match steps {
            [] => result,
            [ir::Step::Member(name), rest @ ..] => {
                let inner = match self.select(Step::Member(name)) {
                    _ if rest.is_empty() => Self::Unknown,
                    Some(found) if found.is_certain || found.typed_steps > 0 => found.shape,
                    Some(found) => found.shape.join(&Self::record([])),
                    None => Self::record([]),
                };
                self.with(Member::certain(name, inner.place(rest, result)))
            }
            _ => Self::array(Self::Unknown),
        }
    }
}

/// JSONata may flatten an item that is itself an array.
fn picked<'m>(item: &Shape<'m>) -> Found<'m> {
    let found = Found::perhaps(item.clone());
    if item.kinds() == Kinds::ARRAY {
        found.in_sequence()
    } else {
        found
    }
}
