//! The pictures of `$formatNumber`.

use asl_value::__private::NumberRepr;
use asl_value::Number;

use super::{Grouping, admit, digit_value, in_family};
use crate::eval::number::{self, exact};
use crate::{Error, Evaluation, Item, Result};

/// The characters and strings that the options can replace.
struct Symbols {
    point: char,
    separator: char,
    exponent: char,
    zero: char,
    optional: char,
    between_pictures: char,
    minus: String,
    percent: String,
    per_mille: String,
    infinity: String,
    not_a_number: String,
}

/// The picture for positive numbers, or that for negative ones.
struct SubPicture<'p> {
    text: &'p str,
    prefix: &'p str,
    /// All between the prefix and the suffix.
    active: &'p str,
    whole: &'p str,
    fraction: Option<&'p str>,
    exponent: Option<&'p str>,
    suffix: &'p str,
}

pub fn format(
    run: &Evaluation<'_>,
    value: Number,
    picture: &str,
    options: &Item<'_>,
) -> Result<String> {
    admit(run, picture)?;
    let symbols = Symbols::new(run, options)?;
    let pictures: Vec<_> = picture
        .split(symbols.between_pictures)
        .map(|text| SubPicture::new(text, &symbols))
        .collect();
    if pictures.len() > 2 {
        return Err(Error::new(
            "D3080",
            "a picture may have at most two sub-pictures",
        ));
    }
    for picture in &pictures {
        picture.check(&symbols)?;
    }
    let (picture, sign) = match pictures.get(1) {
        _ if value.as_f64().is_nan() => return Ok(symbols.not_a_number),
        _ if value.as_f64() >= 0.0 => (&pictures[0], ""),
        Some(negative) => (negative, ""),
        None => (&pictures[0], symbols.minus.as_str()),
    };
    let scales = [(&symbols.percent, 100), (&symbols.per_mille, 1_000)];
    let scale = scales
        .iter()
        .find(|(mark, _)| picture.text.contains(*mark))
        .map_or(1, |&(_, scale)| scale);
    let magnitude = number::product(
        value,
        exact(if value.as_f64() < 0.0 { -scale } else { scale }),
    );
    let body = if number::is_finite(magnitude) {
        picture.format(magnitude, &symbols)
    } else {
        symbols.infinity.clone()
    };
    Ok([sign, picture.prefix, &body, picture.suffix].concat())
}

impl Symbols {
    fn new(run: &Evaluation<'_>, options: &Item<'_>) -> Result<Self> {
        run.scan(options.extent().size)?;
        let option = |name| {
            options
                .as_object()
                .map(|options| options.get(name))
                .unwrap_or_default()
        };
        let text = |name, default| {
            option(name)
                .as_str()
                .filter(|text| !text.is_empty())
                .unwrap_or(default)
                .to_owned()
        };
        let character = |name, default| {
            option(name)
                .as_str()
                .and_then(|text| text.chars().next())
                .unwrap_or(default)
        };
        Ok(Self {
            point: character("decimal-separator", '.'),
            separator: character("grouping-separator", ','),
            exponent: character("exponent-separator", 'e'),
            zero: character("zero-digit", '0'),
            optional: character("digit", '#'),
            between_pictures: character("pattern-separator", ';'),
            minus: text("minus-sign", "-"),
            percent: text("percent", "%"),
            per_mille: text("per-mille", "‰"),
            infinity: text("infinity", "Infinity"),
            not_a_number: text("NaN", "NaN"),
        })
    }

    fn is_mandatory(&self, character: char) -> bool {
        digit_value(character, self.zero).is_some()
    }

    fn is_digit(&self, character: char) -> bool {
        self.is_mandatory(character) || character == self.optional
    }

    /// The exponent's sign is active only between two of these.
    fn is_active(&self, character: char) -> bool {
        self.is_digit(character) || character == self.point || character == self.separator
    }

    fn mandatory_digits(&self, part: &str) -> usize {
        part.matches(|character| self.is_mandatory(character))
            .count()
    }

    /// `characters` start at the decimal point.
    fn grouping(&self, characters: impl Iterator<Item = char>) -> Grouping {
        let (mut grouping, mut digits) = (Grouping::default(), 0);
        for character in characters {
            grouping
                .0
                .extend((character == self.separator).then_some((digits, character)));
            digits += usize::from(self.is_digit(character));
        }
        grouping
    }
}

