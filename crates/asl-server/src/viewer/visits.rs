//! Visits: how the page names them, what a row says of one, and lists of them.

use std::sync::Arc;

use asl_diagram::__private::{History, VisitId, VisitKind};
use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::histories::Histories;
use super::reply::{ERROR_BYTES, PAGE_ROWS, Problem, Reply, rows, shortened};
use crate::app::App;

#[derive(Deserialize)]
pub(super) struct Wanted {
    id: String,
    /// The visits of this state, or else those inside `parent`.
    state: Option<String>,
    parent: Option<String>,
    status: Option<String>,
    item: Option<String>,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

pub(super) async fn list(
    State(app): State<Arc<App>>,
    Extension(histories): Extension<Arc<Histories>>,
    Query(wanted): Query<Wanted>,
) -> Reply {
    let reading = histories.read(&app.client, &wanted.id).await?;
    let history = &reading.history;
    let parent = wanted.parent.map(|it| find(history, &it)).transpose()?;
    let item = wanted.item.map(|it| it.parse().ok());
    let all = history.visits().iter().enumerate().filter(|&(id, visit)| {
        let is_listed = match &wanted.state {
            Some(state) => visit.is_state() && *visit.state == **state,
            None => visit.parent == parent,
        };
        is_listed
            && (wanted.status.as_ref()).is_none_or(|it| it == visit.status.name())
            && item.is_none_or(|it| items(history, id).pop() == it)
    });
    let limit = wanted.limit.map_or(PAGE_ROWS, |it| it.min(PAGE_ROWS));
    Ok(Json(rows(all, wanted.offset, limit, |(id, _)| {
        row(history, id)
    })))
}

/// A visit's name in URLs: the id of its first event. A branch begins with the same event as its first
/// state, and has a `b` after it.
pub(super) fn key(history: &History, id: VisitId) -> String {
    let event = history.visits()[id].began.event;
    let is_outer = (history.visits().get(id + 1)).is_some_and(|it| it.began.event == event);
    format!("{event}{}", if is_outer { "b" } else { "" })
}

pub(super) fn find(history: &History, wanted: &str) -> Result<VisitId, Problem> {
    let visits = history.visits();
    let event = wanted.trim_end_matches('b').parse().unwrap_or(u64::MAX);
    let first = visits.partition_point(|it| it.began.event < event);
    let found = (first..visits.len())
        .take(2)
        .find(|&it| key(history, it) == wanted);
    found.ok_or_else(|| Problem::not_found("the history has no such visit"))
}

/// The index of each item that a visit is or lies in, outermost first.
pub(super) fn items(history: &History, id: VisitId) -> Vec<u64> {
    let index = |id: VisitId| match history.visits()[id].kind {
        VisitKind::Item(index) => Some(index),
        _ => None,
    };
    let mut items: Vec<_> = history.ancestry(Some(id)).filter_map(index).collect();
    items.reverse();
    items
}

/// The name of the error that an event reports.
pub(super) fn error(history: &History, event: Option<u64>) -> Option<String> {
    let error = history.entry(event?)?.error.as_ref()?;
    Some(shortened(error, ERROR_BYTES))
}

pub(super) fn row(history: &History, id: VisitId) -> Value {
    let visit = &history.visits()[id];
    let (kind, named) = match &visit.kind {
        VisitKind::State(state_type) => (&**state_type, id),
        VisitKind::Branch => ("Branch", visit.children.first().copied().unwrap_or(id)),
        VisitKind::Item(_) => ("Item", id),
    };
    json!({
        "key": key(history, id),
        "kind": kind,
        "state": &*history.visits()[named].state,
        "items": items(history, id),
        "status": visit.status.name(),
        "began": visit.began.time,
        "ended": visit.ended.map(|it| it.time),
        "attempts": visit.attempts.len(),
        "children": visit.children.len(),
        "error": error(history, visit.failure),
    })
}
