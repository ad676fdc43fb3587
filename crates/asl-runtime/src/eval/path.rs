//! The steps that paths become. Where AWS is silent they follow Jayway JSONPath 2.0, which it runs.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::Cx;
use crate::Value;
use crate::budget::BYTES_PER_UNIT;
use crate::value::{ObjectInternals, ValueInternals, View};

/// The steps of a definite path.
pub trait Lookup<'a>: Sized {
    fn member(self, name: &str) -> Option<&'a Value>;

    fn item(self, index: usize) -> Option<&'a Value>;

    fn item_from_end(self, count: usize) -> Option<&'a Value>;

    /// `['a','b']`: one object of those members that exist.
    fn members(self, names: &[&str]) -> Option<Value>;
}

impl<'a> Lookup<'a> for Option<&'a Value> {
    #[inline]
    fn member(self, name: &str) -> Self {
        self?.get(name)
    }

    #[inline]
    fn item(self, index: usize) -> Self {
        self?.as_array()?.get(index)
    }

    fn item_from_end(self, count: usize) -> Self {
        self.item(self?.as_array()?.len().checked_sub(count)?)
    }

    fn members(self, names: &[&str]) -> Option<Value> {
        let object = self?.as_object()?;
        Some(
            names
                .iter()
                .filter_map(|name| Some((name, object.get(name)?.clone())))
                .collect(),
        )
    }
}

impl Cx<'_> {
    /// The last step of a template's path, where that is an index.
    #[inline]
    pub fn template_item<'v>(&self, array: Option<&'v Value>, index: usize) -> Option<&'v Value> {
        let item = array?.as_array()?.get(index);
        item.or_else(|| self.data_dialect().pads_arrays_with_null().then_some(&NULL))
    }
}

static NULL: Value = Value::NULL;

/// What an indefinite path has matched so far.
#[must_use]
pub struct Matches {
    found: Vec<Value>,
    /// What finding them has cost, in units of the budget.
    cost: usize,
}

impl Matches {
    pub fn of(root: &Value) -> Self {
        Self {
            found: vec![root.clone()],
            cost: 0,
        }
    }

    pub fn member(self, name: &str) -> Self {
        self.each(|value, found| found.extend(value.get(name).cloned()))
    }

    pub fn item(self, index: usize) -> Self {
        self.items(&[index])
    }

    pub fn item_from_end(self, count: usize) -> Self {
        self.each(|value, found| found.extend(Some(value).item_from_end(count).cloned()))
    }

    pub fn members(self, names: &[&str]) -> Self {
        self.each(|value, found| found.extend(Some(value).members(names)))
    }

    pub fn items(self, indexes: &[usize]) -> Self {
        self.each(|value, found| {
            found.extend(
                indexes
                    .iter()
                    .filter_map(|&index| Some(value).item(index).cloned()),
            );
        })
    }

    pub fn slice(self, start: Option<i64>, end: Option<i64>) -> Self {
        self.each(|value, found| {
            let items = value.as_array().unwrap_or_default();
            let clamp = |bound: i64| {
                let distance = usize::try_from(bound.unsigned_abs())
                    .unwrap_or(usize::MAX)
                    .min(items.len());
                if bound < 0 {
                    items.len() - distance
                } else {
                    distance
                }
            };
            found.extend_from_slice(
                items
                    .get(start.map_or(0, clamp)..end.map_or(items.len(), clamp))
                    .unwrap_or_default(),
            );
        })
    }

    pub fn wildcard(self) -> Self {
        self.each(|value, found| found.extend(parts(value).cloned()))
    }

    /// Each match and the containers below it, in document order. No step applies to a scalar.
    pub fn descend(self) -> Self {
        fn visit(value: &Value, found: &mut Vec<Value>) {
            if value.depth() > 0 {
                found.push(value.clone());
                parts(value).for_each(|part| visit(part, found));
            }
        }
        self.scanning().each(visit)
    }

    /// Tests an array's items, or an object itself.
    pub fn filter(self, test: &dyn Fn(&Value) -> bool) -> Self {
        self.scanning().each(|value, found| match value.view() {
            View::Array(items) => found.extend(items.iter().filter(|item| test(item)).cloned()),
            View::Object(_) if test(value) => found.push(value.clone()),
            _ => {}
        })
    }

    /// [`filter`](Self::filter) after [`descend`](Self::descend), where an object is a match itself
    /// and so is not tested again as an item.
    pub fn filter_descendants(self, test: &dyn Fn(&Value) -> bool) -> Self {
        self.each(|value, found| match value.view() {
            View::Array(items) => {
                let others = items.iter().filter(|item| item.as_object().is_none());
                found.extend(others.filter(|item| test(item)).cloned());
            }
            _ if test(value) => found.push(value.clone()),
            _ => {}
        })
    }

