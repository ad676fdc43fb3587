//! The pictures of `XPath` Functions and Operators 3.1, sections 4.6, 4.7 and 9.8, as JSONata
//! takes them.

pub mod date;
pub mod decimal;
pub mod integer;
pub mod read_date;
mod words;

use super::{Error, Evaluation, Result};

/// In bytes. It bounds the work of using a picture, and the width that one may ask for.
const MAX_LENGTH: usize = 1_000;

/// Pays for a use of `picture`.
fn admit(run: &Evaluation<'_>, picture: &str) -> Result<()> {
    if picture.len() > MAX_LENGTH {
        return Err(Error::limit(format_args!(
            "a picture may have at most {MAX_LENGTH} bytes"
        )));
    }
    run.spend(16 + picture.len())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Case {
    Lower,
    Upper,
    Title,
}

impl Case {
    /// `title` is in title case.
    fn apply(self, title: &str) -> String {
        match self {
            Self::Lower => title.to_lowercase(),
            Self::Upper => title.to_uppercase(),
            Self::Title => title.to_owned(),
        }
    }
}

/// Where separators go among digits: each with the number of digits that it is from the start of
/// the count, in ascending order.
#[derive(Clone, Default)]
struct Grouping(Vec<(usize, char)>);

impl Grouping {
    /// The interval and the separator, if they are the same throughout. They then repeat.
    fn regular(&self) -> Option<(usize, char)> {
        let &(interval, separator) = self.0.first()?;
        let mut groups = self.0.iter().zip(1..);
        (interval > 0 && groups.all(|(&group, count)| group == (interval * count, separator)))
            .then_some((interval, separator))
    }

    /// The separator that comes after so many digits.
    fn at(&self, digits: usize) -> Option<char> {
        self.0
            .iter()
            .find(|(position, _)| *position == digits)
            .map(|&(_, separator)| separator)
    }

    /// Writes the ASCII `digits` of a whole number with separators, in the family of `zero`.
    fn write_whole(&self, out: &mut String, digits: &str, zero: char) {
        let regular = self.regular();
        for (written, digit) in digits.chars().enumerate() {
            let left = digits.len() - written;
            let separator = match regular {
                Some((interval, separator)) => left.is_multiple_of(interval).then_some(separator),
                None => self.at(left),
            };
            out.extend(separator.filter(|_| written > 0));
            out.push(in_family(digit, zero));
        }
    }
}

/// An ASCII digit, in the family that starts at `zero`.
fn in_family(digit: char, zero: char) -> char {
    char::from_u32(u32::from(zero) + digit.to_digit(10).unwrap_or(0)).unwrap_or(digit)
}

/// The value of `character`, if it is in the family that starts at `zero`.
fn digit_value(character: char, zero: char) -> Option<u32> {
    u32::from(character)
        .checked_sub(zero.into())
        .filter(|&value| value < 10)
}
