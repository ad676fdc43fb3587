//! Functions on objects, and on values of any type.

use ecow::EcoString;

use super::{ANY, FLAG, TEXT};
use crate::eval::entries::Entries;
use crate::eval::item::{ItemView, ListKind};
use crate::eval::number;
use crate::{BuiltIn, Error, Item, Parameter};

const ANY_OR_CONTEXT: &[Parameter] = &[ANY.or_context()];

pub static KEYS: BuiltIn = BuiltIn::new("keys", ANY_OR_CONTEXT, |run, arguments| {
    let mut keys = Entries::default();
    run.leaves(arguments.item(0), &mut |leaf| {
        for (key, _) in leaf.as_object().iter().flat_map(|members| members.iter()) {
            run.allocate(size_of::<Item<'_>>() + key.len())?;
            keys.insert(key.clone(), ());
        }
        Ok(())
    })?;
    run.sequence(
        keys.into_vec()
            .into_iter()
            .map(|(key, ())| Item::String(key))
            .collect(),
    )
});

pub static LOOKUP: BuiltIn = BuiltIn::new("lookup", &[ANY.or_context(), TEXT], |run, arguments| {
    arguments.string(1).map_or(Ok(Item::Undefined), |key| {
        run.lookup(arguments.item(0), key)
    })
});

pub static SPREAD: BuiltIn = BuiltIn::new("spread", ANY_OR_CONTEXT, |run, arguments| {
    let input = arguments.item(0);
    let kind = match input.view() {
        ItemView::Array(items) if items.len() > 0 => ListKind::Array,
        ItemView::Array(_) | ItemView::Object(_) => ListKind::Sequence,
        _ => return Ok(input.clone()),
    };
    let mut parts = Vec::new();
    run.leaves(input, &mut |leaf| {
        let Some(members) = leaf.as_object() else {
            return run.push(&mut parts, leaf.clone());
        };
        (members.iter()).try_for_each(|(key, value)| {
            run.push(&mut parts, run.object_from(&[(key.clone(), value)])?)
        })
    })?;
    run.list(parts, kind)
});

pub static MERGE: BuiltIn = BuiltIn::new("merge", &[Parameter::array_of("o")], |run, arguments| {
    let objects = arguments.item(0).elements();
    let mut merged = Entries::with_capacity(16);
    for object in objects.iter() {
        for (key, value) in object.as_object().iter().flat_map(|members| members.iter()) {
            run.allocate(size_of::<(EcoString, Item<'_>)>() + key.len())?;
            merged.insert(key.clone(), value);
        }
    }
    run.object_from(merged.as_slice())
});

/// Values cannot be changed, so a clone is the value itself.
pub static CLONE: BuiltIn = BuiltIn::new(
    "clone",
    &[Parameter::of("oam").or_context()],
    |_, arguments| Ok(arguments.item(0).clone()),
);

pub static TYPE: BuiltIn = BuiltIn::new("type", &[ANY], |_, arguments| {
    Ok(Item::Text(match arguments.item(0).view() {
        ItemView::Undefined | ItemView::Null => "null",
        ItemView::Bool(_) => "boolean",
        ItemView::Number(value) => number::usable(value).map(|_| "number")?,
        ItemView::String(_) => "string",
        ItemView::Array(_) => "array",
        ItemView::Object(_) => "object",
        ItemView::Function => "function",
    }))
});

pub static EXISTS: BuiltIn = BuiltIn::new("exists", &[ANY], |_, arguments| {
    Ok(Item::Bool(!arguments.item(0).is_undefined()))
})
.taking_undefined();

pub static BOOLEAN: BuiltIn = BuiltIn::new("boolean", ANY_OR_CONTEXT, |run, arguments| {
    run.truth(arguments.item(0)).map(Item::Bool)
});

pub static NOT: BuiltIn = BuiltIn::new("not", ANY_OR_CONTEXT, |run, arguments| {
    Ok(Item::Bool(!run.truth(arguments.item(0))?))
});

pub static ERROR: BuiltIn = BuiltIn::new("error", &[TEXT.optional()], |_, arguments| {
    Err(raise(
        "D3137",
        arguments.text(0),
        "$error() function evaluated",
    ))
})
.taking_undefined();

pub static ASSERT: BuiltIn = BuiltIn::new("assert", &[FLAG, TEXT.optional()], |run, arguments| {
    if run.truth(arguments.item(0))? {
        return Ok(Item::Undefined);
    }
    Err(raise(
        "D3141",
        arguments.text(1),
        "$assert() statement failed",
    ))
})
.taking_undefined();

fn raise(code: &'static str, message: &str, default: &str) -> Error {
    Error::new(code, if message.is_empty() { default } else { message })
}
