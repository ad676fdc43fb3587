//! `.sync`: starts a job, polls it until it ends, and stops it if its Task is cancelled.

mod search;
mod services;

use std::time::Duration;

use asl_runtime::__private::engine::{BoxFuture, Cancellation};
use asl_runtime::__private::{self as runtime};
use asl_runtime::{TaskError, Value};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use self::search::Search;
use self::services::{Service, Status};
use crate::api::{Client, Error, Reply};
use crate::common::{TASK_FAILED, TaskResult, invalid};
use crate::integration::{Attempt, Operations, Performing};

const FIRST_PAUSE: Duration = Duration::from_secs(1);

/// Gives up on a request that only reads, which can be made again.
const LONGEST_REQUEST: Duration = Duration::from_mins(1);

/// The services are eventually consistent, so a new job may be unknown for a while.
const LONGEST_ABSENCE: Duration = Duration::from_mins(5);

/// How two of them say so. The others leave the job out of their reply.
const UNKNOWN_JOB: [&str; 2] = [
    "Athena.InvalidRequestException",
    "Glue.EntityNotFoundException",
];

/// How long to keep trying to stop a job, its start included if that is still under way.
const LONGEST_STOP: Duration = Duration::from_mins(2);

pub fn athena_query(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(run(&services::ATHENA, attempt))
}

pub fn batch_job(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(run(&services::BATCH, attempt))
}

pub fn codebuild_build(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(run(&services::CODEBUILD, attempt))
}

pub fn ecs_task(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(run(&services::ECS, attempt))
}

