//! Inputs and outputs. They are sent as text, so that the page's JSON parser cannot round a number.

use std::sync::Arc;

use asl_durable::{Client, Error, HistoryFilter};
use asl_runtime::Value;
use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::json;

use super::histories::Histories;
use super::reply::{Failure, PREVIEW_BYTES, Problem, Reply};
use crate::app::App;

/// The members of an event's details that hold JSON as text, and their labels.
pub(super) const MEMBERS: [(&str, &str); 4] = [
    ("input", "Input"),
    ("parameters", "Parameters"),
    ("output", "Output"),
    (VARIABLES, "Variables assigned"),
];
pub(super) const VARIABLES: &str = "assignedVariables";
/// Stands for the event itself, without those members.
pub(super) const REST: &str = "event";

/// Some JSON of an execution or of one of its events.
pub(super) struct Payload {
    pub text: String,
    event: Option<u64>,
    member: &'static str,
}

impl Payload {
    /// The start of it, and where to find the rest.
    pub fn preview(&self, label: &str) -> serde_json::Value {
        let text = &self.text[..self.text.floor_char_boundary(PREVIEW_BYTES)];
        let rest = json!({"event": self.event, "member": self.member});
        let rest = (text.len() < self.text.len()).then_some(rest);
        json!({"label": label, "text": text, "bytes": self.text.len(), "rest": rest})
    }
}

/// An event with its payloads. It is `null` if it was not asked for, or is no longer kept.
pub(super) struct WholeEvent(Value);

impl WholeEvent {
    pub async fn read(client: &Client, execution: &str, id: Option<u64>) -> Result<Self, Error> {
        let Some(id) = id else {
            return Ok(Self(Value::NULL));
        };
        let filter = HistoryFilter::default()
            .after(id.saturating_sub(1))
            .limit(1);
        let event = client.history(execution, filter).await?.pop();
        Ok(Self(
            event
                .filter(|it| it.id == id)
                .map(|it| it.event)
                .unwrap_or_default(),
        ))
    }

    fn details(&self) -> Option<(&str, &Value)> {
        (self.0.as_object()?.iter()).find(|(key, _)| key.ends_with("EventDetails"))
    }

    pub fn failure(&self) -> Option<Failure> {
        let (_, details) = self.details()?;
        let (error, cause) = (details["error"].as_str(), details["cause"].as_str());
        error
            .or(cause)
            .map(|_| Failure::new(error, cause, PREVIEW_BYTES))
    }

    pub fn payload(&self, member: &'static str) -> Option<Payload> {
        let text = match member {
            REST => self.rest()?.to_string(),
            VARIABLES => {
                let texts = self.details()?.1[member].as_object()?.iter();
                let parsed =
                    texts.filter_map(|(name, it)| Some((name, it.as_str()?.parse().ok()?)));
                parsed.collect::<Value>().to_string()
            }
            _ => self.details()?.1[member].as_str()?.to_owned(),
        };
        let event = self.0["id"].as_u64();
        Some(Payload {
            text,
            event,
            member,
        })
    }

    fn rest(&self) -> Option<Value> {
        let is_payload = |key: &str| {
            let key = key.strip_suffix("Details").unwrap_or(key);
            MEMBERS.iter().any(|(member, _)| *member == key)
        };
        let without_payloads = |value: &Value| match value.as_object() {
            Some(members) => (members.iter().filter(|(key, _)| !is_payload(key)))
                .map(|(key, it)| (key, it.clone()))
                .collect(),
            None => value.clone(),
        };
        let members = self.0.as_object()?.iter();
        Some(
            members
                .map(|(key, it)| (key, without_payloads(it)))
                .collect(),
        )
    }
}

#[derive(Deserialize)]
pub(super) struct Wanted {
    id: String,
    event: Option<u64>,
    #[serde(default)]
    member: String,
}

/// An execution's input, and its output if it has one.
async fn own_payloads(
    client: &Client,
    histories: &Histories,
    id: &str,
) -> Result<Vec<Payload>, Error> {
    let description = histories
        .read(client, id)
        .await?
        .describe(client, id)
        .await?;
    let output = description.result.as_ref().and_then(|it| it.as_ref().ok());
    let payload = |(member, value): (_, Option<&Value>)| {
        let (text, event) = (value?.to_string(), None);
        Some(Payload {
            text,
            event,
            member,
        })
    };
    let both = [("input", Some(&description.input)), ("output", output)];
    Ok(both.into_iter().filter_map(payload).collect())
}

pub(super) async fn of_execution(
    State(app): State<Arc<App>>,
    Extension(histories): Extension<Arc<Histories>>,
    Query(wanted): Query<Wanted>,
) -> Reply {
    let payloads = own_payloads(&app.client, &histories, &wanted.id).await?;
    let labelled = payloads.iter().zip(["Input", "Output"]);
    Ok(Json(
        labelled.map(|(it, label)| it.preview(label)).collect(),
    ))
}

pub(super) async fn whole(
    State(app): State<Arc<App>>,
    Extension(histories): Extension<Arc<Histories>>,
    Query(Wanted { id, event, member }): Query<Wanted>,
) -> Result<String, Problem> {
    let payload = if event.is_some() {
        let event = WholeEvent::read(&app.client, &id, event).await?;
        let mut members = MEMBERS.into_iter().map(|(it, _)| it).chain([REST]);
        members
            .find(|it| *it == member)
            .and_then(|it| event.payload(it))
    } else {
        let payloads = own_payloads(&app.client, &histories, &id).await?;
        payloads.into_iter().find(|it| it.member == member)
    };
    let missing = || Problem::not_found("the store does not have this data");
    payload.map(|it| it.text).ok_or_else(missing)
}
