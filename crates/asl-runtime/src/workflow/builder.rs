//! The options and settings of a workflow.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::{HandledBy, Workflow};
use crate::definition::Definition;
use crate::execution::Options;
use crate::handler::{Spawnable, WorkflowInner};
use crate::{Callbacks, Limits, Observer};

/// Sets a [`Workflow`]'s options. The child workflows that it starts share them.
#[must_use]
pub struct Builder<M: HandledBy<H>, H> {
    pub(super) handlers: H,
    pub(crate) options: Options,
    pub(super) spawnable: Option<Spawnable<M::Dispatch, H, M::Data>>,
}

impl<M: HandledBy<H>, H: Send + Sync> Builder<M, H> {
    /// Fills the placeholder `${key}` in the definition's string literals.
    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.set(key.into(), value.into());
        self
    }

    /// Replaces the limits of the definition's dialect.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.options.limits = Some(limits);
        self
    }

    /// Has `callbacks` answer its `.waitForTaskToken` Tasks, rather than a handle of its own.
    pub fn callbacks(mut self, callbacks: Callbacks) -> Self {
        self.options.callbacks = callbacks;
        self
    }

    /// Adds an observer of all its executions.
    pub fn observer(mut self, observer: impl Observer) -> Self {
        self.options.observers.push(Arc::new(observer));
        self
    }

    /// Adds inputs, outputs and the causes of errors to its spans, which otherwise hold no data.
    #[cfg(feature = "tracing")]
    pub fn trace_payloads(mut self) -> Self {
        self.options.trace_payloads = true;
        self
    }

    /// Gives the buckets that its `ItemReader`s and `ResultWriter`s name.
    #[cfg(feature = "object-store")]
    pub fn objects(mut self, objects: crate::Objects) -> Self {
        self.options.objects = objects;
        self
    }

    /// Spreads Map iterations and Parallel branches over the runtime's threads, by running each of
    /// their handlers as a tokio task. That pays where handlers keep the CPU busy.
    pub fn spread(mut self) -> Self
    where
        H: 'static,
    {
        self.options.spread = true;
        self.spawnable = Some(Spawnable::NEW);
        self
    }

    /// Checks that every placeholder, and nothing else, has been [`set`](Self::set).
    pub fn build(self) -> Result<Workflow<M, H>, BuildError> {
        check_settings(M::definition(), &self.options)?;
        Ok(self.finish())
    }

    pub(super) fn finish(self) -> Workflow<M, H> {
        let Self {
            handlers,
            options,
            spawnable,
        } = self;
        Workflow {
            inner: Arc::new(WorkflowInner {
                handlers,
                options: Arc::new(options),
                spawnable,
            }),
        }
    }
}

impl<M: HandledBy<H>, H> fmt::Debug for Builder<M, H> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Builder")
            .field("name", &M::definition().name)
            .finish_non_exhaustive()
    }
}

pub(crate) fn check_settings(
    definition: &'static Definition,
    options: &Options,
) -> Result<(), BuildError> {
    let wanted: BTreeSet<&str> = definition
        .family_versions()
        .flat_map(|machine| machine.settings)
        .copied()
        .collect();
    let given: BTreeSet<&str> = options
        .settings
        .iter()
        .map(|(key, _)| key.as_str())
        .collect();
    if wanted == given {
        return Ok(());
    }
    let only_in = |these: &BTreeSet<&str>, those| {
        these
            .difference(those)
            .map(|key| format!("`{key}`"))
            .collect()
    };
    Err(BuildError {
        workflow: definition.name,
        missing: only_in(&wanted, &given),
        unknown: only_in(&given, &wanted),
    })
}

/// A placeholder was not set, or a key that was set is no placeholder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError {
    workflow: &'static str,
    missing: Vec<String>,
    unknown: Vec<String>,
}

impl fmt::Display for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults = [
            ("needs a value for", &self.missing),
            ("has no placeholder", &self.unknown),
        ];
        let faults: Vec<_> = faults
            .iter()
            .filter(|(_, keys)| !keys.is_empty())
            .map(|(fault, keys)| format!("{fault} {}", keys.join(", ")))
            .collect();
        write!(
            formatter,
            "the workflow `{}` {}",
            self.workflow,
            faults.join(", and ")
        )
    }
}

impl std::error::Error for BuildError {}
