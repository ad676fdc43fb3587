//! Time and randomness, as expressions see them.

/// The source of everything that would differ between two evaluations, so that a replay agrees.
pub trait Entropy {
    /// Milliseconds since the Unix epoch.
    fn now(&self) -> i64;

    /// Fresh random bits.
    fn random(&self) -> u128;
}

/// A version 4 UUID made of `bits`.
pub fn uuid(bits: u128) -> String {
    uuid::Builder::from_random_bytes(bits.to_le_bytes())
        .into_uuid()
        .to_string()
}

/// The generator of `java.util.Random`, which AWS uses wherever a definition gives a seed.
pub struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;
    const MASK: u64 = (1 << 48) - 1;

    /// `new Random(seed)`.
    pub fn new(seed: i64) -> Self {
        Self((seed.cast_unsigned() ^ Self::MULTIPLIER) & Self::MASK)
    }

    fn bits(&mut self, count: u32) -> u64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & Self::MASK;
        self.0 >> (48 - count)
    }

    /// `nextInt(bound)`, for a positive `bound` below 2^31.
    pub fn below(&mut self, bound: u64) -> u64 {
        if bound.is_power_of_two() {
            return (bound * self.bits(31)) >> 31;
        }
        loop {
            let draw = self.bits(31);
            if draw - draw % bound + bound <= 1 << 31 {
                return draw % bound;
            }
        }
    }

    /// `nextDouble()`.
    #[expect(clippy::cast_precision_loss, reason = "53 bits fit")]
    pub fn fraction(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1_u64 << 53) as f64
    }
}
