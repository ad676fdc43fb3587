//! Events in the form of AWS's `GetExecutionHistory`.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::{Details, Event, EventKind, History};
use crate::Value;
use crate::definition::Service;
use crate::failure::Class;
use crate::position::Position;
use crate::value::{Object, ValueInternals};

/// An event taken apart, for a store to keep in a form of its own.
#[doc(hidden)]
pub struct EventParts<K> {
    pub id: u64,
    pub previous_id: u64,
    pub millis: i64,
    pub type_name: String,
    /// Payloads are values here, and JSON text in AWS's form.
    pub details: Vec<(K, Value)>,
}

type Members = Vec<(&'static str, Value)>;

/// Whether the member of an event's details with this key holds the execution's data.
pub fn is_payload(key: &str) -> bool {
    matches!(
        key,
        "input" | "previousInput" | "output" | "parameters" | "assignedVariables"
    )
}

/// Where in its execution an event happened.
pub fn event_position(event: &Event) -> &Position {
    &event.position
}

#[doc(hidden)]
impl EventParts<&'static str> {
    pub fn of(event: &Event) -> Self {
        let type_name = event.type_name();
        Self {
            id: event.id,
            previous_id: event.previous_id,
            millis: event.millis,
            details: event.details(&type_name),
            type_name,
        }
    }
}

impl<K: AsRef<str>> EventParts<K> {
    /// The event in AWS's form.
    pub fn into_value(self) -> Value {
        let seconds = Duration::from_millis(self.millis.try_into().unwrap_or(0)).as_secs_f64();
        let mut event = Value::from_iter([
            ("timestamp", seconds.into()),
            ("type", self.type_name.as_str().into()),
            ("id", self.id.into()),
            ("previousEventId", self.previous_id.into()),
        ]);
        if self.details.is_empty() {
            return event;
        }
        let mut members = Vec::with_capacity(self.details.len() + 1);
        for (key, value) in &self.details {
            let text = |value: &Value| Value::from(value.to_json());
            let whole = || crate::__constant!(r#"{"truncated":false}"#).clone();
            match key.as_ref() {
                "input" => members.extend([("input", text(value)), ("inputDetails", whole())]),
                "output" => members.extend([("output", text(value)), ("outputDetails", whole())]),
                key @ ("parameters" | "previousInput") => members.push((key, text(value))),
                "assignedVariables" => {
                    let variables = value.as_object().into_iter().flat_map(Object::iter);
                    let texts = variables.map(|(name, value)| (name, text(value)));
                    members.extend([
                        ("assignedVariables", texts.collect()),
                        ("assignedVariablesDetails", whole()),
                    ]);
                }
                key => members.push((key, value.clone())),
            }
        }
        event.insert(&details_key(&self.type_name), members.into_iter().collect());
        event
    }
}

/// The member that holds the details of an event of this type.
pub fn details_key(type_name: &str) -> String {
    let shared = ["StateEntered", "StateExited"];
    let subject = shared.into_iter().find(|it| type_name.ends_with(it));
    let mut key = [subject.unwrap_or(type_name), "EventDetails"].concat();
    if let Some(first) = key.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    key
}

impl EventKind {
    /// Stored histories hold these names, so they must never change.
    fn name(self) -> &'static str {
        match self {
            Self::ExecutionStarted => "ExecutionStarted",
            Self::ExecutionSucceeded => "ExecutionSucceeded",
            Self::ExecutionFailed => "ExecutionFailed",
            Self::ExecutionTimedOut => "ExecutionTimedOut",
            Self::ExecutionAborted => "ExecutionAborted",
            Self::ExecutionRedriven => "ExecutionRedriven",
            Self::ExecutionMoved => "ExecutionMoved",
            Self::StateEntered => "StateEntered",
            Self::StateExited => "StateExited",
            Self::StateAborted => "StateAborted",
            Self::StateStarted => "StateStarted",
            Self::StateSucceeded => "StateSucceeded",
            Self::StateFailed => "StateFailed",
            Self::TaskScheduled => "TaskScheduled",
            Self::TaskStarted => "TaskStarted",
            Self::TaskSubmitted => "TaskSubmitted",
            Self::TaskSucceeded => "TaskSucceeded",
            Self::TaskFailed => "TaskFailed",
            Self::TaskTimedOut => "TaskTimedOut",
            Self::MapIterationStarted => "MapIterationStarted",
            Self::MapIterationSucceeded => "MapIterationSucceeded",
            Self::MapIterationFailed => "MapIterationFailed",
            Self::MapIterationAborted => "MapIterationAborted",
            Self::MapRunStarted => "MapRunStarted",
            Self::MapRunSucceeded => "MapRunSucceeded",
            Self::MapRunFailed => "MapRunFailed",
            Self::MapRunAborted => "MapRunAborted",
            Self::MapRunRedriven => "MapRunRedriven",
            Self::EvaluationFailed => "EvaluationFailed",
        }
    }
}

