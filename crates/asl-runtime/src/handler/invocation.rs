//! The `InvocationType` of a `lambda:invoke` whose function is a method.

use std::future::ready;
use std::sync::Arc;

use super::ErasedHandlers;
use crate::envelope::lambda_receipt;
use crate::execution::{Attempt, AttemptResult};
use crate::failure::Failure;
use crate::sync::BoxFuture;

pub(super) fn invoke<'h>(
    handlers: Arc<dyn ErasedHandlers<'h> + 'h>,
    attempt: Attempt,
) -> BoxFuture<'h, AttemptResult> {
    let given = &attempt.call.input["InvocationType"];
    match given.as_str() {
        _ if given.is_null() => handlers.call_method(attempt),
        Some("RequestResponse") => handlers.call_method(attempt),
        Some("Event") => Box::pin(event(handlers, attempt)),
        Some("DryRun") => Box::pin(ready(Ok(Some(lambda_receipt(204))))),
        _ => {
            let cause = format_args!("{given} is not RequestResponse, Event or DryRun.");
            Box::pin(ready(Err(Failure::named(
                "Lambda.AWSLambdaException",
                cause,
            ))))
        }
    }
}

/// The Task succeeds whatever the method does. A durable engine waits for it all the same, since a
/// crash would lose an event that was recorded as sent.
async fn event<'h>(
    handlers: Arc<dyn ErasedHandlers<'h> + 'h>,
    mut attempt: Attempt,
) -> AttemptResult {
    let is_embedded = attempt.execution.durable().is_none();
    if let Some(handlers) = handlers.clone().to_static().filter(|_| is_embedded) {
        (attempt.call.timeout_seconds, attempt.call.heartbeat_seconds) = (None, None);
        tokio::spawn(handlers.call_method(attempt));
    } else {
        _ = handlers.call_method(attempt).await;
    }
    Ok(Some(lambda_receipt(202)))
}
