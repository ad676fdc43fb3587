//! The options and settings of a workflow.

use std::any::Any;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::{HandledBy, Workflow};
use crate::arn::Location;
use crate::definition::{Definition, Target};
use crate::execution::Options;
use crate::handler::{Dispatch, Fallback, Spawnable, WorkflowInner};
use crate::{Callbacks, Handler, Limits, Observer};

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

    /// Has `handler` serve the Tasks that have no `fn` line, in each module that is
    /// `#[asl(fallback)]`. Give it in an [`Arc`] to share it among workflows.
    pub fn fallback(mut self, handler: impl Handler) -> Self {
        self.options.fallback = Some(Arc::new(Fallback::new(handler)));
        self
    }

    /// Sets the region in the ARNs of the context object, of child executions and of events. The
    /// default is `us-east-1`. A durable execution keeps the one that it started with.
    pub fn region(mut self, region: impl AsRef<str>) -> Self {
        self.options.location = Location::new(region.as_ref(), self.options.location.account());
        self
    }

    /// Sets the account in the same ARNs. The default is `000000000000`.
    pub fn account(mut self, account: impl AsRef<str>) -> Self {
        self.options.location = Location::new(self.options.location.region(), account.as_ref());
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

    /// Checks that every placeholder, and nothing else, has been [`set`](Self::set), and that
    /// something serves every Task.
    pub fn build(self) -> Result<Workflow<M, H>, BuildError> {
        let (definition, options) = (M::definition(), &self.options);
        let mut faults = setting_faults(definition, options);
        faults.extend(unserved(definition, options, M::Dispatch::IS_UNTYPED));
        faults.extend(options.location.faults());
        BuildError::unless_empty(definition, faults)?;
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

/// Gives the workflow what its built-in integrations need.
pub fn with_aws<M: HandledBy<H>, H>(
    mut builder: Builder<M, H>,
    aws: Arc<dyn Any + Send + Sync>,
) -> Builder<M, H> {
    builder.options.aws = Some(aws);
    builder
}

#[cfg(feature = "testing")]
pub(crate) fn check_settings(
    definition: &'static Definition,
    options: &Options,
) -> Result<(), BuildError> {
    BuildError::unless_empty(definition, setting_faults(definition, options))
}

fn setting_faults(definition: &'static Definition, options: &Options) -> Vec<String> {
    let machines = definition.family_versions();
    let wanted: BTreeSet<&str> = machines.flat_map(|it| it.settings).copied().collect();
    let given: BTreeSet<&str> = options.settings.iter().map(|it| it.0.as_str()).collect();
    let faults = [
        ("needs a value for", &wanted - &given),
        ("has no placeholder", &given - &wanted),
    ];
    let faults = faults.into_iter().filter(|(_, keys)| !keys.is_empty());
    faults
        .map(|(fault, keys)| format!("{fault} `{}`", Vec::from_iter(keys).join("`, `")))
        .collect()
}

/// Names the first Task of each kind that the options give nothing to call.
fn unserved(definition: &'static Definition, options: &Options, is_untyped: bool) -> Vec<String> {
    let (mut built_in, mut left_over) = (None, None);
    for state in definition.family_versions().flat_map(|it| it.states) {
        let first = match state.task().map(|task| &task.target) {
            Some(Target::BuiltIn(..)) if options.aws.is_none() => &mut built_in,
            Some(Target::Fallback(_)) if options.fallback.is_none() && !is_untyped => {
                &mut left_over
            }
            _ => continue,
        };
        first.get_or_insert(state.name);
    }
    let faults = [
        built_in.map(|it| format!("needs `.aws(&sdk_config)` for its built-in Task `{it}`")),
        left_over.map(|it| format!("needs `.fallback(handler)` for its Task `{it}`")),
    ];
    faults.into_iter().flatten().collect()
}

/// A workflow lacks a placeholder's value or what serves a Task, or has an option that is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError {
    workflow: &'static str,
    faults: Vec<String>,
}

impl BuildError {
    fn unless_empty(definition: &Definition, faults: Vec<String>) -> Result<(), Self> {
        if faults.is_empty() {
            return Ok(());
        }
        let workflow = definition.name;
        Err(Self { workflow, faults })
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults = self.faults.join(", and ");
        write!(formatter, "the workflow `{}` {faults}", self.workflow)
    }
}

impl std::error::Error for BuildError {}
