//! Answers to task tokens, which reach their executions as signals.

use asl_durable::Error;
use asl_durable::engine::{Answer, BoxFuture, Completion, TokenSink, execution_of};
use asl_runtime::CallbackError;
use tokio::time::Instant;

use crate::service::Service;

impl TokenSink for Service {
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
async fn deliver(service: &Service, token: &str, answer: Answer) -> Result<bool, Error> {
    let Some(id) = execution_of(token).filter(|id| !id.is_empty()) else {
        return Ok(false);
    };
    // The server buffers one query for an execution and refuses the others, so they go one by one.
    let began = Instant::now();
    let mut last_failure = service.locks.lock(&id).await;
    // Without this, each answer in the queue would wait out its own timeout when no worker is up.
    if let Some((_, error)) = last_failure.as_ref().filter(|(time, _)| *time > began) {
        return Err(error.clone());
    }
    let is_awaited = service.awaits(&id, token).await;
    *last_failure = is_awaited
        .clone()
        .err()
        .map(|error| (Instant::now(), error));
    if !is_awaited? {
        return Ok(false);
    }
    service
        .signal(&id, &Completion::answer(token, answer))
        .await?;
    Ok(true)
}
