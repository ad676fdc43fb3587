//! Checks on the computed values of fields that need a number or a time.

use std::ops::RangeInclusive;
use std::time::Duration;

use asl_primitives::entropy::Entropy;

use super::Cx;
use crate::Value;
use crate::definition::{Amount, Field, Until};
use crate::failure::{Failure, RUNTIME, excerpt};

const MAX_SECONDS: i64 = 99_999_999;

/// A field that holds a whole number: its name and range.
pub(crate) struct IntegerField(&'static str, RangeInclusive<i64>);

impl IntegerField {
    const SECONDS: Self = Self("Seconds", 0..=MAX_SECONDS);
    pub const TIMEOUT: Self = Self("TimeoutSeconds", 1..=MAX_SECONDS);
    pub const HEARTBEAT: Self = Self("HeartbeatSeconds", 1..=MAX_SECONDS);
    pub const CONCURRENCY: Self = Self("MaxConcurrency", 0..=i64::MAX);
    pub const TOLERATED: Self = Self("ToleratedFailureCount", 0..=i64::MAX);
    /// The reader refuses a negative number itself, as `States.ItemReaderFailed`.
    pub const MAX_ITEMS: Self = Self("MaxItems", i64::MIN..=i64::MAX);
    pub const BATCH_ITEMS: Self = Self("MaxItemsPerBatch", 1..=i64::MAX);
    pub const BATCH_BYTES: Self = Self("MaxInputBytesPerBatch", 1..=i64::MAX);
}

impl Cx<'_> {
    #[inline]
    pub(crate) fn amount(
        &self,
        amount: &Amount,
        integer_field: &IntegerField,
        input: &Value,
    ) -> Result<Option<i64>, Failure> {
        match amount {
            Amount::Unset => Ok(None),
            Amount::Fixed(number) => Ok(Some(i64::try_from(*number).unwrap_or(i64::MAX))),
            Amount::Computed(field) => self.computed_amount(field, integer_field, input).map(Some),
        }
    }

    /// For a field that cannot be negative.
    pub(crate) fn count(
        &self,
        amount: &Amount,
        integer_field: &IntegerField,
        input: &Value,
    ) -> Result<Option<usize>, Failure> {
        Ok(self
            .amount(amount, integer_field, input)?
            .map(|count| count.try_into().unwrap_or(usize::MAX)))
    }

    fn computed_amount(
        &self,
        field: &Field,
        IntegerField(name, range): &IntegerField,
        input: &Value,
    ) -> Result<i64, Failure> {
        let value = field.1(self, input)?;
        let number = value.as_i64().or_else(|| self.numeric_text(&value));
        number
            .filter(|number| range.contains(number))
            .ok_or_else(|| {
                let wanted = match (*range.start(), *range.end()) {
                    (i64::MIN, _) => "an integer".to_owned(),
                    (least, i64::MAX) => format!("an integer of at least {least}"),
                    (least, most) => format!("an integer from {least} to {most}"),
                };
                self.bad_field(name, field.0, &wanted, &value)
            })
    }

    pub(crate) fn percentage(&self, field: &Field, input: &Value) -> Result<f64, Failure> {
        let value = field.1(self, input)?;
        let number = value.as_f64().or_else(|| self.numeric_text(&value));
        number
            .filter(|number| (0.0..=100.0).contains(number))
            .ok_or_else(|| {
                self.bad_field(
                    "ToleratedFailurePercentage",
                    field.0,
                    "a number from 0 to 100",
                    &value,
                )
            })
    }

    /// AWS lets a path, though not an expression, give a number as text.
    fn numeric_text<T: std::str::FromStr>(&self, value: &Value) -> Option<T> {
        value
            .as_str()
            .filter(|_| !self.frame.state.jsonata)?
            .parse()
            .ok()
    }

    /// How long a Wait lasts.
    pub(crate) fn delay(&self, until: &Until, input: &Value) -> Result<Duration, Failure> {
        let field = match until {
            Until::Seconds(amount) => {
                let seconds = self
                    .amount(amount, &IntegerField::SECONDS, input)?
                    .unwrap_or(0);
                return Ok(Duration::from_secs(seconds.unsigned_abs()));
            }
            Until::Timestamp(field) => field,
        };
        let value = field.1(self, input)?;
        let nanos = value
            .as_str()
            .and_then(|text| asl_timestamp::parse(&text.replace('z', "Z")));
        let nanos = nanos
            .ok_or_else(|| self.bad_field("Timestamp", field.0, "an RFC 3339 timestamp", &value))?;
        // AWS drops the target's fraction of a second.
        let millis = nanos.div_euclid(1_000_000_000) * 1000 - i128::from(self.now());
        Ok(Duration::from_millis(millis.try_into().unwrap_or(0)))
    }

    #[cold]
    pub(crate) fn bad_field(
        &self,
        field: &str,
        source: &str,
        wanted: &str,
        value: &Value,
    ) -> Failure {
        let source = if source.is_empty() {
            String::new()
        } else {
            format!(" '{source}'")
        };
        let detail = format!("{source} must give {wanted}, but gave {}", excerpt(value));
        if self.frame.state.jsonata {
            self.query_error(field, format_args!("The {field} field{detail}"))
        } else {
            self.error(RUNTIME, format_args!("The {field}Path field{detail}"))
        }
    }
}
