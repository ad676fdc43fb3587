//! The value and its parts, which are defined in terms of each other.

mod array;
mod convert;
mod deserialize;
mod internals;
mod measure;
mod number;
mod object;
mod write;

use std::fmt;
use std::ops::Index;

use ecow::EcoString;

use array::Array;
pub use internals::ValueInternals;
pub(crate) use measure::Measure;
pub use number::{Number, Repr as NumberRepr};
pub use object::{Member, Object, ObjectInternals};
pub use write::quoted_len;

/// How deeply arrays and objects may nest. It keeps every walk of a value within the stack.
pub const MAX_DEPTH: usize = 256;

/// A JSON value that is cheap to clone: its parts are shared, and copied only when written.
///
/// Objects keep their members in order, and 64-bit integers are exact. Two values are equal if
/// their numbers have the same values and their objects the same members, in any order.
///
/// ```
/// # mod asl_runtime { pub use asl_value::{self as value, Value}; }
/// use asl_runtime::Value;
///
/// let order: Value = r#"{"id": 7, "items": ["lamp"]}"#.parse()?;
/// assert_eq!(order["items"][0], "lamp");
/// assert_eq!(order["id"], 7);
/// assert_eq!(order.to_string(), r#"{"id":7,"items":["lamp"]}"#);
/// assert_eq!(order, Value::from(serde_json::json!({"items": ["lamp"], "id": 7})));
/// # Ok::<(), asl_runtime::value::Error>(())
/// ```
#[derive(Clone)]
pub struct Value(pub(crate) Repr);

/// Each variant keeps the length of its JSON text (`size`, saturating) and its `depth` in what
/// would be padding, so that checking a payload's limits takes two comparisons. With `size` in one
/// place and a tag that leaves no gap, a value is measured and moved without a branch.
#[derive(Clone)]
#[repr(u16)]
pub(crate) enum Repr {
    Null {
        size: u32,
    },
    Bool {
        size: u32,
        value: bool,
    },
    Int {
        size: u32,
        value: i64,
    },
    /// Above `i64::MAX`.
    Unsigned {
        size: u32,
        value: u64,
    },
    /// Finite.
    Float {
        size: u32,
        value: f64,
    },
    String {
        size: u32,
        text: EcoString,
    },
    Array {
        depth: u16,
        size: u32,
        items: Array,
    },
    Object {
        depth: u16,
        size: u32,
        members: Object,
    },
}

/// A [`Value`], borrowed in a form that can be matched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View<'a> {
    /// `null`
    Null,
    /// `true` or `false`
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string.
    String(&'a str),
    /// An array.
    Array(&'a [Value]),
    /// An object.
    Object(&'a Object),
}

impl Value {
    /// JSON's `null`.
    pub const NULL: Self = Self(Repr::Null { size: 4 });

    /// Borrows the value for a `match`.
    #[inline]
    pub fn view(&self) -> View<'_> {
        match &self.0 {
            Repr::Null { .. } => View::Null,
            Repr::Bool { value, .. } => View::Bool(*value),
            Repr::Int { value, .. } => View::Number(Number(NumberRepr::Int(*value))),
            Repr::Unsigned { value, .. } => View::Number(Number(NumberRepr::Unsigned(*value))),
            Repr::Float { value, .. } => View::Number(Number(NumberRepr::Float(*value))),
            Repr::String { text, .. } => View::String(text),
            Repr::Array { items, .. } => View::Array(items),
            Repr::Object { members, .. } => View::Object(members),
        }
    }

    /// Whether this is `null`.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self.0, Repr::Null { .. })
    }

    /// The Boolean, if this is one.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Repr::Bool { value, .. } = self.0 {
            Some(value)
        } else {
            None
        }
    }

    /// The number, if this is one.
    #[inline]
    pub fn as_number(&self) -> Option<Number> {
        if let View::Number(number) = self.view() {
            Some(number)
        } else {
            None
        }
    }

    /// The number, if it is whole and fits. `2.0` counts.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.as_i64()
    }

    /// The number, if it is whole and fits. `2.0` counts.
    #[inline]
    pub fn as_u64(&self) -> Option<u64> {
        self.as_number()?.as_u64()
    }

    /// The nearest float, if this is a number.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        self.as_number().map(Number::as_f64)
    }

    /// The string, if this is one.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Repr::String { text, .. } = &self.0 {
            Some(text)
        } else {
            None
        }
    }

    /// The items, if this is an array.
    #[inline]
    pub fn as_array(&self) -> Option<&[Self]> {
        if let Repr::Array { items, .. } = &self.0 {
            Some(items)
        } else {
            None
        }
    }

    /// The members, if this is an object.
    #[inline]
    pub fn as_object(&self) -> Option<&Object> {
        if let Repr::Object { members, .. } = &self.0 {
            Some(members)
        } else {
            None
        }
    }

    /// The member named `key`, if this is an object that has one.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_object()?.get(key)
    }

    /// The length in bytes of its compact JSON text, up to `u32::MAX`. This takes constant time.
    #[inline]
    pub fn json_len(&self) -> usize {
        match self.0 {
            Repr::Null { size }
            | Repr::Bool { size, .. }
            | Repr::Int { size, .. }
            | Repr::Unsigned { size, .. }
            | Repr::Float { size, .. }
            | Repr::String { size, .. }
            | Repr::Array { size, .. }
            | Repr::Object { size, .. } => size as usize,
        }
    }
}

#[inline]
pub(crate) fn saturate(size: usize) -> u32 {
    u32::try_from(size).unwrap_or(u32::MAX)
}

#[inline]
fn deeper(depth: usize) -> u16 {
    u16::try_from(depth + 1).unwrap_or(u16::MAX)
}

/// `null`.
impl Default for Value {
    #[inline]
    fn default() -> Self {
        Self::NULL
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.view() == other.view()
    }
}

impl Eq for Value {}

/// Gives `null` where there is no such member.
impl Index<&str> for Value {
    type Output = Self;

    #[inline]
    fn index(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(&NULL)
    }
}

/// Gives `null` where there is no such item.
impl Index<usize> for Value {
    type Output = Self;

    #[inline]
    fn index(&self, index: usize) -> &Self {
        self.as_array()
            .and_then(|items| items.get(index))
            .unwrap_or(&NULL)
    }
}

static NULL: Value = Value::NULL;

/// Compact JSON.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.to_json())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
