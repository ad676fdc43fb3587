//! Stands in for `tracing.rs` while its feature is off.

use super::ExecutionInfo;
use crate::definition::Definition;
use crate::driver::Call;
use crate::sync::BoxFuture;

pub(crate) struct AttemptSpan;

pub(crate) fn begin(_: &ExecutionInfo, _: &Definition, _nested: bool) {}

impl AttemptSpan {
    pub fn open(_: &ExecutionInfo, _: &Call) -> Self {
        Self
    }

    #[expect(clippy::unused_self, reason = "the real one uses it")]
    pub fn around<T>(self, work: BoxFuture<'_, T>) -> BoxFuture<'_, T> {
        work
    }
}
