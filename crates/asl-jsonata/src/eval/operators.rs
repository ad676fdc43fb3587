//! Truth, equality, order and concatenation.

use std::cmp::Ordering;
use std::rc::Rc;

use asl_value::__private::{ValueInternals, quoted_len};
use asl_value::{Number, Value};
use ecow::EcoString;

use super::item::ItemView;
use super::{Error, Evaluation, Item, Result, number};

impl<'a> Evaluation<'a> {
    /// Whether `item` counts as true.
    #[inline]
    pub fn truth(&self, item: &Item<'a>) -> Result<bool> {
        match item {
            Item::Bool(value) => Ok(*value),
            _ => self.cast_to_bool(item),
        }
    }

    /// `=`
    #[inline]
    pub fn equal(&self, left: &Item<'a>, right: &Item<'a>) -> Result<bool> {
        Ok(!left.is_undefined() && self.same(left, right)?)
    }

    /// `!=`
    #[inline]
    pub fn unequal(&self, left: &Item<'a>, right: &Item<'a>) -> Result<bool> {
        Ok(!left.is_undefined() && !right.is_undefined() && !self.same(left, right)?)
    }

    /// `in`
    pub fn is_in(&self, item: &Item<'a>, among: &Item<'a>) -> Result<bool> {
        for candidate in among.elements().iter() {
            self.spend(1)?;
            if self.equal(item, &candidate)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `<`
    #[inline]
    pub fn less(&self, left: &Item<'a>, right: &Item<'a>) -> Result<Item<'a>> {
        self.compare(left, right, Ordering::is_lt)
    }

    /// `<=`
    #[inline]
    pub fn at_most(&self, left: &Item<'a>, right: &Item<'a>) -> Result<Item<'a>> {
        self.compare(left, right, Ordering::is_le)
    }

