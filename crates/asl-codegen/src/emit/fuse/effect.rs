//! Compares the end of a turn with its start, to find what must hold for only integers to change.

use std::collections::BTreeMap;

use proc_macro2::Ident;

use super::symbol::{Key, Members, Place, Symbol};
use super::turn::{Need, Turn};
use crate::ir::Expr;

/// All that a turn writes.
pub struct Effect {
    pub changes: Vec<Change>,
    /// The other writes, which change nothing if their values are already there.
    pub settled: Vec<(Place, Source)>,
}

pub struct Change {
    pub place: Place,
    /// Holds the integer when a turn begins.
    pub local: Ident,
    /// Holds it when the turn ends.
    pub next: Ident,
}

pub enum Source {
    Place(Place),
    Literal(Expr),
}

#[derive(Default)]
struct Writes {
    integers: BTreeMap<Place, Ident>,
    others: Vec<(Place, Source)>,
}

impl Effect {
    /// Adds to the turn's needs that its data already has the shape that it builds. Gives `None` if
    /// it changes no integer, or is bound to change more than integers.
    pub fn of(turn: &mut Turn<'_>) -> Option<Self> {
        let mut writes = Writes::default();
        writes.add(Place::default(), turn.data.clone(), turn)?;
        for (name, symbol) in turn.variables.clone() {
            writes.add(Place::of_variable(&name), symbol, turn)?;
        }
        let Writes {
            mut integers,
            mut others,
        } = writes;
        // A copy of an integer that changes is another such integer.
        while let Some(index) = others.iter().position(
            |(_, source)| matches!(source, Source::Place(source) if integers.contains_key(source)),
        ) {
            if let (place, Source::Place(source)) = others.swap_remove(index) {
                integers.insert(place, turn.load(&source));
            }
        }
        let holds_a_change = |(_, source): &(Place, Source)| matches!(source, Source::Place(source) if integers.keys().any(|place| source.contains(place)));
        if integers.is_empty() || others.iter().any(holds_a_change) {
            return None;
        }
        let change = |(place, next)| Change {
            local: turn.load(&place),
            place,
            next,
        };
        Some(Self {
            changes: integers.into_iter().map(change).collect(),
            settled: others,
        })
    }
}

impl Writes {
    fn add(&mut self, place: Place, symbol: Symbol, turn: &mut Turn<'_>) -> Option<()> {
        match symbol {
            Symbol::Old(source) if source == place => {}
            Symbol::Old(source) => self.others.push((place, Source::Place(source))),
            Symbol::Literal(literal) => self.others.push((place, Source::Literal(literal))),
            Symbol::Integer(local) => _ = self.integers.insert(place, local),
            Symbol::Patched(base, members) => {
                (base == place).then_some(())?;
                self.add_members(&place, members, turn)?;
            }
            Symbol::Object(members) => {
                let keys = members.iter().map(|(key, _)| key.clone()).collect();
                self.add_members(&place, members, turn)?;
                turn.needs.insert((place, Need::Keys(keys)));
            }
            Symbol::Array(items) => {
                turn.needs
                    .insert((place.clone(), Need::Length(items.len())));
                for (index, item) in (0..).zip(items) {
                    self.add(place.child(Key::Index(index)), item, turn)?;
                }
            }
        }
        Some(())
    }

    fn add_members(&mut self, place: &Place, members: Members, turn: &mut Turn<'_>) -> Option<()> {
        (members.into_iter())
            .try_for_each(|(name, member)| self.add(place.member(&name), member, turn))
    }
}
