//! Checks a JavaScript regular expression, and rewrites it in the syntax of `fancy-regex`.
//!
//! The two differ in what `\d`, `\w`, `\s`, `\b` and `.` match, in what a class may hold, and in
//! which stray characters stand for themselves.

use std::fmt::Write;

const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
/// ASCII only, as on AWS.
const SPACE: &str = r"\t-\r\x20";
const ANYTHING: &str = r"\x00-\x{10FFFF}";
/// Below the depth at which `fancy-regex` gives up.
const MAX_GROUP_DEPTH: usize = 30;

/// A byte offset in the pattern, and what is wrong there.
type Fault = (usize, &'static str);

pub fn translate(pattern: &str, flags: &str) -> Result<String, Fault> {
    let mut translator = Translator {
        pattern,
        at: 0,
        out: String::new(),
        groups: Vec::new(),
    };
    // A reference may come before its group, so a first pass finds the groups.
    translator.groups = translator.translate()?;
    (translator.at, translator.out) = (0, String::new());
    for flag in ['i', 'm'].into_iter().filter(|&flag| flags.contains(flag)) {
        _ = write!(translator.out, "(?{flag})");
    }
    translator.translate()?;
    Ok(translator.out)
}

/// The value of the first `count` characters, if they are all hexadecimal digits.
pub fn hex_prefix(text: &str, count: usize) -> Option<u16> {
    let digits = text
        .get(..count)
        .filter(|digits| !digits.starts_with('+'))?;
    u16::from_str_radix(digits, 16).ok()
}

struct Translator<'a> {
    pattern: &'a str,
    at: usize,
    out: String,
    /// The name of each capturing group, empty if it has none.
    groups: Vec<&'a str>,
}

enum Atom {
    /// A code point, or half of a surrogate pair.
    Code(u32),
    Class(String),
}

