//! Child workflows, each of which runs as a task of its own.

use std::future::pending;
use std::sync::{Arc, Weak};

use super::{Running, Spawned};
use crate::child::{Child, name_taken};
use crate::definition::Definition;
use crate::error::ended;
use crate::execution::family::{ChildKey, Family, NamedChild};
use crate::execution::{Attempt, tracing};
use crate::failure::Failure;
use crate::handler::ErasedHandlers;
use crate::value::ValueInternals;
use crate::{ExecutionError, Status, Value};

/// The work of a Task that is bound to the workflow `definition`.
pub(super) async fn run(
    handlers: Arc<dyn ErasedHandlers<'static>>,
    definition: &'static Definition,
    attempt: &Attempt,
) -> Result<Value, Failure> {
    let (call, parent) = (&attempt.call, &attempt.execution);
    if parent.is_stopped() {
        return pending().await;
    }
    let limits = parent.options.limits(call.definition);
    let child = attempt.child(definition)?;
    let child = child.nest(parent.extras().family.depth, &limits)?;
    let started = parent.now();
    let awaited_by = if child.is_awaited() {
        Arc::downgrade(parent)
    } else {
        Weak::new()
    };
    let family = Family::new(child.depth, awaited_by);
    let info = parent.child(&child.name, &call.position, family);

    let mut registration = None;
    if call.input["Name"].as_str().is_some() {
        let key = ChildKey {
            handlers: handlers.identity(),
            definition: std::ptr::from_ref(definition).addr(),
            name: child.name.clone(),
            input: child.input.to_json(),
        };
        let named = &parent.options.named_children;
        let first = named.find_or_add(key.clone(), &info, started);
        if !Arc::ptr_eq(&first.info, &info) {
            return share(&first, &child, attempt).await;
        }
        registration = Some(Registration {
            key,
            child: first,
            outcome: None,
        });
    }

    tracing::begin(&info, definition, child.is_awaited());
    let running = Running::start(definition, handlers, info.clone(), child.input.clone())
        .map_err(|error| error.failure)?;
    let spawned = match registration {
        None => running.spawn(),
        Some(registration) => Spawned::new(info, Box::pin(registration.record(running))),
    };
    if !child.is_awaited() {
        attempt.defer();
        return Ok(child.started(started));
    }
    let dependent = (spawned.canceller.clone(), spawned.abort_handle());
    let Some(_dependence) = parent.add_dependent(&call.position, dependent) else {
        return pending().await;
    };
    let outcome = spawned.await;
    if parent.is_stopped() {
        // The child was stopped with it, which is no error for `Retry` or `Catch` to see.
        return pending().await;
    }
    child.ended(started, parent.now(), &outcome)
}

/// Gives the Task the execution that an earlier, equal start made. Only that start can stop it.
async fn share(first: &NamedChild, child: &Child, attempt: &Attempt) -> Result<Value, Failure> {
    let parent = &attempt.execution;
    if !child.is_awaited() {
        attempt.defer();
        return Ok(child.started(first.started));
    }
    if parent.is_awaited_by(&first.info) {
        return Err(name_taken(&child.name));
    }
    let outcome = first.outcome().await;
    child.ended(first.started, parent.now(), &outcome)
}

/// Keeps a child's name on record until it is dropped, however the child ends.
struct Registration {
    key: ChildKey,
    child: Arc<NamedChild>,
    outcome: Option<Result<Value, ExecutionError>>,
}

impl Registration {
    async fn record(mut self, running: Running<'static>) -> Result<Value, ExecutionError> {
        self.outcome.insert(running.await).clone()
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let aborted = || Err(ended(Status::Aborted, Failure::new(None, None)));
        let outcome = self.outcome.take().unwrap_or_else(aborted);
        let named = &self.child.info.options.named_children;
        named.end(&self.key, &self.child, outcome);
    }
}
