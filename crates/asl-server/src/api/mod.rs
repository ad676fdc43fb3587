//! The Step Functions API.

use std::sync::Arc;

use axum::routing::{MethodRouter, post};

use crate::app::App;

pub(crate) fn route() -> MethodRouter<Arc<App>> {
    post(async || "{}")
}
