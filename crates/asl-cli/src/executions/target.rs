//! An execution that a command is about to change.

use asl_durable::{Client, Description, Error, ExecutionStatus};

use super::list;
use crate::args::Filter;
use crate::table;

/// What the preview shows of it, and what decides whether a change applies.
#[derive(Default)]
pub struct Target {
    pub id: String,
    pub status: String,
    pub state: String,
    pub started: String,
    pub is_running: bool,
    pub is_redrivable: bool,
    pub is_served: bool,
    pub parent: Option<String>,
}

impl Target {
    pub fn of(execution: &Description) -> Self {
        Self {
            id: execution.id.clone(),
            status: execution.status.to_string(),
            state: list::state(execution).unwrap_or_default().to_owned(),
            started: table::time(execution.started),
            is_running: execution.status == ExecutionStatus::Running,
            is_redrivable: execution.is_redrivable,
            is_served: execution.is_served,
            parent: execution.parent.clone(),
        }
    }

    /// Whether it still has the status and the state that `filter` chose it for.
    pub async fn still_matches(&self, client: &Client, filter: &Filter) -> Result<bool, Error> {
        if filter.status.is_none() && filter.state.is_none() {
            return Ok(true);
        }
        let now = client.summary(&self.id, false).await?;
        Ok(filter.status.is_none_or(|status| status == now.status)
            && (filter.state.as_deref()).is_none_or(|state| list::state(&now) == Some(state)))
    }

    /// One that is too damaged to describe can still be stopped, so the store is left to judge.
    pub async fn named(client: &Client, id: &str) -> Result<Self, Error> {
        match client.describe(id).await {
            Err(Error::Format(_)) => Ok(Self {
                id: id.to_owned(),
                status: "damaged".to_owned(),
                is_running: true,
                ..Self::default()
            }),
            described => Ok(Self::of(&described?)),
        }
    }
}
