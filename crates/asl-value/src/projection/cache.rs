//! The slow way to read a slot: through the JSON of the pieces that have no projection.
//!
//! Each piece is converted once and kept, so that what is read from it can be borrowed, and so that
//! the iterations of a Map share the work.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use super::part::Part;
use super::steps::Step;
use crate::value::Value;

/// A binary trie over the hashes of paths. It only grows, so it can lend what it holds.
#[derive(Default)]
pub(crate) struct Cache(OnceLock<Box<Entry>>);

struct Entry {
    path: Vec<Key>,
    value: Option<Value>,
    children: [Cache; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Member(&'static str),
    Index(usize),
    Mapped(&'static [&'static str]),
}

impl Cache {
    /// Gives neither [`Part::Unknown`] nor [`Part::Opaque`].
    pub fn read<'a>(&'a self, mut part: Part<'a, 'a>, steps: &[Step]) -> Part<'a, 'a> {
        let mut path = Vec::new();
        for step in steps {
            part = match *step {
                Step::Member(name) => self.step(part, Key::Member(name), &mut path),
                Step::Index(index) => self.step(part, Key::Index(index), &mut path),
                Step::Names(names, map) => self.names(part, names, map, &mut path),
            };
        }
        self.reveal(part, &path)
    }

    fn step<'a>(&'a self, from: Part<'a, 'a>, key: Key, path: &mut Vec<Key>) -> Part<'a, 'a> {
        let follow = |part: Part<'a, 'a>| match key {
            Key::Member(name) => part.member(name),
            Key::Index(index) => part.item(index),
            Key::Mapped(_) => Part::Absent,
        };
        let part = match follow(from) {
            Part::Unknown => follow(self.get(path, || from.value())),
            part => part,
        };
        path.push(key);
        part
    }

    fn names<'a>(
        &'a self,
        mut part: Part<'a, 'a>,
        names: &'static [&'static str],
        map: fn(&Value, &[&str]) -> Option<Value>,
        path: &mut Vec<Key>,
    ) -> Part<'a, 'a> {
        for (done, name) in names.iter().enumerate() {
            part = self.reveal(part, path);
            if part.count().is_some() {
                path.push(Key::Mapped(&names[done..]));
                return self.get(path, || map(&part.value()?, &names[done..]));
            }
            part = self.step(part, Key::Member(name), path);
        }
        part
    }

    fn reveal<'a>(&'a self, part: Part<'a, 'a>, path: &[Key]) -> Part<'a, 'a> {
        match part {
            Part::Opaque(opaque) => self.get(path, || opaque.value()),
            _ => part,
        }
    }

    fn get(&self, path: &[Key], make: impl Fn() -> Option<Value>) -> Part<'_, '_> {
        let mut hasher = DefaultHasher::new();
        path.hash(&mut hasher);
        let (mut cache, mut bits) = (self, hasher.finish());
        loop {
            let entry = cache.0.get_or_init(|| {
                Box::new(Entry {
                    path: path.to_vec(),
                    value: make(),
                    children: Default::default(),
                })
            });
            if entry.path == path {
                return entry.value.as_ref().map_or(Part::Absent, Part::Value);
            }
            (cache, bits) = (&entry.children[usize::from(bits & 1 == 1)], bits >> 1);
        }
    }
}
