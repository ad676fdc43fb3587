//! Functions that call a function for each item or member.

use super::{ARRAY, FUNCTION, OBJECT};
use crate::{Arguments, BuiltIn, Error, Evaluation, Item, Parameter, Result};

pub static MAP: BuiltIn = BuiltIn::new("map", &[ARRAY, FUNCTION], |run, arguments| {
    let mut results = Vec::new();
    for (position, item) in arguments.item(0).elements().iter().enumerate() {
        run.push(&mut results, ask(run, arguments, item, position.into())?)?;
    }
    run.sequence(results)
});

pub static FILTER: BuiltIn = BuiltIn::new("filter", &[ARRAY, FUNCTION], |run, arguments| {
    run.sequence(matching(run, arguments, usize::MAX)?)
});

pub static SINGLE: BuiltIn = BuiltIn::new(
    "single",
    &[ARRAY, FUNCTION.optional()],
    |run, arguments| match matching(run, arguments, 2)?.as_slice() {
        [only] => Ok(only.clone()),
        [] => Err(Error::new("D3139", "$single found no match")),
        _ => Err(Error::new("D3138", "$single found more than one match")),
    },
);

pub static REDUCE: BuiltIn = BuiltIn::new(
    "reduce",
    &[ARRAY, FUNCTION, Parameter::of("lbnsaom").optional()],
    |run, arguments| {
        let (array, function) = (arguments.item(0), arguments.item(1));
        if function.arity() < 2 {
            return Err(Error::new(
                "D3050",
                "the function for $reduce must take at least two arguments",
            ));
        }
        let mut items = array.elements().iter().enumerate();
        let mut total = arguments.item(2).clone();
        if total.is_undefined() {
            total = items.next().unwrap_or_default().1;
        }
        for (position, item) in items {
            total = run.offer(function, &[total, item, position.into(), array.clone()])?;
        }
        Ok(total)
    },
);

pub static EACH: BuiltIn = BuiltIn::new(
    "each",
    &[OBJECT.or_context(), FUNCTION],
    |run, arguments| {
        let mut results = Vec::new();
        for (key, value) in arguments
            .item(0)
            .as_object()
            .iter()
            .flat_map(|members| members.iter())
        {
            run.push(
                &mut results,
                ask(run, arguments, value, Item::String(key.clone()))?,
            )?;
        }
        run.sequence(results)
    },
);

pub static SIFT: BuiltIn = BuiltIn::new(
    "sift",
    &[OBJECT.or_context(), FUNCTION.optional()],
    |run, arguments| {
        let mut kept = Vec::new();
        for (key, value) in arguments
            .item(0)
            .as_object()
            .iter()
            .flat_map(|members| members.iter())
        {
            if run.truth(&ask(
                run,
                arguments,
                value.clone(),
                Item::String(key.clone()),
            )?)? {
                kept.push((key.clone(), value));
            }
        }
        if kept.is_empty() {
            Ok(Item::Undefined)
        } else {
            run.object_from(&kept)
        }
    },
);

/// Calls the second argument for a part of the first, which `place` is the position or key of.
fn ask<'a>(
    run: &Evaluation<'a>,
    arguments: Arguments<'_, 'a>,
    part: Item<'a>,
    place: Item<'a>,
) -> Result<Item<'a>> {
    run.offer(arguments.item(1), &[part, place, arguments.item(0).clone()])
}

/// The first items that the function accepts, or any if there is no function.
fn matching<'a>(
    run: &Evaluation<'a>,
    arguments: Arguments<'_, 'a>,
    limit: usize,
) -> Result<Vec<Item<'a>>> {
    let mut kept = Vec::new();
    for (position, item) in arguments.item(0).elements().iter().enumerate() {
        if kept.len() == limit {
            break;
        }
        if arguments.item(1).is_undefined()
            || run.truth(&ask(run, arguments, item.clone(), position.into())?)?
        {
            run.push(&mut kept, item)?;
        }
    }
    Ok(kept)
}