pub fn glue_job_run(attempt: Attempt<'_>) -> Performing<'_> {
    Box::pin(run(&services::GLUE, attempt))
}

/// All that the calls about one job need. It borrows nothing, since a stop outlives its Task.
#[derive(Clone)]
struct Job {
    service: &'static Service,
    client: Client,
    operations: Operations,
    input: Value,
    poll_interval: Duration,
}

async fn run(service: &'static Service, attempt: Attempt<'_>) -> TaskResult {
    if attempt.input.as_object().is_none() {
        return Err(invalid("The Task's parameters must be an object."));
    }
    let durable = runtime::durable_attempt(attempt.cx);
    let mut input = (service.prepare)(&attempt.with_client_token(&attempt.input))?;
    // An embedded execution ends with its process, so it has no job to find.
    let search = service.search.zip(durable).and_then(|(search, durable)| {
        let id = attempt.id();
        input = (search.mark)(&input, &id);
        durable.is_repeat.then_some((search, id, durable.scheduled))
    });
    let job = Job {
        service,
        client: attempt.client.clone(),
        operations: attempt.operations,
        input,
        poll_interval: attempt.aws.poll_interval,
    };
    let mut guard = StopOnCancel {
        stage: Stage::Pending(Box::pin(job.clone().find(search))),
        job: &job,
        cancellation: durable.map(|it| it.cancellation.clone()),
        stopping: &attempt.aws.stopping,
        runtime: Handle::current(),
    };
    let mut id = guard.stage.id().await?;
    if id.is_none() {
        guard.stage = Stage::Pending(Box::pin(job.clone().start()));
        id = guard.stage.id().await?;
    }
    let id = id.ok_or_else(|| TaskError::new(TASK_FAILED, "The reply names no job."))?;
    match job.watch(&id).await {
        Ok(result) => {
            guard.stage = Stage::Ended;
            result
        }
        Err(error) => {
            // The Task gives its job up, and a retry would start another beside it.
            guard.cancellation = None;
            Err(error)
        }
    }
}

impl Job {
    async fn find(self, search: Option<(&'static Search, String, Option<i64>)>) -> Found {
        match search {
            Some((search, attempt, scheduled)) => search.find(&self, &attempt, scheduled).await,
            None => Ok(None),
        }
    }

    async fn start(self) -> Found {
        let reply = self.client.call(self.operations.own(), &self.input).await?;
        let output = reply.output()?;
        Ok((self.service.id)(&output)?.as_str().map(str::to_owned))
    }

    /// The Task's result once the job has ended, or the reason that it cannot be watched.
    async fn watch(&self, id: &str) -> Result<TaskResult, TaskError> {
        let (operation, input) = (self.service.describe)(&self.input, id);
        let mut last_seen = Instant::now();
        let mut pauses = self.pauses();
        loop {
            let reply = match self.call(operation, &input).await {
                Err(error)
                    if error.name().is_some_and(|name| UNKNOWN_JOB.contains(&name))
                        && last_seen.elapsed() < LONGEST_ABSENCE =>
                {
                    sleep(pauses()).await;
                    continue;
                }
                reply => reply?,
            };
            match (self.service.status)(&reply.output()?) {
                Status::Succeeded(result) if self.service.has_metadata => {
                    return Ok(Ok(reply.with_metadata(result)));
                }
                Status::Succeeded(result) => return Ok(Ok(result)),
                Status::Failed(job) => return Ok(Err(TaskError::new(TASK_FAILED, job))),
                Status::Running => last_seen = Instant::now(),
                Status::Unknown if last_seen.elapsed() < LONGEST_ABSENCE => {}
                Status::Unknown => {
                    let cause = format!("The service does not know the job `{id}`.");
                    return Err(TaskError::new(TASK_FAILED, cause));
                }
            }
            sleep(pauses()).await;
        }
    }

    /// Calls an operation that is safe to repeat, through throttling and outages. A Task that failed
    /// for those would lose a job that is still running.
    async fn call(&self, name: &str, input: &Value) -> Result<Reply, TaskError> {
        let operation = self.operations.of(self.operations.own().service, name);
        let mut pauses = self.pauses();
        loop {
            match timeout(LONGEST_REQUEST, self.client.call(operation, input)).await {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(Error {
                    error,
                    is_transient: true,
                })) => tracing::warn!(operation = name, %error, "a call will be made again"),
                Ok(Err(error)) => return Err(error.into()),
                Err(_) => tracing::warn!(operation = name, "a call had no reply in time"),
            }
            sleep(pauses()).await;
        }
    }

    /// Exponential backoff.
    fn pauses(&self) -> impl FnMut() -> Duration + use<> {
        let (mut next, longest) = (FIRST_PAUSE, self.poll_interval);
        move || {
            let pause = next.min(longest);
            next = next.saturating_mul(2);
            pause
        }
    }

    async fn stop(&self, mut stage: Stage) -> Result<(), TaskError> {
        // If the start failed, there is nothing to stop.
        if let Ok(Some(id)) = stage.id().await {
            let (operation, input) = (self.service.stop)(&self.input, &id);
            self.call(operation, &input).await?;
        }
        Ok(())
    }
}

/// The id of the attempt's job, if it has one.
type Found = Result<Option<String>, TaskError>;

enum Stage {
    /// A search or a start. It is finished even if the Task is cancelled meanwhile, since only its
    /// reply says what to stop.
    Pending(BoxFuture<'static, Found>),
    Running(String),
    /// There is no job to stop.
    Ended,
}

impl Stage {
    async fn id(&mut self) -> Found {
        let found = match self {
            Self::Pending(pending) => pending.await,
            Self::Running(id) => Ok(Some(id.clone())),
            Self::Ended => Ok(None),
        };
        *self = found
            .clone()
            .ok()
            .flatten()
            .map_or(Self::Ended, Self::Running);
        found
    }
}

struct StopOnCancel<'a> {
    job: &'a Job,
    stage: Stage,
    /// Present on a durable engine, which also drops an attempt when it shuts down or hands the
    /// attempt to another process. The job must then run on.
    cancellation: Option<Cancellation>,
    stopping: &'a watch::Sender<()>,
    runtime: Handle,
}

impl Drop for StopOnCancel<'_> {
    fn drop(&mut self) {
        let stage = std::mem::replace(&mut self.stage, Stage::Ended);
        let is_cancelled = (self.cancellation.as_ref()).is_none_or(Cancellation::is_cancelled);
        if matches!(stage, Stage::Ended) || !is_cancelled {
            return;
        }
        let (job, stopping) = (self.job.clone(), self.stopping.subscribe());
        // A runtime that is shutting down drops this without running it.
        self.runtime.spawn(async move {
            match timeout(LONGEST_STOP, job.stop(stage)).await {
                Ok(Ok(())) => {}
                Ok(Err(error)) => tracing::warn!(%error, "a cancelled job was not stopped"),
                Err(_) => tracing::warn!("a cancelled job was not stopped in time"),
            }
            drop(stopping);
        });
    }
}
