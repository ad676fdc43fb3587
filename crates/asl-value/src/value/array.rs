//! The items of an array: a slice, or other arrays that are joined only when they are first read.
//!
//! A loop that appends to a list, as pagination does, would otherwise copy it on every turn.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::Value;

#[derive(Clone)]
pub(crate) enum Array {
    Flat(Arc<[Value]>),
    Joined(Arc<Joined>),
}

pub(crate) struct Joined {
    len: usize,
    /// Emptied once `flat` is set, so that no item is held twice.
    parts: Mutex<Vec<Array>>,
    flat: OnceLock<Arc<[Value]>>,
}

impl Array {
    pub fn join(parts: Vec<Self>) -> Self {
        Self::Joined(Arc::new(Joined {
            len: parts.iter().map(Self::len).sum(),
            parts: Mutex::new(parts),
            flat: OnceLock::new(),
        }))
    }

    /// Unlike the slice's, this does not join the parts.
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Flat(items) => items.len(),
            Self::Joined(joined) => joined.len,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn make_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Flat(items) => Arc::make_mut(items),
            Self::Joined(joined) => {
                *self = Self::Flat(joined.flat().clone());
                self.make_mut()
            }
        }
    }
}

impl Deref for Array {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        match self {
            Self::Flat(items) => items,
            Self::Joined(joined) => joined.flat(),
        }
    }
}

// Parts nest as deeply as a loop has turns, so neither joining nor dropping them may recurse.
impl Joined {
    #[cold]
    fn flat(&self) -> &Arc<[Value]> {
        self.flat.get().unwrap_or_else(|| {
            let flat = self.flat.get_or_init(|| self.copy_items());
            self.parts().clear();
            flat
        })
    }

    fn copy_items(&self) -> Arc<[Value]> {
        let mut items = Vec::with_capacity(self.len);
        let mut pending: Vec<Array> = self.parts().iter().rev().cloned().collect();
        while let Some(part) = pending.pop() {
            match &part {
                Array::Flat(flat) => items.extend_from_slice(flat),
                Array::Joined(joined) => {
                    // The lock comes first, so that no other thread empties the parts after the test.
                    let parts = joined.parts();
                    match joined.flat.get() {
                        Some(flat) => items.extend_from_slice(flat),
                        None => pending.extend(parts.iter().rev().cloned()),
                    }
                }
            }
        }
        items.into()
    }

    fn parts(&self) -> MutexGuard<'_, Vec<Array>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut *self.parts());
        while let Some(part) = pending.pop() {
            if let Array::Joined(joined) = part
                && let Some(last_owner) = Arc::into_inner(joined)
            {
                pending.append(&mut last_owner.parts());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::__private::ValueInternals;
    use crate::Value;

    #[test]
    fn joined_arrays_are_measured_read_and_written_like_flat_ones() {
        let [a, empty, b] = [r#"[1,"é"]"#, "[]", "[[{}]]"].map(|it| it.parse::<Value>().unwrap());
        let inner = Value::concat(&[a, empty, b]);
        let mut outer = Value::concat(&[inner.clone(), inner.clone()]);
        let text = r#"[1,"é",[{}],1,"é",[{}]]"#;
        let measures = (outer.array_len(), outer.json_len(), outer.depth());
        assert_eq!(measures, (Some(6), text.len(), 3));
        // Reading the inner one first empties its parts.
        assert_eq!(inner.to_json(), r#"[1,"é",[{}]]"#);
        let shared = outer.clone();
        outer.update(0, |item| *item = 22.into());
        assert_eq!(shared.to_json(), text);
        assert_eq!(outer.to_json(), text.replacen('1', "22", 1));
    }
}
