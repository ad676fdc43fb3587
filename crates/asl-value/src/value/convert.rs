//! Conversions from Rust's own types, and to and from `serde_json::Value`.

use super::{Number, NumberRepr, Repr, Value, ValueInternals, View, saturate};

impl From<bool> for Value {
    #[inline]
    fn from(value: bool) -> Self {
        Self(Repr::Bool {
            size: 5 - u32::from(value),
            value,
        })
    }
}

impl From<i64> for Value {
    #[inline]
    fn from(value: i64) -> Self {
        let digits = value.unsigned_abs().checked_ilog10().unwrap_or(0) + 1;
        Self(Repr::Int {
            size: digits + u32::from(value < 0),
            value,
        })
    }
}

impl From<u64> for Value {
    #[inline]
    fn from(value: u64) -> Self {
        match i64::try_from(value) {
            Ok(value) => value.into(),
            Err(_) => Self(Repr::Unsigned {
                size: value.ilog10() + 1,
                value,
            }),
        }
    }
}

impl From<usize> for Value {
    #[inline]
    fn from(value: usize) -> Self {
        Self::from(value as u64)
    }
}

impl From<i32> for Value {
    #[inline]
    fn from(value: i32) -> Self {
        Self::from(i64::from(value))
    }
}

impl From<u32> for Value {
    #[inline]
    fn from(value: u32) -> Self {
        Self::from(i64::from(value))
    }
}

/// JSON has no infinity or NaN, so those become `null`.
impl From<f64> for Value {
    #[inline]
    fn from(value: f64) -> Self {
        if !value.is_finite() {
            return Self::NULL;
        }
        Self(Repr::Float {
            size: saturate(zmij::Buffer::new().format_finite(value).len()),
            value,
        })
    }
}

impl From<Number> for Value {
    #[inline]
    fn from(number: Number) -> Self {
        match number.0 {
            NumberRepr::Int(value) => value.into(),
            NumberRepr::Unsigned(value) => value.into(),
            NumberRepr::Float(value) => value.into(),
        }
    }
}

impl From<&str> for Value {
    #[inline]
    fn from(text: &str) -> Self {
        Self::string(text.into())
    }
}

impl From<String> for Value {
    #[inline]
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&String> for Value {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NULL, Into::into)
    }
}

impl From<Vec<Self>> for Value {
    #[inline]
    fn from(items: Vec<Self>) -> Self {
        Self::array(items.into())
    }
}

/// Collects an array.
impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::array(items.into_iter().collect())
    }
}

/// Collects an object. Of members that share a key, the last wins.
impl<K: AsRef<str>> FromIterator<(K, Self)> for Value {
    fn from_iter<I: IntoIterator<Item = (K, Self)>>(members: I) -> Self {
        Self::object(
            members
                .into_iter()
                .map(|(key, value)| (key.as_ref().into(), value))
                .collect(),
        )
    }
}

impl From<serde_json::Value> for Value {
    fn from(value: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match value {
            Json::Null => Self::NULL,
            Json::Bool(value) => value.into(),
            Json::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(value), _) => value.into(),
                (_, Some(value)) => value.into(),
                _ => number.as_f64().into(),
            },
            Json::String(text) => text.into(),
            Json::Array(items) => items.into_iter().map(Self::from).collect(),
            Json::Object(members) => members
                .into_iter()
                .map(|(key, value)| (key, value.into()))
                .collect(),
        }
    }
}

impl From<&Value> for serde_json::Value {
    fn from(value: &Value) -> Self {
        match value.view() {
            View::Null => Self::Null,
            View::Bool(value) => value.into(),
            View::Number(Number(NumberRepr::Int(value))) => value.into(),
            View::Number(Number(NumberRepr::Unsigned(value))) => value.into(),
            View::Number(Number(NumberRepr::Float(value))) => value.into(),
            View::String(text) => text.into(),
            View::Array(items) => items.iter().map(Self::from).collect(),
            View::Object(members) => members
                .iter()
                .map(|(key, value)| (key, Self::from(value)))
                .collect(),
        }
    }
}

impl From<Value> for serde_json::Value {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}

macro_rules! comparable {
    ($($type:ty),*) => {$(
        impl PartialEq<$type> for Value {
            fn eq(&self, other: &$type) -> bool {
                self.eq(&Self::from(*other))
            }
        }
    )*};
}

comparable!(bool, i64, &str);

impl PartialEq<f64> for Value {
    fn eq(&self, other: &f64) -> bool {
        // What is not finite converts to `null`, but does not equal it.
        other.is_finite() && self.eq(&Self::from(*other))
    }
}

impl PartialEq<serde_json::Value> for Value {
    fn eq(&self, other: &serde_json::Value) -> bool {
        let other = Self::from(other.clone());
        *self == other
    }
}
