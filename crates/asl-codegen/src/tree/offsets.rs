//! Finds the characters of a string in its spelling.
//!
//! Quoting, folding and indentation only ever add or remove white space and escapes. So the nth
//! visible character of a string is the nth visible character or escape of its spelling, in every
//! style of JSON and YAML.

use std::ops::Range;

use super::{Quoting, Text};

/// The offset in `document` of each byte of `text`, and of its end. They never decrease.
pub(crate) fn align(text: &Text, document: &str) -> Vec<usize> {
    let quote = usize::from(text.quoting != Quoting::None);
    let mut end = text.raw.start + quote;
    let spelling = document.get(end..text.raw.end - quote).unwrap_or_default();
    let base = end;
    let mut units = visible_units(spelling, text.quoting);
    let mut offsets = Vec::with_capacity(text.value.len() + 1);
    for character in text.value.chars() {
        let mut start = end;
        if !is_blank(character)
            && let Some(unit) = units.next()
        {
            (start, end) = (base + unit.start, base + unit.end);
        }
        offsets.extend(std::iter::repeat_n(start, character.len_utf8()));
    }
    offsets.push(end);
    offsets
}

fn visible_units(spelling: &str, quoting: Quoting) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = spelling.get(at..)?;
            let (length, is_visible) = match (rest.chars().next()?, quoting) {
                ('\\', Quoting::Double) => escape(rest),
                ('\'', Quoting::Single) => (2, true),
                (character, _) => (character.len_utf8(), !is_blank(character)),
            };
            at += length;
            if is_visible {
                return Some(at - length..at);
            }
        }
    })
}

/// The length of the escape that starts `rest`, and whether it stands for something visible.
fn escape(rest: &str) -> (usize, bool) {
    let length = match rest.as_bytes().get(1) {
        Some(b'x') => 4,
        Some(b'u') => 6,
        Some(b'U') => 10,
        Some(b'n' | b'r' | b't' | b' ' | b'\t' | b'\n' | b'\r') => return (2, false),
        _ => return (2, true),
    };
    match rest
        .get(2..length)
        .and_then(|hex| u32::from_str_radix(hex, 16).ok())
    {
        Some(0xD800..=0xDBFF) => (2 * length, true),
        code => (length, !code.and_then(char::from_u32).is_some_and(is_blank)),
    }
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '\r')
}
