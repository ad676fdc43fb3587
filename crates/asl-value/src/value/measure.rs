//! Adding up a container's size and depth as its parts are made, while they are still at hand.

use std::sync::Arc;

use super::write::quoted_len;
use super::{Array, Member, Object, ObjectInternals, Repr, Value, ValueInternals, deeper};

#[derive(Clone, Copy)]
pub(crate) struct Measure {
    /// With the opening bracket, and a comma or the closing bracket after each part.
    size: u64,
    deepest: usize,
    plain: bool,
    /// One bit for each key, by its length and last byte. Keys with different bits differ.
    keys: u64,
    may_repeat: bool,
}

impl Measure {
    #[inline]
    pub fn new() -> Self {
        Self {
            size: 1,
            deepest: 0,
            plain: true,
            keys: 0,
            may_repeat: false,
        }
    }

    #[inline]
    pub fn of<'a>(parts: impl Iterator<Item = &'a Value>) -> Self {
        let mut measure = Self::new();
        parts.for_each(|part| measure.part(part));
        measure
    }

    #[inline]
    pub fn part(&mut self, part: &Value) {
        self.size += part.json_len() as u64 + 1;
        self.deepest = self.deepest.max(part.depth());
    }

    #[expect(clippy::inline_always, reason = "a constant key then costs nothing")]
    #[inline(always)]
    pub fn key(&mut self, key: &str) {
        let quoted = quoted_len(key);
        self.plain &= quoted == key.len() + 2;
        self.size += quoted as u64 + 1;
        self.note_key(key.as_bytes());
    }

    /// A key that needs no escape.
    #[inline]
    pub fn plain_key(&mut self, length: usize) {
        self.size += length as u64 + 3;
    }

    /// Whether the key may have been noted before.
    #[inline]
    pub fn note_key(&mut self, key: &[u8]) -> bool {
        let last = key.last().map_or(0, |&byte| usize::from(byte));
        let bit = 1 << ((key.len() * 9 + last) % 64);
        let suspect = self.keys & bit != 0;
        self.may_repeat |= suspect;
        self.keys |= bit;
        suspect
    }

    #[inline]
    pub fn depth(&self) -> u16 {
        deeper(self.deepest)
    }

    #[inline]
    pub fn array(&self, items: Arc<[Value]>) -> Value {
        Value(Repr::Array {
            depth: self.depth(),
            size: self.size(),
            items: Array::Flat(items),
        })
    }

    #[inline]
    pub fn object(&self, members: Object) -> Value {
        Value(Repr::Object {
            depth: self.depth(),
            size: self.size(),
            members,
        })
    }

    /// An object of `members`, whose keys were noted and may repeat.
    #[inline]
    pub fn checked_object(&self, members: Arc<[Member]>) -> Value {
        if self.may_repeat {
            return self.object_of_suspects(members);
        }
        self.object(Object::distinct(members, self.plain))
    }

    #[inline(never)]
    fn object_of_suspects(self, members: Arc<[Member]>) -> Value {
        let (count, members) = (members.len(), Object::new(members, self.plain));
        if members.len() == count {
            self.object(members)
        } else {
            Value::object(members.as_slice().into())
        }
    }

    #[inline]
    fn size(&self) -> u32 {
        u32::try_from(self.size.max(2)).unwrap_or(u32::MAX)
    }
}
