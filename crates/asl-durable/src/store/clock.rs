//! The store's time, in milliseconds since the Unix epoch.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

/// It counts on with tokio's clock, so it never goes back and works on virtual time. Unless it was
/// set, it also follows the system's clock forwards, as after a suspend.
pub(super) struct Clock {
    millis: i64,
    at: Instant,
    follows_system: bool,
}

impl Clock {
    pub fn new(start: Option<SystemTime>) -> Self {
        Self {
            millis: since_epoch(start.unwrap_or_else(SystemTime::now)),
            at: Instant::now(),
            follows_system: start.is_none(),
        }
    }

    pub fn now(&mut self) -> i64 {
        let counted = self.millis.saturating_add(millis(self.at.elapsed()));
        if self.follows_system && since_epoch(SystemTime::now()) > counted {
            *self = Self::new(None);
            return self.millis;
        }
        counted
    }

    /// When it will show `time`, or in a year if that is sooner: tokio's timers reach only so far.
    pub fn instant(&self, time: i64) -> Instant {
        let distance =
            Duration::from_millis(time.saturating_sub(self.millis).try_into().unwrap_or(0));
        self.at + distance.min(self.at.elapsed() + Duration::from_hours(365 * 24))
    }
}

pub(super) fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

/// A time that no system can show, as in a damaged row, is the epoch.
pub(super) fn system_time(millis: i64) -> SystemTime {
    let distance = Duration::from_millis(millis.try_into().unwrap_or(0));
    (SystemTime::UNIX_EPOCH.checked_add(distance)).unwrap_or(SystemTime::UNIX_EPOCH)
}

pub(super) fn since_epoch(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or(0, millis)
}
