//! Lists of events.

use std::collections::HashMap;
use std::sync::Arc;

use asl_diagram::__private::{Entry, History};
use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::histories::Histories;
use super::reply::{PAGE_ROWS, Reply, rows};
use super::visits;
use crate::app::App;

#[derive(Deserialize)]
pub(super) struct Wanted {
    id: String,
    offset: usize,
    /// An event's id, or a part of its type, state or error in any case.
    find: Option<String>,
    /// Only those that report a failure.
    only: Option<String>,
    /// Newest first.
    order: Option<String>,
}

pub(super) async fn list(
    State(app): State<Arc<App>>,
    Extension(histories): Extension<Arc<Histories>>,
    Query(wanted): Query<Wanted>,
) -> Reply {
    let reading = histories.read(&app.client, &wanted.id).await?;
    let history = &reading.history;
    let text = wanted.find.map(|it| it.trim().to_lowercase());
    let id = text.as_ref().and_then(|it| it.parse().ok());
    // A history has few different words, so each is searched once.
    let mut searched = HashMap::new();
    let mut matches = |entry: &Entry, text: &str| {
        let state = entry.visit.map(|it| &history.visits()[it].state);
        let mut words = [Some(&entry.type_name), state, entry.error.as_ref()]
            .into_iter()
            .flatten();
        words.any(|it| {
            let search = || it.to_lowercase().contains(text);
            *searched.entry(it.as_ptr()).or_insert_with(search)
        })
    };
    let mut shown: Vec<_> = (history.entries().iter())
        .filter(|it| wanted.only.is_none() || it.is_failure)
        .filter(|it| {
            id == Some(it.moment.event) || text.as_ref().is_none_or(|text| matches(it, text))
        })
        .collect();
    if wanted.order.is_some() {
        shown.reverse();
    }
    Ok(Json(rows(
        shown.into_iter(),
        wanted.offset,
        PAGE_ROWS,
        |it| row(history, it),
    )))
}

pub(super) fn row(history: &History, entry: &Entry) -> Value {
    json!({
        "id": entry.moment.event,
        "type": &*entry.type_name,
        "time": entry.moment.time,
        "isFailure": entry.is_failure,
        "error": visits::error(history, Some(entry.moment.event)),
        "visit": entry.visit.map(|it| visits::row(history, it)),
    })
}
