//! The activities that a store leaves to workers.

use std::time::Duration;

use asl_durable::Activity;
use asl_runtime::Value;
use tokio::sync::Semaphore;

use super::arguments::{ACTIVITY_ARN, Arguments, WORKER_NAME};
use super::arn::Arn;
use super::{Api, Reply, object, paging, timestamp};
use crate::refusal::Refusal;

/// How long a poll waits for a task. AWS's is 60 seconds at most, and that is also the read timeout
/// of boto3 and of many proxies.
const PATIENCE: Duration = Duration::from_secs(58);

/// Each holds a connection, and many systems allow a process 1,024 open files.
const MAX_POLLS: usize = 500;

pub(super) struct Polls(Semaphore);

impl Default for Polls {
    fn default() -> Self {
        Self(Semaphore::new(MAX_POLLS))
    }
}

impl Api {
    pub(super) async fn list_activities(&self, arguments: &Arguments) -> Reply {
        let activities = self.app.client.activities().await?.into_iter();
        let items = activities.map(|it| (format!("{} {}", it.name(), it.arn), describe(&it)));
        paging::by_key(arguments, "activities", items.collect())
    }

    pub(super) async fn describe_activity(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[ACTIVITY_ARN])?;
        Ok(describe(&self.activity(arguments).await?))
    }

    pub(super) async fn get_activity_task(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[ACTIVITY_ARN, WORKER_NAME])?;
        let activity = self.activity(arguments).await?;
        let Ok(_permit) = self.polls.0.try_acquire() else {
            let message = format!("This server lets at most {MAX_POLLS} polls wait at once.");
            return Err(Refusal::new("ActivityWorkerLimitExceeded", message));
        };
        let give_up = tokio::time::timeout(PATIENCE, self.app.closing());
        let worker = arguments.optional(WORKER_NAME);
        // If the worker hangs up, this future is dropped, and takes no task.
        let task = self
            .app
            .client
            .poll_activity(&activity.arn, worker, give_up);
        let members = task.await?.map(|task| {
            [
                ("taskToken", task.token.into()),
                ("input", task.input.into()),
            ]
        });
        Ok(object(members.into_iter().flatten()))
    }

    pub(super) async fn find_activity(&self, arn: Arn<'_>) -> Result<Option<Activity>, Refusal> {
        let mut activities = self.app.client.activities().await?.into_iter();
        Ok(activities.find(|activity| activity.arn == arn.text))
    }

    async fn activity(&self, arguments: &Arguments) -> Result<Activity, Refusal> {
        let arn = Arn::parse(arguments.text(ACTIVITY_ARN), &["activity"])?;
        self.find_activity(arn).await?.ok_or_else(|| {
            let message = format!("Activity Does Not Exist: '{}'", arn.text);
            Refusal::new("ActivityDoesNotExist", message)
        })
    }
}

fn describe(activity: &Activity) -> Value {
    object([
        ("activityArn", activity.arn.as_str().into()),
        ("name", activity.name().into()),
        ("creationDate", timestamp(activity.first_seen)),
    ])
}
