//! The random bits that follow from a seed. Users' tests record them, so they must never change.

use crate::position::Position;

/// The bits of the `draw`th use of randomness at `position`.
pub(super) fn bits(seed: u64, position: &Position, draw: u32) -> u128 {
    let half = |seed| u128::from(mix(at(seed, position), &draw.to_le_bytes()));
    half(seed) << 64 | half(!seed)
}

/// The seed of the child execution `name`, which is started at `position`.
pub(super) fn of_child(seed: u64, position: &Position, name: &str) -> u64 {
    mix(mix(at(seed, position), name.as_bytes()), &[0xff])
}

fn at(seed: u64, position: &Position) -> u64 {
    mix_position(mix(0, &seed.to_le_bytes()), position)
}

fn mix_position(mut state: u64, position: &Position) -> u64 {
    state = mix(state, &u64::from(position.parent.is_some()).to_le_bytes());
    if let Some(parent) = &position.parent {
        state = mix_position(state, parent);
    }
    state = mix(state, &(position.branch as u64).to_le_bytes());
    state = mix(state, &position.step.to_le_bytes());
    mix(state, &position.attempt.to_le_bytes())
}

/// One round of `SplitMix64` for each byte.
fn mix(state: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(state, |state, &byte| {
        let mut bits = (state ^ u64::from(byte)).wrapping_add(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn seeds_give_the_bits_of_the_first_release() {
        let cases = [
            (
                0,
                "0",
                0,
                0x0fce_c0b0_ae87_682a_1135_ea35_4373_30b4,
                0xca56_1902_2c38_0174,
            ),
            (
                7,
                "3",
                1,
                0xae64_918e_e33c_7e24_51dc_796b_fb36_6cb8,
                0x2bcb_ff72_01c4_88c7,
            ),
            (
                u64::MAX,
                "4r1.2.5r3.300.1",
                u32::MAX,
                0x6c63_b430_8801_0586_f91f_738d_54ec_8c02,
                0xf0f5_24d2_d762_7ce3,
            ),
        ];
        for (seed, position, draw, bits, child) in cases {
            let position = position.parse().unwrap();
            assert_eq!(super::bits(seed, &position, draw), bits);
            assert_eq!(super::of_child(seed, &position, "größe"), child);
        }
    }
}
