//! The changes that the page can ask for. Each is one call of the store's client.

use std::sync::Arc;

use asl_durable::ExecutionStatus;
use asl_runtime::__private::Dialect;
use asl_runtime::{TaskError, Value};
use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::json;

use super::reply::{Failure, PREVIEW_BYTES, Problem, Reply};
use crate::app::App;

#[derive(Deserialize)]
pub(super) struct Start {
    workflow: String,
    name: String,
    input: String,
}

pub(super) async fn start(State(app): State<Arc<App>>, Json(start): Json<Start>) -> Reply {
    let input = parse("input", &start.input)?;
    let Some(express) = app.express.get(start.workflow.as_str()) else {
        let started = app
            .client
            .start(&start.workflow, &start.name, input)
            .await?;
        if !started.is_new && started.status != ExecutionStatus::Running {
            let id = started.id;
            return Err(Problem::refused(format_args!(
                "the execution `{id}` exists, and has ended"
            )));
        }
        return Ok(Json(json!({"id": started.id})));
    };
    // The name becomes part of an ARN, so AWS's rule holds in either dialect.
    Dialect::Aws
        .check_execution_name(&start.name)
        .map_err(Problem::refused)?;
    let (_, running) = app
        .start_express(express, &start.name, input)
        .map_err(Problem::refused)?;
    let finished = running.await.map_err(Problem::refused)?;
    Ok(Json(match finished.result {
        Ok(output) => json!({"output": output.to_string()}),
        Err(it) => json!({"failure": Failure::new(it.name(), it.cause(), PREVIEW_BYTES)}),
    }))
}

#[derive(Deserialize)]
pub(super) struct Interruption {
    id: String,
    error: Option<String>,
    cause: Option<String>,
}

pub(super) async fn stop(State(app): State<Arc<App>>, Json(it): Json<Interruption>) -> Reply {
    require_running(&app, &it.id).await?;
    app.client
        .stop(&it.id, given(it.error), given(it.cause))
        .await?;
    Ok(Json(json!({})))
}

pub(super) async fn cancel(State(app): State<Arc<App>>, Json(it): Json<Interruption>) -> Reply {
    require_running(&app, &it.id).await?;
    app.client
        .cancel(&it.id, it.cause.unwrap_or_default())
        .await?;
    Ok(Json(json!({})))
}

/// The store takes a stop or a cancel of an ended execution in silence, but a person should be told.
async fn require_running(app: &App, id: &str) -> Result<(), Problem> {
    match app.client.describe(id).await {
        Ok(it) if it.status != ExecutionStatus::Running => {
            let status = it.status;
            Err(Problem::refused(format_args!(
                "it has already ended, with the status {status}"
            )))
        }
        _ => Ok(()),
    }
}

#[derive(Deserialize)]
pub(super) struct Redrive {
    id: String,
    state: Option<String>,
    input: Option<String>,
}

pub(super) async fn redrive(State(app): State<Arc<App>>, Json(it): Json<Redrive>) -> Reply {
    let input = given(it.input).map(|it| parse("input", &it)).transpose()?;
    match it.state.filter(|it| !it.is_empty()) {
        Some(state) => app.client.redrive_from(&it.id, state, input).await?,
        None => app.client.redrive(&it.id).await?,
    }
    Ok(Json(json!({})))
}

#[derive(Deserialize)]
pub(super) struct Answer {
    token: String,
    /// Without it, the answer is a failure.
    output: Option<String>,
    error: Option<String>,
    cause: Option<String>,
}

pub(super) async fn answer(State(app): State<Arc<App>>, Json(it): Json<Answer>) -> Reply {
    let callbacks = app.client.callbacks();
    let answered = if let Some(output) = &it.output {
        callbacks.succeed(&it.token, parse("output", output)?).await
    } else {
        let error = TaskError::from_parts(given(it.error), given(it.cause));
        callbacks.fail(&it.token, error).await
    };
    answered.map_err(Problem::refused)?;
    Ok(Json(json!({})))
}

/// A field that was left blank counts as absent.
fn given(field: Option<String>) -> Option<String> {
    field.filter(|it| !it.trim().is_empty())
}

fn parse(what: &str, text: &str) -> Result<Value, Problem> {
    // Text that is pasted from a file may begin with its byte order mark.
    let value = text.trim_start_matches('\u{feff}').parse();
    value.map_err(|error| Problem::refused(format_args!("the {what} is not JSON: {error}")))
}
