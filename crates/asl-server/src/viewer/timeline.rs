//! The tree of visits as rows, of which the reader opens and closes some.

use std::collections::HashSet;
use std::sync::Arc;

use asl_diagram::__private::{History, Status, VisitId, VisitKind};
use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::json;

use super::histories::Histories;
use super::reply::{PAGE_ROWS, Reply, rows};
use super::visits;
use crate::app::App;

/// A Map with more items than this starts closed, and so do its items.
const FEW_ITEMS: usize = 5;
/// How many failed attempts a row's bar marks.
const MARKED_ATTEMPTS: usize = 20;

#[derive(Deserialize)]
pub(super) struct Wanted {
    id: String,
    offset: usize,
    /// Only visits that have had an error or are unfinished, and those that they lie in.
    only: Option<String>,
    /// Keys, between commas.
    #[serde(default)]
    opened: String,
    #[serde(default)]
    closed: String,
}

pub(super) async fn list(
    State(app): State<Arc<App>>,
    Extension(histories): Extension<Arc<Histories>>,
    Query(wanted): Query<Wanted>,
) -> Reply {
    let reading = histories.read(&app.client, &wanted.id).await?;
    let history = &reading.history;
    let visits = history.visits();
    let [opened, closed] = [&wanted.opened, &wanted.closed].map(|keys| {
        let found = keys.split(',').map(|it| visits::find(history, it));
        found.flatten().collect::<HashSet<_>>()
    });
    let troubled = wanted.only.as_ref().map(|_| troubled(history));
    let is_shown = |id: &VisitId| troubled.as_ref().is_none_or(|it| it[*id]);
    let is_wide = |id: VisitId| {
        let items = &visits[id].children;
        items.len() > FEW_ITEMS && matches!(visits[items[0]].kind, VisitKind::Item(_))
    };
    let is_open = |id: VisitId| {
        let is_small = !is_wide(id) && !visits[id].parent.is_some_and(is_wide);
        opened.contains(&id) || (!closed.contains(&id) && (is_small || troubled.is_some()))
    };

    let mut stack: Vec<_> = history.roots().iter().rev().map(|&id| (id, 0)).collect();
    let in_order = std::iter::from_fn(|| {
        let (id, depth) = stack.pop()?;
        if is_shown(&id) && is_open(id) {
            stack.extend(visits[id].children.iter().rev().map(|&it| (it, depth + 1)));
        }
        Some((id, depth))
    });
    let shown = in_order.filter(|(id, _)| is_shown(id));
    Ok(Json(rows(
        shown,
        wanted.offset,
        PAGE_ROWS,
        |(id, depth)| {
            let failed =
                (visits[id].attempts.iter().rev()).filter(|it| it.status == Status::Failed);
            let spans = failed.filter_map(|it| Some([it.began.time, it.ended?.time]));
            json!({
                "visit": visits::row(history, id),
                "depth": depth,
                "isOpen": is_open(id),
                "failedAttempts": spans.take(MARKED_ATTEMPTS).collect::<Vec<_>>(),
            })
        },
    )))
}

/// For each visit, whether it or one inside it has done anything but succeed at the first attempt.
fn troubled(history: &History) -> Vec<bool> {
    let mut troubled = vec![false; history.visits().len()];
    for (id, visit) in history.visits().iter().enumerate().rev() {
        troubled[id] |= visit.status != Status::Succeeded || visit.attempts.len() > 1;
        if let Some(parent) = visit.parent {
            troubled[parent] |= troubled[id];
        }
    }
    troubled
}
