//! A Parquet row as JSON.
//!
//! `Row::to_json_value` will not do: it loses the order of the columns, writes timestamps in a form
//! that no Choice rule or Wait accepts, and leaves those in nanoseconds as integers.

use std::ops::Range;

use asl_value::Value;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::record::{Field, Row};
use parquet::schema::types::Type;

const SECOND: i128 = 1_000_000_000;
/// The years 0 to 9999, which are all that RFC 3339 has.
const WRITABLE: Range<i128> = -62_167_219_200 * SECOND..253_402_300_800 * SECOND;

pub(super) fn object(row: &Row, schema: &Type) -> Value {
    let columns = row.get_column_iter().enumerate();
    columns
        .map(|(index, (name, field))| (name, value(field, part(schema, index, row.len()))))
        .collect()
}

fn value(field: &Field, schema: &Type) -> Value {
    match *field {
        Field::Group(ref row) => object(row, schema),
        Field::ListInternal(ref list) => list
            .elements()
            .iter()
            .map(|item| value(item, schema))
            .collect(),
        Field::MapInternal(ref map) => map
            .entries()
            .iter()
            .map(|(key, field)| {
                let key = value(key, part(schema, 0, 2));
                let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
                (key, value(field, part(schema, 1, 2)))
            })
            .collect(),
        Field::TimestampMillis(count) => timestamp(count, 3),
        Field::TimestampMicros(count) => timestamp(count, 6),
        Field::Long(count) => match innermost(schema).get_basic_info().logical_type_ref() {
            Some(LogicalType::Timestamp(kind)) => timestamp(count, digits(kind.unit)),
            Some(LogicalType::Time(kind)) => time_of_day(count, digits(kind.unit)),
            _ => count.into(),
        },
        _ => field.to_json_value().into(),
    }
}

/// The type of part `index` of a row or a map's entry that has `count` parts.
fn part(schema: &Type, index: usize, count: usize) -> &Type {
    let schema = innermost(schema);
    if count > 1 && schema.is_group() {
        schema.get_fields().get(index).map_or(schema, |part| part)
    } else {
        schema
    }
}

/// Skips groups of one field, and with them the several ways that writers wrap a list's items.
fn innermost(mut schema: &Type) -> &Type {
    while schema.is_group()
        && let [only] = schema.get_fields()
    {
        schema = only;
    }
    schema
}

fn digits(unit: TimeUnit) -> u32 {
    match unit {
        TimeUnit::MILLIS => 3,
        TimeUnit::MICROS => 6,
        TimeUnit::NANOS => 9,
    }
}

/// `count` is in units of which a second has ten to the power of `digits`.
fn timestamp(count: i64, digits: u32) -> Value {
    let nanos = i128::from(count) * 10_i128.pow(9 - digits);
    if WRITABLE.contains(&nanos) {
        asl_timestamp::format_nanos(nanos, digits as usize).into()
    } else {
        count.into()
    }
}

fn time_of_day(count: i64, digits: u32) -> Value {
    let instant = timestamp(count, digits);
    let time = instant
        .as_str()
        .and_then(|text| text.strip_prefix("1970-01-01T")?.strip_suffix('Z'));
    time.map_or(count.into(), Value::from)
}
