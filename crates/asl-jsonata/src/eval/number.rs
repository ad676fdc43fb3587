//! Arithmetic: exact while whole numbers fit 64 bits, and in floats beyond.

use asl_value::__private::{NumberRepr, ValueInternals};
use asl_value::{Number, Value};
use ecow::{EcoString, eco_format};

use super::{Error, Item, Result};

/// `+`
#[inline]
pub fn add<'a>(left: &Item<'a>, right: &Item<'a>) -> Result<Item<'a>> {
    apply("+", left, right, sum)
}

/// `-`
#[inline]
pub fn subtract<'a>(left: &Item<'a>, right: &Item<'a>) -> Result<Item<'a>> {
    apply("-", left, right, |left, right| {
        combine(left, right, i128::checked_sub, |a, b| a - b)
    })
}

/// `*`
#[inline]
pub fn multiply<'a>(left: &Item<'a>, right: &Item<'a>) -> Result<Item<'a>> {
    apply("*", left, right, product)
}

/// `/`
#[inline]
pub fn divide<'a>(left: &Item<'a>, right: &Item<'a>) -> Result<Item<'a>> {
    apply("/", left, right, quotient)
}

/// `%`
#[inline]
pub fn remainder<'a>(left: &Item<'a>, right: &Item<'a>) -> Result<Item<'a>> {
    apply("%", left, right, |left, right| {
        combine(left, right, i128::checked_rem, |a, b| a % b)
    })
}

/// Unary `-`.
pub fn negate<'a>(item: &Item<'a>) -> Result<Item<'a>> {
    let number = operand(item, "D1002", "operand", "-")?;
    Ok(number.map_or(Item::Undefined, |number| {
        Item::Number(product(number, exact(-1)))
    }))
}

#[inline]
pub(crate) fn sum(left: Number, right: Number) -> Number {
    combine(left, right, i128::checked_add, |a, b| a + b)
}

#[inline]
pub(crate) fn product(left: Number, right: Number) -> Number {
    combine(left, right, i128::checked_mul, |a, b| a * b)
}

pub(crate) fn quotient(left: Number, right: Number) -> Number {
    combine(
        left,
        right,
        |a, b| (a.checked_rem(b)? == 0).then(|| a / b),
        |a, b| a / b,
    )
}

#[inline]
#[expect(
    clippy::cast_precision_loss,
    reason = "past 64 bits, numbers are floats"
)]
pub(crate) fn exact(whole: i128) -> Number {
    match (whole.try_into(), whole.try_into()) {
        (Ok(signed), _) => NumberRepr::Int(signed),
        (_, Ok(unsigned)) => NumberRepr::Unsigned(unsigned),
        _ => NumberRepr::Float(whole as f64),
    }
    .number()
}

/// The number, unless it is held as a float.
#[inline]
pub(crate) fn as_exact(number: Number) -> Option<i128> {
    match NumberRepr::of(number) {
        NumberRepr::Int(value) => Some(value.into()),
        NumberRepr::Unsigned(value) => Some(value.into()),
        NumberRepr::Float(_) => None,
    }
}

/// The number cut toward zero, saturating.
#[expect(
    clippy::cast_possible_truncation,
    reason = "cutting is what is asked for"
)]
pub(crate) fn truncate(number: Number) -> i64 {
    number.as_i64().unwrap_or_else(|| number.as_f64() as i64)
}

pub(crate) fn floor(number: Number) -> Number {
    whole_by(number, f64::floor)
}

/// Makes a float whole with `rounding`.
pub(crate) fn whole_by(number: Number, rounding: fn(f64) -> f64) -> Number {
    match NumberRepr::of(number) {
        NumberRepr::Float(value) => normalize(NumberRepr::Float(rounding(value)).number()),
        _ => number,
    }
}

/// Rounds half to even, at `places` after the decimal point of the number as it is printed.
pub(crate) fn round(number: Number, places: i64) -> Number {
    let places = places.clamp(-400, 400);
    if let Some(whole) = as_exact(number) {
        let unit = 10_i128.pow(u32::try_from(-places).unwrap_or(0).min(30));
        let (below, twice_rest) = (whole.div_euclid(unit), whole.rem_euclid(unit) * 2);
        let goes_up = twice_rest > unit || (twice_rest == unit && below % 2 != 0);
        return exact((below + i128::from(goes_up)) * unit);
    }
    let shifted = shift(number.as_f64(), places);
    if !shifted.is_finite() {
        return number;
    }
    normalize(NumberRepr::Float(shift(shifted.round_ties_even(), -places)).number())
}

