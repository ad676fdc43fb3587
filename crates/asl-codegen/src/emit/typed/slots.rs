//! The slots of a typed workflow: what each holds, and what it is called.

use std::collections::{HashMap, HashSet};
use std::ops::Index;

use proc_macro2::Ident;
use quote::format_ident;

use crate::emit::names;
use crate::ir::{ScopeId, StateId};

/// The other names in a frame, and in the functions that read one.
const RESERVED: [&str; 12] = [
    "cx", "index", "input", "into", "json", "outer", "output", "result", "route", "thread",
    "value", "visit",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotId(usize);

/// What fills a slot. It is the same slot by whichever route that is reached.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Source {
    Input,
    /// Of a Task or a Map.
    Result(StateId),
    /// Of the catchers that lead to this state.
    Error(Option<StateId>),
    /// The `n`th value that is computed for a state's argument or items.
    Entry(StateId, usize),
    /// The `n`th value that a state computes otherwise, in the exit or selector of this number.
    Computed(StateId, usize, usize),
    /// The data, or a variable, as JSON.
    Json(ScopeId, Option<String>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// By its name in the module `types`.
    Declared(Ident),
    Value,
    /// A `Value`, in a slot that may be empty while it is in use.
    MaybeValue,
    String,
    /// A Map's results.
    List(Box<Type>),
    /// The frames of a Map's iterations.
    Frames(ScopeId),
    /// These two need no room, and so no `Slot` around them.
    Integer,
    Scalar,
}

pub struct Slot {
    pub name: Ident,
    pub source: Source,
    pub holds: Type,
}

pub struct Slots {
    all: Vec<Slot>,
    ids: HashMap<(Source, Type), SlotId>,
    /// The name of each state's result. These are public, so they depend on the states alone.
    results: Vec<Ident>,
    taken: HashSet<String>,
    /// The last number that was put after each name.
    numbers: HashMap<String, usize>,
}

impl Type {
    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Integer | Self::Scalar)
    }
}

impl Slots {
    pub fn new(state_names: &[&String]) -> Self {
        let results = names::functions(state_names, "state", &RESERVED);
        let taken = results.iter().map(ToString::to_string);
        Self {
            all: Vec::new(),
            ids: HashMap::new(),
            taken: taken.chain(RESERVED.map(String::from)).collect(),
            numbers: HashMap::new(),
            results,
        }
    }

    /// `words` name a new slot, unless it is the input or a result.
    pub fn get(&mut self, source: Source, holds: Type, words: &str) -> SlotId {
        let key = (source.clone(), holds.clone());
        if let Some(&id) = self.ids.get(&key) {
            return id;
        }
        let name = match source {
            Source::Input => format_ident!("input"),
            Source::Result(state) => self.results[state.0].clone(),
            _ => self.free_name(words),
        };
        let id = SlotId(self.all.len());
        self.all.push(Slot {
            name,
            source,
            holds,
        });
        self.ids.insert(key, id);
        id
    }

    /// The name of the slot that `source` fills, if it has one.
    pub fn name_of(&self, source: &Source) -> String {
        match source {
            Source::Result(state) => self.results[state.0].to_string(),
            _ => (self.ids.get(&(source.clone(), Type::Value)))
                .map_or_else(String::new, |&id| self[id].name.to_string()),
        }
    }

    /// A name from `words` that nothing else has.
    pub fn free_name(&mut self, words: &str) -> Ident {
        let natural = names::functions(&[words], "value", &[])[0].to_string();
        let number = self.numbers.entry(natural.clone()).or_insert(1);
        let mut name = natural.clone();
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{}_{number}", natural.trim_end_matches('_'));
        }
        format_ident!("{name}")
    }
}

impl Index<SlotId> for Slots {
    type Output = Slot;

    fn index(&self, id: SlotId) -> &Slot {
        &self.all[id.0]
    }
}
