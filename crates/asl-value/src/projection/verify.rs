//! Checks a projection against `Serialize`, since a derive cannot see that one is written by hand.

use super::part::Part;
use crate::value::Value;

pub(crate) fn verify(projected: Part<'_, '_>, serialized: Part<'_, '_>, type_name: &str) {
    if let Err(path) = compare(projected, serialized.value().as_ref()) {
        panic!(
            "`{type_name}` is serialized differently at `${path}` than its fields say, so a type \
             there derives `Shape` but has a `Serialize` of its own, which a typed workflow would \
             bypass; remove `Shape` from that type"
        );
    }
}

/// Gives the path of the first difference.
fn compare(part: Part<'_, '_>, expected: Option<&Value>) -> Result<(), String> {
    let agrees = match (part, expected) {
        (Part::Unknown | Part::Opaque(_) | Part::Value(_), _) => true,
        (Part::Struct(fields), Some(expected)) => {
            let names = fields.member_names();
            for name in names {
                compare(fields.member(name), expected.get(name))
                    .map_err(|path| format!(".{name}{path}"))?;
            }
            (expected.as_object()).is_some_and(|it| it.iter().all(|(key, _)| names.contains(&key)))
        }
        (Part::List(items), Some(expected)) => {
            let expected = expected.as_array();
            for (index, item) in expected.into_iter().flatten().enumerate() {
                compare(items.item(index), Some(item))
                    .map_err(|path| format!("[{index}]{path}"))?;
            }
            expected.is_some_and(|expected| expected.len() == items.len())
        }
        _ => part.value().as_ref() == expected,
    };
    agrees.then_some(()).ok_or_else(String::new)
}
