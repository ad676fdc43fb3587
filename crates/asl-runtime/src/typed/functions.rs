//! The commonest Choice tests and intrinsic functions, on parts. For all but the plainest operands
//! each calls the driver's own.

use std::cmp::Ordering;
use std::sync::LazyLock;

use asl_primitives::compare_utf16;
use asl_value::projection::{Part, Slot};

use super::{Operands, Thread};
use crate::eval::intrinsic;
use crate::{Value, envelope};

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn compare_numbers(left: Part<'_, '_>, right: Part<'_, '_>) -> Option<Ordering> {
    match (left, right) {
        (Part::Unsigned(left), Part::Unsigned(right)) => Some(left.cmp(&right)),
        (Part::Int(left), Part::Unsigned(right)) => Some(i128::from(left).cmp(&right.into())),
        (Part::Unsigned(left), Part::Int(right)) => Some(i128::from(left).cmp(&right.into())),
        _ => Some(left.as_number()?.cmp(&right.as_number()?)),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn compare_strings(left: Part<'_, '_>, right: Part<'_, '_>) -> Option<Ordering> {
    Some(compare_utf16(left.as_str()?, right.as_str()?))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn math_add(left: Part<'_, '_>, right: Part<'_, '_>) -> Option<i64> {
    #[cold]
    fn rounding(left: Option<Value>, right: Option<Value>) -> Option<i64> {
        intrinsic::math_add(&left?, &right?).ok()?.as_i64()
    }
    match (left.as_integer(), right.as_integer()) {
        (Some(left), Some(right)) => intrinsic::add_integers(left, right).ok().map(i64::from),
        _ => rounding(
            left.as_number().map(Value::from),
            right.as_number().map(Value::from),
        ),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn array_length(array: Part<'_, '_>) -> Option<i64> {
    array.count()?.try_into().ok()
}

/// The result of `lambda:invoke`, with `null` for its payload.
pub fn lambda_envelope() -> &'static Slot<Value> {
    static ENVELOPE: LazyLock<Slot<Value>> =
        LazyLock::new(|| Slot::new(envelope::lambda_result(Value::NULL)));
    &ENVELOPE
}

impl Thread<'_> {
    /// `States.Format`, given the template's text and the values by turns.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn format(&self, pieces: &[Part<'_, '_>]) -> Option<String> {
        join_plain(pieces).or_else(|| self.format_anything(pieces))
    }

    #[cold]
    fn format_anything(&self, pieces: &[Part<'_, '_>]) -> Option<String> {
        let operands = Operands::default().input(Part::Array(pieces).value()?);
        let text = self.evaluate(operands, |cx, pieces, _| {
            let pieces = || pieces.as_array().into_iter().flatten();
            let [literals, values] =
                [0, 1].map(|it| pieces().skip(it).step_by(2).collect::<Vec<_>>());
            cx.called(intrinsic::format(cx, &literals, &values), "")
        });
        text?.as_str().map(str::to_owned)
    }
}

/// Joins strings and integers. `None` if there is anything else, or an integer so large that
/// `States.Format` and JSONata's `&` may write it differently.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn join_plain(pieces: &[Part<'_, '_>]) -> Option<String> {
    const MAX_DIGITS: u32 = 15;
    let mut length = 0;
    for piece in pieces {
        length += match (piece.as_str(), piece.as_integer()) {
            (Some(text), _) => text.len(),
            (_, Some(number)) if number.unsigned_abs() < 10_u64.pow(MAX_DIGITS) => {
                1 + MAX_DIGITS as usize
            }
            _ => return None,
        };
    }
    let mut joined = String::with_capacity(length);
    for piece in pieces {
        match piece.as_str() {
            Some(text) => joined.push_str(text),
            None => joined.push_str(itoa::Buffer::new().format(piece.as_integer()?)),
        }
    }
    Some(joined)
}

#[cfg(test)]
mod tests {
    use crate::value::ValueInternals;

    /// The compiler allows for this much around a payload.
    #[test]
    fn the_envelope_is_as_small_as_the_compiler_takes_it_to_be() {
        let envelope = super::lambda_envelope().get().unwrap();
        assert!(envelope.json_len() <= 256 && envelope.depth() <= 3);
    }
}
