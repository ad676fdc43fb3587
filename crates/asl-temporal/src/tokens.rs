//! Answers to task tokens, which reach their executions as signals.

use asl_durable::Error;
use asl_durable::engine::{Answer, BoxFuture, Completion, TokenSink, execution_of};
use asl_runtime::CallbackError;

use crate::client::Shared;

impl TokenSink for Shared {
    fn answer<'a>(
        &'a self,
        token: &'a str,
        answer: Answer,
    ) -> BoxFuture<'a, Result<(), CallbackError>> {
        Box::pin(async move {
            match deliver(self, token, answer).await {
                Ok(true) => Ok(()),
                Ok(false) | Err(Error::NotFound(_)) => Err(CallbackError::UnknownToken),
                Err(error) => Err(CallbackError::Engine(error.into())),
            }
        })
    }
}

/// Whether the token was awaited. A signal has no reply, so a query comes first, which also keeps
/// wrong tokens out of the history. An update would do both at once, but a run takes only 2,000.
async fn deliver(shared: &Shared, token: &str, answer: Answer) -> Result<bool, Error> {
    let Some(id) = execution_of(token).filter(|id| !id.is_empty()) else {
        return Ok(false);
    };
    let is_awaited = shared.awaits(&id, token).await?;
    if is_awaited {
        shared
            .signal(&id, &Completion::answer(token, answer))
            .await?;
    }
    Ok(is_awaited)
}
