//! The long polls for decision and activity tasks.

use std::convert::Infallible;
use std::sync::Arc;

use asl_durable::Error;
use asl_durable::engine::remote::engine_error;
use asl_durable::engine::{BoxFuture, Work};
use aws_sdk_swf::operation::poll_for_decision_task::PollForDecisionTaskOutput as DecisionTask;
use aws_sdk_swf::operation::poll_for_decision_task::builders::PollForDecisionTaskFluentBuilder as Poll;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;

use crate::replay::ReplayedRun;
use crate::retry::{Retries, call, ignore_unknown_task};
use crate::service::Service;
use crate::{activity, history, reply, wire};

/// Decision tasks mostly wait for SWF, so several are in hand at once.
const DECISIONS_AT_ONCE: usize = 16;

#[derive(Clone, Copy)]
pub enum TaskKind {
    Decision,
    Activity,
}

type Job = BoxFuture<'static, ()>;

pub async fn work(
    service: &Arc<Service>,
    kinds: &[TaskKind],
    shutdown: impl Future<Output = ()>,
) -> Result<(), Error> {
    let (sender, mut taken) = mpsc::unbounded_channel();
    let (mut pollers, mut jobs) = (JoinSet::new(), JoinSet::new());
    for &kind in kinds {
        let permits = Arc::new(Semaphore::new(match kind {
            TaskKind::Decision => DECISIONS_AT_ONCE,
            TaskKind::Activity => service.settings.worker.max_tasks(),
        }));
        for _ in 0..service.settings.pollers {
            pollers.spawn(poll(service.clone(), kind, permits.clone(), sender.clone()));
        }
    }
    tokio::pin!(shutdown);
    let result = loop {
        tokio::select! {
            biased;
            Some(job) = taken.recv() => drop(jobs.spawn(job)),
            Some(_) = jobs.join_next() => {}
            () = &mut shutdown => break Ok(()),
            Some(stopped) = pollers.join_next() => break Err(match stopped {
                Ok(Err(error)) => error,
                Err(panic) => engine_error(panic),
            }),
        }
    };
    pollers.shutdown().await;
    while let Ok(job) = taken.try_recv() {
        jobs.spawn(job);
    }
    let finish = async { while jobs.join_next().await.is_some() {} };
    _ = tokio::time::timeout(service.settings.worker.timeout(), finish).await;
    result
}

/// Takes a task only when there is room for it, since its clock starts at once.
async fn poll(
    service: Arc<Service>,
    kind: TaskKind,
    permits: Arc<Semaphore>,
    jobs: mpsc::UnboundedSender<Job>,
) -> Result<Infallible, Error> {
    loop {
        let permit = permits
            .clone()
            .acquire_owned()
            .await
            .map_err(engine_error)?;
        let task = match kind {
            TaskKind::Decision => decision_task(service.clone()).await?,
            TaskKind::Activity => activity_task(service.clone()).await?,
        };
        if let Some(task) = task {
            let permit = task.takes_a_place.then_some(permit);
            _ = jobs.send(Box::pin(async move {
                if let Err(error) = task.work.await {
                    tracing::warn!(execution = task.execution, %error, "left a task to other workers");
                }
                drop(permit);
            }));
        }
    }
}

struct Task {
    /// Its workflow id.
    execution: Option<String>,
    /// One that waits for a child does not, or it could keep that child's handlers from running.
    takes_a_place: bool,
    work: BoxFuture<'static, Result<(), Error>>,
}

/// `None` after a poll that found nothing.
async fn activity_task(service: Arc<Service>) -> Result<Option<Task>, Error> {
    let request = service
        .slow_client
        .poll_for_activity_task()
        .domain(&service.settings.domain);
    let request = request
        .task_list(wire::task_list(&service.settings.task_list))
        .identity(identity());
    let task = call(Retries::Unlimited, || request.clone().send()).await?;
    if task.task_token.is_empty() {
        return Ok(None);
    }
    let execution = task.workflow_execution.map(|run| run.workflow_id);
    let id = execution.clone().unwrap_or_default();
    let work = async move {
        activity::perform(&service, &task.task_token, task.input.as_deref(), &id).await
    };
    Ok(Some(Task {
        execution,
        takes_a_place: task.activity_type.is_none_or(|it| it.name != Work::SHARE),
        work: Box::pin(work),
    }))
}

async fn decision_task(service: Arc<Service>) -> Result<Option<Task>, Error> {
    let request = service
        .slow_client
        .poll_for_decision_task()
        .domain(&service.settings.domain);
    let request = request
        .task_list(wire::task_list(&service.settings.task_list))
        .identity(identity());
    let task = call(Retries::Unlimited, || request.clone().send()).await?;
    if task.task_token.is_empty() {
        return Ok(None);
    }
    let execution = task.workflow_execution().map(|run| run.workflow_id.clone());
    Ok(Some(Task {
        execution,
        takes_a_place: true,
        work: Box::pin(decide(service, request, task)),
    }))
}

/// After an error there is no reply, which leaves the execution as it was.
async fn decide(service: Arc<Service>, poll: Poll, mut task: DecisionTask) -> Result<(), Error> {
    let settings = &service.settings;
    while let Some(token) = task.next_page_token.filter(|token| !token.is_empty()) {
        let page = call(Retries::Limited, || {
            poll.clone().next_page_token(&token).send()
        })
        .await?;
        task.events.extend(page.events);
        task.next_page_token = page.next_page_token;
    }
    // Later events belong to the next decision task, which is where a replay will put them.
    task.events
        .retain(|event| event.event_id <= task.started_event_id);
    if task
        .events
        .last()
        .is_none_or(|last| last.event_id != task.started_event_id)
    {
        return Err(Error::Format("the history is incomplete".into()));
    }
    let history = history::read(&task.events, &settings.payloads).await?;
    let (run, decider) = ReplayedRun::new(&settings.worker.registry, history)?;
    let decisions = reply::decisions(&run, settings).await?;
    for batch in &run.new_batches {
        settings.worker.notify(&decider, batch);
    }
    let request = (service.client.respond_decision_task_completed())
        .task_token(task.task_token)
        .set_decisions(Some(decisions))
        .set_execution_context(run.state.map(|(name, _)| name.to_owned()));
    ignore_unknown_task(call(Retries::Limited, || request.clone().send()).await)
}

fn identity() -> String {
    format!("asl-swf-{}", std::process::id())
}
