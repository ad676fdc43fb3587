//! Paths and predicates.
//!
//! Between steps, a path's state is one item. An array stands for its items, so a path that meets
//! no array builds no sequence.

use asl_value::{Number, Value};

use super::item::{Elements, ItemView, ListKind};
use super::{Evaluation, Host, Item, Result, number};

/// Evaluates a step or a predicate, given its context.
pub type StepFn<'f, 'a> = &'f mut dyn FnMut(&Item<'a>) -> Result<Item<'a>>;

/// A whole expression of the form `$variable.a.b`.
#[expect(
    clippy::inline_always,
    reason = "the names are then compared as constants"
)]
#[inline(always)]
pub fn select(host: &dyn Host, variable: Option<&Value>, names: &[&str]) -> Result<Option<Value>> {
    match variable.and_then(|value| descend(value, names)) {
        None => Ok(None),
        Some((value, [])) => Ok(Some(value.clone())),
        Some((array, names)) => select_in_array(host, array, names),
    }
}

#[inline(never)]
fn select_in_array(host: &dyn Host, array: &Value, names: &[&str]) -> Result<Option<Value>> {
    let run = Evaluation::new(host);
    run.finish(run.path(&Item::Borrowed(array), names)?)
}

/// Follows `names` until it meets an array, and gives those that are left.
#[expect(
    clippy::inline_always,
    reason = "the names are then compared as constants"
)]
#[inline(always)]
pub(crate) fn descend<'v, 'n>(
    mut value: &'v Value,
    mut names: &'n [&'n str],
) -> Option<(&'v Value, &'n [&'n str])> {
    while let [name, rest @ ..] = names {
        let Some(object) = value.as_object() else {
            return value.as_array().map(|_| (value, names));
        };
        (value, names) = (object.get(name)?, rest);
    }
    Some((value, names))
}

impl<'a> Evaluation<'a> {
    /// The last steps of a path, where they are plain names.
    #[expect(
        clippy::inline_always,
        reason = "the names are then compared as constants"
    )]
    #[inline(always)]
    pub fn path(&self, state: &Item<'a>, names: &[&str]) -> Result<Item<'a>> {
        borrow(state, names).map_or_else(|| self.walk_to_end(state, names), Ok)
    }

    /// Steps that are plain names.
    #[inline]
    pub fn names(&self, state: &Item<'a>, names: &[&str]) -> Result<Item<'a>> {
        borrow(state, names).map_or_else(|| self.walk(state, names), Ok)
    }

    /// The first step of a path, whose context may be undefined or any array.
    pub fn first_step(&self, context: &Item<'a>, step: StepFn<'_, 'a>) -> Result<Item<'a>> {
        match context.as_array() {
            Some(items) => self.map(items, step),
            None => step(context),
        }
    }

    /// A later step.
    pub fn step(&self, state: &Item<'a>, step: StepFn<'_, 'a>) -> Result<Item<'a>> {
        self.map(state.in_path(), step)
    }

    /// The result of a path that has `[]`.
    pub fn end_as_array(&self, state: Item<'a>) -> Result<Item<'a>> {
        if state.is_undefined() || state.flattened().is_some() {
            return Ok(state.keep());
        }
        self.list(vec![state], ListKind::KeptArray)
    }

    /// `input[predicate]`
    pub fn filter(&self, input: &Item<'a>, predicate: StepFn<'_, 'a>) -> Result<Item<'a>> {
        let items = input.elements();
        self.spend(items.len())?;
        let mut kept = Vec::new();
        for (position, item) in items.iter().enumerate() {
            for _ in 0..self.selections(&predicate(&item)?, position, items.len())? {
                self.push(&mut kept, item.clone())?;
            }
        }
        self.state(kept)
    }

    /// `name`, as a step that has predicates.
    #[inline]
    pub fn member(&self, context: &Item<'a>, name: &str) -> Result<Item<'a>> {
        match context.as_object() {
            Some(members) => Ok(members.get(name)),
            None => self.lookup(context, name).map(Item::settle),
        }
    }

    /// `*`
    pub fn wildcard(&self, context: &Item<'a>) -> Result<Item<'a>> {
        let (mut found, mut kind) = (Vec::new(), ListKind::Sequence);
        for child in children(context) {
            if child.as_array().is_some() {
                kind = ListKind::Array;
            }
            self.leaves(&child, &mut |leaf| self.push(&mut found, leaf.clone()))?;
        }
        self.list(found, kind)
    }

    /// `**`
    pub fn descendants(&self, context: &Item<'a>) -> Result<Item<'a>> {
        let (mut found, mut pending) = (Vec::new(), vec![context.clone()]);
        while let Some(item) = pending.pop() {
            self.spend(1)?;
            let siblings = pending.len();
            pending.extend(children(&item));
            pending[siblings..].reverse();
            if item.as_array().is_none() {
                self.push(&mut found, item)?;
            }
        }
        self.sequence(found)
    }

    /// The member `name` of an object, or those of all the objects in an array.
    pub(crate) fn lookup(&self, context: &Item<'a>, name: &str) -> Result<Item<'a>> {
        if context.as_array().is_none() {
            return Ok(context
                .as_object()
                .map_or(Item::Undefined, |members| members.get(name)));
        }
        let mut found = Vec::new();
        self.leaves(context, &mut |leaf| {
            self.extend(&mut found, self.member(leaf, name)?.elements())
        })?;
        self.sequence(found)
    }

    /// Visits what is not an array in `item`, however deeply arrays nest.
    pub(crate) fn leaves(
        &self,
        item: &Item<'a>,
        visit: &mut dyn FnMut(&Item<'a>) -> Result<()>,
    ) -> Result<()> {
        let Some(items) = item.as_array() else {
            return visit(item);
        };
        self.spend(items.len())?;
        for item in items.iter() {
            self.leaves(&item, visit)?;
        }
        Ok(())
    }

    /// How often a predicate's `verdict` selects the item at `at`. Numbers are indexes.
    #[inline]
    pub(crate) fn selections(&self, verdict: &Item<'a>, at: usize, length: usize) -> Result<usize> {
        match verdict {
            Item::Bool(verdict) => Ok(usize::from(*verdict)),
            _ => self.selections_by_value(verdict, at, length),
        }
    }

    fn selections_by_value(&self, verdict: &Item<'a>, at: usize, length: usize) -> Result<usize> {
        let mut count = 0;
        for index in verdict.elements().iter() {
            self.spend(1)?;
            let Some(index) = index.as_number().filter(|index| !index.as_f64().is_nan()) else {
                return self.truth(verdict).map(usize::from);
            };
            count += usize::from(position(whole_index(number::usable(index)?), length) == Some(at));
        }
        Ok(count)
    }

    /// The state for a sequence, which needs no list unless it has several items or an array.
    pub(crate) fn state(&self, mut items: Vec<Item<'a>>) -> Result<Item<'a>> {
        match items.as_slice() {
            [] => Ok(Item::Undefined),
            [only] if only.as_array().is_none() => Ok(items.swap_remove(0)),
            _ => self.sequence(items),
        }
    }

    #[inline(never)]
    fn walk_to_end(&self, state: &Item<'a>, names: &[&str]) -> Result<Item<'a>> {
        self.walk(state, names).map(Item::end)
    }

    fn walk(&self, state: &Item<'a>, names: &[&str]) -> Result<Item<'a>> {
        let mut walked = None;
        for name in names {
            let items = walked.as_ref().unwrap_or(state).in_path();
            walked = Some(self.map_with(items, |item| self.member(item, name))?);
        }
        Ok(walked.unwrap_or_default())
    }

    fn map(&self, items: Elements<'_, 'a>, step: StepFn<'_, 'a>) -> Result<Item<'a>> {
        self.map_with(items, step)
    }

    /// A lone result is the state as it is, so that an array stays one. Several are flattened.
    #[inline]
    fn map_with(
        &self,
        items: Elements<'_, 'a>,
        mut step: impl FnMut(&Item<'a>) -> Result<Item<'a>>,
    ) -> Result<Item<'a>> {
        self.spend(items.len())?;
        let mut contexts = items.iter();
        let (mut first, mut results, mut has_several) = (Item::Undefined, Vec::new(), false);
        while let Some(context) = contexts.next() {
            let result = step(&context)?;
            if result.is_undefined() {
                continue;
            }
            if first.is_undefined() {
                first = result;
                continue;
            }
            if !has_several {
                has_several = true;
                results.reserve(contexts.len().min(1024) + 2);
                self.extend(&mut results, first.in_path())?;
            }
            match result.flattened() {
                Some(items) => self.extend(&mut results, items)?,
                None => self.push(&mut results, result)?,
            }
        }
        if has_several {
            self.state(results)
        } else {
            Ok(first)
        }
    }
}

impl<'a> Item<'a> {
    /// Turns the state after a path's last step into the path's result.
    #[inline]
    #[must_use]
    pub fn end(self) -> Self {
        match self.list_kind() {
            Some(ListKind::KeptArray) => self.elements().at(0),
            _ => self.settle(),
        }
    }

    /// `self[index]`, for a literal index.
    #[inline]
    #[must_use]
    pub fn index(&self, index: i64) -> Self {
        let items = self.elements();
        position(index, items.len()).map_or(Self::Undefined, |position| items.at(position))
    }

    /// The items that this state of a path stands for.
    #[inline]
    pub(crate) fn in_path(&self) -> Elements<'_, 'a> {
        self.flattened().unwrap_or_else(|| self.alone())
    }

    #[inline]
    fn flattened(&self) -> Option<Elements<'_, 'a>> {
        self.as_array()
            .filter(|_| self.list_kind() != Some(ListKind::Unflattened))
    }
}

/// The result of `names`, if they lead through the workflow's objects alone.
#[expect(
    clippy::inline_always,
    reason = "the names are then compared as constants"
)]
#[inline(always)]
fn borrow<'a>(state: &Item<'a>, names: &[&str]) -> Option<Item<'a>> {
    let Item::Borrowed(value) = state else {
        return None;
    };
    match descend(value, names) {
        None => Some(Item::Undefined),
        Some((value, [])) => Some(Item::Borrowed(value)),
        Some(_) => None,
    }
}

/// Where `index` points among `length` items. A negative one counts from the end.
#[inline]
pub(crate) fn position(index: i64, length: usize) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).ok()?;
    if index < 0 {
        length.checked_sub(distance)
    } else {
        (distance < length).then_some(distance)
    }
}

fn whole_index(index: Number) -> i64 {
    number::truncate(number::floor(index))
}

fn children<'a>(item: &Item<'a>) -> Vec<Item<'a>> {
    match item.view() {
        ItemView::Array(items) => items.iter().collect(),
        ItemView::Object(members) => members.iter().map(|(_, value)| value).collect(),
        _ => Vec::new(),
    }
}
