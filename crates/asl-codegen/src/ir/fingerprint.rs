//! The fingerprint by which a stored execution names its definition.
//!
//! It is part of the stored format, so neither the hash nor the bytes that it covers may change.

use super::Machine;
use crate::dialect::Dialect;

impl Machine {
    /// The 128-bit FNV-1a hash of the dialect's tag, a space and the canonical text, in 32
    /// lower-case hexadecimal digits.
    pub fn fingerprint(&self) -> String {
        let tag = match self.dialect {
            Dialect::Spec => "Spec",
            Dialect::Aws => "Aws",
        };
        format!("{:032x}", fnv_1a(&format!("{tag} {}", self.canonical)))
    }
}

fn fnv_1a(text: &str) -> u128 {
    const OFFSET_BASIS: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
    const PRIME: u128 = 0x0100_0000_0000_0000_0000_013b;
    text.bytes().fold(OFFSET_BASIS, |hash, byte| {
        (hash ^ u128::from(byte)).wrapping_mul(PRIME)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hash_is_fnv_1a() {
        assert_eq!(
            super::fnv_1a("a"),
            0xd228_cb69_6f1a_8caf_7891_2b70_4e4a_8964
        );
    }
}
