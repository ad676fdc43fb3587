//! The long polls for decision and activity tasks.

use std::convert::Infallible;
use std::sync::Arc;

use asl_durable::Error;
use asl_durable::engine::BoxFuture;
use aws_sdk_swf::operation::poll_for_decision_task::PollForDecisionTaskOutput as DecisionTask;
use aws_sdk_swf::operation::poll_for_decision_task::builders::PollForDecisionTaskFluentBuilder as Poll;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;

use crate::client::Shared;
use crate::retry::{call, insist};
use crate::run::Run;
use crate::{activity, engine_error, history, reply, wire};

/// Deciding is short, but for the calls around it.
const DECISIONS_AT_ONCE: usize = 16;

#[derive(Clone, Copy)]
pub enum Role {
    Decider,
    Performer,
}

type Job = BoxFuture<'static, ()>;

pub async fn work(
    shared: &Arc<Shared>,
    roles: &[Role],
    shutdown: impl Future<Output = ()>,
) -> Result<(), Error> {
    let (sender, mut taken) = mpsc::unbounded_channel();
    let (mut pollers, mut jobs) = (JoinSet::new(), JoinSet::new());
    for &role in roles {
        let room = Arc::new(Semaphore::new(match role {
            Role::Decider => DECISIONS_AT_ONCE,
            Role::Performer => shared.settings.max_tasks,
        }));
        for _ in 0..shared.settings.pollers {
            pollers.spawn(poll(shared.clone(), role, room.clone(), sender.clone()));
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
    _ = tokio::time::timeout(shared.settings.worker_timeout, finish).await;
    result
}

/// Takes a task only when there is room for it, since its clock starts at once.
async fn poll(
    shared: Arc<Shared>,
    role: Role,
    room: Arc<Semaphore>,
    jobs: mpsc::UnboundedSender<Job>,
) -> Result<Infallible, Error> {
    loop {
        let place = room.clone().acquire_owned().await.map_err(engine_error)?;
        let task = match role {
            Role::Decider => decision_task(shared.clone()).await?,
            Role::Performer => activity_task(shared.clone()).await?,
        };
        if let Some((execution, task)) = task {
            _ = jobs.send(Box::pin(async move {
                if let Err(error) = task.await {
                    tracing::warn!(execution, %error, "left a task to other workers");
                }
                drop(place);
            }));
        }
    }
}

/// Its workflow id, and the work. `None` after a poll that found nothing.
type Task = Option<(Option<String>, BoxFuture<'static, Result<(), Error>>)>;

async fn activity_task(shared: Arc<Shared>) -> Result<Task, Error> {
    let request = shared
        .client
        .poll_for_activity_task()
        .domain(&shared.settings.domain);
    let request = request
        .task_list(wire::task_list(&shared.settings.task_list))
        .identity(identity());
    let task = insist(|| request.clone().send()).await?;
    if task.task_token.is_empty() {
        return Ok(None);
    }
    let execution = task.workflow_execution.map(|run| run.workflow_id);
    let work =
        async move { activity::perform(&shared, &task.task_token, task.input.as_deref()).await };
    Ok(Some((execution, Box::pin(work))))
}

async fn decision_task(shared: Arc<Shared>) -> Result<Task, Error> {
    let request = shared
        .client
        .poll_for_decision_task()
        .domain(&shared.settings.domain);
    let request = request
        .task_list(wire::task_list(&shared.settings.task_list))
        .identity(identity());
    let task = insist(|| request.clone().send()).await?;
    if task.task_token.is_empty() {
        return Ok(None);
    }
    let execution = task.workflow_execution().map(|run| run.workflow_id.clone());
    Ok(Some((execution, Box::pin(decide(shared, request, task)))))
}

/// After an error there is no reply, which leaves the execution as it was.
async fn decide(shared: Arc<Shared>, poll: Poll, mut task: DecisionTask) -> Result<(), Error> {
    let settings = &shared.settings;
    while let Some(token) = task.next_page_token.filter(|token| !token.is_empty()) {
        let page = call(|| poll.clone().next_page_token(&token).send()).await?;
        task.events.extend(page.events);
        task.next_page_token = page.next_page_token;
    }
    // What came later belongs to the next task, where every replay will put it.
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
    let (run, decider) = Run::replay(&settings.registry, history)?;
    let decisions = reply::decisions(&run, settings).await?;
    for step in &run.news {
        decider.notify(step);
        step.notify_observers(&settings.observers);
    }
    let request = (shared.client.respond_decision_task_completed())
        .task_token(task.task_token)
        .set_decisions(Some(decisions))
        .set_execution_context(run.state.map(|(name, _)| name.to_owned()));
    activity::unless_gone(call(|| request.clone().send()).await)
}

fn identity() -> String {
    format!("asl-swf-{}", std::process::id())
}
