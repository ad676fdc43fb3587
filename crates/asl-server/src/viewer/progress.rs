//! How one execution stands. The page asks for this every second while it runs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use asl_diagram::__private::{History, Status, Tally};
use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::histories::Histories;
use super::reply::{Failure, PREVIEW_BYTES, Reply, millis, rows};
use super::{executions, visits, waits};
use crate::app::App;

/// How many of the things that it waits for are named above the graph.
const FIRST_WAITS: usize = 3;

#[derive(Deserialize)]
pub(super) struct Wanted {
    id: String,
    /// If this lies in an item of a Map, the graph is coloured by that item alone.
    visit: Option<String>,
}

pub(super) async fn get(
    State(app): State<Arc<App>>,
    Extension(histories): Extension<Arc<Histories>>,
    Query(Wanted { id, visit }): Query<Wanted>,
) -> Reply {
    let mut reading = histories.read(&app.client, &id).await?;
    let description = reading.describe(&app.client, &id).await?;
    let history = &reading.history;
    let summary = history.summary(visit.and_then(|it| visits::find(history, &it).ok()));
    let states = summary.states.iter().map(|(name, it)| (name, tally(it)));
    let error = description.result.as_ref().and_then(|it| it.as_ref().err());
    let waits = waits::of(&description, &reading);
    let first = history.entries().first().map(|it| it.moment);
    Ok(Json(json!({
        "now": millis(SystemTime::now()),
        "execution": executions::summary(&description),
        "failure": error.map(|it| Failure::new(it.name(), it.cause(), PREVIEW_BYTES)),
        "failedVisit": error.and_then(|it| failed_visit(history, it.state()?)),
        "waits": rows(waits.iter(), 0, FIRST_WAITS, |it| it.to_json(&reading)),
        "children": description.children.len(),
        "history": {
            "first": first.map_or(1, |it| it.event),
            "read": reading.last_event(),
            "described": description.last_event,
            "last": description.last_event.max(reading.last_event()),
            "began": first.map(|it| it.time),
            "latest": history.entries().last().map(|it| it.moment.time),
            "isLoading": reading.is_behind,
            "problem": reading.problem,
        },
        "states": states.collect::<BTreeMap<_, _>>(),
        "transitions": summary.transitions,
    })))
}

fn tally(tally: &Tally) -> Value {
    let counts = Status::ALL.map(|it| (it.name(), tally.count(it)));
    let counts: BTreeMap<_, _> = counts.into_iter().filter(|(_, it)| *it > 0).collect();
    json!({"status": tally.status.name(), "counts": counts})
}

/// The visit of `state` that ended the execution.
fn failed_visit(history: &History, state: &str) -> Option<String> {
    let all = history.visits().iter().enumerate();
    let of_state = all.filter(|(_, it)| it.is_state() && !it.is_superseded && *it.state == *state);
    let (id, _) = of_state.max_by_key(|(_, it)| (it.status, it.ended.map(|it| it.event)))?;
    Some(visits::key(history, id))
}
