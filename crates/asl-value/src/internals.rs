//! What the sibling crates can do with a value, and users cannot. These are traits so that their
//! methods exist only where they are imported.

use std::sync::Arc;

use ecow::EcoString;

use super::{Measure, Member, Object, ObjectInternals, Repr, Value, View, deeper, saturate, write};

#[doc(hidden)]
pub trait ValueInternals: Sized {
    /// 0 for a scalar, and one more than its deepest part otherwise.
    fn depth(&self) -> usize;
    /// The number, if it was written without a fraction or an exponent.
    fn as_integer(&self) -> Option<i64>;
    fn type_name(&self) -> &'static str;
    fn string(text: EcoString) -> Self;
    /// A string whose length as JSON is known.
    fn measured_string(text: EcoString, json_len: usize) -> Self;
    fn array(items: Arc<[Self]>) -> Self;
    /// Keeps the last of members that share a key, in the place of the first.
    fn object(members: Arc<[Member]>) -> Self;
    /// An object whose keys are known to be distinct and to need no escape.
    fn plain_object(members: impl AsRef<[Member]> + Into<Arc<[Member]>>) -> Self;
    /// Adds or replaces a member. Does nothing unless this is an object.
    fn insert(&mut self, key: &str, value: Self);
    /// Adds a member whose key is new. Does nothing unless this is an object.
    fn append(&mut self, key: &str, value: Self);
    /// Changes the item or member at `position`, which must exist.
    fn update<R: Default>(&mut self, position: usize, change: impl FnOnce(&mut Self) -> R) -> R;
    fn to_json(&self) -> String;
    fn write_json(&self, out: &mut String);
}

impl ValueInternals for Value {
    #[inline]
    fn depth(&self) -> usize {
        match self.0 {
            Repr::Array { depth, .. } | Repr::Object { depth, .. } => depth.into(),
            _ => 0,
        }
    }

    #[inline]
    fn as_integer(&self) -> Option<i64> {
        if let Repr::Int { value, .. } = self.0 {
            Some(value)
        } else {
            None
        }
    }

    fn type_name(&self) -> &'static str {
        match self.view() {
            View::Null => "null",
            View::Bool(_) => "boolean",
            View::Number(_) => "number",
            View::String(_) => "string",
            View::Array(_) => "array",
            View::Object(_) => "object",
        }
    }

    #[inline]
    fn string(text: EcoString) -> Self {
        Self(Repr::String {
            size: saturate(write::quoted_len(&text)),
            text,
        })
    }

    #[inline]
    fn measured_string(text: EcoString, json_len: usize) -> Self {
        Self(Repr::String {
            size: saturate(json_len),
            text,
        })
    }

    #[inline]
    fn array(items: Arc<[Self]>) -> Self {
        Measure::of(items.iter()).array(items)
    }

    fn object(members: Arc<[Member]>) -> Self {
        let mut measure = Measure::new();
        for (key, value) in &*members {
            measure.key(key);
            measure.part(value);
        }
        measure.checked_object(members)
    }

    #[expect(clippy::inline_always, reason = "a template's keys are then constants")]
    #[inline(always)]
    fn plain_object(members: impl AsRef<[Member]> + Into<Arc<[Member]>>) -> Self {
        let mut measure = Measure::new();
        for (key, value) in members.as_ref() {
            measure.plain_key(key.len());
            measure.part(value);
        }
        measure.object(Object::distinct(members.into(), true))
    }

    #[inline]
    fn insert(&mut self, key: &str, value: Self) {
        match self.as_object().and_then(|members| members.position(key)) {
            Some(position) => self.update(position, |old| *old = value),
            None => self.append(key, value),
        }
    }

    fn append(&mut self, key: &str, value: Self) {
        let Repr::Object {
            depth,
            size,
            members,
        } = &mut self.0
        else {
            return;
        };
        let quoted = write::quoted_len(key);
        let added = usize::from(!members.is_empty()) + quoted + 1 + value.json_len();
        *size = size.saturating_add(saturate(added));
        *depth = (*depth).max(deeper(value.depth()));
        members.push(key.into(), quoted == key.len() + 2, value);
    }

    fn update<R: Default>(&mut self, position: usize, change: impl FnOnce(&mut Self) -> R) -> R {
        let (part, size, depth) = match &mut self.0 {
            Repr::Array { depth, size, items } => {
                (&mut Arc::make_mut(items)[position], size, depth)
            }
            Repr::Object {
                depth,
                size,
                members,
                ..
            } => (members.value_mut(position), size, depth),
            _ => return R::default(),
        };
        let (old_size, old_depth) = (saturate(part.json_len()), part.depth());
        let result = change(part);
        if *size != u32::MAX {
            *size = (*size - old_size).saturating_add(saturate(part.json_len()));
        }
        if part.depth() >= old_depth || deeper(old_depth) < *depth {
            *depth = (*depth).max(deeper(part.depth()));
        } else {
            self.measure_depth();
        }
        result
    }

    #[inline]
    fn to_json(&self) -> String {
        let mut text = String::with_capacity(self.json_len());
        self.write_json(&mut text);
        text
    }

    #[inline]
    fn write_json(&self, out: &mut String) {
        write::value(self, out);
    }
}

impl Value {
    fn measure_depth(&mut self) {
        match &mut self.0 {
            Repr::Array { depth, items, .. } => *depth = Measure::of(items.iter()).depth(),
            Repr::Object { depth, members, .. } => *depth = Measure::of(members.values()).depth(),
            _ => {}
        }
    }
}
