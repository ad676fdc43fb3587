//! Begins and ends visits.

use std::sync::Arc;

use super::{History, Moment, Status, Visit, VisitId, VisitKind};

impl History {
    pub(super) fn begin(
        &mut self,
        kind: VisitKind,
        state: Arc<str>,
        parent: Option<VisitId>,
        began: Moment,
    ) -> VisitId {
        let id = self.visits.len();
        self.visits.push(Visit {
            kind,
            state,
            parent,
            children: Vec::new(),
            previous: None,
            status: Status::Running,
            began,
            ended: None,
            attempts: Vec::new(),
            failure: None,
            is_superseded: false,
            awaits_worker: false,
        });
        match parent {
            Some(parent) => self.visits[parent].children.push(id),
            None => self.roots.push(id),
        }
        id
    }

    pub(super) fn end(&mut self, id: VisitId, status: Status, at: Moment) {
        let visit = &mut self.visits[id];
        (visit.status, visit.ended) = (status, Some(at));
        visit.end_attempt(status, at);
        self.abort_inside(id, at);
    }

    /// Cuts short whatever is still open.
    pub fn abort_all(&mut self, at: Moment) {
        // Where the first events are missing, several visits at the top may be open.
        for index in 0..self.roots.len() {
            self.abort(self.roots[index], at);
        }
    }

    pub(super) fn abort(&mut self, visit: VisitId, at: Moment) {
        if self.visits[visit].status.is_open() {
            self.end(visit, Status::Aborted, at);
        }
    }

    fn abort_inside(&mut self, id: VisitId, at: Moment) {
        let visit = &self.visits[id];
        let count = visit.children.len();
        // The states of a branch or an item follow each other, so only the last can be open.
        let first = if visit.is_state() {
            0
        } else {
            count.saturating_sub(1)
        };
        for index in first..count {
            self.abort(self.visits[id].children[index], at);
        }
    }

    /// Fails the visit `from` and those that it lies in, short of `within`. They share its error.
    pub(super) fn fail(&mut self, from: Option<VisitId>, within: Option<VisitId>, at: Moment) {
        let path = self.ancestry(from).take_while(|&it| Some(it) != within);
        let mut failure = None;
        for id in path.collect::<Vec<_>>() {
            let visit = &mut self.visits[id];
            if visit.status.is_open() {
                visit.failure = visit.failure.or(failure);
                if visit.failure.is_none() {
                    self.unexplained.push(id);
                }
                self.end(id, Status::Failed, at);
            }
            let visit = &self.visits[id];
            failure = visit.failure.filter(|_| visit.status == Status::Failed);
        }
    }

    /// Fails the current attempt of a Parallel or Map, whose last event concerned the visit `from`.
    pub(super) fn fail_inside(&mut self, owner: VisitId, from: Option<VisitId>, at: Moment) {
        self.fail(from, Some(owner), at);
        self.abort_inside(owner, at);
        let culprit = (self.ancestry(from)).find(|&it| self.visits[it].parent == Some(owner));
        let inherited = culprit.and_then(|it| self.visits[it].failure);
        let owner = &mut self.visits[owner];
        owner.failure = owner.failure.or(inherited);
        owner.end_attempt(Status::Failed, at);
    }

    /// Notes that whatever did not finish in this visit is being run again.
    pub(super) fn supersede(&mut self, visit: VisitId) {
        let visit = &mut self.visits[visit];
        if visit.is_superseded || matches!(visit.status, Status::Succeeded | Status::Caught) {
            return;
        }
        visit.is_superseded = true;
        for child in visit.children.clone() {
            self.supersede(child);
        }
    }

    /// Notes that the execution goes back to `state`, which replaces the errors since its last visit.
    pub(super) fn go_back_to(&mut self, state: &str) {
        let is_it = |&&root: &&VisitId| *self.visits[root].state == *state;
        let found = self.roots.iter().rev().find(is_it);
        // Within the last one a redrive keeps what had finished.
        if let Some(&first) = found.filter(|&it| Some(it) != self.roots.last()) {
            for visit in &mut self.visits[first..] {
                visit.is_superseded |= visit.status != Status::Succeeded;
            }
        }
    }
}

impl Visit {
    pub(super) fn is_open_state(&self, state_type: &str) -> bool {
        self.status.is_open() && matches!(&self.kind, VisitKind::State(it) if **it == *state_type)
    }

    pub(super) fn end_attempt(&mut self, status: Status, at: Moment) {
        if let Some(attempt) = self.attempts.last_mut().filter(|it| it.ended.is_none()) {
            (attempt.status, attempt.ended) = (status, Some(at));
            attempt.failure = self.failure;
        }
    }
}
