//! The viewer: a page in `assets/`, and the JSON that it reads. `assets/types.js` describes the replies.
//!
//! The page is sent a window of each list, and never a whole history. The server reads a history
//! once, without its payloads, and then only the events that have been added.

mod actions;
mod assets;
mod details;
mod events;
mod executions;
mod histories;
mod payload;
mod progress;
mod reply;
mod timeline;
mod visits;
mod waits;
mod workflows;

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Extension, Router};

use self::histories::Histories;
use crate::app::App;

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/ui/", get(assets::page))
        .route("/ui/assets/{file}", get(assets::file))
        .route("/ui/data/session", get(workflows::session))
        .route("/ui/data/workflows", get(workflows::list))
        .route("/ui/data/definition", get(workflows::definition))
        .route("/ui/data/executions", get(executions::list))
        .route("/ui/data/execution", get(progress::get))
        .route("/ui/data/waits", get(waits::list))
        .route("/ui/data/timeline", get(timeline::list))
        .route("/ui/data/visits", get(visits::list))
        .route("/ui/data/visit", get(details::visit))
        .route("/ui/data/events", get(events::list))
        .route("/ui/data/event", get(details::event))
        .route("/ui/data/payloads", get(payload::of_execution))
        .route("/ui/data/payload", get(payload::whole))
        .route("/ui/data/start", post(actions::start))
        .route("/ui/data/stop", post(actions::stop))
        .route("/ui/data/cancel", post(actions::cancel))
        .route("/ui/data/redrive", post(actions::redrive))
        .route("/ui/data/answer", post(actions::answer))
        .layer(Extension(Arc::new(Histories::default())))
}
