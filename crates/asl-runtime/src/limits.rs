//! Bounds on what one execution may use.

use crate::Value;
use crate::value::{MAX_DEPTH, ValueInternals};

/// Bounds on what one execution may use. Whatever they are, payloads may nest 256 levels deep.
///
/// ```
/// let limits = asl_runtime::Limits::default().payload_bytes(1 << 20).inline_concurrency(16);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub(crate) payload_bytes: usize,
    pub(crate) history_events: Option<u64>,
    pub(crate) inline_concurrency: usize,
    pub(crate) distributed_concurrency: usize,
    /// Whether the two also cap a `MaxConcurrency` that was written.
    pub(crate) caps_concurrency: bool,
    pub(crate) child_depth: u32,
}

/// 256 MiB for a payload, 1,024 iterations at once, 10,000 levels of children, and no limit on events.
impl Default for Limits {
    fn default() -> Self {
        Self {
            payload_bytes: 256 << 20,
            history_events: None,
            inline_concurrency: 1024,
            distributed_concurrency: 1024,
            caps_concurrency: false,
            child_depth: 10_000,
        }
    }
}

impl Limits {
    /// The service's quotas: 256 KiB for a payload, 25,000 events, and 40 inline or 10,000
    /// distributed iterations at once, even where `MaxConcurrency` asks for more.
    pub fn aws() -> Self {
        Self {
            payload_bytes: 256 << 10,
            history_events: Some(25_000),
            inline_concurrency: 40,
            distributed_concurrency: 10_000,
            caps_concurrency: true,
            ..Self::default()
        }
    }

    /// The most bytes of compact JSON in an input, output or variable, up to 2 GiB. Past it the
    /// error is `States.DataLimitExceeded`.
    #[must_use]
    pub fn payload_bytes(self, bytes: usize) -> Self {
        Self {
            payload_bytes: bytes.min(1 << 31),
            ..self
        }
    }

    /// The most history events in an execution, observed or not. Past it the error is
    /// `States.Runtime`.
    #[must_use]
    pub fn history_events(self, events: Option<u64>) -> Self {
        Self {
            history_events: events,
            ..self
        }
    }

    /// How many iterations an inline Map runs at once where `MaxConcurrency` is 0.
    #[must_use]
    pub fn inline_concurrency(self, iterations: usize) -> Self {
        Self {
            inline_concurrency: iterations.max(1),
            ..self
        }
    }

    /// How many iterations a distributed Map runs at once where `MaxConcurrency` is 0.
    #[must_use]
    pub fn distributed_concurrency(self, iterations: usize) -> Self {
        Self {
            distributed_concurrency: iterations.max(1),
            ..self
        }
    }

    /// How deep child workflows may nest, each waiting for the next. Past it the Task that starts
    /// one fails with `StepFunctions.ExecutionLimitExceededException`.
    #[must_use]
    pub fn child_depth(self, levels: u32) -> Self {
        Self {
            child_depth: levels,
            ..self
        }
    }

    pub(crate) fn concurrency(&self, distributed: bool, written: usize) -> usize {
        let limit = if distributed {
            self.distributed_concurrency
        } else {
            self.inline_concurrency
        };
        if written == 0 || (self.caps_concurrency && written > limit) {
            limit
        } else {
            written
        }
    }

    #[inline]
    pub(crate) fn admits(&self, payload: &Value) -> bool {
        payload.json_len() <= self.payload_bytes && payload.depth() <= MAX_DEPTH
    }

    /// Whether a history of `events` has no room for another and the last.
    #[inline]
    pub(crate) fn has_no_room_for_event(&self, events: u64) -> bool {
        self.history_events.is_some_and(|limit| events + 1 >= limit)
    }

    /// Says why `payload` is not admitted.
    #[cold]
    pub(crate) fn excess(&self, what: &str, payload: &Value) -> String {
        if payload.depth() > MAX_DEPTH {
            return format!("{what} nests deeper than the limit of {MAX_DEPTH} levels.");
        }
        format!(
            "{what} has {} bytes, over the limit of {}.",
            payload.json_len(),
            self.payload_bytes
        )
    }
}
