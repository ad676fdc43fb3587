//! `| pattern | update, delete |`
//!
//! A transform changes the very objects that its pattern selects, but values have no identity. So
//! the input is first copied into records, whose addresses tell them apart.

use std::collections::HashMap;
use std::rc::Rc;

use super::entries::Entries;
use super::item::{Extent, ItemView, ListKind, Record};
use super::path::StepFn;
use super::{Error, Evaluation, Item, Parameter, Result};

/// The current form of each record that has been changed.
type Changes<'a> = HashMap<*const Record<'a>, Item<'a>>;

impl Parameter {
    /// The signature of every transform.
    pub const TRANSFORM: &'static [Self] = &[Self::of("oam")];
}

impl<'a> Evaluation<'a> {
    /// Applies a transform to `input`.
    pub fn transform(
        &self,
        input: &Item<'a>,
        pattern: StepFn<'_, 'a>,
        update: StepFn<'_, 'a>,
        delete: StepFn<'_, 'a>,
    ) -> Result<Item<'a>> {
        if input.is_undefined() {
            return Ok(Item::Undefined);
        }
        let copy = self.copy(input, None, 0)?;
        // This keeps the records alive, and so their addresses distinct.
        let matches = pattern(&copy)?;
        let mut changes = Changes::new();
        for original in matches.elements().iter() {
            self.spend(1)?;
            let mut current = current(&original, &changes).clone();
            let added = update(&current)?;
            if !added.is_undefined() && added.as_object().is_none() {
                return Err(Error::bad_value(
                    "T2011",
                    "a transform's update must be an object",
                    &added,
                ));
            }
            if let (Some(old), Some(new)) = (current.as_object(), added.as_object()) {
                let members = old.iter().chain(new.iter());
                current =
                    self.record(members.map(|(key, value)| (key.clone(), value)).collect())?;
            }
            current = self.without(current.clone(), &delete(&current)?)?;
            if let Item::Record(record) = &original {
                changes.insert(Rc::as_ptr(record), current);
            }
        }
        self.copy(&copy, Some(&changes), 0)
    }

    fn without(&self, item: Item<'a>, keys: &Item<'a>) -> Result<Item<'a>> {
        let mut doomed = Entries::default();
        for key in self.collect(keys.elements())? {
            let rule = "what a transform deletes must be a string";
            let name = key
                .as_str()
                .ok_or_else(|| Error::bad_value("T2012", rule, &key))?;
            self.allocate(name.len())?;
            doomed.insert(name.into(), ());
        }
        let Some(members) = item.as_object().filter(|_| !doomed.as_slice().is_empty()) else {
            return Ok(item);
        };
        let kept = members.iter().filter(|(key, _)| doomed.get(key).is_none());
        self.record(kept.map(|(key, value)| (key.clone(), value)).collect())
    }

    /// Copies objects into records or, given the changes to those, back.
    fn copy(
        &self,
        item: &Item<'a>,
        changes: Option<&Changes<'a>>,
        depth: usize,
    ) -> Result<Item<'a>> {
        // An update may put an object inside itself.
        Extent { size: 0, depth }.check()?;
        let item = changes.map_or(item, |changes| current(item, changes));
        match item.view() {
            ItemView::Array(items) => {
                let mut copies = self.collect(items)?;
                for copy in &mut copies {
                    *copy = self.copy(copy, changes, depth + 1)?;
                }
                self.list(copies, ListKind::Array)
            }
            ItemView::Object(members) => {
                let mut copies = Entries::with_capacity(members.len());
                for (key, value) in members.iter() {
                    copies.insert(key.clone(), self.copy(&value, changes, depth + 1)?);
                }
                if changes.is_some() {
                    self.object_from(copies.as_slice())
                } else {
                    self.record(copies)
                }
            }
            _ => Ok(item.clone()),
        }
    }
}

fn current<'i, 'a>(item: &'i Item<'a>, changes: &'i Changes<'a>) -> &'i Item<'a> {
    match item {
        Item::Record(record) => changes.get(&Rc::as_ptr(record)).unwrap_or(item),
        _ => item,
    }
}
