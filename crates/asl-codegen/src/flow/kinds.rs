//! Sets of JSON's six kinds of value.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u8);

impl Kinds {
    pub const STRING: Self = Self(1);
    pub const NUMBER: Self = Self(2);
    pub const BOOL: Self = Self(4);
    pub const ARRAY: Self = Self(8);
    pub const OBJECT: Self = Self(16);
    pub const NULL: Self = Self(32);
    pub const CONTAINER: Self = Self::ARRAY.or(Self::OBJECT);
    pub const ANY: Self = Self(63);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = [
            (Self::NUMBER, "a number"),
            (Self::STRING, "a string"),
            (Self::BOOL, "a Boolean"),
            (Self::ARRAY, "an array"),
            (Self::OBJECT, "an object"),
            (Self::NULL, "null"),
        ];
        let held = names.iter().filter(|(kind, _)| self.overlaps(*kind));
        formatter.write_str(&held.map(|it| it.1).collect::<Vec<_>>().join(" or "))
    }
}
