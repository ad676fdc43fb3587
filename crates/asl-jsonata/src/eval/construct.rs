//! Building arrays and objects, within the limits.

use std::rc::Rc;

use asl_value::__private::{SliceBuilder, ValueInternals};
use asl_value::{Number, Value};
use ecow::EcoString;

use super::entries::Entries;
use super::item::{Elements, Extent, List, ListKind, Record};
use super::{Error, Evaluation, Item, Result, number};

/// JSONata's own limit.
const MAX_RANGE: i128 = 10_000_000;

/// From this many items on, an array that is appended to is shared instead of copied.
const LONG_ARRAY: usize = 64;

/// Evaluates the key or the value of a constructor's pair, given the context and the pair's number.
pub type PairFn<'f, 'a, C> = &'f mut dyn FnMut(&C, usize) -> Result<Item<'a>>;

impl<'a> Evaluation<'a> {
    /// `[...]`, where a part that is an array stands for its items.
    pub fn array(&self, parts: &[Item<'a>]) -> Result<Item<'a>> {
        if parts.len() > 1
            && parts.iter().any(is_long_array)
            && let Some(joined) = self.join_lazily(parts)?
        {
            return Ok(joined);
        }
        self.list(self.splice(parts)?, ListKind::Array)
    }

    /// `[...]` as a step, whose result the path does not flatten.
    pub fn array_step(&self, parts: &[Item<'a>]) -> Result<Item<'a>> {
        self.list(self.splice(parts)?, ListKind::Unflattened)
    }

    /// An array of `item` alone, so that [`Self::array`] leaves it whole.
    pub fn nested(&self, item: Item<'a>) -> Result<Item<'a>> {
        self.list(
            if item.is_undefined() {
                Vec::new()
            } else {
                vec![item]
            },
            ListKind::Array,
        )
    }

    /// `[first..last]`
    pub fn range(&self, first: &Item<'a>, last: &Item<'a>) -> Result<Item<'a>> {
        let bound = |item: &Item<'a>, code, side| match item.as_number().and_then(Number::as_i64) {
            None if !item.is_undefined() => Err(Error::bad_value(
                code,
                format_args!("the {side} side of `..` must be an integer"),
                item,
            )),
            whole => Ok(whole),
        };
        let items = match (
            bound(first, "T2003", "left")?,
            bound(last, "T2004", "right")?,
        ) {
            (Some(first), Some(last)) => self.progression(first, last, 1)?,
            _ => Vec::new(),
        };
        self.list(items, ListKind::Array)
    }

    /// `{...}` with literal keys that are distinct and need no escape.
    pub fn object(&self, keys: &[&str], values: &[Item<'a>]) -> Result<Item<'a>> {
        self.object_of(keys.iter().map(|&key| key.into()).zip(values), true)
    }

    /// The context for the values of [`Self::object`], which groups the items of an array under
    /// each of its keys.
    #[inline]
    pub fn grouped(&self, context: &Item<'a>) -> Result<Item<'a>> {
        match context.as_array() {
            Some(items) => self.gather(&items.iter().collect::<Vec<_>>()),
            None => Ok(context.clone()),
        }
    }

    /// `{...}` with any keys, over the items of `input`.
    pub fn group(
        &self,
        input: &Item<'a>,
        pairs: usize,
        key: PairFn<'_, 'a, Item<'a>>,
        value: PairFn<'_, 'a, Item<'a>>,
    ) -> Result<Item<'a>> {
        let items = self.collect(input.elements())?;
        self.group_by(items, pairs, key, &mut |items, pair| {
            value(&self.gather(items)?, pair)
        })
    }

    /// `{...}` with any keys, over `context` as one item.
    pub fn group_one(
        &self,
        context: &Item<'a>,
        pairs: usize,
        key: PairFn<'_, 'a, Item<'a>>,
        value: PairFn<'_, 'a, Item<'a>>,
    ) -> Result<Item<'a>> {
        self.group_by(vec![context.clone()], pairs, key, &mut |_, pair| {
            value(context, pair)
        })
    }

    /// Evaluates each value once, for all the contexts that gave its key.
    pub(crate) fn group_by<C: Clone + Default>(
        &self,
        mut contexts: Vec<C>,
        pairs: usize,
        key: PairFn<'_, 'a, C>,
        value: PairFn<'_, 'a, [C]>,
    ) -> Result<Item<'a>> {
        if contexts.is_empty() {
            contexts.push(C::default());
        }
        let mut groups = Entries::<(usize, Vec<C>)>::default();
        for (context, pair) in contexts
            .iter()
            .flat_map(|each| (0..pairs).map(move |pair| (each, pair)))
        {
            let key = key(context, pair)?;
            let Some(name) = key.as_str() else {
                if key.is_undefined() {
                    self.spend(1)?;
                    continue;
                }
                return Err(Error::bad_value("T1003", "a key must be a string", &key));
            };
            self.allocate(4 * size_of::<C>() + name.len())?;
            match groups.get_mut(name) {
                None => groups.insert(name.into(), (pair, vec![context.clone()])),
                Some((first, members)) if *first == pair => members.push(context.clone()),
                Some(_) => {
                    let message =
                        format_args!("more than one pair gives the key {}", key.describe());
                    return Err(Error::new("D1009", message));
                }
            }
        }
        let mut members = Vec::new();
        for (key, (pair, contexts)) in groups.into_vec() {
            members.push((key, value(&contexts, pair)?));
        }
        self.object_from(&members)
    }

    /// One item as it is, or several in one array.
    pub(crate) fn gather(&self, items: &[Item<'a>]) -> Result<Item<'a>> {
        match items {
            [] => Ok(Item::Undefined),
            [only] => Ok(only.clone()),
            _ => self.array(items),
        }
    }

    /// The integers from `first` toward `last`. `step` is not zero.
    pub(crate) fn progression(&self, first: i64, last: i64, step: i64) -> Result<Vec<Item<'a>>> {
        let (first, last, step) = (i128::from(first), i128::from(last), i128::from(step));
        let count = ((last - first) * step.signum()).div_euclid(step.abs()) + 1;
        if count > MAX_RANGE {
            let message = format_args!("a range may have {MAX_RANGE} items, but this has {count}");
            return Err(Error::new("D2014", message));
        }
        self.allocate_items(count.try_into().unwrap_or(0))?;
        Ok((0..count)
            .map(|index| Item::Number(number::exact(first + index * step)))
            .collect())
    }

    /// The caller must have counted the items' memory, with `allocate_items`.
    pub(crate) fn list(&self, items: Vec<Item<'a>>, kind: ListKind) -> Result<Item<'a>> {
        self.allocate(size_of::<List<'_>>())?;
        let extent = Extent::around(items.iter().map(Item::extent))?;
        Ok(Item::List(Rc::new(List {
            items,
            kind,
            extent,
        })))
    }

    pub(crate) fn sequence(&self, items: Vec<Item<'a>>) -> Result<Item<'a>> {
        self.list(items, ListKind::Sequence)
    }

    /// Adds `item`, unless it is undefined.
    #[inline]
    pub(crate) fn push(&self, items: &mut Vec<Item<'a>>, item: Item<'a>) -> Result<()> {
        if !item.is_undefined() {
            self.allocate_items(1)?;
            items.push(item);
        }
        Ok(())
    }

    pub(crate) fn extend(&self, items: &mut Vec<Item<'a>>, more: Elements<'_, 'a>) -> Result<()> {
        self.allocate_items(more.len())?;
        items.extend(more.iter());
        Ok(())
    }

    pub(crate) fn collect(&self, elements: Elements<'_, 'a>) -> Result<Vec<Item<'a>>> {
        self.allocate_items(elements.len())?;
        Ok(elements.iter().collect())
    }

    /// The keys must be distinct.
    pub(crate) fn object_from(&self, members: &[(EcoString, Item<'a>)]) -> Result<Item<'a>> {
        self.object_of(
            members.iter().map(|(key, value)| (key.clone(), value)),
            false,
        )
    }

    /// An object that can hold functions, and that a transform can tell apart by its address.
    pub(crate) fn record(&self, members: Entries<Item<'a>>) -> Result<Item<'a>> {
        self.allocate_items(2 * members.as_slice().len() + 4)?;
        let extent = Extent::around(members.as_slice().iter().map(|(key, value)| {
            let extent = value.extent();
            Extent {
                size: extent.size.saturating_add(key.len()),
                ..extent
            }
        }))?;
        Ok(Item::Record(Rc::new(Record { members, extent })))
    }

    /// Wraps a value that was just built.
    #[inline]
    pub(crate) fn owned(&self, value: Value, parts: usize) -> Result<Item<'a>> {
        self.allocate_items(parts + 1)?;
        let item = Item::Owned(value);
        item.extent().check().map(|()| item)
    }

    /// `item` as a result.
    pub(crate) fn export(&self, item: &Item<'a>) -> Result<Value> {
        self.to_json(item, true)?
            .ok_or_else(Error::unsupported_result)
    }

    /// `None` if it holds a function or, unless `is_result`, what JSON cannot keep, such as NaN.
    #[inline]
    pub(crate) fn to_json(&self, item: &Item<'a>, is_result: bool) -> Result<Option<Value>> {
        match item.as_value() {
            Some(value) => Ok(Some(value.clone())),
            None => self.build_json(item, is_result),
        }
    }

    fn build_json(&self, item: &Item<'a>, is_result: bool) -> Result<Option<Value>> {
        Ok(Some(match item {
            Item::Bool(value) => Value::from(*value),
            Item::Number(value) if is_result || number::is_finite(*value) => {
                number::to_value(*value)
            }
            Item::Text(text) => {
                self.allocate(text.len())?;
                Value::from(*text)
            }
            Item::String(text) => {
                self.scan(text.len())?;
                Value::string(text.clone())
            }
            Item::List(list) => {
                self.allocate_items(list.items.len())?;
                let mut values = SliceBuilder::with_capacity(list.items.len());
                for item in &list.items {
                    let Some(value) = self.to_json(item, is_result)? else {
                        return Ok(None);
                    };
                    values.push(value);
                }
                Value::array(values.finish())
            }
            Item::Record(record) if is_result => {
                let members = record.members.as_slice();
                self.allocate_items(2 * members.len())?;
                let members = members
                    .iter()
                    .map(|(key, item)| Ok((key.clone(), self.export(item)?)));
                Value::object(members.collect::<Result<_>>()?)
            }
            // Such as a group of a match that took no part in it.
            Item::Undefined if is_result => Value::NULL,
            _ => return Ok(None),
        }))
    }

    /// Like [`Self::array`], at a cost that does not depend on the lengths of the parts that are
    /// values already. `None` if a value cannot stand for one of the items.
    #[inline(never)]
    fn join_lazily(&self, parts: &[Item<'a>]) -> Result<Option<Item<'a>>> {
        let mut arrays = Vec::with_capacity(parts.len());
        for part in parts {
            if let Some(array) = part.as_value().filter(|it| it.array_len().is_some()) {
                arrays.push(array.clone());
                continue;
            }
            let items = self.collect(part.elements())?;
            if !items.iter().all(has_only_plain_lists) {
                return Ok(None);
            }
            let Some(array) = self.to_json(&self.list(items, ListKind::Array)?, false)? else {
                return Ok(None);
            };
            arrays.push(array);
        }
        let joined = Value::concat(&arrays);
        // Pays for the copy that a later read may make. Paying at the read would depend on whether
        // the value had been stored and loaded in between, and a replay could then differ.
        self.scan(joined.array_len().unwrap_or(0))?;
        self.owned(joined, parts.len()).map(Some)
    }

    fn splice(&self, parts: &[Item<'a>]) -> Result<Vec<Item<'a>>> {
        let mut items = Vec::with_capacity(parts.len());
        for part in parts {
            match part.as_array() {
                Some(more) => self.extend(&mut items, more)?,
                None => self.push(&mut items, part.clone())?,
            }
        }
        Ok(items)
    }

    fn object_of<'i>(
        &self,
        members: impl ExactSizeIterator<Item = (EcoString, &'i Item<'a>)> + Clone,
        has_plain_keys: bool,
    ) -> Result<Item<'a>>
    where
        'a: 'i,
    {
        let count = members.len();
        let defined = members.filter(|(_, item)| !item.is_undefined());
        let mut values = SliceBuilder::with_capacity(count);
        for (key, item) in defined.clone() {
            let Some(value) = self.to_json(item, false)? else {
                return self.record(defined.map(|(key, item)| (key, item.clone())).collect());
            };
            self.scan(key.len())?;
            values.push((key, value));
        }
        let object = if has_plain_keys {
            Value::plain_object(values.finish())
        } else {
            Value::object(values.finish())
        };
        self.owned(object, 2 * count)
    }
}

#[inline]
fn is_long_array(item: &Item<'_>) -> bool {
    match item {
        Item::List(list) => list.kind == ListKind::Array && list.items.len() >= LONG_ARRAY,
        _ => item.as_value().and_then(Value::array_len) >= Some(LONG_ARRAY),
    }
}

/// Whether nothing in it is a sequence, or another list that a path treats specially.
fn has_only_plain_lists(item: &Item<'_>) -> bool {
    let Item::List(list) = item else { return true };
    list.kind == ListKind::Array && list.items.iter().all(has_only_plain_lists)
}
