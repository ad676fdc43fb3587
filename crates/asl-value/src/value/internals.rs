//! What the sibling crates can do with a value, and users cannot. These are traits so that their
//! methods exist only where they are imported.

use std::sync::Arc;

use ecow::EcoString;

use super::{
    Array, Measure, Member, Object, ObjectInternals, Repr, Value, View, deeper, saturate, write,
};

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
    /// The items of all the `arrays`, which are not copied until they are read.
    fn concat(arrays: &[Self]) -> Self;
    /// An array's length. Unlike `as_array`, this leaves the result of `concat` uncopied.
    fn array_len(&self) -> Option<usize>;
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
    /// Like `write_json`, with another way to write floats.
    fn write_json_with(&self, out: &mut String, float: fn(f64, &mut String));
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

    fn concat(arrays: &[Self]) -> Self {
        let (mut parts, mut size, mut depth) = (Vec::new(), 1_u32, 1);
        for array in arrays {
            if let Repr::Array {
                items,
                size: part_size,
                depth: part_depth,
            } = &array.0
                && !items.is_empty()
            {
                // A part's two brackets become one comma.
                (size, depth) = (size.saturating_add(part_size - 1), depth.max(*part_depth));
                parts.push(items.clone());
            }
        }
        let items = match parts.len() {
            0 => return Self::array([].into()),
            1 => parts.swap_remove(0),
            _ => Array::join(parts),
        };
        Self(Repr::Array { depth, size, items })
    }

    #[inline]
    fn array_len(&self) -> Option<usize> {
        if let Repr::Array { items, .. } = &self.0 {
            Some(items.len())
        } else {
            None
        }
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
            Repr::Array { depth, size, items } => (&mut items.make_mut()[position], size, depth),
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

    fn write_json(&self, out: &mut String) {
        write::value(self, out, |value, out: &mut String| {
            out.push_str(zmij::Buffer::new().format_finite(value));
        });
    }

    fn write_json_with(&self, out: &mut String, float: fn(f64, &mut String)) {
        write::value(self, out, float);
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
