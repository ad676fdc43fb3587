//! What a durable execution is started with, on any engine.

use std::fmt;
use std::marker::PhantomData;

use asl_runtime::__private::Definition;
use asl_runtime::__private::engine::{Location, from_input, location_of};
use asl_runtime::{ExecutionError, HandledBy, Value, Workflow};
use serde::Serialize;

use crate::Error;
use crate::engine::{Pin, Policy, Record, random_seed};

/// An execution to start: its workflow, name and input. `O` is the workflow's output.
///
/// The name makes starting idempotent. It is unique among the executions of the workflow,
/// which an engine knows by its module's name. It has 1 to 255 bytes and no control characters. In
/// the `aws` dialect it follows AWS's rule: at most 80 characters, and none of white space and
/// ``<>{}[]?*"#%\^|~`$&,;:/``.
#[must_use]
pub struct Launch<O> {
    definition: &'static Definition,
    name: String,
    input: Encoded,
    data: Encoded,
    context: Vec<(String, Value)>,
    location: Location,
    output: PhantomData<fn() -> O>,
}

type Encoded = Result<Value, ExecutionError>;

impl Launch<Value> {
    /// For a workflow without `Data` whose types are erased.
    #[doc(hidden)]
    pub fn erased(definition: &'static Definition, name: String, input: Value) -> Self {
        Self::of(definition, name, Ok(input), Ok(Value::NULL))
    }
}

impl<O> Launch<O> {
    /// An execution of a workflow that declares no `Data`.
    pub fn new<M, H>(workflow: &Workflow<M, H>, name: impl Into<String>, input: M::Input) -> Self
    where
        M: HandledBy<H, Data = (), Output = O>,
    {
        Self::with_data(workflow, name, input, ())
    }

    /// An execution whose handlers read `data`, which is stored with it.
    pub fn with_data<M, H>(
        workflow: &Workflow<M, H>,
        name: impl Into<String>,
        input: M::Input,
        data: M::Data,
    ) -> Self
    where
        M: HandledBy<H, Data: Serialize, Output = O>,
    {
        Self::of(
            M::definition(),
            name.into(),
            from_input(input),
            from_input(data),
        )
        .located(location_of(workflow))
    }

    fn of(definition: &'static Definition, name: String, input: Encoded, data: Encoded) -> Self {
        Self {
            definition,
            name,
            input,
            data,
            context: Vec::new(),
            location: Location::default(),
            output: PhantomData,
        }
    }

    /// Adds a member to the context object, beside those that AWS has.
    pub fn context(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.context.push((key.to_owned(), value.into()));
        self
    }

    /// Gives an [`erased`](Launch::erased) one its workflow's region and account.
    #[doc(hidden)]
    pub fn located(mut self, location: &Location) -> Self {
        self.location = location.clone();
        self
    }

    /// Whether a new execution may have this name. One that is stored under it may still be given.
    #[doc(hidden)]
    pub fn check_name(&self) -> Result<(), Error> {
        (self.definition.dialect.check_execution_name(&self.name)).map_err(Error::InvalidName)
    }

    /// The record for an engine to store, with a new secret seed.
    #[doc(hidden)]
    pub fn into_record(self, policy: Policy) -> Result<Record, Error> {
        let pin = Pin::of(self.definition);
        let mut record = Record::new(pin, self.name, self.input?, random_seed()?, policy);
        record.data = self.data?;
        record.location = self.location;
        if !self.context.is_empty() {
            record.context = self.context.into_iter().collect();
        }
        Ok(record)
    }
}

impl<O> Clone for Launch<O> {
    fn clone(&self) -> Self {
        let (name, input, data) = (self.name.clone(), self.input.clone(), self.data.clone());
        Self {
            context: self.context.clone(),
            location: self.location.clone(),
            ..Self::of(self.definition, name, input, data)
        }
    }
}

impl<O> fmt::Debug for Launch<O> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Launch")
            .field("workflow", &self.definition.name)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
