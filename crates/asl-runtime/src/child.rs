//! `states:startExecution`: its parameters and its results, for hosts that run a bound workflow.

use crate::arn::Location;
use crate::definition::{Definition, Pattern};
use crate::failure::{Failure, TASK_FAILED, clip};
use crate::value::ValueInternals;
use crate::{ExecutionError, Limits, Status, Value};

/// The length that AWS allows. A parent's cause quotes its child's, which doubles its backslashes,
/// so without a limit a failure deep in a recursion would exhaust memory.
const MAX_CAUSE_CHARS: usize = 32_768;

/// A child execution to start.
pub struct Child {
    pub definition: &'static Definition,
    pub pattern: Pattern,
    pub name: String,
    pub input: Value,
    /// How many executions wait for it, each for the next. [`nest`](Self::nest) sets it.
    pub depth: u32,
    /// Its parent's.
    location: Location,
}

impl Child {
    /// Reads a Task's effective input. `default_name` serves where it has no `Name`.
    pub fn new(
        definition: &'static Definition,
        pattern: Pattern,
        parameters: &Value,
        location: &Location,
        default_name: impl FnOnce() -> String,
    ) -> Result<Self, Failure> {
        let input = input(parameters)?;
        let name = parameters["Name"]
            .as_str()
            .map_or_else(default_name, str::to_owned);
        Ok(Self {
            definition,
            pattern,
            name,
            input,
            depth: 0,
            location: location.clone(),
        })
    }

    /// Fails the Task if the child cannot have the name that it was given.
    pub fn check_name(self) -> Result<Self, Failure> {
        check_name(self.definition, &self.name).map(|()| self)
    }

    /// Fails the Task if the child would nest too deeply. One that nothing waits for starts again
    /// from 0, since a workflow may renew itself that way for ever.
    pub fn nest(mut self, parent_depth: u32, limits: &Limits) -> Result<Self, Failure> {
        if self.pattern == Pattern::Response {
            return Ok(self);
        }
        if parent_depth >= limits.child_depth {
            let cause = format_args!(
                "Child executions would nest deeper than the limit of {} levels.",
                limits.child_depth
            );
            let name = "StepFunctions.ExecutionLimitExceededException";
            return Err(Failure::named(name, cause));
        }
        self.depth = parent_depth + 1;
        Ok(self)
    }

    /// Whether the Task waits for the child, and stops it if it is itself stopped.
    pub fn is_awaited(&self) -> bool {
        matches!(self.pattern, Pattern::Sync | Pattern::SyncParsed)
    }

    /// The result of a Task that does not wait.
    pub fn started(&self, millis: i64) -> Value {
        let id = self.location.execution_id(self.definition.name, &self.name);
        let members = [("ExecutionArn", id.into()), ("StartDate", millis.into())];
        members
            .into_iter()
            .chain(crate::envelope::sdk_metadata())
            .collect()
    }

    /// The result of a Task that waited.
    pub fn ended(
        &self,
        started: i64,
        stopped: i64,
        outcome: &Result<Value, ExecutionError>,
    ) -> Result<Value, Failure> {
        // Each level doubles a cause's backslashes, so none of a deep one's text reaches the top.
        // Cutting it short spares a durable engine thousands of copies of the longest cause.
        let short = (outcome.as_ref().err().filter(|_| self.depth > 64)).map(|error| {
            let cause = error.cause().map(|cause| clip(cause, 512).to_owned());
            Failure::new(error.name().map(str::to_owned), cause)
        });
        let report = Description {
            machine_id: self.location.machine_id(self.definition.name),
            execution_id: self.location.execution_id(self.definition.name, &self.name),
            name: &self.name,
            input: &self.input,
            started: started.into(),
            stopped: stopped.into(),
            outcome: outcome
                .as_ref()
                .map_err(|error| (error.status(), short.as_ref().unwrap_or(&error.failure))),
        };
        let report = report.into_value(self.pattern == Pattern::SyncParsed);
        if outcome.is_ok() {
            Ok(report)
        } else {
            Err(Failure::named(TASK_FAILED, report))
        }
    }
}

/// Refuses a name that no new execution of `definition` may have.
pub(crate) fn check_name(definition: &Definition, name: &str) -> Result<(), Failure> {
    (definition.dialect.check_execution_name(name))
        .map_err(|fault| Failure::named("StepFunctions.InvalidNameException", fault))
}

/// The error of a start whose name, or id, another execution has.
pub fn name_taken(execution: &str) -> Failure {
    let cause = format_args!("The execution `{execution}` already exists.");
    Failure::named("StepFunctions.ExecutionAlreadyExistsException", cause)
}

/// The child's input, which a Task may give as JSON text.
pub(crate) fn input(parameters: &Value) -> Result<Value, Failure> {
    let Some(input) = parameters.get("Input") else {
        return Ok(Value::object([].into()));
    };
    input
        .as_str()
        .map_or_else(|| Ok(input.clone()), str::parse)
        .map_err(|error| {
            Failure::named(
                "StepFunctions.InvalidExecutionInputException",
                format_args!("The Input is text, but not JSON: {error}"),
            )
        })
}

/// How AWS describes a finished child, to a `.sync` Task or in a `ResultWriter`'s files.
pub(crate) struct Description<'a> {
    pub machine_id: String,
    pub execution_id: String,
    pub name: &'a str,
    pub input: &'a Value,
    pub started: Value,
    pub stopped: Value,
    pub outcome: Result<&'a Value, (Status, &'a Failure)>,
}

impl Description<'_> {
    /// Payloads are JSON text unless `parsed`.
    pub fn into_value(self, parsed: bool) -> Value {
        let payload = |value: &Value| {
            if parsed {
                value.clone()
            } else {
                value.to_json().into()
            }
        };
        let included = || Value::from_iter([("Included", true.into())]);
        let mut members = vec![
            ("ExecutionArn", self.execution_id.into()),
            ("Input", payload(self.input)),
            ("InputDetails", included()),
            ("Name", self.name.into()),
            ("RedriveCount", 0.into()),
            ("StartDate", self.started),
            ("StateMachineArn", self.machine_id.into()),
            ("StopDate", self.stopped),
        ];
        match self.outcome {
            Ok(output) => members.extend([
                ("Output", payload(output)),
                ("OutputDetails", included()),
                ("RedriveStatus", "NOT_REDRIVABLE".into()),
                (
                    "RedriveStatusReason",
                    "Execution is SUCCEEDED and cannot be redriven".into(),
                ),
                ("Status", "SUCCEEDED".into()),
            ]),
            Err((status, failure)) => {
                members.extend([
                    ("RedriveStatus", "REDRIVABLE".into()),
                    ("Status", status.to_string().into()),
                ]);
                // AWS names a timeout only in the history.
                if status != Status::TimedOut {
                    members.extend(failure.name().map(|name| ("Error", name.into())));
                    members.extend(
                        failure
                            .cause()
                            .map(|cause| ("Cause", clip(cause, MAX_CAUSE_CHARS).into())),
                    );
                }
            }
        }
        members.sort_unstable_by_key(|&(key, _)| key);
        members.into_iter().collect()
    }
}
