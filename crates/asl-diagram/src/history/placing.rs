//! Finds the visit that an event belongs to, and applies the event to it.

use std::sync::Arc;

use serde_json::Value;

use super::event::Event;
use super::{Attempt, Entry, History, Moment, Status, Visit, VisitId, VisitKind};

impl History {
    /// Adds the next event. One that is not later than the last is ignored.
    pub fn push(&mut self, event: &Value) -> Result<(), String> {
        let event = Event::read(event).ok_or("an event lacks its `id` or its `type`")?;
        if (self.entries.last()).is_some_and(|it| it.moment.event >= event.moment.event) {
            return Ok(());
        }
        if !event.is_failure() && !event.type_name.ends_with("Aborted") {
            self.unexplained.clear();
        }
        let entry = Entry {
            moment: event.moment,
            visit: self.place(&event),
            type_name: self.word(event.type_name),
            is_failure: event.is_failure(),
            error: event.error.map(|it| self.word(it)),
        };
        self.entries.push(entry);
        Ok(())
    }

    fn place(&mut self, event: &Event) -> Option<VisitId> {
        let before = self.entry(event.previous).and_then(|it| it.visit);
        if let Some(what) = event.type_name.strip_prefix("Execution") {
            self.on_execution(what, before, event.moment);
            None
        } else if let Some(what) = event.type_name.strip_prefix("MapIteration") {
            self.on_iteration(what, before, event)
        } else if let Some((state_type, what)) = event.type_name.split_once("State") {
            self.on_state(state_type, what, before, event)
        } else {
            self.on_attempt(before, event)
        }
    }

    fn on_execution(&mut self, what: &str, before: Option<VisitId>, at: Moment) {
        if what == "Failed" {
            self.fail(before, None, at);
            for visit in std::mem::take(&mut self.unexplained) {
                self.visits[visit].failure = Some(at.event);
            }
        }
        self.abort_all(at);
        if let ("Redriven" | "Moved", Some(&last)) = (what, self.roots.last()) {
            self.supersede(last);
            self.is_resuming = true;
        }
    }

    fn on_iteration(
        &mut self,
        what: &str,
        before: Option<VisitId>,
        event: &Event,
    ) -> Option<VisitId> {
        let at = event.moment;
        let is_map = |it: &Visit| event.name.is_none_or(|name| *it.state == *name);
        let map = self
            .find(before, |it| it.is_open_state("Map") && is_map(it))
            .or_else(|| self.assume_map(event))?;
        if what == "Started" {
            let index = (event.index).unwrap_or(self.visits[map].children.len() as u64);
            let state = self.visits[map].state.clone();
            return Some(self.begin(VisitKind::Item(index), state, Some(map), at));
        }
        let item = match event.index {
            Some(index) => self.item(map, index),
            None => self.find(before, |it| it.parent == Some(map)),
        }?;
        match what {
            "Succeeded" => self.end(item, Status::Succeeded, at),
            "Failed" => self.fail(before, Some(map), at),
            _ => self.abort(item, at),
        }
        Some(item)
    }

    /// A visit for a Map that was entered before the first event that is left.
    fn assume_map(&mut self, event: &Event) -> Option<VisitId> {
        let (state, kind) = (self.word(event.name?), self.word("Map"));
        let key = (u64::MAX, state.clone());
        let known = self.entered_after.get(&key).copied();
        let map = known
            .filter(|&it| self.visits[it].status.is_open())
            .unwrap_or_else(|| self.begin(VisitKind::State(kind), state, None, event.moment));
        self.entered_after.insert(key, map);
        Some(map)
    }

    /// The item of a Map's latest attempt that has this index.
    fn item(&self, map: VisitId, index: u64) -> Option<VisitId> {
        let map = &self.visits[map];
        let since = map.attempts.last().map_or(0, |it| it.began.event);
        let earlier = (map.children).partition_point(|&it| self.visits[it].began.event < since);
        let items = &map.children[earlier..];
        let is_it = |&it: &VisitId| self.visits[it].kind == VisitKind::Item(index);
        // Items start in order, so this nearly always finds it without a search.
        let VisitKind::Item(first) = self.visits[*items.first()?].kind else {
            return None;
        };
        let guess = usize::try_from(index.saturating_sub(first)).ok()?;
        let guess = items.get(guess).copied().filter(is_it);
        guess.or_else(|| items.iter().copied().find(is_it))
    }

    fn on_state(
        &mut self,
        state_type: &str,
        what: &str,
        before: Option<VisitId>,
        event: &Event,
    ) -> Option<VisitId> {
        let at = event.moment;
        let visit = match what {
            "Entered" => return self.enter(state_type, before, event),
            "Exited" => self.exited(before, event.name?),
            _ => self.find(before, |it| it.is_open_state(state_type)),
        }?;
        match what {
            "Exited" => self.exit(visit, at),
            "Started" => {
                if !self.visits[visit].attempts.is_empty() {
                    self.fail_inside(visit, before, at);
                    self.supersede(visit);
                }
                self.begin_attempt(visit, at);
            }
            "Succeeded" => self.visits[visit].end_attempt(Status::Succeeded, at),
            "Failed" => {
                self.fail_inside(visit, before, at);
                self.fail(Some(visit), self.visits[visit].parent, at);
            }
            // In the `aws` dialect this also follows the error of a Task that ends its branch.
            _ if self.has_just_failed(visit, at) => self.end(visit, Status::Failed, at),
            _ => self.abort(visit, at),
        }
        Some(visit)
    }

