//! The decider and the SQLite store, through their APIs.

mod budget;
#[cfg(feature = "sqlite")]
mod client;
#[cfg(feature = "sqlite")]
mod damage;
mod decider;
mod dialects;
#[cfg(feature = "sqlite")]
mod files;
#[cfg(feature = "sqlite")]
mod jobs;
#[cfg(feature = "sqlite")]
mod kill;
#[cfg(feature = "sqlite")]
mod large_values;
mod location;
#[cfg(feature = "sqlite")]
mod names;
#[cfg(feature = "sqlite")]
mod neighbours;
#[cfg(feature = "sqlite")]
mod release;
#[cfg(feature = "sqlite")]
mod repair;
#[cfg(feature = "sqlite")]
mod space;
#[cfg(feature = "sqlite")]
mod stops;
#[cfg(feature = "sqlite")]
mod store;
#[cfg(feature = "sqlite")]
mod telemetry;
#[cfg(feature = "sqlite")]
mod tokens;
mod workflows;

/// `SplitMix64`.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        usize::try_from((bits ^ (bits >> 31)) % bound as u64).unwrap()
    }
}

fn json(text: &str) -> asl_runtime::Value {
    text.parse().unwrap()
}