impl<'a> Translator<'a> {
    /// Gives the capturing groups.
    fn translate(&mut self) -> Result<Vec<&'a str>, Fault> {
        let (mut groups, mut open) = (Vec::new(), Vec::new());
        let mut can_repeat = false;
        loop {
            let start = self.at;
            if self.quantifier()? {
                if !std::mem::take(&mut can_repeat) {
                    return Err((start, "there is nothing to repeat here"));
                }
                continue;
            }
            let Some(character) = self.next() else {
                return open
                    .pop()
                    .map_or(Ok(groups), |at| Err((at, "this group is not closed")));
            };
            can_repeat = !matches!(character, '(' | '|' | '^' | '$');
            match character {
                '(' if open.len() == MAX_GROUP_DEPTH => {
                    return Err((start, "groups may nest at most 30 deep"));
                }
                '(' => {
                    open.push(start);
                    groups.extend(self.group()?);
                }
                ')' if open.pop().is_none() => return Err((start, "no group is open here")),
                ')' | '|' | '^' | '$' => self.out.push(character),
                '.' => self.out.push_str(r"[^\n\r\x{2028}\x{2029}]"),
                '[' => self.class()?,
                '\\' => self.escape(),
                _ => self.push(&Atom::Code(character.into())),
            }
        }
    }

    fn rest(&self) -> &'a str {
        &self.pattern[self.at..]
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest().chars().next()?;
        self.at += character.len_utf8();
        Some(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn quantifier(&mut self) -> Result<bool, Fault> {
        let rest = self.rest();
        let mut length = usize::from(rest.starts_with(['*', '+', '?']));
        if let Some(inside) = rest.strip_prefix('{') {
            let after =
                inside.trim_start_matches(|next: char| next.is_ascii_digit() || next == ',');
            let bounds = &inside[..inside.len() - after.len()];
            let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
            if after.starts_with('}') && !least.is_empty() && !most.contains(',') {
                if matches!((least.parse::<u64>(), most.parse()), (Ok(least), Ok(most)) if least > most)
                {
                    return Err((self.at, "these bounds are out of order"));
                }
                length = bounds.len() + 2;
            }
        }
        if length > 0 {
            length += usize::from(rest[length..].starts_with('?'));
            self.out.push_str(&rest[..length]);
            self.at += length;
        }
        Ok(length > 0)
    }

    /// What follows `(`. Gives the group's name if it captures.
    fn group(&mut self) -> Result<Option<&'a str>, Fault> {
        self.out.push('(');
        for kind in ["?:", "?=", "?!", "?<=", "?<!"] {
            if self.eat(kind) {
                self.out.push_str(kind);
                return Ok(None);
            }
        }
        if !self.eat("?") {
            return Ok(Some(""));
        }
        let name = self
            .name()
            .ok_or((self.at - 1, "JSONata has no such kind of group"))?;
        self.at += name.len() + 2;
        Ok(Some(name))
    }

    /// Looks ahead for `<name>`.
    fn name(&self) -> Option<&'a str> {
        let (name, _) = self.rest().strip_prefix('<')?.split_once('>')?;
        (!name.is_empty()).then_some(name)
    }

    /// What follows `\` outside a class.
    fn escape(&mut self) {
        let rest = self.rest();
        let digits = rest.len()
            - rest
                .trim_start_matches(|next: char| next.is_ascii_digit())
                .len();
        let number = rest[..digits]
            .parse()
            .ok()
            .filter(|_| !rest.starts_with('0'));
        if let Some(number) = number.filter(|&number| number <= self.groups.len()) {
            self.at += digits;
            return self.reference(number);
        }
        if self.eat("k") {
            let name = self.name();
            if let Some(position) = self.groups.iter().position(|&group| Some(group) == name) {
                self.at += self.groups[position].len() + 2;
                return self.reference(position + 1);
            }
            self.out.push('k');
        } else if self.eat("b") {
            _ = write!(
                self.out,
                "(?:(?<=[{WORD}])(?![{WORD}])|(?<![{WORD}])(?=[{WORD}]))"
            );
        } else if self.eat("B") {
            _ = write!(
                self.out,
                "(?:(?<=[{WORD}])(?=[{WORD}])|(?<![{WORD}])(?![{WORD}]))"
            );
        } else {
            let atom = self.escaped_atom();
            self.push(&atom);
        }
    }

    /// In JavaScript, a reference to a group that took no part matches the empty string.
    fn reference(&mut self, group: usize) {
        _ = write!(self.out, r"(?({group})\{group}|)");
    }

    fn escaped_atom(&mut self) -> Atom {
        let letter = self.next().unwrap_or('\\');
        let members = match letter.to_ascii_lowercase() {
            'd' => DIGIT,
            'w' => WORD,
            's' => SPACE,
            _ => return Atom::Code(self.escaped_code(letter)),
        };
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        Atom::Class(format!("[{negation}{members}]"))
    }

    fn escaped_code(&mut self, letter: char) -> u32 {
        let rest = self.rest();
        match letter {
            'b' => 0x8,
            't' => 0x9,
            'n' => 0xa,
            'v' => 0xb,
            'f' => 0xc,
            'r' => 0xd,
            'c' if rest.starts_with(|next: char| next.is_ascii_alphabetic()) => {
                self.next().map_or(0, |control| u32::from(control) % 32)
            }
            '0'..='7' => {
                let mut code = letter.to_digit(8).unwrap_or(0);
                for digit in rest.chars().take(2).map_while(|next| next.to_digit(8)) {
                    if code < 32 {
                        (code, self.at) = (code * 8 + digit, self.at + 1);
                    }
                }
                code
            }
            'x' | 'u' => {
                let count = if letter == 'x' { 2 } else { 4 };
                let Some(unit) = hex_prefix(rest, count) else {
                    return letter.into();
                };
                self.at += count;
                let low = self
                    .rest()
                    .strip_prefix(r"\u")
                    .and_then(|low| hex_prefix(low, 4));
                match char::decode_utf16([unit, low.unwrap_or(0)]).next() {
                    Some(Ok(pair)) if pair.len_utf16() == 2 => {
                        self.at += 6;
                        pair.into()
                    }
                    _ => unit.into(),
                }
            }
            _ => letter.into(),
        }
    }

    /// What follows `[`.
    fn class(&mut self) -> Result<(), Fault> {
        let start = self.at - 1;
        let is_negated = self.eat("^");
        let is_empty = self.rest().starts_with(']');
        self.out
            .push_str(if is_negated == is_empty { "[" } else { "[^" });
        if is_empty {
            self.out.push_str(ANYTHING);
        }
        while !self.eat("]") {
            let first_at = self.at;
            let first = self.class_atom(start)?;
            self.push(&first);
            if self.rest().starts_with("-]") || !self.eat("-") {
                continue;
            }
            let last = self.class_atom(start)?;
            self.out.push_str(match (first, &last) {
                (Atom::Code(first), &Atom::Code(last)) if first > last => {
                    return Err((first_at, "this range is out of order"));
                }
                (Atom::Code(_), Atom::Code(_)) => "-",
                _ => r"\x2D",
            });
            self.push(&last);
        }
        self.out.push(']');
        Ok(())
    }

    fn class_atom(&mut self, class_start: usize) -> Result<Atom, Fault> {
        match self.next() {
            Some('\\') => Ok(self.escaped_atom()),
            Some(character) => Ok(Atom::Code(character.into())),
            None => Err((class_start, "this class is not closed")),
        }
    }

    fn push(&mut self, atom: &Atom) {
        match *atom {
            Atom::Class(ref class) => self.out.push_str(class),
            Atom::Code(code) => match char::from_u32(code) {
                Some(plain) if plain.is_ascii_alphanumeric() || " _,:;=@/".contains(plain) => {
                    self.out.push(plain);
                }
                Some(_) => _ = write!(self.out, r"\x{{{code:X}}}"),
                // No string holds half of a pair. Its nearest neighbour keeps a range in order.
                None => self.out.push_str(r"\x{D7FF}"),
            },
        }
    }
}
