//! Reading dates and times.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use jiff::civil::Date;

use super::date::{self, EPOCH, Marker, Part, Presentation};
use super::integer::{IntegerPicture, Style};
use super::{MAX_LENGTH, digit_value};
use crate::{Error, Evaluation, Result};

/// The value that the text gives each component.
type Components = BTreeMap<char, i64>;

/// A year, optionally with a month, a day, a time and an offset. Without one it is in UTC.
pub fn iso_8601(text: &str) -> Option<i64> {
    let (day, time) = text
        .split_once('T')
        .unwrap_or((text.strip_suffix('Z').unwrap_or(text), "00:00:00"));
    let rest_of_day = "0000-01-01"
        .get(day.len()..)
        .filter(|_| matches!(day.len(), 4 | 7 | 10))?;
    let (time, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
    // The reader of timestamps takes no more than nanoseconds.
    let time = time
        .get(..18)
        .filter(|_| time[18..].bytes().all(|byte| byte.is_ascii_digit()))
        .unwrap_or(time);
    let zone = match zone.split_at_checked(3) {
        Some((hours, minutes)) if minutes.len() == 2 => &format!("{hours}:{minutes}"),
        _ if zone.is_empty() => "Z",
        _ => zone,
    };
    let nanos = asl_timestamp::parse(&format!("{day}{rest_of_day}T{time}{zone}"))?;
    nanos.div_euclid(1_000_000).try_into().ok()
}

/// `None` if `text` does not fit `picture`.
pub fn by_picture(run: &Evaluation<'_>, text: &str, picture: &str) -> Result<Option<i64>> {
    let parts = date::parse(run, picture)?;
    for part in &parts {
        if let Part::Marker(
            marker @ Marker {
                presentation: Presentation::Name(_),
                ..
            },
        ) = part
        {
            _ = marker.names()?;
        }
    }
    match split(run, text, &parts)? {
        Some(components) if !components.is_empty() => assemble(run, components),
        _ => Ok(None),
    }
}

/// Gives each part as much of the text as leaves the rest a match.
fn split(run: &Evaluation<'_>, text: &str, parts: &[Part]) -> Result<Option<Components>> {
    // Where each matched part starts, and its value.
    let mut matched: Vec<(usize, i64)> = Vec::new();
    let (mut start, mut longest) = (0, MAX_LENGTH);
    loop {
        let mut found = None;
        if let Some(part) = parts.get(matched.len()) {
            for end in (start..=text.len().min(start + longest)).rev() {
                run.spend(1 + (end - start) / 4)?;
                found = text
                    .get(start..end)
                    .and_then(|piece| read_part(part, piece))
                    .map(|value| (end, value));
                if found.is_some() {
                    break;
                }
            }
        } else if start == text.len() {
            let values = parts
                .iter()
                .zip(matched)
                .filter_map(|(part, (_, value))| match part {
                    Part::Marker(marker) => Some((marker.component, value)),
                    Part::Literal(_) => None,
                });
            return Ok(Some(values.collect()));
        }
        if let Some((end, value)) = found {
            matched.push((start, value));
            (start, longest) = (end, MAX_LENGTH);
            continue;
        }
        // The last part that took any text tries again with less.
        loop {
            let Some((earlier, _)) = matched.pop() else {
                return Ok(None);
            };
            if earlier < start {
                (start, longest) = (earlier, start - earlier - 1);
                break;
            }
        }
    }
}

/// The value of `piece`, if all of it fits `part`.
fn read_part(part: &Part, piece: &str) -> Option<i64> {
    let marker = match part {
        Part::Literal(literal) => return literal.eq_ignore_ascii_case(piece).then_some(0),
        Part::Marker(_) if piece.is_empty() => return None,
        Part::Marker(marker) => marker,
    };
    match (&marker.presentation, marker.component) {
        (Presentation::Name(_), _) => (1..)
            .zip(marker.names().ok()?)
            .find(|(_, name)| name.eq_ignore_ascii_case(piece))
            .map(|(value, _)| value),
        (_, 'Z') => read_offset(piece),
        (_, 'z') => read_offset(piece.strip_prefix("GMT")?),
        (Presentation::Number(picture), _) => read_number(marker, picture, piece),
    }
}

fn read_number(marker: &Marker, picture: &IntegerPicture, mut piece: &str) -> Option<i64> {
    if let Style::Digits(digits) = &picture.style {
        if picture.is_ordinal {
            let (number, suffix) = piece.split_at_checked(piece.len().checked_sub(2)?)?;
            piece = ["st", "nd", "rd", "th"]
                .iter()
                .any(|known| known.eq_ignore_ascii_case(suffix))
                .then_some(number)?;
        }
        // Bounding the parts of a time lets them follow one another with nothing between.
        let widths = match marker.width {
            Some(width) if matches!(marker.component, 'Y' | 'M' | 'D') => {
                width.saturating_sub(digits.optional)..=width
            }
            _ if matches!(marker.component, 'H' | 'h' | 'm' | 's') => 1..=digits.mandatory.max(2),
            _ => 1..=usize::MAX,
        };
        if !piece
            .chars()
            .all(|digit| digit_value(digit, digits.zero).is_some())
            || !widths.contains(&piece.chars().count())
        {
            return None;
        }
        if marker.component == 'f' {
            piece = piece
                .char_indices()
                .nth(3)
                .map_or(piece, |(end, _)| &piece[..end]);
        }
    }
    picture
        .read(piece)
        .filter(|_| !piece.starts_with('-'))?
        .as_i64()
}

/// In minutes.
fn read_offset(piece: &str) -> Option<i64> {
    if piece == "Z" {
        return Some(0);
    }
    let digits = piece.strip_prefix(['+', '-'])?;
    let is_separator = |character: char| !character.is_ascii_digit();
    let (hours, minutes) = match digits.split_once(is_separator) {
        Some(both) => both,
        None if digits.len() > 2 => digits.split_at(digits.len() - 2),
        None => (digits, "0"),
    };
    let [hours, minutes] = [hours, minutes].map(|part| {
        part.parse::<u8>()
            .ok()
            .filter(|_| !part.contains(is_separator))
    });
    let offset = i64::from(hours?) * 60 + i64::from(minutes?);
    Some(if piece.starts_with('-') {
        -offset
    } else {
        offset
    })
}

/// Components above those given are today's, and those below them are at their least.
fn assemble(run: &Evaluation<'_>, mut given: Components) -> Result<Option<i64>> {
    let incomplete = || Error::new("D3136", "the picture lacks parts that a date and time need");
    let has = |components: &str| {
        components
            .chars()
            .any(|component| given.contains_key(&component))
    };
    if has("XxWw") && !has("YMDd") {
        return Err(incomplete());
    }
    let day = if has("d") && !has("MD") { "Yd" } else { "YMD" };
    let time = if has("h") && !has("H") {
        "hmsf"
    } else {
        "Hmsf"
    };
    let (mut has_started, mut has_ended) = (false, false);
    for component in day.chars().chain(time.chars()) {
        match given.entry(component) {
            Entry::Occupied(_) if has_ended => return Err(incomplete()),
            Entry::Occupied(_) => has_started = true,
            Entry::Vacant(_) if has_started => has_ended = true,
            Entry::Vacant(entry) => {
                _ = entry.insert(date::component_of(date::time_at(run.now())?, component));
            }
        }
    }
    let get = |component, least| given.get(&component).copied().unwrap_or(least);
    let hour = if time.starts_with('h') {
        get('h', 0) % 12 + (get('P', 1) - 1) * 12
    } else {
        get('H', 0)
    };
    let days = get(if day == "Yd" { 'd' } else { 'D' }, 1) - 1;
    // A part that is too large carries into the next, as in JavaScript.
    let months = i128::from(get('Y', 0)) * 12 + i128::from(get('M', 1).max(1) - 1);
    let month = || {
        Date::new(
            (months / 12).try_into().ok()?,
            (months % 12 + 1).try_into().ok()?,
            1,
        )
        .ok()
    };
    let Some(month) = month() else {
        return Ok(None);
    };
    let offset = get('Z', get('z', 0));
    let spans = [
        (days, 86_400_000),
        (hour, 3_600_000),
        (get('m', 0), 60_000),
        (-offset, 60_000),
        (get('s', 0), 1_000),
        (get('f', 0), 1),
    ];
    let within: i128 = spans
        .iter()
        .map(|&(count, unit)| i128::from(count) * unit)
        .sum();
    let start = month.duration_since(EPOCH.date());
    Ok((start.as_millis() + within).try_into().ok())
}
