//! What a fused loop calls: the guards before it, the loop itself, and the stores after it.
//!
//! Nothing here fails. A `None` leaves the turn to the ordinary state functions.

use std::ptr;

use super::{Cx, PathStep, path};
use crate::Value;
use crate::value::{MAX_DEPTH, NumberRepr, Object, ValueInternals, View};

/// The most states that one call skips, so that the driver still gets to yield.
const STATES_PER_CALL: u32 = 8192;

#[inline]
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Not `2.0`, which a store would turn into `2`.
#[inline]
pub fn integer<N: TryFrom<i64>>(value: Option<&Value>) -> Option<N> {
    value?.as_integer()?.try_into().ok()
}

/// Whether it is an object with just these keys, in this order.
#[inline]
pub fn has_keys(value: &Value, keys: &[&str]) -> bool {
    value.as_object().is_some_and(|object| {
        object.len() == keys.len()
            && object
                .iter()
                .zip(keys)
                .all(|((key, _), wanted)| key == *wanted)
    })
}

/// Whether writing one over the other is known to change nothing. Containers are not searched:
/// after an ordinary turn has copied one, the two are shared.
pub fn same(left: &Value, right: &Value) -> bool {
    match (left.view(), right.view()) {
        (View::Array(left), View::Array(right)) => ptr::eq(left, right),
        (View::Object(left), View::Object(right)) => {
            let first = |object: &Object| object.values().next().map(ptr::from_ref);
            left.len() == right.len() && first(left) == first(right)
        }
        (View::String(left), View::String(right)) => ptr::eq(left, right) || left == right,
        (View::Number(left), View::Number(right)) => {
            match (NumberRepr::of(left), NumberRepr::of(right)) {
                (NumberRepr::Float(left), NumberRepr::Float(right)) => {
                    left.to_bits() == right.to_bits()
                }
                (NumberRepr::Float(_), _) | (_, NumberRepr::Float(_)) => false,
                _ => left == right,
            }
        }
        (left, right) => left == right,
    }
}

impl Cx<'_> {
    #[inline]
    pub fn may_fuse(&self) -> bool {
        self.config.may_fuse
    }

    /// Whether the limits admit a payload of `parts`, with `bytes` and `levels` more around them.
    #[inline]
    pub fn has_room(&self, bytes: u64, levels: usize, parts: &[&Value]) -> bool {
        let size: u64 = parts.iter().map(|part| part.json_len() as u64).sum();
        let depth = parts.iter().map(|part| part.depth()).max().unwrap_or(0);
        bytes + size <= self.config.limits.payload_bytes as u64 && levels + depth <= MAX_DEPTH
    }

    /// Repeats a `turn` of so many `states` until it declines, and counts those states as visited.
    /// Gives `None` if it declined at once.
    #[inline]
    pub fn repeat(&mut self, states: u32, mut turn: impl FnMut() -> Option<()>) -> Option<()> {
        let mut turns = 0;
        while turns < STATES_PER_CALL / states && turn().is_some() {
            turns += 1;
        }
        self.frame.position.step += u64::from(turns * states);
        require(turns > 0)
    }

    /// Replaces an integer in the variable in `slot` or, without one, in `data`.
    pub fn store(
        &mut self,
        data: &mut Value,
        slot: Option<usize>,
        steps: &[PathStep],
        integer: i64,
    ) {
        let root = match slot {
            Some(slot) => self.frame.variables.make_mut()[slot].get_or_insert_default(),
            None => data,
        };
        let placed = path::place(root, steps, integer.into());
        debug_assert!(placed, "the integer was loaded from there");
    }
}
