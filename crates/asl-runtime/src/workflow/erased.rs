//! A workflow with its types erased, for engines that run each attempt on its own.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;

use ecow::EcoString;
use serde::de::DeserializeOwned;

use super::Texts;
use crate::arn::Location;
use crate::callbacks::CallbackReceiver;
use crate::definition::Definition;
use crate::driver::{Call, Request};
use crate::embedded::{Running, transfer};
use crate::error::failed;
use crate::execution::{Attempt, DurableAttempt, ExecutionInfo, Extras, Options, tracing};
use crate::failure::{Failure, INVALID_INPUT};
use crate::handler::{BoundHandlers, ErasedHandlers};
use crate::sync::BoxFuture;
use crate::{Callbacks, ExecutionError, HandledBy, Limits, Observer, Value, Workflow, value};

type Bind = dyn Fn(&Value) -> Result<Arc<dyn ErasedHandlers<'static>>, Failure> + Send + Sync;

/// A workflow's definition, options and handlers. Its `Data` travels as a [`Value`].
#[doc(hidden)]
#[derive(Clone)]
pub struct ErasedWorkflow {
    definition: &'static Definition,
    /// The same, unless that is an earlier version.
    current: &'static Definition,
    /// Belongs to no execution: it only holds the options and the cache of open `ItemReader`s.
    info: Arc<ExecutionInfo>,
    bind: Arc<Bind>,
    texts: Arc<Texts>,
}

/// The durable execution that a call is from.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct CallingExecution<'a> {
    pub name: &'a str,
    pub incarnation: Option<&'a str>,
    pub location: &'a Location,
    pub data: &'a Value,
}

#[doc(hidden)]
impl ErasedWorkflow {
    pub fn new<M, H>(workflow: &Workflow<M, H>) -> Self
    where
        M: HandledBy<H, Data: DeserializeOwned>,
        H: Send + Sync + 'static,
    {
        let inner = workflow.inner.clone();
        Self {
            definition: M::definition(),
            current: M::definition(),
            info: ExecutionInfo::new(inner.options.clone(), None),
            bind: Arc::new(move |data| match value::from_value(data) {
                Ok(data) => Ok(Arc::new(BoundHandlers {
                    inner: inner.clone(),
                    data,
                })),
                Err(error) => Err(type_mismatch(type_name::<M::Data>(), &error)),
            }),
            texts: Arc::default(),
        }
    }

    /// Like `new`, and with the [`text`](Self::text) of each definition.
    pub fn with_text<M, H>(workflow: &Workflow<M, H>) -> Self
    where
        M: HandledBy<H, Data: DeserializeOwned>,
        H: Send + Sync + 'static,
    {
        let mut texts = Texts::new();
        M::texts(&mut texts);
        Self {
            texts: Arc::new(texts),
            ..Self::new(workflow)
        }
    }

    /// The JSON of `definition`, which is this workflow's or a child's.
    pub fn text(&self, definition: &Definition) -> Option<&'static str> {
        let found = self.texts.iter().find(|(known, _)| known.is(definition));
        found.map(|&(_, text)| text)
    }

    pub fn definition(&self) -> &'static Definition {
        self.definition
    }

    /// The definition that its module's new executions get.
    pub fn current(&self) -> &'static Definition {
        self.current
    }

    /// Makes it an earlier version of a workflow that was compiled apart from it.
    #[must_use]
    pub fn replaced_by(self, current: &Self) -> Self {
        Self {
            current: current.definition,
            ..self
        }
    }

    /// One for each earlier version of its definition.
    pub fn earlier(&self) -> impl Iterator<Item = Self> {
        self.definition.earlier.iter().map(|&definition| Self {
            definition,
            ..self.clone()
        })
    }

    /// The limits of `definition`, which is this workflow's or a child's.
    pub fn limits(&self, definition: &Definition) -> Limits {
        self.options().limits(definition)
    }

    pub fn setting(&self, key: &str) -> &str {
        self.options().setting(key)
    }

    /// The region and the account that new executions get.
    pub fn location(&self) -> &Location {
        &self.options().location
    }

    pub fn traces_payloads(&self) -> bool {
        cfg_select! {
            feature = "tracing" => self.options().trace_payloads,
            _ => false,
        }
    }

    pub fn observers(&self) -> &[Arc<dyn Observer>] {
        &self.options().observers
    }

    pub fn callbacks(&self) -> &Callbacks {
        &self.options().callbacks
    }

    /// Runs the call's handler, guarded against panics, timeouts and missed heartbeats.
    /// `None` means that the Task now waits for its token.
    pub fn call(
        &self,
        call: Call,
        execution: CallingExecution<'_>,
        durable: DurableAttempt,
        heartbeat: Box<dyn Fn() + Send + Sync>,
    ) -> BoxFuture<'static, Result<Option<Value>, Failure>> {
        let extras = Extras {
            name: EcoString::from(execution.name).into(),
            incarnation: execution.incarnation.map(EcoString::from),
            location: Some(execution.location.clone()),
            durable: Some(Box::new(durable)),
            ..Extras::default()
        };
        let info = ExecutionInfo::new(self.info.options.clone(), Some(Box::new(extras)));
        let receiver = Some(Box::new(CallbackReceiver::relaying(heartbeat)));
        match (self.bind)(execution.data) {
            Ok(handlers) => handlers.call(Attempt::new(call, info, receiver)),
            Err(failure) => Box::pin(std::future::ready(Err(failure))),
        }
    }

    /// Runs a workflow without `Data` embedded, as an Express execution, and gives its ARN. `id` tells
    /// it, and its idempotency keys, from others with its name.
    pub fn run_express(
        &self,
        name: &str,
        id: &str,
        input: Value,
    ) -> (String, BoxFuture<'static, Result<Value, ExecutionError>>) {
        let arn = self.location().express_id(self.definition.name, name, id);
        let extras = Extras {
            name: EcoString::from(name).into(),
            incarnation: Some(id.into()),
            express_arn: Some(arn.as_str().into()),
            ..Extras::default()
        };
        let info = ExecutionInfo::new(self.info.options.clone(), Some(Box::new(extras)));
        tracing::begin(&info, self.definition, true);
        let (definition, handlers) = (self.definition, (self.bind)(&Value::NULL).map_err(failed));
        let run = async move { Running::start(definition, handlers?, info, input)?.await };
        (arn, Box::pin(run))
    }

    /// Reads or writes objects.
    pub fn transfer(&self, request: Request) -> BoxFuture<'static, Result<Option<Value>, Failure>> {
        Box::pin(transfer(self.info.clone(), request))
    }

    fn options(&self) -> &Options {
        &self.info.options
    }
}

impl fmt::Debug for ErasedWorkflow {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.definition.name)
    }
}

fn type_mismatch(rust_type: &str, error: &value::Error) -> Failure {
    Failure::named(
        INVALID_INPUT,
        format_args!("The execution's stored data is no `{rust_type}`: {error}"),
    )
}
