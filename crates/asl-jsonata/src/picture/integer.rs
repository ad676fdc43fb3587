//! The pictures of `$formatInteger`, which also serve for the parts of a date.

use asl_value::Number;

use super::{Case, Grouping, admit, digit_value, words};
use crate::eval::number::{self, exact};
use crate::{Error, Evaluation, Result};

/// The zero of each family of decimal digits in Unicode's Basic Multilingual Plane.
const ZEROS: &str = "0\u{660}\u{6F0}\u{7C0}\u{966}\u{9E6}\u{A66}\u{AE6}\u{B66}\u{BE6}\u{C66}\u{CE6}\u{D66}\
    \u{DE6}\u{E50}\u{ED0}\u{F20}\u{1040}\u{1090}\u{17E0}\u{1810}\u{1946}\u{19D0}\u{1A80}\u{1A90}\u{1B50}\
    \u{1BB0}\u{1C40}\u{1C50}\u{A620}\u{A8D0}\u{A900}\u{A9D0}\u{A9F0}\u{AA50}\u{ABF0}\u{FF10}";
const NUMERALS: [(&str, u64); 13] = [
    ("M", 1000),
    ("CM", 900),
    ("D", 500),
    ("CD", 400),
    ("C", 100),
    ("XC", 90),
    ("L", 50),
    ("XL", 40),
    ("X", 10),
    ("IX", 9),
    ("V", 5),
    ("IV", 4),
    ("I", 1),
];
/// Its numeral has a thousand letters.
const MAX_ROMAN: u64 = 1_000_000;

#[derive(Clone)]
pub struct IntegerPicture {
    pub(super) style: Style,
    pub(super) is_ordinal: bool,
}

#[derive(Clone)]
pub(super) enum Style {
    Digits(Digits),
    /// A, B, ..., Z, AA, ...
    Letters(Case),
    Roman(Case),
    Words(Case),
}

#[derive(Clone)]
pub(super) struct Digits {
    pub zero: char,
    pub mandatory: usize,
    pub optional: usize,
    pub grouping: Grouping,
}

impl IntegerPicture {
    pub fn parse(run: &Evaluation<'_>, picture: &str) -> Result<Self> {
        admit(run, picture)?;
        let (token, modifier) = picture.rsplit_once(';').unwrap_or((picture, ""));
        Self::new(token, modifier.starts_with('o'))
    }

    pub(super) fn new(token: &str, is_ordinal: bool) -> Result<Self> {
        let style = match token {
            "A" => Style::Letters(Case::Upper),
            "a" => Style::Letters(Case::Lower),
            "I" => Style::Roman(Case::Upper),
            "i" => Style::Roman(Case::Lower),
            "W" => Style::Words(Case::Upper),
            "w" => Style::Words(Case::Lower),
            "Ww" => Style::Words(Case::Title),
            _ => Style::Digits(Digits::parse(token)?),
        };
        Ok(Self { style, is_ordinal })
    }

    /// `whole` has no fraction.
    pub fn format(&self, whole: Number) -> Result<String> {
        let too_large = || number::out_of_range(whole);
        let digits = match number::as_exact(whole) {
            Some(whole) => whole.unsigned_abs().to_string(),
            None if number::is_finite(whole) => whole.as_f64().abs().to_string(),
            None => return Err(too_large()),
        };
        let up_to = |most| {
            digits
                .parse()
                .ok()
                .filter(|&value: &u64| value <= most)
                .ok_or_else(too_large)
        };
        let magnitude = match &self.style {
            Style::Digits(pattern) => {
                pattern.format(&digits) + if self.is_ordinal { suffix(&digits) } else { "" }
            }
            Style::Letters(case) => case.apply(&letters(up_to(u64::MAX)?)),
            Style::Roman(case) => case.apply(&roman(up_to(MAX_ROMAN)?)),
            Style::Words(case) if self.is_ordinal => {
                case.apply(&words::ordinal(&words::cardinal(&digits)))
            }
            Style::Words(case) => case.apply(&words::cardinal(&digits)),
        };
        Ok(if whole.as_f64() < 0.0 {
            format!("-{magnitude}")
        } else {
            magnitude
        })
    }

