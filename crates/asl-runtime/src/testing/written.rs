//! Whether serializing a type could have given a value.

use crate::shape::Form;
use crate::value::{Object, Value, View};

/// Why `value`, which lies at `path`, is nothing that a type of this form writes.
pub(super) fn check(form: &Form, value: &Value, path: &str) -> Result<(), String> {
    let each = |items: &[Value], form_of: &dyn Fn(usize) -> &'static Form| {
        let mut items = items.iter().enumerate();
        items.try_for_each(|(index, item)| check(form_of(index), item, &format!("{path}[{index}]")))
    };
    match (form, value.view()) {
        (Form::Unknown | Form::Guess(_), _)
        | (Form::Null | Form::Optional(_), View::Null)
        | (Form::Bool, View::Bool(_))
        | (Form::Number, View::Number(_))
        | (Form::String, View::String(_)) => Ok(()),
        (Form::Integer, _) if value.as_f64().is_some_and(|it| it.fract() == 0.0) => Ok(()),
        (Form::Literal(_) | Form::Label(_), View::String(text))
            if form.strings().contains(&text) =>
        {
            Ok(())
        }
        (Form::Optional(inner), _) => check(inner, value, path),
        (Form::OneOf(_, variants), _)
            if variants.iter().any(|it| check(it, value, path).is_ok()) =>
        {
            Ok(())
        }
        (Form::List(item), View::Array(items)) => each(items, &|_| item),
        (Form::Tuple(forms), View::Array(items)) if forms.len() == items.len() => {
            each(items, &|index| forms[index])
        }
        (Form::Object(_) | Form::Map(_), View::Object(object)) => {
            let others = other_members(
                form,
                object.iter().map(|(name, _)| name).collect(),
                object,
                path,
            )?;
            let extra = others
                .first()
                .map(|name| format!("`{path}` has `{name}`, which {form} lacks"));
            extra.map_or(Ok(()), Err)
        }
        _ => Err(format!("`{path}` is {value}, not {form}")),
    }
}

/// Checks the members that `form` writes into `object`, and gives the rest of `names`.
fn other_members<'v>(
    form: &Form,
    mut names: Vec<&'v str>,
    object: &'v Object,
    path: &str,
) -> Result<Vec<&'v str>, String> {
    let member = |form, name, value| check(form, value, &format!("{path}.{name}"));
    match form {
        Form::Object(described) => {
            for field in described.fields {
                let name = field.names[0];
                match object.get(name) {
                    Some(value) => member(field.form, name, value)?,
                    None if field.is_optional => {}
                    None => {
                        return Err(format!("`{path}` lacks `{name}`, which {form} always has"));
                    }
                }
                names.retain(|&it| it != name);
            }
            // A map takes all that is left, so it comes last.
            let mut flattened = described.flattened.to_vec();
            flattened.sort_by_key(|it| matches!(it, Form::Map(_)));
            (flattened.iter()).try_fold(names, |names, inner| {
                other_members(inner, names, object, path)
            })
        }
        Form::Map(form) => {
            let mut members = object.iter().filter(|(name, _)| names.contains(name));
            members.try_for_each(|(name, value)| member(form, name, value))?;
            Ok(Vec::new())
        }
        Form::Optional(inner) => other_members(inner, names.clone(), object, path).or(Ok(names)),
        Form::OneOf(_, variants) => {
            // A flattened enum writes even a unit variant as a member.
            let rests = variants
                .iter()
                .filter_map(|variant| match variant.strings() {
                    [name, ..] => names
                        .contains(name)
                        .then(|| names.iter().copied().filter(|it| it != name).collect()),
                    [] => other_members(variant, names.clone(), object, path).ok(),
                });
            rests
                .min_by_key(Vec::len)
                .ok_or_else(|| format!("`{path}` does not hold {form}"))
        }
        Form::Unknown | Form::Guess(_) => Ok(Vec::new()),
        _ => Ok(names),
    }
}
