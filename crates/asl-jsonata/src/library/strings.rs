//! Functions on strings. Lengths and positions count code points.

use ecow::EcoString;

use super::{ANY, FLAG, NUMERIC, SUBJECT, TEXT};
use crate::{BuiltIn, Item, Parameter};

pub static STRING: BuiltIn = BuiltIn::new(
    "string",
    &[ANY.or_context(), FLAG.optional()],
    |run, arguments| match arguments.item(0) {
        text if text.as_str().is_some() => Ok(text.clone()),
        other => run
            .stringify(other, run.truth(arguments.item(1))?)
            .map(Item::String),
    },
)
.with_arity(1);

pub static LENGTH: BuiltIn = BuiltIn::new("length", &[SUBJECT], |_, arguments| {
    Ok(arguments.text(0).chars().count().into())
});

pub static SUBSTRING: BuiltIn = BuiltIn::new(
    "substring",
    &[SUBJECT, NUMERIC, NUMERIC.optional()],
    |run, arguments| {
        let text = arguments.text(0);
        let count = i64::try_from(text.chars().count()).unwrap_or(i64::MAX);
        let start = arguments.whole(1).unwrap_or(0);
        let start = if start < 0 {
            count.saturating_add(start).max(0)
        } else {
            start
        };
        let rest = &text[offset(text, start)..];
        run.string(&rest[..offset(rest, arguments.whole(2).unwrap_or(count))])
    },
);

pub static SUBSTRING_BEFORE: BuiltIn =
    BuiltIn::new("substringBefore", &[SUBJECT, TEXT], |run, arguments| {
        let text = arguments.text(0);
        run.string(
            arguments
                .string(1)
                .and_then(|mark| text.split_once(mark))
                .map_or(text, |(before, _)| before),
        )
    });

pub static SUBSTRING_AFTER: BuiltIn =
    BuiltIn::new("substringAfter", &[SUBJECT, TEXT], |run, arguments| {
        let text = arguments.text(0);
        run.string(
            arguments
                .string(1)
                .and_then(|mark| text.split_once(mark))
                .map_or(text, |(_, after)| after),
        )
    });

pub static UPPERCASE: BuiltIn = BuiltIn::new("uppercase", &[SUBJECT], |run, arguments| {
    run.string(&arguments.text(0).to_uppercase())
});

pub static LOWERCASE: BuiltIn = BuiltIn::new("lowercase", &[SUBJECT], |run, arguments| {
    run.string(&arguments.text(0).to_lowercase())
});

pub static TRIM: BuiltIn = BuiltIn::new("trim", &[SUBJECT], |run, arguments| {
    let mut trimmed = EcoString::new();
    for word in arguments
        .text(0)
        .split([' ', '\t', '\n', '\r'])
        .filter(|word| !word.is_empty())
    {
        let space = if trimmed.is_empty() { "" } else { " " };
        run.write(&mut trimmed, space)?;
        run.write(&mut trimmed, word)?;
    }
    Ok(Item::String(trimmed))
});

pub static PAD: BuiltIn = BuiltIn::new(
    "pad",
    &[SUBJECT, NUMERIC, TEXT.optional()],
    |run, arguments| {
        let (text, width) = (arguments.text(0), arguments.whole(1).unwrap_or(0));
        let filler = arguments
            .string(2)
            .filter(|filler| !filler.is_empty())
            .unwrap_or(" ");
        let missing = usize::try_from(width.unsigned_abs())
            .unwrap_or(usize::MAX)
            .saturating_sub(text.chars().count());
        let filler_length = filler.chars().count();
        let repeats = missing / filler_length;
        run.allocate_text(repeats.saturating_mul(filler.len()))?;
        let mut padding = filler.repeat(repeats);
        padding.extend(filler.chars().take(missing % filler_length));
        run.string(
            &if width < 0 {
                [&padding, text]
            } else {
                [text, &padding]
            }
            .concat(),
        )
    },
);

pub static JOIN: BuiltIn = BuiltIn::new(
    "join",
    &[Parameter::array_of("s"), TEXT.optional()],
    |run, arguments| {
        let mut joined = EcoString::new();
        for (position, part) in arguments.item(0).elements().iter().enumerate() {
            run.write(
                &mut joined,
                if position == 0 { "" } else { arguments.text(1) },
            )?;
            run.write(&mut joined, part.as_str().unwrap_or_default())?;
        }
        Ok(Item::String(joined))
    },
);

/// The byte at which the first `count` characters end.
fn offset(text: &str, count: i64) -> usize {
    let count = usize::try_from(count.max(0)).unwrap_or(usize::MAX);
    text.char_indices()
        .nth(count)
        .map_or(text.len(), |(offset, _)| offset)
}
