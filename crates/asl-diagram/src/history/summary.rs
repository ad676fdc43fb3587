//! What became of each state and transition, over all their visits.

use std::collections::{BTreeMap, BTreeSet};

use super::{History, Status, VisitId, VisitKind};

/// What a diagram shows of an execution.
#[derive(Default)]
pub struct Summary<'a> {
    /// By name. A state that was never entered has none, nor one whose visits are all superseded.
    pub states: BTreeMap<&'a str, Tally>,
    /// From, to, and whether by a catcher.
    pub transitions: BTreeSet<(&'a str, &'a str, bool)>,
}

/// The visits of one state.
#[derive(Clone, Copy)]
pub struct Tally {
    /// The most pressing status among them. Superseded visits do not count for it.
    pub status: Status,
    is_current: bool,
    counts: [usize; Status::ALL.len()],
}

impl History {
    /// If `focus` lies in an item of a Map, the Map's other items are left out.
    pub fn summary(&self, focus: Option<VisitId>) -> Summary<'_> {
        let is_item = |&it: &VisitId| matches!(self.visits[it].kind, VisitKind::Item(_));
        let chosen: Vec<_> = self.ancestry(focus).filter(is_item).collect();
        let mut is_shown = vec![true; self.visits.len()];
        let mut summary = Summary::default();
        for (id, visit) in self.visits.iter().enumerate() {
            let is_rival = |&it: &VisitId| it != id && self.visits[it].state == visit.state;
            is_shown[id] = visit.parent.is_none_or(|it| is_shown[it])
                && !(is_item(&id) && chosen.iter().any(is_rival));
            if !is_shown[id] || !visit.is_state() {
                continue;
            }
            let (is_current, status) = (!visit.is_superseded, visit.status);
            let tally = summary.states.entry(&visit.state).or_insert(Tally {
                status,
                is_current,
                counts: Default::default(),
            });
            tally.counts[status as usize] += 1;
            (tally.is_current, tally.status) =
                (is_current, status).max((tally.is_current, tally.status));
            if let Some(from) = visit.previous.map(|it| &self.visits[it]) {
                let by_catcher = from.status == Status::Caught;
                (summary.transitions).insert((&from.state, &visit.state, by_catcher));
            }
        }
        summary.states.retain(|_, tally| tally.is_current);
        let states = &summary.states;
        (summary.transitions)
            .retain(|(from, to, _)| states.contains_key(from) && states.contains_key(to));
        summary
    }
}

impl Tally {
    pub fn count(&self, status: Status) -> usize {
        self.counts[status as usize]
    }

    pub fn visits(&self) -> usize {
        self.counts.iter().sum()
    }
}