    pub fn into_array(self, cx: &Cx<'_>) -> Value {
        cx.charge(self.cost);
        self.found.into()
    }

    /// Pays for a step that may read all of each match.
    fn scanning(mut self) -> Self {
        let bytes: usize = self.found.iter().map(Value::json_len).sum();
        self.cost += bytes / BYTES_PER_UNIT;
        self
    }

    fn each(self, mut step: impl FnMut(&Value, &mut Vec<Value>)) -> Self {
        let mut found = Vec::new();
        self.found.iter().for_each(|value| step(value, &mut found));
        Self {
            cost: self.cost + found.len() / 4,
            found,
        }
    }
}

fn parts(value: &Value) -> impl Iterator<Item = &Value> {
    let members = value
        .as_object()
        .into_iter()
        .flat_map(crate::value::Object::values);
    value.as_array().unwrap_or_default().iter().chain(members)
}

/// A filter's comparison, in which `0` equals `'0'`. `None` if either side is missing, and
/// `Some(None)` if the two are different and have no order.
pub fn compare_loosely(left: Option<&Value>, right: Option<&Value>) -> Option<Option<Ordering>> {
    let (left, right) = (left?, right?);
    Some(match (left.view(), right.view()) {
        (View::String(left), View::String(right)) => {
            Some(asl_primitives::compare_utf16(left, right))
        }
        _ => match (unquoted(left), unquoted(right)) {
            (left, right) if left == right => Some(Ordering::Equal),
            (left, right) => super::choice::numbers(&left, &right),
        },
    })
}

fn unquoted(value: &Value) -> Cow<'_, Value> {
    let parsed = value
        .as_str()
        .filter(|text| text.len() < 32)
        .and_then(|text| text.parse::<Value>().ok());
    parsed
        .filter(|parsed| matches!(parsed.view(), View::Number(_) | View::Bool(_)))
        .map_or(Cow::Borrowed(value), Cow::Owned)
}

/// The pattern of a filter's `=~`, compiled on first use.
#[cfg(feature = "regex")]
pub struct Regex {
    pattern: &'static str,
    compiled: std::sync::OnceLock<Option<fancy_regex::Regex>>,
}

#[cfg(feature = "regex")]
impl Regex {
    pub const fn new(pattern: &'static str) -> Self {
        Self {
            pattern,
            compiled: std::sync::OnceLock::new(),
        }
    }

    /// Whether it matches a whole string. A pattern that is invalid, or backtracks too much, does not.
    pub fn matches(&self, value: Option<&Value>) -> bool {
        let regex = self
            .compiled
            .get_or_init(|| fancy_regex::Regex::new(&format!("^(?:{})$", self.pattern)).ok());
        let text = value.and_then(Value::as_str);
        regex
            .as_ref()
            .zip(text)
            .is_some_and(|(regex, text)| regex.is_match(text).unwrap_or(false))
    }
}

/// A step of a `ResultPath`.
pub enum PathStep {
    Member(&'static str),
    Item(usize),
    ItemFromEnd(usize),
}

/// How many items or members a value has.
pub(super) fn width(value: &Value) -> usize {
    match value.view() {
        View::Array(items) => items.len(),
        View::Object(members) => members.len(),
        _ => 0,
    }
}

/// Writes `result` into `data`, making missing objects. Changes nothing if it cannot.
///
/// Gives the summed widths of the containers on its way, which it may have had to copy. Whether it
/// had to depends on who else holds them, and that may differ in a replay.
pub(super) fn place(data: &mut Value, steps: &[PathStep], result: Value) -> Option<usize> {
    let Some((step, rest)) = steps.split_first() else {
        *data = result;
        return Some(0);
    };
    let (position, width) = match (step, data.view()) {
        (PathStep::Member(name), View::Object(object)) => {
            let width = object.len();
            let Some(position) = object.position(name) else {
                data.append(name, wrap(rest, result)?);
                return Some(width);
            };
            (position, width)
        }
        (&PathStep::Item(index), View::Array(items)) if index < items.len() => (index, items.len()),
        (&PathStep::ItemFromEnd(count @ 1..), View::Array(items)) => {
            (items.len().checked_sub(count)?, items.len())
        }
        _ => return None,
    };
    Some(width + data.update(position, |part| place(part, rest, result))?)
}

fn wrap(steps: &[PathStep], result: Value) -> Option<Value> {
    steps.iter().try_rfold(result, |inner, step| match step {
        PathStep::Member(name) => Some(Value::from_iter([(name, inner)])),
        PathStep::Item(_) | PathStep::ItemFromEnd(_) => None,
    })
}
