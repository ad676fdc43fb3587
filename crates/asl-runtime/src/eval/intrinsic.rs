//! The intrinsic functions, apart from `States.Array`, which is a constructor.

use std::collections::HashSet;
use std::fmt;

use asl_primitives::entropy::{self, Entropy, JavaRandom};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig, general_purpose};
use ecow::EcoString;

use super::Cx;
use super::path::width;
use crate::Value;
use crate::value::{ValueInternals, View};

pub type Result<T = Value> = std::result::Result<T, Error>;

#[derive(Clone, Copy)]
pub enum Error {
    Invalid(&'static str),
    /// Found before the result is built, since building it could exhaust memory.
    TooLarge,
}

use Error::Invalid;

const MAX_RANGE_ITEMS: i128 = 1000;
const MAX_ENCODED_CHARACTERS: usize = 10_000;

/// `States.Format`, given the template's text around each `{}`.
pub fn format(cx: &Cx<'_>, literals: &[&Value], values: &[&Value]) -> Result {
    if literals.len() != values.len() + 1 {
        return Err(Invalid(
            "The number of values differs from the number of {} in the template",
        ));
    }
    // Only a string's or a container's quotes, and the spaces of the latter, make this inexact.
    let bytes = literals
        .iter()
        .chain(values)
        .map(|part| part.json_len().saturating_sub(2))
        .fold(0, usize::saturating_add);
    if bytes > cx.config.limits.payload_bytes {
        return Err(Error::TooLarge);
    }
    cx.charge_bytes(bytes);
    let mut text = EcoString::with_capacity(bytes);
    for (index, literal) in literals.iter().enumerate() {
        print(cx, literal, &mut text);
        if let Some(value) = values.get(index) {
            print(cx, value, &mut text);
        }
    }
    let all_strings = literals
        .iter()
        .chain(values)
        .all(|part| part.as_str().is_some());
    Ok(if all_strings {
        Value::measured_string(text, bytes + 2)
    } else {
        Value::string(text)
    })
}

/// `States.Format` with a template that is data.
pub fn format_computed(cx: &Cx<'_>, template: &Value, values: &[&Value]) -> Result {
    let mut characters = string(template)?.chars().peekable();
    let (mut literals, mut literal) = (Vec::new(), String::new());
    while let Some(character) = characters.next() {
        match character {
            '\\' => literal.push(
                characters
                    .next_if(|next| "{}'\\".contains(*next))
                    .unwrap_or('\\'),
            ),
            '{' if characters.next_if_eq(&'}').is_some() => {
                literals.push(Value::from(std::mem::take(&mut literal)));
            }
            '{' => return open_brace(),
            _ => literal.push(character),
        }
    }
    literals.push(literal.into());
    format(cx, &literals.iter().collect::<Vec<_>>(), values)
}

pub fn open_brace() -> Result {
    Err(Invalid("The template has a { without its }"))
}

/// Containers come out as Java prints them, which is what AWS does.
fn print(cx: &Cx<'_>, value: &Value, out: &mut EcoString) {
    match value.view() {
        View::String(text) => out.push_str(text),
        View::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index > 0 { ", " } else { "" });
                print(cx, item, out);
            }
            out.push(']');
        }
        View::Object(members) => {
            out.push('{');
            for (index, (key, value)) in members.iter().enumerate() {
                out.push_str(if index > 0 { ", " } else { "" });
                out.push_str(key);
                out.push('=');
                print(cx, value, out);
            }
            out.push('}');
        }
        _ => out.push_str(&to_json(cx, value)),
    }
}

fn to_json(cx: &Cx<'_>, value: &Value) -> String {
    if !cx.data_dialect().writes_java_floats() {
        return value.to_json();
    }
    let mut text = String::with_capacity(value.json_len());
    value.write_json_with(&mut text, write_java_float);
    text
}

/// `Double.toString`: always a fraction, and an exponent below 0.001 and from ten million on.
fn write_java_float(value: f64, out: &mut String) {
    let is_plain = value == 0.0 || (1e-3..1e7).contains(&value.abs());
    let text = if is_plain {
        format!("{value}")
    } else {
        format!("{value:E}")
    };
    let (digits, exponent) = text.split_at(text.find('E').unwrap_or(text.len()));
    out.extend([
        digits,
        if digits.contains('.') { "" } else { ".0" },
        exponent,
    ]);
}

