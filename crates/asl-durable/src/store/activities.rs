//! Workers' polls for the tasks of activities.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use tokio::sync::Notify;

use super::Client;
use super::scheduler::Scheduler;
use crate::{Error, lock};

/// How often the first poll in line looks for tasks that another process has offered.
const PERIOD: Duration = Duration::from_millis(100);

/// An activity that has been left to workers.
#[derive(Clone, Debug)]
pub struct Activity {
    /// What workers poll with.
    pub arn: String,
    /// When a store first left it to them.
    pub first_seen: SystemTime,
}

/// A task that a worker has taken.
#[derive(Debug)]
pub struct ActivityTask {
    /// With this the worker answers.
    pub token: String,
    /// JSON text.
    pub input: String,
}

/// The polls that wait, by their activity's ARN.
#[derive(Default)]
pub(super) struct Polls(Mutex<HashMap<String, Arc<Line>>>);

/// Only the first in a line looks for tasks, so that an offer does not wake them all.
#[derive(Default)]
struct Line {
    first: tokio::sync::Mutex<()>,
    offered: Notify,
}

impl Activity {
    /// The last part of its ARN.
    pub fn name(&self) -> &str {
        name_in(&self.arn)
    }
}

pub(super) fn name_in(arn: &str) -> &str {
    arn.split_once(":activity:").map_or(arn, |(_, name)| name)
}

impl Polls {
    pub fn note_offer(&self, activity: &str) {
        if let Some(line) = lock(&self.0).get(activity) {
            line.offered.notify_one();
        }
    }
}

#[doc(hidden)]
impl Client {
    /// Every activity that a store has left to workers.
    pub async fn activities(&self) -> Result<Vec<Activity>, Error> {
        self.0.read(|it| it.tables.activities()).await
    }

    /// Takes the oldest task of the activity with this ARN, and waits for one until `give_up` ends.
    ///
    /// Dropping the future loses a task only if that is being committed just then.
    pub async fn poll_activity(
        &self,
        activity: &str,
        worker: Option<&str>,
        give_up: impl Future,
    ) -> Result<Option<ActivityTask>, Error> {
        let (mut give_up, is_wanted) = (pin!(give_up), Arc::new(()));
        loop {
            tokio::select! {
                biased;
                _ = &mut give_up => return Ok(None),
                offered = self.wait_for_offer(activity) => offered?,
            }
            let (activity, worker) = (activity.to_owned(), worker.map(str::to_owned));
            let is_wanted = Arc::downgrade(&is_wanted);
            let take = move |scheduler: &mut Scheduler| match is_wanted.upgrade() {
                Some(_) => scheduler.take_offer(&activity, worker.as_deref()).map(Ok),
                None => Ok(Ok(None)),
            };
            // Another worker may have been quicker.
            if let Some(task) = self.0.transact(take).await? {
                return Ok(Some(task));
            }
        }
    }

    async fn wait_for_offer(&self, activity: &str) -> Result<(), Error> {
        let has_offer = || {
            let activity = activity.to_owned();
            (self.0).read(move |it| Ok(it.next_offer(&activity)?.is_some()))
        };
        if has_offer().await? {
            return Ok(());
        }
        let line = Arc::clone(
            lock(&self.0.polls.0)
                .entry(activity.to_owned())
                .or_default(),
        );
        let _first = line.first.lock().await;
        while !has_offer().await? {
            _ = tokio::time::timeout(PERIOD, line.offered.notified()).await;
        }
        Ok(())
    }
}
