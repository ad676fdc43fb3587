//! Reading JSON text.
//!
//! Reading is most of what a short execution costs. Doing it here rather than through `serde_json`
//! gives each part's size for free and allocates each container once. It also rounds floats
//! correctly, which a replay needs and `serde_json` does only with a feature that would change
//! the user's whole build.

use std::str::FromStr;

use ecow::{EcoString, EcoVec};

use super::write::quoted_len;
use super::{Error, MAX_DEPTH, Member, Repr, Tally, Value, saturate};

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
    let mut at = 0;
    match reader.value(&mut at, 0) {
        Some(value) if reader.peek(&mut at).is_none() => Ok(value),
        Some(_) => Err(error(text, at, "unexpected text after the value")),
        None => Err(error(text, reader.fault.0, reader.fault.1)),
    }
}

const TOO_DEEP: &str = "nesting deeper than 256 levels";

/// The offset `at` is passed beside it, so that it can stay in a register.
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
impl<'a> Reader<'a> {
    #[inline(always)]
    fn byte(&self, at: usize) -> Option<u8> {
        self.text.as_bytes().get(at).copied()
    }

    #[inline(always)]
    fn peek(&self, at: &mut usize) -> Option<u8> {
        loop {
            let byte = self.byte(*at)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
                return Some(byte);
            }
            *at += 1;
        }
    }

    #[inline(always)]
    fn eat(&self, at: &mut usize, byte: u8) -> bool {
        let found = self.byte(*at) == Some(byte) || self.peek(at) == Some(byte);
        *at += usize::from(found);
        found
    }

    #[cold]
    fn fail<T>(&mut self, at: usize, fault: &'static str) -> Option<T> {
        self.fault = (at, fault);
        None
    }

    #[inline(always)]
    fn value(&mut self, at: &mut usize, depth: usize) -> Option<Value> {
        let (value, end) = match self.peek(at) {
            Some(b'"') => match self.plain_string(*at + 1) {
                Some(text) => (
                    Value::measured_string(text.into(), text.len() + 2),
                    *at + text.len() + 2,
                ),
                None => self
                    .escaped_string(*at + 1)
                    .map(|(text, end)| (Value::string(text), end))?,
            },
            Some(b'-' | b'0'..=b'9') => self.number(*at)?,
            Some(b'[') => self.array(*at + 1, depth + 1)?,
            Some(b'{') => self.object(*at + 1, depth + 1)?,
            _ => self.word(*at)?,
        };
        *at = end;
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
    fn array(&mut self, mut at: usize, depth: usize) -> Option<(Value, usize)> {
        if depth > self.max_depth {
            return self.fail(at, TOO_DEEP);
        }
        let (first, mut tally) = (self.items.len(), Tally::new());
        let mut more = !self.eat(&mut at, b']');
        while more {
            let item = self.value(&mut at, depth)?;
            tally.part(&item);
            self.items.push(item);
            more = self.eat(&mut at, b',');
            if !more && !self.eat(&mut at, b']') {
                return self.fail(at, "expected `,` or `]`");
            }
        }
        Some((tally.array(take_from(&mut self.items, first)), at))
    }

    #[inline(never)]
    fn object(&mut self, mut at: usize, depth: usize) -> Option<(Value, usize)> {
        if depth > self.max_depth {
            return self.fail(at, TOO_DEEP);
        }
        let (first, mut tally) = (self.members.len(), Tally::new());
        let mut more = !self.eat(&mut at, b'}');
        while more {
            if !self.eat(&mut at, b'"') {
                return self.fail(at, "expected a key in double quotes");
            }
            let (length, key) = if let Some(key) = self.plain_string(at) {
                at += key.len() + 1;
                tally.note_key(key);
                (key.len(), key.into())
            } else {
                let key;
                (key, at) = self.escaped_string(at)?;
                tally.note_key(&key);
                tally.escaped_key(quoted_len(&key) - key.len() - 2);
                (key.len(), key)
            };
            if !self.eat(&mut at, b':') {
                return self.fail(at, "expected `:`");
            }
            let value = self.value(&mut at, depth)?;
            tally.plain_member(length, &value);
            self.members.push((key, value));
            more = self.eat(&mut at, b',');
            if !more && !self.eat(&mut at, b'}') {
                return self.fail(at, "expected `,` or `}`");
            }
        }
        Some((
            tally.checked_object(take_from(&mut self.members, first)),
            at,
        ))
    }

    /// The string whose text starts here, if it has no escape.
    #[inline(always)]
    fn plain_string(&self, start: usize) -> Option<&'a str> {
        let rest = self.text.get(start..)?;
        let length = plain_run(rest.as_bytes());
        (rest.as_bytes().get(length) == Some(&b'"')).then(|| &rest[..length])
    }

    #[inline(never)]
    fn escaped_string(&mut self, mut at: usize) -> Option<(EcoString, usize)> {
        let mut text = String::new();
        loop {
            let run = &self.text[at..][..plain_run(&self.text.as_bytes()[at..])];
            text.push_str(run);
            at += run.len();
            match self.byte(at) {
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

    /// Appends a run of digits to `value`, wrapping, and counts them.
    #[inline(always)]
    fn digits(&self, at: &mut usize, value: &mut i64) -> usize {
        let start = *at;
        while let Some(digit @ 0..=9) = self.byte(*at).map(|byte| byte.wrapping_sub(b'0')) {
            *value = value.wrapping_mul(10).wrapping_add(digit.into());
            *at += 1;
        }
        *at - start
    }

    #[inline(always)]
    fn number(&mut self, start: usize) -> Option<(Value, usize)> {
        let negative = self.byte(start) == Some(b'-');
        let (mut at, mut value) = (start + usize::from(negative), 0);
        let leading_zero = self.byte(at) == Some(b'0');
        let count = self.digits(&mut at, &mut value);
        if count == 0 || (leading_zero && count > 1) {
            return self.fail(at, "invalid number");
        }
        if count > 18 || matches!(self.byte(at), Some(b'.' | b'e' | b'E')) {
            return self.long_number(start, at, value);
        }
        let size = saturate(count + usize::from(negative && value != 0));
        Some((
            Value(Repr::Int {
                size,
                value: if negative { -value } else { value },
            }),
            at,
        ))
    }

    /// The rest of the number at `start`, whose `whole` part ends at `at`.
    #[inline(never)]
    fn long_number(&mut self, start: usize, mut at: usize, whole: i64) -> Option<(Value, usize)> {
        let (mut digits, mut decimals) = (whole, 0);
        if self.byte(at) == Some(b'.') {
            at += 1;
            decimals = self.digits(&mut at, &mut digits);
            if decimals == 0 {
                return self.fail(at, "invalid number");
            }
        }
        if matches!(self.byte(at), Some(b'e' | b'E')) {
            at += 1 + usize::from(matches!(self.byte(at + 1), Some(b'+' | b'-')));
            self.digits(&mut at, &mut 0);
        } else if at - start <= 16 && whole != 0 && digits % 10 != 0 {
            // With fifteen digits both operands are exact, so the quotient is rounded correctly,
            // and the number is written back as it was read.
            #[expect(clippy::cast_precision_loss, reason = "they are exact")]
            let value = digits as f64 / (0..decimals).fold(1.0, |scale, _| scale * 10.0);
            let value = if self.byte(start) == Some(b'-') {
                -value
            } else {
                value
            };
            return Some((
                Value(Repr::Float {
                    size: saturate(at - start),
                    value,
                }),
                at,
            ));
        }
        let text = &self.text[start..at];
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

/// How many bytes come before the first quote, backslash or control character.
#[inline]
fn plain_run(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let mut rest = bytes;
    while let Some((chunk, after)) = rest.split_first_chunk() {
        // Eight bytes at once: subtracting sets the top bit of each byte that was too small.
        let word = u64::from_le_bytes(*chunk);
        let control_or_quote = (word ^ (ONES * 0x02)).wrapping_sub(ONES * 0x21);
        let backslash = (word ^ (ONES * 0x5c)).wrapping_sub(ONES);
        let stops = (control_or_quote | backslash) & !word & (ONES * 0x80);
        if stops != 0 {
            return bytes.len() - rest.len() + stops.trailing_zeros() as usize / 8;
        }
        rest = after;
    }
    bytes.len() - rest.len()
        + rest
            .iter()
            .take_while(|byte| !matches!(byte, b'"' | b'\\' | ..0x20))
            .count()
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
fn escape(text: &str) -> Option<(char, usize)> {
    let code_unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16)
            .ok()
            .filter(|_| !digits.starts_with('+'))
    };
    let character = match text.as_bytes().get(1)? {
        byte @ (b'"' | b'\\' | b'/') => char::from(*byte),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let character = char::decode_utf16([code_unit(0)?].into_iter().chain(code_unit(6)))
                .next()?
                .ok()?;
            return Some((character, 6 * character.len_utf16()));
        }
    };
    Some((character, 2))
}

/// Moves the top of `stack` out. `EcoVec` checks its capacity for each part that is pushed, but
/// only once for an array or a `Vec`.
#[inline]
fn take_from<T: Clone>(stack: &mut Vec<T>, first: usize) -> EcoVec<T> {
    fn few<T: Clone, const N: usize>(stack: &mut Vec<T>) -> EcoVec<T> {
        assert!(stack.len() >= N);
        let mut parts: [T; N] = std::array::from_fn(|_| stack.pop().expect("there are N"));
        parts.reverse();
        parts.into()
    }
    match stack.len() - first {
        0 => EcoVec::new(),
        1 => few::<T, 1>(stack),
        2 => few::<T, 2>(stack),
        3 => few::<T, 3>(stack),
        4 => few::<T, 4>(stack),
        _ => stack.split_off(first).into(),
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