pub fn string_to_json(cx: &Cx<'_>, text: &Value) -> Result {
    cx.charge_bytes(text.json_len());
    match string(text)?.trim() {
        "" => Ok(Value::NULL),
        text => text
            .parse()
            .map_err(|_| Invalid("The string is not valid JSON")),
    }
}

pub fn json_to_string(cx: &Cx<'_>, value: &Value) -> Result {
    if value.json_len() > cx.config.limits.payload_bytes {
        return Err(Error::TooLarge);
    }
    cx.charge_bytes(value.json_len());
    Ok(to_json(cx, value).into())
}

pub fn array_partition(cx: &Cx<'_>, items: &Value, size: &Value) -> Result {
    cx.charge_bytes(items.json_len());
    let size = usize::try_from(integer(size)?)
        .ok()
        .filter(|&size| size > 0);
    let size = size.ok_or(Invalid("The chunk size must be positive"))?;
    Ok(array(items)?
        .chunks(size)
        .map(|chunk| Value::array(chunk.into()))
        .collect())
}

pub fn array_contains(cx: &Cx<'_>, items: &Value, wanted: &Value) -> Result {
    cx.charge_bytes(items.json_len());
    Ok(array(items)?.contains(wanted).into())
}

pub fn array_range(cx: &Cx<'_>, first: &Value, last: &Value, step: &Value) -> Result {
    let (first, last, step) = (integer(first)?, integer(last)?, integer(step)?);
    let distance = (i128::from(last) - i128::from(first)) * i128::from(step.signum());
    let count = distance
        .checked_div_euclid(step.unsigned_abs().into())
        .ok_or(Invalid("The step must not be 0"))?
        + 1;
    if count > MAX_RANGE_ITEMS {
        return Err(Invalid("The range has more than 1000 items"));
    }
    let count = count.try_into().unwrap_or(0);
    cx.charge(count / 8);
    let numbers = std::iter::successors(Some(first), |number| number.checked_add(step));
    Ok(numbers.take(count).map(Value::from).collect())
}

pub fn array_get_item(items: &Value, index: &Value) -> Result {
    let index =
        usize::try_from(integer(index)?).map_err(|_| Invalid("The index must not be negative"))?;
    Ok(array(items)?.get(index).cloned().into())
}

pub fn array_length(items: &Value) -> Result {
    Ok(array(items)?.len().into())
}

/// Keeps the first of equal items. As on AWS, `1` and `1.0` differ.
pub fn array_unique(cx: &Cx<'_>, items: &Value) -> Result {
    fn sorted(value: &Value) -> Value {
        match value.view() {
            View::Array(items) => items.iter().map(sorted).collect(),
            View::Object(members) => {
                let mut members: Vec<_> = members
                    .iter()
                    .map(|(key, value)| (key, sorted(value)))
                    .collect();
                members.sort_unstable_by_key(|&(key, _)| key);
                members.into_iter().collect()
            }
            _ => value.clone(),
        }
    }
    cx.charge(array(items)?.len());
    cx.charge_bytes(items.json_len());
    let mut seen = HashSet::new();
    Ok(array(items)?
        .iter()
        .filter(|item| seen.insert(sorted(item).to_json()))
        .cloned()
        .collect())
}

pub fn base64_encode(cx: &Cx<'_>, text: &Value) -> Result {
    cx.charge_bytes(text.json_len());
    Ok(general_purpose::STANDARD.encode(short_string(text)?).into())
}

/// Like the MIME decoder that AWS uses, it skips what is outside the alphabet.
pub fn base64_decode(cx: &Cx<'_>, text: &Value) -> Result {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    cx.charge_bytes(text.json_len());
    let digits: Vec<u8> = short_string(text)?
        .bytes()
        .filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
        .collect();
    let bytes = LENIENT
        .decode(digits)
        .map_err(|_| Invalid("The string is not valid Base64"))?;
    Ok(String::from_utf8_lossy(&bytes).as_ref().into())
}

/// Data that is no string is hashed as its JSON text.
#[cfg(feature = "hashes")]
pub fn hash(cx: &Cx<'_>, data: &Value, algorithm: &Value) -> Result {
    let data = if data.as_str().is_some() {
        data.clone()
    } else {
        json_to_string(cx, data)?
    };
    cx.charge_bytes(data.json_len());
    let digest = asl_primitives::digest::hex(string(algorithm)?, short_string(&data)?.as_bytes());
    digest.map(Value::from).ok_or(Invalid(
        "The algorithm must be MD5, SHA-1, SHA-256, SHA-384 or SHA-512",
    ))
}

