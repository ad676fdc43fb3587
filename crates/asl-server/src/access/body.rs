//! The limits on a request's body.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;

use crate::refusal::Refusal;

/// Enough for the largest input that the API takes, even if each byte is written as `\u0022`.
const MAX_BYTES: usize = 2 << 20;

/// How long a body may take to arrive.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) async fn read(body: Body) -> Result<Bytes, Refusal> {
    let too_large = || {
        let message = format!("A request's body must arrive whole, in at most {MAX_BYTES} bytes.");
        Refusal::new("RequestEntityTooLargeException", message)
            .with_status(StatusCode::PAYLOAD_TOO_LARGE)
    };
    let too_slow = |_| {
        let seconds = PATIENCE.as_secs();
        let message = format!("A request's body must arrive within {seconds} seconds.");
        Refusal::new("RequestTimeoutException", message).with_status(StatusCode::REQUEST_TIMEOUT)
    };
    if body.size_hint().lower() > MAX_BYTES as u64 {
        return Err(too_large());
    }
    let bytes = tokio::time::timeout(PATIENCE, to_bytes(body, MAX_BYTES));
    bytes.await.map_err(too_slow)?.map_err(|_| too_large())
}

/// Passes a request on once all its body has arrived.
pub(super) async fn buffer(request: Request, next: Next) -> Result<Response, Refusal> {
    let (parts, body) = request.into_parts();
    let body = read(body).await?;
    Ok(next.run(Request::from_parts(parts, body.into())).await)
}
