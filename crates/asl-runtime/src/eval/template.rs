//! The constructors that payload templates become.

use std::sync::OnceLock;

use ecow::EcoString;

use crate::Value;
use crate::value::ValueInternals;

/// The `&'static Value` of some JSON text.
#[doc(hidden)]
#[macro_export]
macro_rules! __constant {
    ($json:literal) => {{
        static CONSTANT: $crate::__private::Constant = $crate::__private::Constant::new($json);
        CONSTANT.get()
    }};
}

/// A literal array, object or long string, built on first use and shared from then on.
pub struct Constant {
    json: &'static str,
    value: OnceLock<Value>,
}

impl Constant {
    pub const fn new(json: &'static str) -> Self {
        Self {
            json,
            value: OnceLock::new(),
        }
    }

    pub fn get(&self) -> &Value {
        self.value
            .get_or_init(|| self.json.parse().expect("generated JSON"))
    }
}

/// The keys must be distinct and need no escape in JSON.
#[expect(clippy::inline_always, reason = "its keys are then constants")]
#[inline(always)]
pub fn object<const N: usize>(members: [(EcoString, Value); N]) -> Value {
    Value::plain_object(members)
}

#[inline]
pub fn key(name: &'static str) -> EcoString {
    name.into()
}

#[inline]
pub fn array<const N: usize>(items: [Value; N]) -> Value {
    Value::array(items.into())
}

/// A string literal with its settings filled in.
pub fn text(pieces: &[&str]) -> Value {
    pieces.concat().into()
}
