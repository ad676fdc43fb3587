//! The page and its files, which are compiled in.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse};

macro_rules! files {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../assets/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "actions.js",
    "api.js",
    "colours.css",
    "controls.css",
    "details.js",
    "diagnosis.js",
    "dialog.js",
    "dom.js",
    "events.js",
    "execution-heading.js",
    "execution-page.js",
    "execution-table.js",
    "executions-page.js",
    "format.js",
    "graph.css",
    "graph.js",
    "icon.svg",
    "inspector.js",
    "json.js",
    "lists.css",
    "long-list.js",
    "main.js",
    "panes.css",
    "parts.js",
    "poll.js",
    "route.js",
    "status.js",
    "theme.js",
    "timeline.js",
    "viewer.css",
    "visit-list.js",
    "workflow-page.js",
    "workflows-page.js",
];

pub(super) async fn page() -> Html<&'static str> {
    Html(include_str!("../../assets/index.html"))
}

pub(super) async fn file(Path(name): Path<String>) -> Result<impl IntoResponse, StatusCode> {
    let file = FILES.iter().find(|(it, _)| *it == name);
    let (_, text) = file.ok_or(StatusCode::NOT_FOUND)?;
    let content_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Ok(([(CONTENT_TYPE, content_type)], *text))
}
