//! All that is known of one visit or one event.

use std::sync::Arc;

use asl_diagram::__private::{History, Status, Visit};
use asl_durable::{Client, Error};
use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::histories::Histories;
use super::payload::{MEMBERS, Payload, REST, VARIABLES, WholeEvent};
use super::reply::{Problem, Reply};
use super::{events, visits, waits};
use crate::app::App;

/// How many of a visit's attempts are listed. The list of events has them all.
const LATEST_ATTEMPTS: usize = 20;

#[derive(Deserialize)]
pub(super) struct WantedVisit {
    id: String,
    visit: String,
}

pub(super) async fn visit(
    State(app): State<Arc<App>>,
    Extension(histories): Extension<Arc<Histories>>,
    Query(WantedVisit { id, visit }): Query<WantedVisit>,
) -> Reply {
    let client = &app.client;
    let mut reading = histories.read(client, &id).await?;
    let description = reading.describe(client, &id).await?;
    let history = &reading.history;
    let index = visits::find(history, &visit)?;
    let visit = &history.visits()[index];
    let mut path: Vec<_> = history
        .ancestry(visit.parent)
        .map(|it| visits::row(history, it))
        .collect();
    path.reverse();
    let waits = waits::of(&description, &reading);
    let wait = waits.iter().find(|it| it.visit == Some(index));
    let failure = WholeEvent::read(client, &id, visit.failure)
        .await?
        .failure();
    let payloads = payloads(client, &id, history, visit).await?;
    Ok(Json(json!({
        "visit": visits::row(history, index),
        "path": path,
        "failure": failure,
        "wait": wait.map(|it| it.to_json(&reading)),
        "attempts": attempts(history, visit),
        "payloads": payloads,
    })))
}

fn attempts(history: &History, visit: &Visit) -> Vec<Value> {
    let latest = visit
        .attempts
        .iter()
        .enumerate()
        .rev()
        .take(LATEST_ATTEMPTS);
    let rows = latest.map(|(index, it)| {
        json!({
            "number": index + 1,
            "status": it.status.name(),
            "event": it.failure.unwrap_or(it.began.event),
            "began": it.began.time,
            "ended": it.ended.map(|it| it.time),
            "error": visits::error(history, it.failure),
        })
    });
    rows.collect()
}

async fn payloads(
    client: &Client,
    id: &str,
    history: &History,
    visit: &Visit,
) -> Result<Vec<Value>, Error> {
    // A branch or an item has the input of its first state, and the output of its last.
    let (first, last) = if visit.is_state() {
        (Some(visit), Some(visit))
    } else {
        let state = |it: &usize| &history.visits()[*it];
        (
            visit.children.first().map(state),
            visit.children.last().map(state),
        )
    };
    let has_output = matches!(visit.status, Status::Succeeded | Status::Caught);
    let exit = last.filter(|_| has_output).and_then(|it| it.ended);
    let attempt = visit.attempts.last();

    let entered = WholeEvent::read(client, id, first.map(|it| it.began.event)).await?;
    let scheduled = WholeEvent::read(client, id, attempt.map(|it| it.began.event)).await?;
    let returned =
        WholeEvent::read(client, id, attempt.and_then(|it| Some(it.ended?.event))).await?;
    let exited = WholeEvent::read(client, id, exit.map(|it| it.event)).await?;

    let (input, output) = (entered.payload("input"), exited.payload("output"));
    let differs =
        |it: &Payload, other: Option<&Payload>| other.is_none_or(|other| other.text != it.text);
    let argument = scheduled
        .payload("input")
        .or_else(|| scheduled.payload("parameters"));
    let argument = argument.filter(|it| differs(it, input.as_ref()));
    let result = returned
        .payload("output")
        .filter(|it| differs(it, output.as_ref()));
    let all = [
        ("Input", input),
        ("Sent to the task", argument),
        ("The task's result", result),
        ("Output", output),
        ("Variables assigned", exited.payload(VARIABLES)),
    ];
    Ok(all
        .into_iter()
        .filter_map(|(label, it)| Some(it?.preview(label)))
        .collect())
}

#[derive(Deserialize)]
pub(super) struct WantedEvent {
    id: String,
    event: u64,
}

pub(super) async fn event(
    State(app): State<Arc<App>>,
    Extension(histories): Extension<Arc<Histories>>,
    Query(WantedEvent { id, event }): Query<WantedEvent>,
) -> Reply {
    let reading = histories.read(&app.client, &id).await?;
    let entry = reading.history.entry(event);
    let entry = entry.ok_or_else(|| Problem::not_found("the history has no such event"))?;
    let whole = WholeEvent::read(&app.client, &id, Some(event)).await?;
    let members = MEMBERS.into_iter().chain([(REST, "Event")]);
    let payloads =
        members.filter_map(|(member, label)| Some(whole.payload(member)?.preview(label)));
    Ok(Json(json!({
        "event": events::row(&reading.history, entry),
        "failure": whole.failure(),
        "payloads": payloads.collect::<Vec<_>>(),
    })))
}
