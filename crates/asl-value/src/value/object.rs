//! JSON objects: a short list or, if long or with escapes in its keys, one with an index.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::{fmt, mem};

use ecow::EcoString;

use super::{Measure, Value};

#[doc(hidden)]
pub type Member = (EcoString, Value);

/// Up to this many members, a scan is cheaper than building an index.
const NARROW: usize = 48;

/// The members of an object, in order.
#[derive(Clone)]
pub struct Object(Repr);

#[derive(Clone)]
enum Repr {
    /// Few members, of which no key needs an escape in JSON.
    Narrow(Arc<[Member]>),
    Wide(Arc<Wide>),
}

#[derive(Clone)]
struct Wide {
    members: Vec<Member>,
    has_plain_keys: bool,
    /// Shared apart from the members, since replacing one leaves it as it is.
    positions: Arc<HashMap<EcoString, usize>>,
}

impl Object {
    /// The member named `key`.
    #[expect(
        clippy::inline_always,
        reason = "a constant key is then compared without a call"
    )]
    #[inline(always)]
    pub fn get(&self, key: &str) -> Option<&Value> {
        match &self.0 {
            Repr::Narrow(members) => {
                // `find` takes an instruction more for each member that it passes.
                let mut rest = &**members;
                while let [(name, value), later @ ..] = rest {
                    if name == key {
                        return Some(value);
                    }
                    rest = later;
                }
                None
            }
            Repr::Wide(wide) => wide.get(key),
        }
    }

    /// The number of members.
    #[inline]
    pub fn len(&self) -> usize {
        self.as_slice().len()
    }

    /// Whether it has no members.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.as_slice().is_empty()
    }

    /// The keys with their values.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> + DoubleEndedIterator {
        self.as_slice()
            .iter()
            .map(|(key, value)| (key.as_str(), value))
    }

    /// The values alone.
    #[inline]
    pub fn values(&self) -> impl ExactSizeIterator<Item = &Value> + DoubleEndedIterator {
        self.as_slice().iter().map(|(_, value)| value)
    }

    pub(super) fn new(members: Arc<[Member]>, has_plain_keys: bool) -> Self {
        if has_plain_keys && members.len() <= NARROW && !has_repeats(&members) {
            return Self(Repr::Narrow(members));
        }
        Self(Repr::Wide(Arc::new(Wide::new(members, has_plain_keys))))
    }

    #[inline]
    pub(super) fn distinct(members: Arc<[Member]>, has_plain_keys: bool) -> Self {
        if has_plain_keys && members.len() <= NARROW {
            Self(Repr::Narrow(members))
        } else {
            Self::new(members, has_plain_keys)
        }
    }

    #[inline]
    pub(super) fn value_mut(&mut self, position: usize) -> &mut Value {
        match &mut self.0 {
            Repr::Narrow(members) => &mut Arc::make_mut(members)[position].1,
            Repr::Wide(wide) => &mut Arc::make_mut(wide).members[position].1,
        }
    }

    /// `key` must be new.
    pub(super) fn push(&mut self, key: EcoString, is_plain: bool, value: Value) {
        match &mut self.0 {
            Repr::Narrow(members) => {
                let added = [(key, value)];
                let longer = match Arc::get_mut(members) {
                    Some(own) => own.iter_mut().map(mem::take).chain(added).collect(),
                    None => members.iter().cloned().chain(added).collect(),
                };
                *self = Self::distinct(longer, is_plain);
            }
            Repr::Wide(wide) => {
                let wide = Arc::make_mut(wide);
                Arc::make_mut(&mut wide.positions).insert(key.clone(), wide.members.len());
                wide.has_plain_keys &= is_plain;
                wide.members.push((key, value));
            }
        }
    }
}

#[doc(hidden)]
pub trait ObjectInternals {
    /// Whether no key needs an escape in JSON.
    fn has_plain_keys(&self) -> bool;
    fn as_slice(&self) -> &[Member];
    fn position(&self, key: &str) -> Option<usize>;
}

impl ObjectInternals for Object {
    #[inline]
    fn has_plain_keys(&self) -> bool {
        match &self.0 {
            Repr::Narrow(_) => true,
            Repr::Wide(wide) => wide.has_plain_keys,
        }
    }

    #[inline]
    fn as_slice(&self) -> &[Member] {
        match &self.0 {
            Repr::Narrow(members) => members,
            Repr::Wide(wide) => &wide.members,
        }
    }

    #[inline]
    fn position(&self, key: &str) -> Option<usize> {
        match &self.0 {
            Repr::Narrow(members) => members.iter().position(|(name, _)| name == key),
            Repr::Wide(wide) => wide.positions.get(key).copied(),
        }
    }
}

fn has_repeats(members: &[Member]) -> bool {
    let mut seen = Measure::new();
    members.iter().enumerate().any(|(position, (key, _))| {
        seen.note_key(key.as_bytes())
            && members[..position]
                .iter()
                .any(|(earlier, _)| earlier == key)
    })
}

impl Wide {
    fn new(mut given: Arc<[Member]>, has_plain_keys: bool) -> Self {
        let mut members: Vec<Member> = Vec::with_capacity(given.len());
        let mut positions: HashMap<EcoString, usize> = HashMap::with_capacity(given.len());
        for (key, value) in Arc::make_mut(&mut given).iter_mut().map(mem::take) {
            match positions.entry(key) {
                Entry::Occupied(entry) => members[*entry.get()].1 = value,
                Entry::Vacant(entry) => {
                    members.push((entry.key().clone(), value));
                    entry.insert(members.len() - 1);
                }
            }
        }
        Self {
            members,
            has_plain_keys,
            positions: Arc::new(positions),
        }
    }

    #[inline(never)]
    fn get(&self, key: &str) -> Option<&Value> {
        self.positions
            .get(key)
            .map(|&position| &self.members[position].1)
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len()
            && self
                .iter()
                .all(|(key, value)| other.get(key) == Some(value))
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}
