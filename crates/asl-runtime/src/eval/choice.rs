//! The comparisons of Choice rules. Values of the wrong type have no order, so every test is false.

use std::cmp::Ordering;

use super::Cx;
use crate::Value;
use crate::failure::{Failure, RUNTIME};

#[inline]
pub fn numbers(left: &Value, right: &Value) -> Option<Ordering> {
    Some(left.as_number()?.cmp(&right.as_number()?))
}

#[inline]
pub fn booleans(left: &Value, right: &Value) -> Option<Ordering> {
    Some(left.as_bool()?.cmp(&right.as_bool()?))
}

pub fn strings(left: &Value, right: &Value) -> Option<Ordering> {
    Some(asl_primitives::compare_utf16(
        left.as_str()?,
        right.as_str()?,
    ))
}

pub fn timestamps(left: &Value, right: &Value) -> Option<Ordering> {
    Some(instant(left)?.cmp(&instant(right)?))
}

pub fn is_timestamp(value: &Value) -> bool {
    instant(value).is_some()
}

fn instant(value: &Value) -> Option<i128> {
    asl_timestamp::parse(value.as_str()?)
}

/// `StringMatches`, given the literal text around each `*` of the pattern.
pub fn matches(value: &Value, literals: &[&str]) -> bool {
    let (Some(text), [first, middle @ .., last]) = (value.as_str(), literals) else {
        return value.as_str().is_some_and(|text| literals == [text]);
    };
    let inner = text
        .strip_prefix(first)
        .and_then(|text| text.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle
                .iter()
                .try_fold(inner, |rest, literal| Some(rest.split_once(literal)?.1))
        })
        .is_some()
}

impl Cx<'_> {
    /// What the path `$` matches in a Choice rule.
    #[inline]
    pub fn whole_input<'v>(&self, input: &'v Value) -> Option<&'v Value> {
        Some(input)
            .filter(|input| !input.is_null() || self.config.definition.dialect.tests_null_input())
    }

    /// AWS accepts such a pattern, and fails when it is tried.
    pub fn dangling_backslash(&self, pattern: &str) -> Result<bool, Failure> {
        Err(self.error(
            RUNTIME,
            format_args!("The StringMatches pattern '{pattern}' ends in a backslash."),
        ))
    }
}
