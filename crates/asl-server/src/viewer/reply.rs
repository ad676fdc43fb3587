//! What several of the viewer's replies are made of.

use std::fmt::Display;
use std::time::{SystemTime, UNIX_EPOCH};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value, json};

/// How many rows a window of a list has. `assets/long-list.js` has the same number.
pub(super) const PAGE_ROWS: usize = 100;

/// The most bytes of a payload or a cause that are sent before the reader asks for the rest.
pub(super) const PREVIEW_BYTES: usize = 16 << 10;

/// The most of an error's name that a row has. AWS allows no longer name.
pub(super) const ERROR_BYTES: usize = 256;

pub(super) type Reply = Result<Json<Value>, Problem>;

/// Why a request was not carried out, in a sentence that the page shows as it is.
pub(super) struct Problem(StatusCode, String);

impl Problem {
    pub fn refused(message: impl Display) -> Self {
        Self(StatusCode::BAD_REQUEST, sentence(message))
    }

    pub fn not_found(message: impl Display) -> Self {
        Self(StatusCode::NOT_FOUND, sentence(message))
    }
}

impl From<asl_durable::Error> for Problem {
    fn from(error: asl_durable::Error) -> Self {
        use asl_durable::Error;
        let status = match error {
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            // The page knows damage by this status.
            Error::Format(_) => StatusCode::CONFLICT,
            Error::Closed | Error::Engine(_) => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::BAD_REQUEST,
        };
        Self(status, sentence(error))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"message": self.1}))).into_response()
    }
}

/// An error's message, with a capital and a full stop.
pub(super) fn sentence(message: impl Display) -> String {
    let mut text = message.to_string();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    if !text.ends_with('.') {
        text.push('.');
    }
    text
}

/// The window of `all` that starts at `offset`, with the length of the whole.
pub(super) fn rows<T>(
    all: impl Iterator<Item = T>,
    offset: usize,
    limit: usize,
    row: impl Fn(T) -> Value,
) -> Value {
    let (mut total, mut rows) = (0, Vec::new());
    for item in all {
        if total >= offset && rows.len() < limit {
            rows.push(row(item));
        }
        total += 1;
    }
    json!({"total": total, "rows": rows})
}

/// An error and its cause.
#[derive(Serialize)]
pub(super) struct Failure {
    error: Option<String>,
    cause: Option<String>,
}

impl Failure {
    /// Each is cut to at most `bytes`.
    pub fn new(error: Option<&str>, cause: Option<&str>, bytes: usize) -> Self {
        Self {
            error: error.map(|it| shortened(it, bytes)),
            cause: cause.map(|it| shortened(it, bytes)),
        }
    }
}

pub(super) fn shortened(text: &str, bytes: usize) -> String {
    let ellipsis = if text.len() > bytes { "…" } else { "" };
    [&text[..text.floor_char_boundary(bytes)], ellipsis].concat()
}

pub(super) fn millis(time: SystemTime) -> u64 {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since.as_millis().try_into().unwrap_or(u64::MAX)
}
