//! Retry and Catch: which retrier or catcher owns an error, and how long a retry waits.

use std::time::Duration;

use crate::definition::{Retrier, Work};
use crate::dialect::Dialect;
use crate::failure::{Class, Failure};

/// Keeps a delay that has grown without a cap within what timers accept.
const MAX_DELAY_SECONDS: u32 = 99_999_999;

/// How often each retrier of the current state has been used.
#[derive(Default)]
pub(crate) struct Retries(Box<[u32]>);

/// What follows a state's failure.
pub(crate) enum Recovery {
    /// The execution ends.
    Terminal,
    Retry(Duration),
    /// The state has failed for good. The catcher with this index takes the error, if any does.
    GiveUp(Option<u32>),
}

impl Retries {
    pub fn recover(
        &mut self,
        work: &Work,
        failure: &Failure,
        dialect: Dialect,
        random: impl FnOnce() -> u128,
    ) -> Recovery {
        if *failure.class() == Class::Terminal {
            return Recovery::Terminal;
        }
        if !failure.is_cancellation()
            && let Some(delay) = self.next_delay(work.retry, failure, dialect, random)
        {
            return Recovery::Retry(delay);
        }
        let mut catchers = (0..).zip(work.catch);
        let catcher = catchers.find(|(_, catcher)| failure.matches(catcher.errors, dialect));
        Recovery::GiveUp(catcher.map(|(index, _)| index))
    }

    /// The pause before the next attempt, if there is to be one. The first retrier that matches
    /// decides, even when it has no attempts left.
    fn next_delay(
        &mut self,
        retriers: &[Retrier],
        failure: &Failure,
        dialect: Dialect,
        random: impl FnOnce() -> u128,
    ) -> Option<Duration> {
        let index = retriers
            .iter()
            .position(|retrier| failure.matches(retrier.errors, dialect))?;
        let (retrier, used) = (&retriers[index], self.0.get(index).copied().unwrap_or(0));
        if used >= retrier.max_attempts {
            return None;
        }
        // Allocated only on a retry, since only a retry makes the thread reset the counts.
        if self.0.is_empty() {
            self.0 = vec![0; retriers.len()].into();
        }
        self.0[index] += 1;
        let cap = f64::from(retrier.max_delay_seconds.unwrap_or(MAX_DELAY_SECONDS));
        let growth = retrier.backoff_rate.powf(used.into()).min(cap);
        let seconds = (f64::from(retrier.interval_seconds) * growth).min(cap);
        let jitter = retrier.full_jitter.then(|| fraction(random()));
        Some(dialect.retry_delay(seconds, jitter))
    }
}

fn fraction(bits: u128) -> f64 {
    f64::from(u32::try_from(bits >> 96).unwrap_or(0)) / f64::from(u32::MAX)
}
