//! One execution in a store.

use std::fmt;
use std::marker::PhantomData;

use asl_runtime::Value;
use serde::de::DeserializeOwned;

use super::scheduler::{Caller, Change};
use super::{Client, Description, HistoryFilter, Store};
use crate::Error;
use crate::engine::to_output;

/// Names an execution in a [`Store`], and keeps that open. `O` is the workflow's output.
///
/// Dropping it does not affect the execution.
pub struct Handle<O> {
    store: Store,
    id: String,
    output: PhantomData<fn() -> O>,
}

impl<O> Handle<O> {
    pub(super) fn new(store: &Store, id: String) -> Self {
        Self {
            store: store.clone(),
            id,
            output: PhantomData,
        }
    }

    pub(super) fn client(&self) -> Client {
        self.store.client()
    }

    pub(super) fn erase(self) -> Handle<Value> {
        Handle::new(&self.store, self.id)
    }

    /// The execution's key in the store: the workflow's name, `.`, and its own.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Waits for the execution to end. If it does not succeed, the error is [`Error::Execution`].
    /// After any other error it may still be running, and can be awaited again.
    pub async fn result(&self) -> Result<O, Error>
    where
        O: DeserializeOwned + 'static,
    {
        let ending = self.store.0.ending(&self.id, Caller::Store).await?;
        Ok(to_output(ending?)?)
    }

    /// How the execution stands.
    pub async fn describe(&self) -> Result<Description, Error> {
        self.store.client().describe(&self.id).await
    }

    /// The events that are kept, each in the form of AWS's `GetExecutionHistory`.
    pub async fn history(&self) -> Result<Vec<Value>, Error> {
        self.history_after(0, usize::MAX).await
    }

    /// Up to `limit` of the events after the one with this `id`.
    pub async fn history_after(&self, id: u64, limit: usize) -> Result<Vec<Value>, Error> {
        let filter = HistoryFilter::default().after(id).limit(limit);
        let page = self.store.client().history(&self.id, filter).await?;
        Ok(page.into_iter().map(|found| found.event).collect())
    }

    /// Stops the execution, unless it has ended, with its handlers and the children that it waits
    /// for. Its error gets this name and cause.
    pub async fn stop(
        &self,
        error: impl Into<String>,
        cause: impl Into<String>,
    ) -> Result<(), Error> {
        let (error, cause) = (Some(error.into()), Some(cause.into()));
        self.store.client().stop(&self.id, error, cause).await
    }

    /// Carries on with an execution that failed, timed out or was stopped, from where that
    /// happened. States, branches and iterations that had finished are not run again. Retries and
    /// timeouts start afresh.
    pub async fn redrive(&self) -> Result<(), Error> {
        self.store
            .0
            .change(Change::Redrive(self.id.clone(), Caller::Store))
            .await
    }
}

impl<O> Clone for Handle<O> {
    fn clone(&self) -> Self {
        Self::new(&self.store, self.id.clone())
    }
}

impl<O> fmt::Debug for Handle<O> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Handle").field(&self.id).finish()
    }
}