impl Event {
    /// AWS's name for it, such as `ChoiceStateEntered` or `LambdaFunctionFailed`.
    pub fn type_name(&self) -> String {
        let kind = self.kind.name();
        match (
            kind.strip_prefix("Task"),
            self.state.task().map(|task| task.service),
        ) {
            (Some(outcome), Some(Service::Function)) => ["LambdaFunction", outcome].concat(),
            (Some(outcome), Some(Service::Activity)) => ["Activity", outcome].concat(),
            _ if kind.starts_with("State") => [self.state.type_name(), kind].concat(),
            _ => kind.to_owned(),
        }
    }

    pub(super) fn to_value(&self) -> Value {
        EventParts::of(self).into_value()
    }

    fn details(&self, type_name: &str) -> Members {
        let mut members = Members::with_capacity(6);
        let integration = type_name.starts_with("Task") && !type_name.starts_with("TaskState");
        let resource = self.state.task().map_or("", |task| task.resource);
        if integration {
            let name = resource
                .split_once(":::")
                .map_or(resource, |(_, name)| name);
            let split = name
                .match_indices(':')
                .nth(usize::from(name.starts_with("aws-sdk:")));
            let (service, action) =
                split.map_or(("", name), |(at, _)| (&name[..at], &name[at + 1..]));
            members.extend([
                ("resourceType", service.into()),
                ("resource", action.into()),
            ]);
        }
        if matches!(self.kind, EventKind::StateEntered | EventKind::StateExited) {
            members.push(("name", self.state.name.into()));
        }
        match &self.details {
            Details::None | Details::Uncaught => {}
            Details::Input(input) => members.push(("input", input.clone())),
            Details::Output(output) => members.push(("output", output.clone())),
            Details::Scheduled {
                input,
                timeout,
                heartbeat,
                role,
            } => {
                if integration {
                    members.extend([
                        ("region", self.location.region().into()),
                        ("parameters", input.clone()),
                    ]);
                } else {
                    members.push(("resource", resource.into()));
                    members.push(("input", input.clone()));
                }
                members.extend(timeout.map(|seconds| ("timeoutInSeconds", seconds.into())));
                // AWS has no such member for a function, which cannot send heartbeats there.
                let heartbeat = heartbeat.filter(|_| !type_name.starts_with("Lambda"));
                members.extend(heartbeat.map(|seconds| ("heartbeatInSeconds", seconds.into())));
                // An activity's event has no such member.
                let role = role.clone().filter(|_| !type_name.starts_with("Activity"));
                let credentials = role.map(|role| Value::from_iter([("roleArn", role)]));
                members.extend(credentials.map(|it| ("taskCredentials", it)));
            }
            Details::Exited {
                output, assigned, ..
            } => {
                members.push(("output", output.clone()));
                if !assigned.is_empty() {
                    members.push(("assignedVariables", assigned.iter().cloned().collect()));
                }
            }
            Details::Failure(failure) => {
                members.extend(failure.name().map(|name| ("error", name.into())));
                members.extend(failure.cause().map(|cause| ("cause", cause.into())));
                if let Class::Evaluation(field) = failure.class() {
                    members.extend([
                        ("location", field.as_str().into()),
                        ("state", self.state.name.into()),
                    ]);
                }
            }
            Details::Index(index) => {
                members.extend([("name", self.state.name.into()), ("index", (*index).into())]);
            }
            Details::MapRunRedriven(arn, count) => members.extend([
                ("mapRunArn", arn.as_str().into()),
                ("redriveCount", (*count).into()),
            ]),
            Details::Named(key, value) => members.push((key, value.clone())),
            Details::Members(all) => members.extend_from_slice(all),
        }
        if self.kind == EventKind::ExecutionStarted {
            members.push(("roleArn", self.location.role().into()));
        }
        members
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}

impl Serialize for History {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("events", self.events())])
    }
}

#[cfg(test)]
mod tests {
    use super::EventKind::*;

    #[test]
    fn events_have_the_names_of_the_first_release() {
        #[rustfmt::skip]
let kinds = [
            ExecutionStarted, ExecutionSucceeded, ExecutionFailed, ExecutionTimedOut,
            ExecutionAborted, ExecutionRedriven, StateEntered, StateExited, StateAborted,
            StateStarted, StateSucceeded, StateFailed, TaskScheduled, TaskStarted, TaskSubmitted,
            TaskSucceeded, TaskFailed, TaskTimedOut, MapIterationStarted, MapIterationSucceeded,
            MapIterationFailed, MapIterationAborted, MapRunStarted, MapRunSucceeded, MapRunFailed,
            MapRunAborted, EvaluationFailed,
        ];
        let names = "\
            ExecutionStarted ExecutionSucceeded ExecutionFailed ExecutionTimedOut \
            ExecutionAborted ExecutionRedriven StateEntered StateExited StateAborted StateStarted \
            StateSucceeded StateFailed TaskScheduled TaskStarted TaskSubmitted TaskSucceeded \
            TaskFailed TaskTimedOut MapIterationStarted MapIterationSucceeded MapIterationFailed \
            MapIterationAborted MapRunStarted MapRunSucceeded MapRunFailed MapRunAborted \
            EvaluationFailed";
        assert_eq!(kinds.map(super::EventKind::name).join(" "), names);
    }
}
