//! Which of a server's errors deserve another try.

use asl_durable::engine::Backoff;
use temporalio_client::tonic::{Code, Status};

/// The tries for a call that has to get through, such as a worker's first.
pub fn until_answered(status: &Status) -> u32 {
    if !is_transient(status) {
        return 1;
    }
    tracing::warn!(error = %status, "Temporal is busy or away");
    Backoff::FOREVER
}

/// The tries for a call whose caller waits. The SDK has retried for ten seconds already, after
/// which an outage is reported, but a server that is only busy is worth waiting for.
pub fn while_busy(status: &Status) -> u32 {
    // gRPC gives the same code to a message that is too large.
    if status.code() == Code::ResourceExhausted && !status.message().starts_with("grpc:") {
        Backoff::PATIENTLY
    } else {
        1
    }
}

/// The tries for a call whose caller waits, and which the SDK does not retry.
pub fn limited_tries(status: &Status) -> u32 {
    match status.code() {
        Code::ResourceExhausted => while_busy(status),
        // The caller has waited long enough, as for a query that no worker answers.
        Code::DeadlineExceeded | Code::Cancelled => 1,
        _ if is_transient(status) => Backoff::BRIEFLY,
        _ => 1,
    }
}

/// A broken connection shows as `Unknown`, `Cancelled` or `Internal`.
fn is_transient(status: &Status) -> bool {
    matches!(
        status.code(),
        Code::Unavailable
            | Code::DeadlineExceeded
            | Code::ResourceExhausted
            | Code::Aborted
            | Code::Unknown
            | Code::Cancelled
            | Code::Internal
    )
}
