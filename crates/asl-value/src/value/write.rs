//! Writing JSON text.
//!
//! A value knows the length of its text, so the output is allocated once, and a string whose
//! length shows that it needs no escape is copied without being looked at.

use std::fmt::Write;

use super::{Object, ObjectInternals, Repr, Value};
use crate::scan::plain_run;

pub(super) trait WriteFloat: Fn(f64, &mut String) + Copy {}
impl<F: Fn(f64, &mut String) + Copy> WriteFloat for F {}

pub(super) fn value(value: &Value, out: &mut String, float: impl WriteFloat) {
    match &value.0 {
        Repr::Null { .. } => out.push_str("null"),
        Repr::Bool { value: true, .. } => out.push_str("true"),
        Repr::Bool { value: false, .. } => out.push_str("false"),
        Repr::Int { value, .. } => out.push_str(itoa::Buffer::new().format(*value)),
        Repr::Unsigned { value, .. } => out.push_str(itoa::Buffer::new().format(*value)),
        Repr::Float { value, .. } => float(*value, out),
        Repr::String { size, text } => quote(text, *size as usize == text.len() + 2, out),
        Repr::Array { items, .. } => write_array(items, out, float),
        Repr::Object { members, .. } => write_object(members, out, float),
    }
}

#[inline(never)]
fn write_array(items: &[Value], out: &mut String, float: impl WriteFloat) {
    out.push('[');
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        value(item, out, float);
    }
    out.push(']');
}

#[inline(never)]
fn write_object(members: &Object, out: &mut String, float: impl WriteFloat) {
    let has_plain_keys = members.has_plain_keys();
    out.push('{');
    for (index, (key, value)) in members.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        quote(key, has_plain_keys, out);
        out.push(':');
        self::value(value, out, float);
    }
    out.push('}');
}

#[expect(
    clippy::inline_always,
    reason = "most strings are so short that the call would cost more"
)]
#[inline(always)]
fn quote(text: &str, plain: bool, out: &mut String) {
    out.push('"');
    if plain {
        out.push_str(text);
    } else {
        escape(text, out);
    }
    out.push('"');
}

fn escape(mut text: &str, out: &mut String) {
    loop {
        let (plain, rest) = text.split_at(plain_run(text.as_bytes()));
        out.push_str(plain);
        let Some(byte) = rest.bytes().next() else {
            return;
        };
        match byte {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            0x8 => out.push_str("\\b"),
            b'\t' => out.push_str("\\t"),
            b'\n' => out.push_str("\\n"),
            0xc => out.push_str("\\f"),
            b'\r' => out.push_str("\\r"),
            _ => _ = write!(out, "\\u{byte:04x}"),
        }
        text = &rest[1..];
    }
}

/// The bytes that escaping adds to each byte.
const ESCAPE_COST: &[u8; 256] = &{
    let mut costs = [0; 256];
    let mut byte = 0;
    while byte < costs.len() {
        costs[byte] = match byte {
            0x8..=0xa | 0xc | 0xd | 0x22 | 0x5c => 1,
            0..0x20 => 5,
            _ => 0,
        };
        byte += 1;
    }
    costs
};

/// The length of `text` as a JSON string.
#[inline]
pub fn quoted_len(text: &str) -> usize {
    text.bytes().fold(text.len() + 2, |length, byte| {
        length + usize::from(ESCAPE_COST[usize::from(byte)])
    })
}
