//! Functions that encode, decode, hash or parse text.

use asl_value::{Value, View};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use ecow::EcoString;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{SUBJECT, TEXT};
use crate::{BuiltIn, Error, Evaluation, Item, Result};

/// What gives a URL its structure, and so is left alone in a whole one.
const RESERVED: &[u8] = b";/?:@&=+$,#";
const IN_COMPONENT: AsciiSet = sparing(NON_ALPHANUMERIC, b"-_.!~*'()");
const IN_URL: AsciiSet = sparing(&IN_COMPONENT, RESERVED);

pub static BASE64ENCODE: BuiltIn = BuiltIn::new("base64encode", &[SUBJECT], |run, arguments| {
    run.string(&BASE64.encode(arguments.text(0)))
});

pub static BASE64DECODE: BuiltIn = BuiltIn::new("base64decode", &[SUBJECT], |run, arguments| {
    let bytes = BASE64.decode(arguments.text(0));
    let bytes = bytes
        .map_err(|error| Error::new("D3137", format_args!("$base64decode failed: {error}")))?;
    run.string(&String::from_utf8_lossy(&bytes))
});

pub static ENCODE_URL: BuiltIn = BuiltIn::new("encodeUrl", &[SUBJECT], |run, arguments| {
    encode(run, arguments.text(0), &IN_URL)
});

pub static ENCODE_URL_COMPONENT: BuiltIn =
    BuiltIn::new("encodeUrlComponent", &[SUBJECT], |run, arguments| {
        encode(run, arguments.text(0), &IN_COMPONENT)
    });

pub static DECODE_URL: BuiltIn = BuiltIn::new("decodeUrl", &[SUBJECT], |run, arguments| {
    let (text, malformed) = (arguments.text(0), || {
        malformed("decodeUrl", arguments.item(0))
    });
    // Escaping the escapes of reserved characters keeps them as they are.
    let (mut protected, mut start) = (String::new(), 0);
    for escape in escapes(text) {
        let (at, byte) = escape.ok_or_else(malformed)?;
        if RESERVED.contains(&byte) {
            protected.extend([&text[start..=at], "25"]);
            start = at + 1;
        }
    }
    protected.push_str(&text[start..]);
    run.string(
        &percent_decode_str(&protected)
            .decode_utf8()
            .map_err(|_| malformed())?,
    )
});

/// As on AWS, this decodes a form's value: `+` is a space, and broken UTF-8 is U+FFFD.
pub static DECODE_URL_COMPONENT: BuiltIn =
    BuiltIn::new("decodeUrlComponent", &[SUBJECT], |run, arguments| {
        if escapes(arguments.text(0)).any(|escape| escape.is_none()) {
            return Err(malformed("decodeUrlComponent", arguments.item(0)));
        }
        run.string(&percent_decode_str(&arguments.text(0).replace('+', " ")).decode_utf8_lossy())
    });

pub static HASH: BuiltIn = BuiltIn::new("hash", &[SUBJECT, TEXT.optional()], |run, arguments| {
    let Some(algorithm) = arguments.string(1) else {
        return Ok(Item::Undefined);
    };
    let rule = "the algorithm must be MD5, SHA-1, SHA-256, SHA-384 or SHA-512";
    let digest = asl_primitives::digest::hex(algorithm, arguments.text(0).as_bytes());
    run.string(&digest.ok_or_else(|| Error::bad_value("D3137", rule, arguments.item(1)))?)
});

pub static UUID: BuiltIn = BuiltIn::new("uuid", &[], |run, _| {
    run.string(&asl_primitives::entropy::uuid(run.random()))
})
.taking_undefined();

pub static PARSE: BuiltIn = BuiltIn::new("parse", &[SUBJECT], |run, arguments| {
    let invalid = |reason: &dyn std::fmt::Display| {
        Error::new("D3137", format_args!("$parse needs JSON: {reason}"))
    };
    let Requoted {
        json,
        members,
        separators,
    } = requote(arguments.text(0));
    run.allocate(json.len())?;
    run.allocate_items(separators)?;
    let value: Value = json.parse().map_err(|error| invalid(&error))?;
    if count_members(&value) < members {
        return Err(invalid(&"an object repeats a key"));
    }
    Ok(Item::Owned(value))
});

const fn sparing(set: &AsciiSet, bytes: &[u8]) -> AsciiSet {
    match bytes {
        [last] => set.remove(*last),
        [first, rest @ ..] => sparing(&set.remove(*first), rest),
        [] => panic!("there is nothing to spare"),
    }
}

fn encode<'a>(run: &Evaluation<'a>, text: &str, escaped: &'static AsciiSet) -> Result<Item<'a>> {
    let mut out = EcoString::new();
    utf8_percent_encode(text, escaped).try_for_each(|part| run.write(&mut out, part))?;
    Ok(Item::String(out))
}

/// The offset and the byte of each `%`, or `None` where two hexadecimal digits do not follow.
fn escapes(text: &str) -> impl Iterator<Item = Option<(usize, u8)>> {
    text.match_indices('%').map(|(at, _)| {
        let digits = text
            .get(at + 1..at + 3)
            .filter(|digits| !digits.starts_with('+'))?;
        Some((at, u8::from_str_radix(digits, 16).ok()?))
    })
}

fn malformed(function: &str, url: &Item<'_>) -> Error {
    Error::new(
        "D3140",
        format_args!("Malformed URL passed to ${function}(): {}", url.describe()),
    )
}

#[derive(Default)]
struct Requoted {
    json: String,
    /// How many members the text spells out, repeated keys included.
    members: usize,
    /// At least as many as there are keys and values.
    separators: usize,
}

/// Puts strings in double quotes, as AWS takes single ones too.
fn requote(text: &str) -> Requoted {
    let mut out = Requoted::default();
    let (mut characters, mut quote) = (text.chars(), None);
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, '"' | '\'') => {
                quote = Some(character);
                out.json.push('"');
            }
            (None, _) => {
                out.members += usize::from(character == ':');
                out.separators += usize::from(matches!(character, ':' | ',' | '[' | '{'));
                out.json.push(character);
            }
            (Some(closing), _) if closing == character => {
                quote = None;
                out.json.push('"');
            }
            (_, '"') => out.json.push_str("\\\""),
            (_, '\\') => match characters.next() {
                Some('\'') => out.json.push('\''),
                escaped => out.json.extend(['\\'].into_iter().chain(escaped)),
            },
            _ => out.json.push(character),
        }
    }
    out
}

fn count_members(value: &Value) -> usize {
    match value.view() {
        View::Array(items) => items.iter().map(count_members).sum(),
        View::Object(members) => members.len() + members.values().map(count_members).sum::<usize>(),
        _ => 0,
    }
}
