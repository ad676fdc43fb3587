//! What a subexpression evaluates to.

use std::rc::Rc;
use std::slice;

use asl_value::__private::{NumberRepr, ObjectInternals, ValueInternals};
use asl_value::{Number, Object, Value, View};
use ecow::EcoString;

use super::entries::Entries;
use super::function::{BuiltIn, Closure, TailCall};

/// A JSON value or one of the things that only exist inside an expression. `'a` is how long the
/// workflow's data lives, which is borrowed rather than cloned.
#[derive(Clone, Default)]
pub enum Item<'a> {
    /// No value.
    #[default]
    Undefined,
    /// A Boolean.
    Bool(bool),
    /// A number, which unlike a `Value`'s may be infinite or NaN.
    Number(Number),
    /// A literal string, or a part of a borrowed one.
    Text(&'a str),
    /// A computed string.
    String(EcoString),
    /// A part of the workflow's data.
    Borrowed(&'a Value),
    /// A computed object, or a part of one.
    Owned(Value),
    /// A computed array.
    List(Rc<List<'a>>),
    /// An object that a `Value` cannot stand for.
    Record(Rc<Record<'a>>),
    /// A function of the library.
    BuiltIn(&'static BuiltIn),
    /// Any other function.
    Closure(Rc<Closure<'a>>),
    /// What a function gives its caller in place of making its last call.
    TailCall(Rc<TailCall<'a>>),
}

pub struct List<'a> {
    pub(crate) items: Vec<Item<'a>>,
    pub(crate) kind: ListKind,
    pub(crate) extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListKind {
    Array,
    /// An array made by a step such as `.[a, b]`, which its path does not flatten.
    Unflattened,
    /// What a path or a function matched: no items are undefined, and one item is that item.
    Sequence,
    /// A sequence that `[]` keeps an array.
    KeptArray,
}

pub struct Record<'a> {
    pub(crate) members: Entries<Item<'a>>,
    pub(crate) extent: Extent,
}

/// The approximate length of a value's JSON text, and how deeply it nests.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub size: usize,
    pub depth: usize,
}

/// An item's type and content, however it is held.
#[derive(Clone, Copy)]
pub(crate) enum ItemView<'i, 'a> {
    Undefined,
    Null,
    Bool(bool),
    Number(Number),
    String(&'i str),
    Array(Elements<'i, 'a>),
    Object(Members<'i, 'a>),
    Function,
}

#[derive(Clone, Copy)]
pub(crate) enum Elements<'i, 'a> {
    Borrowed(&'a [Value]),
    Owned(&'i [Value]),
    Items(&'i [Item<'a>]),
}

#[derive(Clone, Copy)]
pub(crate) enum Members<'i, 'a> {
    Borrowed(&'a Object),
    Owned(&'i Object),
    Items(&'i Entries<Item<'a>>),
}

/// A workflow variable, which is undefined until it is assigned.
#[inline]
pub fn variable(value: Option<&Value>) -> Item<'_> {
    // Not `map_or`, whose unused default would cost a call to drop.
    match value {
        Some(value) => Item::Borrowed(value),
        None => Item::Undefined,
    }
}

/// A string literal.
#[inline]
pub fn text(text: &str) -> Item<'_> {
    Item::Text(text)
}

/// A whole number.
#[inline]
pub fn integer<'a>(value: i64) -> Item<'a> {
    Item::Number(NumberRepr::Int(value).number())
}

/// A whole number that may be above `i64::MAX`.
#[inline]
pub fn unsigned<'a>(value: u64) -> Item<'a> {
    Item::Number(super::number::exact(value.into()))
}

/// Any number.
#[inline]
pub fn float<'a>(value: f64) -> Item<'a> {
    Item::Number(NumberRepr::Float(value).number())
}

impl<'a> Item<'a> {
    /// `null`
    pub const NULL: Self = Self::Owned(Value::NULL);

    /// `$count(self)`
    #[inline]
    #[must_use]
    pub fn count(&self) -> Self {
        let length = self.as_value().and_then(Value::array_len);
        length.unwrap_or_else(|| self.elements().len()).into()
    }

    /// Reduces a sequence of no item to undefined, and one of one item to that item.
    #[inline]
    #[must_use]
    pub fn settle(self) -> Self {
        match &self {
            Self::List(list) if list.kind == ListKind::Sequence && list.items.len() < 2 => {
                list.items.first().cloned().unwrap_or_default()
            }
            _ => self,
        }
    }

    /// As [`Self::settle`], but under `[]`, so a sequence of one item stays an array.
    #[must_use]
    pub fn keep(self) -> Self {
        match &self {
            Self::List(list) if list.kind == ListKind::Sequence && list.items.len() == 1 => {
                let (items, extent) = (list.items.clone(), list.extent);
                Self::List(Rc::new(List {
                    items,
                    kind: ListKind::KeptArray,
                    extent,
                }))
            }
            _ => self.settle(),
        }
    }

    #[inline]
    pub(crate) fn view(&self) -> ItemView<'_, 'a> {
        match self {
            Self::Undefined => ItemView::Undefined,
            Self::Bool(value) => ItemView::Bool(*value),
            Self::Number(number) => ItemView::Number(*number),
            Self::Text(text) => ItemView::String(text),
            Self::String(text) => ItemView::String(text),
            Self::Borrowed(value) => match value.view() {
                View::Array(items) => ItemView::Array(Elements::Borrowed(items)),
                View::Object(members) => ItemView::Object(Members::Borrowed(members)),
                _ => ItemView::of(value),
            },
            Self::Owned(value) => ItemView::of(value),
            Self::List(list) => ItemView::Array(Elements::Items(&list.items)),
            Self::Record(record) => ItemView::Object(Members::Items(&record.members)),
            Self::BuiltIn(_) | Self::Closure(_) | Self::TailCall(_) => ItemView::Function,
        }
    }

    #[inline]
    pub(crate) fn is_undefined(&self) -> bool {
        matches!(self, Self::Undefined)
    }

    pub(crate) fn is_function(&self) -> bool {
        matches!(self, Self::BuiltIn(_) | Self::Closure(_))
    }

    #[inline]
    pub(crate) fn as_number(&self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(*number),
            _ => self.as_value()?.as_number(),
        }
    }

    #[inline]
    pub(crate) fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::String(text) => Some(text),
            _ => self.as_value()?.as_str(),
        }
    }

    #[inline]
    pub(crate) fn as_value(&self) -> Option<&Value> {
        match self {
            Self::Borrowed(value) => Some(value),
            Self::Owned(value) => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn as_array(&self) -> Option<Elements<'_, 'a>> {
        match self {
            Self::Borrowed(value) => value.as_array().map(Elements::Borrowed),
            Self::Owned(value) => value.as_array().map(Elements::Owned),
            Self::List(list) => Some(Elements::Items(&list.items)),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn as_object(&self) -> Option<Members<'_, 'a>> {
        match self {
            Self::Borrowed(value) => value.as_object().map(Members::Borrowed),
            Self::Owned(value) => value.as_object().map(Members::Owned),
            Self::Record(record) => Some(Members::Items(&record.members)),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn list_kind(&self) -> Option<ListKind> {
        if let Self::List(list) = self {
            Some(list.kind)
        } else {
            None
        }
    }

    /// The items of an array, none for undefined, and otherwise the item itself.
    #[inline]
    pub(crate) fn elements(&self) -> Elements<'_, 'a> {
        self.as_array().unwrap_or_else(|| self.alone())
    }

    /// The item itself, unless it is undefined.
    #[inline]
    pub(crate) fn alone(&self) -> Elements<'_, 'a> {
        Elements::Items(if self.is_undefined() {
            &[]
        } else {
            slice::from_ref(self)
        })
    }

    #[inline]
    pub(crate) fn extent(&self) -> Extent {
        let (size, depth) = match self {
            Self::Borrowed(value) => (value.json_len(), value.depth()),
            Self::Owned(value) => (value.json_len(), value.depth()),
            Self::List(list) => return list.extent,
            Self::Record(record) => return record.extent,
            Self::Text(text) => (text.len() + 2, 0),
            Self::String(text) => (text.len() + 2, 0),
            _ => (8, 0),
        };
        Extent { size, depth }
    }

    /// A short description, for an error message.
    pub(crate) fn describe(&self) -> String {
        match self.view() {
            ItemView::Undefined => "undefined".to_owned(),
            ItemView::Null => "null".to_owned(),
            ItemView::Bool(value) => value.to_string(),
            ItemView::Number(number) => super::number::to_text(number).into(),
            ItemView::String(text) if text.len() <= 100 => Value::from(text).to_string(),
            ItemView::String(_) => "a string".to_owned(),
            ItemView::Array(_) => "an array".to_owned(),
            ItemView::Object(_) => "an object".to_owned(),
            ItemView::Function => "a function".to_owned(),
        }
    }
}

impl From<usize> for Item<'_> {
    #[inline]
    fn from(count: usize) -> Self {
        unsigned(count as u64)
    }
}

impl<'i> ItemView<'i, '_> {
    #[inline]
    fn of(value: &'i Value) -> Self {
        match value.view() {
            View::Null => Self::Null,
            View::Bool(value) => Self::Bool(value),
            View::Number(number) => Self::Number(number),
            View::String(text) => Self::String(text),
            View::Array(items) => Self::Array(Elements::Owned(items)),
            View::Object(members) => Self::Object(Members::Owned(members)),
        }
    }
}

#[expect(clippy::match_same_arms, reason = "the arms differ in their lifetimes")]
impl<'a> Elements<'_, 'a> {
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Self::Borrowed(values) => values.len(),
            Self::Owned(values) => values.len(),
            Self::Items(items) => items.len(),
        }
    }

    /// `position` must be in range.
    #[inline]
    pub fn at(self, position: usize) -> Item<'a> {
        match self {
            Self::Borrowed(values) => Item::Borrowed(&values[position]),
            Self::Owned(values) => Item::Owned(values[position].clone()),
            Self::Items(items) => items[position].clone(),
        }
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Item<'a>> + ExactSizeIterator {
        (0..self.len()).map(move |position| self.at(position))
    }
}

#[expect(clippy::match_same_arms, reason = "the arms differ in their lifetimes")]
impl<'i, 'a> Members<'i, 'a> {
    pub fn len(self) -> usize {
        match self {
            Self::Borrowed(object) => object.len(),
            Self::Owned(object) => object.len(),
            Self::Items(entries) => entries.as_slice().len(),
        }
    }

    #[inline]
    pub fn get(self, key: &str) -> Item<'a> {
        match self {
            Self::Borrowed(object) => variable(object.get(key)),
            Self::Owned(object) => object
                .get(key)
                .cloned()
                .map_or(Item::Undefined, Item::Owned),
            Self::Items(entries) => entries.get(key).cloned().unwrap_or_default(),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = (&'i EcoString, Item<'a>)> {
        (0..self.len()).map(move |position| match self {
            Self::Borrowed(object) => {
                let (key, value) = &object.as_slice()[position];
                (key, Item::Borrowed(value))
            }
            Self::Owned(object) => {
                let (key, value) = &object.as_slice()[position];
                (key, Item::Owned(value.clone()))
            }
            Self::Items(entries) => {
                let (key, item) = &entries.as_slice()[position];
                (key, item.clone())
            }
        })
    }
}
