//! The timestamps of the Amazon States Language.
//!
//! The compiler checks literal timestamps and the runtime checks computed ones, so the rule lives
//! in a crate that both can use. It is an implementation detail of theirs, with no stable API.
#![doc(hidden)]

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// Nanoseconds since the Unix epoch, if `text` is RFC 3339 with an upper-case `T` and `Z`.
pub fn parse(text: &str) -> Option<i128> {
    let (local, offset_minutes) = match text.strip_suffix('Z') {
        Some(local) => (local, 0),
        None => split_offset(text)?,
    };
    // `jiff` accepts much of ISO 8601 and leap seconds, so the layout is checked first.
    let (seconds, fraction) = local.split_once('.').unwrap_or((local, "0"));
    let well_formed =
        fits(seconds, "9999-99-99T99:99:59") && fraction.bytes().all(|byte| byte.is_ascii_digit());
    let local: DateTime = well_formed.then(|| local.parse().ok())??;
    Some((local.duration_since(EPOCH) - SignedDuration::from_mins(offset_minutes)).as_nanos())
}

/// The UTC timestamp, with three fraction digits, of `millis` since the Unix epoch.
pub fn format(millis: i64) -> String {
    format_nanos(i128::from(millis) * 1_000_000, 3)
}

/// The UTC timestamp, with so many fraction `digits`, of `nanos` since the Unix epoch. It stays
/// within the years -9999 to 9999.
pub fn format_nanos(nanos: i128, digits: usize) -> String {
    let time = EPOCH.saturating_add(SignedDuration::from_nanos_i128(nanos));
    format!("{time:.digits$}Z")
}

fn split_offset(text: &str) -> Option<(&str, i64)> {
    let (local, offset) = text.split_at_checked(text.len().checked_sub(6)?)?;
    let sign = [("+29:59", 1), ("-29:59", -1)]
        .into_iter()
        .find_map(|(layout, sign)| fits(offset, layout).then_some(sign))?;
    let (hours, minutes): (i64, i64) = (offset[1..3].parse().ok()?, offset[4..].parse().ok()?);
    (hours < 24).then_some((local, sign * (hours * 60 + minutes)))
}

/// Each digit of `layout` stands for the digits up to it.
fn fits(text: &str, layout: &str) -> bool {
    text.len() == layout.len()
        && text
            .bytes()
            .zip(layout.bytes())
            .all(|(byte, most)| match most {
                b'0'..=b'9' => (b'0'..=most).contains(&byte),
                _ => byte == most,
            })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_and_fractions_name_instants() {
        assert_eq!(parse("1970-01-01T02:00:01+02:00"), Some(1_000_000_000));
        assert_eq!(parse("1969-12-31T23:30:00.000000007-00:30"), Some(7));
        assert_eq!(
            parse("9999-12-31T23:59:59Z"),
            Some(253_402_300_799_000_000_000)
        );
    }

    #[test]
    fn other_layouts_and_impossible_dates_are_refused() {
        for text in [
            "2016-03-14t01:59:00z",
            "2016-03-14 01:59:00Z",
            "2016-03-14T01:59:00",
            "2016-03-14T01:59Z",
            "2016-03-14T01:59:60Z",
            "2016-03-14T01:59:00.Z",
            "2016-03-14T01:59:00+24:00",
            "2015-02-29T00:00:00Z",
            "éééé",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn formatting_keeps_milliseconds() {
        assert_eq!(format(1_457_920_740_000), "2016-03-14T01:59:00.000Z");
    }
}
