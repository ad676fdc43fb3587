//! Answers to task tokens, which reach their executions as signals.

use asl_durable::Error;
use asl_durable::engine::{Answer, Backoff, BoxFuture, Completion, TokenSink};
use asl_runtime::CallbackError;

use crate::history::Event;
use crate::replay::ReplayedRun;
use crate::retry::Retries;
use crate::service::Service;
use crate::{history, lookup, wire};

impl TokenSink for Service {
    fn answer<'a>(
        &'a self,
        token: &'a str,
        answer: Answer,
    ) -> BoxFuture<'a, Result<(), CallbackError>> {
        Box::pin(async move {
            let Some(id) = wire::workflow_id_of(token) else {
                return Err(CallbackError::UnknownToken);
            };
            let failed = |error: Error| CallbackError::Engine(error.into());
            let completion = Completion::answer(token, answer);
            check(self, &id, token, &completion)
                .await
                .map_err(failed)??;
            let is_taken = self.signal(&id, &completion).await.map_err(failed)?;
            is_taken.then_some(()).ok_or(CallbackError::UnknownToken)
        })
    }
}

/// The inner error says that the history shows the answer would not be taken. A signal has no reply,
/// so this is how the caller learns, and it keeps wrong answers out of the history.
async fn check(
    service: &Service,
    id: &str,
    token: &str,
    answer: &Completion,
) -> Result<Result<(), CallbackError>, Error> {
    let (settings, mut backoff) = (&service.settings, Backoff::default());
    loop {
        let open = lookup::find_open(service, id, Retries::Limited).await?;
        // It has closed or is not listed yet, and SWF's reply to the signal tells which.
        let Some(run) = open.and_then(|info| info.execution) else {
            return Ok(Ok(()));
        };
        let history =
            history::read(&lookup::events(service, &run).await?, &settings.payloads).await?;
        let is_answer = |event: &Event| matches!(event, Event::Completed(Completion::Answer(answered, _)) if answered == token);
        let has_an_answer = history.events.iter().any(is_answer);
        match ReplayedRun::new(&settings.worker.registry, history) {
            Ok((_, decider)) if decider.awaits(token) => {
                return Ok(decider.check(answer).map_err(CallbackError::WrongType));
            }
            Ok(_) => {}
            Err(Error::NotServed { .. }) => return Ok(Ok(())),
            Err(error) => return Err(error),
        }
        // The history that was read may end before the event that made the token.
        if has_an_answer || !backoff.pause(lookup::STALE_READS).await {
            return Ok(Err(CallbackError::UnknownToken));
        }
    }
}
