//! Date and time pictures, and formatting by them.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use super::integer::{Digits, IntegerPicture, Style};
use super::{Case, MAX_LENGTH, admit};
use crate::eval::number::{exact, out_of_range};
use crate::{Error, Evaluation, Result};

pub(super) const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const ISO_8601: &str = "[Y0001]-[M01]-[D01]T[H01]:[m01]:[s01].[f001][Z01:01t]";
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const DAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];

pub(super) enum Part {
    Literal(String),
    Marker(Marker),
}

/// What stands between `[` and `]`.
pub(super) struct Marker {
    /// Its first letter, such as `Y`.
    pub component: char,
    pub presentation: Presentation,
    /// The greatest width, if one is given or, for a year, a month or a day, implied.
    pub width: Option<usize>,
    /// It ends in `t`, which writes the offset of UTC as `Z`.
    is_traditional: bool,
}

pub(super) enum Presentation {
    Name(Case),
    Number(IntegerPicture),
}

/// `zone` is an offset such as `-0500`.
pub fn format(
    run: &Evaluation<'_>,
    millis: i64,
    picture: Option<&str>,
    zone: Option<&str>,
) -> Result<String> {
    let offset = zone.map_or(Ok(0), |zone| {
        let offset = zone.replace(':', "").parse::<i16>().map(i64::from);
        let message = "a time zone must be an offset such as +0100";
        offset
            .map(|offset| offset / 100 * 60 + offset % 100)
            .map_err(|_| Error::new("D3110", message))
    })?;
    let time = time_at(millis.saturating_add(offset * 60_000))?;
    if picture.is_none() && offset == 0 {
        return Ok(asl_timestamp::format(millis));
    }
    let parts = parse(run, picture.unwrap_or(ISO_8601))?;
    let texts = parts.into_iter().map(|part| match part {
        Part::Literal(text) => Ok(text),
        Part::Marker(marker) => marker.format(time, offset),
    });
    texts.collect()
}

pub(super) fn time_at(millis: i64) -> Result<DateTime> {
    EPOCH
        .checked_add(SignedDuration::from_millis(millis))
        .map_err(|_| out_of_range(exact(millis.into())))
}

pub(super) fn parse(run: &Evaluation<'_>, mut picture: &str) -> Result<Vec<Part>> {
    admit(run, picture)?;
    let literal = |text: &str| Part::Literal(text.replace("]]", "]"));
    let mut parts = Vec::new();
    while let Some((before, after)) = picture.split_once('[') {
        parts.push(literal(before));
        if let Some(rest) = after.strip_prefix('[') {
            parts.push(literal("["));
            picture = rest;
            continue;
        }
        let unclosed = || Error::new("D3135", "a `[` of the picture has no `]`");
        let (marker, rest) = after.split_once(']').ok_or_else(unclosed)?;
        parts.push(Part::Marker(Marker::parse(
            &marker.replace(char::is_whitespace, ""),
        )?));
        picture = rest;
    }
    parts.push(literal(picture));
    Ok(parts)
}

/// The number that `component` stands for.
pub(super) fn component_of(time: DateTime, component: char) -> i64 {
    // A week belongs to the month and the year of its Thursday.
    let weekday = time.weekday().to_monday_one_offset();
    let thursday = || time.saturating_add(SignedDuration::from_hours(24 * i64::from(4 - weekday)));
    i64::from(match component {
        'Y' => time.year(),
        'M' => time.month().into(),
        'D' => time.day().into(),
        'd' => time.day_of_year(),
        'F' => weekday.into(),
        'W' => (thursday().day_of_year() + 6) / 7,
        'w' => ((thursday().day() + 6) / 7).into(),
        'X' => thursday().year(),
        'x' => thursday().month().into(),
        'H' => time.hour().into(),
        'h' => ((time.hour() + 11) % 12 + 1).into(),
        'P' => (time.hour() / 12 + 1).into(),
        'm' => time.minute().into(),
        's' => time.second().into(),
        'f' => time.millisecond(),
        _ => 1,
    })
}