    /// `>`
    #[inline]
    pub fn greater(&self, left: &Item<'a>, right: &Item<'a>) -> Result<Item<'a>> {
        self.compare(left, right, Ordering::is_gt)
    }

    /// `>=`
    #[inline]
    pub fn at_least(&self, left: &Item<'a>, right: &Item<'a>) -> Result<Item<'a>> {
        self.compare(left, right, Ordering::is_ge)
    }

    /// A run of `&`.
    #[expect(
        clippy::inline_always,
        reason = "the number of parts is then a constant"
    )]
    #[inline(always)]
    pub fn concatenate(&self, parts: &[Item<'a>]) -> Result<Item<'a>> {
        // The length as JSON is summed from the parts, most of which know theirs.
        let (mut length, mut json_len) = (0_usize, 2_usize);
        for part in parts {
            let Some(text) = part.as_str() else {
                return self.cast_and_concatenate(parts);
            };
            length = length.saturating_add(text.len());
            json_len = json_len.saturating_add(
                part.as_value()
                    .map_or_else(|| quoted_len(text), Value::json_len)
                    - 2,
            );
        }
        self.allocate_text(json_len)?;
        let joined = join(parts.iter().filter_map(Item::as_str), length);
        Ok(Item::Owned(Value::measured_string(joined, json_len)))
    }

    fn cast_and_concatenate(&self, parts: &[Item<'a>]) -> Result<Item<'a>> {
        let mut joined = EcoString::new();
        for part in parts {
            match part.as_str() {
                Some(text) => self.write(&mut joined, text)?,
                None => self.write(&mut joined, &self.stringify(part, false)?)?,
            }
        }
        Ok(Item::String(joined))
    }

    /// The order of two numbers or of two strings.
    #[inline]
    pub(crate) fn order(&self, left: &Item<'a>, right: &Item<'a>) -> Result<Option<Ordering>> {
        if let (Some(left), Some(right)) = (left.as_number(), right.as_number()) {
            return Ok(order_numbers(left, right));
        }
        let (Some(left), Some(right)) = (left.as_str(), right.as_str()) else {
            return Ok(None);
        };
        self.scan(left.len().min(right.len()))?;
        Ok(Some(asl_primitives::compare_utf16(left, right)))
    }

    /// Deep equality. Unlike `=`, it takes undefined to equal undefined.
    pub(crate) fn same(&self, left: &Item<'a>, right: &Item<'a>) -> Result<bool> {
        Ok(match (left.view(), right.view()) {
            (ItemView::Undefined, ItemView::Undefined) | (ItemView::Null, ItemView::Null) => true,
            (ItemView::Bool(left), ItemView::Bool(right)) => left == right,
            (ItemView::Number(left), ItemView::Number(right)) => {
                order_numbers(left, right) == Some(Ordering::Equal)
            }
            (ItemView::String(left), ItemView::String(right)) if left.len() == right.len() => {
                self.scan(left.len())?;
                left == right
            }
            (ItemView::Array(left), ItemView::Array(right)) if left.len() == right.len() => {
                self.all_same(&mut left.iter().zip(right.iter()))?
            }
            (ItemView::Object(left), ItemView::Object(right)) if left.len() == right.len() => {
                self.all_same(&mut left.iter().map(|(key, value)| (value, right.get(key))))?
            }
            _ => match (left, right) {
                (Item::BuiltIn(left), Item::BuiltIn(right)) => std::ptr::eq(*left, *right),
                (Item::Closure(left), Item::Closure(right)) => Rc::ptr_eq(left, right),
                _ => false,
            },
        })
    }

    fn all_same(&self, pairs: &mut dyn Iterator<Item = (Item<'a>, Item<'a>)>) -> Result<bool> {
        for (left, right) in pairs {
            self.spend(1)?;
            if !self.same(&left, &right)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn cast_to_bool(&self, item: &Item<'a>) -> Result<bool> {
        Ok(match item.view() {
            ItemView::Undefined | ItemView::Null | ItemView::Function => false,
            ItemView::Bool(value) => value,
            ItemView::Number(number) => number::usable(number)?.as_f64().abs() > 0.0,
            ItemView::String(text) => !text.is_empty(),
            ItemView::Object(members) => members.len() > 0,
            ItemView::Array(items) => {
                for item in items.iter() {
                    self.spend(1)?;
                    if self.cast_to_bool(&item)? {
                        return Ok(true);
                    }
                }
                false
            }
        })
    }

    #[inline]
    fn compare(
        &self,
        left: &Item<'a>,
        right: &Item<'a>,
        holds: impl Fn(Ordering) -> bool,
    ) -> Result<Item<'a>> {
        match self.order(left, right)? {
            Some(order) => Ok(Item::Bool(holds(order))),
            None => unordered(left, right),
        }
    }
}

/// Whether `item` has a type that can be ordered.
pub(crate) fn is_ordered(item: &Item<'_>) -> bool {
    matches!(item.view(), ItemView::Number(_) | ItemView::String(_))
}

/// The result of comparing two items that have no order.
#[cold]
fn unordered<'a>(left: &Item<'a>, right: &Item<'a>) -> Result<Item<'a>> {
    let sides = [left, right];
    if let Some(side) = sides
        .iter()
        .find(|side| !is_ordered(side) && !side.is_undefined())
    {
        return Err(Error::bad_value(
            "T2010",
            "what is compared must be a number or a string",
            side,
        ));
    }
    if sides.iter().any(|side| side.is_undefined()) {
        return Ok(Item::Undefined);
    }
    if sides.iter().all(|side| side.as_number().is_some()) {
        return Ok(Item::Bool(false));
    }
    Err(mismatch("T2009", left, right))
}

#[cold]
pub(crate) fn mismatch(code: &'static str, left: &Item<'_>, right: &Item<'_>) -> Error {
    let (left, right) = (left.describe(), right.describe());
    Error::new(
        code,
        format_args!("{left} and {right} cannot be compared, as their types differ"),
    )
}

#[inline]
fn order_numbers(left: Number, right: Number) -> Option<Ordering> {
    if number::is_finite(left) && number::is_finite(right) {
        return Some(left.cmp(&right));
    }
    left.as_f64().partial_cmp(&right.as_f64())
}

/// A short text is put together on the stack, since `EcoString` checks its capacity for each piece.
#[inline]
fn join<'t>(pieces: impl Iterator<Item = &'t str>, length: usize) -> EcoString {
    let mut buffer = [0; 64];
    let Some(text) = buffer.get_mut(..length) else {
        let mut joined = EcoString::with_capacity(length);
        pieces.for_each(|piece| joined.push_str(piece));
        return joined;
    };
    let mut end = 0;
    for piece in pieces {
        text[end..][..piece.len()].copy_from_slice(piece.as_bytes());
        end += piece.len();
    }
    str::from_utf8(text).expect("it is made of strings").into()
}
