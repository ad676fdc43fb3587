//! Adding up a container's size and depth as its parts are made, while they are still at hand.

use ecow::EcoVec;

use super::write::quoted_len;
use super::{Member, Object, Repr, Value, deeper};

#[derive(Clone, Copy)]
pub(super) struct Tally {
    /// With the opening bracket, and a comma or the closing bracket after each part.
    size: u64,
    deepest: usize,
    plain: bool,
    /// One bit for each key, by its length and last byte. Keys with different bits differ.
    keys: u64,
    may_repeat: bool,
}

impl Tally {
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
        let mut tally = Self::new();
        parts.for_each(|part| tally.part(part));
        tally
    }

    #[inline]
    pub fn part(&mut self, part: &Value) {
        self.size += part.json_len() as u64 + 1;
        self.deepest = self.deepest.max(part.depth());
    }

    #[inline]
    pub fn member(&mut self, key: &str, value: &Value) {
        self.escaped_key(quoted_len(key) - key.len() - 2);
        self.note_key(key);
        self.plain_member(key.len(), value);
    }

    #[inline]
    pub fn plain_member(&mut self, key_len: usize, value: &Value) {
        self.size += key_len as u64 + 3;
        self.part(value);
    }

    #[inline]
    pub fn escaped_key(&mut self, added: usize) {
        self.size += added as u64;
        self.plain &= added == 0;
    }

    /// Whether the key may have been noted before.
    #[inline]
    pub fn note_key(&mut self, key: &str) -> bool {
        let last = key.as_bytes().last().map_or(0, |&byte| usize::from(byte));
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
    pub fn array(&self, items: EcoVec<Value>) -> Value {
        Value(Repr::Array {
            depth: self.depth(),
            size: self.size(),
            items,
        })
    }

    #[inline]
    pub fn object(&self, members: Object) -> Value {
        Value(Repr::Object {
            plain: self.plain,
            depth: self.depth(),
            size: self.size(),
            members,
        })
    }

    /// An object of `members`, whose keys were noted and may repeat.
    #[inline]
    pub fn checked_object(&self, members: EcoVec<Member>) -> Value {
        let (count, members) = (
            members.len(),
            if self.may_repeat {
                Object::new(members)
            } else {
                Object::distinct(members)
            },
        );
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
