//! Reading JSON text.
//!
//! Reading is most of what a short execution costs. Doing it here rather than through `serde_json`
//! gives each part's size for free and allocates each container once. It also rounds floats
//! correctly, which a replay needs and `serde_json` does only with a feature that would change
//! the user's whole build.

use std::str::FromStr;

use ecow::{EcoString, EcoVec};

use super::object::{NARROW, has_repeats};
use super::write::ESCAPE_COST;
use super::{Error, MAX_DEPTH, Member, Repr, Value, saturate};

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
        at: 0,
        max_depth,
        fault: "",
        items: Vec::new(),
        members: Vec::new(),
    };
    match reader.value(0) {
        Some(value) if reader.peek().is_none() => Ok(value),
        Some(_) => Err(reader.error("unexpected text after the value")),
        None => Err(reader.error(reader.fault)),
    }
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    max_depth: usize,
    /// Why a method gave `None`.
    fault: &'static str,
    /// The parts of all open containers.
    items: Vec<Value>,
    members: Vec<Member>,
}

impl<'a> Reader<'a> {
    #[inline]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = self.byte()?;
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.byte() == Some(byte) || self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[cold]
    fn fail<T>(&mut self, fault: &'static str) -> Option<T> {
        self.fault = fault;
        None
    }

    #[cold]
    fn error(&self, fault: &str) -> Error {
        let before = &self.text[..self.text.floor_char_boundary(self.at)];
        let line = before.matches('\n').count() + 1;
        let column = before
            .chars()
            .rev()
            .take_while(|&character| character != '\n')
            .count()
            + 1;
        Error::new(format_args!("{fault} at line {line} column {column}"))
    }

