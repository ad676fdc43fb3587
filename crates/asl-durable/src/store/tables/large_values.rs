//! Large values, each stored once for an execution however many of its rows hold it.
//!
//! Stored JSON has a reference in place of each large part: its key in `large_values` between two
//! [`MARK`]s. Parts are replaced from the inside out, so two payloads that differ in a counter
//! share the large string beside it.

use std::collections::HashMap;
use std::fmt::Write;

use asl_runtime::__private::engine::ValueInternals;
use asl_runtime::Value;
use asl_runtime::value::View;
use rusqlite::params;
use sha2::{Digest, Sha256};

use super::{Key, Tables, bytes, damaged};
use crate::Error;
use crate::engine::Stored;

/// The length of text from which a value is large.
const LARGE: usize = 512;

/// JSON text never has this control character unescaped.
pub(super) const MARK: u8 = 1;

/// The `last_event` of a value that is kept as long as its execution.
const NEVER: i64 = i64::MAX;

/// How long the row that refers to a value needs it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Lifetime {
    /// Until the journal is next restarted, and the events up to then have been dropped.
    Run,
    Execution,
}

/// The values that this transaction has stored or found, by the address of their contents, which
/// spares hashing them again. Holding each value keeps its address from being reused.
#[derive(Default)]
pub(super) struct Written(HashMap<(Key, Lifetime, usize), (Value, i64)>);

impl Tables {
    /// The text to store for `entry`, which is never a reference as a whole.
    pub(super) fn encode(
        &self,
        key: Key,
        entry: &impl Stored,
        lifetime: Lifetime,
    ) -> Result<String, Error> {
        let value = entry.to_value();
        if value.json_len() < LARGE {
            return Ok(value.to_json());
        }
        let mut text = String::new();
        self.write_parts(key, &value, lifetime, &mut text)?;
        Ok(text)
    }

    /// Writes a value's text, or a reference to it.
    pub(super) fn write_value(
        &self,
        key: Key,
        value: &Value,
        lifetime: Lifetime,
        out: &mut String,
    ) -> Result<(), Error> {
        if value.json_len() < LARGE {
            value.write_json(out);
            return Ok(());
        }
        let identity = (key, lifetime, address(value));
        let known = self
            .memo
            .borrow()
            .large_values
            .0
            .get(&identity)
            .map(|(_, row)| *row);
        let row = if let Some(row) = known {
            row
        } else {
            let start = out.len();
            self.write_parts(key, value, lifetime, out)?;
            if out.len() - start < LARGE {
                return Ok(());
            }
            let row = self.store_once(key, &out[start..], lifetime)?;
            out.truncate(start);
            (self.memo.borrow_mut().large_values.0).insert(identity, (value.clone(), row));
            row
        };
        _ = write!(out, "{0}{row}{0}", char::from(MARK));
        Ok(())
    }

    fn write_parts(
        &self,
        key: Key,
        value: &Value,
        lifetime: Lifetime,
        out: &mut String,
    ) -> Result<(), Error> {
        match value.view() {
            View::Array(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    out.extend((index > 0).then_some(','));
                    self.write_value(key, item, lifetime, out)?;
                }
                out.push(']');
            }
            View::Object(members) => {
                out.push('{');
                for (index, (name, member)) in members.iter().enumerate() {
                    out.extend((index > 0).then_some(','));
                    Value::from(name).write_json(out);
                    out.push(':');
                    self.write_value(key, member, lifetime, out)?;
                }
                out.push('}');
            }
            _ => value.write_json(out),
        }
        Ok(())
    }

    fn store_once(&self, key: Key, text: &str, lifetime: Lifetime) -> Result<i64, Error> {
        let hash = hash(text.as_bytes());
        let wanted = (lifetime == Lifetime::Execution).then_some(NEVER);
        let found = self.one(
            "SELECT key, last_event FROM large_values WHERE execution = ? AND hash = ?",
            params![key, hash],
            |row| <(i64, Option<i64>)>::try_from(row),
        )?;
        let Some((row, last_event)) = found else {
            self.execute(
                "INSERT INTO large_values VALUES (NULL, ?, ?, ?, ?)",
                params![key, hash, wanted, text],
            )?;
            return Ok(self.connection.last_insert_rowid());
        };
        if last_event != wanted && last_event != Some(NEVER) {
            self.execute(
                "UPDATE large_values SET last_event = ? WHERE key = ?",
                params![wanted, row],
            )?;
        }
        Ok(row)
    }

    /// Stored text with each reference replaced by its value.
    pub(super) fn expand(&self, key: Key, stored: Vec<u8>) -> Result<Vec<u8>, Error> {
        if !stored.contains(&MARK) {
            return Ok(stored);
        }
        let mut text = Vec::new();
        self.expand_into(key, &stored, i64::MAX, &mut text)?;
        Ok(text)
    }

    /// A value refers only to rows `before` its own, so this ends however the file is damaged.
    fn expand_into(
        &self,
        key: Key,
        stored: &[u8],
        before: i64,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        for (index, part) in stored.split(|&byte| byte == MARK).enumerate() {
            if index % 2 == 0 {
                out.extend_from_slice(part);
                continue;
            }
            let row = String::from_utf8_lossy(part).parse().unwrap_or(i64::MAX);
            let intact = self.one(
                "SELECT text, hash FROM large_values WHERE key = ?1 AND execution = ?2 AND key < ?3",
                [row, key, before],
                |row| {
                    let text = bytes(row, 0)?;
                    Ok((hash(text) == bytes(row, 1)?).then(|| text.to_vec()))
                },
            )?;
            let lost =
                || damaged("a large value that it refers to is missing, or fails its checksum");
            self.expand_into(key, &intact.flatten().ok_or_else(lost)?, row, out)?;
        }
        Ok(())
    }

    /// Once the journal is empty, deletes the values of events that have been dropped. Until events
    /// are dropped it changes nothing, so most executions never rewrite a value.
    pub(super) fn release_large_values(&self, key: Key) -> Result<(), Error> {
        let any = "SELECT 1 FROM large_values WHERE execution = ? AND (last_event IS NULL OR last_event < ?)";
        if self.one(any, [key, NEVER], |_| Ok(()))?.is_none() {
            return Ok(());
        }
        let first_kept = self.first_event(key)?.unwrap_or(NEVER);
        // An ending refers to values too, and stays when an execution that has ended is moved.
        if first_kept <= 1 || self.head(key)?.is_some_and(|head| !head.is_running) {
            return Ok(());
        }
        self.memo.take();
        self.execute(
            "UPDATE large_values SET last_event = ? WHERE execution = ? AND last_event IS NULL",
            [self.last_event(key)?.unwrap_or(0).cast_signed(), key],
        )?;
        self.execute(
            "DELETE FROM large_values WHERE execution = ? AND last_event < ?",
            [key, first_kept],
        )
        .map(drop)
    }
}

/// The first 128 bits of SHA-256.
fn hash(text: &[u8]) -> [u8; 16] {
    let digest = Sha256::digest(text);
    std::array::from_fn(|index| digest[index])
}

/// Clones of a large value share their contents, and no two others do.
fn address(value: &Value) -> usize {
    match value.view() {
        View::String(text) => text.as_ptr().addr(),
        View::Array(items) => items.as_ptr().addr(),
        View::Object(members) => {
            (members.iter().next()).map_or(0, |(_, it)| (&raw const *it).addr())
        }
        _ => 0,
    }
}
