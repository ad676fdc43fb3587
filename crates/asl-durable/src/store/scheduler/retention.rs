//! Deleting executions some time after they have ended.

use super::{BATCH, Scheduler};
use crate::Error;
use crate::store::tables::Key;

/// The longest pause between two sweeps for old executions, in milliseconds.
const SWEEP_PERIOD: i64 = 60_000;

impl Scheduler {
    /// Deletes executions that are past their retention, if it is time to look for them.
    pub fn sweep(&mut self) -> Result<(), Error> {
        let keys = self.expired(BATCH)?;
        if let Some(retention) = self.options.retention.filter(|_| !keys.is_empty()) {
            // Set first, so that a sweep that fails does not fail every transaction.
            self.postpone_sweep(retention);
            self.tables.delete(&keys)?;
            if keys.len() == BATCH {
                self.next_sweep = self.now;
            }
        }
        Ok(())
    }

    /// Up to `limit` executions that are past their retention, if it is time to look for them.
    pub(super) fn expired(&mut self, limit: usize) -> Result<Vec<Key>, Error> {
        let Some(retention) = self
            .options
            .retention
            .filter(|_| self.next_sweep <= self.now)
        else {
            return Ok(Vec::new());
        };
        let keys = self
            .tables
            .expired(self.now.saturating_sub(retention), limit);
        if keys.as_ref().is_ok_and(|keys| !keys.is_empty()) {
            return keys;
        }
        self.postpone_sweep(retention);
        keys
    }

    fn postpone_sweep(&mut self, retention: i64) {
        self.next_sweep = self.now + retention.clamp(1, SWEEP_PERIOD);
    }

    /// Sweeps in a transaction of its own, since the disk may be too full for any other.
    pub fn make_room(&mut self) {
        if self.options.retention.is_some() {
            self.next_sweep = 0;
            _ = self.transact(Self::sweep);
        }
    }
}
