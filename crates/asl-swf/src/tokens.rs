//! Answers to task tokens, which reach their executions as signals.

use asl_durable::Error;
use asl_durable::engine::{Answer, BoxFuture, Completion, TokenSink, execution_of};
use asl_runtime::CallbackError;

use crate::client::Shared;
use crate::run::Run;
use crate::{history, wire};

impl TokenSink for Shared {
    fn answer<'a>(
        &'a self,
        token: &'a str,
        answer: Answer,
    ) -> BoxFuture<'a, Result<(), CallbackError>> {
        Box::pin(async move {
            let Some(id) = addressee(token) else {
                return Err(CallbackError::UnknownToken);
            };
            let failed = |error: Error| CallbackError::Engine(error.into());
            let completion = Completion::answer(token, answer);
            let is_taken = !is_refuted(self, &id, token).await.map_err(failed)?
                && self.signal(&id, &completion).await.map_err(failed)?;
            is_taken.then_some(()).ok_or(CallbackError::UnknownToken)
        })
    }
}

/// The workflow id that a token claims to be from.
pub fn addressee(token: &str) -> Option<String> {
    execution_of(token)
        .filter(|id| !id.is_empty())
        .map(|id| wire::name(&id))
}

/// Whether the history shows that nothing waits for the token. A signal has no reply, so this is
/// how the caller learns, and it keeps wrong tokens out of the history.
async fn is_refuted(shared: &Shared, id: &str, token: &str) -> Result<bool, Error> {
    let Some(mut latest) = shared.find(id).await?.and_then(|info| info.execution) else {
        return Ok(false);
    };
    if shared.describe(&mut latest).await?.result.is_some() {
        return Ok(true);
    }
    let events = shared.history(&latest).await?;
    let history = history::read(&events, &shared.settings.payloads).await?;
    match Run::replay(&shared.settings.registry, history) {
        Ok((_, decider)) => Ok(!decider.awaits(token)),
        Err(Error::NotServed { .. }) => Ok(false),
        Err(error) => Err(error),
    }
}
