//! What one execution did, from the events that `GetExecutionHistory` gives.
//!
//! The events become a tree of visits. Only some events name their state, and none names its branch,
//! so each is placed by its `previousEventId`. That needs no definition.

mod event;
mod placing;
mod summary;
#[cfg(test)]
mod tests;
mod visiting;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use summary::{Summary, Tally};

/// The visits of one execution, built up from its events in order.
#[derive(Default)]
pub struct History {
    /// In the order in which they began, so a visit comes after its parent.
    visits: Vec<Visit>,
    /// The visits of top-level states.
    roots: Vec<VisitId>,
    entries: Vec<Entry>,
    /// Visits by their state and the `previousEventId` of their first event.
    entered_after: HashMap<(u64, Arc<str>), VisitId>,
    /// Visits that have just failed, and whose error no event has given yet.
    unexplained: Vec<VisitId>,
    /// Whether a redrive or a move has yet to enter its state.
    is_resuming: bool,
    /// One copy of each name, type and error.
    words: HashSet<Arc<str>>,
}

/// An index into [`History::visits`].
pub type VisitId = usize;

/// One run of a state, of a Parallel's branch, or of a Map's body.
pub struct Visit {
    pub kind: VisitKind,
    /// For a branch or an item, the name of its Parallel or Map.
    pub state: Arc<str>,
    pub parent: Option<VisitId>,
    pub children: Vec<VisitId>,
    /// The visit that led to it.
    pub previous: Option<VisitId>,
    pub status: Status,
    /// For a branch, this is when its first state was entered.
    pub began: Moment,
    pub ended: Option<Moment>,
    pub attempts: Vec<Attempt>,
    /// The id of the event that has its error.
    pub failure: Option<u64>,
    /// Whether a retry or a redrive has since taken its place.
    pub is_superseded: bool,
    /// Whether it is an activity that no worker has taken yet.
    pub awaits_worker: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VisitKind {
    /// With its `Type`.
    State(Arc<str>),
    Branch,
    /// With its index.
    Item(u64),
}

/// Ordered by how much a reader needs to know of it, the most last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Succeeded,
    /// It had an error, which a catcher took.
    Caught,
    /// It was cut short.
    Aborted,
    Failed,
    Running,
    /// Its latest attempt failed, and nothing has come of that yet.
    Retrying,
}

/// An event's id, and its time in milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub event: u64,
    pub time: i64,
}

/// One attempt of a Task, a Parallel or a Map.
pub struct Attempt {
    pub status: Status,
    pub began: Moment,
    pub ended: Option<Moment>,
    /// The id of the event that has its error.
    pub failure: Option<u64>,
}

/// What is kept of an event.
pub struct Entry {
    pub moment: Moment,
    pub type_name: Arc<str>,
    pub is_failure: bool,
    pub error: Option<Arc<str>>,
    /// The visit that it concerns.
    pub visit: Option<VisitId>,
}

impl History {
    pub fn visits(&self) -> &[Visit] {
        &self.visits
    }

    pub fn roots(&self) -> &[VisitId] {
        &self.roots
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn entry(&self, event: u64) -> Option<&Entry> {
        let index = (self.entries).binary_search_by_key(&event, |it| it.moment.event);
        Some(&self.entries[index.ok()?])
    }

    /// A visit, and then those that it lies in.
    pub fn ancestry(&self, visit: Option<VisitId>) -> impl Iterator<Item = VisitId> {
        std::iter::successors(visit, |&it| self.visits[it].parent)
    }
}

impl Visit {
    /// Whether it is a visit of a state itself, rather than of a branch or an item.
    pub fn is_state(&self) -> bool {
        matches!(self.kind, VisitKind::State(_))
    }
}

impl Status {
    pub const ALL: [Self; 6] = [
        Self::Succeeded,
        Self::Caught,
        Self::Aborted,
        Self::Failed,
        Self::Running,
        Self::Retrying,
    ];

    pub fn is_open(self) -> bool {
        matches!(self, Self::Running | Self::Retrying)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Caught => "caught",
            Self::Aborted => "aborted",
            Self::Failed => "failed",
            Self::Running => "running",
            Self::Retrying => "retrying",
        }
    }
}
