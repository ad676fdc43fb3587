//! Sorting.

use super::construct::PairFn;
use super::operators::{is_ordered, mismatch};
use super::{Error, Evaluation, Item, Result};

/// The direction of one term of `^(...)`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// `<`
    Ascending,
    /// `>`
    Descending,
}

/// Whether the item at the first position belongs after the one at the second.
type Comparator<'f> = &'f mut dyn FnMut(usize, usize) -> Result<bool>;

impl<'a> Evaluation<'a> {
    /// `^(...)`, where `key` evaluates a numbered term.
    pub fn sort(
        &self,
        state: &Item<'a>,
        terms: &[Direction],
        key: PairFn<'_, 'a, Item<'a>>,
    ) -> Result<Item<'a>> {
        let items = state.in_path();
        let order = self.order_by(items.len(), terms, &mut |&at, term| {
            key(&items.at(at), term)
        })?;
        self.state(order.into_iter().map(|at| items.at(at)).collect())
    }

    /// The positions up to `count`, in order. A key is evaluated once, and only if it is needed.
    pub(crate) fn order_by(
        &self,
        count: usize,
        terms: &[Direction],
        key: PairFn<'_, 'a, usize>,
    ) -> Result<Vec<usize>> {
        self.allocate_items(count.saturating_mul(terms.len()))?;
        let mut keys = vec![None; count * terms.len()];
        let mut key = |at, term| -> Result<Item<'a>> {
            Ok(match &mut keys[at * terms.len() + term] {
                Some(known) => Item::clone(known),
                unknown => unknown.insert(key(&at, term)?).clone(),
            })
        };
        self.sorted(count, &mut |left, right| {
            for (term, &direction) in terms.iter().enumerate() {
                let (left, right) = (key(left, term)?, key(right, term)?);
                // An undefined key comes last in either direction.
                match (left.is_undefined(), right.is_undefined()) {
                    (true, true) => continue,
                    (false, false) => {}
                    (is_last, _) => return Ok(is_last),
                }
                let order = self
                    .order(&left, &right)?
                    .ok_or_else(|| unsortable(&left, &right))?;
                if order.is_ne() {
                    return Ok(order.is_gt() == (direction == Direction::Ascending));
                }
            }
            Ok(false)
        })
    }

    /// The positions up to `count`, in a stable order. The standard sorts will not do, since a
    /// user's comparator may fail or be inconsistent.
    pub(crate) fn sorted(&self, count: usize, is_after: Comparator<'_>) -> Result<Vec<usize>> {
        self.allocate_items(2 * count)?;
        let mut order: Vec<usize> = (0..count).collect();
        self.merge_sort(&mut order, &mut Vec::new(), is_after)?;
        Ok(order)
    }

    fn merge_sort(
        &self,
        order: &mut [usize],
        spare: &mut Vec<usize>,
        is_after: Comparator<'_>,
    ) -> Result<()> {
        if order.len() < 2 {
            return Ok(());
        }
        self.spend(order.len())?;
        let middle = order.len() / 2;
        self.merge_sort(&mut order[..middle], spare, is_after)?;
        self.merge_sort(&mut order[middle..], spare, is_after)?;
        spare.clear();
        spare.extend_from_slice(&order[..middle]);
        let (mut left, mut right) = (0, middle);
        while left < middle {
            let place = left + right - middle;
            if right < order.len() && is_after(spare[left], order[right])? {
                (order[place], right) = (order[right], right + 1);
            } else {
                (order[place], left) = (spare[left], left + 1);
            }
        }
        Ok(())
    }
}

#[cold]
fn unsortable<'a>(left: &Item<'a>, right: &Item<'a>) -> Error {
    match [left, right].into_iter().find(|key| !is_ordered(key)) {
        Some(key) => Error::bad_value("T2008", "a sort key must be a number or a string", key),
        None => mismatch("T2007", left, right),
    }
}