    #[inline]
    fn value(&mut self, depth: usize) -> Option<Value> {
        match self.peek() {
            Some(b'"') => Some(match self.string()? {
                (text, true) => Value(Repr::String {
                    size: saturate(text.len() + 2),
                    text,
                }),
                (text, false) => Value::string(text),
            }),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b'[' | b'{') if depth == self.max_depth => {
                self.fail("nesting deeper than 256 levels")
            }
            Some(b'[') => self.array(depth + 1),
            Some(b'{') => self.object(depth + 1),
            Some(b't') => self.word("true", true.into()),
            Some(b'f') => self.word("false", false.into()),
            _ => self.word("null", Value::NULL),
        }
    }

    #[inline]
    fn word(&mut self, word: &str, value: Value) -> Option<Value> {
        if !self.text.as_bytes()[self.at..].starts_with(word.as_bytes()) {
            return self.fail("expected a JSON value");
        }
        self.at += word.len();
        Some(value)
    }

    fn array(&mut self, depth: usize) -> Option<Value> {
        self.at += 1;
        let first = self.items.len();
        let mut more = !self.eat(b']');
        while more {
            let item = self.value(depth)?;
            self.items.push(item);
            more = self.eat(b',');
            if !more && !self.eat(b']') {
                return self.fail("expected `,` or `]`");
            }
        }
        Some(Value::array(take_from(&mut self.items, first)))
    }

    fn object(&mut self, depth: usize) -> Option<Value> {
        self.at += 1;
        let first = self.members.len();
        let mut plain = true;
        let mut more = !self.eat(b'}');
        while more {
            if self.peek() != Some(b'"') {
                return self.fail("expected a key in double quotes");
            }
            let (key, plain_key) = self.string()?;
            plain &= plain_key;
            if !self.eat(b':') {
                return self.fail("expected `:`");
            }
            let value = self.value(depth)?;
            self.members.push((key, value));
            more = self.eat(b',');
            if !more && !self.eat(b'}') {
                return self.fail("expected `,` or `}`");
            }
        }
        let members = take_from(&mut self.members, first);
        let simple = plain && members.len() <= NARROW && !has_repeats(&members);
        Some(if simple {
            Value::plain_object(members)
        } else {
            Value::object(members)
        })
    }

    /// The string that starts here, and whether it had no escape.
    #[inline]
    fn string(&mut self) -> Option<(EcoString, bool)> {
        self.at += 1;
        let start = self.plain_run();
        if self.byte() == Some(b'"') {
            self.at += 1;
            return Some((start.into(), true));
        }
        Some((self.escaped_string(start)?, false))
    }

    /// The text up to the next quote, backslash or control character.
    #[inline]
    fn plain_run(&mut self) -> &'a str {
        const ONES: u64 = u64::MAX / 255;
        let (start, bytes) = (self.at, self.text.as_bytes());
        let mut end = start;
        loop {
            let Some(chunk) = bytes[end..].first_chunk() else {
                end += bytes[end..]
                    .iter()
                    .take_while(|&&byte| ESCAPE_COST[usize::from(byte)] == 0)
                    .count();
                break;
            };
            // Eight bytes at once: subtracting sets the top bit of each byte that was too small.
            let word = u64::from_le_bytes(*chunk);
            let control_or_quote = (word ^ (ONES * 0x02)).wrapping_sub(ONES * 0x21);
            let backslash = (word ^ (ONES * 0x5c)).wrapping_sub(ONES);
            let stops = (control_or_quote | backslash) & !word & (ONES * 0x80);
            if stops != 0 {
                end += stops.trailing_zeros() as usize / 8;
                break;
            }
            end += 8;
        }
        self.at = end;
        &self.text[start..end]
    }

    #[inline(never)]
    fn escaped_string(&mut self, start: &str) -> Option<EcoString> {
        let mut text = String::from(start);
        loop {
            match self.byte() {
                Some(b'"') => break,
                Some(b'\\') => {
                    let Some(character) = self.escape() else {
                        return self.fail("invalid escape");
                    };
                    text.push(character);
                }
                Some(_) => return self.fail("control character in a string"),
                None => return self.fail("unclosed string"),
            }
            text.push_str(self.plain_run());
        }
        self.at += 1;
        Some(text.into())
    }

    fn escape(&mut self) -> Option<char> {
        let character = match self.text.as_bytes().get(self.at + 1)? {
            byte @ (b'"' | b'\\' | b'/') => char::from(*byte),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            _ => {
                let first = self.code_unit()?;
                let second = if (0xd800..0xdc00).contains(&first) {
                    self.code_unit()
                } else {
                    None
                };
                return char::decode_utf16([first].into_iter().chain(second))
                    .next()?
                    .ok();
            }
        };
        self.at += 2;
        Some(character)
    }

    fn code_unit(&mut self) -> Option<u16> {
        let digits = self.text.get(self.at..self.at + 6)?.strip_prefix("\\u")?;
        let unit = u16::from_str_radix(digits, 16)
            .ok()
            .filter(|_| !digits.starts_with('+'))?;
        self.at += 6;
        Some(unit)
    }

    /// Appends a run of digits to `value`, wrapping, and counts them.
    #[inline]
    fn digits(&mut self, value: &mut i64) -> usize {
        let start = self.at;
        while let Some(digit @ 0..=9) = self.byte().map(|byte| byte.wrapping_sub(b'0')) {
            *value = value.wrapping_mul(10).wrapping_add(digit.into());
            self.at += 1;
        }
        self.at - start
    }

    #[inline]
    fn number(&mut self) -> Option<Value> {
        let start = self.at;
        let negative = self.byte() == Some(b'-');
        self.at += usize::from(negative);
        let leading_zero = self.byte() == Some(b'0');
        let mut value = 0;
        let count = self.digits(&mut value);
        if count == 0 || (leading_zero && count > 1) {
            return self.fail("invalid number");
        }
        if count > 18 || matches!(self.byte(), Some(b'.' | b'e' | b'E')) {
            return self.long_number(start, value, count);
        }
        let size = saturate(count + usize::from(negative && value != 0));
        Some(Value(Repr::Int {
            size,
            value: if negative { -value } else { value },
        }))
    }

    /// The rest of a number whose whole part, of `count` digits, has been read into `digits`.
    fn long_number(&mut self, start: usize, mut digits: i64, count: usize) -> Option<Value> {
        let (whole, mut decimals) = (digits, 0);
        if self.byte() == Some(b'.') {
            self.at += 1;
            decimals = self.digits(&mut digits);
            if decimals == 0 {
                return self.fail("invalid number");
            }
        }
        let scaled = matches!(self.byte(), Some(b'e' | b'E'));
        if scaled {
            self.at += 1;
            self.at += usize::from(matches!(self.byte(), Some(b'+' | b'-')));
            self.digits(&mut 0);
        }
        let text = &self.text[start..self.at];
        if !scaled && decimals == 0 {
            let exact = text
                .parse::<i64>()
                .map(Value::from)
                .or_else(|_| text.parse::<u64>().map(Value::from));
            if let Ok(value) = exact {
                return Some(value);
            }
        }
        match text.parse::<f64>() {
            // Fifteen digits survive rounding, so such a number is written back as it was read.
            Ok(value) if !scaled && count + decimals <= 15 && whole != 0 && digits % 10 != 0 => {
                Some(Value(Repr::Float {
                    size: saturate(text.len()),
                    value,
                }))
            }
            Ok(value) if value.is_finite() => Some(value.into()),
            Ok(_) => self.fail("number out of range"),
            Err(_) => self.fail("invalid number"),
        }
    }
}

#[inline]
fn take_from<T: Clone>(stack: &mut Vec<T>, first: usize) -> EcoVec<T> {
    stack.drain(first..).collect()
}
