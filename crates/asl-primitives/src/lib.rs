//! What the intrinsic functions and JSONata's functions share. It is part of `asl-runtime`, and has
//! no stable API of its own.

#[cfg(feature = "hashes")]
pub mod digest;
pub mod entropy;

use std::cmp::Ordering;

/// Orders strings by UTF-16 code unit, as Java and JavaScript do.
#[inline]
pub fn compare_utf16(left: &str, right: &str) -> Ordering {
    if left == right {
        return Ordering::Equal;
    }
    // UTF-8 has the same order, except that U+E000 to U+FFFF must follow the surrogate pairs.
    let rank = |byte: u8| {
        u16::from(byte)
            + if matches!(byte, 0xEE | 0xEF) {
                0x100
            } else {
                0
            }
    };
    left.bytes().map(rank).cmp(right.bytes().map(rank))
}
