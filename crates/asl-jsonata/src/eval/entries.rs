//! A map that keeps its keys in the order of their arrival.

use std::collections::HashMap;

use ecow::EcoString;

/// Up to this many entries, a scan is cheaper than an index.
const NARROW: usize = 32;

pub(crate) struct Entries<T> {
    entries: Vec<(EcoString, T)>,
    positions: Option<HashMap<EcoString, usize>>,
}

impl<T> Entries<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            entries: Vec::with_capacity(capacity),
            positions: None,
        }
    }

    pub fn as_slice(&self) -> &[(EcoString, T)] {
        &self.entries
    }

    pub fn into_vec(self) -> Vec<(EcoString, T)> {
        self.entries
    }

    pub fn get(&self, key: &str) -> Option<&T> {
        self.position(key).map(|position| &self.entries[position].1)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut T> {
        self.position(key)
            .map(|position| &mut self.entries[position].1)
    }

    /// A key that is already there keeps its place.
    pub fn insert(&mut self, key: EcoString, value: T) {
        if let Some(old) = self.get_mut(&key) {
            *old = value;
            return;
        }
        self.entries.push((key, value));
        if self.entries.len() > NARROW {
            let positions = self.positions.get_or_insert_default();
            let unindexed = self.entries.iter().enumerate().skip(positions.len());
            positions.extend(unindexed.map(|(position, (key, _))| (key.clone(), position)));
        }
    }

    fn position(&self, key: &str) -> Option<usize> {
        match &self.positions {
            Some(positions) => positions.get(key).copied(),
            None => self.entries.iter().position(|(name, _)| name == key),
        }
    }
}

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<T> FromIterator<(EcoString, T)> for Entries<T> {
    fn from_iter<I: IntoIterator<Item = (EcoString, T)>>(pairs: I) -> Self {
        let mut entries = Self::default();
        for (key, value) in pairs {
            entries.insert(key, value);
        }
        entries
    }
}
