//! What the built-in integrations know about an attempt, beyond what any handler does.

use super::TaskContext;
use crate::Callbacks;
use crate::execution::{DurableAttempt, unguessable};

/// The handle that answers the tokens of the Task's workflow.
pub fn callbacks<D>(cx: TaskContext<'_, D>) -> &Callbacks {
    &cx.attempt.execution().options.callbacks
}

/// `None` on the embedded engine.
pub fn durable_attempt<D>(cx: TaskContext<'_, D>) -> Option<&DurableAttempt> {
    cx.attempt.execution().durable()
}

/// Unlike the idempotency key, it differs for each retry, of this state or of one around it, and for
/// each redrive. It is the same only when a durable engine runs the attempt again. An embedded
/// attempt's is random, since two such executions may have one name.
pub fn attempt_key<D>(cx: TaskContext<'_, D>) -> String {
    match durable_attempt(cx).zip(cx.attempt.driver()) {
        Some((durable, attempt)) => {
            let (key, position) = (cx.idempotency_key(), &attempt.call.position);
            format!("{key}/{position}/{}", durable.redrive_count)
        }
        None => format!("{:032x}", unguessable()),
    }
}
