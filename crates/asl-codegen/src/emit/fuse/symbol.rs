//! Values in the middle of a turn, in terms of the data and the variables at its start.

use proc_macro2::Ident;

use super::INTEGER_BYTES;
use crate::ir::{Expr, ExprKind, Path, Root, Span, Step};

/// A position in the data or in a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// `None` for the data.
    pub variable: Option<String>,
    pub keys: Vec<Key>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Member(String),
    Index(u32),
}

pub type Members = Vec<(String, Symbol)>;

#[derive(Clone, Debug)]
pub enum Symbol {
    /// Whatever was there when the turn began.
    Old(Place),
    /// The object that was there, with these members added or replaced.
    Patched(Place, Members),
    /// The integer in this local.
    Integer(Ident),
    /// A null, Boolean, number or string.
    Literal(Expr),
    Array(Vec<Symbol>),
    Object(Members),
}

/// A bound on a symbol's JSON: its old parts, and the bytes and levels around them.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extent {
    pub parts: Vec<Place>,
    pub bytes: usize,
    pub levels: usize,
    /// How many symbols it is made of.
    pub symbols: usize,
}

impl Place {
    pub fn of_variable(name: &str) -> Self {
        Self {
            variable: Some(name.to_owned()),
            keys: Vec::new(),
        }
    }

    pub fn child(&self, key: Key) -> Self {
        let mut child = self.clone();
        child.keys.push(key);
        child
    }

    pub fn member(&self, name: &str) -> Self {
        self.child(Key::Member(name.to_owned()))
    }

    /// Whether `other` is this place or lies inside it.
    pub fn contains(&self, other: &Self) -> bool {
        self.variable == other.variable && other.keys.starts_with(&self.keys)
    }

    pub fn path(&self) -> Path {
        let step = |key: &Key| match key {
            Key::Member(name) => Step::Member(name.clone()),
            Key::Index(index) => Step::Index((*index).into()),
        };
        Path {
            text: String::new(),
            span: Span::default(),
            root: self.variable.clone().map_or(Root::Input, Root::Variable),
            steps: self.keys.iter().map(step).collect(),
        }
    }
}

impl Key {
    pub fn of(step: &Step) -> Option<Self> {
        match step {
            Step::Member(name) => Some(Self::Member(name.clone())),
            Step::Index(index) => Some(Self::Index((*index).try_into().ok()?)),
            _ => None,
        }
    }
}

impl Symbol {
    /// The part at `key`, or `None` where there is known to be none.
    pub fn part(self, key: Key) -> Option<Self> {
        let named = |members: Members, name: &str| {
            let member = members.into_iter().find(|(known, _)| known == name);
            member.map(|(_, symbol)| symbol)
        };
        match (self, key) {
            (Self::Old(place), key) => Some(Self::Old(place.child(key))),
            (Self::Patched(place, members), Key::Member(name)) => {
                named(members, &name).or_else(|| Some(Self::Old(place.member(&name))))
            }
            (Self::Object(members), Key::Member(name)) => named(members, &name),
            (Self::Array(items), Key::Index(index)) => items.into_iter().nth(index as usize),
            _ => None,
        }
    }

    pub fn extent(&self) -> Extent {
        let mut extent = Extent::default();
        self.measure(0, &mut extent);
        extent
    }

    fn measure(&self, level: usize, extent: &mut Extent) {
        let quoted = |text: &str| serde_json::Value::from(text).to_string().len();
        extent.symbols += 1;
        extent.levels = extent.levels.max(level);
        if let Self::Old(place) | Self::Patched(place, _) = self {
            extent.parts.push(place.clone());
        }
        match self {
            Self::Old(_) => {}
            Self::Integer(_) => extent.bytes += INTEGER_BYTES,
            Self::Literal(literal) => {
                extent.bytes += match &literal.kind {
                    ExprKind::String(text) => quoted(text),
                    // No float is written longer.
                    _ => 25,
                };
            }
            Self::Array(items) => {
                extent.enclose(level, items.len());
                for item in items {
                    item.measure(level + 1, extent);
                }
            }
            Self::Patched(_, members) | Self::Object(members) => {
                extent.enclose(level, members.len());
                for (key, member) in members {
                    extent.bytes += quoted(key) + 1;
                    member.measure(level + 1, extent);
                }
            }
        }
    }
}

impl Extent {
    /// Adds the brackets and commas of a container.
    fn enclose(&mut self, level: usize, length: usize) {
        self.bytes += 2 + length;
        self.levels = self.levels.max(level + 1);
    }
}
