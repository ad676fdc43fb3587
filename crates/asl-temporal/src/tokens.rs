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
            deliver(self, token, answer)
                .await
                .unwrap_or_else(|error| match error {
                    Error::NotFound(_) => Err(CallbackError::UnknownToken),
                    error => Err(CallbackError::Engine(error.into())),
                })
        })
    }
}

/// The inner error is a refusal of the answer. A signal has no reply, so a query comes first, which also keeps
/// wrong tokens out of the history. An update would do both at once, but a run takes only 2,000.
async fn deliver(
    service: &Service,
    token: &str,
    answer: Answer,
) -> Result<Result<(), CallbackError>, Error> {
    let Some(id) = execution_of(token).filter(|id| !id.is_empty()) else {
        return Ok(Err(CallbackError::UnknownToken));
    };
    let answer = Completion::answer(token, answer);
    // The server buffers one query for an execution and refuses the others, so they go one by one.
    let began = Instant::now();
    let mut last_failure = service.locks.lock(&id).await;
    // Without this, each answer in the queue would wait out its own timeout when no worker is up.
    if let Some((_, error)) = last_failure.as_ref().filter(|(time, _)| *time > began) {
        return Err(error.clone());
    }
    let verdict = service.awaits(&id, token, &answer).await;
    *last_failure = verdict.clone().err().map(|error| (Instant::now(), error));
    let verdict = verdict?;
    if let Some(fault) = verdict.as_str() {
        return Ok(Err(CallbackError::WrongType(fault.to_owned())));
    }
    if verdict.as_bool() != Some(true) {
        return Ok(Err(CallbackError::UnknownToken));
    }
    service.signal(&id, &answer).await.map(Ok)
}
