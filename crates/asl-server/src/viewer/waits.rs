//! What a running execution is waiting for: its innermost states, with their timers and tokens.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use asl_diagram::__private::{Status, VisitId};
use asl_durable::{ActiveState, Description};
use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::histories::{Histories, Reading, visit_position};
use super::reply::{Failure, PAGE_ROWS, Reply, millis, rows};
use super::visits;
use crate::app::App;

/// The most of an error or a cause that a wait's line has room for.
const LINE_BYTES: usize = 300;

pub(super) struct Wait<'a> {
    state: &'a str,
    position: &'a str,
    /// A state in a distributed Map leaves no events, so it has neither of these.
    pub visit: Option<VisitId>,
    active: Option<&'a ActiveState>,
    token: Option<&'a str>,
}

#[derive(Deserialize)]
pub(super) struct Wanted {
    id: String,
    offset: usize,
}

pub(super) async fn list(
    State(app): State<Arc<App>>,
    Extension(histories): Extension<Arc<Histories>>,
    Query(Wanted { id, offset }): Query<Wanted>,
) -> Reply {
    let mut reading = histories.read(&app.client, &id).await?;
    let description = reading.describe(&app.client, &id).await?;
    let waits = of(&description, &reading);
    Ok(Json(rows(waits.iter(), offset, PAGE_ROWS, |it| {
        it.to_json(&reading)
    })))
}

/// Those that have had an error come first.
pub(super) fn of<'a>(description: &'a Description, reading: &Reading) -> Vec<Wait<'a>> {
    let wait = |state: &'a str, position: &'a str| Wait {
        state,
        position,
        visit: reading.visit_at(position),
        active: None,
        token: None,
    };
    let mut waits = Vec::new();
    let mut indexes = HashMap::new();
    for it in &description.active {
        indexes.insert(visit_position(&it.position), waits.len());
        let active = Some(it);
        waits.push(Wait {
            active,
            ..wait(&it.state, &it.position)
        });
    }
    for it in &description.tokens {
        let token = Some(it.token.as_str());
        match indexes.get(&visit_position(&it.position)) {
            Some(&index) => waits[index].token = token,
            None => waits.push(Wait {
                token,
                ..wait(&it.state, &it.position)
            }),
        }
    }
    let owners = waits.iter().filter_map(|it| owner(it.position));
    let owners: HashSet<_> = owners.map(|(it, _)| visit_position(it)).collect();
    // The history may be further on than the description.
    let is_open = |visit: VisitId| reading.history.visits()[visit].status.is_open();
    waits.retain(|it| {
        !owners.contains(&visit_position(it.position)) && it.visit.is_none_or(is_open)
    });
    waits.sort_by_key(|it| Reverse(it.active.is_some_and(|it| it.last_error.is_some())));
    waits
}

/// The position of the Parallel or Map that a position lies in, and the index of its branch or item.
fn owner(position: &str) -> Option<(&str, u64)> {
    let (branch, _step) = position.rsplit_once('.')?;
    let (owner, index) = branch.rsplit_once('.')?;
    Some((owner, index.parse().ok()?))
}

impl Wait<'_> {
    pub fn to_json(&self, reading: &Reading) -> Value {
        let history = &reading.history;
        let visit = self.visit.map(|it| &history.visits()[it]);
        let failure = self.active.and_then(|it| it.last_error.as_ref());
        json!({
            "state": self.state,
            "items": self.items(reading),
            "visit": self.visit.map(|it| visits::key(history, it)),
            "entered": self.active.map(|it| millis(it.entered)),
            "attempt": self.active.map_or(1, |it| it.attempt),
            "isBackingOff": visit.is_some_and(|it| it.status == Status::Retrying),
            "awaitsWorker": visit.is_some_and(|it| it.awaits_worker),
            "failure": failure.map(|it| Failure::new(it.error.as_deref(), it.cause.as_deref(), LINE_BYTES)),
            "wake": self.active.and_then(|it| it.wake).map(millis),
            "token": self.token,
        })
    }

    fn items(&self, reading: &Reading) -> Vec<u64> {
        if let Some(visit) = self.visit {
            return visits::items(&reading.history, visit);
        }
        // The innermost state around it that has a visit is its distributed Map.
        let mut owners = std::iter::successors(owner(self.position), |(it, _)| owner(it));
        let map = owners.find_map(|(it, index)| Some((reading.visit_at(it)?, index)));
        map.map_or_else(Vec::new, |(map, index)| {
            [visits::items(&reading.history, map), vec![index]].concat()
        })
    }
}