    /// Reads what [`Self::format`] writes, in any case.
    pub fn read(&self, text: &str) -> Option<Number> {
        let (sign, text) = text
            .strip_prefix('-')
            .map_or((1, text), |magnitude| (-1, magnitude));
        let magnitude = match &self.style {
            Style::Digits(pattern) => pattern.read(text)?,
            Style::Letters(_) => exact(text.chars().try_fold(0_i128, |value, letter| {
                let digit = letter
                    .to_digit(36)?
                    .checked_sub(9)
                    .filter(|&digit| digit > 0)?;
                value.checked_mul(26)?.checked_add(digit.into())
            })?),
            Style::Roman(_) => exact(read_roman(text)?),
            Style::Words(_) => words::read(text)?,
        };
        Some(number::product(magnitude, exact(sign)))
    }
}

impl Digits {
    fn parse(token: &str) -> Result<Self> {
        let mut digits = Self {
            zero: '0',
            mandatory: 0,
            optional: 0,
            grouping: Grouping::default(),
        };
        for character in token.chars().rev() {
            match ZEROS
                .chars()
                .find(|&zero| digit_value(character, zero).is_some())
            {
                Some(zero) if digits.mandatory > 0 && zero != digits.zero => {
                    return Err(Error::new(
                        "D3131",
                        "a picture's digits must be of one family",
                    ));
                }
                Some(zero) => (digits.zero, digits.mandatory) = (zero, digits.mandatory + 1),
                None if character == '#' => digits.optional += 1,
                None => digits
                    .grouping
                    .0
                    .push((digits.mandatory + digits.optional, character)),
            }
        }
        if digits.mandatory == 0 {
            return Err(Error::new(
                "D3130",
                format_args!("`{token}` is no known way to write a number"),
            ));
        }
        Ok(digits)
    }

    pub fn format(&self, digits: &str) -> String {
        let mut out = String::new();
        self.grouping.write_whole(
            &mut out,
            &format!("{digits:0>0$}", self.mandatory),
            self.zero,
        );
        out
    }

    /// Reads up to the first character that is neither a digit nor a separator.
    fn read(&self, text: &str) -> Option<Number> {
        let is_separator = |character| {
            self.grouping
                .0
                .iter()
                .any(|&(_, separator)| separator == character)
        };
        let digits = text
            .trim_start()
            .chars()
            .filter(|&character| !is_separator(character));
        let digits = digits.map_while(|digit| char::from_digit(digit_value(digit, self.zero)?, 10));
        number::parse(&digits.collect::<String>())
    }
}

fn suffix(digits: &str) -> &'static str {
    match digits.as_bytes() {
        [.., b'1', _] => "th",
        [.., b'1'] => "st",
        [.., b'2'] => "nd",
        [.., b'3'] => "rd",
        _ => "th",
    }
}

fn letters(value: u64) -> String {
    let Some(below) = value.checked_sub(1) else {
        return String::new();
    };
    let mut text = letters(below / 26);
    text.push(char::from(b'A' + (below % 26) as u8));
    text
}

fn roman(mut value: u64) -> String {
    let mut text = String::new();
    for (numeral, worth) in NUMERALS {
        text.extend((0..value / worth).map(|_| numeral));
        value %= worth;
    }
    text
}

fn read_roman(text: &str) -> Option<i128> {
    let (mut total, mut largest) = (0, 0);
    for letter in text.bytes().rev() {
        let (_, worth) = NUMERALS
            .iter()
            .find(|(numeral, _)| numeral.as_bytes().eq_ignore_ascii_case(&[letter]))?;
        let worth = i128::from(*worth);
        total += if worth < largest { -worth } else { worth };
        largest = largest.max(worth);
    }
    Some(total)
}
