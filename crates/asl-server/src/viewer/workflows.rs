//! Workflows, their versions and their definitions.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use asl_diagram::__private::{state_names, svg_with_routes};
use asl_diagram::Diagram;
use asl_runtime::Value;
use asl_runtime::value::Object;
use axum::Json;
use axum::extract::{Query, State};
use serde::Deserialize;
use serde_json::json;

use super::reply::{Problem, Reply, millis};
use crate::app::App;
use crate::express::Express;

pub(super) async fn session(State(app): State<Arc<App>>) -> Json<serde_json::Value> {
    Json(json!({"isReadOnly": app.is_read_only, "hasLogin": app.has_login}))
}

pub(super) async fn list(State(app): State<Arc<App>>) -> Reply {
    let mut counts = HashMap::<_, BTreeMap<_, _>>::new();
    for count in app.client.counts().await? {
        let of_version = counts.entry((count.workflow, count.fingerprint));
        (of_version.or_default()).insert(count.status.to_string(), count.executions);
    }
    let mut workflows = BTreeMap::<_, Vec<_>>::new();
    for it in app.client.definitions().await? {
        let key = (it.workflow, it.fingerprint);
        let version = json!({
            "fingerprint": key.1,
            "firstSeen": millis(it.first_seen),
            "isCurrent": it.is_current,
            "isServed": it.is_served,
            "counts": counts.remove(&key).unwrap_or_default(),
        });
        workflows.entry(key.0).or_default().push(version);
    }
    for &name in app.express.keys() {
        workflows.entry(name.to_owned()).or_default();
    }
    let workflow = |(name, versions): (String, Vec<_>)| {
        let is_express = app.express.contains_key(name.as_str());
        json!({"name": name, "isExpress": is_express, "versions": versions})
    };
    Ok(Json(workflows.into_iter().map(workflow).collect()))
}

#[derive(Deserialize)]
pub(super) struct Version {
    workflow: String,
    /// An Express workflow has none.
    fingerprint: Option<String>,
}

pub(super) async fn definition(
    State(app): State<Arc<App>>,
    Query(version): Query<Version>,
) -> Reply {
    let text = if let Some(fingerprint) = &version.fingerprint {
        let stored = app.client.definition(&version.workflow, fingerprint);
        stored.await?.and_then(|it| it.text)
    } else {
        let express = app.express.get(version.workflow.as_str());
        express.and_then(Express::text).map(str::to_owned)
    };
    let Some(text) = text else {
        let problem = "The store has no text of this version, so it cannot be drawn. \
            The text is stored when a process serves it.";
        return Ok(Json(
            json!({"text": null, "svg": null, "problem": problem, "states": []}),
        ));
    };
    let drawn = tokio::task::spawn_blocking(move || draw(&text)).await;
    drawn.map(Json).map_err(Problem::refused)
}

fn draw(text: &str) -> serde_json::Value {
    let mut by_name = HashMap::new();
    add_states(&text.parse().unwrap_or_default(), None, &mut by_name);
    let mut states = Vec::new();
    let svg = Diagram::new(text).and_then(|diagram| {
        let described = |name| {
            by_name
                .remove(name)
                .unwrap_or_else(|| json!({"name": name}))
        };
        states.extend(state_names(&diagram).map(described));
        svg_with_routes(&diagram)
    });
    let problem = (svg.as_ref().err()).map(|it| format!("The definition cannot be drawn: {it}"));
    json!({"text": text, "svg": svg.ok(), "problem": problem, "states": states})
}

/// Describes the states of a machine, a branch or a Map's body, and those inside them.
fn add_states(scope: &Value, owner: Option<&str>, all: &mut HashMap<String, serde_json::Value>) {
    const SCOPES: [&str; 3] = ["Branches", "ItemProcessor", "Iterator"];
    for (name, state) in scope["States"].as_object().iter().flat_map(|it| it.iter()) {
        let members = state.as_object().into_iter().flat_map(Object::iter);
        let own = members.filter(|(key, _)| !SCOPES.contains(key));
        let own: Value = own.map(|(key, value)| (key, value.clone())).collect();
        let inner = SCOPES.map(|key| &state[key]);
        let is_distributed =
            |it: &&Value| it["ProcessorConfig"]["Mode"].as_str() == Some("DISTRIBUTED");
        let description = json!({
            "name": name,
            "type": state["Type"],
            "owner": owner,
            "isDistributed": inner.iter().any(is_distributed),
            "comment": state["Comment"].as_str(),
            "text": own.to_string(),
        });
        all.insert(name.to_owned(), description);
        for scopes in inner {
            for scope in scopes.as_array().unwrap_or(std::slice::from_ref(scopes)) {
                add_states(scope, Some(name), all);
            }
        }
    }
}
