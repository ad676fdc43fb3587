//! The commonest idioms, done in one pass. Each falls back on the general operations, with the same
//! result, where its data is of another shape.

use std::cmp::Ordering;
use std::iter;
use std::sync::Arc;

use asl_value::__private::{Member, ObjectInternals, ValueInternals};
use asl_value::{Object, Value, View};

use super::eval::path::descend;
use super::{Evaluation, Item, MERGE, Result};

/// A predicate such as `[price.net > $limit]`: a path, an operator, and an operand that is the same
/// for every item.
pub struct Test<'i, 'a>(pub &'i [&'i str], pub Comparison, pub &'i Item<'a>);

/// The operator of a [`Test`].
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "each is the operator of its name")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Item<'_> {
    /// `$exists(self)`
    #[inline]
    pub fn exists(&self) -> bool {
        !self.is_undefined()
    }
}

impl<'a> Evaluation<'a> {
    /// The end of a path: `.member[test].names`, or `[test].names` directly on `state`.
    #[inline]
    pub fn pick(
        &self,
        state: &Item<'a>,
        member: Option<&str>,
        test: &Test<'_, 'a>,
        names: &[&str],
    ) -> Result<Item<'a>> {
        let array = match (state, member) {
            (Item::Borrowed(value), Some(member)) => value.get(member),
            (Item::Borrowed(value), None) => Some(*value),
            _ => None,
        };
        if let Some(items) = array.and_then(Value::as_array) {
            self.spend(items.len() + test.2.extent().size / 16 * items.len())?;
            match pick_scalars(items, test, names) {
                Some(picked) if picked.len() > 1 => {
                    let count = picked.len();
                    return self.owned(picked.into(), count);
                }
                Some(mut picked) => return Ok(picked.pop().map_or(Item::Undefined, Item::Owned)),
                None => {}
            }
        }
        self.pick_anything(state, member, test, names)
    }

    /// `$merge([base, {...}])`, where the second is as for [`Self::object`].
    #[inline]
    pub fn merge_into(
        &self,
        base: &Item<'a>,
        keys: &[&str],
        values: &[Item<'a>],
    ) -> Result<Item<'a>> {
        let object = base.as_value().and_then(Value::as_object);
        if let Some(object) = object.filter(|object| object.has_plain_keys())
            && let Some(members) = self.merged(object, keys, values)?
        {
            let parts = 2 * members.len();
            return self.owned(Value::plain_object(members), parts);
        }
        let both = self.array(&[base.clone(), self.object(keys, values)?])?;
        self.invoke(&MERGE, &Item::Undefined, &[both])
    }

    /// `None` if one of the values is no JSON.
    #[inline]
    fn merged(
        &self,
        base: &Object,
        keys: &[&str],
        values: &[Item<'a>],
    ) -> Result<Option<Arc<[Member]>>> {
        let given = keys.iter().zip(values).filter(|(_, item)| item.exists());
        let added = given.clone().filter(|(key, _)| base.get(key).is_none());
        let room = iter::repeat_with(Member::default).take(added.count());
        let mut members: Arc<[Member]> = base.as_slice().iter().cloned().chain(room).collect();
        let (slots, mut end) = (Arc::make_mut(&mut members), base.len());
        for (&key, item) in given {
            let Some(value) = self.to_json(item, false)? else {
                return Ok(None);
            };
            if let Some(position) = base.position(key) {
                slots[position].1 = value;
            } else {
                slots[end] = (key.into(), value);
                end += 1;
            }
        }
        Ok(Some(members))
    }

    fn pick_anything(
        &self,
        state: &Item<'a>,
        member: Option<&str>,
        test: &Test<'_, 'a>,
        names: &[&str],
    ) -> Result<Item<'a>> {
        let &Test(subject, comparison, operand) = test;
        let predicate = &mut |it: &Item<'a>| {
            let subject = &self.path(it, subject)?;
            match comparison {
                Comparison::Equal => self.equal(subject, operand).map(Item::Bool),
                Comparison::NotEqual => self.unequal(subject, operand).map(Item::Bool),
                Comparison::Less => self.less(subject, operand),
                Comparison::LessOrEqual => self.at_most(subject, operand),
                Comparison::Greater => self.greater(subject, operand),
                Comparison::GreaterOrEqual => self.at_least(subject, operand),
            }
        };
        let kept = match member {
            Some(member) => self.step(state, &mut |it| {
                self.filter(&self.member(it, member)?, predicate)
            })?,
            None => self.filter(state, predicate)?.settle(),
        };
        if names.is_empty() {
            Ok(kept.end())
        } else {
            self.path(&kept, names)
        }
    }
}

/// `None` if it meets an array on the way, or a comparison that is not a plain one.
#[inline]
fn pick_scalars(
    items: &[Value],
    &Test(subject, comparison, operand): &Test<'_, '_>,
    names: &[&str],
) -> Option<Vec<Value>> {
    let (number, text) = (
        operand
            .as_number()
            .filter(|&number| super::eval::number::is_finite(number)),
        operand.as_str(),
    );
    // Any other operand can be an error even where no item has the subject.
    if number.is_none() && text.is_none() {
        return None;
    }
    let mut picked = Vec::new();
    for item in items {
        let Some((subject, rest)) = descend(item, subject) else {
            continue;
        };
        let order = match (subject.view(), comparison) {
            _ if !rest.is_empty() => return None,
            (View::Number(subject), _) => subject.cmp(&number?),
            (View::String(subject), Comparison::Equal | Comparison::NotEqual) => {
                if subject == text? {
                    Ordering::Equal
                } else {
                    Ordering::Less
                }
            }
            _ => return None,
        };
        if comparison.holds(order)
            && let Some((value, _)) = descend(item, names)
        {
            if value.as_array().is_some() {
                return None;
            }
            if picked.is_empty() {
                picked.reserve(items.len().min(8));
            }
            picked.push(value.clone());
        }
    }
    Some(picked)
}

impl Comparison {
    #[inline]
    fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}
