//! Text to tokens.

use std::ops::Range;

use super::ast::Kind;
use super::{SyntaxError, regex};

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 32] = [
    "..", ":=", "!=", ">=", "<=", "**", "~>", ".", "[", "]", "{", "}", "(", ")", ",", "@", "#",
    ";", ":", "?", "+", "-", "*", "/", "%", "|", "=", "<", ">", "^", "&", "!",
];
const SPACES: [char; 5] = [' ', '\t', '\n', '\r', '\u{b}'];

#[derive(Debug)]
pub enum Token {
    /// Punctuation, `and`, `or` or `in`.
    Symbol(&'static str),
    /// A literal, a name or a variable.
    Operand(Kind),
    End,
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// Where the token being read starts.
    start: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            start: 0,
        }
    }

    /// The next token. A slash divides after an operand, and opens a regular expression elsewhere.
    pub fn next(&mut self, after_operand: bool) -> Result<(Token, Range<usize>), SyntaxError> {
        self.skip_blanks()?;
        let token = match self.rest().chars().next() {
            None => Token::End,
            Some('/') if !after_operand => Token::Operand(self.regex()?),
            Some(quote @ ('"' | '\'')) => Token::Operand(self.string(quote)?),
            Some('`') => Token::Operand(self.quoted_name()?),
            Some('0'..='9') => Token::Operand(self.number()?),
            Some(first) => match SYMBOLS
                .into_iter()
                .find(|symbol| self.rest().starts_with(symbol))
            {
                Some(symbol) if symbol != "!" => {
                    self.at += symbol.len();
                    Token::Symbol(symbol)
                }
                _ if matches!(first, '!' | '~') => {
                    self.at += 1;
                    return Err(self.error("S0204", format!("`{first}` is not an operator")));
                }
                _ => self.word(),
            },
        };
        Ok((token, self.start..self.at))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn error(&self, code: &'static str, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(code, message, self.start..self.at)
    }

    fn skip_blanks(&mut self) -> Result<(), SyntaxError> {
        loop {
            self.at = self.text.len() - self.rest().trim_start_matches(SPACES).len();
            self.start = self.at;
            if !self.rest().starts_with("/*") {
                return Ok(());
            }
            self.at += 2;
            let Some(length) = self.rest().find("*/") else {
                return Err(self.error("S0106", "this comment has no closing `*/`"));
            };
            self.at += length + 2;
        }
    }

    fn word(&mut self) -> Token {
        let rest = self.rest();
        let ends_word = |character| {
            SPACES.contains(&character)
                || character == '~'
                || SYMBOLS.iter().any(|symbol| symbol.starts_with(character))
        };
        let word = &rest[..rest.find(ends_word).unwrap_or(rest.len())];
        self.at += word.len();
        Token::Operand(match word {
            "and" => return Token::Symbol("and"),
            "or" => return Token::Symbol("or"),
            "in" => return Token::Symbol("in"),
            "true" => Kind::Bool(true),
            "false" => Kind::Bool(false),
            "null" => Kind::Null,
            "$" => Kind::Context,
            "$$" => Kind::Root,
            _ => match word.strip_prefix('$') {
                Some(name) => Kind::Variable(name.to_owned()),
                None => Kind::Name(word.to_owned()),
            },
        })
    }

    fn quoted_name(&mut self) -> Result<Kind, SyntaxError> {
        self.at += 1;
        let Some((name, _)) = self.rest().split_once('`') else {
            return Err(self.error("S0105", "this name has no closing backtick"));
        };
        self.at += name.len() + 1;
        Ok(Kind::Name(name.to_owned()))
    }

    fn number(&mut self) -> Result<Kind, SyntaxError> {
        if self.rest().starts_with('0') {
            self.at += 1;
        } else {
            self.digits_after(&[""]);
        }
        self.digits_after(&["."]);
        self.digits_after(&["e", "E", "e+", "E+", "e-", "E-"]);
        let text = &self.text[self.start..self.at];
        match (text.parse::<u64>(), text.parse::<f64>()) {
            (Ok(whole), _) => Ok(Kind::Integer(whole.into())),
            (_, Ok(float)) if float.is_finite() => Ok(Kind::Float(float)),
            _ => Err(self.error("S0102", "this number is out of range")),
        }
    }

    /// Skips one of `prefixes` and the digits after it, if there are any.
    fn digits_after(&mut self, prefixes: &[&str]) {
        let digits = (prefixes.iter())
            .filter_map(|prefix| self.rest().strip_prefix(prefix))
            .find(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
        if let Some(digits) = digits {
            let after = digits.trim_start_matches(|digit: char| digit.is_ascii_digit());
            self.at = self.text.len() - after.len();
        }
    }

    fn string(&mut self, quote: char) -> Result<Kind, SyntaxError> {
        self.at += 1;
        // Escapes are UTF-16, so a pair of them may make one character.
        let mut units = Vec::new();
        while let Some(character) = self.rest().chars().next() {
            self.at += character.len_utf8();
            match character {
                '\\' => units.push(self.escape()?),
                _ if character == quote => {
                    return Ok(Kind::String(String::from_utf16_lossy(&units)));
                }
                _ => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            }
        }
        self.at = self.start + 1;
        Err(self.error("S0101", "this string has no closing quote"))
    }

    fn escape(&mut self) -> Result<u16, SyntaxError> {
        let backslash = self.at - 1;
        let letter = self.rest().chars().next();
        self.at += letter.map_or(0, char::len_utf8);
        let range = backslash..self.at;
        Ok(u16::from(match letter {
            Some('"') => b'"',
            Some('\\') => b'\\',
            Some('/') => b'/',
            Some('b') => 0x8,
            Some('f') => 0xc,
            Some('n') => b'\n',
            Some('r') => b'\r',
            Some('t') => b'\t',
            Some('u') => {
                let unit = regex::hex_prefix(self.rest(), 4).ok_or_else(|| {
                    SyntaxError::new("S0104", "`\\u` needs four hexadecimal digits", range)
                })?;
                self.at += 4;
                return Ok(unit);
            }
            _ => {
                let message = format!("`{}` is not an escape", &self.text[range.clone()]);
                return Err(SyntaxError::new("S0103", message, range));
            }
        }))
    }

    /// A slash inside brackets of any kind does not end the pattern.
    fn regex(&mut self) -> Result<Kind, SyntaxError> {
        self.at += 1;
        let rest = self.rest();
        let (mut depth, mut is_escaped) = (0_isize, false);
        let end = rest.find(|character| {
            match character {
                _ if is_escaped => is_escaped = false,
                '\\' => is_escaped = true,
                '(' | '[' | '{' => depth += 1,
                ')' | ']' | '}' => depth -= 1,
                _ => return character == '/' && depth == 0,
            }
            false
        });
        let Some(end) = end else {
            return Err(self.error("S0302", "this regular expression has no closing `/`"));
        };
        let after = &rest[end + 1..];
        let flags = &after[..after.len() - after.trim_start_matches(['i', 'm']).len()];
        self.at += end + 1 + flags.len();
        if end == 0 {
            return Err(self.error("S0301", "a regular expression cannot be empty"));
        }
        regex::translate(&rest[..end], flags)
            .map(Kind::Regex)
            .map_err(|(offset, message)| {
                let at = self.start + 1 + offset;
                SyntaxError::new("S0303", message, at..self.text.ceil_char_boundary(at + 1))
            })
    }
}
