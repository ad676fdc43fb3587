//! Reading JSON text.
//!
//! Reading is most of what a short execution costs. Doing it here rather than through `serde_json`
//! gives each part's size for free and allocates each container once. It also rounds floats
//! correctly, which a replay needs and `serde_json` does only with a feature that would change
//! the user's whole build.

use std::str::FromStr;

use ecow::EcoString;

use crate::error::Error;
use crate::scan::{Cursor, escape, plain_run};
use crate::value::{MAX_DEPTH, Measure, Member, Repr, Value, ValueInternals, saturate};

/// Reads JSON text, skipping a byte-order mark. Arrays and objects may nest 256 deep.
impl FromStr for Value {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text, MAX_DEPTH)
    }
}

/// Reads what an engine stored: payloads of any allowed depth, inside a few levels of its own.
pub fn parse_record(text: &str) -> Result<Value, Error> {
    parse(text, MAX_DEPTH + 16)
}

fn parse(text: &str, max_depth: usize) -> Result<Value, Error> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut reader = Reader {
        text,
        max_depth,
        fault: (0, ""),
        items: Vec::new(),
        members: Vec::with_capacity(24),
    };
    let mut cursor = Cursor { text, at: 0 };
    match reader.value(&mut cursor, 0) {
        Some(value) if cursor.peek().is_none() => Ok(value),
        Some(_) => Err(error(text, cursor.at, "unexpected text after the value")),
        None => Err(error(text, reader.fault.0, reader.fault.1)),
    }
}

const TOO_DEEP: &str = "nesting deeper than 256 levels";

struct Reader<'a> {
    text: &'a str,
    max_depth: usize,
    /// Where and why a method gave `None`.
    fault: (usize, &'static str),
    /// The parts of all open containers.
    items: Vec<Value>,
    members: Vec<Member>,
}

