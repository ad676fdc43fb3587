//! A container's parts, put straight into the allocation that it will share.

use std::sync::Arc;
use std::{iter, mem};

/// Like a `Vec` that ends as an `Arc<[T]>`, without a second allocation if its length is known up front.
#[doc(hidden)]
pub struct SliceBuilder<T> {
    /// Never shared until it is finished. Those past `filled` hold defaults.
    slots: Arc<[T]>,
    filled: usize,
}

#[doc(hidden)]
impl<T: Default> SliceBuilder<T> {
    #[inline]
    pub fn with_capacity(length: usize) -> Self {
        Self {
            slots: iter::repeat_with(T::default).take(length).collect(),
            filled: 0,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.filled
    }

    #[inline]
    pub fn push(&mut self, part: T) {
        if self.filled == self.slots.len() {
            self.resize(self.filled.max(2) * 2);
        }
        let slots = Arc::get_mut(&mut self.slots).expect("it is not yet shared");
        // A default owns nothing, and dropping it would cost a call.
        mem::forget(mem::replace(&mut slots[self.filled], part));
        self.filled += 1;
    }

    #[inline]
    pub fn finish(mut self) -> Arc<[T]> {
        if self.filled < self.slots.len() {
            self.resize(self.filled);
        }
        self.slots
    }

    #[inline(never)]
    fn resize(&mut self, length: usize) {
        let old = Arc::get_mut(&mut self.slots).expect("it is not yet shared");
        let moved = |index| old.get_mut(index).map(mem::take).unwrap_or_default();
        self.slots = (0..length).map(moved).collect();
    }
}
