//! How embedded executions are related: who is stopped with whom, and which children have names.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Poll, Waker};

use tokio::task::AbortHandle;

use super::{Canceller, ExecutionInfo};
use crate::failure::Failure;
use crate::position::Position;
use crate::sync::lock;
use crate::{ExecutionError, Value};

/// An execution's place among its parent and its children.
#[derive(Default)]
pub(crate) struct Family {
    /// How many executions wait for it, each for the next.
    pub depth: u32,
    /// The parent, if that waits for its end.
    pub awaited_by: Weak<ExecutionInfo>,
    /// The children that are stopped or cancelled with it, by the positions of their Tasks.
    dependents: Mutex<HashMap<Position, Dependent>>,
}

type Dependent = (Canceller, AbortHandle);

/// Ties a child to its parent, and stops it when dropped.
pub(crate) struct Dependence<'a> {
    parent: &'a ExecutionInfo,
    position: &'a Position,
}

impl Family {
    pub fn new(depth: u32, awaited_by: Weak<ExecutionInfo>) -> Self {
        Self {
            depth,
            awaited_by,
            dependents: Mutex::default(),
        }
    }
}

impl ExecutionInfo {
    pub fn is_stopped(&self) -> bool {
        self.extras_if_any()
            .is_some_and(|extras| lock(&extras.stop).is_some())
    }

    /// Stops the execution that `task` runs, and at once all that depend on it. If each stopped
    /// only its own children as it was dropped, the last would meanwhile start another.
    pub fn stop(&self, task: &AbortHandle, reason: Failure) {
        let mut stopping: Vec<_> = self.stop_alone(task, reason).collect();
        while let Some((child, task)) = stopping.pop() {
            stopping.extend(child.info.stop_alone(&task, Failure::new(None, None)));
        }
    }

    fn stop_alone(
        &self,
        task: &AbortHandle,
        reason: Failure,
    ) -> impl Iterator<Item = Dependent> + use<> {
        let extras = self.extras();
        lock(&extras.stop).get_or_insert(reason);
        // This cuts short a poll that is under way.
        self.budget.charge(usize::MAX);
        task.abort();
        std::mem::take(&mut *lock(&extras.family.dependents)).into_values()
    }

    /// Cancels the child that the Task at `position` has started and waits for, if there is one.
    pub fn cancel_dependent(&self, position: &Position, error: &Failure) -> bool {
        let dependents = lock(&self.extras().family.dependents);
        let child = dependents.get(position);
        child
            .inspect(|(child, _)| child.cancel(error.clone()))
            .is_some()
    }

    pub fn add_dependent<'a>(
        &'a self,
        position: &'a Position,
        child: Dependent,
    ) -> Option<Dependence<'a>> {
        lock(&self.extras().family.dependents).insert(position.clone(), child);
        let dependence = Dependence {
            parent: self,
            position,
        };
        // A stop on another thread may have just missed this child.
        (!self.is_stopped()).then_some(dependence)
    }

    /// Whether `other` is this execution, or waits for its end through any number of children.
    pub fn is_awaited_by(self: &Arc<Self>, other: &Arc<Self>) -> bool {
        let parent = |info: &Arc<Self>| info.extras().family.awaited_by.upgrade();
        std::iter::successors(Some(self.clone()), parent).any(|info| Arc::ptr_eq(&info, other))
    }
}

impl Drop for Dependence<'_> {
    fn drop(&mut self) {
        let child = lock(&self.parent.extras().family.dependents).remove(self.position);
        if let Some((child, task)) = child {
            child.info.stop(&task, Failure::new(None, None));
        }
    }
}

/// The running children of one workflow's executions that were given a `Name`.
#[derive(Default)]
pub(crate) struct NamedChildren(Mutex<HashMap<ChildKey, Arc<NamedChild>>>);

/// What two starts must have in common to be the same one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ChildKey {
    /// See `ErasedHandlers::identity`.
    pub handlers: usize,
    /// The address of the definition.
    pub definition: usize,
    pub name: String,
    pub input: String,
}

pub(crate) struct NamedChild {
    pub info: Arc<ExecutionInfo>,
    /// Milliseconds since the Unix epoch.
    pub started: i64,
    ending: Mutex<Ending>,
}

#[derive(Default)]
struct Ending {
    outcome: Option<Result<Value, ExecutionError>>,
    waiters: Vec<Waker>,
}

/// A copy of a workflow's options is for another workflow, which has no children yet.
impl Clone for NamedChildren {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl NamedChildren {
    /// The running child with this key, which is `info` unless there was one already.
    pub fn find_or_add(
        &self,
        key: ChildKey,
        info: &Arc<ExecutionInfo>,
        started: i64,
    ) -> Arc<NamedChild> {
        let mut children = lock(&self.0);
        if let Some(first) = children.get(&key).filter(|it| !it.info.is_stopped()) {
            return first.clone();
        }
        let child = Arc::new(NamedChild {
            info: info.clone(),
            started,
            ending: Mutex::default(),
        });
        children.insert(key, child.clone());
        child
    }

    /// Frees the key, and wakes those who wait for the child.
    pub fn end(&self, key: &ChildKey, child: &NamedChild, outcome: Result<Value, ExecutionError>) {
        let mut children = lock(&self.0);
        if (children.get(key)).is_some_and(|known| Arc::ptr_eq(&known.info, &child.info)) {
            children.remove(key);
        }
        drop(children);
        let mut ending = lock(&child.ending);
        ending.outcome = Some(outcome);
        let waiters = std::mem::take(&mut ending.waiters);
        drop(ending);
        waiters.into_iter().for_each(Waker::wake);
    }
}

impl NamedChild {
    pub async fn outcome(&self) -> Result<Value, ExecutionError> {
        let mut slot = None;
        std::future::poll_fn(|cx| {
            let mut ending = lock(&self.ending);
            if let Some(outcome) = &ending.outcome {
                return Poll::Ready(outcome.clone());
            }
            let slot = *slot.get_or_insert_with(|| {
                ending.waiters.push(Waker::noop().clone());
                ending.waiters.len() - 1
            });
            ending.waiters[slot].clone_from(cx.waker());
            Poll::Pending
        })
        .await
    }
}
