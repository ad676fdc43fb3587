//! The effects of activities that wait for a worker to take them.

use asl_runtime::Value;

use super::{Effect, Effects, Key};

/// A Task's `TimeoutSeconds` and `HeartbeatSeconds`, in milliseconds.
pub struct Clocks {
    pub timeout: Option<i64>,
    pub heartbeat: Option<i64>,
}

impl Effects {
    pub fn is_offered(&self, key: Key) -> bool {
        self.open.get(&key).is_some_and(Effect::is_offered)
    }

    pub fn take_worker(&mut self, key: Key) -> Option<Value> {
        self.open.get_mut(&key)?.state.worker.take()
    }

    /// Starts the clocks, and has the driver record the start.
    pub(super) fn note_taken(
        &mut self,
        key: Key,
        effect: &mut Effect,
        worker: Value,
    ) -> Option<()> {
        self.end_job(effect)?;
        let clocks = effect.clocks_once_taken.take()?;
        effect.deadline = clocks.timeout.map(|timeout| self.now + timeout);
        effect.heartbeat = clocks.heartbeat;
        effect.state.last_heartbeat = self.now;
        self.start_timer(key, effect);
        self.changed_tokens.extend(effect.token.clone());
        effect.state.worker = Some(worker);
        effect.state.waker.take()?.wake();
        Some(())
    }
}

impl Effect {
    pub(super) fn is_offered(&self) -> bool {
        self.clocks_once_taken.is_some()
    }
}