#[expect(
    clippy::inline_always,
    reason = "a call costs as much as most tokens do"
)]
impl Reader<'_> {
    #[cold]
    fn fail<T>(&mut self, at: usize, fault: &'static str) -> Option<T> {
        self.fault = (at, fault);
        None
    }

    #[inline(always)]
    fn value(&mut self, cursor: &mut Cursor<'_>, depth: usize) -> Option<Value> {
        let (value, end) = match cursor.peek() {
            Some(b'"') => {
                cursor.at += 1;
                if let Some((text, bytes)) = cursor.short_string() {
                    return Some(Value::measured_string(text, bytes.len() + 2));
                }
                let (text, is_plain, end) = self.long_string(cursor.at)?;
                if is_plain {
                    (Value::measured_string(text, end + 1 - cursor.at), end)
                } else {
                    (Value::string(text), end)
                }
            }
            Some(b'-' | b'0'..=b'9') => self.number(*cursor)?,
            Some(b'[') => self.array(cursor.at + 1, depth + 1)?,
            Some(b'{') => self.object(cursor.at + 1, depth + 1)?,
            _ => self.word(cursor.at)?,
        };
        cursor.at = end;
        Some(value)
    }

    fn word(&mut self, at: usize) -> Option<(Value, usize)> {
        match self.text.as_bytes()[at..] {
            [b't', b'r', b'u', b'e', ..] => Some((true.into(), at + 4)),
            [b'f', b'a', b'l', b's', b'e', ..] => Some((false.into(), at + 5)),
            [b'n', b'u', b'l', b'l', ..] => Some((Value::NULL, at + 4)),
            _ => self.fail(at, "expected a JSON value"),
        }
    }

    #[inline(never)]
    fn array(&mut self, at: usize, depth: usize) -> Option<(Value, usize)> {
        if depth > self.max_depth {
            return self.fail(at, TOO_DEEP);
        }
        let mut cursor = Cursor {
            text: self.text,
            at,
        };
        let (first, mut measure) = (self.items.len(), Measure::new());
        self.items.reserve(16);
        let mut more = !cursor.eat(b']');
        while more {
            let item = self.value(&mut cursor, depth)?;
            measure.part(&item);
            self.items.push(item);
            more = cursor.eat(b',');
            if !more && !cursor.eat(b']') {
                return self.fail(cursor.at, "expected `,` or `]`");
            }
        }
        Some((
            measure.array(self.items.drain(first..).collect()),
            cursor.at,
        ))
    }

    #[inline(never)]
    fn object(&mut self, at: usize, depth: usize) -> Option<(Value, usize)> {
        if depth > self.max_depth {
            return self.fail(at, TOO_DEEP);
        }
        let mut cursor = Cursor {
            text: self.text,
            at,
        };
        let (first, mut measure) = (self.members.len(), Measure::new());
        let mut more = !cursor.eat(b'}');
        while more {
            if !cursor.eat(b'"') {
                return self.fail(cursor.at, "expected a key in double quotes");
            }
            let key = if let Some((key, bytes)) = cursor.short_string() {
                measure.plain_key(bytes.len());
                measure.note_key(bytes);
                key
            } else {
                let key;
                (key, _, cursor.at) = self.long_string(cursor.at)?;
                measure.key(&key);
                key
            };
            if !cursor.eat(b':') {
                return self.fail(cursor.at, "expected `:`");
            }
            let value = self.value(&mut cursor, depth)?;
            measure.part(&value);
            self.members.push((key, value));
            more = cursor.eat(b',');
            if !more && !cursor.eat(b'}') {
                return self.fail(cursor.at, "expected `,` or `}`");
            }
        }
        let members = self.members.drain(first..).collect();
        Some((measure.checked_object(members), cursor.at))
    }

    /// The string whose text starts here, whether it has no escape, and its end.
    #[inline(never)]
    fn long_string(&mut self, start: usize) -> Option<(EcoString, bool, usize)> {
        let rest = &self.text[start..];
        let length = plain_run(rest.as_bytes());
        if rest.as_bytes().get(length) == Some(&b'"') {
            return Some((rest[..length].into(), true, start + length + 1));
        }
        let (text, end) = self.escaped_string(start)?;
        Some((text, false, end))
    }

    #[inline(never)]
    fn escaped_string(&mut self, mut at: usize) -> Option<(EcoString, usize)> {
        let mut text = String::new();
        loop {
            let run = &self.text[at..][..plain_run(&self.text.as_bytes()[at..])];
            text.push_str(run);
            at += run.len();
            match self.text.as_bytes().get(at) {
                Some(b'"') => return Some((text.into(), at + 1)),
                Some(b'\\') => match escape(&self.text[at..]) {
                    Some((character, length)) => {
                        text.push(character);
                        at += length;
                    }
                    None => return self.fail(at, "invalid escape"),
                },
                Some(_) => return self.fail(at, "control character in a string"),
                None => return self.fail(at, "unclosed string"),
            }
        }
    }

    #[inline(always)]
    fn number(&mut self, mut cursor: Cursor<'_>) -> Option<(Value, usize)> {
        let (start, mut value) = (cursor.at, 0);
        let negative = cursor.byte() == Some(b'-');
        cursor.at += usize::from(negative);
        let leading_zero = cursor.byte() == Some(b'0');
        let count = cursor.digits(&mut value);
        if count == 0 || (leading_zero && count > 1) {
            return self.fail(cursor.at, "invalid number");
        }
        if count > 18 || matches!(cursor.byte(), Some(b'.' | b'e' | b'E')) {
            return self.long_number(start, cursor.at, value);
        }
        let size = saturate(count + usize::from(negative && value != 0));
        let value = if negative { -value } else { value };
        Some((Value(Repr::Int { size, value }), cursor.at))
    }

    /// The rest of the number at `start`, whose `whole` part ends at `at`.
    #[inline(never)]
    fn long_number(&mut self, start: usize, at: usize, whole: i64) -> Option<(Value, usize)> {
        let mut cursor = Cursor {
            text: self.text,
            at,
        };
        let (mut digits, mut decimals) = (whole, 0);
        if cursor.byte() == Some(b'.') {
            cursor.at += 1;
            decimals = cursor.digits(&mut digits);
            if decimals == 0 {
                return self.fail(cursor.at, "invalid number");
            }
        }
        if matches!(cursor.byte(), Some(b'e' | b'E')) {
            cursor.at += 1;
            cursor.at += usize::from(matches!(cursor.byte(), Some(b'+' | b'-')));
            cursor.digits(&mut 0);
        } else if cursor.at - start <= 16 && whole != 0 && digits % 10 != 0 {
            // With fifteen digits both operands are exact, so the quotient is rounded correctly,
            // and the number is written back as it was read.
            #[expect(clippy::cast_precision_loss, reason = "they are exact")]
            let value = digits as f64 / (0..decimals).fold(1.0, |scale, _| scale * 10.0);
            let negative = self.text.as_bytes()[start] == b'-';
            let value = if negative { -value } else { value };
            let size = saturate(cursor.at - start);
            return Some((Value(Repr::Float { size, value }), cursor.at));
        }
        let (text, at) = (&self.text[start..cursor.at], cursor.at);
        let exact = text
            .parse::<i64>()
            .map(Value::from)
            .or_else(|_| text.parse::<u64>().map(Value::from));
        match (exact, text.parse::<f64>()) {
            (Ok(value), _) => Some((value, at)),
            (_, Ok(value)) if value.is_finite() => Some((value.into(), at)),
            (_, Ok(_)) => self.fail(at, "number out of range"),
            (_, Err(_)) => self.fail(at, "invalid number"),
        }
    }
}

#[cold]
fn error(text: &str, at: usize, fault: &str) -> Error {
    let before = &text[..text.floor_char_boundary(at)];
    let line = before.matches('\n').count() + 1;
    let column = before
        .chars()
        .rev()
        .take_while(|&character| character != '\n')
        .count()
        + 1;
    Error::new(format_args!("{fault} at line {line} column {column}"))
}
