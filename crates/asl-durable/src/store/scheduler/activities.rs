//! Which activities are left to workers, and the queue of their tasks.

use std::collections::BTreeSet;

use asl_runtime::__private::{Service, State};
use asl_runtime::Value;

use super::Scheduler;
use super::delivery::Loaded;
use crate::Error;
use crate::engine::{Completion, Id, Record, Served, TaskRequest};
use crate::store::activities::{ActivityTask, name_in};
use crate::store::tables::{Key, OfferRow};

impl Scheduler {
    /// Works out which activities this process leaves to workers, and stores those that are new.
    pub(super) fn record_activities(&mut self) -> Result<(), Error> {
        let Some(is_left) = &self.options.is_left_to_workers else {
            return Ok(());
        };
        let mut new = BTreeSet::new();
        for served in self.registry.served() {
            let tasks = served.definition.states.iter().filter_map(State::task);
            let activities = tasks.filter(|task| task.service == Service::Activity);
            let arns = activities.map(|task| (task.resource, arn(&served, task.resource)));
            let left: Vec<_> = arns.filter(|(_, arn)| is_left(name_in(arn))).collect();
            if !left.is_empty() {
                new.extend(left.iter().map(|(_, arn)| arn.clone()));
                let left = left
                    .into_iter()
                    .map(|(resource, arn)| (resource, arn.into()));
                self.worker_activities.insert(served.pin(), left.collect());
            }
        }
        for known in self.tables.activities()? {
            new.remove(&known.arn);
        }
        if new.is_empty() {
            return Ok(());
        }
        Ok(self
            .transact(|it| (new.iter()).try_for_each(|arn| it.tables.add_activity(arn, it.now)))?)
    }

    /// Gives the record of a run that is about to begin this process's choice of activities, so that
    /// a replay does not depend on a later one. Says whether that changed the record.
    pub(super) fn choose_activities(&self, record: &mut Record) -> bool {
        let chosen = self.worker_activities.get(&record.pin);
        let chosen = chosen.cloned().unwrap_or(Value::NULL);
        std::mem::replace(&mut record.worker_activities, chosen) != record.worker_activities
    }

    pub(super) fn add_offer(&self, key: Key, id: &Id, request: &TaskRequest) -> Result<(), Error> {
        if let Some(offer) = request.offer() {
            self.tables.add_offer(key, id, &offer)?;
            self.polls.note_offer(offer.activity);
        }
        Ok(())
    }

    /// The oldest offer of an execution that can go on.
    pub fn next_offer(&self, activity: &str) -> Result<Option<OfferRow>, Error> {
        let mut after = 0;
        while let Some(offer) = self.tables.offer_after(activity, after)? {
            if !self.stalled.contains_key(&offer.execution) {
                return Ok(Some(offer));
            }
            after = offer.number;
        }
        Ok(None)
    }

    /// `None` if there is no offer, or the oldest turns out to be out of date.
    pub fn take_offer(
        &mut self,
        activity: &str,
        worker: Option<&str>,
    ) -> Result<Option<ActivityTask>, Error> {
        let Some(OfferRow { execution, id, .. }) = self.next_offer(activity)? else {
            return Ok(None);
        };
        // Its inbox or its timers may end the execution, which withdraws the offer.
        if let Loaded::SetAside(_) = self.load(execution, None)? {
            return Ok(None);
        }
        self.fire_timers(execution, self.now)?;
        let task = self.tables.remove_offer(execution, &id)?;
        if task.is_some() {
            self.deliver(execution, Completion::taken(id, worker))?;
        }
        Ok(task)
    }
}

/// The ARN of the activity that a Task's `Resource` names. Where that leaves the region or the
/// account open, they are the workflow's.
fn arn(served: &Served, resource: &str) -> String {
    let mut arn = resource.trim_end_matches(".waitForTaskToken").to_owned();
    for key in served.definition.settings {
        arn = arn.replace(&format!("${{{key}}}"), served.workflow.setting(key));
    }
    let (location, name) = arn.split_once(":activity:").unwrap_or(("", &arn));
    if location.contains("${") || location.split(':').any(str::is_empty) {
        return (served.workflow.location()).arn(format_args!("activity:{name}"));
    }
    arn
}
