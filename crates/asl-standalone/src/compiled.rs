//! The little that is compiled for each workflow.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::SystemTime;

use asl_runtime::{Event, History, Machine, Run, Untyped, Value, Workflow};

use crate::error::Error;
use crate::handler::MockHandler;
use crate::request::Setup;

/// A generated module, whatever its type.
pub struct Compiled {
    build: fn(&Parts<'_>) -> Result<Box<dyn Built>, Error>,
}

/// What makes a workflow of a machine.
pub(crate) struct Parts<'a> {
    setup: &'a Setup,
    handler: Arc<MockHandler>,
    observer: Option<Arc<Observe>>,
    #[cfg(feature = "aws")]
    aws: crate::aws::Aws,
}

#[cfg_attr(
    not(feature = "aws"),
    expect(clippy::unused_async, reason = "only the client of AWS has to wait")
)]
impl<'a> Parts<'a> {
    pub async fn new(
        setup: &'a Setup,
        handler: MockHandler,
        observer: Option<Arc<Observe>>,
    ) -> Result<Self, Error> {
        Ok(Self {
            setup,
            handler: Arc::new(handler),
            observer,
            #[cfg(feature = "aws")]
            aws: crate::aws::client(setup).await?,
        })
    }

    /// Waits until the jobs of cancelled `.sync` Tasks have been told to stop.
    pub async fn flush(&self) {
        #[cfg(feature = "aws")]
        self.aws.flush().await;
    }
}

pub(crate) type Observe = dyn Fn(&Event) + Send + Sync;

/// A workflow, whatever its machine.
pub(crate) trait Built {
    fn run(
        &self,
        input: &str,
        name: Option<&str>,
        history: Option<History>,
    ) -> Run<'static, String>;

    #[cfg(feature = "serve")]
    fn erase(&self) -> asl_durable::engine::ErasedWorkflow;
}

/// A machine for which no types are declared.
pub trait Undeclared: Machine<Input = Value, Output = Value, Data = ()> {}

impl<M: Machine<Input = Value, Output = Value, Data = ()>> Undeclared for M {}

impl Compiled {
    /// That of the module whose `Machine` is `M`.
    pub fn of<M: Undeclared>() -> Self {
        Self { build: build::<M> }
    }

    pub(crate) fn build(&self, parts: &Parts<'_>) -> Result<Box<dyn Built>, Error> {
        (self.build)(parts)
    }
}

fn build<M: Undeclared>(parts: &Parts<'_>) -> Result<Box<dyn Built>, Error> {
    let setup = parts.setup;
    let mut builder = Workflow::<M, _>::builder(Untyped(parts.handler.clone()))
        .region(&setup.region)
        .account(&setup.account);
    let (family, mut missing) = (M::definition().family(), BTreeSet::new());
    for &key in family.iter().flat_map(|definition| definition.settings) {
        if let Some(value) = setup.settings.get(key) {
            builder = builder.set(key, value);
        } else {
            missing.insert(format!("`--substitute {key}=VALUE`"));
        }
    }
    if !missing.is_empty() {
        let missing = missing.into_iter().collect::<Vec<_>>().join(", ");
        let name = M::definition().name;
        return Err(format!("the placeholders of `{name}` need values: {missing}").into());
    }
    if let Some(observer) = parts.observer.clone() {
        builder = builder.observer(move |event: &Event| observer(event));
    }
    #[cfg(feature = "aws")]
    {
        builder = asl_aws::WithAws::aws(builder, &parts.aws);
    }
    #[cfg(feature = "object-store")]
    {
        let buckets = setup.buckets.iter();
        builder = builder.objects(
            buckets.fold(asl_runtime::Objects::new(), |objects, (name, folder)| {
                objects.folder(name, folder)
            }),
        );
    }
    Ok(Box::new(builder.build()?))
}

impl<M: Undeclared> Built for Workflow<M, Untyped<Arc<MockHandler>>> {
    fn run(
        &self,
        input: &str,
        name: Option<&str>,
        history: Option<History>,
    ) -> Run<'static, String> {
        // With a start time the execution's clock is tokio's, which may be told to skip waits.
        let mut execution = self.execution().start_time(SystemTime::now());
        if let Some(name) = name {
            execution = execution.name(name);
        }
        if let Some(history) = history {
            execution = execution.observer(history);
        }
        execution.run_json(input)
    }

    #[cfg(feature = "serve")]
    fn erase(&self) -> asl_durable::engine::ErasedWorkflow {
        asl_durable::engine::ErasedWorkflow::with_text(self)
    }
}
