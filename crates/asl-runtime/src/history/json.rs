//! Events in the form of AWS's `GetExecutionHistory`.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::{Details, Event, EventKind, History};
use crate::definition::Service;
use crate::failure::Class;
use crate::value::ValueInternals;
use crate::{Value, arn};

type Member = (&'static str, Value);
type Members = Vec<Member>;

/// The text of an event in AWS's form. A store writes many, so no object is built on the way.
pub fn event_json(event: &Event) -> String {
    let (head, details) = event.members();
    let mut text = String::with_capacity(512);
    let mut write = |opening: &str, members: &[(&str, Value)]| {
        for (index, (key, value)) in members.iter().enumerate() {
            text.extend([if index == 0 { opening } else { "," }, "\"", key, "\":"]);
            value.write_json(&mut text);
        }
    };
    write("{", &head);
    if let Some((key, details)) = &details {
        write(&[",\"", key, "\":{"].concat(), details);
        text.push('}');
    }
    text + "}"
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
        let (head, details) = self.members();
        let mut event = Value::from_iter(head);
        if let Some((key, details)) = details {
            event.insert(&key, details.into_iter().collect());
        }
        event
    }

    /// Those that every event has, and its details with their key. No key needs an escape.
    fn members(&self) -> ([Member; 4], Option<(String, Members)>) {
        let type_name = self.type_name();
        let seconds = Duration::from_millis(self.millis.try_into().unwrap_or(0)).as_secs_f64();
        let head = [
            ("timestamp", seconds.into()),
            ("type", type_name.as_str().into()),
            ("id", self.id.into()),
            ("previousEventId", self.previous_id.into()),
        ];
        let details = self.detail_members(&type_name);
        if details.is_empty() {
            return (head, None);
        }
        let subject = match self.kind {
            EventKind::StateEntered => "StateEntered",
            EventKind::StateExited => "StateExited",
            _ => &type_name,
        };
        let mut key = [subject, "EventDetails"].concat();
        key[..1].make_ascii_lowercase();
        (head, Some((key, details)))
    }

    fn detail_members(&self, type_name: &str) -> Members {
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
            Details::Input(input) => members.extend(payload("input", "inputDetails", input)),
            Details::Output(output) => members.extend(payload("output", "outputDetails", output)),
            Details::Scheduled {
                input,
                timeout,
                heartbeat,
                role,
            } => {
                if integration {
                    members.extend([
                        ("region", arn::REGION.into()),
                        ("parameters", input.to_json().into()),
                    ]);
                } else {
                    members.push(("resource", resource.into()));
                    members.extend(payload("input", "inputDetails", input));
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
                members.extend(payload("output", "outputDetails", output));
                if !assigned.is_empty() {
                    let texts = assigned
                        .iter()
                        .map(|(name, value)| (name, value.to_json().into()));
                    members.extend([
                        ("assignedVariables", texts.collect()),
                        ("assignedVariablesDetails", whole()),
                    ]);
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
        }
        if self.kind == EventKind::ExecutionStarted {
            members.push(("roleArn", arn::ROLE.into()));
        }
        members
    }
}

fn payload(key: &'static str, details: &'static str, value: &Value) -> [Member; 2] {
    [(key, value.to_json().into()), (details, whole())]
}

fn whole() -> Value {
    crate::__constant!(r#"{"truncated":false}"#).clone()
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
