//! Stands in for `tracing.rs` while its feature is off.

use super::{ExecutionInfo, Traced};
use crate::definition::Definition;
use crate::driver::Call;
use crate::sync::BoxFuture;

pub(crate) struct AttemptSpan;

#[doc(hidden)]
pub enum ReplayTrace {}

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

#[doc(hidden)]
impl ReplayTrace {
    #[inline]
    pub fn is_wanted() -> bool {
        false
    }

    pub fn open(_: &'static Definition, _name: &str, _payloads: bool) -> Option<Self> {
        None
    }

    pub fn resume(&mut self, _state: &str, _position: &str) {
        match *self {}
    }

    pub fn follow(&mut self, _: &Traced) {
        match *self {}
    }

    pub fn around<T>(
        &mut self,
        _: &str,
        _: &str,
        _: BoxFuture<'static, T>,
    ) -> BoxFuture<'static, T> {
        match *self {}
    }
}
