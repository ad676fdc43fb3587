//! What the stores and all the formats share.

use std::fmt;

use asl_value::Value;

pub(crate) type Result<T, E = String> = std::result::Result<T, E>;

/// The most text that one item may take.
pub(crate) const MAX_ITEM_BYTES: usize = 8 << 20;

pub(super) struct Item {
    /// Present if the item is a member of a JSON object.
    pub key: Option<Value>,
    pub value: Value,
}

pub(crate) fn string<'a>(object: &'a Value, name: &str) -> Result<&'a str> {
    optional_string(object, name)?.ok_or_else(|| format!("`{name}` is missing"))
}

pub(crate) fn optional_string<'a>(object: &'a Value, name: &str) -> Result<Option<&'a str>> {
    let value = &object[name];
    if value.is_null() || value.as_str().is_some() {
        return Ok(value.as_str());
    }
    Err(format!("`{name}` must be a string, not {value}"))
}

/// Runs `work` off the runtime's threads. A paused clock stands still meanwhile.
pub(crate) async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(cause)?
}

pub(crate) fn cause(error: impl fmt::Display) -> String {
    error.to_string()
}
