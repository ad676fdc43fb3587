//! Events in the form of AWS's `GetExecutionHistory`.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::{Details, Event, EventKind, History};
use crate::definition::Service;
use crate::failure::Class;
use crate::{Value, identity};

type Members = Vec<(&'static str, Value)>;

/// The text of an event in AWS's form.
pub fn event_json(event: &Event) -> String {
    event.to_value().to_json()
}

impl Event {
    /// AWS's name for it, such as `ChoiceStateEntered` or `LambdaFunctionFailed`.
    pub fn type_name(&self) -> String {
        let kind = format!("{:?}", self.kind);
        match (
            kind.strip_prefix("Task"),
            self.state.task().map(|task| task.service),
        ) {
            (Some(outcome), Some(Service::Function)) => format!("LambdaFunction{outcome}"),
            (Some(outcome), Some(Service::Activity)) => format!("Activity{outcome}"),
            _ if kind.starts_with("State") => format!("{}{kind}", self.state.type_name()),
            _ => kind,
        }
    }

    pub(super) fn to_value(&self) -> Value {
        let type_name = self.type_name();
        let seconds = Duration::from_millis(self.millis.try_into().unwrap_or(0)).as_secs_f64();
        let mut event = Value::from_iter([
            ("timestamp", seconds.into()),
            ("type", type_name.as_str().into()),
            ("id", self.id.into()),
            ("previousEventId", self.previous_id.into()),
        ]);
        let details = self.detail_members(&type_name);
        if !details.is_empty() {
            let subject = match self.kind {
                EventKind::StateEntered => "StateEntered",
                EventKind::StateExited => "StateExited",
                _ => &type_name,
            };
            let key = format!(
                "{}{}EventDetails",
                subject[..1].to_lowercase(),
                &subject[1..]
            );
            event.insert(&key, details.into_iter().collect());
        }
        event
    }

    fn detail_members(&self, type_name: &str) -> Members {
        let mut members = Members::new();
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
            Details::None => {}
            Details::Input(input) => members.extend(payload("input", "inputDetails", input)),
            Details::Output(output) => members.extend(payload("output", "outputDetails", output)),
            Details::Scheduled {
                input,
                timeout,
                heartbeat,
            } => {
                if integration {
                    members.extend([
                        ("region", identity::REGION.into()),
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
            Details::Named(key, value) => members.push((key, value.clone())),
        }
        if self.kind == EventKind::ExecutionStarted {
            members.push(("roleArn", identity::ROLE.into()));
        }
        members
    }
}

fn payload(key: &'static str, details: &'static str, value: &Value) -> [(&'static str, Value); 2] {
    [(key, value.to_json().into()), (details, whole())]
}

fn whole() -> Value {
    Value::from_iter([("truncated", false.into())])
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
