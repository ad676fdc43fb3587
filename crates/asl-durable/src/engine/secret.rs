//! Randomness and tokens, derived from an execution's secret seed so that a replay agrees.

use std::fmt::Display;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::Record;
use crate::Error;

/// The hexadecimal digits with which a token begins. The rest is its execution's id.
const SECRET_DIGITS: usize = 32;

/// A new seed, from the operating system.
pub fn random_seed() -> Result<String, Error> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| Error::Engine(Arc::new(error)))?;
    Ok(seed(u128::from_le_bytes(bytes)))
}

/// The [`Record::id`] of the execution that a token claims to be from.
pub fn execution_of(token: &str) -> Option<String> {
    let id = URL_SAFE_NO_PAD.decode(token.get(SECRET_DIGITS..)?).ok()?;
    String::from_utf8(id).ok()
}

/// Whether `text` has the form of a token, whether or not a Task ever had it.
pub fn is_token(text: &str) -> bool {
    execution_of(text).is_some_and(|id| id.contains('.'))
        && (text.bytes().take(SECRET_DIGITS)).all(|digit| digit.is_ascii_hexdigit())
}

pub(super) fn seed(bits: u128) -> String {
    format!("{bits:032x}")
}

/// The token of the attempt at `position`.
pub fn token(record: &Record, position: impl Display) -> String {
    let secret = derive(record, format_args!("token {position}"));
    seed(secret) + &URL_SAFE_NO_PAD.encode(&record.id)
}

/// 48 bits, since it need only differ among executions of one name.
pub(super) fn incarnation(record: &Record) -> String {
    format!("{:012x}", derive(record, "incarnation") >> 80)
}

/// Pseudorandom bits, from which neither the seed nor the bits for another purpose can be found.
pub(super) fn derive(record: &Record, purpose: impl Display) -> u128 {
    let text = format!("{} {} {purpose}", record.seed, record.redrive_count);
    let digest = Sha256::digest(text);
    u128::from_be_bytes(std::array::from_fn(|index| digest[index]))
}
