//! Pages of an execution's history.

use std::ops::{ControlFlow, Range};

use asl_runtime::Value;
use serde::{Deserialize, Serialize};

use super::tables::{Tables, unreadable};
use crate::Error;

/// Which events of a history to read. By default, the oldest 100.
#[derive(Clone, Debug)]
#[must_use]
pub struct HistoryFilter {
    ids: Range<u64>,
    is_newest_first: bool,
    limit: usize,
    has_payloads: bool,
}

/// An event, and the part of its execution that it belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HistoryEvent {
    /// Its place in the history, from 1.
    pub id: u64,
    /// The name of its state. It is `None` for an event of the whole execution, and for one that
    /// was stored in format 1.
    pub state: Option<String>,
    /// That state's [position](crate::ActiveState::position), which tells branches and items apart.
    pub position: Option<String>,
    /// The event in the form of AWS's `GetExecutionHistory`.
    pub event: Value,
}

impl Default for HistoryFilter {
    fn default() -> Self {
        Self {
            ids: 0..u64::MAX,
            is_newest_first: false,
            limit: 100,
            has_payloads: true,
        }
    }
}

impl HistoryFilter {
    /// Only those after the event with this id.
    pub fn after(mut self, id: u64) -> Self {
        self.ids.start = id.saturating_add(1);
        self
    }

    /// Only those before the event with this id.
    pub fn before(mut self, id: u64) -> Self {
        self.ids.end = id;
        self
    }

    /// Reads backwards from the end.
    pub fn newest_first(mut self) -> Self {
        self.is_newest_first = true;
        self
    }

    /// At most this many.
    pub fn limit(mut self, limit: usize) -> Self {
        self.limit = limit;
        self
    }

    /// Leaves out inputs, outputs, parameters and assigned variables, so that a page is quick and
    /// small however large those are.
    pub fn without_payloads(mut self) -> Self {
        self.has_payloads = false;
        self
    }

    /// The page of the execution with this id.
    pub(super) fn read(&self, tables: &Tables, id: &str) -> Result<Vec<HistoryEvent>, Error> {
        let key = tables.require(id)?.key;
        let mut page = Vec::new();
        if self.limit == 0 {
            return Ok(page);
        }
        let visited = tables.visit_events(
            key,
            &self.ids,
            self.is_newest_first,
            self.has_payloads,
            |mut event| {
                page.push(HistoryEvent {
                    id: event.id,
                    state: event.state.take(),
                    position: event.position.take(),
                    event: event.into_value(self.has_payloads),
                });
                if page.len() < self.limit {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            },
        );
        visited
            .map(|()| page)
            .map_err(|error| unreadable(id, error))
    }
}
