//! Repeating a call to a service that throttles, or is away.

use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Exponential backoff with jitter, so that workers do not all retry at once.
#[derive(Debug, Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    /// Tries for a fault that a caller should soon hear of. They take 6 to 13 seconds.
    pub const BRIEFLY: u32 = 8;
    /// Tries for a service that is up, but busy. They take 2 to 5 minutes.
    pub const PATIENTLY: u32 = 35;
    /// Tries without end.
    pub const FOREVER: u32 = u32::MAX;

    /// Counts a failure, and pauses if fewer than `tries` have failed. Gives whether to try again.
    pub async fn pause(&mut self, tries: u32) -> bool {
        let doubled = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(self.failures));
        self.failures = self.failures.saturating_add(1);
        if self.failures >= tries {
            return false;
        }
        let half = doubled.min(LONGEST_PAUSE) / 2;
        let jitter = f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX);
        tokio::time::sleep(half + half.mul_f64(jitter)).await;
        true
    }
}

/// Repeats `call` with [`Backoff`]. `tries` says how many tries in all an error deserves.
pub async fn retry<T, E, F: Future<Output = Result<T, E>>>(
    call: impl Fn() -> F,
    tries: impl Fn(&E) -> u32,
) -> Result<T, E> {
    let mut backoff = Backoff::default();
    loop {
        // The futures of the SDKs are large, and would make each caller's so.
        let error = match Box::pin(call()).await {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        if !backoff.pause(tries(&error)).await {
            return Err(error);
        }
    }
}
