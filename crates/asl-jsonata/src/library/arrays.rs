//! Functions on arrays.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use asl_primitives::entropy::JavaRandom;

use super::{ANY, ARRAY, FUNCTION, NUMERIC};
use crate::eval::item::{ItemView, ListKind};
use crate::{BuiltIn, Error, Evaluation, Item, Result};

pub static COUNT: BuiltIn = BuiltIn::new("count", &[ARRAY], |_, arguments| {
    Ok(arguments.item(0).count())
})
.taking_undefined();

pub static APPEND: BuiltIn =
    BuiltIn::new("append", &[ANY, ANY], |run, arguments| match arguments.0 {
        [Item::Undefined, only] | [only, Item::Undefined] => Ok(only.clone()),
        both => run.array(both),
    })
    .taking_undefined();

pub static REVERSE: BuiltIn = BuiltIn::new("reverse", &[ARRAY], |run, arguments| {
    rearrange(run, arguments.item(0), &mut |items| {
        items.reverse();
        Ok(())
    })
});

pub static SHUFFLE: BuiltIn = BuiltIn::new("shuffle", &[ARRAY], |run, arguments| {
    rearrange(run, arguments.item(0), &mut |items| {
        #[expect(clippy::cast_possible_truncation, reason = "any of the bits will do")]
        let mut random = JavaRandom::new(run.random() as i64);
        for last in 1..items.len() {
            items.swap(
                last,
                random.below(last as u64 + 1).try_into().unwrap_or(last),
            );
        }
        Ok(())
    })
});

pub static SORT: BuiltIn = BuiltIn::new("sort", &[ARRAY, FUNCTION.optional()], |run, arguments| {
    let comparator = arguments.item(1);
    rearrange(run, arguments.item(0), &mut |items| {
        let order = run.sorted(items.len(), &mut |left, right| {
            let (left, right) = (&items[left], &items[right]);
            if comparator.is_function() {
                // Unlike a condition, this takes any array or object for true.
                let verdict = run.call(comparator, &Item::NULL, &[left.clone(), right.clone()])?;
                return Ok(verdict.extent().depth > 0 || run.truth(&verdict)?);
            }
            let message = "without a function, $sort needs all numbers or all strings";
            Ok(run
                .order(left, right)?
                .ok_or_else(|| Error::new("D3070", message))?
                .is_gt())
        })?;
        *items = order
            .into_iter()
            .map(|at| std::mem::take(&mut items[at]))
            .collect();
        Ok(())
    })
});

pub static DISTINCT: BuiltIn = BuiltIn::new("distinct", &[ANY], |run, arguments| {
    let input = arguments.item(0);
    let Some(items) = input.as_array().filter(|items| items.len() > 1) else {
        return Ok(input.clone());
    };
    run.allocate_items(4 * items.len())?;
    run.scan(input.extent().size)?;
    let (mut kept, mut by_hash) = (Vec::new(), HashMap::<u64, Vec<usize>>::new());
    'items: for item in items.iter() {
        let hash = fingerprint(by_hash.hasher(), &item);
        let alike = by_hash.entry(hash).or_default();
        for &position in &*alike {
            run.spend(1)?;
            if run.same(&item, &kept[position])? {
                continue 'items;
            }
        }
        alike.push(kept.len());
        kept.push(item);
    }
    let is_sequence = matches!(
        input.list_kind(),
        Some(ListKind::Sequence | ListKind::KeptArray)
    );
    run.list(
        kept,
        if is_sequence {
            ListKind::Sequence
        } else {
            ListKind::Array
        },
    )
});

pub static ZIP: BuiltIn = BuiltIn::new("zip", &[ARRAY.many()], |run, arguments| {
    let length = arguments
        .0
        .iter()
        .map(|array| array.elements().len())
        .min()
        .unwrap_or(0);
    run.allocate_items(length.saturating_mul(arguments.0.len() + 1))?;
    let row = |at| {
        run.list(
            arguments
                .0
                .iter()
                .map(|array| array.elements().at(at))
                .collect(),
            ListKind::Array,
        )
    };
    run.list(
        (0..length).map(row).collect::<Result<_>>()?,
        ListKind::Array,
    )
})
.taking_undefined();

pub static PARTITION: BuiltIn = BuiltIn::new(
    "partition",
    &[ARRAY, NUMERIC.optional()],
    |run, arguments| {
        let items = run.collect(arguments.item(0).elements())?;
        let Ok(size) = arguments.whole(1).map_or(Ok(items.len()), usize::try_from) else {
            return Err(Error::bad_value(
                "D3137",
                "the size for $partition must not be negative",
                arguments.item(1),
            ));
        };
        if size == 0 || items.is_empty() {
            return Ok(Item::Undefined);
        }
        let chunks = items
            .chunks(size)
            .map(|chunk| run.list(chunk.to_vec(), ListKind::Array));
        run.list(chunks.collect::<Result<_>>()?, ListKind::Array)
    },
);

pub static RANGE: BuiltIn = BuiltIn::new(
    "range",
    &[NUMERIC, NUMERIC, NUMERIC.optional()],
    |run, arguments| match [0, 1, 2].map(|position| arguments.whole(position)) {
        [Some(first), Some(last), Some(step)] if step != 0 => {
            run.sequence(run.progression(first, last, step)?)
        }
        _ => Ok(Item::Undefined),
    },
);

/// A copy of `array` in the order that `change` gives it.
fn rearrange<'a>(
    run: &Evaluation<'a>,
    array: &Item<'a>,
    change: &mut dyn FnMut(&mut Vec<Item<'a>>) -> Result<()>,
) -> Result<Item<'a>> {
    if array.elements().len() < 2 {
        return Ok(array.clone());
    }
    let mut items = run.collect(array.elements())?;
    change(&mut items)?;
    run.list(items, ListKind::Array)
}

/// A hash that equal items share.
fn fingerprint(hasher: &RandomState, item: &Item<'_>) -> u64 {
    match item.view() {
        ItemView::Bool(value) => hasher.hash_one(value),
        ItemView::Number(number) => {
            hasher.hash_one(number.as_i64().ok_or(number.as_f64().to_bits()))
        }
        ItemView::String(text) => hasher.hash_one(text),
        ItemView::Array(items) => items.iter().fold(1, |hash, item| {
            hasher.hash_one((hash, fingerprint(hasher, &item)))
        }),
        ItemView::Object(members) => members
            .iter()
            .map(|(key, value)| hasher.hash_one((key, fingerprint(hasher, &value))))
            .fold(2, u64::wrapping_add),
        ItemView::Undefined | ItemView::Null | ItemView::Function => 0,
    }
}