impl<'p> SubPicture<'p> {
    fn new(text: &'p str, symbols: &Symbols) -> Self {
        let is_passive = |character| !symbols.is_active(character);
        let rest = text.trim_start_matches(is_passive);
        let active = rest.trim_end_matches(is_passive);
        let split = |part: &'p str, at| {
            part.split_once(at)
                .map_or((part, None), |(before, after)| (before, Some(after)))
        };
        let (mantissa, exponent) = split(active, symbols.exponent);
        let (whole, fraction) = split(mantissa, symbols.point);
        let (prefix, suffix) = (&text[..text.len() - rest.len()], &rest[active.len()..]);
        Self {
            text,
            prefix,
            active,
            whole,
            fraction,
            exponent,
            suffix,
        }
    }

    /// Where several rules are broken, JSONata reports the one with the highest code.
    fn check(&self, symbols: &Symbols) -> Result<()> {
        let &Symbols {
            point,
            separator,
            optional,
            ..
        } = symbols;
        let (percents, per_milles) = (
            self.text.matches(&symbols.percent).count(),
            self.text.matches(&symbols.per_mille).count(),
        );
        let fraction = self.fraction.unwrap_or_default();
        let has = |pair: [char; 2]| self.text.contains(&String::from_iter(pair));
        let has_mandatory = |part| symbols.mandatory_digits(part) > 0;
        let is_stray = |character| !symbols.is_active(character) && character != symbols.exponent;
        let rules = [
            (
                "D3081",
                self.text.matches(point).count() > 1,
                "more than one decimal separator",
            ),
            ("D3082", percents > 1, "more than one percent sign"),
            ("D3083", per_milles > 1, "more than one per-mille sign"),
            (
                "D3084",
                percents > 0 && per_milles > 0,
                "both a percent and a per-mille sign",
            ),
            (
                "D3085",
                ![self.whole, fraction]
                    .concat()
                    .contains(|next| symbols.is_digit(next)),
                "no digit",
            ),
            (
                "D3086",
                self.active.contains(is_stray),
                "other text among its digits",
            ),
            (
                "D3087",
                has([point, separator]) || has([separator, point]),
                "a grouping separator by its decimal separator",
            ),
            (
                "D3088",
                self.fraction.is_none() && self.whole.ends_with(separator),
                "a grouping separator at its end",
            ),
            (
                "D3089",
                has([separator, separator]),
                "two grouping separators in a row",
            ),
            (
                "D3090",
                self.whole
                    .rsplit_once(optional)
                    .is_some_and(|(before, _)| has_mandatory(before)),
                "an optional digit after a mandatory one",
            ),
            (
                "D3091",
                fraction
                    .split_once(optional)
                    .is_some_and(|(_, after)| has_mandatory(after)),
                "a mandatory decimal after an optional one",
            ),
            (
                "D3092",
                self.exponent.is_some() && percents + per_milles > 0,
                "both an exponent and a percent or per-mille sign",
            ),
            (
                "D3093",
                self.exponent
                    .is_some_and(|digits| digits.contains(|next| !symbols.is_mandatory(next))),
                "more than digits in its exponent",
            ),
        ];
        match rules.iter().rfind(|(_, is_broken, _)| *is_broken) {
            Some((code, _, fault)) => Err(Error::new(
                code,
                format_args!("the picture `{}` has {fault}", self.text),
            )),
            None => Ok(()),
        }
    }

    /// The least digits before the point, and the least and the most after it.
    fn sizes(&self, symbols: &Symbols) -> (usize, usize, usize) {
        let fraction = self.fraction.unwrap_or_default();
        let mut whole = symbols.mandatory_digits(self.whole);
        let mut least = symbols.mandatory_digits(fraction);
        let mut most = fraction
            .matches(|character| symbols.is_digit(character))
            .count();
        if whole == 0 && most == 0 {
            if self.exponent.is_some() {
                (least, most) = (1, 1);
            } else {
                whole = 1;
            }
        }
        if whole == 0 && self.exponent.is_some() && self.whole.contains(symbols.optional) {
            whole = 1;
        }
        (whole, least.max(usize::from(whole == 0)), most)
    }

    fn format(&self, mut magnitude: Number, symbols: &Symbols) -> String {
        let (whole_size, least, most) = self.sizes(symbols);
        let mut exponent = 0;
        if self.exponent.is_some() && magnitude.as_f64() > 0.0 {
            let scientific = format!("{:e}", magnitude.as_f64());
            let (mantissa, power) = scientific.split_once('e').unwrap_or_default();
            // JSONata lets the mantissa reach the next power of ten, as in `10e-2`.
            let is_power_above = mantissa == "1"
                && magnitude.as_f64()
                    >= number::shift(1.0, count(symbols.mandatory_digits(self.whole)));
            exponent = power.parse().unwrap_or(0) + i64::from(!is_power_above)
                - count(symbols.mandatory_digits(self.whole));
            magnitude = NumberRepr::Float(number::shift(magnitude.as_f64(), -exponent)).number();
        }
        let rounded = number::round(magnitude, count(most));
        let digits = number::as_exact(rounded)
            .map_or_else(|| rounded.as_f64().to_string(), |whole| whole.to_string());
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let whole = format!("{:0>whole_size$}", whole.trim_start_matches('0'));

        let mut out = String::new();
        symbols
            .grouping(self.whole.chars().rev())
            .write_whole(&mut out, &whole, symbols.zero);
        let grouping = symbols.grouping(self.fraction.unwrap_or_default().chars());
        for (written, digit) in format!("{fraction:0<least$}").chars().enumerate() {
            out.extend(if written == 0 {
                Some(symbols.point)
            } else {
                grouping.at(written)
            });
            out.push(in_family(digit, symbols.zero));
        }
        if let Some(pattern) = self.exponent {
            out.push(symbols.exponent);
            out.push_str(if exponent < 0 { &symbols.minus } else { "" });
            let digits = format!("{:0>1$}", exponent.abs(), pattern.chars().count());
            out.extend(digits.chars().map(|digit| in_family(digit, symbols.zero)));
        }
        out
    }
}

fn count(digits: usize) -> i64 {
    i64::try_from(digits).unwrap_or(i64::MAX)
}