    fn has_just_failed(&self, visit: VisitId, at: Moment) -> bool {
        let failure = self.visits[visit].failure.and_then(|it| self.entry(it));
        failure.is_some_and(|it| it.moment.event + 1 == at.event && it.moment.time == at.time)
    }

    fn enter(
        &mut self,
        state_type: &str,
        before: Option<VisitId>,
        event: &Event,
    ) -> Option<VisitId> {
        let (at, state) = (event.moment, self.word(event.name?));
        if std::mem::take(&mut self.is_resuming) {
            self.go_back_to(&state);
        }
        let (parent, previous) = match before.map(|it| (it, &self.visits[it])) {
            None => (None, None),
            Some((item, visit)) if !visit.is_state() => (Some(item), None),
            Some((parallel, visit)) if visit.is_open_state("Parallel") => {
                let name = visit.state.clone();
                let branch = self.begin(VisitKind::Branch, name, Some(parallel), at);
                (Some(branch), None)
            }
            Some((previous, visit)) => (visit.parent, Some(previous)),
        };
        if let Some(branch) = self.branch(parent) {
            (self.visits[branch].status, self.visits[branch].ended) = (Status::Running, None);
        }
        let kind = VisitKind::State(self.word(state_type));
        let visit = self.begin(kind, state.clone(), parent, at);
        self.visits[visit].previous = previous;
        self.entered_after.insert((event.previous, state), visit);
        if state_type == "Fail" {
            self.end(visit, Status::Failed, at);
            self.unexplained.push(visit);
        }
        Some(visit)
    }

    fn exited(&self, before: Option<VisitId>, state: &str) -> Option<VisitId> {
        let is_named = |it: &Visit| it.is_state() && *it.state == *state;
        // A history that has lost its `previousEventId`s still says which states were left.
        let latest = || (self.visits.iter()).rposition(|it| it.status.is_open() && is_named(it));
        self.find(before, is_named).or_else(latest)
    }

    fn exit(&mut self, visit: VisitId, at: Moment) {
        let status = match self.visits[visit].status {
            Status::Running => Status::Succeeded,
            _ => Status::Caught,
        };
        self.end(visit, status, at);
        // No event ends a branch. If it has a further state, entering that opens it again.
        if let Some(branch) = self.branch(self.visits[visit].parent)
            && self.visits[branch].children.last() == Some(&visit)
        {
            self.end(branch, Status::Succeeded, at);
        }
    }

    /// The events of a Task's attempt, of a distributed Map's run, and of a failed expression.
    fn on_attempt(&mut self, before: Option<VisitId>, event: &Event) -> Option<VisitId> {
        let at = event.moment;
        // `EvaluationFailed` has the `previousEventId` of its state's first event.
        let named = event.name.map(|it| (event.previous, self.word(it)));
        let visit = named.and_then(|key| self.entered_after.get(&key).copied());
        let id = visit.or(before)?;
        let visit = &mut self.visits[id];
        if !visit.status.is_open() {
            return Some(id);
        }
        visit.awaits_worker = event.type_name == "ActivityScheduled";
        if event.is_failure() {
            (visit.status, visit.failure) = (Status::Retrying, Some(at.event));
            visit.end_attempt(Status::Failed, at);
        } else if event.type_name.ends_with("Succeeded") {
            visit.end_attempt(Status::Succeeded, at);
        } else if event.type_name.ends_with("Scheduled") {
            self.begin_attempt(id, at);
        }
        Some(id)
    }

    fn find(&self, from: Option<VisitId>, wanted: impl Fn(&Visit) -> bool) -> Option<VisitId> {
        self.ancestry(from).find(|&it| wanted(&self.visits[it]))
    }

    fn branch(&self, visit: Option<VisitId>) -> Option<VisitId> {
        visit.filter(|&it| self.visits[it].kind == VisitKind::Branch)
    }

    fn word(&mut self, text: &str) -> Arc<str> {
        if let Some(word) = self.words.get(text) {
            return word.clone();
        }
        let word = Arc::<str>::from(text);
        self.words.insert(word.clone());
        word
    }

    fn begin_attempt(&mut self, visit: VisitId, began: Moment) {
        let visit = &mut self.visits[visit];
        (visit.status, visit.failure, visit.is_superseded) = (Status::Running, None, false);
        visit.attempts.push(Attempt {
            status: Status::Running,
            began,
            ended: None,
            failure: None,
        });
    }
}