/// Multiplies by a power of ten in decimal, which a float's multiplication does not.
pub(crate) fn shift(value: f64, places: i64) -> f64 {
    if places == 0 || !value.is_finite() {
        return value;
    }
    format!("{value}e{places}").parse().unwrap_or(value)
}

/// Reads a decimal number.
pub(crate) fn parse(text: &str) -> Option<Number> {
    let float = || text.parse().ok().filter(|value: &f64| value.is_finite());
    (text.parse().ok().map(exact)).or_else(|| Some(NumberRepr::Float(float()?).number()))
}

/// The number in a result, where whole numbers are integers and, as on AWS, others that JSON lacks
/// are strings.
#[inline]
pub(crate) fn to_value(number: Number) -> Value {
    if is_finite(number) {
        normalize(number).into()
    } else {
        Value::string(to_text(number))
    }
}

#[inline]
pub(crate) fn is_finite(number: Number) -> bool {
    !matches!(NumberRepr::of(number), NumberRepr::Float(value) if !value.is_finite())
}

/// Prints a float to 15 significant digits, with an exponent only below 1e-6 and from 1e21 on.
pub(crate) fn to_text(number: Number) -> EcoString {
    let value = match NumberRepr::of(normalize(number)) {
        NumberRepr::Int(value) => return itoa::Buffer::new().format(value).into(),
        NumberRepr::Unsigned(value) => return itoa::Buffer::new().format(value).into(),
        NumberRepr::Float(value) if value.is_infinite() => {
            return if value > 0.0 { "Infinity" } else { "-Infinity" }.into();
        }
        NumberRepr::Float(value) => value,
    };
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format(value);
    if shortest.len() <= 16 && !shortest.contains('e') {
        return shortest.into();
    }
    let rounded = format!("{value:.14e}")
        .parse()
        .ok()
        .filter(|rounded: &f64| rounded.is_finite());
    match rounded.unwrap_or(value) {
        value if value.abs() < 1e-6 => eco_format!("{value:e}"),
        value if value.abs() < 1e21 => eco_format!("{value}"),
        value => format!("{value:e}").replace('e', "e+").into(),
    }
}

/// Refuses the infinities, which may be compared or returned but not used.
pub(crate) fn usable(number: Number) -> Result<Number> {
    if number.as_f64().is_infinite() {
        Err(out_of_range(number))
    } else {
        Ok(number)
    }
}

#[cold]
pub(crate) fn out_of_range(number: Number) -> Error {
    Error::new(
        "D1001",
        format_args!("the number {} is out of range", to_text(number)),
    )
}

#[inline]
fn normalize(number: Number) -> Number {
    match NumberRepr::of(number) {
        NumberRepr::Float(_) => number
            .as_i64()
            .map_or(number, |whole| NumberRepr::Int(whole).number()),
        _ => number,
    }
}

#[inline]
fn combine(
    left: Number,
    right: Number,
    whole: impl Fn(i128, i128) -> Option<i128>,
    float: impl Fn(f64, f64) -> f64,
) -> Number {
    let result = as_exact(left)
        .zip(as_exact(right))
        .and_then(|(left, right)| whole(left, right));
    result.map_or_else(
        || NumberRepr::Float(float(left.as_f64(), right.as_f64())).number(),
        exact,
    )
}

#[inline]
fn apply<'a>(
    symbol: &str,
    left: &Item<'a>,
    right: &Item<'a>,
    operation: impl Fn(Number, Number) -> Number,
) -> Result<Item<'a>> {
    let left = operand(left, "T2001", "left side", symbol)?;
    Ok(
        match (left, operand(right, "T2002", "right side", symbol)?) {
            (Some(left), Some(right)) => Item::Number(operation(left, right)),
            _ => Item::Undefined,
        },
    )
}

#[inline]
fn operand(
    item: &Item<'_>,
    code: &'static str,
    side: &str,
    symbol: &str,
) -> Result<Option<Number>> {
    match item.as_number() {
        Some(number) if is_finite(number) => Ok(Some(number)),
        _ if item.is_undefined() => Ok(None),
        _ => Err(bad_operand(item, code, side, symbol)),
    }
}

#[cold]
fn bad_operand(item: &Item<'_>, code: &'static str, side: &str, symbol: &str) -> Error {
    let infinite = item.as_number().and_then(|number| usable(number).err());
    infinite.unwrap_or_else(|| {
        Error::bad_value(
            code,
            format_args!("the {side} of `{symbol}` must be a number"),
            item,
        )
    })
}
