//! JSON numbers.

use std::cmp::Ordering;
use std::fmt;

/// A 64-bit integer or a finite float. Numbers compare by value, so `1` equals `1.0`.
#[derive(Clone, Copy, Debug)]
pub struct Number(pub(crate) Repr);

#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub enum Repr {
    Int(i64),
    /// Above `i64::MAX`.
    Unsigned(u64),
    Float(f64),
}

#[doc(hidden)]
impl Repr {
    #[inline]
    pub fn of(number: Number) -> Self {
        number.0
    }

    #[inline]
    pub fn number(self) -> Number {
        Number(self)
    }
}

impl Number {
    /// The number, if it is whole and fits.
    #[inline]
    pub fn as_i64(self) -> Option<i64> {
        self.whole()?.try_into().ok()
    }

    /// The number, if it is whole and fits.
    #[inline]
    pub fn as_u64(self) -> Option<u64> {
        self.whole()?.try_into().ok()
    }

    /// The nearest float.
    #[inline]
    #[expect(clippy::cast_precision_loss, reason = "rounding is what is asked for")]
    pub fn as_f64(self) -> f64 {
        match self.0 {
            Repr::Int(value) => value as f64,
            Repr::Unsigned(value) => value as f64,
            Repr::Float(value) => value,
        }
    }

    #[inline]
    #[expect(clippy::cast_possible_truncation, reason = "it is whole and in range")]
    fn whole(self) -> Option<i128> {
        match self.0 {
            Repr::Int(value) => Some(value.into()),
            Repr::Unsigned(value) => Some(value.into()),
            Repr::Float(value) => {
                (value.fract() == 0.0 && value.abs() < 1e30).then_some(value as i128)
            }
        }
    }
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if let (Repr::Int(left), Repr::Int(right)) = (self.0, other.0) {
            return left.cmp(&right);
        }
        // Rounding keeps order, so only a tie can hide a difference.
        let rounded = self
            .as_f64()
            .partial_cmp(&other.as_f64())
            .unwrap_or(Ordering::Equal);
        rounded.then_with(|| self.whole().cmp(&other.whole()))
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::Value::from(*self).fmt(formatter)
    }
}
