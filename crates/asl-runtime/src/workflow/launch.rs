//! The options of one execution, and the ways to start it.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use ecow::EcoString;

use super::{Execution, Handle, HandledBy, Machine, Run, Steps, TypedMachine, Workflow};
use crate::embedded::Running;
use crate::error::failed;
use crate::execution::{ExecutionInfo, Extras, tracing};
use crate::failure::{DATA_LIMIT, Failure, INVALID_INPUT, INVALID_OUTPUT};
use crate::handler::{BoundHandlers, ErasedHandlers, decode, encode};
use crate::sync::lock;
use crate::value::ValueInternals;
use crate::{ExecutionError, Limits, Observer, Value};

/// Sets the options of one execution. `D` is the [`data`](Self::data) given so far.
#[must_use]
pub struct ExecutionBuilder<M: HandledBy<H>, H, D = ()> {
    pub(super) workflow: Workflow<M, H>,
    pub(crate) extras: Option<Box<Extras>>,
    pub(super) data: D,
}

impl<M: HandledBy<H>, H: Send + Sync, D> ExecutionBuilder<M, H, D> {
    /// Names the execution. The default is a UUID. A name that the dialect does not allow fails
    /// the start with `StepFunctions.InvalidNameException`.
    pub fn name(mut self, name: impl AsRef<str>) -> Self {
        self.extras().name = EcoString::from(name.as_ref()).into();
        self
    }

    /// Gives what handlers read with [`TaskContext::data`](crate::TaskContext::data). A workflow
    /// that declares `Data` cannot start without it.
    pub fn data(self, data: M::Data) -> ExecutionBuilder<M, H, M::Data> {
        ExecutionBuilder {
            workflow: self.workflow,
            extras: self.extras,
            data,
        }
    }

    /// Adds a member to the context object, beside those that AWS has.
    pub fn context(mut self, key: &str, value: impl Into<Value>) -> Self {
        let context = &mut self.extras().context;
        if context.is_null() {
            *context = Value::object([].into());
        }
        context.insert(key, value.into());
        self
    }

    /// Adds an observer of this execution alone.
    pub fn observer(mut self, observer: impl Observer) -> Self {
        self.extras().observers.push(Arc::new(observer));
        self
    }

    /// Sets the execution's clock, which then runs on with tokio's. It is meant for tests.
    pub fn start_time(mut self, time: SystemTime) -> Self {
        self.extras().clock = Extras::clock_at(time).into();
        self
    }

    /// Makes random numbers, UUIDs and jitter repeat from run to run. Task tokens stay unguessable.
    pub fn seed(mut self, seed: u64) -> Self {
        self.extras().seed = Some(seed);
        self
    }

    pub(crate) fn extras(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }
}

impl<M: HandledBy<H, Data = D>, H: Send + Sync, D: Send + Sync + 'static>
    ExecutionBuilder<M, H, D>
{
    /// See [`Workflow::run`].
    pub fn run<'h>(self, input: M::Input) -> Run<'h, M::Output>
    where
        H: 'h,
    {
        M::__run(self, input)
    }

    /// See [`Workflow::run_json`].
    pub fn run_json<'h>(self, input: &str) -> Run<'h, String>
    where
        H: 'h,
    {
        let input = from_text(input, &self.workflow.inner.options.limits(M::definition()));
        Run::new(self.launch(input), |output| Ok(output.to_json()))
    }

    /// See [`Workflow::spawn`].
    pub fn spawn(self, input: M::Input) -> Handle<M::Output>
    where
        H: 'static,
    {
        M::__spawn(self, input)
    }

    /// See [`Workflow::start`].
    pub fn start<'h>(self, input: M::Input) -> Result<Execution<'h, M>, ExecutionError>
    where
        H: 'h,
    {
        self.launch(from_input(input)).map(Execution::new)
    }

    /// See [`Workflow::steps`].
    pub fn steps<'h>(self, input: M::Input) -> Result<Steps<'h, M>, ExecutionError>
    where
        M: TypedMachine,
        H: 'h,
    {
        M::__steps(self, input)
    }

    /// Starts the execution on the driver.
    #[inline]
    pub(super) fn launch<'h>(
        self,
        input: Result<Value, ExecutionError>,
    ) -> Result<Running<'h>, ExecutionError>
    where
        H: 'h,
    {
        let (info, handlers) = self.bind()?;
        start_driver::<M>(handlers, info, input)
    }

    #[inline]
    pub(super) fn bind(self) -> Result<Binding<M, H>, ExecutionError> {
        if let Some(name) = self.extras.as_ref().and_then(|extras| extras.name.get()) {
            crate::child::check_name(M::definition(), name).map_err(failed)?;
        }
        let info = ExecutionInfo::new(self.workflow.inner.options.clone(), self.extras);
        tracing::begin(&info, M::definition(), true);
        let handlers = Arc::new(BoundHandlers {
            inner: self.workflow.inner,
            data: self.data,
        });
        Ok((info, handlers))
    }
}

pub(super) type Bound<M, H> = BoundHandlers<<M as HandledBy<H>>::Dispatch, H, <M as Machine>::Data>;

/// An execution that has its identity and its handlers, but no input yet.
pub(super) type Binding<M, H> = (Arc<ExecutionInfo>, Arc<Bound<M, H>>);

#[inline]
pub(super) fn start_driver<'h, M: Machine>(
    handlers: Arc<dyn ErasedHandlers<'h> + 'h>,
    info: Arc<ExecutionInfo>,
    input: Result<Value, ExecutionError>,
) -> Result<Running<'h>, ExecutionError> {
    let definition = M::definition();
    if M::IS_TYPED {
        lock(&info.options.untyped_states)
            .insert(definition.states[definition.start as usize].name);
    }
    Running::start(definition, handlers, info, input?)
}

impl<M: HandledBy<H>, H, D> fmt::Debug for ExecutionBuilder<M, H, D> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ExecutionBuilder")
            .field("workflow", &self.workflow)
            .finish_non_exhaustive()
    }
}

/// An execution's input as a value.
pub fn from_input<T: serde::Serialize + 'static>(input: T) -> Result<Value, ExecutionError> {
    let cause = |error| {
        format!(
            "The execution's input is no JSON from `{}`: {error}",
            type_name::<T>()
        )
    };
    encode(input).map_err(|error| failed(Failure::named(INVALID_INPUT, cause(error))))
}

/// An execution's output as its declared type.
pub fn to_output<T: serde::de::DeserializeOwned + 'static>(
    output: Value,
) -> Result<T, ExecutionError> {
    let cause = |error| {
        format!(
            "The execution's output is no `{}`: {error}",
            type_name::<T>()
        )
    };
    decode(output).map_err(|error| failed(Failure::named(INVALID_OUTPUT, cause(error))))
}

fn from_text(text: &str, limits: &Limits) -> Result<Value, ExecutionError> {
    if text.len() > limits.payload_bytes {
        let cause = format_args!(
            "The execution's input has {} bytes, over the limit of {}.",
            text.len(),
            limits.payload_bytes
        );
        return Err(failed(Failure::named(DATA_LIMIT, cause)));
    }
    let text = if text.trim_ascii_start().is_empty() {
        "{}"
    } else {
        text
    };
    text.parse().map_err(|error| {
        failed(Failure::named(
            INVALID_INPUT,
            format_args!("The execution's input is not JSON: {error}"),
        ))
    })
}
