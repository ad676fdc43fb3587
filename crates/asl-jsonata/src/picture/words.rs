//! Numbers in English words.

use asl_value::Number;

use crate::eval::number::{exact, product, sum};

const UNITS: [&str; 20] = [
    "Zero",
    "One",
    "Two",
    "Three",
    "Four",
    "Five",
    "Six",
    "Seven",
    "Eight",
    "Nine",
    "Ten",
    "Eleven",
    "Twelve",
    "Thirteen",
    "Fourteen",
    "Fifteen",
    "Sixteen",
    "Seventeen",
    "Eighteen",
    "Nineteen",
];
const TENS: [&str; 8] = [
    "Twenty", "Thirty", "Forty", "Fifty", "Sixty", "Seventy", "Eighty", "Ninety",
];
/// Each with its number of zeros.
const SCALES: [(&str, u8); 5] = [
    ("Trillion", 12),
    ("Billion", 9),
    ("Million", 6),
    ("Thousand", 3),
    ("Hundred", 2),
];
/// The endings of the words whose ordinals do more than add `th`, and what replaces them.
const IRREGULAR: [(&str, &str); 8] = [
    ("One", "First"),
    ("Two", "Second"),
    ("Three", "Third"),
    ("Five", "Fifth"),
    ("Eight", "Eighth"),
    ("Nine", "Ninth"),
    ("Twelve", "Twelfth"),
    ("y", "ieth"),
];

/// Spells `digits`, which have no leading zero, in title case.
pub fn cardinal(digits: &str) -> String {
    let Some(&(scale, zeros)) = SCALES
        .iter()
        .find(|&&(_, zeros)| digits.len() > zeros.into())
    else {
        return match digits.parse().unwrap_or(0) {
            small @ ..20 => UNITS[small].to_owned(),
            round if round % 10 == 0 => TENS[round / 10 - 2].to_owned(),
            other => format!("{}-{}", TENS[other / 10 - 2], UNITS[other % 10]),
        };
    };
    let (count, rest) = digits.split_at(digits.len() - usize::from(zeros));
    let count = cardinal(count);
    match rest.trim_start_matches('0') {
        "" => format!("{count} {scale}"),
        rest if rest.len() <= 2 => format!("{count} {scale} and {}", cardinal(rest)),
        rest => format!("{count} {scale}, {}", cardinal(rest)),
    }
}

pub fn ordinal(cardinal: &str) -> String {
    let irregular = IRREGULAR
        .iter()
        .find_map(|(old, new)| Some((cardinal.strip_suffix(old)?, *new)));
    let (stem, ending) = irregular.unwrap_or((cardinal, "th"));
    format!("{stem}{ending}")
}

/// Reads a cardinal or an ordinal in any case.
pub fn read(text: &str) -> Option<Number> {
    // What is being said so far multiplies the next scale. Earlier thousands and above are done.
    let (mut done, mut current) = (exact(0), None);
    for word in text.split([' ', ',', '-']).filter(|word| !word.is_empty()) {
        if word.eq_ignore_ascii_case("and") {
            continue;
        }
        let value = value(word)?;
        current = Some(match current {
            None => exact(value),
            Some(current) if value >= 100 => product(current, exact(value)),
            Some(current) if current < exact(1_000) => sum(current, exact(value)),
            Some(current) => {
                done = sum(done, current);
                exact(value)
            }
        });
    }
    Some(sum(done, current?))
}

fn value(word: &str) -> Option<i128> {
    let scales = SCALES
        .iter()
        .map(|&(scale, zeros)| (scale, 10_i128.pow(zeros.into())));
    let mut words = UNITS
        .into_iter()
        .zip(0..)
        .chain(TENS.into_iter().zip((20..).step_by(10)))
        .chain(scales);
    let is_word = |known: &str| known.eq_ignore_ascii_case(word);
    let found = words.clone().find(|(known, _)| is_word(known));
    found
        .or_else(|| words.find(|(known, _)| is_word(&ordinal(known))))
        .map(|(_, value)| value)
}
