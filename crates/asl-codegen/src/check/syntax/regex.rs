//! Finds the mistakes in a filter's regular expression that no syntax accepts.
//!
//! The runtime's engine would find a few more, but every user would have to compile it a second
//! time, for the macro.

use std::iter::Peekable;
use std::str::CharIndices;

/// A byte offset in the pattern, and what is wrong there.
pub(super) type Fault = (usize, &'static str);

type Characters<'a> = Peekable<CharIndices<'a>>;

pub(super) fn check(pattern: &str) -> Result<(), Fault> {
    let mut characters = pattern.char_indices().peekable();
    let mut open_groups = Vec::new();
    let mut can_repeat = false;
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => escape(at, &mut characters)?,
            '[' => class(at, &mut characters)?,
            // What follows may be a comment, in which anything goes.
            '(' if starts_comments(&pattern[at..]) => return Ok(()),
            '(' => {
                open_groups.push(at);
                if characters.next_if(|it| matches!(it.1, '?' | '*')).is_some() {
                    characters.next_if(|it| it.1 == ':');
                }
            }
            ')' if open_groups.pop().is_none() => return Err((at, "this `)` closes no group")),
            '*' | '+' | '?' if !can_repeat => return Err((at, "there is nothing to repeat")),
            _ => {}
        }
        can_repeat = !matches!(character, '(' | '|');
    }
    (open_groups.pop()).map_or(Ok(()), |at| Err((at, "this group is never closed")))
}

/// Whether `group` is a comment, or may set the flag `x`, after which `#` starts one.
fn starts_comments(group: &str) -> bool {
    let options = group.strip_prefix("(?").unwrap_or_default();
    let mut flags = options.chars().take_while(char::is_ascii_alphabetic);
    options.starts_with('#') || flags.any(|flag| flag == 'x')
}

fn escape(at: usize, characters: &mut Characters) -> Result<(), Fault> {
    match characters.next() {
        None => Err((at, "the pattern ends in a backslash")),
        Some((_, 'i' | 'j' | 'l' | 'm' | 'q' | 'y')) => Err((at, "there is no such escape")),
        Some(_) => Ok(()),
    }
}

/// Reads the rest of the class that opens at `start`, with the classes nested in it.
fn class(start: usize, characters: &mut Characters) -> Result<(), Fault> {
    let mut depth = 0;
    let mut next = Some((start, '['));
    // The last character, if a range can start at it.
    let mut low = None;
    while let Some((at, character)) = next {
        let high = characters.peek().map(|it| it.1);
        let mut literal = None;
        match character {
            '[' => {
                depth += 1;
                characters.next_if(|it| it.1 == '^');
                characters.next_if(|it| it.1 == ']');
            }
            ']' if depth == 1 => return Ok(()),
            ']' => depth -= 1,
            '\\' => {
                escape(at, characters)?;
                // These may be the digits of the escape, as in `\x7f`.
                while characters.next_if(|it| it.1.is_ascii_hexdigit()).is_some() {}
            }
            '-' if low.is_some() && high.is_some_and(char::is_alphanumeric) => {
                if high < low {
                    return Err((at, "this range runs backwards"));
                }
                characters.next();
            }
            '-' => drop(characters.next_if(|it| it.1.is_alphanumeric())),
            _ => literal = Some(character).filter(|it| it.is_alphanumeric()),
        }
        (low, next) = (literal, characters.next());
    }
    Err((start, "this class is never closed"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::check;

    #[test]
    fn each_kind_of_mistake_is_found_at_its_place() {
        let patterns = ["a(b", "a)b", "a[b", "a|*", "(?:+)", "a\\", "a\\q", "[z-a]"];
        let places = patterns.map(|pattern| check(pattern).unwrap_err().0);
        assert_eq!(places, [1, 1, 1, 2, 3, 1, 1, 2]);
    }

    proptest! {
        #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn what_the_runtime_accepts_is_never_reported(
            pattern in r"(\[|\]|\(|\)|\(\?:|\(\?x\)|\(\?i\)|\\|\\x7a|[-az9q^|*+?#])*",
        ) {
            let pattern: String = pattern.chars().take(9).collect();
            if let Err(fault) = check(&pattern) {
                prop_assert!(fancy_regex::Regex::new(&pattern).is_err(), "{pattern} {fault:?}");
            }
        }
    }
}
