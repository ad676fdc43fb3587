//! Lists of executions.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use asl_durable::{Client, Description, Error, ExecutionStatus, Filter, HistoryFilter};
use axum::Json;
use axum::extract::{Query, State};
use serde::Deserialize;
use serde_json::{Value, json};

use super::reply::{ERROR_BYTES, Problem, Reply, millis, sentence, shortened};
use crate::app::App;

const PAGE_EXECUTIONS: usize = 50;

#[derive(Deserialize)]
pub(super) struct Wanted {
    /// An execution's name, id or ARN. With it, the other members do not count.
    name: Option<String>,
    workflow: Option<String>,
    status: Option<String>,
    state: Option<String>,
    fingerprint: Option<String>,
    parent: Option<String>,
    since: Option<u64>,
    until: Option<u64>,
    cursor: Option<String>,
}

pub(super) async fn list(State(app): State<Arc<App>>, Query(wanted): Query<Wanted>) -> Reply {
    let mut damaged = Vec::new();
    let (executions, next) = if let Some(name) = &wanted.name {
        (named(&app.client, name, &mut damaged).await?, None)
    } else {
        let page = app.client.list(wanted.filter()?).await?;
        (page.executions, page.next)
    };
    let mut rows = Vec::new();
    for it in &executions {
        let mut row = summary(it);
        row["error"] = error_name(&app.client, it).await.into();
        rows.push(row);
    }
    let now = millis(SystemTime::now());
    Ok(Json(
        json!({"now": now, "executions": rows, "damaged": damaged, "next": next}),
    ))
}

impl Wanted {
    fn filter(self) -> Result<Filter, Problem> {
        fn with<T>(filter: Filter, value: Option<T>, set: fn(Filter, T) -> Filter) -> Filter {
            value.into_iter().fold(filter, set)
        }
        let time = |millis| UNIX_EPOCH.checked_add(Duration::from_millis(millis));
        let status = self.status.map(|it| it.parse::<ExecutionStatus>());
        let mut filter = Filter::default().without_payloads().limit(PAGE_EXECUTIONS);
        filter = with(
            filter,
            status.transpose().map_err(Problem::refused)?,
            Filter::status,
        );
        filter = with(filter, self.workflow, Filter::workflow);
        filter = with(filter, self.state, Filter::state);
        filter = with(filter, self.fingerprint, Filter::fingerprint);
        filter = with(filter, self.parent, Filter::parent);
        filter = with(filter, self.since.and_then(time), Filter::since);
        filter = with(filter, self.until.and_then(time), Filter::until);
        Ok(with(filter, self.cursor, Filter::cursor))
    }
}

/// The execution that has this id or ARN, and those that have this name in any workflow. The ids of
/// those that cannot be described are added to `damaged`.
async fn named(
    client: &Client,
    name: &str,
    damaged: &mut Vec<String>,
) -> Result<Vec<Description>, Error> {
    let definitions = client.definitions().await?;
    let ids = definitions
        .iter()
        .map(|it| format!("{}.{name}", it.workflow));
    let own_id = match name.splitn(8, ':').collect::<Vec<_>>()[..] {
        ["arn", _, "states", _, _, "execution", workflow, name] => format!("{workflow}.{name}"),
        _ => name.to_owned(),
    };
    let mut found = Vec::new();
    for id in ids.chain([own_id]).collect::<BTreeSet<_>>() {
        match client.describe(&id).await {
            Err(Error::NotFound(_)) => {}
            Err(Error::Format(_)) => damaged.push(id),
            description => found.push(description?),
        }
    }
    Ok(found)
}

/// A list has no results, since those can be large. The last event has the error too.
async fn error_name(client: &Client, execution: &Description) -> Option<String> {
    if matches!(
        execution.status,
        ExecutionStatus::Running | ExecutionStatus::Succeeded
    ) {
        return None;
    }
    let filter = HistoryFilter::default()
        .newest_first()
        .limit(1)
        .without_payloads();
    let last = client
        .history(&execution.id, filter)
        .await
        .ok()?
        .pop()?
        .event;
    let details = last
        .as_object()?
        .iter()
        .find(|(key, _)| key.starts_with("execution"))?
        .1;
    Some(shortened(details["error"].as_str()?, ERROR_BYTES))
}

pub(super) fn summary(it: &Description) -> Value {
    json!({
        "id": it.id,
        "workflow": it.workflow,
        "name": it.name,
        "fingerprint": it.fingerprint,
        "status": it.status.to_string(),
        "state": it.state.as_ref().or(it.error_state.as_ref()),
        "started": millis(it.started),
        "stopped": it.stopped.map(millis),
        "redriveCount": it.redrive_count,
        "isServed": it.is_served,
        "isRedrivable": it.is_redrivable,
        "parent": it.parent,
        "fault": it.fault.as_ref().map(sentence),
    })
}
