//! Stands in for `tracing.rs` while its feature is off.

use super::{BoxFuture, Identity};
use crate::definition::Definition;
use crate::driver::Call;

pub(super) struct AttemptSpan;

pub(crate) fn begin(_: &Identity, _: &Definition, _nested: bool) {}

impl AttemptSpan {
    pub fn open(_: &Identity, _: &Call) -> Self {
        Self
    }

    #[expect(clippy::unused_self, reason = "the real one uses it")]
    pub fn around<T>(self, work: BoxFuture<'_, T>) -> BoxFuture<'_, T> {
        work
    }
}