impl Marker {
    fn parse(text: &str) -> Result<Self> {
        let mut characters = text.chars();
        let component = characters.next().unwrap_or(']');
        let rest = characters.as_str();
        let (modifiers, widths) = rest.rsplit_once(',').unwrap_or((rest, ""));
        let (least, most) = widths.split_once('-').unwrap_or((widths, ""));
        let [least, mut width] =
            [least, most].map(|width| width.parse().ok().map(|width| MAX_LENGTH.min(width)));
        let default = match component {
            'Y' | 'M' | 'D' | 'd' | 'W' | 'w' | 'X' | 'x' | 'H' | 'h' | 'f' => "1",
            'F' | 'P' | 'C' | 'E' => "n",
            'm' | 's' => "01",
            'Z' | 'z' => "01:01",
            _ => {
                return Err(Error::new(
                    "D3132",
                    format_args!("`[{text}]` is no part of a date or a time"),
                ));
            }
        };
        let token = modifiers
            .strip_suffix(['a', 't', 'c', 'o'])
            .filter(|token| !token.is_empty());
        let variant = token.map(|token| &modifiers[token.len()..]);
        let token = token.unwrap_or(if modifiers.is_empty() {
            default
        } else {
            modifiers
        });
        let presentation = match token.as_bytes() {
            [b'N', b'n', ..] => Presentation::Name(Case::Title),
            [b'N', ..] => Presentation::Name(Case::Upper),
            [b'n', ..] => Presentation::Name(Case::Lower),
            _ if matches!(component, 'P' | 'C' | 'E') => Presentation::Name(Case::Lower),
            _ => {
                let mut picture = IntegerPicture::new(token, variant == Some("o"))?;
                if let Style::Digits(digits) = &mut picture.style {
                    digits.mandatory = digits.mandatory.max(least.unwrap_or(0));
                    if matches!(component, 'Y' | 'M' | 'D') {
                        digits.mandatory = width.unwrap_or(digits.mandatory);
                        width =
                            width
                                .or(Some(digits.mandatory + digits.optional)
                                    .filter(|&width| width > 1));
                    }
                }
                Presentation::Number(picture)
            }
        };
        Ok(Self {
            component,
            presentation,
            width,
            is_traditional: variant == Some("t"),
        })
    }

    /// The names of the component's values from 1 on, cut to its width.
    pub fn names(&self) -> Result<impl Iterator<Item = &'static str>> {
        let names: &[&str] = match self.component {
            'M' | 'x' => &MONTHS,
            'F' => &DAYS,
            'P' => &["am", "pm"],
            'C' | 'E' => &["ISO"],
            other => {
                return Err(Error::new(
                    "D3133",
                    format_args!("`[{other}]` has no names"),
                ));
            }
        };
        let width = self.width.filter(|_| names.len() > 2).unwrap_or(usize::MAX);
        Ok(names.iter().map(move |name| &name[..name.len().min(width)]))
    }

    /// `offset` is in minutes.
    fn format(&self, time: DateTime, offset: i64) -> Result<String> {
        let value = component_of(time, self.component);
        match (&self.presentation, self.component) {
            (Presentation::Name(case), _) => {
                let name = (1..)
                    .zip(self.names()?)
                    .find(|&(number, _)| number == value)
                    .unwrap_or_default()
                    .1;
                Ok(if name == "ISO" {
                    name.to_owned()
                } else {
                    case.apply(name)
                })
            }
            (_, 'Z' | 'z') if offset == 0 && self.is_traditional => Ok("Z".to_owned()),
            (Presentation::Number(picture), 'Z' | 'z') => {
                let prefix = if self.component == 'z' { "GMT" } else { "" };
                let sign = if offset < 0 { '-' } else { '+' };
                let message = "the picture of a time zone needs one to four digits";
                let digits = if let Style::Digits(digits) = &picture.style {
                    format_offset(digits, offset.abs())
                } else {
                    None
                };
                Ok(format!(
                    "{prefix}{sign}{}",
                    digits.ok_or_else(|| Error::new("D3134", message))?
                ))
            }
            (Presentation::Number(picture), component) => {
                let width = self
                    .width
                    .filter(|_| component == 'Y')
                    .and_then(|width| width.try_into().ok());
                let modulus = width.and_then(|width| 10_i64.checked_pow(width));
                picture.format(exact(
                    modulus.map_or(value, |modulus| value % modulus).into(),
                ))
            }
        }
    }
}

fn format_offset(digits: &Digits, offset: i64) -> Option<String> {
    let (hours, minutes) = (offset / 60, offset % 60);
    if digits.grouping.regular().is_some() || matches!(digits.mandatory, 3 | 4) {
        return Some(digits.format(&(hours * 100 + minutes).to_string()));
    }
    let hours = (digits.mandatory <= 2).then(|| digits.format(&hours.to_string()))?;
    Some(if minutes == 0 {
        hours
    } else {
        format!("{hours}:{minutes:02}")
    })
}