pub fn json_merge(cx: &Cx<'_>, first: &Value, second: &Value, deep: &Value) -> Result {
    fn merge(first: &Value, second: &Value, deep: bool) -> Option<Value> {
        let mut merged = first.as_object().map(|_| first.clone())?;
        for (key, value) in second.as_object()?.iter() {
            let nested = first
                .get(key)
                .filter(|_| deep)
                .and_then(|old| merge(old, value, deep));
            merged.insert(key, nested.unwrap_or_else(|| value.clone()));
        }
        Some(merged)
    }
    let deep = deep
        .as_bool()
        .ok_or(Invalid("The third argument must be a Boolean"))?;
    if deep && !cx.config.definition.dialect.merges_deeply() {
        return Err(Invalid("AWS does not support deep merging"));
    }
    if deep {
        cx.charge_bytes(first.json_len() + second.json_len());
    } else {
        cx.charge((width(first) + width(second)) / 4);
    }
    merge(first, second, deep).ok_or(Invalid("The first two arguments must be objects"))
}

pub fn math_random(cx: &Cx<'_>, low: &Value, high: &Value, seed: Option<&Value>) -> Result {
    let (low, high) = (small_integer(low)?, small_integer(high)?);
    let width = u64::try_from(i64::from(high) - i64::from(low))
        .ok()
        .filter(|&width| width > 0);
    let width = width.ok_or(Invalid("The start must be below the end"))?;
    let offset = match seed.map(integer).transpose()? {
        Some(seed) if width < 1 << 31 => JavaRandom::new(seed).below(width).into(),
        Some(seed) => {
            u128::from(JavaRandom::new(seed).below(1 << 30)) * u128::from(width) / (1 << 30)
        }
        None => cx.random() % u128::from(width),
    };
    Ok((i64::from(low) + i64::try_from(offset).unwrap_or(0)).into())
}

#[inline]
pub fn math_add(left: &Value, right: &Value) -> Result {
    add_integers(small_integer(left)?.into(), integer(right)?).map(Value::from)
}

#[inline]
pub(crate) fn add_integers(left: i64, right: i64) -> Result<i32> {
    let sum = narrow(left)?.checked_add(narrow(right)?);
    sum.ok_or(Invalid("The sum does not fit 32 bits"))
}

/// Each character of `delimiters` is one.
pub fn string_split(cx: &Cx<'_>, text: &Value, delimiters: &Value) -> Result {
    // Each character is hashed.
    cx.charge_bytes(8 * (text.json_len() + delimiters.json_len()));
    let delimiters: HashSet<char> = string(delimiters)?.chars().collect();
    let pieces = string(text)?.split(|character| delimiters.contains(&character));
    Ok(pieces
        .filter(|piece| !piece.is_empty())
        .map(Value::from)
        .collect())
}

pub fn uuid(cx: &Cx<'_>) -> Value {
    entropy::uuid(cx.random()).into()
}

fn string(value: &Value) -> Result<&str> {
    value
        .as_str()
        .ok_or(Invalid("An argument must be a string"))
}

fn short_string(value: &Value) -> Result<&str> {
    let text = string(value)?;
    let short = text.chars().nth(MAX_ENCODED_CHARACTERS).is_none();
    short
        .then_some(text)
        .ok_or(Invalid("The string has more than 10000 characters"))
}

fn array(value: &Value) -> Result<&[Value]> {
    value
        .as_array()
        .ok_or(Invalid("The first argument must be an array"))
}

/// A fraction is rounded half toward positive infinity.
#[inline]
fn integer(value: &Value) -> Result<i64> {
    fn rounded(value: &Value) -> Option<i64> {
        value
            .as_i64()
            .or_else(|| Value::from((value.as_f64()? + 0.5).floor()).as_i64())
    }
    value
        .as_integer()
        .or_else(|| rounded(value))
        .ok_or(Invalid("An argument must be an integer"))
}

#[inline]
fn small_integer(value: &Value) -> Result<i32> {
    narrow(integer(value)?)
}

#[inline]
fn narrow(number: i64) -> Result<i32> {
    number
        .try_into()
        .map_err(|_| Invalid("An argument does not fit 32 bits"))
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Invalid(reason) => reason,
            Self::TooLarge => "Its result would be over the payload limit",
        })
    }
}
