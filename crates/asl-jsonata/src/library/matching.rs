//! Functions that look for a string or a regular expression.

use ecow::EcoString;

use super::{FUNCTION, NUMERIC, SUBJECT};
use crate::eval::item::ListKind;
use crate::eval::regex::{Match, Matches};
use crate::{Arguments, BuiltIn, Error, Evaluation, Item, Parameter, Result};

const TEXT_OR_FUNCTION: Parameter = Parameter::of("sfm");

pub static CONTAINS: BuiltIn = BuiltIn::new(
    "contains",
    &[SUBJECT, TEXT_OR_FUNCTION],
    |run, arguments| {
        let text = arguments.text(0);
        Ok(Item::Bool(match arguments.item(1) {
            matcher if matcher.is_function() => Matches::new(text, matcher).next(run)?.is_some(),
            part => part.as_str().is_some_and(|part| text.contains(part)),
        }))
    },
);

pub static MATCH: BuiltIn = BuiltIn::new(
    "match",
    &[SUBJECT, FUNCTION, NUMERIC.optional()],
    |run, arguments| {
        let mut matches = Vec::new();
        each_match(
            run,
            arguments,
            limit(arguments, 2, "D3040")?,
            &mut |found| {
                let values = [found.text, found.index.into(), found.groups];
                run.push(
                    &mut matches,
                    run.object(&["match", "index", "groups"], &values)?,
                )
            },
        )?;
        run.sequence(matches)
    },
);

pub static SPLIT: BuiltIn = BuiltIn::new(
    "split",
    &[SUBJECT, TEXT_OR_FUNCTION, NUMERIC.optional()],
    |run, arguments| {
        let (text, limit) = (arguments.text(0), limit(arguments, 2, "D3020")?);
        let (mut parts, mut start) = (Vec::new(), 0);
        if arguments.string(1) == Some("") {
            for character in text.chars().take(limit) {
                run.push(&mut parts, Item::String(character.into()))?;
            }
            return run.list(parts, ListKind::Array);
        }
        each_match(run, arguments, limit, &mut |found| {
            let part = &text[start..found.range.start];
            start = found.range.end;
            run.push(&mut parts, run.string(part)?)
        })?;
        if parts.len() < limit {
            run.push(&mut parts, run.string(&text[start..])?)?;
        }
        run.list(parts, ListKind::Array)
    },
);

pub static REPLACE: BuiltIn = BuiltIn::new(
    "replace",
    &[
        SUBJECT,
        TEXT_OR_FUNCTION,
        TEXT_OR_FUNCTION,
        NUMERIC.optional(),
    ],
    |run, arguments| {
        let (text, replacement) = (arguments.text(0), arguments.item(2));
        if arguments.string(1) == Some("") {
            return Err(Error::new(
                "D3010",
                "$replace cannot look for the empty string",
            ));
        }
        let (mut out, mut start) = (EcoString::new(), 0);
        each_match(
            run,
            arguments,
            limit(arguments, 3, "D3011")?,
            &mut |found| {
                run.write(&mut out, &text[start..found.range.start])?;
                start = found.range.end;
                let computed = match replacement.as_str() {
                    Some(plain) if arguments.string(1).is_some() => {
                        return run.write(&mut out, plain);
                    }
                    Some(template) => return expand(run, &mut out, template, &found),
                    None => run.call(
                        replacement,
                        &Item::NULL,
                        &[found.into_object(run, Item::Undefined)?],
                    )?,
                };
                let rule = "a replacement must be a string";
                run.write(
                    &mut out,
                    computed
                        .as_str()
                        .ok_or_else(|| Error::bad_value("D3012", rule, &computed))?,
                )
            },
        )?;
        run.write(&mut out, &text[start..])?;
        Ok(Item::String(out))
    },
);

/// The most matches to use.
fn limit(arguments: Arguments<'_, '_>, position: usize, code: &'static str) -> Result<usize> {
    if arguments
        .number(position)
        .is_some_and(|limit| limit.as_f64() < 0.0)
    {
        return Err(Error::bad_value(
            code,
            "the limit must not be negative",
            arguments.item(position),
        ));
    }
    Ok(arguments
        .whole(position)
        .and_then(|limit| limit.try_into().ok())
        .unwrap_or(usize::MAX))
}

/// Visits the matches of the second argument in the first.
fn each_match<'a>(
    run: &Evaluation<'a>,
    arguments: Arguments<'_, 'a>,
    limit: usize,
    visit: &mut dyn FnMut(Match<'a>) -> Result<()>,
) -> Result<()> {
    let (text, pattern) = (arguments.text(0), arguments.item(1));
    if let Some(part) = pattern.as_str() {
        let (mut counted, mut index) = (0, 0);
        for (start, _) in text.match_indices(part).take(limit) {
            run.spend(1)?;
            index += text[counted..start].encode_utf16().count();
            counted = start;
            let range = start..start + part.len();
            visit(Match {
                range,
                index,
                text: pattern.clone(),
                groups: Item::Undefined,
            })?;
        }
    } else if pattern.is_function() {
        let mut matches = Matches::new(text, pattern);
        for _ in 0..limit {
            let Some(found) = matches.next(run)? else {
                break;
            };
            visit(found)?;
        }
    }
    Ok(())
}

/// Writes `template`, in which `$0` is the match, `$1` its first group, and `$$` a dollar sign.
fn expand<'a>(
    run: &Evaluation<'a>,
    out: &mut EcoString,
    mut template: &str,
    found: &Match<'a>,
) -> Result<()> {
    let groups = found.groups.elements();
    run.scan(template.len())?;
    while let Some((before, after)) = template.split_once('$') {
        run.write(out, before)?;
        // The most digits that still name a group, and at least one.
        let (mut digits, mut group) = (0, 0);
        for digit in after.bytes().take_while(u8::is_ascii_digit) {
            let longer = group * 10 + usize::from(digit - b'0');
            if digits > 0 && (group == 0 || longer > groups.len()) {
                break;
            }
            (digits, group) = (digits + 1, longer);
        }
        let inserted = match group {
            _ if digits == 0 => Item::Text("$"),
            0 => found.text.clone(),
            _ if group <= groups.len() => groups.at(group - 1),
            _ => Item::Undefined,
        };
        run.write(out, inserted.as_str().unwrap_or_default())?;
        template = after.strip_prefix('$').unwrap_or(&after[digits..]);
    }
    run.write(out, template)
}
